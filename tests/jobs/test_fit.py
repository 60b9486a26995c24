"""The effect of each config key on the fit jobs, run in process. All data are simulated."""

from pathlib import Path

import in_process
import numpy as np
import pytest
from matrix_projects import simulate_prognostic_cpgs, simulate_prognostic_genes, write_project
from pytest import approx

from methprog.errors import InputError
from methprog.io.files import read_json
from methprog.planning.plan import OTHERS, Plan
from methprog.project.inputs import load_project
from methprog.signature.model import Model
from methprog.signature.resampling import FitPlan

GENES, OUTCOME = simulate_prognostic_genes()
CPGS, _ = simulate_prognostic_cpgs()
PMS = {"recipe": "pms", "steps": {"forest": {"trees": 20}, "lasso": {"repeats": 1}}}


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gene_config():
    groups = {f"{gene}_high": (GENES[gene] > 8).to_numpy(int) for gene in ("G00", "G03")}
    return write_project(GENES, OUTCOME, "expression", marker=GENES["G00"].to_numpy(), **groups)


@pytest.fixture
def array_config():
    return write_project(CPGS, OUTCOME, "array")


def run_full_fit(config):
    return in_process.run_fits(config)[1][0]


def fit_model(config):
    return Model.from_json(run_full_fit(config)["model"])


@pytest.mark.config_key("assay", "features", "recipe")
def test_assay_features_and_recipe_decide_feature_type(array_config):
    def get_feature_types(config):
        return {feature.type for feature in fit_model(config).features}

    assert get_feature_types(array_config) == {"cpg"}
    assert get_feature_types(array_config | {"features": "regions"}) == {"region"}
    assert get_feature_types(array_config | {"recipe": "region-pairs", "steps": {"lasso": {"repeats": 1}}}) == {"pair"}
    assert get_feature_types(write_project(GENES, OUTCOME, "expression")) == {"gene"}


@pytest.mark.config_key("genome_build")
def test_genome_build_is_stored_and_must_match_when_scoring(array_config):
    assert fit_model(array_config | {"genome_build": "hg19"}).genome["build"] == "hg19"
    plan = Plan(load_project(array_config | {"genome_build": "hg38"}, Path(), check_files=False))
    with pytest.raises(InputError, match="genome build hg19, but these data are hg38"):
        in_process.compute_frozen_scores(plan, OTHERS)


@pytest.mark.config_key("model")
def test_frozen_model_replaces_fit(gene_config):
    Path("weights.tsv").write_text("gene\tweight\nG07\t2\n")
    plan = Plan(load_project(gene_config | {"model": "weights.tsv"}, Path(), check_files=False))
    in_process.import_role(plan, OTHERS)
    in_process.run_job(plan, "adopt_model", Path("full"))
    assert in_process.compute_frozen_scores(plan, OTHERS).to_numpy() == approx(2 * GENES["G07"].to_numpy())


@pytest.mark.config_key("seed")
def test_seed_decides_fit(gene_config):
    weights = [fit_model(gene_config | {"seed": seed}).scorer.weights.tolist() for seed in (1, 1, 2)]
    assert weights[0] == weights[1] != weights[2]


@pytest.mark.config_key("adjust_for")
def test_adjusting_for_gene_shrinks_its_coefficient(gene_config):
    unadjusted, adjusted = (fit_model(gene_config | {"adjust_for": names}) for names in ([], ["marker"]))
    assert adjusted.input_names[0] == unadjusted.input_names[0] == "G00"
    assert abs(adjusted.scorer.weights[0]) < unadjusted.scorer.weights[0] / 2
    assert adjusted.provenance["adjust_for"] == ["marker"]


@pytest.mark.config_key("expression.min_present")
@pytest.mark.parametrize(("min_present", "is_candidate"), [(0.8, False), (0.6, True)])
def test_gene_needs_values_in_minimum_fraction(min_present, is_candidate):
    config = write_project(GENES.assign(G00=GENES["G00"][40:]), OUTCOME, "expression")
    config["expression"]["min_present"] = min_present
    assert ("G00" in fit_model(config).input_names) == is_candidate


