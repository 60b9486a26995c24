import numpy as np
import pandas as pd
import pytest

from methprog.validate.contingency import run_independence_test


def expand_counts(counts):
    cells = np.argwhere(np.ones_like(counts))
    return map(pd.Series, np.repeat(cells, np.ravel(counts), axis=0).T)


@pytest.mark.parametrize(
    ("counts", "expected_test", "expected_p_value"),
    [
        ([[10, 43], [56, 105], [48, 64], [5, 7]], "Fisher, simulated", 0.020),
        ([[37, 124], [29, 48], [45, 35]], "χ²", 1.9e-6),
        ([[42, 111], [63, 100]], "χ²", 0.046),
        ([[3, 1], [1, 3]], "Fisher", 0.486),
    ],
)
def test_independence_p_value_matches_r(counts, expected_test, expected_p_value):
    test_name, p_value = run_independence_test(*expand_counts(counts))
    assert test_name == expected_test
    assert p_value == pytest.approx(expected_p_value, rel=0.15 if "simulated" in expected_test else 0.02)
    assert isinstance(p_value, float)
