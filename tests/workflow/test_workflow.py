"""The workflow from calls to report, on a small simulated cohort."""

import gzip
import io
import json
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import read_tsv, write_file

SCREEN_AND_FIT_RULES = {"plan_fits", "merge_hits", "select_features"}


def read_result(project, name):
    return (project / "results" / name).read_bytes()


def test_model_recovers_true_regions_and_validates(finished_project):
    true_regions = read_tsv(finished_project / "data/planted_regions.tsv")
    model = json.loads(read_result(finished_project, "model.json"))
    matches = pd.DataFrame(model["features"]).merge(true_regions, on="chrom", suffixes=("", "_true"))
    matches = matches.query("start < end_true and start_true < end")
    assert len(matches) >= max(0.8 * len(model["features"]), 3)
    assert (np.sign(matches["weight"]) == matches["direction"]).all()
    metrics = read_tsv(finished_project / "results/metrics.tsv").query("score == 'signature' and metric == 'c_index'")
    assert set(metrics["kind"]) == {"apparent", "cross_validated", "external"}
    assert (metrics.query("patients >= 40")["estimate"] > 0.62).all()  # a smaller cohort's C is mostly noise
    assert b"S0001" not in read_result(finished_project, "model.json")


def test_outputs_have_documented_columns(finished_project):
    for name, columns in {
        "pmcs.tsv.gz": "chrom start end c_index",
        "pmrs.tsv": "chrom start end n_pmcs c_index",
        "scores.tsv": "sample cohort score group oof_score",
        "metrics.tsv": "cohort score kind metric horizon_years estimate lower upper",
    }.items():
        assert " ".join(read_tsv(finished_project / "results" / name).columns).startswith(columns)
    assert "chrX" not in set(read_tsv(finished_project / "results/pmcs.tsv.gz")["chrom"])


def test_report_is_self_contained_and_starts_with_validation(finished_project):
    page = read_result(finished_project, "report.html").decode()
    assert not re.search(r"S\d{4}", re.sub(r'base64,[^"]*', "", page))
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert re.search(r"simulated data.*?predicts outcome in new patients", page, re.DOTALL)
    figures = {path.name for path in (finished_project / "results/figures").glob("*.p*")}
    assert len(figures) == 2 * page.count("<img") >= 44


def test_only_external_results_have_p_values(finished_project):
    assert set(read_tsv(finished_project / "results/metrics.tsv").dropna(subset="p_value")["kind"]) == {"external"}


def test_predict_reproduces_scores_from_single_files(finished_project, empty_project):
    files = sorted((finished_project / "data/calls").iterdir())
    files = files[:3] + files[-3:]
    expected = read_tsv(finished_project / "results/scores.tsv").set_index("sample")
    table = read_tsv(
        io.StringIO(empty_project.run_command("predict", finished_project / "results/model.json", *files).stdout)
    )
    assert " ".join(table) == "sample score group coverage survival_1y survival_3y survival_5y qc"
    assert table.set_index("sample")[["score", "group"]].equals(expected.loc[table["sample"], ["score", "group"]])


@pytest.mark.parametrize(
    ("shift", "contig_prefix", "message"),
    [(1, "chr", "one too high"), (17, "chr", "genome build"), (0, "chrX", "No score")],
)
def test_predict_rejects_shifted_or_missing_calls(finished_project, empty_project, shift, contig_prefix, message):
    calls = pd.read_csv(finished_project / "data/calls/S0001.bismark.cov.gz", sep="\t", header=None)
    calls[[1, 2]] += shift
    calls[calls[0].str.startswith(contig_prefix)].to_csv(empty_project / "bad.cov", sep="\t", header=False, index=False)
    assert (
        message
        in empty_project.run_command("predict", finished_project / "results/model.json", "bad.cov", status=1).stderr
    )


