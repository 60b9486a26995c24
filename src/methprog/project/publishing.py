"""Writing into the results directory without deleting the user's files or mixing the results of two runs."""

import logging
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from methprog.files import BUNDLED
from methprog.io.files import compute_file_digest, read_json, write_json, write_text

INVENTORY = ".methprog-files.json"  # in each output directory: the SHA-256 digests of the files that runs wrote there
REPLACED_DIRECTORY = "replaced"
REPORT = "report.html"
OUTDATED_REPORT = "report.outdated.html"
INCOMPLETE_MARKER = "INCOMPLETE.txt"
INCOMPLETE_TEXT = f"""These results are incomplete, and the files here may come from different runs.
A run is in progress, failed, was killed, or made only some targets.
{OUTDATED_REPORT}, if present, is the report of the last complete run, and may not match the other files.
Run again with no target to complete the results, which removes this file.
"""

log = logging.getLogger(__name__)


def mark_incomplete(results_directory: Path) -> None:
    """Call before a result changes. Renaming the report also makes Snakemake rerun the job that removes the marker."""
    if not (results_directory / INCOMPLETE_MARKER).exists():
        write_text(results_directory / INCOMPLETE_MARKER, INCOMPLETE_TEXT)
    with suppress(FileNotFoundError):
        (results_directory / REPORT).replace(results_directory / OUTDATED_REPORT)


def mark_complete(results_directory: Path) -> None:
    """Remove the marker and the outdated report from `results_directory`."""
    (results_directory / OUTDATED_REPORT).unlink(missing_ok=True)
    (results_directory / INCOMPLETE_MARKER).unlink(missing_ok=True)


@contextmanager
def publish_directory(output_directory: Path) -> Iterator[Path]:
    """Yield an empty staging directory, whose files replace those of the previous run if the block succeeds.

    `output_directory` is a child of the results directory. The user's files in it are retained.
    """
    with stage_files(output_directory) as staging_directory:
        yield staging_directory
        publish_files(
            staging_directory, output_directory, output_directory.parent, _list_untracked_names(output_directory)
        )


def clear_directory(output_directory: Path) -> None:
    """Remove the files that earlier runs wrote in `output_directory`."""
    with publish_directory(output_directory):
        pass


@contextmanager
def stage_files(output_directory: Path) -> Iterator[Path]:
    """Yield an empty directory on the file system of `output_directory`."""
    staging_directory = output_directory / ".partial-results"
    shutil.rmtree(staging_directory, ignore_errors=True)  # left by a killed job
    staging_directory.mkdir(parents=True)
    try:
        yield staging_directory
    finally:
        shutil.rmtree(staging_directory)


def publish_files(
    staging_directory: Path,
    output_directory: Path,
    results_directory: Path,
    reserved_names: Collection[str] = (),
    input_names: Collection[str] = (),
) -> None:
    """Move the files of `staging_directory` into `output_directory`, and remove those of earlier runs.

    A file is deleted or overwritten only if the inventory has its digest. Any other file that has the name of a
    result, or one of `reserved_names`, is moved to `replaced/`. Files in `input_names` are never modified.
    """
    previous_digests = read_inventory(output_directory)
    new_digests = {
        path.relative_to(staging_directory).as_posix(): compute_file_digest(path)
        for path in staging_directory.rglob("*")
        if path.is_file() and path.name not in input_names
    }
    current_digests = {
        name: compute_file_digest(output_directory / name)
        for name in {*previous_digests, *new_digests, *reserved_names}.difference(input_names)
        if (output_directory / name).is_file()
    }
    changed_names = sorted(
        name for name in {*current_digests, *new_digests} if current_digests.get(name) != new_digests.get(name)
    )
    if changed_names:
        mark_incomplete(results_directory)
    for name in changed_names:
        if name in current_digests and current_digests[name] not in previous_digests.get(name, ()):
            move_to_replaced(output_directory / name, results_directory)
    # A job that is killed in the next loop leaves files of both runs, so the inventory lists both until it ends.
    new_inventory = {name: [file_digest] for name, file_digest in new_digests.items()}
    write_json(
        output_directory / INVENTORY,
        previous_digests | {name: digests + previous_digests.get(name, []) for name, digests in new_inventory.items()},
    )
    for name in changed_names:
        if name in new_digests:
            (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (staging_directory / name).replace(output_directory / name)
        else:
            (output_directory / name).unlink(missing_ok=True)
    write_json(output_directory / INVENTORY, dict(sorted(new_inventory.items())))


def protect_existing_files(results_directory: Path, output_paths: Iterable[Path]) -> None:
    """Before the first run in `results_directory`, move files at `output_paths`, which Snakemake would delete."""
    if not any((results_directory / name).exists() for name in (INVENTORY, "benchmarks")):
        for path in filter(Path.is_file, output_paths):
            move_to_replaced(path, results_directory)


def read_inventory(output_directory: Path) -> dict[str, list[str]]:
    """Return the digests, by relative path, of the files that runs wrote in `output_directory`."""
    path = output_directory / INVENTORY
    return read_json(path) if path.exists() else {}


def is_intact(output_directory: Path) -> bool:
    """Return whether `output_directory` has an inventory and every file that it lists."""
    return (output_directory / INVENTORY).exists() and all(
        (output_directory / name).exists() for name in read_inventory(output_directory)
    )


def _list_untracked_names(output_directory: Path) -> list[str]:
    """Without an inventory, as after version 0.1.0, only its name identifies a file as a result."""
    if (output_directory / INVENTORY).exists():
        return []
    return read_json(BUNDLED / "resources" / "untracked_results.json").get(output_directory.name, [])


def move_to_replaced(path: Path, results_directory: Path) -> None:
    """Move `path` to the same relative path under `replaced/`, with a numeric suffix if that exists."""
    base_path = results_directory / REPLACED_DIRECTORY / path.relative_to(results_directory)
    candidates = chain([base_path], (base_path.with_stem(f"{base_path.stem}.{index}") for index in count(2)))
    destination = next(candidate for candidate in candidates if not (candidate.exists() or candidate.is_symlink()))
    if not base_path.parent.exists():
        log.warning("Moving files that have a result's name, but no record of their origin, to %s.", base_path.parent)
    destination.parent.mkdir(parents=True, exist_ok=True)
    log.info("Moved %s to %s", path, destination)
    shutil.move(path, destination)
