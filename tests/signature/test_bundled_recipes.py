"""Each recipe through the workflow's jobs, in one process."""

import shutil
from dataclasses import replace
from pathlib import Path

import in_process
import numpy as np
import pandas as pd
import pytest
from support import read_tsv

from methprog.cohort.outcomes import get_outcome
from methprog.commands.scaffold import simulate_project
from methprog.config.loading import CONFIG_FILE
from methprog.errors import InputError
from methprog.io.files import write_json, write_table
from methprog.io.yaml_files import read_yaml
from methprog.planning.plan import OTHERS
from methprog.project.inputs import load_project
from methprog.signature.model import Model
from methprog.signature.predict import predict
from methprog.simulate.design import Design
from methprog.survival.concordance import concordance
from methprog.validate.choices import compare_recipes

DESIGN = Design(discovery=200, validation=200, genes=200, regions=16)
MATRIX = Path("data/counts.tsv.gz")
ANNOTATION = Path("data/genes.tsv")
GENE_RECIPES = ["immune-genes", "mutation-pairs", "pathway-pairs", "subtype-genes", "pms", "robust"]


@pytest.fixture(scope="module")
def simulated_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("genes")
    simulate_project(directory, DESIGN, "expression")
    return directory


@pytest.fixture
def gene_project(simulated_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(simulated_directory, tmp_path / "project"))


def build_recipe_config(recipe, folds=0, **changes):
    fast_steps = {"forest": {"trees": 50}} if recipe == "pms" else {}
    fast_steps |= {} if recipe == "robust" else {"lasso": {"repeats": 2}}
    overrides = {
        "recipe": recipe,
        "resampling": {"folds": folds, "permutations": 10},
        "steps": fast_steps | changes.pop("steps", {}),
    }
    return read_yaml(CONFIG_FILE) | overrides | changes


def fit_recipe(recipe, **changes):
    plan, fits = in_process.run_fits(build_recipe_config(recipe, **changes))
    write_json(Path("model.json"), fits[0]["model"])
    return plan, fits, Model.load(Path("model.json"))


def compute_external_c_index(plan):
    patients = plan.project.clinical.samples.query("not discovery")
    return concordance(in_process.compute_frozen_scores(plan, OTHERS)[patients["sample"]], get_outcome(patients)).value


def transform_matrix(transform):
    counts = read_tsv(MATRIX).set_index("gene")
    write_table(MATRIX, transform(counts).reset_index())


@pytest.mark.parametrize("recipe", GENE_RECIPES)
def test_recipe_finds_true_genes_and_scores_single_sample_as_in_cohort(gene_project, recipe):
    plan, fits, model = fit_recipe(recipe)
    true_genes = set(read_tsv(ANNOTATION).query("planted")["gene"])
    top_features = [model.features[index] for index in np.argsort(-np.abs(model.scorer.weights))[:5]]
    true_count = sum(any(part.name in true_genes for part in feature.parts or [feature]) for feature in top_features)
    assert true_count >= min(3, len(top_features))
    assert compute_external_c_index(plan) > 0.68
    (observed_count,) = fits[0]["chance"]["observed"].values()
    (null_counts,) = fits[0]["chance"]["null"].values()
    assert observed_count > max(null_counts)
    expected = in_process.compute_frozen_scores(plan, OTHERS)["S0300"]
    transform_matrix(lambda counts: counts[["S0300"]])
    assert predict(model, [MATRIX], scale="counts")["score"][0] == pytest.approx(expected)


@pytest.mark.parametrize("recipe", ["subtype-genes", "robust"])
def test_held_out_samples_do_not_change_fit(gene_project, recipe):
    plan, before, _ = fit_recipe(recipe, folds=3, scaling="cohort")
    held_out_ids = [*before[1]["held_out"]["sample"], *plan.project.clinical.samples.query("not discovery")["sample"]]
    names = [name for name in read_tsv(MATRIX) if name[:5] in held_out_ids]
    transform_matrix(lambda counts: counts.assign(**dict(zip(names, counts[names[::-1]].to_numpy().T, strict=True))))
    after = fit_recipe(recipe, folds=3, scaling="cohort")[1]
    assert after[1]["model"] == before[1]["model"] is not None
    assert after[2]["model"] != before[2]["model"]


@pytest.mark.config_key("scaling")
def test_other_platform_requires_cohort_scaling_which_rejects_single_sample(gene_project):
    unscaled = fit_recipe("robust")[2]
    counts = read_tsv(MATRIX).set_index("gene")
    validation_ids = [f"S{index:04}" for index in range(201, 401)]
    array = np.log2(counts[validation_ids] / counts[validation_ids].sum() * 1e4 + 0.1).add(np.arange(200) % 5, axis=0)
    write_table(Path("array.tsv"), array.reset_index())
    write_table(Path("one.tsv"), array[["S0300"]].reset_index())
    transform_matrix(lambda matrix: matrix.drop(columns=validation_ids))
    two_matrices = {"matrices": [str(MATRIX), "array.tsv"]}
    with pytest.raises(InputError, match=r"validation_a is on another scale.*scaling: cohort"):
        load_project(build_recipe_config("robust", **two_matrices), Path())
    with pytest.raises(InputError, match="not on the model's scale"):
        predict(unscaled, [Path("array.tsv")])
    tpm = (counts["S0300"] / read_tsv(ANNOTATION).set_index("gene")["length"]).to_frame("S0300")
    write_table(Path("tpm.tsv"), (tpm / tpm.sum() * 1e6).reset_index())
    with pytest.raises(InputError, match="not on the model's scale"):
        predict(unscaled, [Path("tpm.tsv")])
    assert predict(unscaled, [Path("array.tsv")], any_scale=True)["group"].isna().all()
    assert (
        "another scale"
        in load_project(build_recipe_config("robust", scaling="none", **two_matrices), Path()).warnings[-1]
    )
    plan, _, model = fit_recipe("robust", scaling="cohort", **two_matrices)
    assert compute_external_c_index(plan) > 0.68
    assert 0.35 < (predict(model, [Path("array.tsv")])["group"] == "high").mean() < 0.65
    with pytest.raises(InputError, match="needs 10 samples"):
        predict(model, [Path("one.tsv")])


