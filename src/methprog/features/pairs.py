"""Features that compare two other features within a sample."""

import numpy as np


def compute_pair_values(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return 1 where `first` exceeds `second`, 0 where it does not, and NaN where either is missing."""
    return np.where(np.isnan(first) | np.isnan(second), np.nan, first > second)
