"""Importing samples into the store, with the summary that quality control needs."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from methprog.errors import InputError
from methprog.intervals.contigs import normalise_contig_name
from methprog.io.files import compute_file_digest
from methprog.methylation.counting import count_calls
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.formats import get_reader_revision, parse_declared_format
from methprog.methylation.store import Store, write_sample_array

MAX_LANES = 200  # with parser.MAX_COUNT on both strands, this keeps a sum within 32 bits
DEPTH_THRESHOLDS = (1, 5, 10)


def import_calls(store: Store, paths: Sequence[Path], declared: str = "") -> Path:
    """Import one sample's lanes `paths`, and return the path of its array. Files already in `store` are not parsed."""
    if any(path.is_dir() for path in paths):
        if len(paths) > 1 or paths[0].parent.resolve() != store.directory.resolve():
            raise InputError(
                f"{paths[0]}: a directory must be a sample's only source, and a sample array in {store.directory}."
            )
        return paths[0]
    file_digests = sorted(compute_file_digest(path) for path in paths)
    if len(set(file_digests)) < len(file_digests) or len(paths) > MAX_LANES:
        raise InputError(f"{paths[0]}: this sample has two identical files, or over {MAX_LANES}. List each lane once.")
    declared_format = parse_declared_format(declared)
    declaration = {"format": declared_format.declaration} if declared_format else {}
    array_path = store.get_array_path({"calls": file_digests} | declaration | get_reader_revision(paths, declared))
    if not array_path.exists():
        call_counts = count_calls(paths, store.index, declared=declared)
        _write_counts(array_path, store.index, call_counts.counts, {"files": call_counts.files})
    return array_path


def import_counts(store: Store, counts: np.ndarray, metadata: dict[str, Any] | None = None) -> Path:
    """Store `counts` (2, sites) with the JSON `metadata` of their origin, and return the path of the array."""
    counts = np.array(counts, np.uint32, order="C")
    source_metadata = metadata or {"files": []}
    array_path = store.get_array_path({"counts": hashlib.sha256(counts.data).hexdigest(), "about": source_metadata})
    if not array_path.exists():
        _write_counts(array_path, store.index, counts, source_metadata)
    return array_path


def _write_counts(array_path: Path, index: CpgIndex, counts: np.ndarray, metadata: dict[str, Any]) -> None:
    masked_count = int(counts[:, index.masked].any(axis=0).sum())
    counts[:, index.masked] = 0
    write_sample_array(array_path, counts, summarise_counts(counts, index) | {"masked_cpgs": masked_count} | metadata)


def summarise_counts(counts: np.ndarray, index: CpgIndex) -> dict[str, Any]:
    """Return the coverage and depth statistics of `counts` (2, sites), as they are stored in the array's attributes."""
    totals = _sum_by_contig(counts, index.offsets, np.array(DEPTH_THRESHOLDS))
    methylated, reads, covered = totals[:, :3].T
    names = np.array(list(map(normalise_contig_name, index.contigs)))
    site_counts = np.diff(index.offsets)
    is_autosomal = np.char.isdecimal(names)
    autosomal_depth = reads[is_autosomal].sum() / max(site_counts[is_autosomal].sum(), 1)
    return {
        "cpgs_at_depth": dict(zip(map(str, DEPTH_THRESHOLDS), totals[:, 2:].sum(axis=0).tolist(), strict=True)),
        "contigs": {
            index.contigs[contig]: {
                "covered": int(covered[contig]),
                "methylated": int(methylated[contig]),
                "reads": int(reads[contig]),
            }
            for contig in np.flatnonzero(covered)
        },
        "relative_depth": {
            str(names[contig]): float(reads[contig] / site_counts[contig] / autosomal_depth)
            for contig in np.flatnonzero(np.isin(names, ["X", "Y"]) & (site_counts > 0) & (autosomal_depth > 0))
        },
    }


@njit(cache=True)
def _sum_by_contig(counts: np.ndarray, offsets: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Return, for each contig, the methylated reads, all reads, and the number of CpGs that reach each of `depths`."""
    totals = np.zeros((len(offsets) - 1, 2 + len(depths)), np.int64)
    for contig in range(len(totals)):
        start, end = offsets[contig], offsets[contig + 1]
        methylated, unmethylated = counts[0, start:end], counts[1, start:end]
        totals[contig, 0] = methylated.sum()
        totals[contig, 1] = methylated.sum() + unmethylated.sum()
        for depth_index, depth in enumerate(depths):
            site_count = 0
            for site in range(len(methylated)):
                site_count += np.int64(methylated[site]) + np.int64(unmethylated[site]) >= depth
            totals[contig, 2 + depth_index] = site_count
    return totals
