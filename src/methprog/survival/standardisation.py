"""Direct standardisation: Kaplan-Meier estimates made within strata, then averaged with fixed weights."""

from collections.abc import Sequence

import numpy as np

from methprog.survival.kaplan_meier import KaplanMeier, compute_risk_table
from methprog.survival.outcome import Z_95, Interval, Outcome


def compute_overlap_weights(counts: np.ndarray) -> np.ndarray:
    """Return a weight per stratum, summing to 1, from positive patient `counts` of shape (strata, groups).

    These are the Mantel-Haenszel weights: a stratum counts little if any group is rare in it.
    """
    weights = 1 / (1 / counts).sum(axis=1)
    return weights / weights.sum()


def compute_log_interval(survival: float, variance: float) -> Interval:
    """Return the 95% confidence interval of a survival probability on the log scale, as R's survfit."""
    if not survival > 0:
        return Interval(survival)
    factor = np.exp(Z_95 * np.sqrt(variance) / survival)
    return Interval(survival, survival / factor, min(survival * factor, 1))


def standardise_curves(curves: Sequence[KaplanMeier], weights: np.ndarray) -> KaplanMeier:
    """Return the mean of one curve per stratum under `weights`, which sum to 1.

    The result ends where the first of the curves becomes undefined. Counts at risk and of events are totals.
    """
    if len(curves) == 1:
        return curves[0]
    outcome = Outcome(
        np.concatenate([curve.outcome.time for curve in curves]),
        np.concatenate([curve.outcome.event for curve in curves]),
    )
    end_time = min((curve.time[-1] for curve in curves if curve.survival[-1] > 0), default=outcome.time.max())
    time = np.unique(np.append(outcome.time[outcome.time <= end_time], 0.0))
    survival = np.zeros(len(time))
    variance = np.zeros(len(time))
    for curve, weight in zip(curves, weights, strict=True):
        step = np.searchsorted(curve.time, time, "right") - 1
        survival += weight * curve.survival[step]
        variance += weight**2 * curve.variance[step]
    survival = np.minimum(survival, 1)
    _, lower, upper = np.transpose(list(map(compute_log_interval, survival, variance)))
    return KaplanMeier(
        outcome.truncate_follow_up(end_time), time, *compute_risk_table(outcome, time), survival, variance, lower, upper
    )
