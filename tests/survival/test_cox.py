import numpy as np
import pytest
from support import load_reference_features, load_reference_values

from methprog.survival.cox import fit_stepwise_cox

R_RESULTS = load_reference_values("expression")


def test_stepwise_selection_matches_r():
    values, outcome = load_reference_features()
    coefficients = fit_stepwise_cox(values[:, :20], outcome)
    assert {f"x.{column + 1}": coefficients[column] for column in np.flatnonzero(coefficients)} == pytest.approx(
        R_RESULTS["stepwise"], 1e-5
    )
    assert fit_stepwise_cox(values[:, 19::-1], outcome, fixed_count=2)[:2].all()
