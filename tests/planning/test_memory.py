"""The memory limit, from mock cgroup file systems."""

import psutil
import pytest
from support import write_file

from methprog.planning.memory import get_memory_limit_mb

PHYSICAL_MB = psutil.virtual_memory().total // 10**6
V1_UNLIMITED = 2**63 - 4096


@pytest.mark.parametrize(
    ("file_system", "mount_root", "limits", "expected_mb"),
    [
        ("cgroup2", "/", {"job/task/memory.max": "max", "job/memory.max": 500_000_000}, 500),
        ("cgroup2", "/", {"job/task/memory.high": 400_000_000, "job/memory.max": 500_000_000}, 400),
        ("cgroup2", "/", {"job/task/memory.max": "max", "other/memory.max": 1}, PHYSICAL_MB),
        ("cgroup", "/", {"job/task/memory.limit_in_bytes": V1_UNLIMITED, "job/memory.limit_in_bytes": 10**8}, 100),
        ("cgroup", "/", {"job/task/memory.limit_in_bytes": V1_UNLIMITED}, PHYSICAL_MB),
        ("cgroup", "/job/task", {"memory.limit_in_bytes": 300_000_000}, 300),
    ],
)
def test_limit_is_minimum_over_cgroup_ancestors(tmp_path, file_system, mount_root, limits, expected_mb):
    write_file(tmp_path / "cgroup", "0::/job/task\n" if file_system == "cgroup2" else "4:memory:/job/task\n1:cpu:/\n")
    write_file(
        tmp_path / "mountinfo", f"40 36 0:36 {mount_root} {tmp_path}/mount rw shared:9 - {file_system} cgroup rw\n"
    )
    for name, limit in limits.items():
        write_file(tmp_path / "mount" / name, f"{limit}\n")
    assert get_memory_limit_mb(tmp_path) == expected_mb


def test_limit_without_cgroups_is_physical_memory(tmp_path):
    assert get_memory_limit_mb(tmp_path) == PHYSICAL_MB