@pytest.mark.config_key("shards", "results")
@pytest.mark.slow
def test_results_do_not_depend_on_shards_cores_or_row_order(finished_project, project):
    for name in ("config/samples.tsv", "config/clinical.tsv"):
        project.edit_file(name, lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]))
    project.update_config(shards=3, results="again")
    project.run_command("run", ".", "again/metrics.tsv", "again/work/published.json", "--cores", "1")
    for name in (
        "model.json",
        "pmcs.tsv.gz",
        "pmrs.tsv",
        "scores.tsv",
        "metrics.tsv",
        "tables/confirmation.tsv",
        "tables/permutations.tsv",
    ):
        assert (project / "again" / name).read_bytes() == read_result(finished_project, name), name


def test_model_is_independent_of_validation_samples(finished_project, project):
    clinical = read_tsv(project / "config/clinical.tsv")
    clinical.loc[clinical["cohort"] != "discovery", "event"] ^= 1
    clinical[:-1].to_csv(project / "config/clinical.tsv", sep="\t", index=False)
    path = project / "data/calls/S0100.bismark.cov.gz"
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes())[:9000].rpartition(b"\n")[0]))
    pending = project.count_pending_jobs()
    assert SCREEN_AND_FIT_RULES.isdisjoint(pending)
    assert (pending["import_calls"], pending["score_samples"]) == (1, 1)
    project.update_config(resampling={"folds": 0, "permutations": 0})
    project.build_tables("--forceall")
    assert read_result(project, "model.json") == read_result(finished_project, "model.json")
    exclusions = read_tsv(project / "results/exclusions.tsv").set_index("sample")
    assert exclusions.loc["S0100", "step"] == "qc"


def test_config_change_reruns_only_affected_jobs(project):
    assert not project.count_pending_jobs()
    project.edit_file("config/clinical.tsv", lambda text: text.replace("\tfemale\t", "\tmale\t", 1))
    project.update_config(title="Another", columns={"years_old": "age"})
    project.update_config(clinical=shutil.copy(project / "config/clinical.tsv", str(project / "renamed.tsv")))
    assert set(project.count_pending_jobs()) == {"validate", "write_report", "default"}
    project.update_config(steps={"forest": {"trees": 61}, "lasso": {"repeats": 3}})
    assert SCREEN_AND_FIT_RULES & set(project.count_pending_jobs()) == {"select_features"}
    project.edit_file("renamed.tsv", lambda text: re.sub(r"(S0001\t\S+\t\S+\t)", r"\g<1>1", text))
    assert set(project.count_pending_jobs()) >= SCREEN_AND_FIT_RULES
    assert "import_calls" not in project.count_pending_jobs()


def test_older_input_file_or_deleted_store_triggers_import(project):
    os.utime(project / "data/calls/S0001.bismark.cov.gz", (1, 1))
    assert project.count_pending_jobs()["import_calls"] == 1
    shutil.rmtree(project / "store")
    assert project.count_pending_jobs()["import_calls"] == 2


def test_changed_threshold_triggers_rerun_without_snakemake_metadata(project):
    shutil.rmtree(project / ".snakemake")
    project.update_config(steps={"screen": {"min_c": 0.61}})
    assert set(project.count_pending_jobs()) >= SCREEN_AND_FIT_RULES | {"screen_shard", "validate", "write_report"}


@pytest.mark.slow
def test_run_without_model_succeeds_and_removes_previous_model(project):
    project.update_config(steps={"screen": {"min_c": 0.95}})
    project.run()
    assert not (project / "results/model.json").exists()
    page = read_result(project, "report.html").decode()
    assert "No evidence of a signature" in page
    assert "features: cpgs" in page
    assert read_tsv(project / "results/funnel.tsv")["features"].iloc[-1] == 0
    metrics = read_tsv(project / "results/metrics.tsv").query("score == 'signature' and metric == 'c_index'")
    assert metrics[["kind", "estimate"]].to_numpy().tolist() == [["cross_validated", 0.5]]


