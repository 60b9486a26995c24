"""Cutoffs that split a score in two."""

import math
from typing import NamedTuple

import numpy as np

from methprog.errors import NotEstimableError
from methprog.survival.horizon import Horizon
from methprog.survival.outcome import Outcome


class Cutpoint(NamedTuple):
    """Scores above `cutoff` are high. `statistic` is the absolute standardised log-rank statistic at it."""

    cutoff: float
    statistic: float


def find_cutpoint(
    score: np.ndarray, outcome: Outcome, min_group: float = 0.1, method: str = "log_rank", years: float = 3
) -> Cutpoint:
    """Return the cutoff of `score` (patients,) that leaves at least a proportion `min_group` in each group.

    `method` is "log_rank" for the largest log-rank statistic (as surv_cutpoint), "roc" for the largest Youden's index
    at `years`, or "median".
    """
    patient_count = len(score)
    order = np.argsort(score, kind="stable")
    low_group_sizes = np.flatnonzero(np.diff(score[order]) > 0) + 1
    low_group_sizes = low_group_sizes[
        (low_group_sizes >= math.floor(patient_count * min_group))
        & (low_group_sizes <= math.floor(patient_count * (1 - min_group)))
    ]
    log_rank_scores = _compute_log_rank_scores(outcome)[order]
    if not len(low_group_sizes) or log_rank_scores.var() == 0:
        raise NotEstimableError(f"no cutoff leaves {min_group:.0%} of patients in each group")
    variance = low_group_sizes * (patient_count - low_group_sizes) / (patient_count - 1) * log_rank_scores.var()
    ranking_scores = statistics = np.abs(
        np.cumsum(log_rank_scores - log_rank_scores.mean())[low_group_sizes - 1]
    ) / np.sqrt(variance)
    cutoffs = score[order[low_group_sizes - 1]]
    if method == "roc":
        ranking_scores = _compute_youden_indices(score, outcome, years)[np.searchsorted(np.unique(score), cutoffs)]
    elif method == "median":
        ranking_scores = -np.abs(low_group_sizes - (patient_count + 0.5) / 2)
    best_index = int(np.argmax(ranking_scores))
    return Cutpoint(float(cutoffs[best_index]), float(statistics[best_index]))


def _compute_youden_indices(score: np.ndarray, outcome: Outcome, years: float) -> np.ndarray:
    """Return sensitivity + specificity - 1 with each distinct `score` as the cutoff, in ascending order."""
    try:
        false_positive_rates, true_positive_rates = Horizon(outcome, years).compute_roc(score)
    except NotEstimableError as error:
        raise NotEstimableError(f"There is no ROC at {years:g} years: {error}. Change steps.cutoff.years.") from None
    return (true_positive_rates - false_positive_rates)[-2::-1]


def _compute_log_rank_scores(outcome: Outcome) -> np.ndarray:
    order = np.argsort(outcome.time, kind="stable")
    rank = np.searchsorted(outcome.time[order], outcome.time, "right")
    hazard = outcome.event / (len(outcome) - rank + 1)
    return outcome.event - np.cumsum(hazard[order])[rank - 1]
