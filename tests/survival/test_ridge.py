import numpy as np
import pytest
from support import draw_outcome, load_reference_features, load_reference_values

from methprog.survival.concordance import concordance
from methprog.survival.cox import fit_cox
from methprog.survival.lasso import fit_lasso
from methprog.survival.likelihood import solve_lasso_path
from methprog.survival.ridge import Prior, fit_ridge, fit_ridge_ensemble, standardise_features

R_RESULTS = load_reference_values("expression")
PRIORS = [Prior(0, 0), Prior(0, 2), Prior(2, 0), Prior(2, 2)]


def test_ridge_with_unpenalised_covariate_matches_coxph():
    values, outcome = load_reference_features()
    x = (values[:, :20] - values[:, :20].mean(axis=0)) / values[:, :20].std(axis=0, ddof=1)
    np.testing.assert_allclose(
        fit_ridge(x, outcome, 1, standardise_features(values[:, 20:21])[0]), R_RESULTS["ridge"], atol=2e-4
    )


def test_lasso_with_unpenalised_covariates_matches_glmnet():
    values, outcome = load_reference_features()

    def solve_at_reference_penalty(x, risk_sets, penalties, start):
        # glmnet scales its penalty factors to a mean of one.
        return solve_lasso_path(x, risk_sets, np.full(len(penalties), 0.1 * 30 / 28), start)

    fit = fit_lasso(values[:, :30], outcome, [np.arange(110) % 5], solve_at_reference_penalty, unpenalised_count=2)
    np.testing.assert_allclose(fit.path[0], R_RESULTS["adjusted_lasso"], atol=3e-5)
    initial_coefficients = fit_lasso(values[:, :30], outcome, [np.arange(110) % 5], unpenalised_count=2).path[0]
    assert initial_coefficients[:2] == pytest.approx(fit_cox(values[:, :2], outcome).coefficients, rel=0.03)
    assert np.abs(initial_coefficients[2:]).max() < 1e-4


def simulate_cohort(seed, signal=1.0):
    """Two factors drive 20 features each, and 560 are noise. The first 150 patients train."""
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((1150, 2))
    values = rng.standard_normal((1150, 600))
    values[:, :40] += np.repeat(factors, 20, axis=1)
    return factors, values, draw_outcome(signal * factors.sum(axis=1) / np.sqrt(2), rng)


def fit_ensemble(values, outcome, budget=600, **options):
    training_values = values[:150]
    return fit_ridge_ensemble(
        training_values,
        training_values.std(axis=0),
        outcome[:150],
        np.arange(150) % 5,
        PRIORS,
        penalty=1,
        budget=budget,
        **options,
    )


@pytest.mark.parametrize("budget", [10, 600])
def test_ensemble_is_accurate_and_calibrated_in_new_patients(budget):
    c_index_deficits = []
    slopes = []
    for seed in range(5):
        factors, values, outcome = simulate_cohort(seed)
        coefficients = fit_ensemble(values, outcome, budget).coefficients
        assert np.count_nonzero(coefficients) == budget
        score = values[150:] @ coefficients
        test_outcome = outcome[150:]
        c_index_deficits.append(
            concordance(factors[150:].sum(axis=1), test_outcome).value - concordance(score, test_outcome).value
        )
        slopes.append(fit_cox(score, test_outcome).coefficients[0])
    assert np.mean(c_index_deficits) < 0.04
    assert 0.8 < np.mean(slopes) < 1.3


def test_ensemble_shrinks_and_keeps_sign_on_noise():
    for seed in range(5):
        _, values, outcome = simulate_cohort(seed, signal=0)
        coefficients = fit_ensemble(values, outcome).coefficients
        assert (values[150:] @ coefficients).std() < 0.3
        assert concordance(values[:150] @ coefficients, outcome[:150]).value > 0.5


def test_covariate_shrinks_coefficients_of_redundant_features():
    factors, values, outcome = simulate_cohort(1, signal=1.4)
    unadjusted, adjusted = (
        fit_ensemble(values, outcome, covariates=covariates).coefficients for covariates in (None, factors[:150, :1])
    )
    assert unadjusted[:20].sum() > 0.5 * unadjusted[20:40].sum()
    assert abs(adjusted[:20].sum()) < 0.2 * adjusted[20:40].sum()
