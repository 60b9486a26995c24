"""Accumulating calls on the CpGs of an index, and checking that they match its reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from methprog.errors import InputError, format_items
from methprog.methylation.cpg_index import MAX_CONTIGS, CpgIndex
from methprog.methylation.formats import Layout, detect_layout
from methprog.methylation.parser import Calls, read_calls

MIN_MATCH = 0.9
MIN_PILEUP_MATCH = 0.7
MIN_LEVEL_RATIO = 10
UNKNOWN_CONTIG = -1
IGNORED = -2
# Rows of the tally, whose columns are calls, methylated reads and all reads.
ON_CPG, ONE_BEFORE, ONE_AFTER, ELSEWHERE, OFF_CONTIG = range(5)

# (contig name, positions) -> a mask of the positions in intervals where the index lists every CpG
Scope = Callable[[str, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class CallCounts:
    """`counts` has shape (2, sites): methylated and unmethylated. `files` has each file's format and tallies.

    With a scope, `contig_totals` has (methylated reads, all reads) by contig name, in the scope or out of it.
    """

    counts: np.ndarray
    files: list[dict[str, Any]]
    contig_totals: dict[str, tuple[int, int]]


def count_calls(paths: Sequence[Path], index: CpgIndex, scope: Scope | None = None, declared: str = "") -> CallCounts:
    """Sum the calls in `paths` over both strands, on the sites of `index`.

    Calls outside `scope` are ignored. `declared` is the config's `calls_format`.
    """
    call_counts = CallCounts(np.zeros((2, len(index)), np.uint32), [], {})
    for path in paths:
        call_counts.files.append(_add_file(path, detect_layout(path, declared), index, scope, call_counts))
    return call_counts


def _add_file(
    path: Path, layout: Layout, index: CpgIndex, scope: Scope | None, call_counts: CallCounts
) -> dict[str, Any]:
    tally = np.zeros((5, 3), np.int64)
    seen_strands = np.zeros(len(index), np.uint8)
    unknown_contigs: set[str] = set()
    call_count = 0
    other_context = 0
    for calls in read_calls(path, layout):
        contig_indices = [index.find_contig_index(name) for name in calls.names]
        unknown_contigs.update(
            name for name, contig_index in zip(calls.names, contig_indices, strict=True) if contig_index is None
        )
        if len(unknown_contigs) > MAX_CONTIGS:
            raise InputError(f"{path}: it names over {MAX_CONTIGS:,} contigs, which is the limit. Check its format.")
        contig = np.array(
            [UNKNOWN_CONTIG if contig_index is None else contig_index for contig_index in contig_indices], int
        )[calls.contig]
        if scope:
            contig[~_is_in_scope(calls, scope)] = IGNORED
            _add_contig_totals(calls, call_counts.contig_totals)
        duplicate_row = _add_calls(
            contig, *calls[2:5], calls.strand, index.offsets, index.positions, call_counts.counts, seen_strands, tally
        )
        if duplicate_row >= 0:
            location = (
                f"{calls.names[calls.contig[duplicate_row]]}:{calls.position[duplicate_row] + layout.format.first_base}"
            )
            raise InputError(f"{path}: {location} has two rows. Give each lane its own file and row in the sheet.")
        call_count += len(contig)
        other_context += calls.other_context
    if other_context and not call_count:
        raise InputError(f"{path}: all its calls are of another context or modification. Give the file of 5mC at CpGs.")
    if scope is None and not call_count:
        raise InputError(f"{path}: no CpG in it has a read. Check that the step which wrote it finished.")
    if cause := _find_mismatch(tally, unknown_contigs, index, is_pileup=layout.format.is_pileup):
        raise InputError(f"{path}, read as {layout.format.name}: {cause}")
    return {
        "format": layout.format.name,
        "calls": int(tally[ON_CPG, 0]),
        "off_cpg": int(tally[ONE_BEFORE:OFF_CONTIG, 0].sum()),
        "off_contig": int(tally[OFF_CONTIG, 0]),
        "other_context": other_context,
    }


def _add_contig_totals(calls: Calls, totals: dict[str, tuple[int, int]]) -> None:
    sums = (np.bincount(calls.contig, counts, len(calls.names)) for counts in (calls.methylated, calls.unmethylated))
    for name, methylated, unmethylated in zip(calls.names, *sums, strict=True):
        methylated_total, read_total = totals.get(name, (0, 0))
        totals[name] = (methylated_total + int(methylated), read_total + int(methylated + unmethylated))


def _is_in_scope(calls: Calls, scope: Scope) -> np.ndarray:
    is_in_scope = np.zeros(len(calls.contig), bool)
    for contig_index, name in enumerate(calls.names):
        is_on_contig = calls.contig == contig_index
        is_in_scope[is_on_contig] = scope(name, calls.position[is_on_contig])
    return is_in_scope


def _find_mismatch(
    tally: np.ndarray, unknown_contigs: set[str], index: CpgIndex, *, is_pileup: bool = False
) -> str | None:
    """Return why the calls in `tally` do not match `index`, or None if they match."""
    calls, methylated, reads = tally[:OFF_CONTIG].T
    if tally[OFF_CONTIG, 0] > calls.sum():
        return (
            f"most calls are on contigs ({format_items(sorted(unknown_contigs))}) that the reference "
            f"({format_items(index.contigs)}) lacks. Give the FASTA that the reads were aligned to."
        )
    if calls[ON_CPG] >= MIN_MATCH * calls.sum():
        return None
    # In a file of all contexts, calls outside CpGs are unmethylated. A shift would move half of the methylation.
    if methylated[1:].sum() < 0.05 * reads[1:].sum() and methylated[ON_CPG] > 0.7 * methylated.sum():
        return None
    if is_pileup and _is_pileup_on_reference(methylated, reads):
        return None
    match_summary = f"only {calls[ON_CPG] / calls.sum():.0%} of its calls are on a CpG of the reference"
    for row, direction in ((ONE_BEFORE, "low"), (ONE_AFTER, "high")):
        if calls[ON_CPG] + calls[row] >= MIN_MATCH * calls.sum():
            return (
                f"{match_summary}. Its positions are one too {direction}: an offset between 0-based and 1-based. "
                "Write it again."
            )
    return f"{match_summary}. It is probably from another genome build; the reference's is {index.build}."


def _is_pileup_on_reference(methylated: np.ndarray, reads: np.ndarray) -> bool:
    """Compare reads and not rows, because with no motif each read error that creates a CpG gets a row.

    A model of all contexts has most reads outside CpGs, at a far lower level. Another build has one level in both.
    """
    cpg_level = methylated[ON_CPG] / max(reads[ON_CPG], 1)
    other_level = methylated[1:].sum() / max(reads[1:].sum(), 1)
    return bool(reads[ON_CPG] >= MIN_PILEUP_MATCH * reads.sum() or cpg_level > MIN_LEVEL_RATIO * other_level)


@njit(cache=True)
def _add_calls(
    contig: np.ndarray,
    position: np.ndarray,
    methylated: np.ndarray,
    unmethylated: np.ndarray,
    strands: np.ndarray,
    offsets: np.ndarray,
    cpgs: np.ndarray,
    counts: np.ndarray,
    seen_strands: np.ndarray,
    tally: np.ndarray,
) -> int:
    """Add the calls to `counts` and `tally`. Return the first row whose cytosine is a duplicate, or -1."""
    site = 0
    for row in range(len(contig)):
        if contig[row] == IGNORED:
            continue
        category = OFF_CONTIG
        if contig[row] != UNKNOWN_CONTIG:
            first = offsets[contig[row]]
            last = offsets[contig[row] + 1]
            call_position = position[row]
            site = _find_first_site(cpgs, first, last, site, call_position)
            if site < last and cpgs[site] <= call_position:
                strand = 1 + call_position - cpgs[site]
                if len(strands) and strands[row] and strands[row] != strand:
                    # Reads of the other strand have a C here only by a sequencing error or a variant.
                    category = ONE_BEFORE if strand == 1 else ONE_AFTER
                elif seen_strands[site] & strand:
                    return row
                else:
                    seen_strands[site] |= strand
                    counts[0, site] += methylated[row]
                    counts[1, site] += unmethylated[row]
                    category = ON_CPG
            elif site < last and cpgs[site] == call_position + 1:
                category = ONE_BEFORE
            else:
                category = ONE_AFTER if site > first and cpgs[site - 1] + 2 == call_position else ELSEWHERE
        tally[category, 0] += 1
        tally[category, 1] += methylated[row]
        tally[category, 2] += methylated[row] + unmethylated[row]
    return -1


@njit(cache=True, inline="always")
def _find_first_site(cpgs: np.ndarray, low: int, high: int, guess: int, position: int) -> int:
    """Return the first site whose G is at or after `position`. In a sorted file it is at or just after `guess`."""
    if low <= guess < high - 8 and cpgs[guess] <= position <= cpgs[guess + 8]:
        while cpgs[guess] + 1 < position:
            guess += 1
        return guess
    while low < high:
        middle = (low + high) // 2
        if cpgs[middle] + 1 < position:
            low = middle + 1
        else:
            high = middle
    return low
