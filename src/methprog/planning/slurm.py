"""Queries of a SLURM cluster, and job status checks that suit its configuration."""

import os
import subprocess
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

QUERY_TIMEOUT_SECONDS = 60
POLLS_PER_JOB_AGE = 3


def run_slurm_query(*command: str) -> list[str] | None:
    """Return the lines that `command` prints, or None if it fails."""
    # SQUEUE_PARTITION and the like would hide jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        process = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=QUERY_TIMEOUT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return process.stdout.splitlines()


def read_cluster_config() -> dict[str, str]:
    """Return the controller's parameters, or an empty mapping if it cannot be reached."""
    pairs = (line.partition("=") for line in run_slurm_query("scontrol", "show", "config") or [])
    return {name.strip(): value.strip() for name, _, value in pairs}


def list_unfinished_jobs(uid: int, project_directory: Path) -> dict[str, bool] | None:
    """Return, by id, whether each unfinished job of `uid` runs a rule in `project_directory`. None if squeue fails."""
    lines = run_slurm_query("squeue", "--all", "--noheader", f"--user={uid}", "--format=%A|%.5k|%Z")
    if lines is None:
        return None
    rows = (line.split("|", 2) for line in lines)
    return {
        job_id: comment == "rule_" and Path(directory).resolve() == project_directory.resolve()
        for job_id, comment, directory in rows
    }


def has_accounting() -> bool:
    """Return whether sacct works with the options that the plugin gives it. The plugin only checks that it exists."""
    return run_slurm_query("sacct", "-X", "--clusters", "all", "--noheader", "--name", "methprog") is not None


def configure_status_checks(executor_class: Any, executor_settings: Any) -> None:
    """Keep the default, sacct, where accounting exists. Otherwise poll squeue, and never wait for a lost job."""
    _keep_unreported_jobs(executor_class)
    if executor_settings.status_command != "squeue" and has_accounting():
        return
    executor_settings.status_command = "squeue"
    # A finished job stays in the queue for MinJobAge seconds; 0 means indefinitely.
    if not (min_job_age := int(read_cluster_config().get("MinJobAge", "300").split()[0])):
        min_job_age = 3600
    max_interval = max(min_job_age // POLLS_PER_JOB_AGE, 1)
    # With a longer interval, the plugin switches to sacct.
    executor_settings.init_seconds_before_status_checks = min(
        executor_settings.init_seconds_before_status_checks, min_job_age // POLLS_PER_JOB_AGE
    )
    check_active_jobs = executor_class.check_active_jobs

    async def check_queued_jobs(executor: Any, active_jobs: list[Any]) -> AsyncIterator[Any]:
        pending_jobs = [job async for job in check_active_jobs(executor, active_jobs)]
        executor.next_seconds_between_status_checks = max(
            min(executor.next_seconds_between_status_checks, max_interval), 1
        )
        command = ("squeue", "--all", "--noheader", "--states=all", f"--name={executor.run_uuid}", "--format=%i")
        queued_ids = run_slurm_query(*command) if pending_jobs else None
        for job in pending_jobs:
            if queued_ids is None or job.external_jobid in queued_ids or not job.external_jobid.isdigit():
                yield job
            else:  # its outputs may be partial, so it cannot count as a success
                executor.report_job_error(job, msg=f"SLURM job {job.external_jobid} left the queue with no status. ")

    executor_class.check_active_jobs = check_queued_jobs


def _keep_unreported_jobs(executor_class: Any) -> None:
    """If a status query fails, the plugin neither reports nor yields its jobs, and Snakemake waits for them forever."""
    check_active_jobs = executor_class.check_active_jobs
    reported_ids: set[str] = set()

    def record_calls(report: Callable[..., None]) -> Callable[..., None]:
        def record_reported_job(executor: Any, job: Any, *arguments: Any, **options: Any) -> None:
            reported_ids.add(job.external_jobid)
            report(executor, job, *arguments, **options)

        return record_reported_job

    async def check_all_jobs(executor: Any, active_jobs: list[Any]) -> AsyncIterator[Any]:
        reported_ids.clear()
        async for _ in check_active_jobs(executor, active_jobs):
            pass
        for job in active_jobs:
            if job.external_jobid not in reported_ids:
                yield job

    executor_class.report_job_success = record_calls(executor_class.report_job_success)
    executor_class.report_job_error = record_calls(executor_class.report_job_error)
    executor_class.check_active_jobs = check_all_jobs
