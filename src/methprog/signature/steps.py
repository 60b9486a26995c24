"""The recipe steps that select among features of any kind. Each takes the selection, its settings and a generator."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from methprog.config.steps import CoxStep, FillStep, FilterStep, ForestStep, PairsStep, ScreenStep, TilesStep
from methprog.features.methylation import CpgContext
from methprog.methylation.screen import get_shard_sites
from methprog.signature.selection import Selection
from methprog.survival.forest import fit_forest
from methprog.survival.imputation import impute_from_neighbours
from methprog.survival.outcome import Outcome
from methprog.survival.pair_screen import PairScreen, TrainingSet, is_above_threshold, rank_keys
from methprog.survival.univariate import Pairs, UnivariateFits, compute_false_discovery_rates, fit_univariate_cox

MAD_TO_SD = 1.4826  # as R's mad
MAX_PERMUTED_PAIRS = 50_000  # the null count among all pairs is estimated from a sample of this size
MAX_REPORTED_IMPORTANCES = 1000


def screen_features(selection: Selection, step: ScreenStep, _rng: Generator) -> None:
    """Keep the features whose C-index passes `step.min_c` in `step.direction`."""
    _keep_eligible_cpgs(selection, step)
    _measure_concordance(selection, step.min_c)
    c_index = selection.features["c_index"].to_numpy()
    is_hit = is_above_threshold(c_index, step.min_c)
    if step.direction == "more_risk":
        is_hit = is_hit & (c_index > 0.5)
    elif step.direction == "less_risk":
        is_hit = is_hit & (c_index < 0.5)
    selection.keep_features(is_hit, step.name, f"C > {step.min_c:g}", _format_threshold_hint(step.name, "min_c"))


def select_variable_features(selection: Selection, step: TilesStep, _rng: Generator) -> None:
    """Keep the `step.max_features` most variable features. Each column is one tile: only the workflow joins CpGs."""
    _keep_eligible_cpgs(selection, step)
    standard_deviations = np.nanstd(selection.unscaled_values, axis=0)
    selection.keep_top_features(standard_deviations, step.max_features, step.name, "most variable")
    _measure_concordance(selection, step.min_c)


def build_pairs(selection: Selection, step: PairsStep, _rng: Generator) -> None:
    """Replace the features by their pairs. A pair is 1 where the feature of the earlier column is higher."""
    if "c_index" in selection.features:
        distances = (selection.features["c_index"] - 0.5).abs()
        selection.keep_top_features(distances, step.max_features, step.name, "of best C")
    else:
        selection.keep_top_features(np.nanstd(selection.values, axis=0), step.max_features, step.name, "most variable")
    columns = selection.features.index.to_numpy()
    values_by_feature = selection.inputs[:, selection.features.index].T.copy()
    first, second = np.triu_indices(len(columns), 1)
    is_present = (~np.isnan(values_by_feature)).astype(np.float32)
    complete_counts = (is_present @ is_present.T)[first, second].astype(np.int64)
    higher_counts = np.concatenate(
        [(values > values_by_feature[row + 1 :]).sum(axis=1) for row, values in enumerate(values_by_feature)]
    )
    selection.features = pd.DataFrame({"first": columns[first], "second": columns[second]})
    selection.imputed_values = None
    selection.keep_features(np.ones(len(first), bool), step.name, "all pairs", "A pair needs two features.")
    minority_counts = np.minimum(higher_counts, complete_counts - higher_counts)
    is_balanced = (minority_counts > 0) & (minority_counts >= (step.min_share * complete_counts).round(9))
    criterion = f"each order in {step.min_share:.0%} of samples" if step.min_share else "both orders occur"
    selection.keep_features(is_balanced, step.name, criterion)


def select_by_cox(selection: Selection, step: CoxStep, rng: Generator) -> None:
    """Keep the features that are significant in univariate Cox regression."""
    features = selection.features
    features["p_value"] = _build_cox_fitter(selection, features)(selection.outcome).p_values
    is_significant = _mask_significant_features(features["p_value"].to_numpy(), step)
    # After a screen on the real outcome, a null distribution from the remaining features would be too low.
    if "c_index" not in features and selection.has_genes and selection.permuted_outcomes:
        feature_kind = "pairs" if selection.has_pairs else "genes"
        selection.record_null_counts(feature_kind, int(is_significant.sum()), _count_null_hits(selection, step, rng))
    thresholds = {"p": step.max_p, "FDR": step.max_fdr}
    criterion = ", ".join(f"{label} < {value:g}" for label, value in thresholds.items() if value is not None)
    hint = _format_threshold_hint(step.name, "max_p" if step.max_fdr is None else "max_fdr")
    selection.keep_features(is_significant, step.name, f"univariate {criterion}", hint)
    selection.keep_top_features(-selection.features["p_value"], step.max_features, step.name, "of least p")
    if selection.has_genes and not selection.has_pairs:
        selection.diagnostics["prognostic_genes"] = list(selection.features.sort_values("p_value")["name"])


def impute_values(selection: Selection, step: FillStep, _rng: Generator) -> None:
    """Impute missing values from the `step.neighbours` nearest training samples."""
    selection.imputed_values = impute_from_neighbours(selection.values, step.neighbours)


def compute_forest_importance(selection: Selection, step: ForestStep, rng: Generator) -> None:
    """Add the column `importance`: permutation importance in a random survival forest, relative to the largest."""
    feature_count = len(selection.features)
    mtrys = {min(math.ceil(factor * math.sqrt(feature_count)), feature_count) for factor in step.mtry_factors}
    fit = fit_forest(
        selection.values,
        selection.outcome,
        rng,
        tree_count=step.trees,
        mtrys=sorted(mtrys),
        node_sizes=sorted(set(step.node_sizes)),
        cut_count=step.cuts,
    )
    max_importance = fit.importance.max()
    selection.features["importance"] = fit.importance / max_importance if max_importance > 0 else 0.0
    selection.diagnostics["forest"] = [trial._asdict() | {"chosen": trial == fit.best} for trial in fit.trials]
    descending_importances = np.sort(selection.features["importance"])[::-1]
    selection.diagnostics["importance"] = descending_importances[:MAX_REPORTED_IMPORTANCES].tolist()


def filter_features(selection: Selection, step: FilterStep, _rng: Generator) -> None:
    """Keep the features that pass every threshold that `step` sets."""

    def apply_threshold(key: str, criterion: str, is_retained: ArrayLike) -> None:
        selection.keep_features(is_retained, step.name, criterion, _format_threshold_hint(step.name, key))

    if step.max_zero_share is not None:
        is_retained = (selection.unscaled_values == 0).mean(axis=0) <= step.max_zero_share
        apply_threshold("max_zero_share", f"share of zeros ≤ {step.max_zero_share:g}", is_retained)
    if step.min_c is not None:
        is_retained = is_above_threshold(selection.features["c_index"].to_numpy(), step.min_c)
        apply_threshold("min_c", f"C > {step.min_c:g}", is_retained)
    if step.min_importance is not None:
        is_retained = selection.features["importance"] > step.min_importance
        apply_threshold("min_importance", f"relative importance > {step.min_importance:g}", is_retained)
    if step.min_sd is not None:
        is_retained = np.nanstd(selection.unscaled_values, axis=0, ddof=1) > step.min_sd
        apply_threshold("min_sd", f"SD > {step.min_sd:g}", is_retained)
    if step.min_mad is not None:
        is_retained = _compute_column_mads(selection.unscaled_values) > step.min_mad
        apply_threshold("min_mad", f"MAD > {step.min_mad:g}", is_retained)


def _keep_eligible_cpgs(selection: Selection, step: ScreenStep | TilesStep) -> None:
    """Apply `contigs` and `min_present` to a methylation matrix that did not come from the genome-wide screen."""
    context = selection.assay_context
    if not isinstance(context, CpgContext) or ScreenStep.name in selection.applied_steps:
        return
    is_screened_site = np.zeros(len(context.index), bool)
    for sites in get_shard_sites(context.index, step.contigs):
        is_screened_site[sites.start : sites.stop] = True
    selection.keep_features(is_screened_site[selection.features["site"]], step.name, "on a screened chromosome")
    present_counts = (~np.isnan(selection.values)).sum(axis=0)
    selection.keep_features(
        present_counts >= max(round(step.min_present * len(selection.outcome), 9), 1),
        step.name,
        f"a level in {step.min_present:.0%} of samples",
        f"A lower steps.{step.name}.min_present would keep more.",
    )


def _measure_concordance(selection: Selection, min_c: float) -> None:
    """Add the column `c_index`, and count the features above `min_c` for the real and each permuted outcome."""
    rows = np.arange(len(selection.outcome))
    training_sets = [TrainingSet(rows, outcome) for outcome in (selection.outcome, *selection.permuted_outcomes)]
    c_index = PairScreen(training_sets, len(rows))(rank_keys(selection.values)).c_index
    selection.features["c_index"] = c_index[0]
    observed_count, *null_counts = is_above_threshold(c_index, min_c).sum(axis=1).tolist()
    selection.record_null_counts("genes" if selection.has_genes else "pmrs", observed_count, null_counts)


def _build_cox_fitter(selection: Selection, features: pd.DataFrame) -> Callable[[Outcome], UnivariateFits]:
    """Return a function that fits each feature to an outcome. For pairs, `features` may be a subset."""
    if selection.has_pairs:
        return Pairs(selection.inputs, features["first"].to_numpy(), features["second"].to_numpy()).fit_univariate_cox
    return partial(fit_univariate_cox, selection.values)


def _mask_significant_features(p_values: np.ndarray, step: CoxStep) -> np.ndarray:
    is_significant = p_values < (np.inf if step.max_p is None else step.max_p)
    if step.max_fdr is not None:
        is_significant &= compute_false_discovery_rates(p_values) < step.max_fdr
    return is_significant


def _count_null_hits(selection: Selection, step: CoxStep, rng: Generator) -> list[int]:
    """Return the number of significant features for each permuted outcome."""
    features = selection.features
    if selection.has_pairs and len(features) > MAX_PERMUTED_PAIRS:
        features = features.sample(MAX_PERMUTED_PAIRS, random_state=rng)
    fit_features = _build_cox_fitter(selection, features)
    return [
        round(_mask_significant_features(fit_features(outcome).p_values, step).mean() * len(selection.features))
        for outcome in selection.permuted_outcomes
    ]


def _compute_column_mads(values: np.ndarray) -> np.ndarray:
    return MAD_TO_SD * _compute_column_medians(np.abs(values - _compute_column_medians(values)))


def _compute_column_medians(values: np.ndarray) -> np.ndarray:
    """Return the median of each column, ignoring NaN. np.nanmedian takes ten times as long."""
    present_counts = (~np.isnan(values)).sum(axis=0)
    middle_rows = np.array([(present_counts - 1) // 2, present_counts // 2])
    return np.take_along_axis(np.sort(values, axis=0), middle_rows, 0).mean(axis=0)


def _format_threshold_hint(step_name: str, key: str) -> str:
    direction = "lower" if key.startswith("min") else "higher"
    return f"A {direction} steps.{step_name}.{key} would keep more features, including more false positives."
