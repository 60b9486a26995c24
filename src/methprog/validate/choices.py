"""Cross-validated comparison of recipes, and of panel sizes."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from methprog.results import Row
from methprog.validate.assembly import FitRecord, aggregate_by_patient, collect_held_out_scores, count_model_features
from methprog.validate.discrimination import compare_scores, compute_c_index, estimate_c_index
from methprog.validate.estimates import try_estimate
from methprog.validate.population import Population


def compare_recipes(samples: pd.DataFrame, fits: Mapping[str, Sequence[FitRecord]]) -> list[Row]:
    """Return a row for each recipe of `fits`, whose full fit is first, in the patients that all recipes score.

    The chosen recipe has the highest cross-validated C-index among those that give a model.
    """
    populations = {name: _build_population(samples, recipe_fits) for name, recipe_fits in fits.items()}
    is_scored = np.all([np.isfinite(population.score) for population in populations.values()], axis=0)
    populations = {name: population.select_patients(is_scored) for name, population in populations.items()}
    c_indices = {name: estimate_c_index(population) for name, population in populations.items()}
    chosen_name = max(fits, key=lambda name: (bool(fits[name][0]["model"]), np.nan_to_num(c_indices[name]["estimate"])))
    rows = []
    for name, population in populations.items():
        difference = try_estimate(compare_scores, compute_c_index, population, populations[chosen_name])
        rows.append(
            {"recipe": name, "chosen": name == chosen_name, "features": count_model_features(fits[name][0])}
            | population.sample_size
            | c_indices[name]
            | {f"difference_{key}": difference[key] for key in ("estimate", "lower", "upper")}
        )
    return rows


def iter_panel_rows(samples: pd.DataFrame, fits: Sequence[FitRecord]) -> Iterator[Row]:
    """Yield the cross-validated C-index at each panel size of `fits`, and last that of the whole model."""
    full_fit = fits[0]
    if not full_fit.get("panels") or not any(fit["kind"] == "fold" for fit in fits):
        return
    for size in full_fit["panels"]:
        yield _assess_panel(samples, [_select_panel_scores(fit, size) for fit in fits], int(size))
    yield _assess_panel(samples, fits, count_model_features(full_fit))


def _select_panel_scores(fit: FitRecord, size: str) -> FitRecord:
    """Return `fit` with the held-out scores of its panel of `size`, or unchanged if it has no such panel."""
    if size not in fit["panels"]:
        return fit
    return fit | {"held_out": fit["held_out"] | {"score": fit["panels"][size]}}


def _assess_panel(samples: pd.DataFrame, fits: Sequence[FitRecord], feature_count: int) -> Row:
    population = _build_population(samples, fits)
    return {"features": feature_count} | estimate_c_index(population.select_patients(np.isfinite(population.score)))


def _build_population(samples: pd.DataFrame, fits: Sequence[FitRecord]) -> Population:
    scores = collect_held_out_scores(fits, "fold").merge(samples.drop(columns="score", errors="ignore"))
    return Population("discovery", "cross_validated", aggregate_by_patient(scores))
