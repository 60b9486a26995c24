import numpy as np
import pytest
from hypothesis import given
from support import draw_outcome, seeds

from methprog.survival.cutpoint import find_cutpoint
from methprog.survival.horizon import Horizon


@given(seeds)
def test_roc_cutoff_maximises_youden_index_and_median_cutoff_halves_cohort(seed):
    rng = np.random.default_rng(seed)
    score = rng.standard_normal(60)
    outcome = draw_outcome(score, rng)
    horizon = Horizon(outcome, 1)

    def compute_youden_index(cutoff):
        is_high = score > cutoff
        return np.average(is_high, weights=horizon.weight * horizon.cases) - is_high[horizon.controls].mean()

    best = max(map(compute_youden_index, np.sort(score)[5:54]))
    assert compute_youden_index(find_cutpoint(score, outcome, method="roc", years=1).cutoff) == pytest.approx(best)
    assert (score > find_cutpoint(score, outcome, method="median").cutoff).sum() == 30
