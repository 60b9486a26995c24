"""Harrell's C of many features, for many fits at once.

A feature's pair orders are packed into bits once. Each fit is then a mask over those bits, so it
costs one XOR, AND and population count for sixteen pairs. Every inner loop runs across features,
which is what lets the compiler vectorise it. All counts are exact.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from methprog.survival.outcome import Outcome
from methprog.survival.tree_screen import MISSING, screen_by_tree

MAX_SAMPLES = 16_000
TILE = 512  # features at a time: small enough for the cache
GROUP = 64  # patients compared at a time, as four 16-bit words
FLUSH_ROWS = 1023  # rows of up to GROUP bits that a 16-bit counter can take
# Measured picoseconds: for a pair, for a pair in one fit, and for a patient in one fit's tree
PACKING_COST = 15
MASKING_COST = 0.55
TREE_COST = 8000


class TrainingSet(NamedTuple):
    """The row indices of a fit's training samples, and their outcomes."""

    rows: np.ndarray
    outcome: Outcome


class ScreenResult(NamedTuple):
    """Arrays of shape (fits, features). C is NaN where no pair is comparable."""

    c_index: np.ndarray
    n_present: np.ndarray


class Scratch(NamedTuple):
    """Buffers for one tile of features."""

    left: np.ndarray
    right: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    totals: np.ndarray


class PairScreen:
    """Selects the faster kernel for this number of samples and fits, unless `by_tree` is set. Results are identical."""

    def __init__(self, fits: Sequence[TrainingSet], sample_count: int, *, by_tree: bool | None = None) -> None:
        if sample_count > MAX_SAMPLES:
            raise ValueError(f"the screen takes at most {MAX_SAMPLES} samples, but got {sample_count}")
        self._sweeps = np.full((len(fits), sample_count, 3), -1, np.int64)
        for fit_index, (rows, outcome) in enumerate(fits):
            self._sweeps[fit_index, : len(rows)] = _build_sweep(rows, outcome)
        if by_tree is None:
            tree_cost = TREE_COST * sum(len(fit.rows) for fit in fits)
            by_tree = tree_cost < sample_count**2 * (PACKING_COST + MASKING_COST * len(fits))
        self._masks = None if by_tree else _build_masks(fits, sample_count)

    def __call__(self, keys: np.ndarray) -> ScreenResult:
        """Return C for each fit and feature, from int16 `keys` (samples, features) ordered as the values are."""
        shape = (len(self._sweeps), keys.shape[1])
        result = ScreenResult(np.empty(shape), np.empty(shape, np.int32))
        if self._masks is None:
            screen_by_tree(keys, self._sweeps, *result)
        else:
            _screen_by_masks(keys, *self._masks, self._sweeps, *result)
        return result


