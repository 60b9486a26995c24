import numpy as np
import pandas as pd
import pytest
from simulated_studies import build_simulated_study

from methprog.validate.regression import SCORE_TERM, iter_cox_rows


def list_multivariable_terms(table, **config):
    study = build_simulated_study(table, **config)
    return list(pd.DataFrame(iter_cox_rows(study, study.external[0])).query("model == 'multivariable'")["variable"])


def test_unusable_covariate_has_reason(analyse_patients, draw_patients):
    table = draw_patients().assign(site=[f"s{index % 30}" for index in range(200)])
    table["rare"] = np.where((table["event"] == 0) & (table.index % 5 == 0), "yes", "no")
    cox = analyse_patients(table, covariates=["age", "absent", "rare", "site"])["cox"]
    notes = cox.query("model == 'univariate'").set_index("variable")["note"]
    assert notes["age"] == ""
    assert "no column 'absent'" in notes["absent"]
    assert "does not converge" in notes["rare"]
    assert "30 categories" in notes["site"]


@pytest.mark.config_key("covariates", "multivariable_entry_p")
@pytest.mark.parametrize(
    ("config", "expected_covariates"),
    [
        ({}, ["age"]),
        ({"covariates": ["marker", "age"]}, ["marker", "age"]),
        ({"covariates": ["marker", "age"], "multivariable_entry_p": 0.001}, ["marker"]),
    ],
)
def test_config_selects_multivariable_terms(draw_patients, config, expected_covariates):
    table = draw_patients()
    table["marker"] = table["score"] + np.random.default_rng(2).normal(size=len(table))
    assert list_multivariable_terms(table, **config) == [SCORE_TERM, *expected_covariates]


def fit_within_centres(table, covariates):
    study = build_simulated_study(table, covariates=covariates)
    return pd.DataFrame(iter_cox_rows(study, study.external[0])).query("model == 'within-centre'")


@pytest.mark.parametrize("centre_grade", ["G1", "G4"])
def test_covariate_level_confined_to_centre_leaves_score_estimable(draw_patients, centre_grade):
    table = draw_patients().assign(centre=np.resize(["A", "B"], 200), grade=np.resize(["G2", "G2", "G3", "G3"], 200))
    table.loc[table["centre"] == "B", "grade"] = centre_grade
    table["is_g3"] = np.where(table["grade"] == "G3", "yes", "no")
    actual = fit_within_centres(table, ["grade"])
    expected = fit_within_centres(table, ["is_g3"])
    columns = ["estimate", "lower", "upper"]
    assert list(actual[columns].iloc[0]) == pytest.approx(list(expected[columns].iloc[0]))
    assert actual["note"].str.contains("already adjusted").sum() == 1


def test_score_equal_to_covariate_is_not_estimable(draw_patients):
    table = draw_patients().assign(centre=np.resize(["A", "B"], 200))
    rows = fit_within_centres(table.assign(marker=table["score"]), ["marker"])
    assert rows["note"].str.contains("collinear").tolist() == [True]
