"""Enrichment against outcome permutations: its error rate on correlated hits, and the hits that the screen keeps."""

import numpy as np
import pandas as pd
from hypothesis import given
from pytest import approx
from support import seeds

from methprog.explain.null_regions import OutcomeRegions
from methprog.explain.permutation_test import OverlapCounts, apply_permutation_test, limit_hit_count
from methprog.intervals.overlap import Spans
from methprog.methylation.permutation_hits import MAX_HITS_PER_OUTCOME, keep_strongest_hits, select_strongest_indices


def run_test(observed, total, fraction=0.1, lower_bound=0.0, **options):
    """`observed` is (outcomes, sets); each set expects `fraction` of an outcome's `total` hits."""
    total = np.broadcast_to(total, len(observed))[:, None]
    counts = OverlapCounts(observed, fraction * total * np.ones_like(observed), total)
    table = pd.DataFrame({"observed": observed[0], "expected": counts.expected[0]})
    table = table.assign(fold=table["observed"] / table["expected"], p_value=lower_bound, q_value=lower_bound)
    return apply_permutation_test(table, counts, **{"two_sided": True} | options).sort_index()


def test_correlated_hits_give_nominal_error_rates():
    rng = np.random.default_rng(1)
    tables = []
    for _ in range(300):
        total = rng.integers(1, 400, 101)
        # One factor per outcome moves half of the sets together, far beyond binomial variation.
        probability = 0.1 * np.exp(rng.normal(0, 0.5, (101, 1)) * (np.arange(60) < 30))
        tables.append(run_test(rng.binomial(total[:, None], probability.clip(max=1)), total))
    assert 0.03 < (pd.concat(tables)["p_value"] <= 0.05).mean() < 0.065
    assert np.mean([(table["q_value"] <= 0.05).any() for table in tables]) < 0.075


def test_true_set_among_thousands_is_significant_with_100_permutations():
    observed = np.random.default_rng(1).binomial(500, 0.1, (101, 5000))
    observed[0, 7] = 120
    table = run_test(observed, 500)
    assert table["p_value"][7] == approx(1 / 101) and table["permutation_fold"][7] == approx(1, abs=0.05)
    assert list(table.index[table["q_value"] <= 0.05]) == [7]
    assert run_test(observed, 500, recipe_count=2)["p_value"][7] == approx(2 / 101)


def test_permutations_without_hits_leave_lower_bound():
    observed = np.zeros((101, 2), int)
    total = np.zeros(101, int)
    observed[0] = 2, 9
    total[0] = 10
    table = run_test(observed, total, lower_bound=np.array([0.3, 1e-6]))
    assert table["p_value"].tolist() == approx([0.3, 1 / 101]) and table["permutation_fold"].isna().all()


def test_fold_within_matching_tolerance_is_never_significant():
    observed = np.full((101, 1), 5)
    total = np.full(101, 50)
    observed[0] = 104_000
    total[0] = 1_000_000
    assert run_test(observed, total)["p_value"][0] == 1


def test_no_permutations_give_folds_without_p_values():
    table = run_test(np.array([[40]]), 100)
    assert table["fold"][0] == approx(4) and table[["p_value", "q_value"]].isna().all(axis=None)


def test_every_outcome_gets_same_limit():
    assert limit_hit_count(np.array([100, 0, 3, 50]), 43) == 20
    permutation = np.repeat([0, 2, 3], [100, 3, 50])
    regions = OutcomeRegions(Spans(np.arange(153), np.arange(153) + 1), permutation, 4)
    assert regions.limit_regions(43).sum_by_outcome().tolist() == [20, 0, 3, 20, 0]
    assert regions.limit_regions(43, 2).spans.start.tolist() == [0, 1, 100, 101, 103, 104]


@given(seeds)
def test_strongest_selection_equals_stable_sort(seed):
    rng = np.random.default_rng(seed)
    c_index = rng.integers(0, 17, rng.integers(40)) / 16
    count = rng.integers(1, 30)
    assert (
        select_strongest_indices(c_index, count).tolist()
        == np.argsort(-abs(c_index - 0.5), kind="stable")[:count].tolist()
    )


def test_shards_do_not_change_strongest_hits():
    rng = np.random.default_rng(1)
    hits = pd.DataFrame({"permutation": rng.integers(2, size=15_000), "site": np.arange(15_000), "n_sites": 1})
    hits["c_index"] = rng.integers(0, 65, len(hits)) / 64
    expected = keep_strongest_hits(hits)
    actual = keep_strongest_hits(pd.concat([keep_strongest_hits(hits[:6000]), keep_strongest_hits(hits[6000:])]))
    assert len(expected) == 2 * MAX_HITS_PER_OUTCOME
    pd.testing.assert_frame_equal(actual, expected)
