"""Harrell's C of many features in n log n steps each, for cohorts in which comparing all pairs is slower.

Patients are swept from the longest follow-up down, into a tree of counts with a level for each hexadecimal
digit of their key. An entry counts the keys under its smaller siblings. Sixteen siblings are four 64-bit words.
"""

import numpy as np
from numba import njit

MISSING = -32768  # the key of a missing value; every other key is above it and below 32767
TILE = 32
LEVEL_STARTS = (0, 16, 16 + 16**2, 16 + 16**2 + 16**3)
# For each digit: 1 in the count of every larger sibling
INCREMENTS = np.triu(np.ones((16, 16), np.uint16), 1).view(np.uint64).ravel()


@njit(cache=True, error_model="numpy")
def screen_by_tree(keys: np.ndarray, sweeps: np.ndarray, c_index: np.ndarray, present_counts: np.ndarray) -> None:
    """Fill `c_index` and `present_counts` (fits, features) from `keys` (samples, features) and each fit's sweep."""
    sample_count, feature_count = keys.shape
    by_feature = np.empty((TILE, sample_count), np.uint16)
    seen_keys = np.empty(sample_count, np.uint16)
    tree = np.zeros(LEVEL_STARTS[3] + 16**4, np.uint16)
    for start in range(0, feature_count, TILE):
        width = min(TILE, feature_count - start)
        for sample in range(sample_count):
            for k in range(width):
                by_feature[k, sample] = keys[sample, start + k] - MISSING
        for k in range(width):
            for fit in range(len(sweeps)):
                net_concordance, pair_count, present_count = _run_sweep(
                    by_feature[k], sweeps[fit], seen_keys, tree, tree.view(np.uint64)
                )
                c_index[fit, start + k] = (pair_count + net_concordance) / (2.0 * pair_count)
                present_counts[fit, start + k] = present_count


@njit(cache=True)
def _run_sweep(
    keys: np.ndarray, sweep: np.ndarray, seen_keys: np.ndarray, tree: np.ndarray, words: np.ndarray
) -> tuple[int, int, int]:
    """Return the counts of concordant minus discordant pairs, comparable pairs and non-missing keys. Clears `tree`."""
    net_concordance = 0
    pair_count = 0
    seen_count = 0
    added_count = 0
    for step in range(len(sweep)):
        row = sweep[step, 0]
        had_event = sweep[step, 1]
        opens_rank = sweep[step, 2]
        if row < 0:
            break
        if opens_rank:  # patients of one rank are not comparable, so they enter the tree together
            for pending_index in range(added_count, seen_count):
                for level in range(4):
                    prefix = np.int64(seen_keys[pending_index]) >> (12 - 4 * level)
                    siblings = (LEVEL_STARTS[level] + (prefix & ~15)) >> 2
                    increment = 4 * (prefix & 15)
                    for word in range(4):
                        words[np.uint64(siblings + word)] += INCREMENTS[np.uint64(increment + word)]
            added_count = seen_count
        key = np.int64(keys[np.uint64(row)])
        if key:
            lower_and_not_higher = 0
            for level in range(4):
                for limit in (key, key + 1):
                    lower_and_not_higher += tree[np.uint64(LEVEL_STARTS[level] + (limit >> (12 - 4 * level)))]
            net_concordance += had_event * (lower_and_not_higher - added_count)
            pair_count += had_event * added_count
            seen_keys[seen_count] = key
            seen_count += 1
    words[: LEVEL_STARTS[3] >> 2] = 0
    for key_index in range(added_count):
        for word in range(4):
            words[np.uint64(((LEVEL_STARTS[3] + (seen_keys[key_index] & 0xFFF0)) >> 2) + word)] = 0
    return net_concordance, pair_count, seen_count
