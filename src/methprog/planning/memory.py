"""The memory that a local run may use."""

from collections.abc import Iterator
from pathlib import Path

import psutil

LIMIT_FILES = {"cgroup": ("memory.limit_in_bytes",), "cgroup2": ("memory.max", "memory.high")}


def get_memory_limit_mb(process_directory: Path = Path("/proc/self")) -> int:
    """Return the minimum of physical memory and the limits of the process's cgroups, in MB (10^6 bytes)."""
    return max(min([psutil.virtual_memory().total, *_read_cgroup_limits(process_directory)]) // 10**6, 1)


def _read_cgroup_limits(process_directory: Path) -> Iterator[int]:
    """Yield limits in bytes. An ancestor's limit applies too: SLURM sets it on the job, not on the task."""
    if not (process_directory / "cgroup").exists():
        return
    cgroup_paths = {}
    for line in (process_directory / "cgroup").read_text().splitlines():
        _, controllers, path_text = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            cgroup_paths["cgroup" if controllers else "cgroup2"] = Path(path_text)
    for line in (process_directory / "mountinfo").read_text(errors="replace").splitlines():
        mount_fields, _, file_system_fields = line.partition(" - ")
        if (file_system := file_system_fields.partition(" ")[0]) not in cgroup_paths:
            continue
        mount_root, mount_point = mount_fields.split()[3:5]
        cgroup_path = cgroup_paths[file_system]
        # A container mounts only its own subtree.
        relative_path = cgroup_path.relative_to(mount_root) if cgroup_path.is_relative_to(mount_root) else Path()
        for directory in (relative_path, *relative_path.parents):
            yield from _read_limit_files(mount_point / directory, LIMIT_FILES[file_system])


def _read_limit_files(directory: Path, names: tuple[str, ...]) -> Iterator[int]:
    for name in names:
        try:
            yield int((directory / name).read_text())
        except (OSError, ValueError):  # no memory controller here, or "max"
            continue
