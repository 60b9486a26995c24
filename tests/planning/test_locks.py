"""A lock is removed only if its owner and all its jobs have provably ended."""

import os
import subprocess
from dataclasses import replace

import pytest
from support import write_file

from methprog.planning import locks, slurm

UNUSED_PID = 2**22 + 1  # above the kernel's maximum


@pytest.fixture
def owner():
    return locks.describe_current_process("local")


def is_lock_removed(project_directory, owner):
    path = write_file(
        project_directory / ".snakemake/locks/0.output.lock", f"{owner.to_lock_line()}\nresults/report.html\n"
    )
    locks.remove_stale_locks(project_directory, timeout=0)
    return not path.exists()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        pytest.param({}, False, id="running"),
        pytest.param({"pid": UNUSED_PID}, True, id="dead"),
        pytest.param({"start_time": -100.0}, True, id="pid reused"),
        pytest.param({"pid": UNUSED_PID, "host": "other", "boot_id": "other"}, False, id="other host"),
        pytest.param({"pid": UNUSED_PID, "machine_id": "other", "boot_id": "other"}, False, id="same host name"),
        pytest.param({"pid": UNUSED_PID, "pid_namespace": "pid:[1]"}, False, id="other container"),
        pytest.param({"pid": UNUSED_PID, "uid": -1}, False, id="other user"),
        pytest.param({"pid": UNUSED_PID, "executor": "other"}, False, id="unknown executor"),
    ],
)
def test_lock_is_removed_only_for_dead_owner(tmp_path, owner, changes, expected):
    assert is_lock_removed(tmp_path, replace(owner, allocation_id="", **changes)) == expected


def test_lock_from_before_reboot_is_removed(tmp_path, owner, monkeypatch):
    owner = replace(owner, machine_id="machine", pid_namespace=locks.INITIAL_PID_NAMESPACE)
    monkeypatch.setattr(locks, "describe_current_process", lambda _: owner)
    assert is_lock_removed(tmp_path, replace(owner, boot_id="previous"))


def test_lock_without_owner_is_retained(tmp_path):
    path = write_file(tmp_path / ".snakemake/locks/0.output.lock", "results/report.html\n")
    locks.remove_stale_locks(tmp_path)
    assert path.exists()


def test_orphaned_job_retains_lock_until_it_ends(tmp_path, owner):
    owner = replace(owner, pid=UNUSED_PID)
    environment = os.environ | {locks.RUN_ID_VARIABLE: owner.run_id}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, bufsize=0) as job:
        job.stdin.write(b"started\n")
        job.stdout.readline()
        assert not is_lock_removed(tmp_path, owner)
    assert is_lock_removed(tmp_path, owner)


@pytest.mark.parametrize(
    ("cluster", "queue", "expected"),
    [
        pytest.param("test", [], True, id="empty queue"),
        pytest.param("test", ["8|rule_|/elsewhere", "9|(null|{project}"], True, id="unrelated jobs"),
        pytest.param("test", ["8|rule_|{project}"], False, id="job outlives Snakemake"),
        pytest.param("test", ["7|(null|/home"], False, id="allocation still running"),
        pytest.param("test", None, False, id="squeue fails"),
        pytest.param("other", [], False, id="other cluster"),
    ],
)
def test_lock_of_run_in_slurm_allocation(tmp_path, owner, monkeypatch, cluster, queue, expected):
    outputs = {
        "scontrol": [f"ClusterName = {cluster}"],
        "squeue": queue and [line.format(project=tmp_path) for line in queue],
    }
    monkeypatch.setattr(slurm, "run_slurm_query", lambda program, *_: outputs[program])
    owner = replace(owner, executor="slurm", host="node", boot_id="node", cluster="test", allocation_id="7")
    assert is_lock_removed(tmp_path, owner) == expected
