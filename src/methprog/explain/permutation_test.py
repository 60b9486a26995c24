"""Enrichment tested against the hits of permuted outcomes, which keep the correlation between features.

The null hypothesis is that no screened feature is associated with the outcome. Every outcome, observed or permuted,
gets the same statistic from the same number of its strongest hits, so the test is exact.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from methprog.explain.significance import estimate_permutation_fdr

# Matching to the background is approximate, so a deviation below this fraction of the expected count is no evidence.
MATCHING_TOLERANCE = 0.05


class OverlapCounts(NamedTuple):
    """Arrays of shape (1 + permutations, sets). Row 0 is the observed outcome; `total` may have one column."""

    observed: np.ndarray
    expected: np.ndarray
    total: np.ndarray


def limit_hit_count(hit_counts: np.ndarray, budget: int) -> int:
    """Return the largest per-outcome limit (at least 1) at which the `hit_counts` add up to at most `budget`."""
    limits = np.arange(1, max(hit_counts.max(), 1) + 1)
    return max(int((np.minimum.outer(limits, hit_counts).sum(axis=1) <= budget).sum()), 1)


def compute_excess_z(counts: OverlapCounts) -> np.ndarray:
    """Return each count's excess over its expectation, beyond MATCHING_TOLERANCE; 0 for an outcome with no hits.

    Anscombe's arcsine transform gives sets of any size a similar scale.
    """
    tolerance = MATCHING_TOLERANCE * np.minimum(counts.expected, counts.total - counts.expected)
    boundary = np.clip(counts.observed, counts.expected - tolerance, counts.expected + tolerance)
    angles = np.arcsin(np.sqrt((np.array([counts.observed, boundary]) + 3 / 8) / (counts.total + 3 / 4)))
    return 2 * np.sqrt(counts.total + 1 / 2) * (angles[0] - angles[1])


def apply_permutation_test(
    table: pd.DataFrame, counts: OverlapCounts, *, two_sided: bool, recipe_count: int = 1
) -> pd.DataFrame:
    """Return `table` with permutation p_value and q_value, and permutation_fold, most significant first.

    The index of `table` is a column of `counts`. Its p_value and q_value assume independent hits, and remain as lower
    bounds: where few permutations have a hit, any hit at all would otherwise be significant in every set.
    `recipe_count` is the number of recipes that the outcome chose among, for a Bonferroni correction.
    """
    permutation_count = len(counts.observed) - 1
    if not permutation_count:
        return drop_p_values(table)
    z = compute_excess_z(counts)[:, table.index]
    strength = np.abs(z) if two_sided else np.maximum(z, 0)
    # The fold is of all hits, and the statistic of the strongest: they must agree in direction.
    excess = table["observed"].to_numpy() - table["expected"].to_numpy()
    is_supported = (z[0] * excess > 0) & (np.abs(table["fold"].to_numpy() - 1) > MATCHING_TOLERANCE)
    p_values = np.where(is_supported, (strength >= strength[0]).mean(axis=0), 1)

    # Scaled by the other outcomes' spread, so that one set of highly correlated features does not mask all others.
    squares = strength**2
    scaled = strength / np.sqrt(np.maximum((squares.sum(axis=0) - squares) / permutation_count, 1))
    # Correlated sets are false positives together, so a mean count alone would not bound the rate of any discovery.
    global_p_value = (scaled.max(axis=1) >= scaled[0].max()).mean()
    fdr = estimate_permutation_fdr(scaled[0], scaled[1:].ravel(), permutation_count)
    q_values = np.maximum(np.maximum(fdr, global_p_value), p_values)

    observed, expected = (values[1:, table.index].sum(axis=0) for values in (counts.observed, counts.expected))
    table = table.assign(
        p_value=np.clip(recipe_count * p_values, table["p_value"], 1),
        q_value=np.clip(recipe_count * q_values, table["q_value"], 1),
        permutation_fold=observed / np.where(expected > 0, expected, np.nan),
    )
    return table.sort_values(["q_value", "p_value"], kind="stable")


def drop_p_values(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` as a descriptive result: its rows and their order, with no p_value or q_value."""
    return table.assign(p_value=np.nan, q_value=np.nan, permutation_fold=np.nan)
