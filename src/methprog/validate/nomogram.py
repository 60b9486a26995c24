"""A Cox model of the score and covariates as a nomogram, with its calibration corrected by the bootstrap."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.seeding import create_rng
from methprog.survival.concordance import concordance
from methprog.survival.cox import estimate_baseline_survival, fit_cox
from methprog.survival.kaplan_meier import require_follow_up
from methprog.survival.outcome import Outcome
from methprog.validate.calibration import calibrate_groups, compute_risk_breaks
from methprog.validate.design_matrix import DesignMatrixEncoder
from methprog.validate.population import Population
from methprog.validate.regression import SCORE_TERM, list_usable_covariates, select_complete_cases
from methprog.validate.study import Study

RESAMPLE_COUNT = 200
MAX_PREDICTOR = 50
SURVIVAL_TICKS = np.array([0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05])
ALL_ROWS = slice(None)


@dataclass(frozen=True)
class _NomogramModel:
    coefficients: np.ndarray
    mean_predictor: float
    baseline: np.ndarray  # survival, with shape (horizons, cohorts)
    cohort_weights: np.ndarray  # patient fractions of the same shape; 0 where follow-up ends before the horizon

    @classmethod
    def from_data(cls, terms: np.ndarray, outcome: Outcome, strata: np.ndarray, horizons: np.ndarray) -> Self:
        """Fit the (patients, terms) matrix `terms` within cohorts, each of which has a separate baseline."""
        coefficients = fit_cox(terms, outcome, strata).coefficients
        predictor = terms @ coefficients
        mean_predictor = float(predictor.mean())
        masks = [strata == code for code in np.unique(strata)]
        baseline = np.column_stack(
            [estimate_baseline_survival(predictor[mask] - mean_predictor, outcome[mask], horizons) for mask in masks]
        )
        follow_up = np.array([outcome.time[mask].max() for mask in masks])
        is_followed = follow_up >= np.minimum(horizons, follow_up.max())[:, None]
        counts = np.where(is_followed, np.sum(masks, axis=1), 0)
        return cls(coefficients, mean_predictor, baseline, counts / counts.sum(axis=1, keepdims=True))

    def predict_survival(self, predictor: np.ndarray) -> np.ndarray:
        """Return (horizons, patients) survival at a centred `predictor`, averaged over the cohorts' baselines."""
        return (self.cohort_weights[..., None] * self.baseline[..., None] ** np.exp(predictor)).sum(axis=1)

    def predict_risks(self, terms: np.ndarray) -> np.ndarray:
        """Return the (horizons, patients) risk of the event for the (patients, terms) matrix `terms`."""
        return 1 - self.predict_survival(terms @ self.coefficients - self.mean_predictor)

    def invert_survival(self, horizon_index: int, survival: float) -> float:
        """Return the centred predictor at which survival is `survival`, or NaN if it never falls so low."""

        def compute_excess(predictor: float) -> float:
            return float(self.predict_survival(np.array([predictor]))[horizon_index, 0] - survival)

        if compute_excess(-MAX_PREDICTOR) * compute_excess(MAX_PREDICTOR) > 0:
            return np.nan
        return float(brentq(compute_excess, -MAX_PREDICTOR, MAX_PREDICTOR))


def build_nomogram(study: Study) -> dict[str, Any]:
    """Return the nomogram's axes and its bootstrap validation.

    It is fitted in discovery on the out-of-fold score or, if `study` has no discovery, in validation.
    """
    populations = study.cross_validated if len(study.discovery) else study.external
    if not populations or not study.has_scores:
        raise NotEstimableError("it needs a model, and scores from patients that the model never saw")
    covariates = list_usable_covariates(study, populations[0].patients)
    if not covariates:
        raise NotEstimableError("there are no covariates")
    population, columns = select_complete_cases(study, populations[0], [SCORE_TERM, *covariates])
    columns[SCORE_TERM] = population.score + study.score_centre
    columns = columns.rename(columns={SCORE_TERM: "score"})
    encoder = DesignMatrixEncoder.from_columns(columns)
    requested_horizons = study.config.horizons.auc
    require_follow_up(population.outcome, min(requested_horizons))
    horizons = np.array([years for years in requested_horizons if years <= population.outcome.time.max()], float)
    terms = encoder.build_matrix(columns)
    model = _NomogramModel.from_data(terms, population.outcome, population.strata, horizons)
    return (
        population.labels
        | population.sample_size
        | _build_axes(encoder, columns, model, horizons)
        | _correct_optimism(population, terms, model, horizons, study.config.seed)
    )


