"""Therapy's hazard ratio is free of immortal time, or is not given."""

import numpy as np
import pandas as pd
import pytest
from calibration_therapy import Scenario, simulate_patients
from hypothesis import given
from pytest import approx
from simulated_studies import build_simulated_study
from support import draw_tied_outcome, seeds

from methprog.errors import InputError, NotEstimableError
from methprog.validate import therapy
from methprog.validate.regression import iter_cox_rows


def estimate_effects(table, **config):
    study = build_simulated_study(table, **config)
    rows = pd.DataFrame(therapy.iter_therapy_rows(study, study.external[0], study.signature))
    curves = list(therapy.iter_therapy_curves(study, study.external[0], study.signature))
    return rows.set_index(["analysis", "stratum"]), curves


@pytest.mark.parametrize("recorded_fraction", [0, 0.5])
@pytest.mark.parametrize("landmark_months", [0, 3, 12])
def test_missing_start_months_give_no_estimate_and_no_curves(recorded_fraction, landmark_months):
    table = simulate_patients(Scenario(recorded_fraction=recorded_fraction), seed=1)
    if not recorded_fraction:
        table = table.drop(columns="adjuvant_start_months")
    rows, curves = estimate_effects(table, therapy={"landmark_months": landmark_months})
    assert rows[["estimate", "p_value"]].isna().all(axis=None)
    assert not curves
    assert rows["note"].str.contains("'adjuvant_start_months'.*immortal time").all()
    assert rows.loc[("unadjusted", "interaction"), "treated"] == table["adjuvant"].sum()


@pytest.mark.parametrize("hazard_ratio", [1, 0.5])
def test_start_months_recover_true_hazard_ratio(hazard_ratio):
    table = simulate_patients(Scenario(hazard_ratio=hazard_ratio), seed=2, patient_count=4000)
    table["adjuvant_start_months"] = np.ceil(table["adjuvant_start_months"] * 10) / 10
    rows, curves = estimate_effects(table)
    assert rows.loc[("adjusted", "others"), "estimate"] == approx(hazard_ratio, rel=0.1)
    assert rows.loc[("unadjusted", "others"), "estimate"] == approx(hazard_ratio, rel=0.1)
    assert {row["group"] for row in curves} == {"therapy", "no therapy"}


def test_protocol_limit_as_start_month_removes_immortal_time():
    table = simulate_patients(Scenario(), seed=2, patient_count=4000).drop(columns="adjuvant_start_months")
    rows, _ = estimate_effects(table, derived={"adjuvant_start_months": "12"})
    assert rows.loc[("adjusted", "others"), "estimate"] == approx(1, rel=0.1)


def test_only_cohort_with_missing_starts_is_excluded(analyse_patients):
    complete = simulate_patients(Scenario(), seed=3, patient_count=80).assign(cohort="complete")
    partial = simulate_patients(Scenario(recorded_fraction=0.5), seed=4, patient_count=40).assign(cohort="partial")
    rows = analyse_patients(pd.concat([complete, partial]), outcome={"unit": "months"}, covariates=[])["therapy"]
    row = rows.query("analysis == 'unadjusted' and stratum == 'interaction'").iloc[0]
    assert (row["patients"], row["treated"], row["note"]) == (len(complete), complete["adjuvant"].sum(), "")
    assert row["missing_starts"] == partial["adjuvant"].sum() - partial["adjuvant_start_months"].count()


@given(seeds)
def test_split_follow_up_gives_risk_sets_of_time_dependent_term(seed):
    rng = np.random.default_rng(seed)
    outcome = draw_tied_outcome(rng, 30)
    start_times = np.where(rng.random(30) < 0.5, rng.integers(-1, 12, 30), np.inf)
    rows, periods, split_outcome, is_treated = therapy._split_follow_up(outcome, start_times)
    assert sorted(rows[split_outcome.event]) == list(np.flatnonzero(outcome.event))
    for period, time in zip(periods[split_outcome.event], split_outcome.time[split_outcome.event], strict=True):
        is_at_risk = (periods == period) & (split_outcome.time >= time)
        assert list(rows[is_at_risk]) == list(np.flatnonzero(outcome.time >= time))
        assert list(is_treated[is_at_risk]) == list((start_times < time)[outcome.time >= time])


@pytest.mark.parametrize(
    ("start", "error", "message"),
    [("2020-03-01", InputError, "number of months"), (np.nan, NotEstimableError, "no start month")],
)
def test_check_names_unusable_start_column(start, error, message):
    study = build_simulated_study(simulate_patients(Scenario(), seed=1).assign(adjuvant_start_months=start))
    with pytest.raises(error, match=message):
        therapy.require_start_months(study.variables, study.config.therapy)


def test_time_dependent_fit_matches_counting_process_cox():
    table = simulate_patients(Scenario(), seed=1)
    table[["time", "adjuvant_start_months"]] = np.ceil(table[["time", "adjuvant_start_months"]])
    row = estimate_effects(table)[0].loc[("adjusted", "others"), ["estimate", "lower", "upper"]]
    # From statsmodels 0.15 PHReg with Efron's ties, on rows split at the start of therapy.
    assert list(row) == approx([1.1201635, 0.8236031, 1.5235086], rel=1e-6)


def test_therapy_column_is_not_baseline_covariate():
    study = build_simulated_study(simulate_patients(Scenario(), seed=1), covariates=["age", "adjuvant"])
    rows = pd.DataFrame(iter_cox_rows(study, study.external[0])).query("variable == 'adjuvant'")
    assert list(rows["model"]) == ["univariate"]
    assert rows["note"].str.contains("immortal time").all()


@pytest.mark.config_key("therapy.column", "therapy.start_months")
def test_config_names_therapy_columns():
    table = simulate_patients(Scenario(), seed=1, patient_count=100)
    renamed = table.rename(columns={"adjuvant": "chemo", "adjuvant_start_months": "first_cycle"})
    assert not therapy.has_therapy(build_simulated_study(renamed))
    assert estimate_effects(renamed, therapy={"column": "chemo"})[0]["estimate"].isna().all()
    actual, _ = estimate_effects(renamed, therapy={"column": "chemo", "start_months": "first_cycle"})
    assert list(actual["estimate"]) == approx(list(estimate_effects(table)[0]["estimate"]))


@pytest.mark.config_key("therapy.landmark_months")
@pytest.mark.parametrize("landmark_months", [3, 9])
def test_landmark_restricts_patients_and_fixes_therapy_status(landmark_months):
    table = simulate_patients(Scenario(), seed=1, patient_count=100)
    rows, _ = estimate_effects(table, therapy={"landmark_months": landmark_months})
    row = rows.loc[("landmark, adjusted", "interaction")]
    survivors = table[table["time"] > landmark_months]
    assert row["patients"] == len(survivors)
    assert row["treated"] == (survivors["adjuvant_start_months"] <= landmark_months).sum()
