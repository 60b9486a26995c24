"""The workflow's jobs, called in one process, for studies in which Snakemake's start-up would take most of the time.

Each function works on the project in the current directory, and writes its intermediate files there.
"""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from methprog.cli.job import parse_job_config
from methprog.io.files import read_json
from methprog.jobs.registry import load_job
from methprog.planning.job_settings import serialise_job_settings
from methprog.planning.plan import TRAINING, Plan
from methprog.project.inputs import load_project
from methprog.signature.model import Model
from methprog.signature.resampling import FULL_FIT

PLAN = Path("plan.json")
FEATURES = Path("features.npz")


def get_manifest_path(role: str = TRAINING) -> Path:
    return Path(f"{role}.json")


def run_job(plan: Plan, job_name: str, *paths: Any, **wildcards: object) -> None:
    """Run `job_name` on `paths`, with the settings that its rule would pass for `wildcards`."""
    job = load_job(job_name)
    serialise_settings = serialise_job_settings(plan, job_name.removesuffix("_tiles"))
    job(parse_job_config(job, serialise_settings(SimpleNamespace(shard=0, **wildcards))), *paths)


def import_role(plan: Plan, role: str) -> None:
    """Import the samples of `role`, and write their manifest."""
    if not plan.capabilities.uses_store:
        run_job(plan, "import_expression", Path(f"{role}.npz"), get_manifest_path(role), role=role)
        return
    batches = plan.import_batches[role]
    if plan.capabilities.has_read_counts:
        index_record = Path("index.json")
        run_job(plan, "index_reference", index_record)
        for batch in batches:
            run_job(plan, "import_calls", index_record, Path(batch), role=role, batch=batch)
    else:
        for batch in batches:
            run_job(plan, "import_matrices", Path(batch), role=role, batch=batch)
    run_job(plan, "check_quality", list(map(Path, batches)), get_manifest_path(role), role=role)


def screen_genome(plan: Plan) -> None:
    """Run the genome-wide screen as one shard, and write FEATURES."""
    manifest = get_manifest_path()
    hits = Path("hits.npz")
    candidates = Path("candidates.npz")
    run_job(plan, plan.get_screen_job_name("screen_shard", None), [manifest], PLAN, hits)
    merge_outputs = (candidates, Path("counts.json"), Path("pmcs.tsv"))
    run_job(plan, plan.get_screen_job_name("merge_hits", None), manifest, PLAN, [hits], *merge_outputs)
    run_job(plan, "measure_shard", [manifest], PLAN, candidates, FEATURES)


def run_fits(config: dict) -> tuple[Plan, list[dict]]:
    """Return the plan of `config`, as read from YAML, and the fit.json of its full fit and of each fold."""
    plan = Plan(load_project(config, Path(), check_files=False))
    for role in plan.cohorts_by_role:
        import_role(plan, role)
    run_job(plan, "plan_fits", get_manifest_path(), PLAN)
    if plan.capabilities.uses_store:
        screen_genome(plan)
    fit_names = [name for name in plan.fit_names if not name.startswith("centre")]
    for name in fit_names:
        run_job(plan, "select_features", get_manifest_path(), PLAN, [FEATURES], Path(name), fit=name)
    return plan, [read_json(Path(name)) for name in fit_names]


def compute_frozen_scores(plan: Plan, role: str) -> pd.Series:
    """Return the full fit's score by sample id for the samples of `role`, or NaN if it gave no model."""
    levels_path = Path("levels.npz")
    run_job(plan, "score_samples", get_manifest_path(role), Path(FULL_FIT), levels_path)
    model_content = read_json(Path(FULL_FIT))["model"]
    with np.load(levels_path) as arrays:
        if not model_content:
            return pd.Series(np.nan, arrays["samples"])
        scores = Model.from_json(model_content).scorer.score_samples(arrays["levels"])["score"]
        return pd.Series(scores.to_numpy(), arrays["samples"])
