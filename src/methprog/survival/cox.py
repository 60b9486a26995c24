"""Cox regression with Efron's ties, as R's coxph."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from methprog.errors import NotEstimableError
from methprog.survival.likelihood import RiskSets, compute_gradient, compute_information, evaluate_coefficients
from methprog.survival.outcome import Interval, Outcome, compute_two_sided_p

MIN_EVENTS = 5
MAX_ITERATIONS = 40
MIN_EIGENVALUE = 1e-9


@dataclass(frozen=True)
class CoxFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    null_log_likelihood: float

    @property
    def standard_errors(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))

    def hazard_ratio(self, term: int = 0) -> Interval:
        """Return the hazard ratio per unit of the term with index `term`, and its 95% confidence interval."""
        return Interval.from_standard_error(self.coefficients[term], self.standard_errors[term]).to_ratio_scale()

    def compute_p_value(self, term: int = 0) -> float:
        """Return the two-sided Wald p-value of the term with index `term`."""
        return compute_two_sided_p(self.coefficients[term] / self.standard_errors[term])


def fit_cox(terms: np.ndarray, outcome: Outcome, strata: np.ndarray | None = None) -> CoxFit:
    """Fit a Cox model to `terms`, of shape (patients,) or (patients, terms), with no missing values.

    Each value of `strata` has a separate baseline hazard. Raises NotEstimableError if there is no finite estimate.
    """
    term_count = terms.shape[1] if terms.ndim == 2 else 1
    min_event_count = max(MIN_EVENTS, 2 * term_count)
    if outcome.event_count < min_event_count:
        raise NotEstimableError(f"{outcome.event_count} events are too few; {min_event_count} are needed")
    risk_sets = RiskSets.from_outcome(outcome, strata, efron=True)
    x = risk_sets.arrange_values(terms.reshape(len(outcome), -1))
    if (np.ptp(x, axis=1) == 0).any():
        raise NotEstimableError("a term has the same value in every patient")
    scale = x.std(axis=1)
    x = (x - x.mean(axis=1, keepdims=True)) / scale[:, None]
    coefficients = np.zeros(len(x))
    state = null_state = evaluate_coefficients(x, coefficients, risk_sets)
    for iteration in range(MAX_ITERATIONS):
        information = compute_information(x, np.arange(len(x)), state, risk_sets)
        if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] < MIN_EIGENVALUE:
            if iteration == 0:
                raise NotEstimableError("the terms are collinear, or constant among those at risk")
            break
        update = np.linalg.solve(information, compute_gradient(x, state, risk_sets))
        if np.abs(update).max() < 1e-8:
            covariance = np.linalg.inv(information) / np.outer(scale, scale)
            return CoxFit(coefficients / scale, covariance, state.log_likelihood, null_state.log_likelihood)
        min_log_likelihood = state.log_likelihood - 1e-9
        while (
            not min_log_likelihood
            <= (state := evaluate_coefficients(x, coefficients + update, risk_sets)).log_likelihood
            < np.inf
        ):
            update /= 2
        coefficients = coefficients + update
    raise NotEstimableError("the Cox fit does not converge: a group has no events, or all of the earliest")


def fit_stepwise_cox(terms: np.ndarray, outcome: Outcome, fixed_count: int = 0) -> np.ndarray:
    """Return a coefficient per column of `terms` (patients, terms) after stepwise selection by AIC, as R's step.

    A dropped term has a coefficient of zero. The first `fixed_count` terms are never dropped.
    """

    def compute_aic(is_included: np.ndarray) -> float:
        try:
            log_likelihood = (
                fit_cox(terms[:, is_included], outcome).log_likelihood if is_included.any() else null_log_likelihood
            )
        except NotEstimableError:
            return np.inf
        return 2 * is_included.sum() - 2 * log_likelihood

    null_log_likelihood = fit_cox(terms[:, -1], outcome).null_log_likelihood
    is_included = np.ones(terms.shape[1], bool)
    coefficients = np.zeros(terms.shape[1])
    best_aic = compute_aic(is_included)
    while True:
        candidates = is_included ^ np.eye(len(is_included), dtype=bool)[fixed_count:]
        candidate_aics = list(map(compute_aic, candidates))
        if not min(candidate_aics) < best_aic:
            break
        is_included = candidates[np.argmin(candidate_aics)]
        best_aic = min(candidate_aics)
    if is_included.any():
        coefficients[is_included] = fit_cox(terms[:, is_included], outcome).coefficients
    return coefficients


def compute_joint_p_value(fit: CoxFit, terms: slice) -> float:
    """Return the p-value of the Wald test that the coefficients of all `terms` are zero."""
    coefficients = fit.coefficients[terms]
    return float(chdtrc(len(coefficients), coefficients @ np.linalg.solve(fit.covariance[terms, terms], coefficients)))


def estimate_baseline_survival(predictor: np.ndarray, outcome: Outcome, times: np.ndarray) -> np.ndarray:
    """Return Breslow's estimate of survival at `times` for a patient whose linear `predictor` is zero."""
    order = np.argsort(outcome.time)
    sorted_outcome = outcome[order]
    risk_sums = np.cumsum(np.exp(predictor[order])[::-1])[::-1]
    cumulative_hazard = np.cumsum(
        sorted_outcome.event / risk_sums[np.searchsorted(sorted_outcome.time, sorted_outcome.time)]
    )
    return np.exp(-np.append(0.0, cumulative_hazard)[np.searchsorted(sorted_outcome.time, times, "right")])
