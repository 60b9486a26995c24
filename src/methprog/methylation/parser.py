"""The reader of all call formats: a compiled parser over blocks of decompressed text."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from methprog.errors import InputError
from methprog.io.files import open_input
from methprog.methylation import modkit
from methprog.methylation.formats import Column, Layout

BLOCK_BYTES = 2**19
MAX_LINE_BYTES = 2**12
MIN_ROW_BYTES = 7  # three digits, three separators and a newline
MAX_COUNT = 10_000_000
MAX_POSITION = 2**32 - 1
MAX_LINES = 2**32
MAX_DIGITS = 12
LEVEL_DECIMALS = 6

NEWLINE, SPACE, QUOTE, HASH, ZERO, POINT, COMMA, PLUS, MINUS, LETTER_E = b'\n "#0.,+-e'
LOWER_CASE = 0x20
POWERS_OF_TEN = 10.0 ** np.arange(MAX_DIGITS + 1)
# Text is compared by its first few bytes, as one integer. These codes mean 5mC, or any modification of C.
CPG_CONTEXTS = tuple(int.from_bytes(name) for name in (b"cg", b"cp"))
METHYLATION_CODES = modkit.METHYL_CODES
# The values of `Column` as integers. They are repeated because numba's cache is invalidated only by this file.
START, POS, END, METHYLATED, UNMETHYLATED, DEPTH = range(6)
PERCENT, FRACTION, PERCENT_UNMETHYLATED, CALLED_PER_1000, CHROM, CONTEXT, MODIFICATION, SKIP, STRAND = range(6, 15)

NO_ERROR, BAD_NUMBER, BAD_WIDTH, TOO_LARGE, BAD_SPAN, BAD_LEVEL, BAD_DEPTH = range(7)
ERROR_MESSAGES = {
    BAD_NUMBER: "a position or count is not an integer",
    BAD_WIDTH: "its number of columns differs from the format or the first row",
    TOO_LARGE: f"a count is over the limit of {MAX_COUNT:,}, or a position is outside any genome",
    BAD_SPAN: "its start and end are not those of one cytosine or CpG, as in the first row",
    BAD_LEVEL: "its percentage or fraction does not match its counts",
    BAD_DEPTH: "its methylated count is not between 0 and its depth",
}


class Calls(NamedTuple):
    """Rows with at least one read. `contig` indexes `names`; positions are 0-based.

    `strand` is empty, or gives modkit.ANY_STRAND, TOP_STRAND or BOTTOM_STRAND for each row.
    """

    names: list[str]
    contig: np.ndarray
    position: np.ndarray
    methylated: np.ndarray
    unmethylated: np.ndarray
    other_context: int
    strand: np.ndarray


def read_calls(path: Path, layout: Layout) -> Iterator[Calls]:
    """Yield the calls in `path` in blocks. Each block's arrays are overwritten by the next."""
    columns = layout.format.columns
    roles = np.array(columns + [Column.SKIP] * (layout.column_count - len(columns)), np.uint64)
    format_arguments = (roles, sum(1 << column for column in set(columns)), layout.separator[0], *layout.format.widths)
    capacity = (BLOCK_BYTES + MAX_LINE_BYTES + modkit.MAX_POSITION_BYTES) // MIN_ROW_BYTES + 1
    is_pileup = layout.format.is_pileup
    rows = np.empty((modkit.FIELD_COUNT if is_pileup else 4, capacity), np.int64)
    runs = np.empty((capacity, 3), np.int64)
    merged = np.empty_like(rows) if is_pileup else rows
    outputs = (rows, runs, rows[modkit.STRAND :] if is_pileup else None)
    line_index = layout.header_lines
    for block in _iter_line_blocks(path, layout):
        error_code, offset, line_count, row_count, run_count, skipped_count = _parse_block(
            np.frombuffer(block, np.uint8), *format_arguments, *outputs
        )
        line_index += line_count
        if error_code:
            text = bytes(block[offset:]).partition(b"\n")[0].decode(errors="replace")
            raise InputError(
                f"{path}, line {line_index + 1}: {text!r:.100} is not a row of {layout.format.name}: "
                f"{ERROR_MESSAGES[error_code]}. If the file is truncated or edited, write it again; if it is in "
                "another format, set calls_format."
            )
        if line_index > MAX_LINES:
            raise InputError(f"{path}: it has more lines than the limit of {MAX_LINES:,}.")
        _, first_runs, name_of_run = np.unique(runs[:run_count, 0], return_index=True, return_inverse=True)
        names = [str(block[start:end], errors="replace").strip('" \r') for _, start, end in runs[first_runs]]
        strand = np.empty(0, np.int64)
        if is_pileup:
            row_count, other_count, unpaired_count = modkit.merge_modifications(rows, row_count, merged)
            if unpaired_count and Column.UNMETHYLATED not in columns:
                raise InputError(
                    f"{path}: a row of 5hmC has no adjacent row of 5mC to be added to. Give modkit's bedMethyl with "
                    "both modifications, sorted by position."
                )
            skipped_count += other_count + unpaired_count
            strand = merged[modkit.STRAND, :row_count]
        run, position, methylated, unmethylated = merged[:4, :row_count]
        yield Calls(names, name_of_run[run], position, methylated, unmethylated, skipped_count, strand)


