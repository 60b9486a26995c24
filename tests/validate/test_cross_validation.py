"""The cross-validated C-index of whole recipes is unbiased."""

import calibration
import pytest
from pytest import approx


def run_scenario(name, cohort_count):
    return calibration.run_scenario(calibration.SCENARIOS[name]._replace(cohort_count=cohort_count))


@pytest.mark.slow
def test_noise_gives_optimistic_apparent_and_null_cross_validated_c_index():
    trials = run_scenario("noise", 20)
    assert trials["model"].mean() > 0.8
    assert trials["apparent"].mean() > 0.7
    assert trials["cross_validated"].mean() == approx(0.5, abs=0.02)
    assert trials["evidence"].sum() <= 2


def test_robust_recipe_on_noise_gives_model_without_evidence():
    trials = run_scenario("robust-noise", 8)
    assert trials["model"].all()
    assert trials["cross_validated"].mean() == approx(0.5, abs=0.04)
    assert trials["evidence"].sum() <= 1


@pytest.mark.slow
def test_cross_validated_c_index_matches_that_of_new_patients():
    trials = run_scenario("strong", 8)
    assert trials["cross_validated"].mean() == approx(trials["true"].mean(), abs=0.03)
    assert trials["evidence"].all()
