"""The C-index's interval holds its level with few events."""

from itertools import permutations

import numpy as np
import pytest
from pytest import approx
from support import draw_outcome

from methprog.survival.concordance import compute_null_variance, compute_tie_correction, concordance
from methprog.survival.outcome import Estimate, Outcome
from methprog.validate.intervals import infer_concordance


def test_weighted_null_variance_is_that_of_all_permutations():
    outcome = Outcome([1, 2, 2, 2, 3, 4, 5], [1, 1, 1, 0, 1, 0, 0])
    strata = np.array([0, 0, 0, 0, 1, 1, 1])
    weights = np.array([1, 2, 2, 0, 3.5, 0, 0])
    values = [concordance(np.array(score), outcome, strata, weights).value for score in permutations(range(7))]
    assert compute_null_variance(outcome, strata, weights) == approx(np.var(values))


def test_tie_correction_gives_permutation_variance_of_binary_score():
    rng = np.random.default_rng(1)
    outcome = draw_outcome(np.zeros(60), rng)
    score = (np.arange(60) < 12).astype(float)
    values = [concordance(rng.permutation(score), outcome).value for _ in range(4000)]
    assert compute_null_variance(outcome) * compute_tie_correction(score) == approx(np.var(values), rel=0.08)


def test_false_positive_rate_with_ten_events_is_nominal():
    rng = np.random.default_rng(1)
    outcome = Outcome(np.arange(1, 101), np.arange(100) < 10)
    variance = compute_null_variance(outcome)
    estimates = (concordance(rng.normal(size=100), outcome) for _ in range(6000))
    rate = np.mean(
        [infer_concordance(estimate, variance, is_large_sample=False)[0].lower > 0.5 for estimate in estimates]
    )
    assert 0.015 < rate < 0.029


@pytest.mark.parametrize("is_large_sample", [False, True])
def test_interval_excludes_half_exactly_when_p_value_is_significant(is_large_sample):
    rng = np.random.default_rng(1)
    for value in (0, 1, *rng.uniform(0.2, 0.8, 300)):
        estimate = Estimate(value, rng.uniform(0, 0.1, 1))
        interval, p_value = infer_concordance(estimate, rng.uniform(0.02, 0.1) ** 2, is_large_sample)
        assert 0 <= interval.lower <= value <= interval.upper <= 1
        assert (not interval.lower <= 0.5 <= interval.upper) == (p_value < 0.05)