def _build_axes(
    encoder: DesignMatrixEncoder, columns: pd.DataFrame, model: _NomogramModel, horizons: np.ndarray
) -> dict[str, Any]:
    """Return the points of each variable's levels, or of its two extremes. The widest variable spans 100 points."""
    term_names = np.array([name for name, _ in encoder.terms])
    values = {name: encoder.levels.get(name, [columns[name].min(), columns[name].max()]) for name in encoder.names}
    effects = {
        name: encoder.encode_column(name, pd.Series(values[name])) @ model.coefficients[term_names == name]
        for name in encoder.names
    }
    effect_per_point = max(map(np.ptp, effects.values())) / 100
    predictor_at_zero = sum(effect.min() for effect in effects.values()) - model.mean_predictor
    axes = [
        {
            "variable": name,
            "categorical": name in encoder.levels,
            "values": values[name],
            "points": (effect - effect.min()) / effect_per_point,
        }
        for name, effect in effects.items()
    ]
    survival_axes = []
    for horizon_index, years in enumerate(horizons):
        predictors = np.array([model.invert_survival(horizon_index, tick) for tick in SURVIVAL_TICKS])
        is_reached = np.isfinite(predictors)
        if is_reached.any():
            points = (predictors[is_reached] - predictor_at_zero) / effect_per_point
            survival_axes.append({"years": years, "survival": SURVIVAL_TICKS[is_reached], "points": points})
    max_points = sum(map(np.ptp, effects.values())) / effect_per_point
    return {"axes": axes, "survival": survival_axes, "max_points": max_points}


def _correct_optimism(
    population: Population, terms: np.ndarray, model: _NomogramModel, horizons: np.ndarray, seed: int
) -> dict[str, Any]:
    """Return the C-index and calibration curve, with and without optimism.

    Optimism is the mean of a refit's performance in its bootstrap sample minus that in all patients.
    """
    outcome = population.outcome
    strata = population.strata
    breaks_by_horizon = [compute_risk_breaks(risk, strata) for risk in model.predict_risks(terms)]

    def calibrate_model(fit: _NomogramModel, rows: np.ndarray | slice) -> dict[tuple[float, int], Row]:
        return {
            (years, group_index): row
            for risk, breaks, years in zip(fit.predict_risks(terms[rows]), breaks_by_horizon, horizons, strict=True)
            for group_index, row in calibrate_groups(risk, outcome[rows], strata[rows], breaks, years).items()
        }

    curve = calibrate_model(model, ALL_ROWS)

    def measure_performance(fit: _NomogramModel, rows: np.ndarray | slice) -> np.ndarray:
        """Return the C-index, and then observed minus predicted risk at each point of `curve`."""
        points = calibrate_model(fit, rows)
        errors = [points[key]["estimate"] - points[key]["predicted"] if key in points else np.nan for key in curve]
        return np.array([concordance(terms[rows] @ fit.coefficients, outcome[rows], strata[rows]).value, *errors])

    differences = []
    for rows in create_rng(seed, "nomogram").integers(len(outcome), size=(RESAMPLE_COUNT, len(outcome))):
        with suppress(NotEstimableError):
            refit = _NomogramModel.from_data(terms[rows], outcome[rows], strata[rows], horizons)
            differences.append(measure_performance(refit, rows) - measure_performance(refit, ALL_ROWS))
    if len(differences) < RESAMPLE_COUNT / 2:
        raise NotEstimableError(
            "the model cannot be refitted in most bootstrap samples; "
            "use fewer covariates, or join their rare levels under `derived`"
        )
    c_index_optimism, *curve_optimism = pd.DataFrame(differences).mean()
    c_index = measure_performance(model, ALL_ROWS)[0]
    return {
        "c_index": c_index,
        "corrected_c_index": c_index - c_index_optimism,
        "resamples": len(differences),
        "calibration": [
            row | {"corrected": row["estimate"] - optimism}
            for row, optimism in zip(curve.values(), curve_optimism, strict=True)
        ],
    }
