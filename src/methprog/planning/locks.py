"""The owner of a Snakemake lock, and the removal of locks whose owner and jobs have provably ended."""

import json
import os
import socket
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from methprog.errors import format_items
from methprog.planning import slurm

OWNER_PREFIX = "methprog-owner "
RUN_ID_VARIABLE = "METHPROG_RUN_ID"  # every job inherits it, which identifies orphaned jobs
INITIAL_PID_NAMESPACE = "pid:[4026531836]"  # a constant of the Linux kernel
START_TIME_TOLERANCE_SECONDS = 2
ORPHAN_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class LockOwner:
    run_id: str
    executor: str  # "local", "slurm" or "other"
    host: str
    machine_id: str
    boot_id: str
    pid_namespace: str
    uid: int
    pid: int
    start_time: float  # seconds after boot, which a change of the system clock does not alter
    cluster: str
    allocation_id: str  # the SLURM job in which Snakemake itself runs, or ""

    def to_lock_line(self) -> str:
        """Return the first line of a lock file. Snakemake reads it as a path that no job uses."""
        return OWNER_PREFIX + json.dumps(asdict(self))


def describe_current_process(executor: str) -> LockOwner:
    namespace_link = Path("/proc/self/ns/pid")
    is_in_allocation = "SLURMD_NODENAME" in os.environ  # salloc sets SLURM_JOB_ID outside the job too
    return LockOwner(
        run_id=uuid.uuid4().hex,
        executor=executor,
        host=socket.gethostname(),
        machine_id=_read_identifier(Path("/etc/machine-id")),
        boot_id=_read_identifier(Path("/proc/sys/kernel/random/boot_id")),
        pid_namespace=str(namespace_link.readlink()) if namespace_link.is_symlink() else "",
        uid=os.getuid(),
        pid=os.getpid(),
        start_time=psutil.Process().create_time() - psutil.boot_time(),
        cluster=(
            slurm.read_cluster_config().get("ClusterName", "")
            if executor == "slurm"
            else os.environ.get("SLURM_CLUSTER_NAME", "")
        ),
        allocation_id=os.environ.get("SLURM_JOB_ID", "") if is_in_allocation else "",
    )


def remove_stale_locks(project_directory: Path, timeout: float = ORPHAN_TIMEOUT_SECONDS) -> dict[LockOwner, str | None]:
    """Remove the lock files of ended runs, waiting up to `timeout` seconds for their orphaned local jobs.

    Returns, for each owner, why its lock was retained, or None if it was removed. A lock with no owner is retained.
    """
    reasons: dict[LockOwner, str | None] = {}
    for path in sorted((project_directory / ".snakemake" / "locks").glob("*.lock")):
        if (owner := _read_owner(path)) is None:
            continue
        if owner not in reasons:
            reasons[owner] = find_retention_reason(owner, project_directory, timeout)
        if reasons[owner] is None and _read_owner(path) == owner:  # another run may have replaced it since
            path.unlink(missing_ok=True)
    return reasons


def find_retention_reason(owner: LockOwner, project_directory: Path, timeout: float) -> str | None:
    """Return why `owner` or one of its jobs may still be running, or None if all have provably ended."""
    current = describe_current_process("local")
    is_same_kernel = owner.boot_id == current.boot_id and (bool(owner.boot_id) or owner.host == current.host)
    is_visible = is_same_kernel and (owner.pid_namespace, owner.uid) == (current.pid_namespace, current.uid)
    if is_visible:
        if _is_running(owner):
            return "it is still running"
        if pids := _wait_for_orphans(owner.run_id, timeout):
            return f"it has ended, but its jobs are still running as processes {format_items(map(str, pids))}"
    needs_allocation_check = not is_visible and not _has_rebooted(owner, current)
    if needs_allocation_check and not owner.allocation_id:
        return "the processes of that host, container or user cannot be inspected from here"
    if owner.executor == "other":
        return "its executor's jobs cannot be inspected"
    if needs_allocation_check or owner.executor == "slurm":
        return _find_slurm_reason(owner, project_directory, check_allocation=needs_allocation_check)
    return None


def _find_slurm_reason(owner: LockOwner, project_directory: Path, *, check_allocation: bool) -> str | None:
    is_same_cluster = slurm.read_cluster_config().get("ClusterName") == owner.cluster
    jobs = slurm.list_unfinished_jobs(owner.uid, project_directory) if is_same_cluster else None
    if jobs is None:
        return f"the queue of SLURM cluster {owner.cluster!r} cannot be read from here"
    if check_allocation and owner.allocation_id in jobs:
        return f"its SLURM job {owner.allocation_id} is still running"
    if job_ids := [job_id for job_id, is_rule_job in jobs.items() if is_rule_job]:
        return f"it has ended, but its SLURM jobs have not. Wait for them, or run: scancel {' '.join(job_ids)}"
    return None


def _has_rebooted(owner: LockOwner, current: LockOwner) -> bool:
    """Containers on different machines can share a host name and machine id, so they prove nothing."""
    return (
        bool(owner.machine_id)
        and (owner.host, owner.machine_id) == (current.host, current.machine_id)
        and owner.pid_namespace == current.pid_namespace == INITIAL_PID_NAMESPACE
        and owner.boot_id != current.boot_id
    )


def _is_running(owner: LockOwner) -> bool:
    try:
        process = psutil.Process(owner.pid)
        start_time = process.create_time() - psutil.boot_time()
        # Only Linux, which has a boot id, keeps start times relative to boot.
        is_reused = bool(owner.boot_id) and abs(start_time - owner.start_time) > START_TIME_TOLERANCE_SECONDS
        return not is_reused and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True


def _wait_for_orphans(run_id: str, timeout: float) -> list[int]:
    """Return the pids of the run's processes that remain after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while (pids := _list_run_processes(run_id)) and time.monotonic() < deadline:
        time.sleep(0.5)
    return pids


def _list_run_processes(run_id: str) -> list[int]:
    pids = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(RUN_ID_VARIABLE) == run_id:
                pids.append(process.pid)
    return pids


def _read_owner(path: Path) -> LockOwner | None:
    try:
        with path.open(encoding="utf-8") as stream:
            line = stream.readline()
        return LockOwner(**json.loads(line.removeprefix(OWNER_PREFIX))) if line.startswith(OWNER_PREFIX) else None
    except (OSError, ValueError, TypeError):
        return None


def _read_identifier(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""
