"""The name of each job that a rule can call. Modules are imported on demand, so that a job starts quickly."""

import importlib
from collections.abc import Callable

# Job name: its module in this package, and its function. A job has the name of its rule; where a rule chooses between
# jobs, the alternatives have a suffix.
JOBS = {
    "plan_splits": "confirm:plan_splits",
    "match_hits": "confirm:match_hits",
    "count_confirmed": "confirm:count_confirmed",
    "find_components": "confirm:find_components",
    "compare_shard": "dmrs:compare_shard",
    "list_regions": "dmrs:list_regions",
    "write_tracks": "dmrs:write_tracks",
    "simulate_example": "example:simulate_example",
    "score_microenvironment": "explain_expression:score_microenvironment",
    "run_gsea": "explain_expression:run_gsea",
    "explain_expression": "explain_expression:explain_expression",
    "place_references": "explain_methylation:build_annotation",
    "deconvolve": "explain_methylation:deconvolve_samples",
    "find_motifs": "explain_methylation:find_motifs",
    "explain_methylation": "explain_methylation:explain_methylation",
    "list_chromosomes": "export:list_chromosomes",
    "export_chromosome": "export:export_chromosome",
    "find_components_expression": "expression:find_components",
    "find_subtypes": "expression:find_subtypes",
    "select_features": "fit:select_features",
    "adopt_model": "fit:adopt_model",
    "score_samples": "fit:score_samples",
    "import_expression": "imports:import_profiles",
    "index_reference": "imports:index_reference",
    "import_calls": "imports:import_calls",
    "import_matrices": "imports:import_matrices",
    "publish_model": "publish:publish_model",
    "check_quality": "quality:check_quality",
    "prepare_genome": "reads:prepare_genome",
    "index_builtin": "reads:index_builtin",
    "trim_reads": "reads:trim_reads",
    "split_reads": "reads:split_reads",
    "align_builtin": "reads:align_builtin",
    "prepare_alignments": "reads:prepare_alignments",
    "order_by_name": "reads:order_by_name",
    "prepare_methyldackel_input": "reads:prepare_methyldackel_input",
    "store_reads": "reads:store_reads",
    "choose_recipe": "recipe_choice:choose_recipe",
    "write_report": "report:write_report",
    "multiqc": "report:write_multiqc",
    "group_patients": "risk_groups:group_patients",
    "plan_fits": "screen:plan_fits",
    "screen_shard": "screen:screen_shard",
    "merge_hits": "screen:merge_hits",
    "measure_shard": "screen:measure_shard",
    "tabulate_screen": "screen:tabulate_screen",
    "skip_screen": "screen:skip_screen",
    "skip_biology": "skip:skip_biology",
    "skip_tracks": "skip:skip_tracks",
    "screen_shard_tiles": "tiles:screen_shard",
    "merge_hits_tiles": "tiles:merge_hits",
    "tabulate_screen_tiles": "tiles:tabulate_screen",
    "validate": "validate:validate_score",
}


def load_job(name: str) -> Callable[..., None]:
    """Import and return the function of the job `name`."""
    module_name, _, function_name = JOBS[name].partition(":")
    return getattr(importlib.import_module(f"methprog.jobs.{module_name}"), function_name)
