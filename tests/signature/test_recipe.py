import pytest
from support import build_config

from methprog.config.loading import load_recipe
from methprog.config.steps import CutoffStep, FillStep, ForestStep, MergeStep, PairsStep
from methprog.signature.recipe import iter_step_order_problems

PMS = load_recipe("pms")


def test_missing_prerequisite_steps_are_reported():
    assert not list(iter_step_order_problems(PMS, build_config()))
    problems = iter_step_order_problems(PMS.remove_steps(FillStep, ForestStep), build_config())
    assert [problem.split()[1] for problem in problems] == ["lasso", "filter.min_importance"]


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (PMS.remove_steps(MergeStep), "must start with tiles"),
        (PMS.remove_steps(CutoffStep), "must end with"),
        (PMS.replace(steps=(*PMS.steps[:-2], PairsStep(), *PMS.steps[-2:])), "fill must come after pairs"),
        (load_recipe("immune-genes"), "is for genes"),
    ],
)
def test_invalid_methylation_recipe_is_reported(recipe, message):
    (problem,) = iter_step_order_problems(recipe, build_config())
    assert message in problem


def test_single_cpgs_need_no_merge():
    assert not list(iter_step_order_problems(PMS.remove_steps(MergeStep), build_config(features="cpgs")))
