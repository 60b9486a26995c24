"""Status checks, with SLURM's commands mocked."""

import asyncio
from types import SimpleNamespace

import pytest

from methprog.planning import slurm


def create_executor(monkeypatch, *, has_accounting, status_command="sacct", queued_ids=()):
    class Executor:
        run_uuid = "run"
        next_seconds_between_status_checks = 180

        def __init__(self):
            self.settings = SimpleNamespace(status_command=status_command, init_seconds_before_status_checks=40)
            self.failed_ids = []

        async def check_active_jobs(self, active_jobs):
            for job in active_jobs:
                if job.external_jobid == "completed":
                    self.report_job_success(job)
                elif job.external_jobid != "query failed":
                    yield job

        def report_job_success(self, job):
            pass

        def report_job_error(self, job, msg):
            self.failed_ids.append(job.external_jobid)

    outputs = {"sacct": [] if has_accounting else None, "scontrol": ["MinJobAge = 30 sec"], "squeue": queued_ids}
    monkeypatch.setattr(slurm, "run_slurm_query", lambda program, *_: outputs[program])
    executor = Executor()
    slurm.configure_status_checks(Executor, executor.settings)
    return executor


async def list_pending_ids(executor, job_ids):
    jobs = [SimpleNamespace(external_jobid=job_id) for job_id in job_ids]
    return [job.external_jobid async for job in executor.check_active_jobs(jobs)]


def test_job_stays_active_after_failed_status_query(monkeypatch):
    executor = create_executor(monkeypatch, has_accounting=True)
    assert asyncio.run(list_pending_ids(executor, ["completed", "query failed", "1"])) == ["query failed", "1"]


@pytest.mark.parametrize(
    ("has_accounting", "status_command", "expected"),
    [(True, "sacct", "sacct"), (False, "sacct", "squeue"), (True, "squeue", "squeue")],
)
def test_status_command_follows_accounting(monkeypatch, has_accounting, status_command, expected):
    executor = create_executor(monkeypatch, has_accounting=has_accounting, status_command=status_command)
    assert executor.settings.status_command == expected


@pytest.mark.parametrize(("queued_ids", "pending_ids", "failed_ids"), [(["1"], ["1"], ["2"]), (None, ["1", "2"], [])])
def test_job_that_left_queue_fails_and_polling_is_within_min_job_age(monkeypatch, queued_ids, pending_ids, failed_ids):
    executor = create_executor(monkeypatch, has_accounting=False, queued_ids=queued_ids)
    assert asyncio.run(list_pending_ids(executor, ["1", "2"])) == pending_ids
    assert executor.failed_ids == failed_ids
    assert executor.next_seconds_between_status_checks == executor.settings.init_seconds_before_status_checks == 10
