"""Adjustments to Snakemake that depend on the targets and the executor, which are unknown while a Snakefile is parsed.

`onstart` comes too late, after the DAG is built and locked, and is ignored in a module. So `Workflow._prepare_dag` is
wrapped instead. tests/workflow/test_faults.py fails if Snakemake changes these private names.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from methprog.planning import locks, slurm
from methprog.planning.memory import get_memory_limit_mb
from methprog.planning.plan import Plan
from methprog.project.publishing import REPORT, protect_existing_files


def install_hooks(workflow: Any, plan: Plan) -> None:
    """Add target aliases, lock recovery, the memory limit and SLURM status checks to Snakemake's `workflow`."""
    if not workflow.is_main_process:
        return
    target_aliases = plan.target_aliases
    prepare_dag = workflow._prepare_dag
    execute = workflow.execute
    is_first_module = "_prepare_dag" not in vars(workflow)

    def prepare_adjusted_dag(*arguments: Any, **options: Any) -> None:
        _replace_aliases(workflow, target_aliases)
        runs_jobs = workflow.executor_plugin is not None and not workflow.dryrun
        if runs_jobs and not workflow.touch:
            protect_existing_files(plan.results, [plan.results / REPORT, *plan.report_prerequisites])
        if not (runs_jobs and is_first_module):
            prepare_dag(*arguments, **options)
            return
        executor = _get_executor_kind(workflow)
        owner = locks.describe_current_process(executor)
        os.environ[locks.RUN_ID_VARIABLE] = owner.run_id
        if executor == "local" and workflow.global_resources.get("mem_mb").value is None:
            # Snakemake lowers a larger request to this limit, so such a job runs alone.
            workflow.global_resources["mem_mb"] = get_memory_limit_mb()
        if workflow.executor_plugin.name == "slurm":
            slurm.configure_status_checks(workflow.executor_plugin.executor, workflow.executor_settings)
        _remove_locks_of_killed_runs(workflow)
        prepare_dag(*arguments, **options)
        write_locks = workflow.persistence._write_locks
        workflow.persistence._write_locks = lambda kind, paths: write_locks(kind, [owner.to_lock_line(), *paths])

    def execute_and_check_targets(*arguments: Any, **options: Any) -> Any:
        targets = workflow.dag_settings.targets
        result = execute(*arguments, **options)
        for target in () if workflow.dryrun else targets:
            if resolve_target(target, target_aliases) != target and not Path(target).exists():
                logger.warning(f"There is no {target}: the job that would write it succeeded without such a result.")
        return result

    workflow._prepare_dag = prepare_adjusted_dag
    workflow.execute = execute_and_check_targets


def _get_executor_kind(workflow: Any) -> str:
    if workflow.local_exec:
        return "local"
    default_resources = workflow.resource_settings.default_resources or ()
    is_local_cluster = {"cluster", "clusters", "slurm_cluster"}.isdisjoint(default_resources)
    return "slurm" if workflow.executor_plugin.name == "slurm" and is_local_cluster else "other"


def _remove_locks_of_killed_runs(workflow: Any) -> None:
    for owner, reason in locks.remove_stale_locks(Path()).items():
        description = f"the lock of Snakemake process {owner.pid} on {owner.host}"
        if reason:
            logger.warning(f"Keeping {description}: {reason}.")
        else:
            logger.info(f"Removed {description}, which has ended.")
            workflow.dag_settings.force_incomplete = True


def _replace_aliases(workflow: Any, target_aliases: Mapping[Path, Path]) -> None:
    settings = workflow.dag_settings
    for name in ("targets", "forcerun", "until", "omit_from"):
        targets = getattr(settings, name)
        setattr(settings, name, frozenset(resolve_target(target, target_aliases) for target in targets))


def resolve_target(target: str, target_aliases: Mapping[Path, Path]) -> str:
    """Return the rule output that represents `target`, or `target` itself if it has no alias."""
    path = Path(target).resolve()
    for alias, output in target_aliases.items():
        if path.is_relative_to(alias.resolve()):
            return str(output)
    return target
