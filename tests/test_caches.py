"""Caches with a read-only installation and home directory."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import REPOSITORY

from methprog import caches

VARIABLES = ("NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """An environment in which only `tmp_path` is writable."""
    monkeypatch.setattr(os, "environ", {"HOME": "/"})
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(caches, "_is_writable", lambda path: path.is_relative_to(tmp_path))
    return os.environ


def test_writable_home_changes_nothing(environment, tmp_path):
    environment["HOME"] = str(tmp_path)
    caches.configure_library_caches()
    caches.configure_snakemake_cache(tmp_path)
    assert set(environment).isdisjoint(VARIABLES)


def test_replacement_directories_are_private(environment, tmp_path):
    environment["MPLCONFIGDIR"] = str(tmp_path / "configured")
    caches.configure_library_caches()
    caches.configure_snakemake_cache(tmp_path)
    assert environment["MPLCONFIGDIR"] == str(tmp_path / "configured")
    assert Path(environment["XDG_CACHE_HOME"]).parent == tmp_path / ".snakemake"
    assert {Path(environment[name]).stat().st_mode & 0o777 for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")} == {0o700}


@pytest.mark.parametrize("is_inherited", [False, True])
@pytest.mark.parametrize("is_symlink", [False, True])
def test_directory_that_is_not_private_is_not_used(environment, tmp_path, is_symlink, is_inherited):
    path = tmp_path / f"methprog-cache-numba-{os.getuid()}"
    if is_symlink:
        path.symlink_to(tmp_path)
    else:
        path.mkdir()
        path.chmod(0o777)
    if is_inherited:
        environment["NUMBA_CACHE_DIR"] = str(path)
    caches.configure_library_caches()
    assert Path(environment["NUMBA_CACHE_DIR"]) != path
    assert Path(environment["NUMBA_CACHE_DIR"]).stat().st_mode & 0o777 == 0o700


@pytest.mark.slow
def test_python_api_and_snakemake_with_read_only_installation_and_home(tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
        pytest.skip("a read-only mount needs root")
    (tmp_path / "home").mkdir()
    script = """set -e
        for path in "$1" "$HOME"; do mount --bind "$path" "$path"; mount -o remount,bind,ro "$path"; done
        "$0" -c 'import numba, methprog.survival.concordance, matplotlib.figure'
        "$0" -m methprog init project && cd project && "$0" -m snakemake -n
    """
    environment = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    process = subprocess.run(
        ["unshare", "--mount", "bash", "-c", script, sys.executable, REPOSITORY / "src"],
        cwd=tmp_path,
        env=environment | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    assert "matplotlib" not in process.stderr.lower()
