"""The concordance of one score with survival, as R's survival::concordance(reverse = TRUE)."""

import numpy as np
from numba import njit

from methprog.errors import NotEstimableError
from methprog.survival.outcome import Estimate, Outcome, encode_strata


def concordance(
    score: np.ndarray,
    outcome: Outcome,
    strata: np.ndarray | None = None,
    event_weight: np.ndarray | None = None,
) -> Estimate:
    """Return Harrell's C of `score` (patients,), where a higher score means more risk.

    Patients whose score is NaN are excluded. Pairs are formed within `strata`, and weighted by the `event_weight` of
    the patient with the earlier event.
    """
    weight = np.ones(len(outcome)) if event_weight is None else event_weight
    stratum_codes = encode_strata(strata, len(outcome))
    net_concordance, pair_weights = _sum_pairs(
        np.array(score, np.float64), outcome.time, outcome.event, stratum_codes, weight
    )
    total_weight = pair_weights.sum() / 2
    if total_weight == 0:
        raise NotEstimableError("no pair of patients can be ordered by outcome")
    somers_d = net_concordance.sum() / 2 / total_weight
    return Estimate((1 + somers_d) / 2, (net_concordance - somers_d * pair_weights) / (2 * total_weight))


def compute_null_variance(
    outcome: Outcome, strata: np.ndarray | None = None, event_weight: np.ndarray | None = None
) -> float:
    """Return the exact variance of C for a score that has no ties and is independent of `outcome`."""
    weight = outcome.event * (1.0 if event_weight is None else event_weight)
    stratum = encode_strata(strata, len(outcome))
    rank = 2 * np.unique(outcome.time, return_inverse=True)[1] + ~outcome.event
    key = stratum * (rank.max(initial=0) + 1) + rank
    order = np.argsort(key)
    sorted_keys = key[order]
    cumulative_weight = np.append(0, np.cumsum(weight[order]))
    later_count = np.searchsorted(stratum[order], stratum, "right") - np.searchsorted(sorted_keys, key, "right")
    earlier_weight = (
        cumulative_weight[np.searchsorted(sorted_keys, key)]
        - cumulative_weight[np.searchsorted(sorted_keys, key - rank)]
    )
    if not (pair_weight := weight @ later_count):
        raise NotEstimableError("no pair of patients can be ordered by outcome")
    net_weight = weight * later_count - earlier_weight
    return float((np.square(weight) @ later_count + np.square(net_weight).sum()) / (12 * pair_weight**2))


def compute_tie_correction(score: np.ndarray, strata: np.ndarray | None = None) -> float:
    """Return the factor by which ties in `score` shrink the null variance of a rank statistic.

    It is the largest factor of any stratum, and 1 if the score is constant in all of them.
    """
    codes = encode_strata(strata, len(score))
    factors = [0.0]
    for code in np.unique(codes):
        counts = np.unique(score[codes == code], return_counts=True)[1].astype(float)
        if len(counts) > 1:
            factors.append(1 - (counts**3 - counts).sum() / (counts.sum() ** 3 - counts.sum()))
    return max(factors) or 1.0


@njit(cache=True)
def _sum_pairs(
    score: np.ndarray, time: np.ndarray, event: np.ndarray, stratum: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each patient, the weighted counts of concordant minus discordant pairs and of comparable pairs."""
    net_concordance = np.zeros(len(score))
    pair_weights = np.zeros(len(score))
    for i in range(len(score)):
        if not event[i] or np.isnan(score[i]):
            continue
        for j in range(len(score)):
            outlives = time[j] > time[i] or (time[j] == time[i] and not event[j])
            if outlives and stratum[i] == stratum[j] and not np.isnan(score[j]):
                agreement = weight[i] * ((score[i] > score[j]) - (score[i] < score[j]))
                net_concordance[i] += agreement
                net_concordance[j] += agreement
                pair_weights[i] += weight[i]
                pair_weights[j] += weight[i]
    return net_concordance, pair_weights