def _iter_line_blocks(path: Path, layout: Layout) -> Iterator[memoryview]:
    """Yield blocks of complete lines. A pileup's last position is deferred, as the next block may continue it."""
    with open_input(path) as stream:
        stream.read(layout.start)
        remainder = b""
        while block := stream.read(BLOCK_BYTES):
            for old, new in layout.replacements.items():
                block = block.replace(old, new)
            text = remainder + block
            lines_end = end = text.rfind(b"\n") + 1
            if end and layout.format.is_pileup:
                end = modkit.find_last_position(text, end, layout.separator)
            if end:
                yield memoryview(text)[:end]
            remainder = text[end:]
            if len(text) - lines_end >= MAX_LINE_BYTES:
                raise InputError(f"{path}: a line is over the limit of {MAX_LINE_BYTES} bytes. Check the line ends.")
        yield memoryview(remainder + b"\n")


@njit(cache=True, error_model="numpy")
def _parse_block(
    text: np.ndarray,
    roles: np.ndarray,
    role_bits: int,
    separator: int,
    min_width: int,
    max_width: int,
    rows: np.ndarray,
    runs: np.ndarray,
    pileup_fields: np.ndarray | None,
) -> tuple[int, int, int, int, int, int]:
    """Fill `rows` with (run, position, methylated, unmethylated), and `runs` with each contig's (hash, span).

    With `pileup_fields`, rows of every modification are kept, and it gets their (strand, depth, code, motif). With
    None, numba compiles those branches out. `role_bits` has a bit for each column role that is present. `text` ends in
    a newline and no scan passes one, which keeps every access in bounds.

    Returns the error code, its byte offset, and the numbers of lines, rows, runs and rows in another context.
    """
    one = np.uint64(1)  # an unsigned cursor avoids the check for a negative index at each byte
    cursor = np.uint64(0)
    line_count = 0
    row_count = 0
    run_count = 0
    other_context = 0
    values = np.zeros(CHROM)
    first_base = role_bits >> POS & 1
    level_role, to_percent = (PERCENT, 1.0) if role_bits >> PERCENT & 1 else (FRACTION, 100.0)
    while cursor < np.uint64(len(text)):
        start = cursor
        name_hash = np.uint64(0)
        name_start = cursor
        name_end = cursor
        error_code = NO_ERROR
        is_included = True
        for column in range(len(roles)):
            role = roles[column]
            if column:
                if text[cursor] != separator:
                    error_code = error_code or BAD_WIDTH
                    break
                cursor += one
            while text[cursor] == SPACE or text[cursor] == QUOTE:
                cursor += one
            cell_start = cursor
            if role < np.uint64(CHROM):
                digits = 0
                while np.uint8(text[cursor] - ZERO) < 10:
                    digits = digits * 10 + (text[cursor] - ZERO)
                    cursor += one
                if (text[cursor] == separator or text[cursor] == NEWLINE) and cursor - cell_start - one < np.uint64(
                    MAX_DIGITS
                ):
                    values[role] = digits
                    continue
                values[role], cursor = _finish_number(
                    text, cell_start, cursor, digits, separator, role < np.uint64(PERCENT)
                )
                if role < np.uint64(PERCENT) and np.isnan(values[role]):
                    error_code = BAD_NUMBER
            elif role == np.uint64(CHROM):
                while text[cursor] != separator and text[cursor] != NEWLINE:
                    name_hash = (name_hash ^ np.uint64(text[cursor])) * np.uint64(0x100000001B3)
                    cursor += one
                name_start, name_end = cell_start, cursor
            elif role == np.uint64(CONTEXT):
                is_included &= text[cursor] == NEWLINE or (
                    ((text[cursor] | LOWER_CASE) << 8 | text[cursor + one] | LOWER_CASE) in CPG_CONTEXTS
                )
            elif role == np.uint64(MODIFICATION):
                code = 0
                while text[cursor] >= ZERO and text[cursor] != separator:
                    code = code << 8 | text[cursor]
                    cursor += one
                if pileup_fields is not None:
                    motif = 0
                    while text[cursor] != separator and text[cursor] > QUOTE:
                        motif = motif << 8 | text[cursor]
                        cursor += one
                    pileup_fields[2, row_count], pileup_fields[3, row_count] = code, motif
                else:
                    is_included &= code in METHYLATION_CODES
            elif pileup_fields is not None and role == np.uint64(STRAND):
                pileup_fields[0, row_count] = text[cursor]
            while text[cursor] != separator and text[cursor] != NEWLINE:
                cursor += one
        while text[cursor] != NEWLINE:
            if text[cursor] != separator and text[cursor] > SPACE and text[cursor] != QUOTE:
                error_code = error_code or BAD_WIDTH
            cursor += one
        position = values[START] + values[POS]
        percent = values[level_role] * to_percent
        methylated, unmethylated = values[METHYLATED], values[UNMETHYLATED]
        depth = methylated + unmethylated
        if role_bits >> DEPTH & 1:
            methylated, unmethylated, depth = _split_depth(values, percent, role_bits)
            if not (methylated >= 0 and unmethylated >= 0 and methylated + unmethylated <= depth):
                error_code = error_code or BAD_DEPTH
        if error_code:
            pass
        elif depth > MAX_COUNT or not first_base <= position <= MAX_POSITION:
            error_code = TOO_LARGE
        elif role_bits >> END & 1 and not min_width <= values[END] - position <= max_width:
            error_code = BAD_SPAN
        elif role_bits >> level_role & 1 and depth and not abs(percent * depth - 100 * methylated) <= 1.0001 * depth:
            error_code = BAD_LEVEL  # by over 1%, which no rounding explains
        if error_code or text[start] == HASH:
            if _contains_data(text[start:cursor], separator):
                return error_code, np.int64(start), line_count, row_count, run_count, other_context  # type: ignore[return-value]
        elif methylated + unmethylated == 0 and (pileup_fields is None or depth == 0):
            pass
        elif not is_included:
            other_context += 1
        else:
            if run_count == 0 or np.int64(name_hash) != runs[run_count - 1, 0]:
                runs[run_count, 0], runs[run_count, 1], runs[run_count, 2] = np.int64(name_hash), name_start, name_end
                run_count += 1
            rows[0, row_count], rows[1, row_count] = run_count - 1, position - first_base
            rows[2, row_count], rows[3, row_count] = methylated, unmethylated
            if pileup_fields is not None:
                pileup_fields[1, row_count] = depth
            row_count += 1
        cursor += one
        line_count += 1
    return NO_ERROR, 0, line_count, row_count, run_count, other_context


