"""Matrices of probes or genes by samples."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from methprog.errors import InputError, format_items, raise_problems
from methprog.io import layouts
from methprog.io.files import open_input
from methprog.io.layouts import Layout
from methprog.io.previews import NUMBER_PATTERN, Preview, read_preview
from methprog.io.sheets import MISSING_WORDS, THOUSANDS, Header, normalise_column_name, read_sheet

ANNOTATIONS = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames"),
    "pos": ("pos", "position", "mapinfo"),
    "probe": ("probe", "probe_id", "id_ref", "ilmnid", "targetid", "name", "id", "composite_element_ref"),
}
PROBE_ID = re.compile(r"cg\d{6}")
FRACTION = re.compile(r"-?\d+[.,]\d+")
BLOCK_BYTES = 2**24
MIN_TEXT_CELLS = 10  # fewer may be typing errors in a sample's column

Column = tuple[str, int]  # name and index


@dataclass(frozen=True)
class Matrix:
    """A matrix whose header has been read. The values of the mappings are column indices."""

    path: Path
    header: Header  # its line is the last above the rows
    annotations: dict[str, int]
    samples: dict[str, int]
    detection_columns: dict[str, int] = field(default_factory=dict)  # by sample
    layout: Layout | None = None
    scale: str = ""  # where the header states it

    @classmethod
    def from_file(
        cls, path: Path, roles: Mapping[str, Sequence[str]] = ANNOTATIONS, first_column_role: str = "probe"
    ) -> "Matrix":
        """Read the header of `path`. `roles` lists each annotation's accepted column names.

        `first` is the role of the first column if no name identifies one.
        """
        preview = read_preview(path)
        header, layout = _recognise_header(path, preview)
        keys = [normalise_column_name(name) for name in header.names]
        if layout and layout.values:
            return _open_sample_file(path, header, layout, first_column_role)
        matches = {role: [index for index, key in enumerate(keys) if key in aliases] for role, aliases in roles.items()}
        annotations = {role: indices[0] for role, indices in matches.items() if indices}
        if not annotations.keys() - {"length"} or not (header.names[0] or first_column_role in annotations):
            annotations[first_column_role] = 0
            if sum(bool(FRACTION.fullmatch(row[0])) for row in preview.rows) > len(preview.rows) / 2:
                raise InputError(f"{path}: its first column holds values. Add a column of probe or gene ids before it.")
        excluded = {*annotations.values(), *(index for indices in matches.values() for index in indices)}
        columns = [
            (name, index)
            for index, name in enumerate(header.names)
            if name and index not in excluded and not layouts.is_annotation_column(name)
        ]
        samples, detection_columns, scale = _assign_columns(path, _drop_text_columns(columns, preview.rows))
        return cls(path, header, annotations, samples, detection_columns, layout, layout.scale if layout else scale)

    @property
    def has_positions(self) -> bool:
        return {"chrom", "pos"} <= self.annotations.keys()

    def find_column(self, key: str) -> int | None:
        """Return the index of the first column whose normalised name is `key`."""
        return next((index for index, name in enumerate(self.header.names) if normalise_column_name(name) == key), None)

    def iter_blocks(self, samples: Sequence[str]) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        """Yield blocks of rows: their annotations as text, and their values, rows by `samples`."""
        return self.read_columns([self.samples[sample] for sample in samples])

    def read_columns(
        self, indices: Sequence[int], *, skip_ragged_rows: bool = False
    ) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        """Yield blocks of rows: their annotations as text, and the numbers in columns `indices`, rows by columns."""
        names = [str(index) for index in range(len(self.header.names))]
        requested = [names[index] for index in (*self.annotations.values(), *indices)]
        row_handler = (lambda _: "skip") if skip_ragged_rows else self._handle_ragged_row
        with open_input(self.path) as stream:
            try:
                for batch in csv.open_csv(
                    stream,
                    csv.ReadOptions(
                        column_names=names,
                        skip_rows=self.header.line,
                        block_size=BLOCK_BYTES,
                        use_threads=False,
                    ),
                    csv.ParseOptions(delimiter=self.header.separator, invalid_row_handler=row_handler),
                    csv.ConvertOptions(include_columns=requested, column_types=dict.fromkeys(requested, pa.string())),
                ):
                    yield self._convert_batch(batch, [self.header.names[index] for index in indices])
            except pa.ArrowInvalid as error:
                raise InputError(f"{self.path}: {error!s:.160}. Give every row one cell for each column.") from None

    def _handle_ragged_row(self, row: csv.InvalidRow) -> str:
        text = row.text.strip(self.header.separator + " ")
        return "error" if text and not text.startswith("!") else "skip"  # GEO ends a matrix with such a line

    def _convert_batch(self, batch: pa.RecordBatch, samples: Sequence[str]) -> tuple[pd.DataFrame, np.ndarray]:
        rows = pd.DataFrame(
            {role: pc.utf8_trim_whitespace(batch[index]).to_pandas() for index, role in enumerate(self.annotations)}
        )
        self._reject_thousands_separators(batch.columns[len(self.annotations) :][:3])
        values = np.empty((len(samples), len(rows)))
        for sample_index, sample in enumerate(samples):
            cells = batch[len(self.annotations) + sample_index]
            try:
                values[sample_index] = _parse_numbers(cells)
            except pa.ArrowInvalid:
                row = _find_first_non_number(cells)
                raise InputError(
                    f"{self.path}, row {' '.join(rows.iloc[row])!r}, column {sample!r}: {cells[row].as_py()!r:.60} is "
                    "not a number. Correct it, or write NA."
                ) from None
        has_name = ((rows != "").any(axis=1) & ~rows.iloc[:, 0].str.startswith("!")).to_numpy()
        return rows[has_name], values[:, has_name].T

    def _reject_thousands_separators(self, columns: Sequence[pa.Array]) -> None:
        """Reject counts such as 1,250, which would parse as decimals. They are mixed with integers below 1,000."""
        cells = pd.Series([cell.strip() for column in columns for cell in column[:2000].to_pylist()], dtype=str)
        marked_cells = cells[cells.str.contains("[.,]")]
        is_small_integer = cells.str.fullmatch(r"[1-9]\d{0,2}")
        if (
            len(marked_cells)
            and is_small_integer.mean() > 0.2
            and marked_cells.str.match(THOUSANDS.pattern + r"(?:$|[.,])").all()
        ):
            raise InputError(
                f"{self.path}: {marked_cells.iloc[0]!r} may hold a decimal mark or a thousands separator. Save the "
                "matrix with no thousands separator."
            )


def is_matrix_file(path: Path, *, require_probes: bool = False) -> bool:
    """Whether the header starts by naming probes or positions, or a row by an Illumina probe id.

    With `require_probes`, only probe ids or GEO's ID_REF count, which no file of calls starts with.
    """
    try:
        preview = read_preview(path)
    except InputError:
        return False
    names = preview.header.names
    keys = set(map(normalise_column_name, names[:3]))
    probe, chrom, pos = (not keys.isdisjoint(ANNOTATIONS[role]) for role in ("probe", "chrom", "pos"))
    has_probe_ids = "id_ref" in keys or any(PROBE_ID.match(cell) for row in (names, *preview.rows) for cell in row[:2])
    has_positions_or_probes = probe or (chrom and pos) or normalise_column_name(names[-1]) == "probe"
    return len(names) > 1 and (has_probe_ids or (has_positions_or_probes and not require_probes))


def _recognise_header(path: Path, preview: Preview) -> tuple[Header, Layout | None]:
    header = preview.header
    if preview.has_header:
        return header, layouts.find_layout(list(map(normalise_column_name, header.names)))
    if layout := layouts.find_headerless_layout(header.names):
        return replace(header, line=header.line - 1, names=list(layout.signature)), layout
    raise InputError(
        f"{path}: there is no header of sample ids; line {header.line} starts with "
        f"{format_items(header.names, 3):.80}. A matrix has a first column named gene or probe, and a named column for "
        "each sample."
    )


def _open_sample_file(path: Path, header: Header, layout: Layout, id_role: str) -> Matrix:
    """Return the matrix of a one-sample file, whose name gives the sample id."""
    keys = list(map(normalise_column_name, header.names))
    sample = layouts.derive_sample_name(Path(os.path.abspath(path)))  # noqa: PTH100 (a symlink keeps its name)
    annotations = {
        id_role if role == "id" else role: keys.index(key) for role, key in layout.roles.items() if key in keys
    }
    scale, value_key = next(iter(layout.values.items()))
    p_columns = [index for index, key in enumerate(keys) if layouts.split_measure(key)[1] == layouts.DETECTION]
    detection_columns = {sample: p_columns[0]} if p_columns else {}
    samples = {sample: keys.index(value_key)}
    return Matrix(path, header, annotations, samples, detection_columns, layout, "" if scale == "auto" else scale)


def _drop_text_columns(columns: list[Column], rows: list[list[str]]) -> list[Column]:
    """A column of text is an annotation if it precedes all columns of numbers, or if its name has no digit."""

    def is_text(index: int) -> bool:
        cells = [row[index] for row in rows if row[index].casefold() not in MISSING_WORDS]
        return (
            len(cells) >= MIN_TEXT_CELLS
            and sum(bool(NUMBER_PATTERN.fullmatch(cell)) for cell in cells) < len(cells) / 2
        )

    first_numeric = next((position for position, (_, index) in enumerate(columns) if not is_text(index)), None)
    if first_numeric is None:
        return columns  # reading them names the first cell that is not a number
    return [(name, index) for name, index in columns[first_numeric:] if re.search(r"\d", name) or not is_text(index)]


def _assign_columns(path: Path, columns: list[Column]) -> tuple[dict[str, int], dict[str, int], str]:
    """Return each sample's column of values, its column of detection p-values if any, and the scale if stated."""
    parts = {index: layouts.split_measure(name) for name, index in columns}
    measures = {measure for _, measure in parts.values()}
    stem_counts = Counter(stem for stem, _ in set(parts.values()))
    has_several_measures = any(count > 1 for stem, count in stem_counts.items() if stem) or any(
        measure in measures for measure in (layouts.DETECTION, *layouts.GENOMESTUDIO_MEASURES)
    )
    value_measure = ""
    samples = [(layouts.derive_column_sample_name(name), index) for name, index in columns]
    if has_several_measures:
        has_unsuffixed_names = any(not measure and stem_counts[stem] > 1 for stem, measure in parts.values())
        if not has_unsuffixed_names:
            value_measure = next((measure for measure in layouts.VALUE_MEASURES if measure in measures), "")
        samples = [
            (stem or layouts.derive_sample_name(path), index)
            for index, (stem, measure) in parts.items()
            if measure == value_measure
        ]
    if not samples:
        names = format_items(name for name, _ in columns) or "all are annotations"
        raise InputError(
            f"{path}: no column holds a sample's values ({names}). "
            "Give a matrix of beta values or expression, with a column for each sample."
        )
    raise_problems(
        f"{path}: {count} columns are named {name!r}. Keep one."
        for name, count in Counter(name for name, _ in samples).items()
        if count > 1
    )
    detection = [(stem, index) for index, (stem, measure) in parts.items() if measure == layouts.DETECTION]
    detection_columns = _match_detection_columns(path, dict(samples), detection)
    return dict(samples), detection_columns, layouts.VALUE_MEASURES.get(value_measure, "")


