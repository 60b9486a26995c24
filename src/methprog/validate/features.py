"""The results of a score that methprog built: how its features were selected, and the performance of each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from methprog.features.spec import Feature
from methprog.result_schemas import performance, selection
from methprog.result_summary import FitSummary, ModelSummary, RandomSignatureSummary
from methprog.results import ResultSet, Row
from methprog.signature.model import Model
from methprog.validate.assembly import FitRecord, count_model_features
from methprog.validate.conclusion import get_primary_population
from methprog.validate.discrimination import estimate_c_index
from methprog.validate.gene_signatures import iter_random_signature_rows
from methprog.validate.permutation import compute_selection_frequency, summarise_null_counts
from methprog.validate.study import Study

MAX_DESCRIBED_FEATURES = 100  # those of largest effect

ScreenRecord = dict[str, Any]  # the content of the genome-wide screen's JSON work file


def add_selection_results(result_set: ResultSet, fits: Sequence[FitRecord], screen: ScreenRecord | None) -> None:
    """Add the funnel, the permutation null and the diagnostics of each step. The full fit is the first of `fits`."""
    full_fit = fits[0]
    summary = result_set.summary
    funnel = [*(screen["funnel"] if screen else []), *full_fit["funnel"]]
    result_set.set_table(selection.FUNNEL, pd.DataFrame(funnel, columns=selection.FUNNEL.column_names))
    summary.fit = FitSummary(
        reason=full_fit.get("reason"), lasso=full_fit.get("lasso"), importance=full_fit.get("importance")
    )
    result_set.add_rows(selection.FOREST_TUNING, full_fit.get("forest", []))
    result_set.add_rows(selection.FOLDS, map(_describe_fold, fits[1:]))
    result_set.add_rows(selection.BLEND, full_fit.get("blend", []))
    result_set.add_rows(selection.RECIPES, full_fit.get("comparison", []))
    if differential := full_fit.get("differential"):
        result_set.set_table(selection.DIFFERENTIAL, pd.DataFrame(differential["genes"]))
        summary.differential = {key: value for key, value in differential.items() if key != "genes"}
    if screen and "points" in screen:
        summary.screen = screen
    if hit_counts := full_fit.get("chance") or summary.screen:
        summary.null_counts = hit_counts["null"]
        rows = (
            summarise_null_counts(hit_type, hit_counts["observed"][hit_type], null_counts)
            for hit_type, null_counts in hit_counts["null"].items()
            if null_counts
        )
        result_set.add_rows(selection.PERMUTATIONS, rows)


def add_model_results(
    result_set: ResultSet, study: Study, model: Model, fits: Sequence[FitRecord], levels: pd.DataFrame
) -> None:
    """Describe `model` and its features. `levels` is (samples, features), indexed by sample id and feature index."""
    fold_features = [
        Model.from_json(fit["model"]).features if fit["model"] else [] for fit in fits if fit["kind"] == "fold"
    ]
    effects = np.abs(model.scorer.weights) * levels.std().fillna(0).to_numpy()
    indices = np.sort(np.argsort(-effects, kind="stable")[:MAX_DESCRIBED_FEATURES])
    result_set.add_rows(
        selection.FEATURES, (_describe_feature(study, model, index, levels[index], fold_features) for index in indices)
    )
    feature_levels = levels[indices].set_axis([model.features[index].name for index in indices], axis=1)
    result_set.set_table(selection.FEATURE_LEVELS, feature_levels.rename_axis("sample").reset_index())
    result_set.summary.model = ModelSummary(
        cutoff=model.scorer.cutoff if study.cutoff_is_frozen else None,
        type=model.features[0].type,
        features=len(model.features),
        build=model.genome["build"],
        scaling=model.scaling,
    )
    if study.profiles and len(study.discovery):
        _add_random_signatures(result_set, study, model)


def _add_random_signatures(result_set: ResultSet, study: Study, model: Model) -> None:
    population = get_primary_population(study)
    primary_result = result_set.summary.conclusion["primary_result"]
    if population is None or primary_result is None:
        return
    result_set.add_rows(performance.RANDOM_SIGNATURES, iter_random_signature_rows(study, population, model))
    c_indices = result_set[performance.RANDOM_SIGNATURES]["c_index"]
    if len(c_indices):
        result_set.summary.random_signatures = RandomSignatureSummary(
            median=c_indices.median(), fraction_as_good=(c_indices >= primary_result["estimate"]).mean()
        )


def _describe_fold(fit: FitRecord) -> Row:
    return {
        "fit": fit["name"],
        "held_out": len(fit["held_out"]["sample"]),
        "features": count_model_features(fit),
        "note": fit["reason"] or "",
    }


def _describe_feature(
    study: Study, model: Model, feature_index: int, levels: pd.Series, fold_features: Sequence[Sequence[Feature]]
) -> Row:
    """The C-index of a feature is signed: above 0.5, a higher value is associated with more risk."""
    feature = model.features[feature_index]
    row = {key: value for key, value in feature.to_json().items() if key not in ("cpgs", "of")}
    if feature.cpgs:
        row["n_cpgs"] = len(feature.cpgs)
    row["weight"] = model.scorer.weights[feature_index]
    row["selection_frequency"] = compute_selection_frequency(feature, fold_features)
    feature_score = replace(study.signature, frozen=levels)
    for population in (*study.apparent, *study.external):
        c_index = estimate_c_index(population.replace_score(feature_score))
        row[f"c_index ({population.name}, {population.kind})"] = c_index["estimate"]
    return row
