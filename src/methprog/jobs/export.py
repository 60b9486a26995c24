"""Per-CpG matrices, for the `matrices` target and for `methprog export`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from isal import igzip

from methprog.errors import InputError, format_items
from methprog.intervals.contigs import is_autosome, normalise_contig_name
from methprog.io.files import compute_file_digest, replace_atomically, write_json
from methprog.jobs.optional_results import compute_samples_digest
from methprog.jobs.work_files import read_manifests
from methprog.methylation.export import parse_region_sites, write_matrix
from methprog.methylation.methylome import Methylome

NON_AUTOSOMES = ("X", "Y", "M")


def list_chromosomes(manifests: list[Path], chromosomes: Path) -> None:
    """Write the names of the index's chromosomes or, if none is recognised, of the contigs that can name a file."""
    index = Methylome.from_manifests(read_manifests(manifests), []).index
    names = [name for name in index.contigs if is_autosome(name) or normalise_contig_name(name) in NON_AUTOSOMES]
    write_json(chromosomes, names or [name for name in index.contigs if "/" not in name])


def export_chromosome(manifests: list[Path], chromosome: str, matrix: Path) -> None:
    """Write the levels on `chromosome` to `matrix`, and a record by which a later run detects that it is stale."""
    export_matrix(manifests, [chromosome], None, matrix)
    record = {"samples": compute_samples_digest(manifests), "digest": compute_file_digest(matrix)}
    write_json(matrix.parents[1] / "work" / "matrices" / f"{chromosome}.json", record)


def export_matrix(
    manifests: Sequence[Path],
    regions: Sequence[str] | None,
    samples: Sequence[str] | None,
    output_path: Path | None,
    value: str = "level",
    min_depth: int = 1,
) -> None:
    """Write a CpGs x samples matrix to `output_path`, or to standard output. No `regions` or `samples` means all."""
    manifest_contents = read_manifests(manifests)
    imported_ids = sorted(sample for manifest in manifest_contents for sample in manifest["units"])
    if unknown_ids := sorted(set(samples or []) - set(imported_ids)):
        raise InputError(
            f"There is no sample {format_items(unknown_ids)}. Ids are matched exactly: {format_items(imported_ids)}."
        )
    methylome = Methylome.from_manifests(manifest_contents, list(dict.fromkeys(samples or imported_ids)))
    site_ranges = parse_region_sites(methylome.index, regions) if regions else [range(len(methylome.index))]
    if output_path is None:
        write_matrix(sys.stdout.buffer, methylome, site_ranges, value, min_depth)
        return
    with (
        replace_atomically(output_path) as temporary_path,
        igzip.open(temporary_path, "wb", 1) if output_path.suffix == ".gz" else temporary_path.open("wb") as stream,
    ):
        write_matrix(stream, methylome, site_ranges, value, min_depth)