def _match_detection_columns(path: Path, samples: dict[str, int], detection: list[Column]) -> dict[str, int]:
    """A column of p-values belongs to the sample that it names, or else to the nearest on its left."""
    names = list(samples)
    indices = list(samples.values())
    detection_columns: dict[str, int] = {}
    for stem, index in detection:
        position = bisect_left(indices, index) - 1
        left_sample = names[position] if position >= 0 else None
        sample = stem if stem in samples else left_sample
        if sample is None or sample in detection_columns:
            raise InputError(
                f"{path}: column {index + 1} holds p-values, but its sample is unclear. Name it as "
                "SAMPLE.Detection Pval, put it after its sample's column, or remove it."
            )
        detection_columns[sample] = index
    return detection_columns


def _parse_numbers(cells: pa.Array) -> np.ndarray:
    with suppress(pa.ArrowInvalid):  # most columns are clean, and normalising costs more than parsing
        return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    text = pc.ascii_lower(pc.ascii_trim_whitespace(cells))
    text = pc.if_else(pc.is_in(text, pa.array(MISSING_WORDS)), None, pc.replace_substring(text, ",", "."))
    return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)


def _find_first_non_number(cells: pa.Array) -> int:
    """Return the index of the first cell that is not a number, which Arrow's error does not give."""

    def has_non_number(end: int) -> bool:
        with suppress(pa.ArrowInvalid):
            _parse_numbers(cells[: end + 1])
            return False
        return True

    return bisect_left(range(len(cells)), True, key=has_non_number)


