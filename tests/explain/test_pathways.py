import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from methprog.config.biology_types import GeneSetsConfig
from methprog.errors import NotEstimableError
from methprog.explain.pathways import compute_over_representation, run_gsea_test

UNIVERSE = [f"G{row}" for row in range(200)]


@pytest.mark.parametrize("high_count", [15, 45])
def test_gsea_detects_true_sets_but_not_correlated_null_sets(rng, high_count):
    is_high = pd.Series(rng.permutation(60) < high_count).add_prefix("s")
    values = rng.normal(8, 1, (1240, 60)) + np.repeat(rng.normal(0, 0.7, (62, 60)), 20, axis=0)
    values[:20, is_high.to_numpy()] += 1.5
    values[20:40, is_high.to_numpy()] -= 1.5
    expression = pd.DataFrame(values, columns=is_high.index).add_prefix("G", axis=0)
    sets = {f"set__{module}": list(expression.index[20 * module : 20 * module + 20]) for module in range(62)}
    table = run_gsea_test(expression, is_high, sets, GeneSetsConfig(permutations=200), 1).set_index("set")
    assert table["nes"]["set__0"] > 0 > table["nes"]["set__1"]
    assert table["p_value"][["set__0", "set__1"]].between(1 / 200, 0.02).all()
    assert (table["p_value"].drop(["set__0", "set__1"]) < 0.05).mean() < 0.15
    with pytest.raises(NotEstimableError, match="under 7"):
        run_gsea_test(expression, is_high[:12], sets, GeneSetsConfig(), 1)


@pytest.mark.config_key("biology.gene_sets.permutations")
@pytest.mark.parametrize("permutations", [20, 50])
def test_gsea_permutation_count_sets_minimum_p_value(rng, permutations):
    is_high = pd.Series(np.arange(40) < 20).add_prefix("s")
    values = rng.normal(8, 1, (200, 40))
    values[:20, :20] += 3
    expression = pd.DataFrame(values, UNIVERSE, is_high.index)
    sets = {"true": UNIVERSE[:20], "null": UNIVERSE[100:120]}
    table = run_gsea_test(expression, is_high, sets, GeneSetsConfig(permutations=permutations), 1).set_index("set")
    assert table["p_value"]["true"] == approx(1 / permutations)


def test_over_representation_equals_fisher_test():
    genes = [*UNIVERSE[:8], *UNIVERSE[100:112], "OTHER"]
    (row,) = compute_over_representation(genes, UNIVERSE, {"a": [*UNIVERSE[:30], "X"]}, GeneSetsConfig()).itertuples()
    assert row.p_value == approx(stats.fisher_exact([[8, 12], [22, 158]], "greater").pvalue)
    assert (row.size, row.observed, row.fold) == (30, 8, approx(8 / 3))


@pytest.mark.config_key("biology.gene_sets.min_genes", "biology.gene_sets.max_genes")
@pytest.mark.parametrize(
    ("changes", "expected"), [({}, {"small", "large"}), ({"min_genes": 6}, {"large"}), ({"max_genes": 29}, {"small"})]
)
def test_size_limits_select_tested_sets(changes, expected):
    sets = {"small": UNIVERSE[:5], "large": UNIVERSE[:30]}
    assert set(compute_over_representation(UNIVERSE[:8], UNIVERSE, sets, GeneSetsConfig(**changes))["set"]) == expected
