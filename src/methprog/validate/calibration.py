"""Calibration of predicted risks, and decision curve analysis."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.survival.cox import fit_cox
from methprog.survival.horizon import Horizon
from methprog.survival.kaplan_meier import KaplanMeier
from methprog.survival.outcome import Interval, Outcome
from methprog.survival.standardisation import compute_log_interval
from methprog.validate.estimates import Inference, build_not_estimable_row, try_estimate
from methprog.validate.population import Population
from methprog.validate.study import get_survival_column

PATIENTS_PER_GROUP = 30
MIN_PATIENTS_PER_CELL = 10  # of one cohort in one group
RISK_THRESHOLDS = np.arange(2, 90, 2) / 100


def get_predicted_risk(population: Population, years: float) -> np.ndarray:
    """Return each patient's predicted risk of the event by `years`."""
    survival = population.patients.get(get_survival_column(years))
    if survival is None:
        raise NotEstimableError(f"there is no predicted survival at {years:g} years")
    if survival.isna().any():
        raise NotEstimableError("survival is not predicted for all of them, or past the end of training follow-up")
    return 1 - survival.to_numpy()


def estimate_observed_risk(outcome: Outcome, years: float) -> tuple[float, float]:
    """Return the Kaplan-Meier risk of the event by `years`, and its variance."""
    curve = KaplanMeier.from_outcome(outcome)
    step = curve.find_step(years)
    return 1 - curve.survival[step], curve.variance[step]


def _average_risks(risks: np.ndarray, variances: np.ndarray, weights: np.ndarray) -> Interval:
    survival = compute_log_interval(max(1 - weights @ risks, 0), np.square(weights) @ variances)
    return Interval(1 - survival.estimate, 1 - survival.upper, 1 - survival.lower)


def _evaluate_cohorts(population: Population, compute: Callable[[Population], Any]) -> tuple[np.ndarray, np.ndarray]:
    """Return the results of `compute`, stacked over the cohorts where it is estimable, and their patient fractions."""
    results = population.map_cohorts(compute)
    counts = np.array([len(cohort.patients) for cohort, _ in results])
    return np.array([result for _, result in results]), counts / counts.sum()


def estimate_brier_score(population: Population, years: float) -> Inference:
    """Return the Brier score at `years`, averaged over cohorts by their number of patients."""

    def compute_brier(cohort: Population) -> tuple[float, float]:
        brier = Horizon(cohort.outcome, years).compute_brier_score(get_predicted_risk(cohort, years))
        return brier.value, brier.standard_error

    results, weights = _evaluate_cohorts(population, compute_brier)
    inference = population.run_wald_test(weights @ results[:, 0], float(np.linalg.norm(weights * results[:, 1])))
    return Inference(*Interval(*inference[:3]).clip_to_unit_interval())


def estimate_null_brier_score(population: Population, years: float) -> Inference:
    """Return the Brier score at `years` of predicting for every patient the risk observed in their cohort."""

    def compute_brier(cohort: Population) -> float:
        risk = np.full(len(cohort.patients), estimate_observed_risk(cohort.outcome, years)[0])
        return Horizon(cohort.outcome, years).compute_brier_score(risk).value

    results, weights = _evaluate_cohorts(population, compute_brier)
    return Inference(weights @ results)


def estimate_observed_expected_ratio(population: Population, years: float) -> Interval:
    """Return the observed risk by `years` divided by the mean predicted risk."""
    results, weights = _evaluate_cohorts(
        population,
        lambda cohort: (get_predicted_risk(cohort, years).mean(), *estimate_observed_risk(cohort.outcome, years)),
    )
    expected = weights @ results[:, 0]
    if not expected:
        raise NotEstimableError("no event is predicted by then")
    return Interval(*np.divide(_average_risks(results[:, 1], results[:, 2], weights), expected))


def estimate_calibration_slope(population: Population, years: float, is_log_hazard: bool) -> Inference:
    """Return the calibration slope, tested against 1. A slope below 1 means that predictions are too extreme.

    Out of fold, the predictor is the fold's unscaled log hazard ratio, from which its survival predictions came.
    Unless the score `is_log_hazard`, the predictor is the complementary log-log of the predicted risk by `years`.
    """
    predictor = population.patients.get("log_hazard", population.patients["score"]).to_numpy()
    if not is_log_hazard:
        predictor = np.log(-np.log1p(-np.clip(get_predicted_risk(population, years), 1e-12, 1 - 1e-12)))
    fit = fit_cox(predictor, population.outcome, population.strata)
    return population.run_wald_test(fit.coefficients[0], fit.standard_errors[0], null_value=1)