def read_layout_table(path: Path, candidates: Sequence[Layout]) -> pd.DataFrame | None:
    """Return the text columns of the table at `path` by role, or None if it has none of the layouts `candidates`."""
    try:
        header = read_preview(path).header
    except InputError:  # such as a workbook, which `read_sheet` reads
        return None
    keys = list(map(normalise_column_name, header.names))
    if not (layout := layouts.find_layout(keys, candidates)):
        return None
    table = Matrix(path, header, {role: keys.index(key) for role, key in layout.roles.items()}, {})
    blocks = [rows for rows, _ in table.read_columns([], skip_ragged_rows=True)]  # Illumina's controls are shorter
    if not sum(map(len, blocks)):
        raise InputError(f"{path}: there are no rows below the header.")
    return pd.concat(blocks, ignore_index=True)


def read_manifest(path: Path) -> pd.DataFrame:
    """Return chrom and pos (1-based) as text, indexed by probe id, from the manifest at `path`."""
    if (cells := read_layout_table(path, layouts.MANIFEST_LAYOUTS)) is None:
        cells = read_sheet(path, list(ANNOTATIONS), hint="A manifest needs the columns probe, chrom and pos.").cells
        location = "line {}"
    else:
        if "start" in cells:
            starts = pd.to_numeric(cells["start"], errors="coerce")
            cells["pos"] = (starts + 1).astype("Int64").astype(str).where(starts.notna(), "")
        cells = cells[cells["chrom"] != ""].rename(index=lambda index: index + 1)
        location = "row {}"
    cells = cells[list(ANNOTATIONS)].drop_duplicates()
    raise_problems(
        f"{path}, {location.format(line_number)}: probe {probe!r} already has another position. Keep one."
        for line_number, probe in cells["probe"][cells["probe"].duplicated()].items()
    )
    return cells.set_index("probe")
