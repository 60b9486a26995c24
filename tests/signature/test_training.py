"""`train_model`, as a library user calls it. All data are simulated."""

from pathlib import Path

import in_process
import numpy as np
import pandas as pd
import pytest
from matrix_projects import score_matrix, simulate_prognostic_cpgs, simulate_prognostic_genes, write_project
from pytest import approx
from support import build_config, draw_outcome

from methprog.config.loading import load_recipe, load_recipes
from methprog.config.steps import CutoffStep, MergeStep
from methprog.errors import InputError, NotEstimableError
from methprog.features.matrix import FeatureMatrix
from methprog.signature.model import Model
from methprog.signature.selection import Selection
from methprog.signature.training import fit_signature, train_model
from methprog.survival.cox import fit_cox
from methprog.survival.outcome import Outcome

GENES, OUTCOME = simulate_prognostic_genes()
CPGS, _ = simulate_prognostic_cpgs()
GROUPS = GENES.iloc[:, :3].sum(axis=1) > 24
TRUE_SCORES = GENES.iloc[:, :6] @ [1, 1, 1, -1, -1, -1]
TRAINING_COUNT = 120
FAST_STEPS = {
    "pms": {"forest": {"trees": 50}, "lasso": {"repeats": 2}},
    "robust": {"ridge": {"max_features": 10}},
    "pathway-pairs": {"lasso": {"repeats": 2}},
    "region-pairs": {"lasso": {"repeats": 2}},
    "subtype-genes": {"lasso": {"repeats": 2}, "differential": {"by": "group"}},
    "immune-genes": {"lasso": {"repeats": 2}},
    "mutation-pairs": {"lasso": {"repeats": 2}, "differential": {"by": "group"}},
}


def load_fast_recipe(name):
    return load_recipes(build_config(recipe=name, steps=FAST_STEPS[name]))[0]


@pytest.mark.parametrize(
    ("assay", "recipe_name"),
    [("array", name) for name in ("pms", "robust", "region-pairs")]
    + [("expression", name) for name in FAST_STEPS if name != "region-pairs"],
)
def test_library_model_equals_workflow_model_and_scores_held_out_samples(tmp_path, monkeypatch, assay, recipe_name):
    monkeypatch.chdir(tmp_path)
    values = CPGS if assay == "array" else GENES
    outcome = Outcome(np.where(np.arange(len(values)) == 3, 0.05, OUTCOME.time), OUTCOME.event)  # ineligible for pms
    config = write_project(values, outcome, assay, group=GROUPS.to_numpy(int))
    plan, fits = in_process.run_fits(config | {"recipe": recipe_name, "steps": FAST_STEPS[recipe_name]})
    expected = Model.from_json(fits[0]["model"])
    training_ids = plan.training_samples["sample"]  # a recipe may hold out some discovery samples
    files_before = set(Path().iterdir())

    matrix = FeatureMatrix.from_cpgs(values) if assay == "array" else FeatureMatrix.from_genes(values, groups=GROUPS)
    recipe = load_fast_recipe(recipe_name).remove_steps(MergeStep)
    model = train_model(matrix.select_samples(training_ids), outcome[values.index.isin(training_ids)], recipe).model

    assert set(Path().iterdir()) == files_before
    assert model.features == expected.features
    assert model.scorer.weights == approx(expected.scorer.weights)
    assert model.scorer.cutoff == approx(expected.scorer.cutoff)
    assert model.scorer.baseline_survival == approx(expected.scorer.baseline_survival)
    assert model.provenance["training_samples"] == expected.provenance["training_samples"]
    assert list(model.provenance["recipe"]) == ["name", "source", "steps"]
    held_out_ids = values.index[TRAINING_COUNT:]
    scores = model.score_features(matrix.select_samples(held_out_ids))["score"]
    assert scores.corr(TRUE_SCORES[held_out_ids]) > 0.7
    model.save(Path("model.json"))
    options = {} if assay == "array" else {"scale": "log"}
    table = values.loc[held_out_ids].T
    predictions = score_matrix(Model.load(Path("model.json")), table, tmp_path, **options)["score"].dropna()
    assert len(predictions) > 30
    assert predictions.to_numpy() == approx(scores[predictions.index].to_numpy())


def test_unapplied_merge_raises_error():
    with pytest.raises(InputError, match=r"step merge.*remove_steps\(MergeStep\)"):
        train_model(FeatureMatrix.from_cpgs(CPGS), OUTCOME, load_recipe("pms"))


