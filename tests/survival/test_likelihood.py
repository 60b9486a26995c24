import numpy as np
from hypothesis import given
from pytest import approx
from support import draw_tied_outcome, seeds

from methprog.survival.likelihood import (
    RiskSets,
    compute_gradient,
    compute_information,
    evaluate_coefficients,
    solve_lasso_path,
)


@given(seeds)
def test_select_patients_matches_rebuilt_risk_sets(seed):
    rng = np.random.default_rng(seed)
    outcome = draw_tied_outcome(rng, 30)
    indices = np.sort(rng.choice(30, rng.integers(1, 30), replace=False))
    risk_sets = RiskSets.from_outcome(outcome, efron=False)
    rebuilt_sets = RiskSets.from_outcome(outcome[risk_sets.order[indices]], efron=False)
    for actual, expected in zip(risk_sets.select_patients(indices)[1:], rebuilt_sets[1:], strict=True):
        np.testing.assert_array_equal(actual, expected)


@given(seeds)
def test_lasso_path_satisfies_kkt_conditions(seed):
    rng = np.random.default_rng(seed)
    patient_count = rng.integers(20, 60)
    feature_count = rng.integers(1, 40)
    risk_sets = RiskSets.from_outcome(draw_tied_outcome(rng, patient_count), efron=False)
    x = rng.normal(size=(feature_count, patient_count))
    penalties = np.geomspace(0.5, 0.05, 8)
    x[-1] = x[0]
    for coefficients, penalty in zip(
        solve_lasso_path(x, risk_sets, penalties, np.zeros(feature_count)), penalties, strict=True
    ):
        gradient = compute_gradient(x, evaluate_coefficients(x, coefficients, risk_sets), risk_sets) / patient_count
        assert np.abs(gradient).max() <= penalty + 1e-4
        assert gradient[coefficients != 0] == approx(penalty * np.sign(coefficients[coefficients != 0]), abs=1e-4)


@given(seeds)
def test_derivatives_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    risk_sets = RiskSets.from_outcome(draw_tied_outcome(rng, 30), rng.integers(0, 3, 30), efron=bool(seed % 2))
    x = rng.normal(size=(3, 30))
    coefficients = rng.normal(size=3)
    step = np.array([1e-5, 0, 0])
    state, above, below = (evaluate_coefficients(x, coefficients + offset, risk_sets) for offset in (0, step, -step))
    assert compute_gradient(x, state, risk_sets)[0] == approx(
        (above.log_likelihood - below.log_likelihood) / 2e-5, abs=1e-5
    )
    numerical_information = (compute_gradient(x, below, risk_sets) - compute_gradient(x, above, risk_sets)) / 2e-5
    assert compute_information(x, np.arange(3), state, risk_sets)[0] == approx(numerical_information, abs=1e-5)
