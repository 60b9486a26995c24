"""Methylation levels from counts. The screen, the fit and `predict` all measure a feature here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# An array's beta is stored as counts out of this depth, so that arrays and reads use the same code.
ARRAY_DEPTH = 10**9
SITES_PER_READ = 2**13

# sites -> samples by (methylated, unmethylated) by sites
CountReader = Callable[[np.ndarray], np.ndarray]


class LevelRule(NamedTuple):
    min_depth: int
    level: str = "pooled"


def compute_site_levels(counts: np.ndarray, min_depth: int) -> np.ndarray:
    """Return levels (samples, sites) from `counts` (samples, 2, sites), with NaN below `min_depth`."""
    depth = counts[:, 0].astype(np.int64) + counts[:, 1]
    return counts[:, 0] / np.where(depth >= min_depth, depth, np.nan)


def compute_feature_levels(
    read_counts: CountReader, sites: np.ndarray, sizes: np.ndarray, rule: LevelRule
) -> np.ndarray:
    """Return levels (samples, features), with NaN below the minimum depth of `rule`.

    `sites` lists the sites of all features in order, and `sizes` the number of sites in each.
    """
    starts = np.cumsum(sizes) - sizes
    batch_starts = np.flatnonzero(np.diff(starts // SITES_PER_READ)) + 1
    levels = []
    for feature_indices in np.split(np.arange(len(sizes)), batch_starts):
        first = starts[feature_indices[0]] if len(feature_indices) else 0
        counts = read_counts(sites[first : first + sizes[feature_indices].sum()])
        if rule.level == "mean":
            counts = to_array_counts(compute_site_levels(counts, rule.min_depth))
        levels.append(
            compute_site_levels(
                np.add.reduceat(counts, starts[feature_indices] - first, axis=2, dtype=np.int64), rule.min_depth
            )
        )
    return np.hstack(levels)


def to_array_counts(levels: np.ndarray) -> np.ndarray:
    """Convert `levels` (samples, sites) to counts out of ARRAY_DEPTH. Integers sum exactly, in any order."""
    methylated = np.rint(levels * ARRAY_DEPTH)
    return np.nan_to_num(np.stack((methylated, ARRAY_DEPTH - methylated), axis=1)).astype(np.uint32)


def expand_spans(first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the concatenated sites of the spans that start at `first` and have `sizes` sites."""
    return np.arange(sizes.sum()) + np.repeat(first - (np.cumsum(sizes) - sizes), sizes)
