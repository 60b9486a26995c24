import numpy as np
from pytest import approx

from methprog.methylation.levels import LevelRule, compute_feature_levels


def test_feature_level_is_pooled_or_mean_and_requires_min_depth():
    counts = np.array([[[9, 0, 1, 1], [1, 30, 1, 1]]])
    levels = {
        level: compute_feature_levels(
            lambda sites: counts[:, :, sites], np.arange(4), np.array([2, 2]), LevelRule(5, level)
        )[0]
        for level in ("pooled", "mean")
    }
    assert levels["pooled"] == approx([9 / 40, np.nan], nan_ok=True)
    assert levels["mean"] == approx([0.45, np.nan], nan_ok=True)
