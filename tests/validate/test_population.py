"""Pooled estimates compare patients only within their cohort."""

from functools import partial

import calibration_statistics as simulation
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from support import REFERENCE, build_config, load_reference_values

from methprog.cohort.outcomes import get_outcome
from methprog.cohort.variables import ClinicalVariables
from methprog.io.sheets import read_sheet
from methprog.survival.diagnostics import run_gronnesby_borgan_test
from methprog.survival.outcome import Z_95
from methprog.validate import calibration, contingency, description, discrimination, groups, nomogram
from methprog.validate.estimates import try_estimate
from methprog.validate.population import Population
from methprog.validate.stratified_tests import compute_stratified_test
from methprog.validate.study import Study


@pytest.fixture(scope="module")
def study():
    patients = simulation.simulate_confounded_pool(np.random.default_rng(1), 2000)
    return Study(patients.set_index("sample"), None, simulation.CONFIG)


@pytest.fixture(scope="module")
def pool(study):
    return study.external[0].drop_ungrouped()


@pytest.fixture(scope="module")
def reference_pool():
    table = pd.read_csv(REFERENCE / "simulated.tsv", sep="\t").dropna(subset="score")
    patients = table.assign(years=table["months"] / 12, high=table["score"] > table["score"].median(), fold=None)
    return Population("pool", "external", patients)


def test_score_that_only_identifies_cohort_has_null_metrics(study):
    metrics = {name: row["estimate"] for name, row in simulation.collect_metrics(study).items()}
    assert [metrics[name] for name in ("c_index", "uno_c_index", "auc")] == approx([0.5] * 3, abs=0.03)
    assert metrics["mean_survival_lost"] == approx(0, abs=0.12)
    assert metrics["survival_low"] == approx(metrics["survival_high"], abs=0.06)
    assert metrics["median_survival_low"] == approx(metrics["median_survival_high"], rel=0.25)
    assert metrics["brier"] > metrics["brier_null"]


def test_score_that_only_identifies_cohort_has_null_curves(pool):
    roc = pd.DataFrame(discrimination.iter_roc_curve(pool, 3))
    expected_area = discrimination.assess_metric(partial(discrimination.compute_auc, years=3), pool).estimate
    assert np.trapezoid(roc["true_positive"], roc["false_positive"]) == approx(expected_area, abs=0.003)
    curve = pd.DataFrame(calibration.iter_calibration_curve(pool, 3))
    assert np.polyfit(curve["predicted"], curve["estimate"], 1)[0] == approx(0, abs=0.15)
    decision = pd.DataFrame(calibration.iter_decision_curve(pool, 3))
    assert (decision["net_benefit"] - decision["treat_all"]).max() < 0.005


def test_variables_that_differ_by_cohort_are_not_associated_with_score(pool):
    columns = {name: pool.patients[name] for name in ("age", "sex", "cohort")}
    age, sex, cohort = description.iter_association_rows(pool, columns)
    assert [age["estimate"], sex["estimate"]] == approx([0, 0], abs=0.05)
    assert cohort["p_value"] < 1e-10
    age, sex, _ = contingency.iter_risk_group_rows(pool, {name: columns[name] for name in ("age", "sex")})
    assert age["low"] == approx(age["high"], abs=1.5)
    assert min(age["p_value"], sex["p_value"], sex["score_p_value"]) > 0.01


@pytest.mark.parametrize("compute", [discrimination.compute_auc, discrimination.compute_uno_c_index])
def test_cohort_without_follow_up_to_horizon_does_not_change_estimate(pool, compute):
    metric = partial(compute, years=3)
    first, second = pool.split_cohorts()
    truncated = second.outcome.truncate_follow_up(1.0)
    patients = pd.concat([first.patients, second.patients.assign(years=truncated.time, event=truncated.event)])
    actual = discrimination.assess_metric(metric, Population("pool", "external", patients))
    assert actual == approx(discrimination.assess_metric(metric, first))


def test_groups_from_different_cohorts_have_no_pooled_survival(pool):
    is_second = pool.patients["cohort"] == "b"
    masks = {"low": ~is_second, "high": is_second}
    row = try_estimate(groups.GroupSurvival(pool, masks).estimate_years_lost, 3)
    assert row["note"] == "not estimable: no cohort has 5 patients in every group"
    assert not list(groups.iter_survival_curves(pool, masks))


def test_nomogram_gives_no_points_for_identifying_cohort(study, tmp_path, monkeypatch):
    monkeypatch.setattr(nomogram, "RESAMPLE_COUNT", 4)
    patients = study.patients.assign(marker=-np.log(study.patients["years"]) + np.arange(2000) % 7)
    patients[["marker"]].to_csv(tmp_path / "table.csv")
    config = build_config(covariates=["marker"])
    variables = ClinicalVariables([read_sheet(tmp_path / "table.csv", ["sample"])], config)
    score_axis, marker_axis = nomogram.build_nomogram(Study(patients, variables, config))["axes"]
    assert max(marker_axis["points"]) == approx(100)
    assert max(score_axis["points"]) < 15


@pytest.mark.parametrize("group", ["low", "high"])
def test_standardised_survival_matches_r(reference_pool, group):
    expected = load_reference_values("stratified")[group]
    survival = groups.GroupSurvival(reference_pool, groups.get_risk_group_masks(reference_pool))
    mean = survival.estimate_restricted_mean(group, 3)
    assert [mean.estimate, (mean.upper - mean.estimate) / Z_95] == approx(expected["mean"])
    rate = survival.estimate_rate(group, 3)
    assert [rate.estimate, rate.estimate * np.log(rate.estimate / rate.lower) / Z_95] == approx(expected["rate"])


def test_stratified_tests_match_r(reference_pool):
    expected = load_reference_values("stratified")
    patients = reference_pool.patients
    for name, p_value in expected["mantel_haenszel_p"].items():
        assert contingency.run_independence_test(patients[name], patients["high"], patients["cohort"])[1] == approx(
            p_value
        )
        permuted = compute_stratified_test(patients[name], patients["high"], patients["cohort"], use_permutations=True)
        assert permuted.p_value == approx(p_value, abs=0.1)
    terms = patients[["age", "score"]].to_numpy(float)
    statistic, _ = run_gronnesby_borgan_test(terms, get_outcome(patients), reference_pool.strata)
    assert statistic == approx(expected["gronnesby_borgan"], rel=1e-5)


def test_stratified_rank_test_in_one_stratum_is_kruskal_wallis(reference_pool):
    patients = reference_pool.patients.dropna(subset="grade")
    actual = compute_stratified_test(patients["score"], patients["grade"], pd.Series(0, patients.index))
    expected = stats.kruskal(*(scores for _, scores in patients["score"].groupby(patients["grade"])))
    assert actual[:2] == approx(tuple(expected))
