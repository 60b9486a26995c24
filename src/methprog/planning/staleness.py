"""Stale work that Snakemake cannot detect. Removing a job's output makes it run again when it is next needed."""

import shutil
from pathlib import Path

from methprog.io.files import compute_digest, read_json, write_text
from methprog.project.publishing import is_intact

# Glob patterns under the work directory
STORE_RECORD_PATTERNS = ("indexes/*.json", "imports/*/*.json", "reads/*/receipt.json", "*/manifest.json")
CONFIG_DEPENDENT_PATTERNS = ("*/manifest.json", "screen", "splits", "fits", "recipes", "biology", "published.json")
MARKER_DIRECTORY = Path(".snakemake/methprog")
# These directories are no rule's output, since Snakemake would delete the user's files in them.
OUTPUT_DIRECTORIES = ("tables", "figures", "biology", "browser")


def get_flag_file(work_directory: Path, directory_name: str) -> Path:
    """Return the rule output that represents the files of one of `OUTPUT_DIRECTORIES`."""
    return work_directory / "published" / directory_name


def invalidate_stale_work(results_directory: Path, work_directory: Path) -> None:
    """Remove the outputs of jobs whose store arrays, Snakemake metadata or published files are missing."""
    _remove_dangling_store_records(work_directory)
    _remove_work_without_metadata(work_directory)
    model_record = work_directory / "published.json"
    if model_record.exists():
        has_model = (results_directory / "model.json").exists()
        if read_json(model_record)["has_model"] != has_model or not is_intact(results_directory):
            model_record.unlink()
    for name in OUTPUT_DIRECTORIES:
        if not is_intact(results_directory / name):
            get_flag_file(work_directory, name).unlink(missing_ok=True)


def _remove_dangling_store_records(work_directory: Path) -> None:
    """The store is no rule's output, since other projects use it and Snakemake deletes an output before its job."""
    for record in (path for pattern in STORE_RECORD_PATTERNS for path in work_directory.glob(pattern)):
        content = read_json(record)
        if "store" in content and not all(
            (Path(content["store"]) / name).exists() for name in ["cpgs", *content["units"].values()]
        ):
            record.unlink()


def _remove_work_without_metadata(work_directory: Path) -> None:
    """Snakemake records each job's settings in .snakemake. Without that it would not detect a changed threshold."""
    marker = MARKER_DIRECTORY / compute_digest(str(work_directory))
    if marker.exists():
        return
    for path in [path for pattern in CONFIG_DEPENDENT_PATTERNS for path in work_directory.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    write_text(marker, f"{work_directory}\n")
