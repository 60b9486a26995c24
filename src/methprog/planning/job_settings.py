"""The settings of each job, as its rule passes them. Those of the biology jobs are in biology_plan.py."""

import json
from collections.abc import Callable
from typing import Any

from methprog.config.base import ConfigSection
from methprog.planning import fit_settings, import_settings, read_settings, screen_settings
from methprog.planning.plan import Plan

# Job name: a function of the plan and the job's wildcards. A screen job's builder also serves its `_tiles` variant.
CONFIG_BUILDERS: dict[str, Callable[[Plan, Any], ConfigSection]] = {
    "simulate_example": import_settings.build_example_config,
    "index_reference": import_settings.build_index_config,
    "import_calls": import_settings.build_batch_import_config,
    "import_matrices": import_settings.build_batch_import_config,
    "import_expression": import_settings.build_expression_import_config,
    "check_quality": import_settings.build_quality_config,
    "trim_reads": read_settings.build_trim_reads_config,
    "split_reads": read_settings.build_lane_part_config,
    "align_builtin": read_settings.build_lane_part_config,
    "prepare_alignments": read_settings.build_prepare_alignments_config,
    "order_by_name": read_settings.build_order_by_name_config,
    "prepare_methyldackel_input": read_settings.build_methyldackel_input_config,
    "store_reads": read_settings.build_store_reads_config,
    "plan_fits": screen_settings.build_plan_fits_config,
    "screen_shard": screen_settings.build_screen_shard_config,
    "merge_hits": screen_settings.build_merge_hits_config,
    "measure_shard": screen_settings.build_measure_shard_config,
    "tabulate_screen": screen_settings.build_tabulate_screen_config,
    "plan_splits": screen_settings.build_plan_splits_config,
    "match_hits": screen_settings.build_match_hits_config,
    "count_confirmed": screen_settings.build_count_confirmed_config,
    "find_components": screen_settings.build_methylation_components_config,
    "find_components_expression": fit_settings.build_gene_components_config,
    "select_features": fit_settings.build_fit_config,
    "choose_recipe": fit_settings.build_recipe_choice_config,
    "adopt_model": fit_settings.build_adopt_config,
    "score_samples": fit_settings.build_score_config,
    "find_subtypes": fit_settings.build_subtypes_config,
    "validate": fit_settings.build_validate_config,
}


def build_job_config(plan: Plan, job_name: str, wildcards: Any) -> Any:
    """Return the `config` argument of the job `job_name` that has `wildcards`."""
    return CONFIG_BUILDERS[job_name](plan, wildcards)


def serialise_job_config(config: ConfigSection) -> str:
    """Return `config` as the JSON that a job reads from standard input."""
    return json.dumps(config.to_dict(), separators=(",", ":"))


def serialise_job_settings(plan: Plan, job_name: str) -> Callable[[Any], str]:
    """Return a function of wildcards for a rule's `params`. Snakemake would parse a string's braces as wildcards."""
    build_config = CONFIG_BUILDERS[job_name]
    return lambda wildcards: serialise_job_config(build_config(plan, wildcards))
