"""Each outcome of a study has a distinct conclusion on the page."""

from dataclasses import replace

import calibration_therapy
import numpy as np
import pandas as pd
import pytest
from calibration_conclusions import Scenario, simulate_patients
from report.builders import build_recipe
from simulated_studies import build_simulated_study

from methprog.result_schemas.samples import EXCLUSIONS, PATIENT_FLOW
from methprog.validate.analysis import analyse_study
from methprog.validate.samples import iter_patient_flow_rows


@pytest.mark.parametrize(
    ("log_hazard_ratio", "covariates", "expected_text"),
    [
        (0, ["age", "stage"], "in new patients, but there is no evidence that it adds to the clinical model."),
        (0.8, ["age", "absent"], "in new patients, and adds to the clinical model."),
        (0, [], "Whether it adds to a clinical model is not estimable: there are no covariates."),
    ],
)
def test_summary_states_added_value(analyse_patients, render_text, log_hazard_ratio, covariates, expected_text):
    table = simulate_patients(Scenario(150, log_hazard_ratio), seed=1)
    result_set = analyse_patients(table, covariates=covariates)
    text = render_text(result_set)
    assert expected_text in text
    assert ("It is not adjusted for absent" in text) == ("absent" in covariates)
    if covariates:
        cox_row = result_set["cox"].query("model == 'multivariable'").iloc[0]
        assert result_set.summary.conclusion["added_value"]["estimate"] == cox_row["estimate"]


def build_frozen_study():
    study = build_simulated_study(simulate_patients(Scenario(40), seed=1), covariates=[])
    return replace(study, config=study.config.replace(model="/home/private_directory/model.json"))


def analyse_frozen_study(study, exclusions):
    result_set = analyse_study(study)
    samples = study.patients.reset_index().assign(patient=study.patients.index)
    result_set.set_table(EXCLUSIONS, exclusions)
    result_set.add_rows(PATIENT_FLOW, iter_patient_flow_rows(samples, exclusions))
    result_set.summary.recipe = build_recipe()
    return result_set


def test_frozen_model_without_scores_gives_reason(render_text):
    study = build_frozen_study()
    reasons = [f"only {percentage}% of the model's weight was measured" for percentage in range(40)]
    exclusions = pd.DataFrame(
        {"sample": study.patients.index, "cohort": "validation", "step": "scoring", "reason": reasons}
    )
    text = render_text(analyse_frozen_study(replace(study, patients=study.patients.assign(score=np.nan)), exclusions))
    assert "The frozen model could not score any patient." in text
    assert "In 40 samples: only 0 to 39% of the model's weight was measured." in text
    assert "No evidence" not in text and "No model was found" not in text


@pytest.mark.parametrize("ineligible_count", [0, 3])
def test_frozen_model_on_its_training_patients_is_not_validated(render_text, ineligible_count):
    study = build_frozen_study()
    study = replace(study, patients=study.patients.assign(is_training_sample=np.arange(40) >= ineligible_count))
    result_set = analyse_frozen_study(study, pd.DataFrame(columns=["sample", "cohort", "step", "reason"]))
    text = render_text(result_set)
    assert "it scored only the patients who trained it" in text
    assert "predicts outcome" not in text and "private_directory" not in text


def test_page_names_missing_therapy_start_column(analyse_patients, render_text):
    table = calibration_therapy.simulate_patients(calibration_therapy.Scenario(), seed=1, patient_count=60)
    table = table.drop(columns="adjuvant_start_months")
    text = render_text(analyse_patients(table, covariates=[]))
    assert f"cannot be estimated from these data: the start month is missing for {table['adjuvant'].sum()}" in text
    assert "in a column named adjuvant_start_months" in text and "Hazard ratio of therapy" not in text
