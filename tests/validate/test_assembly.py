"""Out-of-fold scores share one scale, folds with no model give no group, and training samples are apparent."""

import copy
from dataclasses import replace

import calibration_statistics as simulation
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from methprog.cohort.variables import ClinicalVariables
from methprog.io.sheets import read_sheet
from methprog.validate import comparisons, nomogram
from methprog.validate.analysis import analyse_study
from methprog.validate.assembly import build_study, tabulate_out_of_fold
from methprog.validate.study import Study


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(1)
    features = simulation.simulate_features(rng, 300)
    patients = simulation.simulate_patients(rng, 0.6 * simulation.compute_block_score(features))
    study, fits = simulation.cross_validate(features, patients, threshold=2.0)
    samples = patients.assign(discovery=True, score=study.patients["score"].to_numpy() + study.score_centre)
    return samples.drop(columns="fold").assign(age=rng.normal(60, 9, 300)), fits


@pytest.fixture
def variables(cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(nomogram, "RESAMPLE_COUNT", 4)
    cohort[0][["sample", "age"]].to_csv(tmp_path / "table.csv", index=False)
    return ClinicalVariables([read_sheet(tmp_path / "table.csv", ["sample"])], simulation.CONFIG)


def scale_fit(fit, factor):
    fit = copy.deepcopy(fit)
    fit["model"]["cutoff"] *= factor
    training = fit["model"]["training_score"]
    training |= {name: np.multiply(value, factor).tolist() for name, value in training.items()}
    if "held_out" in fit:
        fit["held_out"]["score"] *= factor
    return fit


def remove_model(fit):
    return fit | {"model": None, "held_out": {**fit["held_out"], "score": 0 * fit["held_out"]["score"]}}


def test_results_do_not_depend_on_scale_of_any_model(cohort, variables):
    samples, fits = cohort
    rescaled_fits = [scale_fit(fit, 2.0 ** (index - 4)) for index, fit in enumerate(fits)]
    expected = analyse_study(build_study(samples, fits, variables, simulation.CONFIG))
    rescaled_samples = samples.assign(score=samples["score"] / 16)
    actual = analyse_study(build_study(rescaled_samples, rescaled_fits, variables, simulation.CONFIG))
    for name in ("cox", "subgroups", "strata", "associations", "added_value", "comparisons"):
        pd.testing.assert_frame_equal(actual[name], expected[name], rtol=1e-5)
    assert actual.summary.nomogram["c_index"] == approx(expected.summary.nomogram["c_index"])
    row = actual["metrics"].query("kind == 'cross_validated' and metric == 'hazard_ratio_per_sd'").iloc[0]
    assert row["estimate"] == approx(np.exp(0.6), rel=0.15)
    assert actual["metrics"]["p_value"].isna().all()


@pytest.mark.parametrize("unfitted_count", [4, 10])
def test_fold_without_model_has_no_group_or_stratum(cohort, variables, unfitted_count, tmp_path):
    samples, (full_fit, *folds) = cohort
    fits = [full_fit, *map(remove_model, folds[:unfitted_count]), *folds[unfitted_count:]]
    study = build_study(samples, fits, variables, simulation.CONFIG)
    result_set = analyse_study(study)
    result_set.write_file(tmp_path / "results.json")  # every value is serialisable
    expected_count = 300 - 30 * unfitted_count
    metrics = result_set["metrics"].query("kind == 'cross_validated' and score == 'signature'").set_index("metric")
    assert metrics.loc[["patients_low", "patients_high"], "estimate"].sum() == expected_count
    assert metrics.loc["patients_no_group", "estimate"] == 300 - expected_count
    assert metrics.loc[["c_index", "hazard_ratio_per_sd"], "patients"].tolist() == [300, expected_count]
    _, masks = comparisons.split_strata(study.cross_validated[0], study.signature)
    assert sum(mask.sum() for mask in masks.values()) == expected_count
    assert study.signature.is_high_risk(study.cross_validated[0].patients).sum() == masks["Q4"].sum()
    assert tabulate_out_of_fold(fits)[["oof_z_score", "oof_group"]].count().tolist() == [expected_count] * 2


def test_pooled_discovery_with_tiny_cohort_and_unfitted_fold_is_analysed(cohort, variables):
    samples, (full_fit, first_fold, *folds) = cohort
    samples = samples.assign(cohort=np.repeat(list("abcde"), [120, 99, 1, 78, 2]), discovery=samples.index < 220)
    is_discovery = samples.set_index("sample")["discovery"]
    tables = (pd.DataFrame(fit["held_out"]) for fit in (first_fold, *folds))
    held_out = [table[table["sample"].map(is_discovery)] for table in tables]
    first_fold, *folds = (fit | {"held_out": table} for fit, table in zip((first_fold, *folds), held_out, strict=True))
    result_set = analyse_study(
        build_study(samples, [full_fit, remove_model(first_fold), *folds], variables, simulation.CONFIG)
    )
    metrics = result_set["metrics"]
    assert (metrics["estimate"].isna() == (metrics["note"] != "")).all()
    auc = metrics.query("metric == 'auc' and score == 'signature' and patients > 10")
    assert auc["estimate"].between(0.55, 0.85).all()
    assert "all patients" in set(auc["cohort"])
    assert result_set.summary.nomogram["corrected_c_index"] > 0.55


def test_full_fit_without_model_gives_no_group(cohort):
    samples, (full_fit, *folds) = cohort
    study = build_study(samples.assign(score=np.nan), [full_fit | {"model": None}, *folds], None, simulation.CONFIG)
    assert study.patients["high"].isna().all()
    assert study.cross_validated[0].score.std() == approx(1, abs=0.1)


def test_all_patients_c_index_never_compares_two_folds(cohort):
    samples, fits = cohort
    validation = samples.assign(sample="v" + samples["sample"], patient="v" + samples["patient"])
    samples = pd.concat([samples, validation.assign(cohort="b", discovery=False)], ignore_index=True)
    study = build_study(samples, fits, None, simulation.CONFIG)
    fold_offset = pd.factorize(study.out_of_fold["fold"])[0]
    shifted = replace(study, out_of_fold=study.out_of_fold.assign(score=study.out_of_fold["score"] + fold_offset))
    external, folded, combined = (
        simulation.assess_metric(simulation.compute_c_index, part).estimate for part in shifted.out_of_sample
    )
    assert combined == approx((external + folded) / 2)


def test_interval_of_best_recipe_is_bonferroni_corrected(cohort):
    samples, (full_fit, *folds) = cohort
    margins = []
    for comparison in ([], [{"recipe": "pms"}, {"recipe": "robust"}]):
        study = build_study(samples, [full_fit | {"comparison": comparison}, *folds], None, simulation.CONFIG)
        result = simulation.assess_metric(simulation.compute_c_index, study.cross_validated[0])
        margins.append(result.estimate - result.lower)
    assert margins[1] / margins[0] == approx(2.2414 / 1.96, rel=1e-3)


def list_populations(study: Study):
    return [(population.name, population.kind, len(population.patients)) for population in study.populations]


def test_training_samples_of_frozen_model_are_apparent(cohort):
    samples, fits = cohort
    samples = samples.assign(
        discovery=False, cohort=np.repeat(list("abc"), 100), is_training_sample=samples.index < 130
    )
    assert list_populations(build_study(samples, fits[:1], None, simulation.CONFIG)) == [
        ("validation (pooled)", "external", 170),
        ("b", "external", 70),
        ("c", "external", 100),
        ("discovery (pooled)", "apparent", 130),
        ("a", "apparent", 100),
        ("b", "apparent", 30),
    ]


def test_patient_with_any_training_sample_is_apparent(cohort):
    samples, fits = cohort
    samples = samples.assign(discovery=False, patient=samples.index // 2, is_training_sample=samples.index % 2 == 1)
    assert list_populations(build_study(samples, fits[:1], None, simulation.CONFIG)) == [("a", "apparent", 150)]
