"""Differential expression, against edgeR and limma."""

import numpy as np
import pandas as pd
import pytest
from expression_support import (
    R_VALUES,
)

from methprog.errors import NotEstimableError
from methprog.expression.differential import run_moderated_t_test, run_negative_binomial_test

COUNTS = pd.DataFrame(R_VALUES["counts"], dtype=float).T
GROUP = np.array(R_VALUES["group"], bool)
BATCH = np.array(R_VALUES["batch"])


def test_counts_match_edger():
    actual = run_negative_binomial_test(COUNTS, COUNTS.columns, GROUP, BATCH)
    expected = pd.DataFrame(R_VALUES["edger"])
    np.testing.assert_allclose(actual["log2_fold_change"], expected["logFC"], atol=1e-6)
    np.testing.assert_allclose(actual[["p_value", "fdr"]], expected[["PValue", "FDR"]], rtol=1e-5)


def test_logs_with_missing_values_match_limma():
    actual = run_moderated_t_test(np.log2(COUNTS.mask(COUNTS % 11 == 0)), GROUP, BATCH)
    np.testing.assert_allclose(actual, pd.DataFrame(R_VALUES["limma"]).loc[actual.index], rtol=1e-4)
    assert len(actual) > 240


def test_permuted_groups_give_nominal_error_rate():
    rng = np.random.default_rng(1)
    null_counts = COUNTS.iloc[:, 50:]
    groups = [rng.permutation(GROUP) for _ in range(5)]
    for p_values in (
        [run_negative_binomial_test(null_counts, null_counts.columns, group, BATCH)["p_value"] for group in groups],
        [
            run_moderated_t_test(np.log2(null_counts.div(null_counts.sum(axis=1), axis=0) + 1e-6), group, BATCH)[
                "p_value"
            ]
            for group in groups
        ],
    ):
        assert 0.025 < (np.concatenate(p_values) < 0.05).mean() < 0.08


def test_confounded_batch_is_ignored_and_small_group_is_not_estimable():
    logs = np.log2(COUNTS + 1)
    assert run_moderated_t_test(logs, GROUP, GROUP).equals(run_moderated_t_test(logs, GROUP, np.zeros(36)))
    with pytest.raises(NotEstimableError, match="3 training samples"):
        run_moderated_t_test(logs, np.arange(36) < 2, BATCH)
