"""The primary result, and the conclusions that it supports."""

import numpy as np
import pandas as pd
import pytest
from calibration_conclusions import SCENARIOS, Scenario, measure_rates, simulate_patients
from pytest import approx
from scipy import stats
from simulated_studies import build_simulated_study

from methprog.validate.conclusion import assess_evidence
from methprog.validate.regression import iter_cox_rows


def test_inverted_score_is_not_flipped(analyse_patients, draw_patients):
    conclusion = analyse_patients(draw_patients(log_hazard_ratio=-1)).summary.conclusion
    assert conclusion["primary_result"]["estimate"] < 0.35
    assert conclusion["status"] == "no_evidence"
    assert "backwards" in conclusion["reason"]


@pytest.mark.parametrize(("column", "status"), [("centre", "between_centres"), ("cohort", "no_evidence")])
def test_batch_effect_is_not_evidence(analyse_patients, draw_patients, column, status):
    table = draw_patients(log_hazard_ratio=0)
    is_east = np.arange(200) % 2
    table = table.assign(score=table["score"] + 5 * is_east, time=table["time"] / (1 + 3 * is_east) + 0.1)
    assert analyse_patients(table.assign(**{column: is_east})).summary.conclusion["status"] == status


def test_training_patients_give_no_primary_result_or_p_value(analyse_patients, draw_patients):
    result_set = analyse_patients(draw_patients(), discovery=["discovery"])
    assert result_set.summary.conclusion["status"] == "unvalidated"
    assert set(result_set["metrics"]["kind"]) == {"apparent"}
    assert result_set["metrics"]["p_value"].isna().all()


def test_cohort_named_training_is_not_external(analyse_patients, draw_patients):
    table = draw_patients()[["score", "time", "event"]].assign(cohort=["Training set", "test"] * 100)
    assert analyse_patients(table).summary.populations == [["test", "external"], ["Training set", "apparent"]]


def test_patient_with_two_samples_counts_once(analyse_patients, draw_patients):
    table = draw_patients().assign(patient=range(200))
    expected = analyse_patients(table).summary.conclusion["primary_result"]
    assert analyse_patients(pd.concat([table, table])).summary.conclusion["primary_result"] == approx(expected)


def test_univariate_entry_threshold_does_not_drop_adjustment():
    study = build_simulated_study(simulate_patients(Scenario(), seed=1), multivariable_entry_p=1e-30)
    added_value = assess_evidence(study)["added_value"]
    assert (added_value["status"], added_value["covariates"]) == ("no_evidence", ["age", "sex", "stage"])


def test_interval_is_widened_for_term_count():
    study = build_simulated_study(simulate_patients(Scenario(60), seed=1))
    added_value = assess_evidence(study)["added_value"]
    wald = next(row for row in iter_cox_rows(study, study.external[0]) if row["model"] == "multivariable")
    residual_df = wald["events"] - 6
    expected_factor = np.sqrt(wald["events"] / residual_df) * stats.t.ppf(0.975, residual_df) / 1.959964
    widths = [np.log(row["upper"] / row["lower"]) for row in (added_value, wald)]
    assert widths[0] / widths[1] == approx(expected_factor)


def test_centre_effect_is_not_added_value():
    rates = measure_rates(SCENARIOS["null, centres shift score and hazard"], cohort_count=20)
    assert rates["predicts"] == 1
    assert rates["adds"] <= 0.1
