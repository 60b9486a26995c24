from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from pytest import approx
from scipy.stats import spearmanr
from support import draw_outcome, draw_tied_outcome, load_reference_features, load_reference_values, seeds

from methprog.errors import NotEstimableError
from methprog.survival import forest
from methprog.survival.forest import fit_forest
from methprog.survival.kaplan_meier import run_log_rank_test
from methprog.survival.pair_screen import rank_keys


def fit_seeded_forest(values, outcome, seed, **changes):
    options = {"tree_count": 1000, "mtrys": [7], "node_sizes": [5]} | changes
    return fit_forest(values, outcome, np.random.default_rng(seed), **options)


def test_forest_matches_random_forest_src_within_seed_variation():
    values, outcome = load_reference_features()
    expected = load_reference_values("forest")["seeds"]
    actual = [fit_seeded_forest(values[:, :40], outcome, seed) for seed in range(10)]
    actual = [{"error": fit.best.error, "importance": fit.importance} for fit in actual]

    def measure_agreement(pairs):
        agreements = [(abs(a["error"] - b["error"]), spearmanr(a["importance"], b["importance"])[0]) for a, b in pairs]
        return np.mean(agreements, axis=0)

    baseline_difference, baseline_correlation = measure_agreement(combinations(expected, 2))
    difference, correlation = measure_agreement(product(actual, expected))
    print(
        f"error difference {difference:.4f} against {baseline_difference:.4f}; "
        f"rank correlation {correlation:.3f} against {baseline_correlation:.3f}"
    )
    assert difference < baseline_difference + 0.001
    assert correlation > baseline_correlation - 0.015
    mean_importance = [np.mean([fit["importance"] for fit in fits], axis=0) for fits in (actual, expected)]
    assert mean_importance[0] == approx(mean_importance[1], abs=0.003)


def test_forest_error_matches_scikit_survival():
    ensemble = pytest.importorskip("sksurv.ensemble")
    util = pytest.importorskip("sksurv.util")
    values, outcome = load_reference_features()
    reference_forest = ensemble.RandomSurvivalForest(
        300, min_samples_leaf=5, max_features=7, oob_score=True, random_state=1
    )
    reference_forest.fit(values[:, :40], util.Surv.from_arrays(outcome.event, outcome.time))
    assert fit_seeded_forest(values[:, :40], outcome, 1).best.error == approx(1 - reference_forest.oob_score_, abs=0.02)


def test_pruned_forest_matches_forest_grown_to_node_size():
    values, outcome = load_reference_features()
    pruned = [fit_seeded_forest(values[:, :40], outcome, seed, node_sizes=[2, 20]).trials[1].error for seed in range(4)]
    grown = [fit_seeded_forest(values[:, :40], outcome, seed, node_sizes=[20]).best.error for seed in range(4)]
    assert np.mean(pruned) == approx(np.mean(grown), abs=0.006)


def test_forest_ranks_true_effects_first_and_has_null_error_on_noise():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(200, 60))
    signal_fit = fit_seeded_forest(values, draw_outcome(values[:, 0] - values[:, 1], rng), 1, tree_count=300)
    assert set(np.argsort(signal_fit.importance)[-2:]) == {0, 1}
    assert fit_seeded_forest(values, draw_outcome(np.zeros(200), rng), 1, tree_count=300).best.error == approx(
        0.5, abs=0.08
    )


@given(seeds)
def test_root_split_maximises_log_rank_statistic(seed):
    rng = np.random.default_rng(seed)
    outcome = draw_tied_outcome(rng, 40)
    outcome = outcome[np.argsort(-outcome.time)]
    ranks = np.ascontiguousarray(rank_keys(rng.integers(0, 6, (40, 4))).T).view(np.uint16)
    trees = forest._grow_forest(ranks, outcome, rng, tree_count=1, mtry=4, node_size=3, cut_count=10)
    bag = trees.patients[0, : trees.bag_size]

    def compute_statistic(feature, cut):
        try:
            return run_log_rank_test(ranks[feature, bag] <= cut, outcome[bag])[0]
        except NotEstimableError:
            return 0

    best = max(compute_statistic(*split) for split in product(range(4), range(6)))
    assert compute_statistic(trees.feature[0, 0], trees.cut[0, 0]) == approx(best, rel=1e-4)
    assert trees.size[0][trees.feature[0] < 0].sum() == trees.bag_size
