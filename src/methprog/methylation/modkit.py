"""Merging modkit's rows, one for each modification, motif and strand of a position, into bisulfite's counts."""

import numpy as np
from numba import njit

# The fields of a parsed row. UNMODIFIED is N_canonical, or DEPTH - MODIFIED in a file that lacks that column.
RUN, POSITION, MODIFIED, UNMODIFIED, STRAND, DEPTH, CODE, MOTIF = range(8)
FIELD_COUNT = 8
ANY_STRAND, TOP_STRAND, BOTTOM_STRAND = range(3)
PLUS, MINUS = b"+-"
MAX_POSITION_ROWS, MAX_POSITION_BYTES = 2**6, 2**13  # of all the lines of one position

# Text is compared as a big-endian integer.
METHYL_CODES = tuple(int.from_bytes(code) for code in (b"m", b"C", b"5mC", b"modC"))
HYDROXYMETHYL_CODES = tuple(int.from_bytes(code) for code in (b"h", b"5hmC"))
# 5fC, 5caC and 4mC, which are in N_other_mod too but are not protected from bisulfite as 5mC and 5hmC are.
UNPROTECTED_CODES = tuple(int.from_bytes(code) for code in (b"f", b"c", b"21839"))
CPG_MOTIF = int.from_bytes(b",CG,0")


def find_last_position(text: bytes, end: int, separator: bytes) -> int:
    """Return the offset of the lines that share the contig and position of the line ending at `text[end - 1]`."""
    start = text.rfind(b"\n", 0, end - 1) + 1
    prefix = separator.join(text[start:end].split(separator, 2)[:2]) + separator
    while start:
        previous_start = text.rfind(b"\n", 0, start - 1) + 1
        if not text.startswith(prefix, previous_start):
            break
        start = previous_start
    return start if end - start < MAX_POSITION_BYTES else end


@njit(cache=True)
def merge_modifications(rows: np.ndarray, row_count: int, merged: np.ndarray) -> tuple[int, int, int]:
    """Write to `merged` the fields RUN to STRAND of each cytosine, with 5hmC added to 5mC.

    Both arrays are fields by rows. Returns the number of merged rows, of rows of other modifications, and of 5hmC
    rows at a position with no 5mC row.
    """
    merged_count, other_count, unpaired_count = 0, 0, 0
    start = 0
    while start < row_count:
        end, max_end = start + 1, min(start + MAX_POSITION_ROWS, row_count)
        while end < max_end and rows[POSITION, end] == rows[POSITION, start] and rows[RUN, end] == rows[RUN, start]:
            end += 1
        first_merged, hydroxymethyl_row_count = merged_count, 0
        for row in range(start, end):
            if rows[CODE, row] in HYDROXYMETHYL_CODES:
                hydroxymethyl_row_count += 1
            elif rows[CODE, row] not in METHYL_CODES:
                other_count += 1
            elif end - start == 1 or rows[MOTIF, row] == _select_motif(rows, start, end, rows[STRAND, row]):
                methylated = _count_protected(rows, start, end, row)
                merged[RUN, merged_count] = rows[RUN, row]
                merged[POSITION, merged_count] = rows[POSITION, row]
                merged[MODIFIED, merged_count] = methylated
                merged[UNMODIFIED, merged_count] = rows[DEPTH, row] - methylated
                # With a motif, modkit has already dropped the reads of the wrong strand.
                symbol = 0 if rows[MOTIF, row] else rows[STRAND, row]
                strand = TOP_STRAND if symbol == PLUS else BOTTOM_STRAND if symbol == MINUS else ANY_STRAND
                merged[STRAND, merged_count] = strand
                merged_count += 1
        if merged_count == first_merged:
            unpaired_count += hydroxymethyl_row_count
        start = end
    return merged_count, other_count, unpaired_count


@njit(cache=True, inline="always")
def _select_motif(rows: np.ndarray, start: int, end: int, strand: int) -> int:
    """Every motif that matches a cytosine repeats its reads, so one is used: CG, or else the first."""
    motif = -1
    for row in range(start, end):
        if rows[STRAND, row] == strand and (motif == -1 or rows[MOTIF, row] == CPG_MOTIF):
            motif = rows[MOTIF, row]
    return motif


@njit(cache=True, inline="always")
def _count_protected(rows: np.ndarray, start: int, end: int, methyl_row: int) -> int:
    """5mC plus 5hmC. Where the 5hmC rows were filtered out, N_other_mod still counts their reads."""
    depth, methyl_count = rows[DEPTH, methyl_row], rows[MODIFIED, methyl_row]
    protected_count = depth - rows[UNMODIFIED, methyl_row]
    for row in range(start, end):
        if rows[STRAND, row] == rows[STRAND, methyl_row] and rows[MOTIF, row] == rows[MOTIF, methyl_row]:
            if rows[CODE, row] in HYDROXYMETHYL_CODES:
                return min(methyl_count + rows[MODIFIED, row], depth)
            if rows[CODE, row] in UNPROTECTED_CODES:
                protected_count -= rows[MODIFIED, row]
    return max(protected_count, methyl_count)
