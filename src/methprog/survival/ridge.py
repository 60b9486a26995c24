"""Ridge Cox regression with many more features than patients, and an ensemble of such fits under different priors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import log_ndtr

from methprog.errors import NotEstimableError
from methprog.survival.cox import fit_cox
from methprog.survival.likelihood import RiskSets, evaluate_likelihood
from methprog.survival.outcome import Outcome

MAX_ITERATIONS = 200
TOLERANCE = 1e-4  # on the range of the change in the linear predictor
UNPENALISED_VARIANCE = 1e4  # the prior variance of a covariate's coefficient
MIN_CURVATURE = 0.02
TEMPERATURE = 4.0  # log likelihood that multiplies a mixing weight by e; cross-validation is too noisy for 1


class Prior(NamedTuple):
    """The prior SD of a standardised coefficient is spread ** spread_power * abs(z) ** association_power."""

    spread_power: float
    association_power: float


class RidgeEnsemble(NamedTuple):
    """Coefficients are on the original scale, and give a log hazard ratio that is calibrated out of fold."""

    coefficients: np.ndarray
    out_of_fold: np.ndarray
    mixing_weights: np.ndarray
    gains: np.ndarray  # of each prior, in cross-validated log likelihood
    panels: dict[int, np.ndarray]  # coefficients within each smaller budget, not calibrated


def fit_kernel(kernel: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Return the vector `a` that maximises log likelihood(kernel @ a) - a @ kernel @ a / 2, with Breslow's ties."""
    risk_sets = RiskSets.from_outcome(outcome, efron=False)
    kernel = kernel[np.ix_(risk_sets.order, risk_sets.order)]
    dual = np.zeros(len(outcome))
    factor = None
    predictor = np.zeros(len(outcome))
    for step in range(MAX_ITERATIONS):
        expected = evaluate_likelihood(predictor, risk_sets).expected
        if step < 3 or step % 5 == 0:  # the factorisation is expensive, and the curvature converges early
            curvature = np.maximum(expected, MIN_CURVATURE)
            factor = cho_factor(kernel + np.diag(1 / curvature), check_finite=False)
        update = cho_solve(factor, (risk_sets.event - expected - dual) / curvature, check_finite=False)
        change = kernel @ update
        damping = 1 / max(np.ptp(change) / 4, 1)
        dual = dual + damping * update
        predictor = predictor + damping * change
        if np.ptp(change) < TOLERANCE:
            break
    return dual[np.argsort(risk_sets.order)]


def fit_ridge(
    x: np.ndarray, outcome: Outcome, penalty: float, unpenalised_columns: np.ndarray | None = None
) -> np.ndarray:
    """Return the ridge coefficients of the centred `x` (patients, features).

    The score's prior variance is 1 / `penalty`. The fit is adjusted for `unpenalised_columns` (patients, covariates).
    """
    kernel = (x @ x.T).astype(np.float64)
    variance = penalty * np.trace(kernel) / len(x)
    if not variance > 0:
        raise NotEstimableError("no candidate varies among the training samples")
    kernel /= variance
    if unpenalised_columns is not None:
        kernel = kernel + UNPENALISED_VARIANCE * unpenalised_columns @ unpenalised_columns.T
    dual = fit_kernel(kernel, outcome)
    return x.T @ (dual / variance).astype(x.dtype)


