"""Confidence intervals and p-values for a C-index or AUC that hold their level at any number of events."""

import numpy as np
from scipy.special import stdtr, stdtrit

from methprog.survival.outcome import Z_95, Estimate, Interval, compute_two_sided_p


def infer_concordance(estimate: Estimate, null_variance: float, is_large_sample: bool) -> tuple[Interval, float]:
    """Return the 95% confidence interval of a C-index or AUC, and the two-sided p-value against 0.5.

    The influence-function variance shrinks when a few events are concordant by accident, so the Wald test is
    anti-conservative. The score test used here never takes less than `null_variance`, the permutation variance, and
    its inversion is Wilson's interval. If `is_large_sample`, R's Wald interval is returned instead, unless
    it disagrees with the test. The interval therefore excludes 0.5 exactly when the p-value is below 0.05.
    """
    value = estimate.value
    binomial_variance = value * (1 - value)
    # The variance at a true value v is modelled as dispersion * v * (1 - v).
    observed_dispersion = estimate.standard_error**2 / binomial_variance if binomial_variance > 1e-12 else 0
    dispersion = max(4 * null_variance, observed_dispersion)
    p_value = compute_two_sided_p((value - 0.5) / np.sqrt(dispersion / 4))
    wald = estimate.interval().clip_to_unit_interval()
    agrees_with_test = (wald.lower > 0.5 or wald.upper < 0.5) == (p_value < 0.05)
    if is_large_sample and observed_dispersion > 0 and agrees_with_test:
        return wald, p_value
    shrinkage = Z_95**2 * dispersion
    centre = (value + shrinkage / 2) / (1 + shrinkage)
    margin = np.sqrt(shrinkage * binomial_variance + shrinkage**2 / 4) / (1 + shrinkage)
    return Interval(value, min(centre - margin, value), max(centre + margin, value)).clip_to_unit_interval(), p_value


def infer_difference(
    difference: float, standard_error: float, event_count: int, is_large_sample: bool
) -> tuple[Interval, float]:
    """Return the 95% confidence interval and p-value of a paired difference in C-index or AUC.

    Its variance is estimated from `event_count` events, so Student's t applies unless `is_large_sample`.
    """
    degrees_of_freedom = np.inf
    if not is_large_sample:
        degrees_of_freedom = event_count - 1
        standard_error *= np.sqrt(event_count / degrees_of_freedom)
    margin = stdtrit(degrees_of_freedom, 0.975) * standard_error
    p_value = 2 * stdtr(degrees_of_freedom, -abs(difference) / standard_error) if standard_error > 0 else np.nan
    return Interval(difference, difference - margin, difference + margin), float(p_value)
