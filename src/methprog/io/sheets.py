"""Reading of user tables in any common format. Every cell stays text until a caller parses it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from methprog.errors import InputError, format_items, raise_problems, suggest_choice
from methprog.io.files import open_input
from methprog.io.workbooks import is_workbook, open_workbook

SEPARATORS = "\t,;|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEADER_SEARCH_LINES = 100
MAX_LINE_CHARACTERS = 2**22
MAX_SHEET_CHARACTERS = 2**27
MAX_CELLS = 2**24
MAX_LINES = 2**21
BIOTAB_LAST_HEADER = "CDE_ID:"  # TCGA's Biotab files have three header rows
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "#n/a", "nan", "null", ".", "-", "--", "'--", "?", "unknown", "not reported"}
    | {"[not available]", "[not applicable]", "[unknown]", "[not evaluated]", "[discrepancy]"}
)
# A mark followed by three digits is ambiguous: a thousands separator or a decimal mark.
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")

Records = Iterator[tuple[int, list[str]]]  # each row's line number and cells

csv.field_size_limit(MAX_LINE_CHARACTERS)


def normalise_column_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def suggest_column(key: str, keys: Iterable[str]) -> str:
    """Suggest one of `keys` for the missing column `key`, preferring longer names that contain it as a word."""
    names = list(filter(None, keys))
    words = "sample|submitter_id|barcode|patient_id" if key == "sample" else re.escape(key)
    longer = [name for name in names if re.search(rf"(?<![a-z])({words})(?![a-z])", name)]
    return f"Did you mean {format_items(map(repr, longer))}?" if longer else suggest_choice(key, names)


def is_missing(cells: pd.Series) -> pd.Series:
    """Return a mask of the text `cells` that are one of MISSING_WORDS."""
    return cells.str.casefold().isin(MISSING_WORDS)


def unify_spelling(labels: pd.Series, preferred: Sequence[str] = ()) -> pd.Series:
    """Give one spelling to `labels` that differ only in case, Unicode form or a final full stop.

    A spelling in `preferred` takes precedence.
    """

    def normalise_label(label: str) -> str:
        return unicodedata.normalize("NFKC", label).casefold().rstrip(".")

    distinct_labels = sorted(labels.dropna().unique(), reverse=True)
    spellings = {normalise_label(label): label for label in [*distinct_labels, *preferred]}
    return labels.map({label: spellings[normalise_label(label)] for label in distinct_labels}).astype(str)


@dataclass(frozen=True)
class Header:
    line: int
    separator: str  # none in a workbook
    names: list[str]


@dataclass(frozen=True)
class Sheet:
    """Text cells, indexed by line number, under lower-case column names."""

    path: Path
    separator: str
    cells: pd.DataFrame
    conflicts: dict[str, list[str]] = field(default_factory=dict)  # by column, where a sample's rows disagree
    source_column_names: dict[str, str] = field(default_factory=dict)  # the file's name for each column
    excluded_samples: frozenset[str] = frozenset()  # the samples of rows that the config did not select

    def format_location(self, line: object) -> str:
        return f"{self.path}, line {line}"

    def get_column(self, name: str) -> pd.Series:
        """Return column `name`, or raise InputError if the rows of a sample conflict in it."""
        raise_problems(self.conflicts.get(name, []))
        return self.cells[name]

    def parse_numbers(self, column: str, hint: str = "list a column of labels under `categorical`") -> pd.Series:
        """Return `column` as floats, from a decimal point or comma. `hint` ends the message for a non-number."""
        cells = self.get_column(column)
        column = self.source_column_names.get(column, column)
        cells = cells.mask(is_missing(cells), "nan").str.replace("\u2212", "-")
        marked_cells = cells[cells.str.contains("[.,]")]
        has_comma = marked_cells.str.contains(",")
        is_ambiguous = (has_comma.any() or self.separator == ";") and marked_cells.str.fullmatch(THOUSANDS).all()
        if len(marked_cells) and (
            is_ambiguous or (has_comma.any() and marked_cells.str.contains(".", regex=False).any())
        ):
            line_number = marked_cells.index[has_comma.argmax()]
            cell = marked_cells.iloc[has_comma.argmax()]
            raise InputError(
                f"{self.format_location(line_number)}: {column} {cell!r} may hold a decimal mark or a thousands "
                "separator. Save the column with a decimal point and no thousands separator."
            )
        values = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
        raise_problems(
            f"{self.format_location(line_number)}: {column} {cell!r} is not a number. Correct it, write NA, or {hint}."
            for line_number, cell in cells[~np.isfinite(values) & (cells != "nan")].items()
        )
        return values


def read_lines(stream: IO[bytes], path: Path, *, block: int = 0) -> Iterator[str]:
    """Yield the UTF-8 lines of `stream` or, with `block`, runs of complete lines of about that many characters."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    while line := (text.read(block) if block else "") + text.readline(MAX_LINE_CHARACTERS):
        if "\0" in line:
            raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8 TSV or CSV.")
        if len(line) == block + MAX_LINE_CHARACTERS:
            raise InputError(f"{path}: this file, or a line in it, is too long for such a table. Check the path.")
        yield line


