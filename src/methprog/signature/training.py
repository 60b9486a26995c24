"""Training a model in memory, by applying a recipe's steps to a matrix of features."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from methprog import __version__
from methprog.assays import get_assay
from methprog.config import steps as step_types
from methprog.config.steps import CutoffStep, EligibilityStep, LassoStep, MergeStep, Recipe, StepConfig, SubtypesStep
from methprog.errors import InputError, NotEstimableError, raise_problems
from methprog.features.matrix import FeatureMatrix
from methprog.features.spec import Feature
from methprog.seeding import create_rng
from methprog.signature import gene_steps, regression_steps, steps
from methprog.signature.model import Model, Scorer, compute_monthly_survival
from methprog.signature.recipe import iter_recipe_problems
from methprog.signature.resampling import FULL_FIT, get_min_follow_up_months, has_min_follow_up
from methprog.signature.selection import FunnelRow, Selection, compute_feature_values
from methprog.survival.cox import MIN_EVENTS
from methprog.survival.cutpoint import find_cutpoint
from methprog.survival.outcome import Outcome

# The steps that change a selection. `eligibility` runs before them and `cutoff` after them.
STEP_FUNCTIONS: dict[type[StepConfig], Callable[[Selection, Any, Generator], None]] = {
    step_types.ScreenStep: steps.screen_features,
    step_types.TilesStep: steps.select_variable_features,
    step_types.GenesStep: gene_steps.select_listed_genes,
    step_types.DifferentialStep: gene_steps.select_differential_genes,
    step_types.PairsStep: steps.build_pairs,
    step_types.CoxStep: steps.select_by_cox,
    step_types.FillStep: steps.impute_values,
    step_types.ForestStep: steps.compute_forest_importance,
    step_types.FilterStep: steps.filter_features,
    step_types.LassoStep: regression_steps.fit_lasso_coefficients,
    step_types.StepwiseStep: regression_steps.fit_stepwise_coefficients,
    step_types.RidgeStep: regression_steps.fit_ridge_coefficients,
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Signature:
    """Selected columns of the training matrix, in a table as in `Selection`, and their scorer."""

    features: pd.DataFrame
    scorer: Scorer

    def compute_scores(self, values: np.ndarray) -> np.ndarray:
        """Return the score of each row of `values`, which has all columns of the training matrix."""
        return self.scorer.score_samples(compute_feature_values(self.features, values))["score"].to_numpy()


@dataclass(frozen=True)
class TrainingResult:
    """A model, or the reason why there is none. `funnel` counts the features after each step that ran."""

    model: Model | None
    failure_reason: str | None
    funnel: list[FunnelRow]
    diagnostics: dict[str, Any]  # for the report, by step
    signature: Signature | None = None  # the model, in terms of the training matrix's columns
    panels: dict[int, Signature] = field(default_factory=dict)  # smaller models, by maximum number of features


def train_model(
    features: FeatureMatrix,
    outcome: Outcome,
    recipe: Recipe,
    *,
    seed: int = 1,
    fit_name: str = FULL_FIT,
    patient_ids: ArrayLike | None = None,
    covariates: ArrayLike | None = None,
    permuted_outcomes: Sequence[Outcome] = (),
) -> TrainingResult:
    """Train a model on all rows of `features`, by the steps of `recipe` that are not in `features.applied_steps`.

    `outcome`, in years, and the optional arguments have one row per sample, in the order of `features`. Samples with
    equal `patient_ids` stay in one fold. `covariates`, samples by terms, are fitted with no penalty and are not part
    of the score. `permuted_outcomes` give the null distribution of the number of hits. Each step's random numbers
    depend on `seed` and `fit_name`. The steps `split` and `subtypes` do not train a model, and are not run.
    """
    recipe = _prepare_recipe(recipe, features)
    patient_ids = np.asarray(features.sample_ids if patient_ids is None else patient_ids)
    covariates = None if covariates is None else _convert_covariates(covariates)
    row_arguments = [("outcome", outcome), ("patient_ids", patient_ids), ("covariates", covariates)]
    _require_matching_rows(features, row_arguments + [("permuted_outcomes", item) for item in permuted_outcomes])
    if recipe.has_step(EligibilityStep) and EligibilityStep.name not in features.applied_steps:
        is_eligible = has_min_follow_up(outcome.time, get_min_follow_up_months(recipe))
        features = features.select_samples(features.sample_ids[is_eligible])
        outcome = outcome[is_eligible]
        patient_ids = patient_ids[is_eligible]
        covariates = None if covariates is None else covariates[is_eligible]
        permuted_outcomes = [permuted_outcome[is_eligible] for permuted_outcome in permuted_outcomes]
    is_scaled = features.scaling != "none"
    selection = Selection(
        features.feature_table.copy(),
        features.values,
        outcome,
        patient_ids,
        unscaled_inputs=np.asarray(features.unscaled_values) if is_scaled else None,
        covariates=covariates,
        permuted_outcomes=permuted_outcomes,
        assay_context=features.assay_context,
        applied_steps=features.applied_steps,
        lasso_engine=recipe.lasso_engine,
    )
    try:
        for criterion, is_candidate in get_assay(features.assay_name).list_entry_criteria(features):
            selection.keep_features(is_candidate[selection.features.index], "input", criterion)
        signature = fit_signature(selection, recipe, seed, fit_name)
    except NotEstimableError as error:
        return TrainingResult(None, str(error), selection.funnel, selection.diagnostics)
    model = _build_model(features, signature, _describe_provenance(recipe, seed, outcome))
    panels = {
        size: _build_signature(panel_features, selection.inputs, signature.scorer.max_missing_weight)
        for size, panel_features in selection.panels.items()
    }
    return TrainingResult(model, None, selection.funnel, selection.diagnostics, signature, panels)


def fit_signature(selection: Selection, recipe: Recipe, seed: int, fit_name: str) -> Signature:
    """Run the steps of `recipe` on `selection`. Raise NotEstimableError if a step leaves no feature."""
    if selection.outcome.event_count < MIN_EVENTS:
        raise NotEstimableError(f"Training has {selection.outcome.event_count} events, and a fit needs {MIN_EVENTS}.")
    for step in recipe.steps:
        run_step = STEP_FUNCTIONS.get(type(step))
        if run_step and step.name not in selection.applied_steps:
            log.info("%s: %d features", step.name, len(selection.features))
            run_step(selection, step, create_rng(seed, fit_name, step.name))
    return _calibrate_signature(selection, recipe.get_step(CutoffStep))


def _prepare_recipe(recipe: Recipe, features: FeatureMatrix) -> Recipe:
    """Return the steps of `recipe` that concern a model of `features`. Raise InputError if they cannot run."""
    raise_problems(iter_recipe_problems(recipe, features.assay_name, features.scaling))
    if not get_assay(features.assay_name).capabilities.has_coordinates:
        return recipe.remove_steps(MergeStep, SubtypesStep)  # as in the workflow: genes form no regions
    if recipe.has_step(MergeStep) and MergeStep.name not in features.applied_steps:
        raise InputError(
            f"recipe {recipe.name}: the step merge needs the counts of every CpG in a region, which only the workflow "
            "reads. Run the workflow, or train on single CpGs with recipe.remove_steps(MergeStep)."
        )
    return recipe


def _convert_covariates(covariates: ArrayLike) -> np.ndarray:
    try:
        values = np.asarray(covariates, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"covariates must hold numbers; encode categories as 0 and 1 ({error}).") from None
    return values[:, None] if values.ndim == 1 else values


def _require_matching_rows(features: FeatureMatrix, arguments: Sequence[tuple[str, Any]]) -> None:
    raise_problems(
        f"{name} has {len(value)} rows, but features has {len(features.sample_ids)} samples. Give one row per sample."
        for name, value in arguments
        if value is not None and len(value) != len(features.sample_ids)
    )


def _build_signature(features: pd.DataFrame, training_inputs: np.ndarray, max_missing_weight: float) -> Signature:
    """Return a signature with no cutoff, which imputes missing values with their mean in `training_inputs`."""
    training_means = np.nanmean(compute_feature_values(features, training_inputs), axis=0)
    return Signature(features, Scorer(features["weight"].to_numpy(), training_means, max_missing_weight))


def _calibrate_signature(selection: Selection, step: CutoffStep) -> Signature:
    """Add the cutoff and baseline survival. Training samples are scored as new ones are, so that both transfer."""
    signature = _build_signature(selection.features, selection.inputs, step.max_missing_weight)
    scores = signature.compute_scores(selection.inputs)
    is_scored = ~np.isnan(scores)
    scores = scores[is_scored]
    outcome = selection.outcome[is_scored]
    if outcome.event_count < MIN_EVENTS:
        raise NotEstimableError("Too few training samples have the selected features. Raise min_present.")
    cutpoint = find_cutpoint(scores, outcome, step.min_group, step.method, step.years)
    # With many features, training scores have a much larger variance than the scores of new patients.
    expected_scores = scores
    if selection.out_of_fold_scores is not None:
        expected_scores = scores.mean() + selection.out_of_fold_scores[is_scored]
    scorer = replace(
        signature.scorer,
        cutoff=cutpoint.cutoff,
        training_mean=float(scores.mean()),
        training_sd=float(expected_scores.std(ddof=1)),
        training_quartiles=tuple(np.quantile(expected_scores, [0.25, 0.5, 0.75]).tolist()),
        baseline_survival=compute_monthly_survival(expected_scores - scores.mean(), outcome),
    )
    return replace(signature, scorer=scorer)


def _build_model(features: FeatureMatrix, signature: Signature, provenance: dict[str, Any]) -> Model:
    table = signature.features
    part_columns = table[["first", "second"]].to_numpy() if "first" in table else table.index.to_numpy()[:, None]
    input_columns, part_indices = np.unique(part_columns, return_inverse=True)
    spec = get_assay(features.assay_name).describe_features(features, input_columns)
    model_features = [Feature.from_parts([spec.features[index] for index in indices]) for indices in part_indices]
    spec_fields: dict[str, Any] = {spec_field.name: getattr(spec, spec_field.name) for spec_field in fields(spec)}
    spec_fields["features"] = model_features
    return Model(**spec_fields, scorer=signature.scorer, provenance=provenance)


def _describe_provenance(recipe: Recipe, seed: int, outcome: Outcome) -> dict[str, Any]:
    serialised_recipe = recipe.to_dict()
    provenance = {
        "methprog": __version__,
        "recipe": {key: serialised_recipe[key] for key in ("name", "source", "steps")},
        "seed": seed,
        "training_samples": len(outcome),
        "training_events": outcome.event_count,
    }
    if recipe.has_step(LassoStep):
        provenance["lasso_engine"] = recipe.lasso_engine
    return provenance
