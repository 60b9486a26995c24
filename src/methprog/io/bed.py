"""Intervals from BED files and from the variants of a VCF. Read in blocks, since dbSNP has many millions."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from methprog.errors import InputError
from methprog.io.lines import iter_line_blocks
from methprog.io.sheets import THOUSANDS, split_line

NON_DATA_LINE = re.compile(r"\W*$|\W*#|\s*(track|browser)\s|\W*(chr|chrom|chromosome|seqnames)\W+[a-z]", re.IGNORECASE)
VCF_HEADER = r'^"?#(#fileformat=VCF|CHROM\W+POS\W+ID\W+REF)'
CONTIG_PATTERN = r'^[^\s,;"#]+$'
POSITION = re.compile(r"[0-9]+(\.[0-9]+)?([eE]\+?[0-9]{1,2})?")  # R writes 100000 as 1e+05, and pandas 3 as 3.0
MAX_POSITION = 2**32 - 2
MAX_DIGITS = len(str(MAX_POSITION))
COLUMNS = ["chrom", "start", "end", "label"]
BED_ROW = "BED. A row starts with chrom, start and end, in plain digits, and a comment with #"
VCF_ROW = "VCF. A row starts with CHROM, a 1-based POS in plain digits, ID and REF"


def read_track(path: Path, max_rows: int | None = None) -> pd.DataFrame:
    """Return up to `max_rows` intervals of `path`: chrom, start, end (0-based, half-open) and column 4 as label."""
    blocks: list[pd.DataFrame] = []
    for block in read_intervals(path):
        blocks.append(block)
        if max_rows and sum(map(len, blocks)) >= max_rows:
            break
    track = pd.concat(blocks, ignore_index=True)[:max_rows]
    return track.assign(end=np.maximum(track["end"], track["start"] + 1))  # an insertion has no length


def read_intervals(path: Path) -> Iterator[pd.DataFrame]:
    """Yield blocks of chrom, start, end and label from `path`, indexed by line number. A variant's label is REF."""
    is_vcf = False
    has_rows = False
    for first_line_number, lines in iter_line_blocks(path):
        is_vcf = is_vcf or (not has_rows and pc.any(pc.match_substring_regex(lines, VCF_HEADER)).as_py())
        rows = _parse_standard_rows(lines, is_vcf, has_tabs=pc.any(pc.match_substring(lines, "\t")).as_py())
        if len(rows) < len(lines):
            rows = _add_irregular_rows(rows, lines, is_vcf, has_rows, path, first_line_number)
        rows.index += first_line_number
        if is_vcf:
            rows = rows.assign(start=rows["start"] - 1, end=rows["start"] - 1 + rows["label"].str.len())
        if len(
            invalid_rows := rows[(rows["start"] < 0) | (rows["start"] > rows["end"]) | (rows["end"] > MAX_POSITION)]
        ):
            raise InputError(
                f"{path}, line {invalid_rows.index[0]}: {invalid_rows['start'].iloc[0]} to "
                f"{invalid_rows['end'].iloc[0]} is not an interval on a genome. Correct it."
            )
        if not rows.empty:
            has_rows = True
            yield rows
    if not has_rows:
        raise InputError(f"{path}: it has no intervals. Give a BED file, whose rows start with chrom, start and end.")


def parse_position(cell: str) -> int | None:
    """Return `cell` as an integer coordinate, or None. `1.000` is rejected, since it may mean one thousand."""
    if not POSITION.fullmatch(cell) or THOUSANDS.fullmatch(cell):
        return None
    value = float(cell)
    return int(value) if value.is_integer() and value <= MAX_POSITION else None


def _parse_standard_rows(lines: pa.Array, is_vcf: bool, *, has_tabs: bool) -> pd.DataFrame:
    """Parse, vectorised, the lines that are in the standard format. The index is the position in `lines`."""
    split = pc.split_pattern(lines, "\t", max_splits=4) if has_tabs else pc.ascii_split_whitespace(lines, max_splits=4)
    offsets = split.offsets.to_numpy()
    starts = offsets[:-1]
    ends = offsets[1:]
    cells = pa.concat_arrays([split.values, pa.array([""], pa.string())])  # the last replaces a missing cell
    chrom, start, end, label = (cells.take(np.where(starts + n < ends, starts + n, len(cells) - 1)) for n in range(4))
    if is_vcf:
        end = start
    contigs = chrom.unique()
    is_standard = np.logical_and.reduce(
        [
            pc.is_in(chrom, contigs.filter(pc.match_substring_regex(contigs, CONTIG_PATTERN))),
            *(
                pc.and_(pc.ascii_is_decimal(column), pc.less(pc.binary_length(column), MAX_DIGITS))
                for column in (start, end)
            ),
            pc.ascii_is_alpha(label) if is_vcf else pc.invert(pc.starts_with(label, '"')),
        ]
    )
    table = pa.table([chrom, start, end, pc.ascii_trim_whitespace(label)], names=COLUMNS).filter(is_standard)
    table = table.cast(pa.schema(zip(COLUMNS, (pa.string(), pa.int64(), pa.int64(), pa.string()), strict=True)))
    return table.to_pandas().set_axis(np.flatnonzero(is_standard))


def _add_irregular_rows(
    standard_rows: pd.DataFrame, lines: pa.Array, is_vcf: bool, has_rows: bool, path: Path, first_line: int
) -> pd.DataFrame:
    """Parse each remaining line as a row in another format, skip it as a title or comment, or raise InputError."""
    rows: dict[int, tuple] = {}
    line_indices = np.setdiff1d(np.arange(len(lines)), standard_rows.index, assume_unique=True)
    first_standard_index = standard_rows.index[0] if len(standard_rows) else len(lines)
    for line_index, line in zip(line_indices, lines.take(line_indices).to_pylist(), strict=True):
        chrom, start, end, label, *_ = *_split_cells(line), "", "", "", ""
        coordinates = parse_position(start), parse_position(start if is_vcf else end)
        is_title = not (
            has_rows or rows or line_index > first_standard_index or start[:1].isdigit() or end[:1].isdigit()
        )
        if chrom and not chrom.startswith("#") and None not in coordinates and (label.isalpha() or not is_vcf):
            rows[line_index] = chrom, *coordinates, label
        elif not (is_title or NON_DATA_LINE.match(line)):
            expected_format = VCF_ROW if is_vcf else BED_ROW
            raise InputError(f"{path}, line {first_line + line_index}: {line.strip()!r:.60} is not {expected_format}.")
    irregular_rows = pd.DataFrame(list(rows.values()), list(rows), COLUMNS)
    return (
        pd.concat([standard_rows, irregular_rows.astype(standard_rows.dtypes)]).sort_index() if rows else standard_rows
    )


def _split_cells(line: str) -> list[str]:
    if "\t" in line:
        return split_line(line, "\t", 4)
    if match := re.match(r"[^\s,;]+ *([,;])", line):
        return split_line(line, match[1], 4)
    return [cell.strip('"') for cell in line.split()[:4]]