def _build_masks(fits: Sequence[TrainingSet], sample_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, Scratch]:
    """Return each fit's masks of comparable and of reversed pairs, its pair count, and the buffers.

    A pair is reversed if its second patient had the earlier event.
    """
    group_count = -(-sample_count // GROUP)
    comparable, is_reversed = np.zeros((2, group_count, sample_count, len(fits), 4), np.uint16)
    offsets = np.zeros(len(fits), np.int64)
    for fit_index, (rows, outcome) in enumerate(fits):
        # Patients outside the fit are censored before it starts, and can neither precede nor follow.
        time = np.zeros(group_count * GROUP)
        event = np.zeros(group_count * GROUP, bool)
        time[rows] = np.unique(outcome.time, return_inverse=True)[1] + 1  # ranks from 1, which keep ties
        event[rows] = outcome.event
        precedes = Outcome(time, event).find_comparable_pairs()
        follows = np.ascontiguousarray(precedes.T[:sample_count])
        comparable[:, :, fit_index] = _pack_pairs(precedes[:sample_count] | follows)
        is_reversed[:, :, fit_index] = _pack_pairs(follows)
        offsets[fit_index] = np.count_nonzero(precedes)
    scratch = Scratch(
        left=_allocate_aligned(sample_count, np.int16),
        right=_allocate_aligned(group_count * GROUP, np.int16),
        words=_allocate_aligned(4, np.uint16),
        counts=_allocate_aligned(len(fits), np.uint16),
        totals=_allocate_aligned(len(fits), np.int32),
    )
    return comparable, is_reversed, offsets, scratch


def compute_min_distance(min_c: float) -> float:
    """Return the distance from 0.5 that C must exceed. A margin of 1e-12 stops a tie from passing through rounding."""
    return min_c - 0.5 + 1e-12


def is_above_threshold(c_index: np.ndarray, min_c: float) -> np.ndarray:
    """Return where max(C, 1 - C) > `min_c`."""
    return np.abs(c_index - 0.5) > compute_min_distance(min_c)


def _allocate_aligned(row_count: int, dtype: type) -> np.ndarray:
    """Return zeros (rows, TILE) aligned to a cache line; a vector load that crosses two lines costs double."""
    buffer: np.ndarray = np.zeros(row_count * TILE + 64, dtype)
    offset = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[offset : offset + row_count * TILE].reshape(row_count, TILE)


def _pack_pairs(pairs: np.ndarray) -> np.ndarray:
    words = np.ascontiguousarray(np.packbits(pairs, axis=1, bitorder="little")).view("<u2")
    return words.reshape(len(pairs), -1, 4).transpose(1, 0, 2)


def _build_sweep(rows: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Return (row, had the event, starts a new rank) for each patient, by descending follow-up."""
    order = np.lexsort((outcome.event, -outcome.time))
    time = outcome.time[order]
    event = outcome.event[order]
    opens_rank = np.ones(len(rows), np.bool_)
    opens_rank[1:] = (time[1:] != time[:-1]) | (event[1:] != event[:-1])
    return np.column_stack((rows[order], event, opens_rank))


def rank_keys(values: np.ndarray) -> np.ndarray:
    """Return the dense ranks of `values` (samples, features) within each feature as int16, with MISSING for NaN."""
    keys = np.empty(values.shape, np.int16)
    for start in range(0, values.shape[1], TILE):
        by_feature = np.array(values[:, start : start + TILE].T, np.float64, order="C")
        by_feature[np.isnan(by_feature)] = np.inf  # numpy's vectorised sort does not take NaN
        keys[:, start : start + TILE] = _compute_dense_ranks(by_feature, np.argsort(by_feature, axis=1)).T
    return keys


@njit(cache=True)
def _compute_dense_ranks(by_feature: np.ndarray, order: np.ndarray) -> np.ndarray:
    keys = np.empty(by_feature.shape, np.int16)
    for feature in range(len(by_feature)):
        rank = -1
        previous = np.nan
        for sample in order[feature]:
            value = by_feature[feature, sample]
            rank += value != previous
            previous = value
            keys[feature, sample] = MISSING if value == np.inf else rank
    return keys


@intrinsic
def _count_bits(_context: Any, _word: Any) -> Any:
    return types.uint16(types.uint16), lambda _c, builder, _s, args: builder.ctpop(args[0])


@njit(cache=True, error_model="numpy")
def _screen_by_masks(
    keys: np.ndarray,
    comparable: np.ndarray,
    is_reversed: np.ndarray,
    offsets: np.ndarray,
    scratch: Scratch,
    sweeps: np.ndarray,
    c_index: np.ndarray,
    present_counts: np.ndarray,
) -> None:
    sample_count, feature_count = keys.shape
    left = scratch.left
    right = scratch.right
    totals = scratch.totals
    pairs = np.empty(TILE, np.int32)
    present = np.empty(TILE, np.int32)
    for start in range(0, feature_count, TILE):
        width = min(TILE, feature_count - start)
        for sample in range(sample_count):
            row = keys[sample, start : start + width]
            for k in range(width):
                # Missing is lowest on the left of a comparison and highest on the right: never greater.
                left[sample, k] = row[k]
                right[sample, k] = 32767 if row[k] == MISSING else row[k]
        _count_agreement(comparable, is_reversed, scratch)
        for fit in range(len(offsets)):
            _count_pairs(left, sweeps[fit], pairs, present)
            c_out = c_index[fit, start:]
            present_out = present_counts[fit, start:]
            offset = offsets[fit]
            for k in range(width):
                c_out[k] = (pairs[k] + totals[fit, k] - offset) / (2.0 * pairs[k])
                present_out[k] = present[k]


@njit(cache=True)
def _count_agreement(comparable: np.ndarray, is_reversed: np.ndarray, scratch: Scratch) -> None:
    """Write to `scratch.totals` concordant minus discordant pairs, plus the fit's pair count with no missing value."""
    left = scratch.left
    counts = scratch.counts
    totals = scratch.totals
    right = scratch.right.reshape(-1)
    words = scratch.words.reshape(-1)
    totals[:] = 0
    completed_row_count = 0
    row_count = len(comparable) * len(left)
    for group in range(len(comparable)):
        others = right[group * GROUP * TILE :]
        for sample in range(len(left)):
            _pack_greater(left, sample, others, words)
            _add_matches(words, comparable[group, sample], is_reversed[group, sample], counts)
            completed_row_count += 1
            if completed_row_count % FLUSH_ROWS == 0 or completed_row_count == row_count:
                for fit in range(len(totals)):
                    for k in range(TILE):
                        totals[fit, k] += counts[fit, k]
                        counts[fit, k] = 0


@njit(cache=True)
def _pack_greater(left: np.ndarray, sample: int, others: np.ndarray, words: np.ndarray) -> None:
    for word in range(4):
        for k in range(TILE):
            key = left[sample, k]
            first = np.uint64(word * 16 * TILE + k)
            low, high = np.uint16(0), np.uint16(0)  # two independent dependency chains
            for bit in range(8):
                low = np.uint16(low + low + (key > others[first + np.uint64((7 - bit) * TILE)]))
                high = np.uint16(high + high + (key > others[first + np.uint64((15 - bit) * TILE)]))
            words[np.uint64(word * TILE + k)] = low | (high << 8)


@njit(cache=True)
def _add_matches(words: np.ndarray, masks: np.ndarray, flips: np.ndarray, counts: np.ndarray) -> None:
    for fit in range(len(counts)):
        mask0, mask1, mask2, mask3 = masks[fit, 0], masks[fit, 1], masks[fit, 2], masks[fit, 3]
        flip0, flip1, flip2, flip3 = flips[fit, 0], flips[fit, 1], flips[fit, 2], flips[fit, 3]
        for k in range(TILE):
            counts[fit, k] += (
                _count_bits(np.uint16((words[k] ^ flip0) & mask0))
                + _count_bits(np.uint16((words[TILE + k] ^ flip1) & mask1))
                + _count_bits(np.uint16((words[2 * TILE + k] ^ flip2) & mask2))
                + _count_bits(np.uint16((words[3 * TILE + k] ^ flip3) & mask3))
            )


@njit(cache=True)
def _count_pairs(keys: np.ndarray, sweep: np.ndarray, pairs: np.ndarray, present: np.ndarray) -> None:
    """Count each feature's comparable pairs into `pairs`, and its non-missing training samples into `present`."""
    outliving = np.zeros(TILE, np.int32)
    pairs[:] = 0
    present[:] = 0
    for step in range(len(sweep)):
        row = sweep[step, 0]
        had_event = sweep[step, 1]
        opens_rank = sweep[step, 2]
        if row < 0:
            break
        if had_event and opens_rank:
            for k in range(TILE):
                outliving[k] = present[k]
        if had_event:
            for k in range(TILE):
                pairs[k] += outliving[k] * (keys[row, k] != MISSING)
        for k in range(TILE):
            present[k] += keys[row, k] != MISSING