def split_line(line: str, separator: str, cell_count: int) -> list[str]:
    """Return the first `cell_count` cells of `line`, for streamed files. An unclosed quote ends with the line."""
    cells = [cell.strip() for cell in line.split(separator, cell_count)[:cell_count]]
    if '"' in line and '\n"' in "\n".join(["", *cells]):  # a cell starts with a quote
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return cells[:cell_count]


def read_text_lines(path: Path) -> Iterator[str]:
    """Return the lines of a file that fits in memory, saved as UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    with open_input(path) as stream:
        content = stream.read(MAX_SHEET_CHARACTERS + 1)
    if len(content) > MAX_SHEET_CHARACTERS:
        raise InputError(f"{path}: this file is too long for such a table. Check the path.")
    # chunk_size=0 turns off the statistical scoring: a byte-order mark decides, and then valid UTF-8 always wins.
    match = from_bytes(content, steps=1, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(f"{path}: this is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8 TSV or CSV.")
    return read_lines(io.BytesIO(str(match).encode()), path)


def find_header(path: Path, score_header: Callable[[list[str]], float]) -> Header:
    """Return the first line and separator, near the top of `path`, whose cells maximise `score_header`."""
    with open_input(path) as stream:
        return _choose_header(_read_first_lines(read_lines(stream, path)), path, score_header)


def _read_first_lines(all_lines: Iterator[str]) -> list[str]:
    lines: list[str] = []
    for text in islice(all_lines, HEADER_SEARCH_LINES):
        lines.append(text)
        if sum(map(len, lines)) > MAX_LINE_CHARACTERS:
            break
    return lines


def _choose_header(lines: list[str], path: Path, score_header: Callable[[list[str]], float]) -> Header:
    candidates = (
        Header(line_number, separator, [name.strip() for name in cells])
        for line_number, line in enumerate(lines, 1)
        for separator in SEPARATORS
        if line.strip() and (separator in line or separator == SEPARATORS[0])
        for _, cells in _iter_records([line], separator, path, strict=False)
    )
    if not (header := max(candidates, key=lambda header: score_header(header.names), default=None)):
        raise InputError(f"{path}: the file is empty.")
    return header


def read_sheet(
    path: Path,
    required: Sequence[str],
    renames: Mapping[str, str] | None = None,
    hint: str = "",
    *,
    worksheet: str | None = None,
    synonyms: Sequence[Sequence[str]] = (),
    allow_empty: bool = False,
) -> Sheet:
    """Read the text table or workbook at `path`, which must have the columns `required`.

    `renames` maps a column's key to its name in the file. Each of `synonyms` lists a column's names, its key first.
    `hint` ends the message for a missing column.
    """
    sources = {name: normalise_column_name(name) for name in required}
    sources |= {
        normalise_column_name(key): normalise_column_name(file_column) for key, file_column in (renames or {}).items()
    }
    expected_columns = _ExpectedColumns(set(sources.values()), synonyms)
    with (
        _open_workbook_table(path, expected_columns, worksheet)
        if is_workbook(path)
        else _open_text_table(path, expected_columns) as table
    ):
        header, records = table
        keys = expected_columns.normalise_names(header.names)
        raise_problems(_iter_header_problems(path, keys, expected_columns.required, hint))
        rows = _read_rows(path, header, records)
    if not rows and not allow_empty:
        raise InputError(f"{path}: there are no rows below the header.")
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=keys, dtype=str)
    cells = cells.drop(columns="", errors="ignore")
    cells = cells.assign(**{key: cells[file_column] for key, file_column in sources.items()})
    file_names = dict(zip(keys, map(normalise_column_name, header.names), strict=True))
    file_names |= {name: file_names[source] for name, source in sources.items()}
    return Sheet(path, header.separator, cells, source_column_names=file_names)


@dataclass(frozen=True)
class _ExpectedColumns:
    required: set[str]
    synonyms: Sequence[Sequence[str]]

    def normalise_names(self, names: list[str]) -> list[str]:
        keys = [normalise_column_name(name) for name in names]
        key_by_alias = {next((name for name in aliases if name in keys), None): aliases[0] for aliases in self.synonyms}
        return [key_by_alias.get(key, key) for key in keys]

    def score_header(self, names: list[str]) -> float:
        expected_keys = self.required.union(aliases[0] for aliases in self.synonyms)
        return len(expected_keys & set(self.normalise_names(names))) + 0.5 * (len(names) > 1)


@contextmanager
def _open_text_table(path: Path, expected_columns: _ExpectedColumns) -> Iterator[tuple[Header, Records]]:
    lines = read_text_lines(path)
    first_lines = _read_first_lines(lines)
    header = _choose_header(first_lines, path, expected_columns.score_header)
    yield header, _iter_records(chain(first_lines[header.line :], lines), header.separator, path, header.line)


@contextmanager
def _open_workbook_table(
    path: Path, expected_columns: _ExpectedColumns, worksheet: str | None
) -> Iterator[tuple[Header, Records]]:
    """Open `worksheet` or, if that is None, the worksheet that has the expected columns."""
    with open_workbook(path) as sheets:
        if worksheet is not None and worksheet not in sheets:
            raise InputError(f"{path}: there is no worksheet {worksheet!r}. {suggest_choice(worksheet, sheets)}")
        tables = {}
        for name in sheets if worksheet is None else [worksheet]:
            records = enumerate(sheets[name], 1)
            if first_records := list(islice(records, HEADER_SEARCH_LINES)):
                line_number, names = max(first_records, key=lambda record: expected_columns.score_header(record[1]))
                tables[name] = (
                    Header(line_number, "", [name.strip() for name in names]),
                    chain(first_records[line_number:], records),
                )
        if not tables:
            raise InputError(f"{path}: the file is empty.")
        matching_names = [
            name
            for name, (header, _) in tables.items()
            if expected_columns.required <= set(expected_columns.normalise_names(header.names))
        ]
        if len(matching_names) > 1:
            raise InputError(
                f"{path}: worksheets {format_items(matching_names)} all have the columns. Keep one or, for a clinical "
                "table, name it in the config as `worksheet`."
            )
        yield max(tables.values(), key=lambda table: expected_columns.score_header(table[0].names))


def _iter_header_problems(path: Path, keys: list[str], required_keys: set[str], hint: str) -> Iterator[str]:
    if len(keys) == 1:
        hint = "Separate the columns with tabs, commas or semicolons."
    for key in sorted(required_keys - set(keys)):
        yield f"{path}: there is no column {key!r}. {suggest_column(key, keys)} {hint}"
    for key, count in Counter(keys).items():
        if key and count > 1:
            yield f"{path}: two columns are named {key!r}. Rename one."


def _read_rows(path: Path, header: Header, records: Records) -> dict[int, list[str]]:
    rows: dict[int, list[str]] = {}
    width = len(header.names)
    cell_count = 0
    for line_number, record in records:
        cell_count += max(width, len(record))
        if line_number > MAX_LINES or cell_count > MAX_CELLS:
            raise InputError(
                f"{path}: it is past the limit of {MAX_LINES:,} rows or {MAX_CELLS:,} cells. Check the path."
            )
        cells = [cell.strip() for cell in record]
        if any(cells[width:]) and header.separator:
            raise InputError(
                f"{path}, line {line_number}: {format_items(cells)} has more cells than the header's {width}. "
                "Put values that hold the separator in quotes; from R, write it with row.names = FALSE."
            )
        cells = (cells + [""] * width)[:width]
        if line_number <= header.line + 2 and cells[0].startswith(BIOTAB_LAST_HEADER):
            rows.clear()
        elif any(cells) and cells != header.names:
            rows[line_number] = cells
    return rows


def _iter_records(
    lines: Iterator[str] | list[str], separator: str, path: Path, offset: int = 0, *, strict: bool = True
) -> Records:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line_number = offset + 1
    try:
        for record in reader:
            yield line_number, record
            line_number = offset + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line_number}: a quote is misplaced ({error}). Close or remove it.") from None
