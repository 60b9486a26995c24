"""Per-CpG matrices as text, in the layout of methprog's array input."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from methprog.errors import InputError, suggest_choice
from methprog.io.bed import read_track
from methprog.io.files import escape_formula, format_columns
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import compute_site_levels
from methprog.methylation.methylome import Methylome

BLOCK_SITES = 2**13
LEVEL_STEPS = 10_000
REGION_PATTERN = re.compile(r"(.+):([\d,]+)-([\d,]+)")


def parse_region_sites(index: CpgIndex, regions: Iterable[str]) -> list[range]:
    """Return the sorted, disjoint site ranges of `regions`: contigs, 1-based `chrom:start-end`, or BED paths."""
    ranges = []
    for region_text, contig, start, end in chain.from_iterable(map(_iter_intervals, regions)):
        if index.find_contig_index(contig) is None:
            raise InputError(f"{region_text}: there is no contig {contig!r}. {suggest_choice(contig, index.contigs)}")
        if start >= end:
            raise InputError(f"{region_text}: the region ends before it starts.")
        ranges.append(index.between(contig, start, end))
    disjoint_ranges = []
    previous_stop = 0
    for sites in sorted(ranges, key=lambda sites: sites.start):
        disjoint_ranges.append(range(max(sites.start, previous_stop), sites.stop))
        previous_stop = max(previous_stop, sites.stop)
    return disjoint_ranges


def _iter_intervals(region: str) -> Iterator[tuple[str, str, int, int]]:
    if Path(region).is_file():
        yield from (
            (region, interval.chrom, interval.start, interval.end) for interval in read_track(Path(region)).itertuples()
        )
    elif match := REGION_PATTERN.fullmatch(region):
        yield region, match[1], int(match[2].replace(",", "")) - 1, int(match[3].replace(",", ""))
    else:
        yield region, region, 0, 2**32 - 1


def write_matrix(out: IO[bytes], methylome: Methylome, ranges: Iterable[range], value: str, min_depth: int) -> None:
    """Write a TSV of the sites in `ranges` by samples to `out`, with a 1-based pos column.

    `value` is "level", "methylated" or "depth". A level is NA below `min_depth`.
    """
    header = io.StringIO()
    csv.writer(header, delimiter="\t", lineterminator="\n").writerow(
        ["chrom", "pos", *map(escape_formula, methylome.samples)]
    )
    out.write(header.getvalue().encode())
    index = methylome.index
    # A lookup of a level's text is several times faster than formatting it.
    level_texts = pa.array([*(f"{step / LEVEL_STEPS:g}" for step in range(LEVEL_STEPS + 1)), "NA"])
    for sites in ranges:
        for start, counts in methylome.iter_blocks(sites, BLOCK_SITES):
            block_sites = np.arange(start, start + counts.shape[2])
            if value == "level":
                steps = np.nan_to_num(
                    np.rint(compute_site_levels(counts, min_depth) * LEVEL_STEPS), nan=LEVEL_STEPS + 1
                )
                columns = [level_texts.take(row) for row in steps.astype(np.int32)]
            else:
                columns = list(counts.sum(axis=1) if value == "depth" else counts[:, 0])
            columns = [
                pa.array(index.contigs).take(index.get_contig_indices(block_sites)),
                index.positions[block_sites] + 1,
                *columns,
            ]
            out.write(format_columns(columns))
