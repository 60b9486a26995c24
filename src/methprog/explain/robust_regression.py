"""Least trimmed squares with an intercept, reweighted as in R's robustbase::ltsReg."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

START_COUNT = 500
INITIAL_STEPS = 2
REFINED_START_COUNT = 10
MAX_STEPS = 100
RIDGE_PENALTY = 1e-10  # a subset may be singular
OUTLIER_Z = stats.norm.ppf(0.9875)
# Pison, Van Aelst and Willems (2002), by retained fraction: (a, b, q) of the scale's bias a / p^b at n = q p^2.
SCALE_BIAS_COEFFICIENTS = {
    0.5: ((0.746945886714663, 0.56264937192689, 3), (0.535478048924724, 0.543323462033445, 5)),
    0.875: ((0.458580153984614, 1.12236071104403, 3), (0.267178168108996, 1.1022478781154, 5)),
}


def fit_trimmed_slopes(
    x: np.ndarray, y: np.ndarray, retained_fractions: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Return the slopes of `y` on `x` (rows by at least two columns), one row for each of `retained_fractions`."""
    design = np.column_stack([x, np.ones(len(x))])
    row_count, term_count = design.shape
    subsets = rng.permuted(np.tile(np.arange(row_count) < term_count, (START_COUNT, 1)), axis=1)
    starts = _fit_least_squares(design, y, subsets)
    slopes = []
    for fraction in retained_fractions:
        retained_count = count_retained_rows(fraction, row_count, term_count)
        raw_fit = _find_best_fit(design, y, retained_count, starts)
        starts[0] = raw_fit  # a warm start for the next fraction
        residuals = np.abs(y - design @ raw_fit)
        correction = compute_small_sample_factor(fraction, row_count, term_count - 1)
        max_residual = OUTLIER_Z * _estimate_scale(residuals, retained_count) * correction
        slopes.append(_fit_least_squares(design, y, residuals[None] <= max(max_residual, 1e-7))[0, :-1])
    return np.array(slopes)


def count_retained_rows(fraction: float, row_count: int, term_count: int) -> int:
    """Return how many of `row_count` rows a fit of `term_count` terms retains at `fraction` (robustbase's alpha)."""
    half = (row_count + term_count + 1) // 2
    return int(2 * half - row_count + 2 * (row_count - half) * fraction)


def compute_small_sample_factor(fraction: float, row_count: int, slope_count: int) -> float:
    """Return the finite-sample correction of the residual scale, for a fit that retains `fraction` of its rows."""
    scale_ratios: list[float] = []
    for points in SCALE_BIAS_COEFFICIENTS.values():
        log_sizes, log_biases = np.log([(q * slope_count**2, a / slope_count**b) for a, b, q in points]).T
        scale_ratios.append(1 - float(np.exp(np.polyval(np.polyfit(log_sizes, log_biases, 1), np.log(row_count)))))
    return float(1 / np.interp(fraction, [*SCALE_BIAS_COEFFICIENTS, 1.0], [*scale_ratios, 1.0]))


def _estimate_scale(residuals: np.ndarray, retained_count: int) -> float:
    """Estimate the SD of normal errors from the `retained_count` smallest absolute `residuals`."""
    quantile = stats.norm.ppf((retained_count + len(residuals)) / (2 * len(residuals)))
    consistency = 1 - 2 * len(residuals) / retained_count * quantile * stats.norm.pdf(quantile)
    return np.sqrt(np.mean(np.sort(residuals)[:retained_count] ** 2) / consistency)


def _find_best_fit(design: np.ndarray, y: np.ndarray, retained_count: int, starts: np.ndarray) -> np.ndarray:
    """Run Rousseeuw and Van Driessen's search: a few steps from all `starts`, then to convergence from the best."""
    fits, losses = _run_concentration_steps(design, y, retained_count, starts, INITIAL_STEPS)
    best_fits = fits[np.argsort(losses)[:REFINED_START_COUNT]]
    fits, losses = _run_concentration_steps(design, y, retained_count, best_fits, MAX_STEPS)
    return fits[losses.argmin()]


def _run_concentration_steps(
    design: np.ndarray, y: np.ndarray, retained_count: int, fits: np.ndarray, max_steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Refit each of `fits` to its rows of smallest residual, until none change. No step raises their sum of squares."""
    is_retained = np.zeros((len(fits), len(y)), bool)
    for step in range(max_steps + 1):
        squares = (y - fits @ design.T) ** 2
        smallest = np.partition(squares, retained_count - 1, axis=1)[:, :retained_count]
        was_retained = is_retained
        is_retained = squares <= smallest[:, -1:]
        if step == max_steps or (was_retained == is_retained).all():
            break
        fits = _fit_least_squares(design, y, is_retained)
    return fits, smallest.sum(axis=1)


def _fit_least_squares(design: np.ndarray, y: np.ndarray, is_retained: np.ndarray) -> np.ndarray:
    """Return a fit for each row of the mask `is_retained`, all from one matrix product."""
    term_count = design.shape[1]
    products = (design[:, :, None] * np.column_stack([design, y])[:, None]).reshape(len(y), -1)
    sums = (is_retained.astype(float) @ products).reshape(-1, term_count, term_count + 1)
    gram_matrices = sums[:, :, :term_count] + RIDGE_PENALTY * np.eye(term_count)
    return np.linalg.solve(gram_matrices, sums[:, :, term_count:])[:, :, 0]
