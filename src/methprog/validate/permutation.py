"""The null distribution of the screen's hits, and the stability of the selected features."""

from collections.abc import Sequence

import numpy as np

from methprog.features.spec import Feature
from methprog.results import Row
from methprog.survival.concordance import compute_null_variance
from methprog.survival.outcome import Outcome, compute_two_sided_p


def compute_null_hit_rate(outcome: Outcome, min_c: float) -> float:
    """Return the proportion of fully measured null CpGs that pass `min_c`, by the normal approximation."""
    return compute_two_sided_p((min_c - 0.5) / np.sqrt(compute_null_variance(outcome)))


def summarise_null_counts(hit_type: str, observed_count: int, null_counts: Sequence[int]) -> Row:
    """Return the row that compares `observed_count` with `null_counts`, the number of hits in each permutation."""
    counts = np.array(null_counts)
    return {
        "features": hit_type,
        "observed": observed_count,
        "permutations": len(counts),
        "null_mean": counts.mean(),
        "null_median": np.median(counts),
        "null_95th": np.quantile(counts, 0.95),
        "false_discovery_rate": min(counts.mean() / observed_count, 1) if observed_count else np.nan,
        "p_value": (1 + (counts >= observed_count).sum()) / (1 + len(counts)),
    }


def compute_selection_frequency(feature: Feature, fold_features: Sequence[Sequence[Feature]]) -> float:
    """Return the proportion of folds with a feature that overlaps `feature`. A fold with no model counts."""
    if not fold_features:
        return np.nan
    return float(np.mean([any(_has_overlap(feature, other) for other in features) for features in fold_features]))


def _has_overlap(first: Feature, second: Feature) -> bool:
    if first.parts:
        return len(second.parts) == 2 and all(map(_has_overlap, first.parts, second.parts))
    if not first.chrom:
        return first.name == second.name
    return first.chrom == second.chrom and first.start < second.end and second.start < first.end