def compute_risk_breaks(risk: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return the quantiles of `risk` within each stratum (coded from 0), with shape (strata, groups - 1)."""
    counts = np.bincount(strata)
    group_count = int(np.clip(min(len(risk) // PATIENTS_PER_GROUP, counts.min() // MIN_PATIENTS_PER_CELL), 2, 10))
    probabilities = np.arange(1, group_count) / group_count
    return np.array([np.quantile(risk[strata == code], probabilities) for code in range(len(counts))])


def calibrate_groups(
    risk: np.ndarray, outcome: Outcome, strata: np.ndarray, breaks: np.ndarray, years: float
) -> dict[int, Row]:
    """Return patients, predicted risk and observed risk by `years`, for each non-empty group that `breaks` defines.

    Groups are formed within strata and averaged with the same stratum weights, so that differences between strata
    cannot produce a slope. A stratum that cannot support every group is excluded, unless none can.
    """
    group = (risk[:, None] > breaks[strata]).sum(axis=1)
    group_indices = np.unique(group)
    cells = np.full((len(breaks), len(group_indices), 4), np.nan)  # patients, predicted, observed, variance
    notes = {}
    for code, column in np.ndindex(cells.shape[:2]):
        in_cell = (strata == code) & (group == group_indices[column])
        cells[code, column, :2] = in_cell.sum(), risk[in_cell].mean() if in_cell.any() else np.nan
        try:
            cells[code, column, 2:] = estimate_observed_risk(outcome[in_cell], years)
        except NotEstimableError as error:
            notes[column] = build_not_estimable_row(error)
    is_complete = np.isfinite(cells).all(axis=(1, 2))
    cells = cells[is_complete] if is_complete.any() else cells
    weights = cells[..., 0].sum(axis=1) / cells[..., 0].sum()
    rows = {}
    for column, (counts, predicted, observed, variances) in enumerate(cells.transpose(1, 2, 0)):
        row = {"horizon_years": years, "patients": int(counts.sum()), "predicted": weights @ predicted}
        row |= notes[column] if np.isnan(observed).any() else try_estimate(_average_risks, observed, variances, weights)
        rows[int(group_indices[column])] = row
    return rows


def iter_calibration_curve(population: Population, years: float) -> Iterator[Row]:
    """Yield the observed and predicted risk by `years` in each quantile group of predicted risk."""
    with suppress(NotEstimableError):
        risk = get_predicted_risk(population, years)
        strata = population.strata
        rows = calibrate_groups(risk, population.outcome, strata, compute_risk_breaks(risk, strata), years)
        yield from (population.labels | row for row in rows.values())


def iter_decision_curve(population: Population, years: float) -> Iterator[Row]:
    """Yield the net benefit at `years` of treating patients above each threshold of risk, and of treating all.

    In a pool the reference treats all or none of each cohort, whichever is better, so that a score gains nothing by
    identifying the cohort.
    """
    odds = RISK_THRESHOLDS / (1 - RISK_THRESHOLDS)

    def compute_net_benefit(cohort: Population) -> np.ndarray:
        risk = get_predicted_risk(cohort, years)
        outcome = cohort.outcome
        overall_risk = estimate_observed_risk(outcome, years)[0]
        is_treated = risk >= RISK_THRESHOLDS[:, None]
        treated_risk = np.array(
            [
                try_estimate(estimate_observed_risk, outcome[rows], years)["estimate"] if rows.any() else 0
                for rows in is_treated
            ]
        )
        treat_all = overall_risk - (1 - overall_risk) * odds
        net_benefit = is_treated.mean(axis=1) * (treated_risk - (1 - treated_risk) * odds)
        return np.array([net_benefit, np.maximum(treat_all, 0) if population.is_pooled else treat_all])

    with suppress(NotEstimableError):
        results, weights = _evaluate_cohorts(population, compute_net_benefit)
        net_benefit, treat_all = np.average(results, axis=0, weights=weights)
        curve = {"threshold": RISK_THRESHOLDS, "net_benefit": net_benefit, "treat_all": treat_all}
        table = pd.DataFrame(population.labels | {"horizon_years": years} | curve | {"is_pooled": population.is_pooled})
        yield from table.to_dict("records")