def test_gene_recipe_on_cpgs_raises_error():
    with pytest.raises(InputError, match="is for genes"):
        train_model(FeatureMatrix.from_cpgs(CPGS), OUTCOME, load_recipe("immune-genes"))


@pytest.mark.parametrize("recipe_name", ["pms", "robust"])
def test_cpgs_on_sex_chromosome_or_with_many_missing_levels_are_not_candidates(recipe_name):
    levels = CPGS.set_axis([("chrX", 100), *CPGS.columns[1:]], axis=1)
    levels.iloc[:40, 1] = np.nan
    recipe = load_fast_recipe(recipe_name).remove_steps(MergeStep)
    result = train_model(FeatureMatrix.from_cpgs(levels), OUTCOME, recipe)
    assert [row["features"] for row in result.funnel[:2]] == [39, 38]
    assert {"chrX:100", "chr1:200"}.isdisjoint(result.model.input_names)


def test_noise_gives_failure_reason_and_funnel():
    outcome = draw_outcome(np.zeros(len(CPGS)), np.random.default_rng(0))
    result = train_model(FeatureMatrix.from_cpgs(CPGS), outcome, load_recipe("pms").remove_steps(MergeStep))
    assert result.model is None
    assert result.failure_reason.startswith("No feature is left")
    assert result.funnel[-1]["features"] == 0


def test_arguments_of_other_length_raise_error():
    with pytest.raises(InputError) as error:
        train_model(FeatureMatrix.from_genes(GENES), OUTCOME[:10], load_recipe("robust"), covariates=np.ones(9))
    assert [problem.split(",")[0] for problem in error.value.problems] == [
        "outcome has 10 rows",
        "covariates has 9 rows",
    ]


def test_matrix_without_model_features_raises_error():
    model = train_model(FeatureMatrix.from_genes(GENES), OUTCOME, load_fast_recipe("robust")).model
    with pytest.raises(InputError, match="none of the features"):
        model.score_features(FeatureMatrix.from_cpgs(CPGS))


def train_with_cutoff(**settings):
    recipe = load_fast_recipe("robust").replace_step(CutoffStep(**settings))
    return train_model(FeatureMatrix.from_genes(GENES), OUTCOME, recipe).model


def compute_high_risk_fraction(**settings):
    return (train_with_cutoff(**settings).score_features(FeatureMatrix.from_genes(GENES))["group"] == "high").mean()


@pytest.mark.config_key("steps.cutoff.method", "steps.cutoff.min_group")
def test_cutoff_method_and_minimum_group_decide_group_sizes():
    assert compute_high_risk_fraction(method="median") == 0.5
    assert abs(compute_high_risk_fraction(min_group=0.1) - 0.5) > 0.03
    assert abs(compute_high_risk_fraction(min_group=0.48) - 0.5) < 0.03


@pytest.mark.config_key("steps.cutoff.years")
def test_later_roc_horizon_enlarges_high_risk_group():
    assert compute_high_risk_fraction(method="roc", years=5) > compute_high_risk_fraction(method="roc", years=0.3)


@pytest.mark.config_key("steps.cutoff.max_missing_weight")
@pytest.mark.parametrize(("max_missing_weight", "is_scored"), [(0.01, False), (0.5, True)])
def test_missing_gene_withholds_score_above_limit(max_missing_weight, is_scored):
    scores = train_with_cutoff(max_missing_weight=max_missing_weight).score_features(
        FeatureMatrix.from_genes(GENES.drop(columns="G00"))
    )
    assert (scores["score"].notna() == is_scored).all()


def build_screened_selection(c_index):
    rng = np.random.default_rng(1)
    values = rng.random((100, len(c_index)))
    outcome = draw_outcome(4 * values[:, 0] - 2, rng)
    features = pd.DataFrame({"c_index": c_index})
    return Selection(features, values, outcome, np.arange(100), applied_steps=frozenset({"screen", "merge"}))


def test_single_candidate_gets_unpenalised_cox_coefficient():
    selection = build_screened_selection([0.7, 0.6])
    signature = fit_signature(selection, load_fast_recipe("pms"), 1, "full")
    assert signature.scorer.weights == fit_cox(selection.values, selection.outcome).coefficients


def test_empty_step_raises_error_and_keeps_funnel():
    selection = build_screened_selection([0.62, 0.4])
    with pytest.raises(NotEstimableError, match=r"filter step \(C > 0.65\).*steps.filter.min_c"):
        fit_signature(selection, load_fast_recipe("pms"), 1, "full")
    assert selection.funnel[-1]["features"] == 0
