"""The sample sheet."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from methprog.cohort.row_checks import check_rows
from methprog.errors import raise_problems
from methprog.io.sheets import Sheet, is_missing, read_sheet

SOURCE_COLUMNS = ("calls", "bam", "fastq_1")
FILE_COLUMNS = (*SOURCE_COLUMNS, "fastq_2")


class SampleSource(NamedTuple):
    """A sample's input files. A lane is one file, or a pair of FASTQs, relative to the project directory."""

    kind: str  # calls, bam, fastq or matrix
    lanes: list[tuple[str, ...]]
    kit: str = ""
    calls_format: str = ""

    @property
    def is_reads(self) -> bool:
        return self.kind in ("bam", "fastq")

    @property
    def files(self) -> list[str]:
        return [path for lane in self.lanes for path in lane]


def read_samples(
    path: Path, project_directory: Path, *, default_kit: str, default_calls_format: str
) -> dict[str, SampleSource]:
    """Return the source of each sample in the sheet at `path`, with samples and lanes sorted.

    A row that names no kit or format has `default_kit` or `default_calls_format`.
    """
    sheet = read_sheet(path, ["sample"])
    check_rows(sheet, "samples")
    cells = sheet.cells.reindex(columns=[*FILE_COLUMNS, "kit", "calls_format"], fill_value="").astype(str)
    cells = cells.mask(cells.apply(is_missing), "")
    raise_problems(_iter_row_problems(sheet, cells, project_directory))
    sources_by_sample: dict[str, list[SampleSource]] = {}
    for sample, row in zip(sheet.cells["sample"], cells.to_dict("records"), strict=True):
        kind = next(name for name in SOURCE_COLUMNS if row[name]).removesuffix("_1")
        lane = tuple(row[name] for name in FILE_COLUMNS if row[name])
        kit = row["kit"].casefold() or default_kit
        calls_format = row["calls_format"] or default_calls_format
        sources_by_sample.setdefault(sample, []).append(SampleSource(kind, [lane], kit, calls_format))
    raise_problems(
        f"{path}: the rows of sample {sample!r} differ in file type, pairing, kit or format. Its lanes must agree."
        for sample, rows in sources_by_sample.items()
        if len({(row.kind, len(row.files), row.kit, row.calls_format) for row in rows}) > 1
    )
    return {
        sample: rows[0]._replace(lanes=sorted(row.lanes[0] for row in rows))
        for sample, rows in sorted(sources_by_sample.items())
    }


def _iter_row_problems(sheet: Sheet, cells: pd.DataFrame, project_directory: Path) -> Iterator[str]:
    first_line_by_path: dict[Path, object] = {}
    for line_number, row in cells.to_dict("index").items():
        if sum(bool(row[name]) for name in SOURCE_COLUMNS) != 1 or (row["fastq_2"] and not row["fastq_1"]):
            yield f"{sheet.format_location(line_number)}: fill in exactly one of the columns calls, bam and fastq_1."
        for file in filter(None, (row[name] for name in FILE_COLUMNS)):
            if (resolved_path := (project_directory / file).resolve()) in first_line_by_path:
                yield (
                    f"{sheet.format_location(line_number)}: {file!r} is also on line "
                    f"{first_line_by_path[resolved_path]}. List each file once."
                )
            first_line_by_path.setdefault(resolved_path, line_number)
