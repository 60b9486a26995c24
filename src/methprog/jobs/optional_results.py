"""The removal of stale results that the default target does not rebuild: exported matrices and the MultiQC report."""

import logging
from pathlib import Path

from methprog.io.files import compute_digest, compute_file_digest, read_json
from methprog.project.publishing import clear_directory, move_to_replaced

log = logging.getLogger(__name__)


def compute_samples_digest(manifests: list[Path]) -> str:
    """Return a digest of the sample ids and measurements in `manifests`."""
    return compute_digest([read_json(path)["units"] for path in manifests])


def remove_stale_optional_results(results_directory: Path, manifests: list[Path], *, has_reads: bool) -> None:
    """Remove matrices of other samples than those in `manifests`, and the MultiQC report unless `has_reads`."""
    if not has_reads and (results_directory / "multiqc").is_dir():
        clear_directory(results_directory / "multiqc")
    records = {path.stem: read_json(path) for path in (results_directory / "work" / "matrices").glob("*.json")}
    chromosomes_path = results_directory / "work" / "chromosomes.json"
    for chromosome in {*records, *(read_json(chromosomes_path) if chromosomes_path.exists() else ())}:
        matrix = results_directory / "matrices" / f"{chromosome}.tsv.gz"
        record = records.get(chromosome, {})
        if not matrix.exists() or not _is_matrix_stale(matrix, record, manifests):
            continue
        log.warning("Removing %s, which predates the imported samples. The `matrices` target rebuilds it.", matrix)
        if record and compute_file_digest(matrix) == record["digest"]:
            matrix.unlink()
        else:
            move_to_replaced(matrix, results_directory)


def _is_matrix_stale(matrix: Path, record: dict[str, str], manifests: list[Path]) -> bool:
    if record:
        return record["samples"] != compute_samples_digest(manifests)
    return any(manifest.stat().st_mtime > matrix.stat().st_mtime for manifest in manifests)
