"""The table of per-CpG call formats, and detection of a file's format."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from methprog.errors import InputError, format_items, suggest_choice
from methprog.io.files import open_input

PREVIEW_BYTES = 2**16
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
AUTO_FORMAT = "auto"
PILEUP_REVISION = 2  # increment when a modkit file gives other counts than before


class Column(IntEnum):
    """What a column holds. Integers come first, then other numbers, then text."""

    START = 0  # 0-based
    POS = 1  # 1-based
    END = 2
    METHYLATED = 3
    UNMETHYLATED = 4
    DEPTH = 5
    PERCENT = 6
    FRACTION = 7
    PERCENT_UNMETHYLATED = 8  # where depth includes reads that are neither
    CALLED_PER_1000 = 9  # likewise, rounded down
    CHROM = 10
    CONTEXT = 11
    MODIFICATION = 12
    SKIP = 13
    STRAND = 14


@dataclass(frozen=True)
class Format:
    name: str
    declaration: str  # the columns in order, as far as the last that is read
    pattern: str = ""  # of the first row's cells after the first, joined by single spaces
    widths: tuple[int, int] = (1, 2)  # the minimum and maximum of end - position
    header: str = ""  # the required header line, if the first row alone is ambiguous

    @property
    def columns(self) -> list[Column]:
        return [Column[name.upper()] for name in self.declaration.split()]

    @property
    def is_pileup(self) -> bool:
        """Whether a position has a row for each modification, motif and strand, as modkit writes it."""
        return {Column.MODIFICATION, Column.STRAND} <= set(self.columns)

    @property
    def first_base(self) -> int:
        return int(Column.POS in self.columns)


# R writes 100000 as 1e+05, and pandas 3 as 3.0.
_INTEGER = r"\d+(?:[.,]0+|(?:[.,]\d+)?[eE]\+?\d+)?"
_DECIMAL = r"(?:[\d.,eE+-]+|(?i:-?nan?))"
_BETA = r"(?:[01]|1[.,]0+|0?[.,]\d+|\d(?:[.,]\d+)?[eE](?:-\d+|\+0+)|\.)"
_BED9 = rf"{_INTEGER} [+.-] {_INTEGER} {_INTEGER}"  # from the score up to the colour
_MOTIF = r"(?:,[A-Z]+,\d+)?"
_CODE = rf"(?:[A-Za-z]|\d+){_MOTIF}"
_CONTEXT = rf"{_INTEGER} {_INTEGER} [CG] C[A-Z]+ [A-Z]{{2}} [A-Z]{{5}}"
_COUNTS = "percent methylated unmethylated"

# The first format that matches is used. Bismark's strand-merged coverage (1-based, C to G) is indistinguishable from a
# 0-based row on the G, and both readings give the same CpG.
FORMATS = (
    Format(
        "Bismark coverage",
        f"chrom pos end {_COUNTS}",
        rf"({_INTEGER}) \1 {_DECIMAL} {_INTEGER} {_INTEGER}",
        widths=(0, 0),
    ),
    Format(
        "MethylDackel bedGraph",
        f"chrom start end {_COUNTS}",
        rf"{_INTEGER} {_INTEGER} {_DECIMAL} {_INTEGER} {_INTEGER}",
    ),
    Format(
        "Bismark cytosine report",
        "chrom pos skip methylated unmethylated context",
        rf"{_INTEGER} [+*-] {_INTEGER} {_INTEGER} C[A-Z]+ [A-Z]+",
    ),
    Format(
        "modbam2bed bedMethyl",
        "chrom start end modification called_per_1000 skip skip skip skip depth percent",
        rf"{_INTEGER} {_INTEGER} (?:\d[a-z]+|mod)[ACGTU] {_BED9} 0,0,0 {_INTEGER} {_DECIMAL}(?: {_INTEGER})*",
    ),
    Format(
        "modkit bedMethyl",
        "chrom start end modification skip strand skip skip skip depth percent methylated unmethylated",
        rf"{_INTEGER} {_INTEGER} {_CODE} {_BED9} [\d,]+ {_INTEGER} {_DECIMAL}(?: {_INTEGER}){{7}}",
    ),
    Format(
        "modkit bedMethyl, cut short",
        "chrom start end modification skip strand skip skip skip depth percent",
        rf"{_INTEGER} {_INTEGER} (?:[a-zC]|5[a-z]+C){_MOTIF} {_BED9} [\d,]+ {_INTEGER} {_DECIMAL}",
    ),
    Format(
        "ENCODE bedMethyl",
        "chrom start end skip skip skip skip skip skip depth percent",
        rf"{_INTEGER} {_INTEGER} \S+ {_BED9} [\d,]+ {_INTEGER} {_DECIMAL}(?: [A-Z]+ [A-Z]+ \d+)?",
    ),
    Format("BISCUIT BED", "chrom start end fraction depth", rf"{_INTEGER} {_INTEGER} {_BETA} {_INTEGER}(?: C:\S+)?"),
    Format(
        "BISCUIT BED of merged counts",
        f"chrom start end {_COUNTS}",
        rf"{_INTEGER} {_INTEGER} {_DECIMAL} {_INTEGER} {_INTEGER} C:\S+",
    ),
    Format(
        "BISCUIT BED with contexts",
        "chrom start end skip context skip skip fraction depth",
        rf"{_CONTEXT} {_BETA} {_INTEGER}",
    ),
    Format(
        "BISCUIT BED of counts with contexts",
        f"chrom start end skip context skip skip {_COUNTS}",
        rf"{_CONTEXT} {_DECIMAL} {_INTEGER} {_INTEGER}",
    ),
    Format(
        "allc",
        "chrom pos skip context methylated depth",
        rf"{_INTEGER} [+-] C[A-Z]{{1,2}} {_INTEGER} {_INTEGER} {_INTEGER}(?: \S+ \S+)?",
    ),
    Format(
        "CGmap",
        "chrom skip pos context skip fraction methylated depth",
        rf"[CG] {_INTEGER} (?:C[A-Z]+|--) \S\S {_DECIMAL} {_INTEGER} {_INTEGER}",
    ),
    Format(
        "methylKit",
        "skip chrom pos skip depth percent percent_unmethylated",
        rf"\S+ {_INTEGER} [FR+*-] {_INTEGER} {_DECIMAL} {_DECIMAL}",
        header="chrbase chr base strand coverage freqc freqt",
    ),
    Format("DSS", "chrom pos depth methylated", rf"{_INTEGER} {_INTEGER} {_INTEGER}", header="chr pos n x"),
)
FOUR_COLUMN_PATTERN = rf"{_INTEGER} {_INTEGER} {_DECIMAL}"
DECLARATION_HINT = "declare the file's columns with calls_format, as docs/calls.md describes"


@dataclass(frozen=True)
class Layout:
    """The format and dialect of one file. Its calls start after `header_lines` lines, at byte `start`."""

    format: Format
    column_count: int
    separator: bytes
    header_lines: int
    start: int
    replacements: dict[bytes, bytes]  # these normalise its separators and line ends


def parse_declared_format(declaration: str) -> Format | None:
    """Return the format with the column names in `declaration`, or None if that is empty or "auto"."""
    names = declaration.casefold().replace(",", " ").split()
    if names in ([], [AUTO_FORMAT]):
        return None
    valid_names = [column.name.lower() for column in Column]
    counts = Counter(names)
    problems = [
        f"there is no column {name!r}. {suggest_choice(name, valid_names)}"
        for name in counts
        if name not in valid_names
    ]
    problems += [f"{name} is there twice." for name, count in counts.items() if count > 1 and name != "skip"]
    if "chrom" not in names or counts["start"] + counts["pos"] != 1:
        problems.append("it needs chrom, and one of start (0-based) and pos (1-based).")
    has_level = "percent" in names or "fraction" in names
    if counts["methylated"] + counts["unmethylated"] + counts["depth"] < 2 and not (has_level and counts["depth"]):
        problems.append("it needs two of methylated, unmethylated and depth, or depth with percent or fraction.")
    if problems:
        raise InputError(*(f"calls_format {declaration!r:.80}: {problem}" for problem in problems))
    return Format("the declared format", " ".join(names), widths=(0, 2))


def detect_layout(path: Path, declared: str = "") -> Layout:
    """Return the layout of the calls in `path`, from its first row or the `declared` column names."""
    declared_format = parse_declared_format(declared)
    with open_input(path) as stream:
        preview = stream.read(PREVIEW_BYTES)
    if b"\0" in preview:
        raise InputError(f"{path}: this is not UTF-8 text, gzipped or plain. Give the tool's file of calls.")
    start = len(BYTE_ORDER_MARK) if preview.startswith(BYTE_ORDER_MARK) else 0
    header = ""
    for line_index, line in enumerate(preview[start:].splitlines(keepends=True)):
        separator = next((candidate for candidate in (b"\t", b";", b",") if candidate in line), b" ")
        replacements = {b"\r": b"\n"} if line.endswith(b"\r") else {}
        if re.search(rb"\t\d+ [\d.]+(?: \d+){7}\s*$", line):  # modkit once put spaces between its counts
            line = line.replace(b" ", b"\t")
            replacements[b" "] = b"\t"
        cells = _split_cells(line, separator)
        # Two numbers make a row of calls, so that a corrupt first row is not skipped as a header.
        if sum(bool(re.fullmatch(_INTEGER, cell, re.ASCII)) for cell in cells[1:]) >= 2 and not line.startswith(b"#"):
            call_format = declared_format
            if call_format is None:
                call_format = _detect_format(cells, header, f"{path}, line {line_index + 1}")
            return Layout(
                call_format, max(len(cells), len(call_format.columns)), separator, line_index, start, replacements
            )
        start += len(line)
        header = " ".join(cells).casefold().lstrip("#") or header
    raise InputError(f"{path}: there are no calls in it. Check that the step which wrote it finished.")


def get_reader_revision(paths: Sequence[Path], declared: str = "") -> dict[str, int]:
    """Return the part of the store key of `paths` that invalidates counts from an earlier reader."""
    has_pileup = any(detect_layout(path, declared).format.is_pileup for path in paths)
    return {"pileup_revision": PILEUP_REVISION} if has_pileup else {}


def is_calls_file(path: Path, declared: str = "") -> bool:
    if parse_declared_format(declared):
        return True
    try:
        return bool(detect_layout(path))
    except InputError:
        return False


def _split_cells(line: bytes, separator: bytes) -> list[str]:
    """Split `line` into cells, with "_" in place of each space and each empty cell."""
    cells = line.rstrip(b'" \r\n' + separator).split(None if separator == b" " else separator)
    stripped = [cell.strip(b'" ').decode(errors="replace") for cell in cells]
    return [cell.replace(" ", "_") or "_" for cell in stripped] if any(stripped) else []


def _detect_format(cells: list[str], header: str, location: str) -> Format:
    row = " ".join(cells[1:])
    for candidate in FORMATS:
        if candidate.header in ("", header) and re.fullmatch(candidate.pattern, row, re.ASCII):
            return candidate
    if re.fullmatch(FOUR_COLUMN_PATTERN, row):
        raise InputError(
            f"{location}: a bedGraph of four columns holds no read counts, and depth cannot be guessed. Give the "
            "coverage file instead: Bismark's .bismark.cov.gz, or MethylDackel's default six-column bedGraph. "
            f"If the last two columns are counts, {DECLARATION_HINT}."
        )
    tools = format_items(dict.fromkeys(candidate.name.split()[0] for candidate in FORMATS), len(FORMATS))
    raise InputError(
        f"{location}: {' '.join(cells)!r:.80} is not in a known format ({tools}). For another, {DECLARATION_HINT}."
    )
