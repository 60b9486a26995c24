"""Excel workbooks, as rows of text."""

import datetime
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from methprog.errors import InputError
from methprog.io.files import translate_read_errors

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_DECOMPRESSED_BYTES = 2**27
CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    LookupError,
    ValueError,
    TypeError,
    OSError,
    NotImplementedError,
)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


@contextmanager
def open_workbook(path: Path) -> Iterator[dict[str, Iterator[list[str]]]]:
    """Yield the rows of each visible worksheet of `path`, by worksheet name."""
    from openpyxl import load_workbook

    try:
        with translate_read_errors(path), warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_DECOMPRESSED_BYTES:
                    raise InputError(
                        f"{path}: its decompressed size is past the limit of 128 MB. Save the one table as TSV."
                    )
            with closing(load_workbook(path, read_only=True, data_only=True)) as book:
                yield {sheet.title: _iter_rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except CORRUPTION_ERRORS as error:
        raise InputError(f"{path}: this is not a valid workbook ({error}). Save it again, or as TSV.") from None


def _iter_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state too few rows
    for row in sheet.iter_rows(values_only=True):
        yield list(map(_format_cell, row))


def _format_cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case datetime.datetime():
            return value.date().isoformat()
        case float():
            return f"{value:.15g}"  # as many digits as Excel shows
    return str(value)
