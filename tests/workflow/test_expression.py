"""Gene expression, and the comparison of recipes, through the workflow."""

import shutil

import numpy as np
import pandas as pd
import pytest
from project_fixtures import ProjectRunner
from support import read_tsv, write_file

from methprog.commands.scaffold import initialise_project
from methprog.io.files import read_json, write_table


@pytest.fixture(scope="module")
def finished_expression_project(tmp_path_factory):
    project = ProjectRunner(tmp_path_factory.mktemp("genes") / "my genes")
    initialise_project(project.root, "subtype-genes")
    clinical = read_tsv(project / "config/clinical.tsv")
    true_genes = read_tsv(project / "data/genes.tsv").query("planted")["gene"]
    write_table(project / "config/clinical.tsv", clinical.assign(rfs=clinical["time"] * 0.8, subtype=clinical["stage"]))
    write_file(project / "weights.csv", f"gene,weight\n{true_genes.iloc[0]},1\n")
    mutated = np.random.default_rng(1).integers(2, size=(2, 200))
    write_table(
        project / "mutations.tsv", pd.DataFrame(mutated, ["TP53", "ALB"], clinical["sample"][:200]).reset_index()
    )
    project.update_config(
        steps={"subtypes": {"runs": 5, "ranks": [2, 3]}, "lasso": {"repeats": 2}},
        resampling={"folds": 2, "permutations": 5, "random_signatures": 20},
        covariates=["stage"],
        endpoints={"relapse-free": {"time": "rfs", "event": "event"}},
        mutations={"table": "mutations.tsv"},
        comparators={
            "comparator": {"weights": "weights.csv"},
            "refit": {"genes": list(true_genes[:4])},
            "45": "hcc-45-pairs",
        },
    )
    project.run()
    return project


@pytest.fixture
def expression_project(finished_expression_project, tmp_path):
    return ProjectRunner(shutil.copytree(finished_expression_project.root, tmp_path / "copy"))


def read_table(project, name):
    return read_tsv(project / f"results/tables/{name}.tsv")


@pytest.mark.slow
def test_every_section_has_expected_results(finished_expression_project):
    project = finished_expression_project
    metrics = read_tsv(project / "results/metrics.tsv").query("metric == 'c_index'").set_index(["cohort", "score"])
    pooled = metrics.loc["validation (pooled)"]
    assert pooled["estimate"]["signature"] > 0.68
    assert pooled["estimate"]["refit"] > 0.65
    assert (
        pooled["patients"]["signature"]
        == metrics.loc[["validation_a", "validation_b"]].xs("signature", level=1)["patients"].sum()
    )
    assert metrics.loc[("discovery (set aside)", "signature"), "patients"] == pytest.approx(60, abs=2)
    assert "lack 64 of its 64 genes" in read_table(project, "comparator_notes").set_index("score")["note"]["45"]
    relapse = read_table(project, "endpoints").query("metric == 'c_index'").iloc[0]
    assert relapse["estimate"] == pytest.approx(pooled["estimate"]["signature"], abs=0.02)
    assert read_table(project, "random_signatures")["c_index"].median() < 0.62
    assert {"stage", "CTNNB1", "TP53", "mutated genes"} <= set(
        read_table(project, "risk_group_associations")["variable"]
    )
    assert (read_tsv(project / "results/exclusions.tsv")["reason"] == "normal tissue").sum() == 30
    assert read_table(project, "subtype_survival").groupby("kind")["p_value"].count().to_dict() == {
        "apparent": 0,
        "external": 2,
    }
    assert read_table(project, "subtype_overlap")["patients"].sum() == len(read_table(project, "subtypes"))
    figure_names = {path.stem for path in (project / "results/figures").glob("*.png")}
    assert {
        "differential",
        "subtype_consensus",
        "endpoint_survival",
        "random_signatures",
        "score_by_mutation",
    } <= figure_names
    assert not (project / "results/panel.bed").exists()


@pytest.mark.slow
def test_predict_matches_workflow_scores(finished_expression_project):
    process = finished_expression_project.run_command(
        "predict", "results/model.json", "data/counts.tsv.gz", "--annotation", "data/genes.tsv"
    )
    predicted = read_tsv(write_file(finished_expression_project / "predicted.tsv", process.stdout)).set_index("sample")
    scores = read_tsv(finished_expression_project / "results/scores.tsv").set_index("sample")
    pd.testing.assert_frame_equal(predicted.loc[scores.index, ["score", "group"]], scores[["score", "group"]])


@pytest.mark.slow
def test_fit_reruns_only_when_its_covariates_change(expression_project):
    assert not expression_project.count_pending_jobs()
    expression_project.edit_file("config/clinical.tsv", lambda text: text.replace("\tIV\t", "\tIII\t"))
    assert expression_project.count_pending_jobs().keys() == {"validate", "write_report", "default"}
    expression_project.update_config(adjust_for=["stage"])
    assert expression_project.count_pending_jobs()["select_features"] == 3


@pytest.mark.slow
@pytest.mark.parametrize("model", ["frozen.json", "weights.csv"])
def test_frozen_model_or_coefficient_table_is_validated(expression_project, model):
    shutil.copy(expression_project / "results/model.json", expression_project / "frozen.json")
    before = read_tsv(expression_project / "results/metrics.tsv").query(
        "cohort == 'validation_a' and metric == 'c_index'"
    )
    expression_project.update_config(model=model)
    expression_project.run()
    after = read_tsv(expression_project / "results/metrics.tsv").query(
        "cohort == 'validation_a' and metric == 'c_index'"
    )
    assert (
        after["estimate"].iloc[0]
        == before.set_index("score")["estimate"]["comparator" if "csv" in model else "signature"]
    )
    assert (expression_project / "results/model.json").exists() == ("json" in model)


@pytest.mark.slow
def test_recipes_are_compared_on_same_folds(project):
    single_recipe_fit = (project / "results/work/fits/fold_1/fit.json").read_text()
    project.update_config(recipe=["pms", "robust", "region-pairs"], shards=2)
    project.run()
    rows = read_table(project, "recipes").set_index("recipe")
    model = read_json(project / "results/model.json")
    assert (project / "results/work/recipes/0/fits/fold_1/fit.json").read_text() == single_recipe_fit
    assert rows["chosen"].idxmax() == rows["estimate"].idxmax() == model["provenance"]["recipe"]["name"]
    project.update_config(recipe="robust", steps={"ridge": {"max_features": 20}})
    project.run()
    assert read_table(project, "panel_curve")["features"].tolist() == [5, 10, 20]
    assert len((project / "results/panel.bed").read_text().splitlines()) == 20


def test_job_accepts_settings_larger_than_argument_limit(empty_project):
    rng = np.random.default_rng(1)
    samples = [f"{'a-long-name-' * 6}{sample_index}" for sample_index in range(2000)]
    matrix = pd.DataFrame(rng.normal(8, 1, (30, 2000)).round(2), [f"G{n}" for n in range(30)], samples)
    write_table(empty_project / "matrix.tsv", matrix.reset_index(names="gene"))
    write_table(empty_project / "clinical.tsv", pd.DataFrame({"sample": samples, "time": 12, "event": 1}))
    write_file(
        empty_project / "config/config.yaml",
        "{recipe: robust, assay: expression, matrices: [matrix.tsv], clinical: clinical.tsv, outcome: {unit: months}}",
    )
    empty_project.run("results/work/training/manifest.json")
    assert len(read_json(empty_project / "results/work/training/manifest.json")["units"]) == 2000
