"""The CpGs that overlap a list of variants."""

from pathlib import Path

import numpy as np

from methprog.errors import InputError, format_items
from methprog.io.bed import read_intervals
from methprog.methylation.cpg_index import CpgIndex


def find_masked_sites(path: Path, index: CpgIndex) -> np.ndarray:
    """Return the sites of `index` whose C or G overlaps an interval in the BED or VCF at `path`."""
    coverage_changes = np.zeros(len(index) + 1, np.int32)
    contigs = set()
    has_length = False
    for rows in read_intervals(path):
        start, end = rows["start"].to_numpy(), rows["end"].to_numpy()
        has_length |= bool((start < end).any())
        # A variant on the G masks the C before it. With the dtype of the index, searchsorted copies no contig.
        limits = np.array([np.maximum(start - 1, 0), end], np.uint32)
        for contig, row_indices in rows.groupby("chrom").indices.items():
            contigs.add(str(contig))
            first_site = index.between(str(contig)).start
            positions = index.get_positions(str(contig))
            for limit, step in zip(limits[:, row_indices], np.array([1, -1], np.int32), strict=True):
                np.add.at(coverage_changes, first_site + np.searchsorted(positions, limit), step)
    if all(index.find_contig_index(contig) is None for contig in contigs):
        raise InputError(f"{path}: none of its contigs ({format_items(sorted(contigs))}) is in the reference.")
    if not has_length:
        raise InputError(
            f"{path}: every row ends where it starts, as in a 1-based list. BED is 0-based: subtract 1 from each start."
        )
    return np.flatnonzero(np.cumsum(coverage_changes[:-1], out=coverage_changes[:-1]) > 0).astype(np.uint32)
