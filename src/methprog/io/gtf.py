"""GTF files. Read in blocks, since GENCODE's has three million rows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from methprog.errors import InputError
from methprog.io.bed import MAX_POSITION
from methprog.io.lines import iter_line_blocks
from methprog.io.sheets import Header, find_header, split_line
from methprog.io.workbooks import is_workbook

OUTLINE = ("gene", "transcript", "exon")
FEATURES = (*OUTLINE, "CDS", "stop_codon", "five_prime_utr", "three_prime_utr")
GTF_COLUMNS = 9
STRANDS = ("+", "-", ".", "?")
# The standard format. Any other line is first normalised, one at a time.
STANDARD_ROW = r'^[^\s"#]+\t[^\t"]*\t\w+\t[1-9][0-9]{0,8}\t[0-9]{1,9}\t[^\t"]*\t[-+.?]\t[^\t"]*\t\w'


def is_gtf(path: Path) -> bool:
    """Return whether one of the first lines of `path` is a GTF row."""
    try:
        return not is_workbook(path) and _is_gtf_row(find_header(path, _is_gtf_row).names)
    except InputError:  # a table may be in another encoding, and its reader reports any other error
        return False


def read_gtf(path: Path, max_rows: int | None = None, features: Sequence[str] = FEATURES) -> pd.DataFrame:
    """Return the rows of `path` whose type is in `features`, 0-based and half-open, stopping soon after `max_rows`.

    The columns are feature, chrom, start, end, strand, transcript, gene_id, is_coding and label, which is the gene's
    symbol, or its id if the row has none.
    """
    first_row = find_header(path, _is_gtf_row)
    blocks = []
    for line_number, lines in iter_line_blocks(path):
        irregular_indices = np.flatnonzero(
            ~pc.match_substring_regex(lines, STANDARD_ROW).to_numpy(zero_copy_only=False)
        )
        if len(irregular_indices):
            texts = lines.to_pylist()
            for line_index in irregular_indices.tolist():
                texts[line_index] = _normalise_line(texts[line_index], line_number + line_index, first_row, path)
            lines = pa.array(texts, pa.string())
        blocks.append(_parse_features(lines, pa.array(features), line_number, path))
        if max_rows and sum(map(len, blocks)) >= max_rows:
            break
    feature_rows = pa.concat_tables(blocks).to_pandas()
    if not feature_rows["feature"].isin(OUTLINE).any():
        raise InputError(f"{path}: this GTF has no gene, transcript or exon with a strand.")
    return feature_rows


def _normalise_line(line: str, line_number: int, first_row: Header, path: Path) -> str | None:
    """Return `line` in the standard format, or None if it is a title, a comment or empty."""
    cells = split_line(line, first_row.separator, GTF_COLUMNS + 1)
    is_title = line_number < first_row.line and not any(map(str.isdecimal, cells[3:5]))
    if is_title or cells[0].startswith(("#", "track", "browser")) or not any(cells):
        return None
    is_split = first_row.separator != "\t" and any(cells[GTF_COLUMNS:])  # within its attributes
    is_row = _is_gtf_row(cells) and cells[3].isdecimal() and cells[4].isdecimal() and not is_split
    if not (is_row and 0 < int(cells[3]) <= int(cells[4]) <= MAX_POSITION):
        raise _build_format_error(path, line_number, " ".join(cells))
    return "\t".join([*cells[:3], str(int(cells[3])), str(int(cells[4])), *cells[5:GTF_COLUMNS]])


def _parse_features(lines: pa.Array, features: pa.Array, first_line_number: int, path: Path) -> pa.Table:
    cells = pc.split_pattern(lines, "\t", max_splits=GTF_COLUMNS - 1)
    chrom, feature, start, end, strand = (pc.list_element(cells, n) for n in (0, 2, 3, 4, 6))
    start = pc.subtract(start.cast(pa.int64()), 1)
    end = end.cast(pa.int64())
    if (line_index := pc.index(pc.greater_equal(start, end), True).as_py()) >= 0:
        raise _build_format_error(path, first_line_number + line_index, lines[line_index].as_py().replace("\t", " "))
    feature = features.take(pc.index_in(pc.ascii_lower(feature), pc.ascii_lower(features)))
    row_indices = pc.indices_nonzero(pc.and_(feature.is_valid(), pc.is_in(strand, pa.array(STRANDS[:2]))))
    feature_rows = pa.table([feature, chrom, start, end, strand], ["feature", "chrom", "start", "end", "strand"]).take(
        row_indices
    )
    attributes = pc.list_element(cells, GTF_COLUMNS - 1).take(row_indices)
    name, gene_id, transcript, gene_type = (
        pc.extract_regex(attributes, rf'{key}\s+"*\s*(?P<value>[^";\s](?:[^";]*[^";\s])?)').flatten()[0]
        for key in ("gene_name", "gene_id", "transcript_id", "gene_(?:bio)?type")
    )
    if (label := pc.coalesce(name, gene_id)).null_count:
        line_number = first_line_number + row_indices.filter(label.is_null())[0].as_py()
        raise InputError(f"{path}, line {line_number}: there is no gene_id. If this is GFF3, give the GTF.")
    is_coding = pc.coalesce(pc.equal(gene_type, "protein_coding"), pc.equal(feature_rows["feature"], "CDS"))
    names = {"label": label, "transcript": pc.coalesce(transcript, label), "gene_id": pc.coalesce(gene_id, label)}
    return pa.table(
        dict(zip(feature_rows.column_names, feature_rows.columns, strict=True)) | names | {"is_coding": is_coding}
    )


def _is_gtf_row(cells: list[str]) -> bool:
    """Test `cells` loosely, so that a GTF with invalid positions is rejected as a GTF."""
    return len(cells) >= GTF_COLUMNS and cells[3][:1].isdecimal() and cells[4][:1].isdecimal() and cells[6] in STRANDS


def _build_format_error(path: Path, line_number: int, line: str) -> InputError:
    return InputError(
        f"{path}, line {line_number}: {line.strip()!r:.60} is not GTF: nine columns between tabs, "
        "with a 1-based start and end in plain digits, and the strand +, - or a dot. Correct it."
    )
