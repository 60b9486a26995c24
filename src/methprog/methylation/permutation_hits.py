"""The strongest hits of the observed outcome and of each outcome permutation: the null distribution of enrichment."""

import numpy as np
import pandas as pd

MAX_HITS_PER_OUTCOME = 2000
# `permutation` is 0 for the observed outcome.
HIT_COLUMNS = ["permutation", "site", "n_sites", "c_index"]


def select_strongest_indices(c_index: np.ndarray, max_count: int = MAX_HITS_PER_OUTCOME) -> np.ndarray:
    """Return the indices of the `max_count` values of `c_index` farthest from 0.5, strongest first.

    Ties go to the lower index, so that the selection from values in genome order does not depend on the shards.
    """
    rank_key = -np.abs(c_index - 0.5)
    threshold = np.partition(rank_key, max_count - 1)[max_count - 1] if len(rank_key) > max_count else 0
    candidates = np.flatnonzero(rank_key <= threshold)
    return candidates[np.argsort(rank_key[candidates], kind="stable")[:max_count]]


def keep_strongest_hits(hits: pd.DataFrame) -> pd.DataFrame:
    """Return at most MAX_HITS_PER_OUTCOME rows of `hits` (HIT_COLUMNS) per permutation, strongest first."""
    hits = hits[HIT_COLUMNS].sort_values(["site", "n_sites"], kind="stable")
    groups = (
        group.iloc[select_strongest_indices(group["c_index"].to_numpy())] for _, group in hits.groupby("permutation")
    )
    return pd.concat([hits[:0], *groups], ignore_index=True)
