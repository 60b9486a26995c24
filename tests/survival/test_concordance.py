import numpy as np
from pytest import approx
from support import draw_tied_outcome

from methprog.survival.concordance import compute_null_variance, concordance


def test_null_variance_matches_variance_of_random_scores():
    rng = np.random.default_rng(1)
    outcome = draw_tied_outcome(rng, 30)
    strata = rng.integers(0, 3, 30)
    observed = np.var([concordance(rng.random(30), outcome, strata).value for _ in range(8000)])
    assert compute_null_variance(outcome, strata) == approx(observed, rel=0.05)
