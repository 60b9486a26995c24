"""Run a command, and print its wall time, its CPU time and the peak memory of all its processes together.

Usage: python scripts/measure_run.py methprog run DIR --cores 2
"""

import contextlib
import resource
import subprocess
import sys
import time

import psutil


def measure_resident_bytes(root: psutil.Process) -> int:
    total_bytes = 0
    with contextlib.suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total_bytes += process.memory_info().rss
    return total_bytes


def main(command: list[str]) -> int:
    start = time.monotonic()
    peak_bytes = 0
    process = subprocess.Popen(command)
    root_process = psutil.Process(process.pid)
    while process.poll() is None:
        peak_bytes = max(peak_bytes, measure_resident_bytes(root_process))
        time.sleep(0.2)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{time.monotonic() - start:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU s, "
        f"{peak_bytes / 1e6:.0f} MB in all, {usage.ru_maxrss * 1024 / 1e6:.0f} MB in the largest process"
    )
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
