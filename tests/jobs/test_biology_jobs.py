"""The biology jobs, called in process on simulated cohorts, and their settings."""

from contextlib import chdir
from pathlib import Path

import calibration_enrichment
import correlated_cohorts
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from methprog.io.files import write_json, write_table
from methprog.jobs.biology_results import BiologyResults
from methprog.jobs.work_files import read_strongest_hits
from methprog.planning.biology_plan import CONFIG_BUILDERS, BiologyPlan
from methprog.planning.plan import Plan
from methprog.project.inputs import load_project

QUICK_FIT = {"recipe": "robust", "resampling": {"folds": 0, "permutations": 0}}


def write_cohort_with_signal(write_cohort):
    rng = np.random.default_rng(1)
    config, factor = write_cohort(rng)
    correlated_cohorts.write_outcomes(1.5 * factor, rng)
    return config


def build_plan(config, **biology_changes):
    return Plan(load_project(config | {"biology": config["biology"] | biology_changes}, Path(), check_files=False))


@pytest.fixture(scope="module")
def methylation_project(tmp_path_factory):
    with chdir(directory := tmp_path_factory.mktemp("methylation")):
        config = write_cohort_with_signal(correlated_cohorts.write_methylation_cohort) | QUICK_FIT
        del config["references"]["gene_sets"]
        calibration_enrichment.fit_and_validate(config)
    return directory, config


@pytest.fixture
def methylation_config(methylation_project, monkeypatch):
    directory, config = methylation_project
    monkeypatch.chdir(directory)
    return config


@pytest.mark.config_key("biology.loci", "biology.motifs.max_regions", "biology.dmrs.max_q")
def test_limits_truncate_loci_motif_regions_and_dmrs(methylation_config):
    strict_plan = build_plan(methylation_config, loci=0, motifs={"max_regions": 10}, dmrs={"min_difference": 0})
    lenient_plan = build_plan(methylation_config, loci=3, dmrs={"min_difference": 0, "max_q": 1})
    strict = calibration_enrichment.run_biology_jobs(strict_plan, has_motifs=True)
    lenient = calibration_enrichment.run_biology_jobs(lenient_plan, has_motifs=True)
    assert strict["loci"].empty and lenient["loci"]["name"].tolist() == lenient["model_regions"]["name"][:3].tolist()
    assert strict["motifs"]["size"].max() <= 10 < lenient["motifs"]["size"].max()
    assert 0 < len(strict["dmrs"]) < len(lenient["dmrs"])


def test_max_q_changes_settings_of_list_regions_only(methylation_config):
    def serialise_settings(job_name, max_q):
        biology = BiologyPlan(build_plan(methylation_config, dmrs={"max_q": max_q}))
        return biology.serialise_job_settings(job_name)(calibration_enrichment.WILDCARDS)

    job_names = CONFIG_BUILDERS.keys() - {"deconvolve", "explain_expression"}
    changed_jobs = {name for name in job_names if serialise_settings(name, 0.05) != serialise_settings(name, 0.1)}
    assert changed_jobs == {"list_regions"}


@pytest.mark.config_key("biology.genes", "biology.cells.permutations")
def test_expression_jobs_use_configured_genes_and_permutations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = write_cohort_with_signal(correlated_cohorts.write_expression_cohort) | QUICK_FIT
    matrix = pd.read_csv("matrix.tsv", sep="\t", index_col=0)
    write_table(Path("signature.tsv"), (2 ** matrix.iloc[::15, :2]).set_axis(["T", "B"], axis=1).reset_index())
    config["references"]["cell_signature"] = "signature.tsv"
    config["biology"] = {"genes": ["gene7"], "cells": {"permutations": 29}, "gene_sets": {"permutations": 10}}
    tables = calibration_enrichment.run_biology(config)
    assert set(tables["immune_scores"].query("method == 'gene'")["measure"]) == {"GENE7"}
    assert tables["cell_fractions"]["p_value"].min() == approx(1 / 30)


@pytest.mark.parametrize("status", ["evidence", "no_evidence", "unvalidated", "between_centres"])
def test_comparisons_with_score_have_p_values_only_if_it_is_prognostic(tmp_path, status):
    write_json(tmp_path / "validation.json", {"summary": {"conclusion": {"status": status}}})
    tests = pd.DataFrame({"p_value": [0.01] * 3, "q_value": 0.02})
    traits = tests.assign(variable=["score", "high risk", "TP53 mutated"])
    results = BiologyResults(
        tables={"dmrs": tests.assign(family_p_value=0.03), "gsea": tests, "immune_associations": traits}
    )
    results.require_prognostic_score(tmp_path / "validation.json")
    is_prognostic = status == "evidence"
    assert (results["dmrs"].notna() == is_prognostic).all(axis=None)
    assert (results["gsea"].notna() == is_prognostic).all(axis=None)
    assert results["immune_associations"]["q_value"].notna().tolist() == [is_prognostic, is_prognostic, True]


@pytest.mark.parametrize("changes", [{}, {"features": "cpgs"}, {"recipe": "robust", "steps": {}}])
def test_jobs_test_true_track_against_permutations(tmp_path, monkeypatch, changes):
    monkeypatch.chdir(tmp_path)
    config = write_cohort_with_signal(correlated_cohorts.write_methylation_cohort)
    config |= calibration_enrichment.NO_MODEL | {"resampling": {"folds": 0, "permutations": 19}} | changes
    table = calibration_enrichment.run_biology(config)["enrichment"].set_index(["kind", "set"])
    assert table["p_value"]["feature", "class 0"] == table["p_value"]["gene set", "class 0"] == approx(1 / 20)
    hits, permutation_count = read_strongest_hits([tmp_path / "features.npz"])
    assert permutation_count == 19 and hits["permutation"].nunique() > 5
    assert (hits["permutation"] == 0).sum() == table["size"]["feature", "class 0"]
