"""A Cox model for each of many features alone, with Efron's ties, as coxph.fit in a loop.

A patient with a missing value is excluded for that feature. A coefficient that diverges is NaN.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import ndtr

from methprog.survival.likelihood import RiskSets
from methprog.survival.outcome import Outcome

MAX_ITERATIONS = 30
MAX_COEFFICIENT = 15.0  # for one SD, or between the two values of a pair
TOLERANCE = 1e-5  # on the last Newton step; the remaining error is about its square
PAIRS_PER_BLOCK = 256  # pairs that are fitted together, in vector registers


class UnivariateFits(NamedTuple):
    coefficients: np.ndarray
    standard_errors: np.ndarray

    @property
    def p_values(self) -> np.ndarray:
        """Wald p-values, which are 1 where there is no estimate."""
        return np.nan_to_num(2 * ndtr(-np.abs(self.coefficients / self.standard_errors)), nan=1.0)


def compute_false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Return Benjamini-Hochberg adjusted `p_values`. Importing scipy.stats for this would take longer than a fit."""
    order = np.argsort(-p_values)
    rates = np.empty(len(order))
    rates[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return rates


def fit_univariate_cox(values: np.ndarray, outcome: Outcome) -> UnivariateFits:
    """Fit a Cox model to each column of `values` (patients, features)."""
    risk_sets = RiskSets.from_outcome(outcome, efron=True)
    return UnivariateFits(*_fit_continuous_features(risk_sets.arrange_values(values), risk_sets))


class Pairs:
    """Binary features that are 1 where column `first` of `values` exceeds column `second`, in two bits per patient."""

    def __init__(self, values: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
        by_feature = np.ascontiguousarray(values.T)
        self._blocks = []
        for start in range(0, len(first), PAIRS_PER_BLOCK):
            first_values, second_values = (
                by_feature[columns[start : start + PAIRS_PER_BLOCK]] for columns in (first, second)
            )
            self._blocks.append(
                np.packbits([first_values <= second_values, first_values > second_values], axis=2).swapaxes(1, 2).copy()
            )

    def fit_univariate_cox(self, outcome: Outcome) -> UnivariateFits:
        risk_sets = RiskSets.from_outcome(outcome, efron=True)
        return UnivariateFits(*np.hstack([_fit_pairs(bits, risk_sets) for bits in self._blocks]))


@njit(cache=True, error_model="numpy")
def _take_newton_step(
    coefficient: float, gradient: float, information: float, low: float, high: float
) -> tuple[float, float, float]:
    """Return the next coefficient and the bracket of the maximum. A step outside the bracket becomes a bisection."""
    low, high = (coefficient, high) if gradient > 0 else (low, coefficient)
    target = coefficient + min(max(gradient / information, -2.0), 2.0)
    return target if low <= target <= high else (low + high) / 2, low, high


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _fit_continuous_features(x: np.ndarray, risk_sets: RiskSets) -> np.ndarray:
    result = np.full((2, len(x)), np.nan)
    hazard_ratio = np.empty(x.shape[1])
    centred = np.empty(x.shape[1])
    event = np.empty(x.shape[1])
    for feature in range(len(x)):
        row = x[feature]
        mean = np.nanmean(row)
        scale = np.nanstd(row)
        if not scale > 1e-12 * abs(mean):
            continue
        for i in range(len(row)):
            is_present = not np.isnan(row[i])
            centred[i] = (row[i] - mean) / scale if is_present else 0.0
            event[i] = risk_sets.event[i] * is_present
            hazard_ratio[i] = is_present
        coefficient = 0.0
        low = -np.inf
        high = np.inf
        for _ in range(MAX_ITERATIONS):
            gradient, information = _compute_derivatives(centred, event, hazard_ratio, risk_sets.block_ends)
            previous_coefficient = coefficient
            coefficient, low, high = _take_newton_step(coefficient, gradient, information, low, high)
            if not (information > 1e-9 and abs(coefficient) < MAX_COEFFICIENT):
                break
            if abs(coefficient - previous_coefficient) < TOLERANCE:
                result[0, feature], result[1, feature] = coefficient / scale, 1 / np.sqrt(information) / scale
                break
            for i in range(len(row)):
                hazard_ratio[i] = 0.0 if np.isnan(row[i]) else np.exp(coefficient * centred[i])
    return result


@njit(cache=True, error_model="numpy", fastmath={"contract"})
def _compute_derivatives(
    x: np.ndarray, event: np.ndarray, hazard_ratio: np.ndarray, block_ends: np.ndarray
) -> tuple[float, float]:
    """Return the gradient of the log likelihood, and the observed information."""
    gradient = information = risk_sum = first_moment = second_moment = 0.0
    start = 0
    for end in block_ends:
        tied_count = tied_risk_sum = tied_first_moment = tied_second_moment = 0.0
        for i in range(start, end):
            weighted = hazard_ratio[i] * x[i]
            risk_sum = risk_sum + hazard_ratio[i]
            first_moment = first_moment + weighted
            second_moment = second_moment + weighted * x[i]
            if event[i]:
                tied_count = tied_count + 1
                gradient = gradient + x[i]
                tied_risk_sum += hazard_ratio[i]
                tied_first_moment += weighted
                tied_second_moment += weighted * x[i]
        for tie in range(int(tied_count)):
            efron_fraction = tie / tied_count if tie else 0.0
            inverse = 1 / (risk_sum - efron_fraction * tied_risk_sum)
            mean = (first_moment - efron_fraction * tied_first_moment) * inverse
            gradient -= mean
            information += (second_moment - efron_fraction * tied_second_moment) * inverse - mean**2
        start = end
    return gradient, information


@njit(cache=True, error_model="numpy", fastmath={"contract"})
def _fit_pairs(bits: np.ndarray, risk_sets: RiskSets) -> np.ndarray:
    """Return (coefficients, standard errors). A binary feature needs only the odds of a 1 in each event's risk set."""
    (odds, observed) = _compute_odds_at_risk(bits, risk_sets)
    pair_count = bits.shape[2]
    result = np.full((2, pair_count), np.nan)
    is_active = np.ones(pair_count, np.bool_)
    coefficient = np.zeros(pair_count)
    low = np.full(pair_count, -np.inf)
    high = np.full(pair_count, np.inf)
    hazard_ratio = np.ones(pair_count)
    for _ in range(MAX_ITERATIONS):
        gradient = observed - float(len(odds))
        information = np.zeros(pair_count)
        for event in range(len(odds)):
            for pair in range(pair_count):
                zero_fraction = 1 / (1 + odds[event, pair] * hazard_ratio[pair])
                gradient[pair] += zero_fraction
                information[pair] += zero_fraction * (1 - zero_fraction)
        for pair in range(pair_count):
            if not is_active[pair]:
                continue
            next_coefficient, low[pair], high[pair] = _take_newton_step(
                coefficient[pair], gradient[pair], information[pair], low[pair], high[pair]
            )
            is_active[pair] = information[pair] > 1e-9 and abs(next_coefficient) < MAX_COEFFICIENT
            if is_active[pair] and abs(next_coefficient - coefficient[pair]) < TOLERANCE:
                result[0, pair] = next_coefficient
                result[1, pair] = 1 / np.sqrt(information[pair])
                is_active[pair] = False
            coefficient[pair] = next_coefficient
            hazard_ratio[pair] = np.exp(next_coefficient)
        if not is_active.any():
            break
    return result


@njit(cache=True, error_model="numpy")
def _compute_odds_at_risk(bits: np.ndarray, risk_sets: RiskSets) -> tuple[np.ndarray, np.ndarray]:
    """Return the odds (events, pairs), zero where the value is missing, and each pair's count of events at value 1."""
    pair_count = bits.shape[2]
    event_index = 0
    start = 0
    odds = np.empty((risk_sets.block_events.sum(), pair_count))
    observed = np.zeros(pair_count, np.int32)
    at_risk = np.zeros((2, pair_count), np.int32)
    tied = np.zeros((2, pair_count), np.int32)
    for block in range(len(risk_sets.block_ends)):
        for i in range(start, risk_sets.block_ends[block]):
            byte = risk_sets.order[i] // 8
            mask = np.uint8(128 >> risk_sets.order[i] % 8)
            for value in range(2):
                for pair in range(pair_count):
                    at_risk[value, pair] += bits[value, byte, pair] & mask != 0
                for pair in range(pair_count if risk_sets.event[i] else 0):
                    tied[value, pair] += bits[value, byte, pair] & mask != 0
        for tie in range(risk_sets.block_events[block]):
            for pair in range(pair_count):
                tied_count = float(tied[0, pair] + tied[1, pair])
                ones = tied_count * at_risk[1, pair] - tie * tied[1, pair]
                zeros = tied_count * at_risk[0, pair] - tie * tied[0, pair]
                odds[event_index, pair] = ones / zeros if tie < tied_count else 0.0
            event_index += 1
        for pair in range(pair_count if risk_sets.block_events[block] else 0):
            observed[pair] += tied[1, pair]
            tied[0, pair] = tied[1, pair] = 0
        start = risk_sets.block_ends[block]
    return odds, observed
