import numpy as np
import pytest
from hypothesis import given
from pytest import approx
from support import draw_tied_outcome, load_reference_features, load_reference_values, seeds

from methprog.survival.concordance import concordance
from methprog.survival.outcome import Outcome
from methprog.survival.pair_screen import PairScreen, TrainingSet, is_above_threshold, rank_keys


def compute_naive_c_index(values, outcome):
    is_present = ~np.isnan(values)
    pairs = outcome.find_comparable_pairs() & is_present & is_present[:, None]
    return np.mean(((values[:, None] > values) + 0.5 * (values[:, None] == values))[pairs]) if pairs.any() else np.nan


def test_screen_matches_r_with_ties_and_missing_values():
    values, outcome = load_reference_features()
    values[values % 7 == 0] = np.nan
    screened = PairScreen([TrainingSet(np.arange(len(outcome)), outcome)], len(outcome))(rank_keys(values))
    assert screened.c_index[0] == approx(load_reference_values("selection")["screen"], abs=1e-10)
    assert [concordance(column, outcome).value for column in values.T] == approx(
        load_reference_values("selection")["screen"]
    )


@pytest.mark.parametrize("by_tree", [False, True])
@given(seed=seeds)
def test_each_fit_matches_naive_c_index(by_tree, seed):
    rng = np.random.default_rng(seed)
    sample_count = rng.integers(2, 140)
    feature_count = rng.choice([1, 9, 513])
    values = rng.integers(0, rng.integers(1, 50), (sample_count, feature_count)).astype(float)
    values[rng.random(values.shape) < rng.random()] = np.nan
    subsets = [rng.permutation(sample_count)[: rng.integers(0, sample_count + 1)] for _ in range(3)]
    fits = [TrainingSet(rows, draw_tied_outcome(rng, len(rows))) for rows in subsets]
    keys = rank_keys(values)
    keys[keys >= 0] = np.sort(rng.choice(65534, 50, replace=False) - 32767)[keys[keys >= 0]]
    screened = PairScreen(fits, sample_count, by_tree=by_tree)(keys)
    for fit_index, (rows, outcome) in enumerate(fits):
        expected = [compute_naive_c_index(values[rows, column], outcome) for column in (0, -1)]
        assert screened.c_index[fit_index, [0, -1]] == approx(expected, nan_ok=True)
        assert (screened.n_present[fit_index] == np.isfinite(values[rows]).sum(axis=0)).all()


@pytest.mark.parametrize("by_tree", [False, True])
def test_counters_do_not_overflow_in_large_cohort(by_tree):
    time = np.arange(1700.0)
    screen = PairScreen([TrainingSet(np.arange(1700), Outcome(time, np.ones(1700)))], 1700, by_tree=by_tree)
    assert screen(rank_keys(np.column_stack((-time, time, 0 * time)))).c_index.tolist() == [[1, 0, 0.5]]


def test_c_index_equal_to_threshold_fails_in_both_directions():
    for percent in range(51, 100):
        assert not is_above_threshold(np.array([percent, 100 - percent]) / 100, percent / 100).any()
        assert is_above_threshold(np.array([percent + 1e-6, 100 - percent - 1e-6]) / 100, percent / 100).all()
