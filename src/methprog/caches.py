"""Writable cache directories for numba, matplotlib and Snakemake when the home directory is read-only."""

import atexit
import os
import stat
import sys
from pathlib import Path

DIRECTORY_PREFIX = "methprog-cache-"


def configure_library_caches() -> None:
    """Set NUMBA_CACHE_DIR and MPLCONFIGDIR to private directories, each only if its default is not writable."""
    user_cache = _get_user_directory("XDG_CACHE_HOME", ".cache")
    numba_defaults = (Path(__file__).parent / "survival" / "__pycache__", user_cache / "numba")
    matplotlib_defaults = (user_cache / "matplotlib", _get_user_directory("XDG_CONFIG_HOME", ".config") / "matplotlib")
    if not (_is_usable("NUMBA_CACHE_DIR") or any(map(_is_writable, numba_defaults))):
        os.environ["NUMBA_CACHE_DIR"] = str(_create_private_directory("numba"))
        if "numba" in sys.modules:
            sys.modules["numba"].core.config.reload_config()
    if not (_is_usable("MPLCONFIGDIR") or all(map(_is_writable, matplotlib_defaults))):
        os.environ["MPLCONFIGDIR"] = str(_create_private_directory("matplotlib"))


def configure_snakemake_cache(project_directory: Path = Path()) -> None:
    """Set XDG_CACHE_HOME if Snakemake cannot write there. Cluster jobs share this cache, so it is in the project."""
    if not _is_writable(_get_user_directory("XDG_CACHE_HOME", ".cache") / "snakemake" / "source-cache"):
        parent = project_directory.resolve() / ".snakemake"
        os.environ["XDG_CACHE_HOME"] = str(
            _create_private_directory("snakemake", parent if _is_writable(parent) else None)
        )


def _get_user_directory(variable: str, default_name: str) -> Path:
    # With no home directory, Path.expanduser raises, and os.path.expanduser returns a relative path.
    path = Path(os.environ.get(variable) or os.path.expanduser(f"~/{default_name}"))  # noqa: PTH111
    return path if path.is_absolute() else Path(os.devnull)


def _is_usable(variable: str) -> bool:
    """Return whether the environment `variable` names a writable directory.

    A job inherits the value from the submitting host, and another user may own that path on its node.
    """
    if not (value := os.environ.get(variable)):
        return False
    path = Path(value)
    return _is_writable(path) and (not path.name.startswith(DIRECTORY_PREFIX) or _claim_directory(path))


def _is_writable(path: Path) -> bool:
    """Return whether `path` is a writable directory, or can be created."""
    path = path.absolute()
    ancestor = next(candidate for candidate in (path, *path.parents) if os.access(candidate, os.F_OK))
    return ancestor.is_dir() and os.access(ancestor, os.W_OK | os.X_OK)


def _create_private_directory(name: str, parent: Path | None = None) -> Path:
    """numba unpickles its cache, so a directory that another user can write would run that user's code."""
    import shutil
    import tempfile

    path = (parent or Path(tempfile.gettempdir())) / f"{DIRECTORY_PREFIX}{name}-{os.getuid()}"
    if not _claim_directory(path):
        path = Path(tempfile.mkdtemp(prefix=f"{path.name}-", dir=path.parent))
        atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


def _claim_directory(path: Path) -> bool:
    """Create `path` if it is absent, and return whether it is a directory that only this user can access."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = path.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077
