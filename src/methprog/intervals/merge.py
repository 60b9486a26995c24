"""Merging nearby intervals, as `bedtools merge -s -d`."""

import tempfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Intervals(NamedTuple):
    """Parallel arrays, sorted by contig and start. Contigs are indices, and strands are +1 or -1."""

    contig: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray


# (intervals, the maximum gap in bases) -> (merged intervals, the number of input intervals in each)
Merger = Callable[[Intervals, int], tuple[Intervals, np.ndarray]]


def merge_builtin(intervals: Intervals, max_gap: int) -> tuple[Intervals, np.ndarray]:
    """Merge `intervals` of one strand that are at most `max_gap` bases apart. Also return the count in each."""
    if not len(intervals.start):
        return intervals, np.zeros(0, np.int64)
    strand_order = np.argsort(intervals.strand, kind="stable")
    contig, start, end, strand = (column[strand_order].astype(np.int64) for column in intervals)
    # Each contig and strand gets a disjoint range of one linear coordinate.
    origin = np.cumsum((np.diff(contig, prepend=0) != 0) | (np.diff(strand, prepend=0) != 0)) << 40
    running_max_end = np.maximum.accumulate(origin + end)
    first_rows = np.flatnonzero(np.append(True, (origin + start)[1:] - running_max_end[:-1] > max_gap))
    last_rows = np.append(first_rows[1:], len(start)) - 1
    merged = Intervals(contig[first_rows], start[first_rows], (running_max_end - origin)[last_rows], strand[first_rows])
    return _sort_intervals(merged, last_rows - first_rows + 1)


def merge_pybedtools(intervals: Intervals, max_gap: int) -> tuple[Intervals, np.ndarray]:
    """Merge `intervals` with bedtools. The result is identical to that of `merge_builtin`."""
    import pandas as pd
    import pybedtools

    if not len(intervals.start):
        return intervals, np.zeros(0, np.int64)
    # Each strand is passed as a separate contig: with -s, bedtools 2.30 can split the first region of a contig.
    bed = pd.DataFrame(intervals._asdict()).assign(contig=2 * intervals.contig + (intervals.strand > 0))
    with tempfile.TemporaryDirectory() as directory:
        source = pybedtools.BedTool.from_dataframe(bed.sort_values(["contig", "start"]), outfile=f"{directory}/in.bed")
        merged = source.merge(d=max_gap, c=1, o="count", output=f"{directory}/out.bed")
        stranded_contig, start, end, counts = merged.to_dataframe().to_numpy().T
    return _sort_intervals(Intervals(stranded_contig // 2, start, end, 2 * (stranded_contig % 2) - 1), counts)


def _sort_intervals(intervals: Intervals, counts: np.ndarray) -> tuple[Intervals, np.ndarray]:
    order = np.lexsort((intervals.strand, intervals.start, intervals.contig))
    return Intervals(*(column[order] for column in intervals)), counts[order]


MERGERS: dict[str, Merger] = {"builtin": merge_builtin, "pybedtools": merge_pybedtools}