def test_pairs_reject_counts_without_lengths_and_z_scores(gene_project):
    with pytest.raises(InputError, match="only with gene lengths"):
        load_project(build_recipe_config("pathway-pairs", expression={}), Path())
    transform_matrix(lambda counts: counts.sub(counts.mean(axis=1), axis=0).div(counts.std(axis=1), axis=0))
    with pytest.raises(InputError, match="z-scores"):
        load_project(build_recipe_config("pathway-pairs"), Path())


@pytest.mark.config_key("gene_list", "steps.genes")
def test_gene_list_ids_are_mapped_to_symbols_and_limit_candidates(gene_project):
    annotation = read_tsv(ANNOTATION)
    write_table(ANNOTATION, annotation.assign(id=[f"ENSG{index}" for index in annotation.index]))
    true_genes = annotation.query("planted")["gene"]
    model = fit_recipe("immune-genes", gene_list=[f"ENSG{index}.7" for index in true_genes.index])[2]
    assert set(model.input_names) <= set(true_genes)


@pytest.mark.config_key("restrict_to")
def test_restrict_to_is_suggested_and_limits_candidates(gene_project):
    counts = read_tsv(MATRIX)
    write_table(Path("panel.tsv"), counts[::2].filter(regex="gene|S04"))
    write_table(MATRIX, counts.drop(columns="S0400"))
    two_matrices = {"matrices": [str(MATRIX), "panel.tsv"], "clinical": {"discovery": "a.tsv", "panel": "b.tsv"}}
    clinical = read_tsv("config/clinical.tsv")
    write_table(Path("a.tsv"), clinical[:200])
    write_table(Path("b.tsv"), clinical[399:400])
    assert (
        "give its matrix, the one-sample input, as `restrict_to`"
        in load_project(build_recipe_config("robust", **two_matrices), Path()).warnings[-1]
    )
    assert {gene.name for gene in fit_recipe("robust", restrict_to="panel.tsv", **two_matrices)[2].features} == set(
        counts["gene"][::2]
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"steps": {"differential": {"by": "TP53"}}}, "no column TP53 or TP53_mut"),
        ({"steps": {"differential": {"by": "stage"}}}, "has the values I, II, III, IV"),
        ({"gene_list": ["NOPE"]}, "none of its genes"),
        ({"scaling": "cohort"}, "pairs need none"),
        ({"adjust_for": ["weight"]}, "adjust_for: weight"),
        ({"endpoints": {"relapse": {"time": "rfs", "event": "relapsed"}}}, "endpoints.relapse"),
    ],
)
def test_missing_recipe_input_raises_error_before_any_job(gene_project, changes, message):
    with pytest.raises(InputError, match=message):
        load_project(build_recipe_config("mutation-pairs", **changes), Path())


def test_recipe_with_best_cross_validated_c_index_is_chosen(gene_project):
    null_genes = read_tsv(ANNOTATION).query("not planted")["gene"].tolist()
    plan, null_fits = in_process.run_fits(build_recipe_config("robust", folds=3, restrict_to=null_genes))
    rows = pd.DataFrame(
        compare_recipes(plan.training_samples, {"null": null_fits, "signal": fit_recipe("robust", folds=3)[1]})
    )
    assert rows["chosen"].tolist() == [False, True]
    assert rows["difference_estimate"][0] == pytest.approx(-rows["estimate"].diff()[1])


@pytest.mark.parametrize("recipe", ["robust", "region-pairs"])
def test_recipe_finds_true_regions_and_scores_calls_restricted_to_panel(tmp_path, monkeypatch, recipe):
    monkeypatch.chdir(tmp_path)
    simulate_project(Path(), replace(DESIGN, discovery=120, validation=60, cpgs=3000, signal=1.6))
    plan, _, model = fit_recipe(recipe, steps={"ridge": {"max_features": 12}} if recipe == "robust" else {})
    assert compute_external_c_index(plan) > 0.68
    assert model.has_pairs or len(model.features) == 12
    calls = next(
        Path(path) for source in list(plan.project.sources.values())[120:] for path in source.files if ".cov" in path
    )
    table = pd.read_csv(calls, sep="\t", header=None)
    row_masks = [table[0].eq(region.chrom) & table[1].between(region.start + 1, region.end) for region in model.inputs]
    table[np.any(row_masks, axis=0)].to_csv("panel.cov", sep="\t", header=False, index=False)
    genome_score, panel_score = predict(model, [calls, Path("panel.cov")])["score"]
    assert genome_score == panel_score
