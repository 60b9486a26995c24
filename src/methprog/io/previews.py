"""The first rows of a table of probes or genes: its separator, its header, and the preamble above them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from methprog.errors import InputError
from methprog.io.files import open_input
from methprog.io.sheets import MAX_LINE_CHARACTERS, MISSING_WORDS, Header

SEPARATORS = "\t;,| "  # in order of preference: a decimal comma or a list within a cell must not split it
MAX_PREVIEW_LINES = 100
MAX_PREVIEW_CHARACTERS = 2**20
COMMENT = re.compile(r'"?(!|\^|##|# |#[^\t]* = )')  # GEO's SOFT lines, and comments
SECTION = re.compile(r'"?\[([^\]]+)\]"?[\t,;\s]*$')  # Illumina's
GCT_VERSION = re.compile(r"#1\.[23]\s*$")
DECIMAL = re.compile(r"-?0[.,]|-?\d+[.,]\d{3,}$")
NUMBER_PATTERN = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
ID_HEADING = re.compile(r"(.*[\W_])?(x|v1)?|\D*(gene|sample|id|probe|name|symbol|feature|ref|chr|row|ens|cpg)\D*", re.I)


@dataclass(frozen=True)
class Preview:
    """`header.names` has one name for each cell of a row. With `has_header` false, it holds the first row of values."""

    header: Header
    rows: list[list[str]]
    has_header: bool


def _read_first_lines(path: Path) -> dict[int, str]:
    """Return the first lines below the preamble of `path`, by line number."""
    lines: dict[int, str] = {}
    character_count = 0
    with open_input(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")  # GEO's preambles mix encodings
        for line_number, line in _skip_preamble(iter(partial(text.readline, MAX_LINE_CHARACTERS), "")):
            if "\0" in line:
                raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8 TSV or CSV.")
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"{path}: line {line_number} is too long for a table. Check the path.")
            lines[line_number] = line
            character_count += len(line)
            if len(lines) == MAX_PREVIEW_LINES or (character_count > MAX_PREVIEW_CHARACTERS and len(lines) > 10):
                break
    if not lines:
        raise InputError(f"{path}: the file is empty, or has no table below its comments.")
    return lines


def read_preview(path: Path) -> Preview:
    """Return the header and first rows of the table at `path`, however long its preamble is."""
    separator, rows = _split_lines(_read_first_lines(path))
    cell_count = _find_modal_width(rows.values())
    width = max(len(_trim_cells(cells)) for cells in rows.values() if len(cells) == cell_count)
    # The header is the first line as wide as the rows; R omits the name of the first column.
    min_width = max(width - 1, 2) if width > 2 else 1
    candidates = [(line_number, cells) for line_number, cells in rows.items() if len(_trim_cells(cells)) >= min_width]
    if width == 2:  # a title above a header is as wide as R's header of one sample
        first_full = next(index for index, (_, cells) in enumerate(candidates) if len(_trim_cells(cells)) >= 2)
        cells = candidates[first_full][1]
        has_short_header = first_full > 0 and _is_values(cells) and not candidates[first_full - 1][1][0].startswith("#")
        candidates = candidates[first_full - 1 if has_short_header else first_full :]
    line_number, cells = candidates[0] if candidates else next(iter(rows.items()))
    if any("\ufffd" in cell for cell in cells):
        raise InputError(f"{path}, line {line_number}: this is not UTF-8 text. Save it as UTF-8 TSV or CSV.")
    missing_count = max(width - len(_trim_cells(cells)), 0)
    has_header = width > 1 and not (_is_values(cells) and not missing_count)
    names = ([""] * missing_count + cells + [""] * cell_count)[:cell_count]
    following_rows = [row for row_line, row in rows.items() if row_line > line_number and len(row) == cell_count]
    return Preview(Header(line_number, separator, names), following_rows, has_header)


def _skip_preamble(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each line that may be a title, the header or a row, with its 1-based number."""
    is_in_heading = False
    dimensions_line = 0
    for line_number, line in enumerate(lines, 1):
        if section := SECTION.match(line):
            is_in_heading = section[1].casefold() in ("header", "heading")
        elif GCT_VERSION.match(line):
            dimensions_line = line_number + 1
        elif line.strip("\t,; \r\n") and not (is_in_heading or line_number == dimensions_line):
            is_commented_header = line.startswith("# ") and line.count("\t") > 1
            if is_commented_header or not COMMENT.match(line):
                yield line_number, line


def _split_lines(lines: dict[int, str]) -> tuple[str, dict[int, list[str]]]:
    """Return the first separator that gives most of the last lines one width, with each line's cells."""
    last_lines = list(lines.values())[-10:]

    def split_cells(line: str, separator: str) -> list[str]:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]

    def measure_consistency(separator: str) -> float:
        rows = [cells for line in last_lines if separator in line and len(cells := split_cells(line, separator)) > 1]
        width = _find_modal_width(rows)
        return min(sum(width - 1 <= len(cells) <= width for cells in rows) / len(last_lines), 0.6)

    separator = max(SEPARATORS, key=measure_consistency)
    return separator, {line_number: split_cells(line, separator) for line_number, line in lines.items()}


def _find_modal_width(rows: Iterable[list[str]]) -> int:
    counts = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _trim_cells(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _is_values(cells: list[str]) -> bool:
    """Whether a line is a row of values. Sample ids may be numbers too, so the first cell decides those."""
    if any(DECIMAL.match(cell) or cell.casefold() == "na" for cell in cells):
        return True
    values = cells[2:] if len(cells) > 2 and cells[0].startswith("ENS") else cells[1:]
    is_numeric = all(NUMBER_PATTERN.fullmatch(cell) or cell.casefold() in MISSING_WORDS for cell in values)
    return is_numeric and (cells[0] == "N_unmapped" or not ID_HEADING.fullmatch(cells[0]))