def standardise_features(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return z-scores of `values` (samples, features) with NaN as zero, and 1 / SD (zero for a constant feature)."""
    is_present = ~np.isnan(values)
    present_counts = np.maximum(is_present.sum(axis=0), 1)
    x = np.where(is_present, values - np.nansum(values, axis=0) / present_counts, 0)
    sd = np.sqrt(np.einsum("ij,ij->j", x, x) / present_counts)
    inverse_sd = 1 / np.where(sd > 1e-12, sd, np.inf)
    x *= inverse_sd
    return x, inverse_sd


def fit_ridge_ensemble(
    values: np.ndarray,
    spreads: np.ndarray,
    outcome: Outcome,
    folds: np.ndarray,
    priors: Sequence[Prior],
    *,
    penalty: float,
    budget: int,
    smaller_budgets: Sequence[int] = (),
    covariates: np.ndarray | None = None,
) -> RidgeEnsemble:
    """Fit a ridge model to `values` (patients, features) for each prior, and average them by performance in `folds`.

    `spreads` holds each feature's SD for the priors, and `folds` each patient's fold index. The result has at most
    `budget` nonzero coefficients.
    """
    x, inverse_sd = standardise_features(values)
    unpenalised_columns = np.empty((len(x), 0)) if covariates is None else standardise_features(covariates)[0]

    def fit_priors(rows: np.ndarray) -> np.ndarray:
        return _fit_priors(_centre_columns(x[rows]), spreads, outcome[rows], unpenalised_columns[rows], priors, penalty)

    held_out_masks = [folds == fold for fold in np.unique(folds)]
    coefficients_by_fold = [fit_priors(~rows) for rows in held_out_masks]

    def predict_out_of_fold(coefficients: Sequence[np.ndarray]) -> np.ndarray:
        scores = np.empty(len(x))
        for rows, fold_coefficients in zip(held_out_masks, coefficients, strict=True):
            scores[rows] = x[rows] @ fold_coefficients - (x @ fold_coefficients)[~rows].mean()
        return scores

    slopes = [
        _estimate_slope(
            predict_out_of_fold([fold_coefficients[prior_index] for fold_coefficients in coefficients_by_fold]),
            outcome,
            folds,
            unpenalised_columns,
        )
        for prior_index in range(len(priors))
    ]
    gains = np.array([np.sign(z) * z**2 / 2 for z in (slope / error for slope, error in slopes)])
    mixing_weights = np.exp((gains - gains.max()) / TEMPERATURE)
    mixing_weights /= mixing_weights.sum()
    scores = predict_out_of_fold(
        [
            _limit_features(budget, _centre_columns(x[~rows]), mixing_weights @ fold_coefficients)
            for rows, fold_coefficients in zip(held_out_masks, coefficients_by_fold, strict=True)
        ]
    )
    scale = _compute_positive_mean(*_estimate_slope(scores, outcome, folds, unpenalised_columns))
    dense_coefficients = mixing_weights @ fit_priors(np.arange(len(x)))
    panels = {
        size: _limit_features(size, x, dense_coefficients) * inverse_sd
        for size in smaller_budgets
        if size < min(budget, len(dense_coefficients))
    }
    return RidgeEnsemble(
        scale * _limit_features(budget, x, dense_coefficients) * inverse_sd,
        scale * scores,
        mixing_weights,
        gains,
        panels,
    )


def _centre_columns(x: np.ndarray) -> np.ndarray:
    return x - x.mean(axis=0)


def _fit_priors(
    x: np.ndarray,
    spreads: np.ndarray,
    outcome: Outcome,
    unpenalised_columns: np.ndarray,
    priors: Sequence[Prior],
    penalty: float,
) -> np.ndarray:
    """Return coefficients (priors, features). Each row gives a score with an SD of one."""
    # The dual of the covariates-only fit is its martingale residuals, which give each feature's score test.
    residuals = fit_kernel(UNPENALISED_VARIANCE * unpenalised_columns @ unpenalised_columns.T, outcome)
    association = np.abs(residuals @ x) / np.maximum(np.sqrt(np.einsum("ij,ij->j", x, x)), 1e-9)
    coefficients = np.empty((len(priors), x.shape[1]))
    for row, prior in zip(coefficients, priors, strict=True):
        scale = spreads**prior.spread_power * association**prior.association_power
        row[:] = scale * fit_ridge(x * scale, outcome, penalty, unpenalised_columns)
        row /= (x @ row).std() or 1
    return coefficients


def _estimate_slope(
    score: np.ndarray, outcome: Outcome, folds: np.ndarray, unpenalised_columns: np.ndarray
) -> tuple[float, float]:
    """Return the Cox coefficient of `score` and its standard error, stratified by fold and, if estimable, adjusted."""
    for terms in (np.column_stack((score, unpenalised_columns)), score):
        try:
            fit = fit_cox(terms, outcome, folds)
            return fit.coefficients[0], fit.standard_errors[0]
        except NotEstimableError:
            continue
    return 0.0, 1.0


def _compute_positive_mean(estimate: float, error: float) -> float:
    """Return the posterior mean of a slope with a flat positive prior. On noise it shrinks, but stays positive."""
    z = estimate / error
    return estimate + error * np.exp(-(z**2) / 2 - np.log(2 * np.pi) / 2 - log_ndtr(z))


def _limit_features(budget: int, x: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Keep the `budget` largest coefficients, rescaled by least squares to approximate the full score."""
    if budget >= len(coefficients):
        return coefficients
    largest = np.argsort(-np.abs(coefficients), kind="stable")[:budget]
    result = np.zeros(len(coefficients))
    score = x[:, largest] @ coefficients[largest]
    result[largest] = coefficients[largest] * (score @ (x @ coefficients)) / (score @ score or 1)
    return result
