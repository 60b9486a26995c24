import numpy as np
import pytest
from pytest import approx
from support import draw_outcome, load_reference_features, load_reference_values

from methprog.errors import NotEstimableError
from methprog.survival.lasso import fit_lasso
from methprog.survival.outcome import Outcome


@pytest.mark.parametrize(
    "expected", load_reference_values("selection")["lasso"], ids=lambda expected: f"{expected['n_features']} features"
)
def test_lasso_matches_cv_glmnet(expected):
    values, outcome = load_reference_features()
    fit = fit_lasso(values[:, : expected["n_features"]] / 100, outcome, [np.array(expected["folds"])])
    assert fit.penalties[fit.min_deviance_index] == approx(expected["lambda_min"])
    assert fit.path[fit.min_deviance_index] == approx(expected["weights"], abs=1e-3)
    assert fit.deviance[: len(expected["deviance"])] == approx(expected["deviance"], abs=1e-3)
    assert fit.deviance_error[: len(expected["deviance"])] == approx(expected["deviance_error"], abs=1e-3)


@pytest.mark.parametrize("effect", [0, 0.3, 1])
def test_only_minimum_selects_same_penalty(effect):
    rng = np.random.default_rng(3)
    values = (rng.normal(size=(80, 1)) + rng.normal(size=(80, 15)) > np.linspace(0, 2.5, 15)).astype(float)
    outcome = draw_outcome(effect * values[:, :4].sum(axis=1), rng)
    folds = [rng.permutation(80) % 5 for _ in range(90)]
    exhaustive_fit = fit_lasso(values, outcome, folds)
    pruned_fit = fit_lasso(values, outcome, folds, only_minimum=True)
    assert pruned_fit.min_deviance_index == exhaustive_fit.min_deviance_index
    assert (
        pruned_fit.path[pruned_fit.min_deviance_index] == exhaustive_fit.path[exhaustive_fit.min_deviance_index]
    ).all()
    assert pruned_fit.deviance[:10] == approx(exhaustive_fit.deviance[:10], rel=0.01)


def test_glmnet_engine_matches_builtin_solver():
    pytest.importorskip("glmnet")
    from methprog.survival.glmnet_engine import solve_glmnet_path

    values, outcome = load_reference_features()
    folds = [np.arange(len(outcome)) % 10]
    actual = fit_lasso(values / 100, outcome, folds)
    expected = fit_lasso(values / 100, outcome, folds, solve_glmnet_path)
    assert actual.min_deviance_index == expected.min_deviance_index
    assert actual.path == approx(expected.path, abs=2e-3)


def test_path_stops_early_on_correlated_features_with_few_events():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(60, 1)) + 0.05 * rng.normal(size=(60, 200))
    outcome = Outcome(rng.random(60), np.arange(60) < 8)
    fit = fit_lasso(values, outcome, [np.arange(60) % 10])
    assert len(fit.penalties) < 100
    assert np.isfinite(fit.path).all()


def test_lasso_selects_true_effects_and_ignores_constant_feature():
    rng = np.random.default_rng(2)
    values = rng.normal(size=(200, 30))
    values[:, 5] = 0.3
    fit = fit_lasso(values, draw_outcome(values[:, 0] - values[:, 1], rng), [np.arange(200) % 10])
    coefficients = fit.path[fit.min_deviance_index]
    assert coefficients[0] > 0.6
    assert coefficients[1] < -0.6
    assert coefficients[5] == 0


def test_events_in_single_fold_raise_not_estimable_error():
    with pytest.raises(NotEstimableError, match="too few events"):
        fit_lasso(np.arange(20.0)[:, None], Outcome(np.arange(20), np.arange(20) == 0), [np.arange(20) % 5])