@pytest.mark.slow
def test_second_config_validates_frozen_model_and_inherits_no_keys(finished_project, project):
    config = "reference: data/genome.fa.gz\nsamples: config/samples.tsv\nclinical: config/clinical.tsv\n"
    config += "model: results/model.json\nresults: frozen\n"
    write_file(project / "other.yaml", config)
    assert "state the unit" in str(
        project.run_command("-n", "--configfile", "other.yaml", module="snakemake", status=1)
    )
    write_file(project / "other.yaml", config + "outcome: {unit: months}\n")
    assert SCREEN_AND_FIT_RULES.isdisjoint(project.count_pending_jobs("--configfile", "other.yaml"))
    project.run_command("--configfile", "other.yaml", module="snakemake")
    assert read_tsv(project / "frozen/scores.tsv")["score"].equals(
        read_tsv(finished_project / "results/scores.tsv")["score"]
    )
    metrics = read_tsv(project / "frozen/metrics.tsv")
    assert set(metrics.query("cohort != 'discovery'")["kind"]) == {"external"}
    assert set(metrics.query("kind != 'external'")["kind"]) == {"apparent"}


@pytest.mark.config_key("engines.intervals")
@pytest.mark.slow
def test_optional_engines_give_same_model(finished_project, project):
    pytest.importorskip("glmnet")
    pytest.importorskip("pybedtools")
    if not shutil.which("bedtools"):
        pytest.skip("bedtools is not on the PATH")
    project.update_config(engines={"intervals": "pybedtools", "lasso": "glmnet"})
    project.run("results/work/published.json", "results/pmrs.tsv")
    assert read_result(project, "pmrs.tsv") == read_result(finished_project, "pmrs.tsv")
    expected, actual = (
        pd.DataFrame(json.loads(read_result(runner, "model.json"))["features"])
        for runner in (finished_project, project)
    )
    assert expected["name"].equals(actual["name"])
    assert expected["weight"].tolist() == approx(actual["weight"], abs=2e-3)


@pytest.mark.slow
def test_exported_matrices_match_calls_and_run_as_array_cohort(project):
    project.run("matrices")
    matrix = read_tsv(project / "results/matrices/chr2.tsv.gz")
    exported = read_tsv(
        io.StringIO(project.run_command("export", "--regions", "2", "--samples", "S0100", "S0002").stdout)
    )
    assert exported.equals(matrix[["chrom", "pos", "S0100", "S0002"]])
    calls = pd.read_csv(project / "data/calls/S0002_CpG.bedGraph.gz", sep="\t", header=None, skiprows=1)
    calls = calls[calls[0] == "chr2"]
    assert exported.dropna(subset="S0002")["pos"].tolist() == (calls[1] + 1).tolist()
    assert exported["S0002"].dropna().tolist() == approx(calls[4] / (calls[4] + calls[5]), abs=6e-5)

    project.run_command("export", "--min-depth", "5", "--out", "betas.tsv.gz")
    config = "assay: array\nmatrices: [betas.tsv.gz]\nclinical: config/clinical.tsv\noutcome: {unit: months}\n"
    write_file(project / "config/config.yaml", config)
    project.update_config(
        resampling={"folds": 0, "permutations": 0}, steps={"forest": {"trees": 60}, "lasso": {"repeats": 3}}
    )
    pmcs = read_tsv(project / "results/pmcs.tsv.gz")
    project.build_tables()
    assert len(read_tsv(project / "results/pmcs.tsv.gz").merge(pmcs, on=["chrom", "start"])) > 0.98 * len(pmcs)
    predicted = read_tsv(
        io.StringIO(project.run_command("predict", "results/model.json", "betas.tsv.gz", status=None).stdout)
    )
    scores = read_tsv(project / "results/scores.tsv").set_index("sample")["score"]
    assert predicted.set_index("sample")["score"][scores.index].equals(scores)
