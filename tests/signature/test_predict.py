"""QC in training and in `predict`. All data are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matrix_projects import SAMPLES, TRAINING_COUNT, run_project, score_matrix, simulate_betas, simulate_fpkm

from methprog.config.fit_job_types import AdoptJobConfig
from methprog.errors import InputError
from methprog.features.spec import Feature
from methprog.io.files import read_json, to_json, write_json
from methprog.jobs.fit import adopt_model
from methprog.jobs.work_files import read_levels
from methprog.methylation.distribution import find_feature_failure
from methprog.signature.model import Model, Scorer
from methprog.signature.predict import predict

CORRUPTIONS = {
    "inverted": lambda betas: 1 - betas,
    "failed conversion": lambda betas: 0.95 + 0.05 * betas,
    "unlike": lambda betas: np.random.default_rng(1).random(betas.shape),
}


@pytest.fixture
def region_model():
    """A model of format 1, with 12 regions of 8 CpGs."""
    starts = 10_000 * np.arange(1, 13)
    features = [
        Feature("region", str(start), "chr1", start, start + 72, list(range(start, start + 80, 10)))
        for start in starts.tolist()
    ]
    scorer = Scorer(np.tile([1.0, 1, -1, -1], 3), np.tile([0.1, 0.9], 6), 0.5, 0.1, 0, 1, (-1, 0, 1), np.ones(99) / 2)
    genome = {"build": "unknown", "windows": []}
    return Model("bisulfite", genome, {"min_depth": 5, "level": "pooled"}, features, scorer, {})


def write_calls(path, model, depth=10, cpgs_per_region=8, extra_rows=()):
    rows = [
        ("chr1", cpg + 1, round(depth * level), depth - round(depth * level))
        for feature, level in zip(model.features, model.scorer.imputation_values, strict=True)
        for cpg in feature.cpgs[:cpgs_per_region]
    ]
    lines = (
        f"{chrom}\t{position}\t{position}\t{100 * methylated / (methylated + unmethylated)}"
        f"\t{methylated}\t{unmethylated}\n"
        for chrom, position, methylated, unmethylated in [*rows, *extra_rows]
    )
    path.write_text("".join(lines))
    return path


@pytest.mark.parametrize("has_panel", [True, False])
@pytest.mark.parametrize("cause", CORRUPTIONS)
def test_corrupt_sample_has_no_score_beside_scored_good_samples(array_model, tmp_path, cause, has_panel):
    model = array_model if has_panel else replace(array_model, qc={})
    betas = simulate_betas()[SAMPLES[50:]]
    expected = score_matrix(model, betas, tmp_path)
    actual = score_matrix(model, betas.assign(bad=CORRUPTIONS[cause](betas["S50"])), tmp_path)
    assert (expected["qc"] == "pass").all()
    pd.testing.assert_frame_equal(actual.drop("bad"), expected)
    assert actual.loc["bad", "qc"].startswith(cause)
    assert actual.loc["bad"].drop(["coverage", "qc"]).isna().all()


def test_panel_detects_partial_conversion(array_model, tmp_path):
    betas = 0.2 + 0.8 * simulate_betas()[["S60"]]
    assert score_matrix(array_model, betas, tmp_path)["qc"].item().startswith("failed conversion")


@pytest.mark.parametrize("has_panel", [True, False])
def test_extreme_risk_passes(array_model, tmp_path, has_panel):
    betas = simulate_betas()[["S60"]]
    for feature, weight in zip(array_model.features, array_model.scorer.weights, strict=True):
        betas.loc[("chr1", feature.start + 1)] += 0.4 * np.sign(weight)
    row = score_matrix(array_model if has_panel else replace(array_model, qc={}), betas.clip(0, 1), tmp_path).iloc[0]
    assert row["qc"] == "pass"
    assert row["score"] > array_model.scorer.training_mean + 5 * array_model.scorer.training_sd


def test_failed_detection_withholds_score(array_model, tmp_path):
    betas = simulate_betas()[["S60", "S61"]].add_suffix("_beta")
    betas = betas.assign(S60_detP=0.0, S61_detP=np.where(np.arange(300) % 3, 0, 0.5))
    assert score_matrix(array_model, betas, tmp_path)["qc"].tolist() == [
        "pass",
        "proportion of probes that fail detection 0.333 is over 0.2",
    ]


def test_corrupt_discovery_sample_does_not_train(tmp_path):
    betas = simulate_betas()
    model, manifest = run_project(tmp_path, betas.assign(S03=1 - betas["S03"]))
    excluded = pd.DataFrame(manifest["qc"]).query("excluded")
    assert excluded["sample"].tolist() == ["S03"]
    assert excluded["failure"].item().startswith("inverted")
    assert model.provenance["training_samples"] == TRAINING_COUNT - 1


@pytest.mark.parametrize("exclude", [True, False])
def test_corrupt_validation_sample_fails_as_in_predict_and_leaves_model_unchanged(array_model, tmp_path, exclude):
    betas = simulate_betas().assign(S60=lambda table: 1 - table["S60"])
    model = run_project(tmp_path, betas, qc={"exclude": exclude})[0]
    failures = read_levels([tmp_path / "levels.npz"], "failure")[0]
    assert failures.replace("", "pass").tolist() == score_matrix(model, betas[SAMPLES[50:]], tmp_path)["qc"].tolist()
    assert failures[failures != ""].index.tolist() == ["S60"]
    assert read_levels([tmp_path / "levels.npz"]).loc["S60"].isna().all() == exclude
    assert (to_json(model.to_json()) == to_json(array_model.to_json())) == exclude  # the thresholds alone may differ
    assert model.qc["panel"] == array_model.qc["panel"]


@pytest.mark.parametrize(("cpg_count", "training_coverage", "is_scored"), [(8, 1, True), (2, 1, False), (2, 0.3, True)])
def test_coverage_counts_cpgs_and_is_relative_to_training(
    region_model, tmp_path, cpg_count, training_coverage, is_scored
):
    model = replace(region_model, qc={"training_coverage": training_coverage})
    row = predict(model, [write_calls(tmp_path / "a.cov", model, cpgs_per_region=cpg_count)]).iloc[0]
    assert row["coverage"] == cpg_count / 8
    assert row["qc"] == ("pass" if is_scored else "low coverage: only 25% of the model's CpGs were measured")
    assert np.isnan(row["score"]) != is_scored


def test_predict_applies_thresholds_of_depth_and_spike_in(region_model, tmp_path):
    spike_in = [("lambda", 10 * index, 1, 9) for index in range(1, 80)]
    shallow = write_calls(tmp_path / "a.cov", region_model, depth=2)
    unconverted = write_calls(tmp_path / "b.cov", region_model, extra_rows=spike_in)
    reasons = predict(region_model, [shallow, unconverted])["qc"].tolist()
    assert reasons == ["mean depth 2 is under 3", "conversion 0.9 is under 0.97"]


def test_other_assay_gets_score_without_group_or_survival(region_model, tmp_path):
    calls = write_calls(tmp_path / "a.cov", region_model)
    same_assay = predict(region_model, [calls]).iloc[0]
    other_assay = predict(replace(region_model, assay="array"), [calls]).iloc[0]
    assert same_assay.notna().all()
    assert (other_assay["score"], other_assay["qc"]) == (same_assay["score"], "pass")
    assert other_assay.filter(regex="group|survival").isna().all()
    write_json(tmp_path / "model.json", region_model.to_json())
    adopt_model(AdoptJobConfig(model=str(tmp_path / "model.json"), assay="array"), tmp_path / "fit.json")
    adopted = Model.from_json(read_json(tmp_path / "fit.json")["model"])
    assert np.isnan(adopted.scorer.cutoff) and not adopted.is_trained


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(-3, 3)), min_size=1, max_size=60))
def test_training_mean_passes_feature_check(features):
    means, weights = np.array(features).T
    assert find_feature_failure(means, means, weights) == ""


def test_permuted_genes_and_empty_library_fail_and_leave_other_scores_unchanged(fpkm_model, tmp_path):
    fpkm = simulate_fpkm()[SAMPLES[50:]]
    corrupt = fpkm.assign(permuted=np.random.default_rng(1).permutation(fpkm["S50"]), empty=0.0)
    for model in (fpkm_model, replace(fpkm_model, scaling="cohort")):
        actual = score_matrix(model, corrupt, tmp_path, scale="linear")
        pd.testing.assert_frame_equal(actual[:20], score_matrix(model, fpkm, tmp_path, scale="linear"))
        assert actual["score"].isna().tolist() == [False] * 20 + [True] * 2
        assert actual["qc"]["permuted"].startswith("unlike")
        assert "the library failed" in actual["qc"]["empty"]


def test_single_tpm_sample_is_rejected_unless_training_had_tpm(fpkm_model, tmp_path):
    tpm = simulate_fpkm() * 2.5
    with pytest.raises(InputError, match="its values are TPM"):
        score_matrix(fpkm_model, tpm[["S60"]], tmp_path)
    tpm_model = run_project(tmp_path, tpm, "expression", 10)[0]
    assert (fpkm_model.expression["unit"], tpm_model.expression["unit"]) == ("", "tpm")
    assert score_matrix(tpm_model, tpm[["S60"]], tmp_path)["qc"].item() == "pass"
    with pytest.raises(InputError, match="training had TPM"):
        score_matrix(tpm_model, simulate_fpkm()[["S60"]], tmp_path)


def test_single_tumour_of_extreme_risk_is_on_scale_of_model(fpkm_model, tmp_path):
    fpkm = simulate_fpkm()[["S60"]]
    for gene, weight in zip(fpkm_model.features, fpkm_model.scorer.weights, strict=True):
        fpkm.loc[gene.name] *= 2 ** (5 * np.sign(weight))
    assert score_matrix(fpkm_model, fpkm, tmp_path, scale="linear")[["group", "qc"]].to_numpy().tolist() == [
        ["high", "pass"]
    ]
