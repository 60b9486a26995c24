from types import SimpleNamespace

import pytest

from methprog.cli.job import parse_job_config
from methprog.jobs.registry import load_job
from methprog.planning.job_settings import CONFIG_BUILDERS, build_job_config, serialise_job_settings

TILED_RULES = ("screen_shard", "merge_hits", "tabulate_screen")
JOB_NAMES = sorted(CONFIG_BUILDERS.keys() - {"adopt_model"})


def build_wildcards(plan):
    return SimpleNamespace(
        role="training",
        batch=next(iter(plan.import_batches["training"])),
        sample=plan.reads.by_name["s0"].directory.name,
        lane="0",
        part="0",
        shard="0",
        fit="full",
    )


def serialise_all_jobs(plan):
    return {name: serialise_job_settings(plan, name)(build_wildcards(plan)) for name in JOB_NAMES}


@pytest.mark.parametrize(
    "changes", [{}, {"recipe": "robust"}, {"features": "cpgs", "adjust_for": ["age"], "comparators": {"old": "age"}}]
)
def test_job_parses_settings_that_plan_built(build_plan, changes):
    plan = build_plan(**changes)
    wildcards = build_wildcards(plan)
    for name, serialised_config in serialise_all_jobs(plan).items():
        job = load_job(plan.get_screen_job_name(name, wildcards) if name in TILED_RULES else name)
        assert parse_job_config(job, serialised_config) == build_job_config(plan, name, wildcards), name


@pytest.mark.parametrize(
    ("changes", "expected_jobs"),
    [
        ({"title": "Another"}, set()),
        ({"steps": {"forest": {"trees": 61}}}, {"select_features"}),
        ({"steps": {"merge": {"min_pmcs": 4}}}, {"merge_hits", "match_hits", "tabulate_screen", "select_features"}),
        ({"engines": {"lasso": "glmnet"}}, {"select_features"}),
        ({"engines": {"intervals": "pybedtools"}}, {"merge_hits"}),
        ({"seed": 2}, {"plan_fits", "plan_splits", "select_features", "find_subtypes"}),
        ({"shards": 3}, {"screen_shard", "measure_shard"}),
        ({"reads": {"split_gb": 1e-6}}, {"split_reads", "align_builtin"}),
    ],
)
def test_config_change_alters_settings_of_dependent_jobs_only(build_plan, changes, expected_jobs):
    before = serialise_all_jobs(build_plan())
    after = serialise_all_jobs(build_plan(**changes))
    assert {name for name in before if before[name] != after[name]} == expected_jobs | {"validate"}


def test_lasso_engine_does_not_alter_fit_without_lasso(build_plan):
    before = serialise_all_jobs(build_plan(recipe="robust"))
    after = serialise_all_jobs(build_plan(recipe="robust", engines={"lasso": "glmnet"}))
    assert before["select_features"] == after["select_features"]