@pytest.mark.config_key("engines.lasso")
def test_glmnet_engine_solves_lasso(gene_config, monkeypatch):
    pytest.importorskip("glmnet")
    from methprog.survival import glmnet_engine

    calls = []
    solve_path = glmnet_engine.solve_glmnet_path

    def record_call(*arguments, **options):
        calls.append(arguments)
        return solve_path(*arguments, **options)

    monkeypatch.setattr(glmnet_engine, "solve_glmnet_path", record_call)
    expected = fit_model(gene_config | PMS)
    assert not calls
    actual = fit_model(gene_config | PMS | {"engines": {"lasso": "glmnet"}})
    assert calls
    assert actual.scorer.weights == approx(expected.scorer.weights, abs=0.01)
    assert actual.provenance["lasso_engine"] == "glmnet"


@pytest.mark.config_key("resampling.folds", "resampling.permutations")
def test_resampling_decides_fold_and_permutation_counts(gene_config):
    fits = in_process.run_fits(gene_config | {"resampling": {"folds": 3, "permutations": 4}})[1]
    assert [len(fit["held_out"]["sample"]) for fit in fits] == [0, 40, 40, 40]
    assert len(fits[0]["chance"]["null"]["genes"]) == 4


@pytest.mark.config_key("resampling.splits")
def test_splits_decide_random_split_count(array_config):
    plan = Plan(load_project(array_config | PMS | {"resampling": {"splits": 2}}, Path(), check_files=False))
    for role in plan.cohorts_by_role:
        in_process.import_role(plan, role)
    in_process.run_job(plan, "plan_splits", list(map(in_process.get_manifest_path, plan.cohorts_by_role)), Path("s"))
    assert len(FitPlan.from_file(Path("s")).fits) == 2 * (1 + 2)


@pytest.mark.config_key("follow_up.min_months", "steps.eligibility.min_follow_up_months")
@pytest.mark.parametrize(
    "changes",
    [
        {"follow_up": {"min_months": 6}},
        PMS | {"steps": PMS["steps"] | {"eligibility": {"min_follow_up_months": 6}}},
    ],
)
def test_short_follow_up_does_not_train(gene_config, changes):
    eligible_count = np.sum(OUTCOME.time[:120] >= 0.5)
    assert fit_model(gene_config | changes).provenance["training_samples"] == eligible_count < 120


def build_subtype_config(gene_config, **steps):
    default_steps = {"differential": {"by": "G00_high"}, "lasso": {"repeats": 1}}
    return gene_config | {"recipe": "subtype-genes", "steps": default_steps | steps}


@pytest.mark.config_key("steps.split.training")
@pytest.mark.parametrize(("fraction", "expected_count"), [(1, 120), (0.5, 60)])
def test_split_holds_out_discovery_patients(gene_config, fraction, expected_count):
    model = fit_model(build_subtype_config(gene_config, split={"training": fraction}))
    assert model.provenance["training_samples"] == approx(expected_count, abs=1)


@pytest.mark.config_key("steps.differential.by")
@pytest.mark.parametrize("gene", ["G00", "G03"])
def test_differential_compares_groups_of_named_column(gene_config, gene):
    config = build_subtype_config(gene_config, differential={"by": f"{gene}_high"})
    table = run_full_fit(config)["differential"]["genes"]
    assert table["gene"][np.argmin(table["p_value"])] == gene


@pytest.mark.config_key("steps.subtypes.ranks", "steps.subtypes.runs", "steps.subtypes.max_genes")
def test_subtype_settings_decide_ranks_genes_and_consensus_resolution(gene_config):
    config = build_subtype_config(gene_config, subtypes={"ranks": [3, 4], "runs": 2, "max_genes": 5})
    plan, _ = in_process.run_fits(config)
    manifests = list(map(in_process.get_manifest_path, plan.cohorts_by_role))
    in_process.run_job(plan, "find_subtypes", manifests, in_process.PLAN, Path("full"), Path("subtypes.json"))
    subtypes = read_json(Path("subtypes.json"))
    assert list(subtypes["cophenetic"]) == ["3", "4"]
    assert subtypes["genes"] == 5
    assert set(np.unique(subtypes["agreement"])) == {0, 0.5, 1}
