"""Diagnostics of a fitted Cox model, and spline terms for nonlinear effects."""

import numpy as np
from scipy.special import chdtrc

from methprog.errors import NotEstimableError
from methprog.survival.cox import fit_cox
from methprog.survival.kaplan_meier import KaplanMeier
from methprog.survival.likelihood import (
    RiskSets,
    compute_gradient,
    compute_information,
    compute_risk_set_means,
    evaluate_coefficients,
)
from methprog.survival.outcome import Outcome

SPLINE_QUANTILES = (0.1, 0.5, 0.9)


def check_proportional_hazards(
    score: np.ndarray, outcome: Outcome, strata: np.ndarray | None = None
) -> tuple[float, float]:
    """Return the chi-square and p-value of a trend in the effect of `score` over Kaplan-Meier time, as cox.zph."""
    coefficient = fit_cox(score, outcome, strata).coefficients[0]
    risk_sets = RiskSets.from_outcome(outcome, strata, efron=True)
    centred = score - score.mean()
    x = risk_sets.arrange_values(np.column_stack((centred, centred**2)))
    mean, mean_square = compute_risk_set_means(
        x, np.arange(2), evaluate_coefficients(x, np.array([coefficient, 0]), risk_sets), risk_sets
    )
    variance = mean_square - mean**2
    had_event = risk_sets.event > 0
    curve = KaplanMeier.from_outcome(outcome)
    transformed_time = 1 - curve.survival[np.searchsorted(curve.time, outcome.time[risk_sets.order][had_event]) - 1]
    trend_variance = np.sum(variance * (transformed_time - np.average(transformed_time, weights=variance)) ** 2)
    if not trend_variance > 1e-12 * variance.sum():
        raise NotEstimableError("all events are at one time")
    statistic = float((transformed_time @ (x[0, had_event] - mean)) ** 2 / trend_variance)
    return statistic, float(chdtrc(1, statistic))


def run_gronnesby_borgan_test(
    terms: np.ndarray, outcome: Outcome, strata: np.ndarray | None = None
) -> tuple[float, float]:
    """Return the chi-square and p-value of the score test for adding groups of predicted risk to the model.

    `terms` has shape (patients, terms). There is one group per 40 events, with a minimum of 2 and a maximum of 10.
    """
    coefficients = fit_cox(terms, outcome, strata).coefficients
    predictor = terms @ coefficients
    group_count = int(np.clip(outcome.event_count // 40, 2, 10))
    group = np.searchsorted(np.quantile(predictor, np.arange(1, group_count) / group_count), predictor)
    group_indicators = group[:, None] == np.unique(group)[1:]
    risk_sets = RiskSets.from_outcome(outcome, strata, efron=True)
    x = risk_sets.arrange_values(np.hstack((terms - terms.mean(axis=0), group_indicators)))
    state = evaluate_coefficients(x, np.append(coefficients, np.zeros(group_indicators.shape[1])), risk_sets)
    gradient = compute_gradient(x, state, risk_sets)
    information = compute_information(x, np.arange(len(x)), state, risk_sets)
    if not group_indicators.size or np.linalg.matrix_rank(information) < len(x):
        raise NotEstimableError("the risk groups are collinear with the terms")
    statistic = float(gradient @ np.linalg.solve(information, gradient))
    return statistic, float(chdtrc(group_indicators.shape[1], statistic))


def compute_spline_term(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return the nonlinear term of a restricted cubic spline of `values` with three `knots`, scaled as rms::rcs."""
    first, middle, last = knots
    if not first < middle < last:
        raise NotEstimableError("a spline's column has too few distinct values")
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    knot_factors = np.array([1, -(last - first) / (last - middle), (middle - first) / (last - middle)])
    return cubes @ knot_factors / (last - first) ** 2
