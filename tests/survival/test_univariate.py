from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import false_discovery_control
from support import draw_outcome, draw_tied_outcome, load_reference_features, load_reference_values, seeds

from methprog.errors import NotEstimableError
from methprog.features.pairs import compute_pair_values
from methprog.survival.cox import fit_cox
from methprog.survival.univariate import Pairs, compute_false_discovery_rates, fit_univariate_cox

R_RESULTS = load_reference_values("expression")


def tabulate_fit(fit):
    return np.column_stack((fit.coefficients, fit.standard_errors, fit.p_values))


def test_continuous_and_pair_fits_match_coxph_with_ties_and_missing_values():
    values, outcome = load_reference_features()
    values[values % 7 == 0] = np.nan
    np.testing.assert_allclose(tabulate_fit(fit_univariate_cox(values, outcome)), R_RESULTS["cox"], rtol=2e-4)
    first, second = np.array(list(combinations(range(12), 2))).T
    np.testing.assert_allclose(
        tabulate_fit(Pairs(values, first, second).fit_univariate_cox(outcome)), R_RESULTS["cox_pairs"], rtol=2e-4
    )


@given(seeds)
def test_univariate_kernels_match_fit_cox(seed):
    rng = np.random.default_rng(seed)
    outcome = draw_tied_outcome(rng, 40)
    values = np.where(rng.random((40, 2)) < 0.1, np.nan, rng.standard_t(2, (40, 2)).round(1))
    pair = compute_pair_values(*values.T)
    pair_fit = Pairs(values, [0], [1]).fit_univariate_cox(outcome)
    for feature, fit in ((values[:, 0], fit_univariate_cox(values, outcome)), (pair, pair_fit)):
        is_present = ~np.isnan(feature)
        try:
            expected = fit_cox(feature[is_present], outcome[is_present])
        except NotEstimableError:
            assert fit.p_values[0] == 1
        else:
            assert tabulate_fit(fit)[0, :2] == pytest.approx(
                [expected.coefficients[0], expected.standard_errors[0]], 1e-4, 1e-7
            )


def test_constant_empty_or_separating_feature_has_no_estimate():
    outcome = draw_outcome(np.zeros(30), np.random.default_rng(1))
    values = np.column_stack((np.full(30, 0.1), np.full(30, np.nan), ~outcome.event, -outcome.time))
    assert np.isnan(fit_univariate_cox(values, outcome).coefficients).all()
    assert (Pairs(values, [0, 1, 2], [0, 0, 0]).fit_univariate_cox(outcome).p_values == 1).all()


def test_pair_fit_is_independent_of_other_pairs_in_block():
    rng = np.random.default_rng(1)
    values = np.where(rng.random((45, 30)) < 0.1, np.nan, rng.normal(rng.normal(size=30), size=(45, 30)))
    (first, second) = np.triu_indices(30, 1)
    outcome = draw_tied_outcome(rng, 45)
    batch_fit = Pairs(values, first, second).fit_univariate_cox(outcome)
    pair_values = compute_pair_values(values[:, first], values[:, second])
    np.testing.assert_allclose(
        tabulate_fit(batch_fit), tabulate_fit(fit_univariate_cox(pair_values, outcome)), rtol=1e-4, atol=1e-8
    )


def test_type_one_error_rate_is_nominal_on_noise():
    rng = np.random.default_rng(1)
    p_values = fit_univariate_cox(rng.standard_normal((150, 4000)), draw_outcome(np.zeros(150), rng)).p_values
    assert 0.04 < (p_values < 0.05).mean() < 0.06
    np.testing.assert_allclose(compute_false_discovery_rates(p_values), false_discovery_control(p_values))
