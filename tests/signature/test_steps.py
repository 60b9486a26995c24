"""Each step, and the effect of each of its settings. All data are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from matrix_projects import simulate_prognostic_genes
from pytest import approx
from scipy.stats import median_abs_deviation
from support import draw_outcome, seeds

from methprog.config.steps import (
    CoxStep,
    DifferentialStep,
    FillStep,
    FilterStep,
    ForestStep,
    LassoStep,
    PairsStep,
    RidgeStep,
    ScreenStep,
    StepwiseStep,
)
from methprog.errors import InputError, NotEstimableError
from methprog.expression.profiles import Profiles
from methprog.features.matrix import FeatureMatrix
from methprog.signature import steps
from methprog.signature.selection import Selection
from methprog.signature.training import STEP_FUNCTIONS
from methprog.survival.cox import fit_cox

VALUES, OUTCOME = simulate_prognostic_genes()
TRUE_GENES = list(VALUES.columns[:6])
SCREEN = ScreenStep(min_depth=1, min_present=0, min_c=0.5)
FOREST = ForestStep(trees=30, mtry_factors=[1], node_sizes=[5])
LASSO = LassoStep(folds=5, repeats=1)
RIDGE = RidgeStep(spread_powers=[0], association_powers=[0], penalty=1, folds=5, max_features=40)
DIFFERENTIAL = DifferentialStep(by="group", test="moderated_t", max_fdr=0.001)


def run_steps(*recipe_steps, values=VALUES, outcome=OUTCOME, features=None, **selection_fields):
    features = features or FeatureMatrix.from_genes(values)
    selection = Selection(
        features.feature_table.copy(),
        features.values,
        outcome,
        np.arange(len(outcome)),
        assay_context=features.assay_context,
        **selection_fields,
    )
    for step in recipe_steps:
        STEP_FUNCTIONS[type(step)](selection, step, np.random.default_rng(1))
    return selection


def select_genes(*recipe_steps, **options):
    return list(run_steps(*recipe_steps, **options).features["name"])


@pytest.mark.parametrize(
    ("direction", "expected"), [("both", TRUE_GENES), ("more_risk", TRUE_GENES[:3]), ("less_risk", TRUE_GENES[3:])]
)
def test_screen_keeps_genes_of_requested_direction(direction, expected):
    assert select_genes(SCREEN.replace(min_c=0.6, direction=direction)) == expected


@pytest.mark.config_key("steps.filter.min_mad")
@given(seeds)
def test_mad_threshold_ignores_missing_values(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((25, 30)) < 0.2, np.nan, rng.normal(0, np.linspace(0.1, 3, 30), (25, 30)))
    selection = Selection(pd.DataFrame(index=range(30)), values, draw_outcome(np.zeros(25), rng), np.arange(25))
    steps.filter_features(selection, FilterStep(min_mad=0.5), rng)
    mad = median_abs_deviation(values, scale=1 / 1.4826, nan_policy="omit")
    assert list(selection.features.index) == list(np.flatnonzero(mad > 0.5))


@pytest.mark.config_key("steps.filter.min_c", "steps.filter.min_sd")
@pytest.mark.parametrize("step", [FilterStep(min_c=0.6), FilterStep(min_sd=1.2)])
def test_filter_threshold_keeps_only_true_genes(step):
    assert select_genes(SCREEN, step) == TRUE_GENES


@pytest.mark.config_key("steps.filter.max_zero_share")
def test_zero_fraction_threshold_drops_unexpressed_gene():
    values = VALUES.assign(G39=np.arange(len(VALUES)) % 2)
    assert "G39" in select_genes(FilterStep(max_zero_share=0.5), values=values)
    assert "G39" not in select_genes(FilterStep(max_zero_share=0.4), values=values)


@pytest.mark.config_key("steps.filter.min_importance")
def test_importance_threshold_keeps_only_true_genes():
    assert set(select_genes(FOREST, FilterStep(min_importance=0.5))) <= set(TRUE_GENES)


@pytest.mark.config_key("steps.forest.mtry_factors", "steps.forest.node_sizes")
def test_forest_tries_each_mtry_and_node_size():
    trials = run_steps(FOREST.replace(mtry_factors=[0.5, 2], node_sizes=[3, 9])).diagnostics["forest"]
    assert {(trial["mtry"], trial["node_size"]) for trial in trials} == {(4, 3), (4, 9), (13, 3), (13, 9)}


@pytest.mark.config_key("steps.forest.trees")
def test_more_trees_reduce_importance_of_null_genes():
    few_trees, many_trees = (run_steps(FOREST.replace(trees=count)).features["importance"] for count in (10, 300))
    assert many_trees[6:].abs().mean() < few_trees[6:].abs().mean() / 2


@pytest.mark.config_key("steps.forest.cuts")
def test_cut_count_changes_out_of_bag_error():
    step = FOREST.replace(trees=10, mtry_factors=[7])
    one_cut, many_cuts = (run_steps(step.replace(cuts=count)).diagnostics["forest"][0] for count in (1, 20))
    assert many_cuts["error"] != one_cut["error"]


@pytest.mark.config_key("steps.fill.neighbours")
def test_imputed_value_is_mean_of_nearest_samples():
    values = VALUES.copy()
    values.iloc[1] = values.iloc[0]
    values.iloc[0, 0] = np.nan
    assert run_steps(FillStep(neighbours=1), values=values).values[0, 0] == approx(values.iloc[1, 0])
    assert run_steps(FillStep(neighbours=159), values=values).values[0, 0] == approx(values["G00"].mean())


@pytest.mark.config_key("steps.pairs.max_features")
def test_pairs_are_built_from_most_variable_features():
    pairs = run_steps(PairsStep(max_features=6)).features
    assert len(pairs) == 15
    assert pairs["second"].max() == 5


@pytest.mark.config_key("steps.pairs.min_share")
def test_pairs_need_each_order_in_minimum_fraction():
    values = VALUES.iloc[:, :3].assign(G00=VALUES["G00"] + 2)
    assert len(run_steps(PairsStep(), values=values).features) == 3
    assert run_steps(PairsStep(min_share=0.3), values=values).features.to_numpy().tolist() == [[1, 2]]


def test_subsample_of_pairs_estimates_null_count_of_all(monkeypatch):
    def count_hits(max_pair_count):
        monkeypatch.setattr(steps, "MAX_PERMUTED_PAIRS", max_pair_count)
        rng = np.random.default_rng(1)
        permuted_outcomes = [draw_outcome(np.zeros(100), rng) for _ in range(20)]
        selection = run_steps(
            PairsStep(max_features=150),
            CoxStep(max_p=0.05, max_features=50),
            values=pd.DataFrame(rng.normal(size=(100, 150))).add_prefix("G"),
            outcome=draw_outcome(np.zeros(100), rng),
            permuted_outcomes=permuted_outcomes,
        )
        return selection.diagnostics["chance"]

    exact = count_hits(20_000)
    estimated = count_hits(3000)
    assert estimated["observed"] == exact["observed"]
    assert estimated["null"] != exact["null"]
    assert estimated["null"]["pairs"] == approx(exact["null"]["pairs"], rel=0.25)
    assert np.mean(estimated["null"]["pairs"]) == approx(np.mean(exact["null"]["pairs"]), rel=0.05)


@pytest.mark.config_key("steps.cox.max_p", "steps.cox.max_fdr", "steps.cox.max_features")
def test_cox_thresholds_limit_genes():
    assert select_genes(CoxStep(max_p=1e-4)) == TRUE_GENES
    assert len(select_genes(CoxStep(max_p=0.3))) > len(select_genes(CoxStep(max_fdr=0.3))) >= 6
    assert select_genes(CoxStep(max_p=1, max_features=6)) == TRUE_GENES


@pytest.mark.config_key("steps.differential.max_fdr", "steps.differential.min_log2_change")
def test_differential_thresholds_limit_genes():
    groups = pd.Series(np.arange(len(VALUES)) % 2 == 0, VALUES.index)
    values = VALUES.assign(G10=VALUES["G10"] + groups, G11=VALUES["G11"] - 3 * groups)
    features = FeatureMatrix.from_genes(values, groups=groups)
    assert select_genes(DIFFERENTIAL, features=features) == ["G10", "G11"]
    assert select_genes(DIFFERENTIAL.replace(min_log2_change=2), features=features) == ["G11"]
    assert len(select_genes(DIFFERENTIAL.replace(max_fdr=1), features=features)) == 40
    with pytest.raises(InputError, match="needs two groups"):
        run_steps(DIFFERENTIAL)


@pytest.mark.config_key("steps.differential.test")
def test_negative_binomial_test_is_used_only_for_counts():
    features = FeatureMatrix.from_genes(VALUES, groups=VALUES["G10"] > 8)
    counts = replace(features.assay_context.profiles.parts[0], scale="counts", values=(2**VALUES).round())
    count_features = replace(features, assay_context=replace(features.assay_context, profiles=Profiles([counts])))
    results = [
        run_steps(DIFFERENTIAL.replace(test=test), features=matrix).diagnostics["differential"]
        for test, matrix in [
            ("negative_binomial", count_features),
            ("moderated_t", count_features),
            ("negative_binomial", features),
        ]
    ]
    assert [result["test"] for result in results] == ["negative binomial test", "moderated t-test", "moderated t-test"]
    assert results[0]["genes"]["p_value"] != results[1]["genes"]["p_value"]


@pytest.mark.config_key("steps.lasso.penalty")
def test_one_standard_error_rule_selects_larger_penalty():
    minimum, sparse = (run_steps(LASSO.replace(penalty=rule)) for rule in ("min", "1se"))
    assert sparse.diagnostics["lasso"]["chosen"] < minimum.diagnostics["lasso"]["chosen"]
    assert sparse.features["weight"].abs().sum() < minimum.features["weight"].abs().sum()


@pytest.mark.config_key("steps.lasso.folds", "steps.lasso.repeats")
@pytest.mark.parametrize("changes", [{"folds": 10}, {"repeats": 3}])
def test_lasso_resampling_changes_deviance_but_not_penalties(changes):
    expected, actual = (run_steps(step).diagnostics["lasso"] for step in (LASSO, LASSO.replace(**changes)))
    assert actual["penalty"][:10] == approx(expected["penalty"][:10])
    assert actual["deviance"][:10] != approx(expected["deviance"][:10])


@pytest.mark.config_key("steps.lasso.single_candidate")
def test_single_candidate_is_unpenalised_unless_lasso_is_requested():
    values = VALUES[["G00"]]
    (cox_weight,) = fit_cox(values.to_numpy(), OUTCOME).coefficients
    assert run_steps(LASSO, values=values).features["weight"].item() == cox_weight
    assert 0 < run_steps(LASSO.replace(single_candidate="lasso"), values=values).features["weight"].item() < cox_weight


@pytest.mark.config_key("steps.stepwise")
def test_stepwise_refits_subset_of_lasso_features_without_penalty():
    selection = run_steps(LASSO, StepwiseStep())
    assert set(selection.features["name"]) < set(select_genes(LASSO))
    assert selection.features["weight"].to_numpy() == approx(fit_cox(selection.values, OUTCOME).coefficients, abs=1e-4)


@pytest.mark.config_key("steps.ridge.max_features", "steps.ridge.panel_sizes")
def test_ridge_limits_model_and_panel_sizes():
    selection = run_steps(RIDGE.replace(max_features=8, panel_sizes=[2, 4]))
    assert len(selection.features) == 8
    assert [len(selection.panels[size]) for size in (2, 4)] == [2, 4]


@pytest.mark.config_key("steps.ridge.spread_powers", "steps.ridge.association_powers", "steps.ridge.penalty")
@pytest.mark.parametrize("changes", [{"spread_powers": [4]}, {"association_powers": [2]}, {"penalty": 100}])
def test_ridge_prior_shifts_coefficients_to_true_genes(changes):
    """The true genes have the largest SD and association, and are correlated with each other."""
    default_weights, weights = (run_steps(step).features["weight"].abs() for step in (RIDGE, RIDGE.replace(**changes)))
    assert weights.loc[:5].sum() / weights.sum() > default_weights.loc[:5].sum() / default_weights.sum()


@pytest.mark.config_key("steps.ridge.folds")
def test_ridge_folds_change_out_of_fold_scores():
    assert run_steps(RIDGE.replace(folds=3)).out_of_fold_scores != approx(run_steps(RIDGE).out_of_fold_scores)


def test_empty_step_names_its_threshold():
    with pytest.raises(NotEstimableError, match=r"cox step \(univariate p < 0\).*higher steps.cox.max_p"):
        run_steps(CoxStep(max_p=0))