@njit(cache=True, error_model="numpy", inline="always")
def _finish_number(
    text: np.ndarray, cell_start: np.uint64, cursor: np.uint64, digits: int, separator: int, is_integer: bool
) -> tuple[float, np.uint64]:
    """Parse the decimals and exponent after a number's leading `digits`. Return (value or NaN, new cursor)."""
    one = np.uint64(1)
    digit_count = np.int64(cursor - cell_start)
    decimals = 0
    exponent = 0
    if (text[cursor] == POINT or text[cursor] == COMMA) and text[cursor] != separator:
        cursor = cursor + one
        max_decimals = MAX_DIGITS - digit_count if is_integer else LEVEL_DECIMALS
        while decimals < max_decimals and np.uint8(text[cursor] - ZERO) < 10:
            digits = digits * 10 + (text[cursor] - ZERO)
            decimals = decimals + 1
            cursor += one
        while np.uint8(text[cursor] - ZERO) < 10:
            cursor += one
    is_number: bool | np.bool_ = digit_count + decimals > 0
    if text[cursor] | LOWER_CASE == LETTER_E:
        cursor += one
        sign = -1 if text[cursor] == MINUS else 1
        cursor += np.uint64(text[cursor] == MINUS or text[cursor] == PLUS)
        is_number &= np.uint8(text[cursor] - ZERO) < 10
        while np.uint8(text[cursor] - ZERO) < 10:
            exponent = min(exponent * 10 + (text[cursor] - ZERO), 99)
            cursor += one
        exponent *= sign
    elif is_integer and decimals == 3:  # in 1.000, the point may be a thousands separator
        is_number = False
    while text[cursor] != separator and text[cursor] != NEWLINE:
        is_number &= text[cursor] <= SPACE or text[cursor] == QUOTE
        cursor += one
    scale = POWERS_OF_TEN[min(abs(exponent - decimals), MAX_DIGITS)]
    if digit_count > MAX_DIGITS:
        value = np.inf
    elif exponent > decimals:
        value = digits * scale
    else:
        value = digits / scale
    return value if is_number and not (is_integer and value != np.floor(value)) else np.nan, cursor


@njit(cache=True, error_model="numpy")
def _split_depth(values: np.ndarray, percent: float, role_bits: int) -> tuple[float, float, float]:
    """Return the methylated, unmethylated and total counts, in a format that has a depth column."""
    methylated = values[METHYLATED]
    unmethylated = values[UNMETHYLATED]
    depth = values[DEPTH]
    if depth and role_bits >> CALLED_PER_1000 & 1:
        depth = np.ceil(depth * values[CALLED_PER_1000] / 1000)
    if depth and not role_bits >> METHYLATED & 1:
        methylated = depth - unmethylated if role_bits >> UNMETHYLATED & 1 else np.rint(depth * percent / 100)
    if depth and role_bits >> PERCENT_UNMETHYLATED & 1:
        unmethylated = min(np.rint(depth * values[PERCENT_UNMETHYLATED] / 100), depth - methylated)
    elif not role_bits >> UNMETHYLATED & 1:
        unmethylated = depth - methylated
    return methylated, unmethylated, depth


@njit(cache=True)
def _contains_data(line: np.ndarray, separator: int) -> bool:
    """Return False for an empty row or a comment."""
    for byte in line:
        if byte != separator and byte != QUOTE and byte > SPACE:
            return byte != HASH
    return False
