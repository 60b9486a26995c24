"""File reading whose errors name the file, and atomic writing."""

import gzip
import hashlib
import io
import json
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from isal import igzip, isal_zlib

from methprog.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

GZIP_MAGIC = b"\x1f\x8b"
# Real data have a compression ratio of 3 to 20, and one repeated line has over 300.
MAX_COMPRESSION_RATIO = 150
MAX_UNCHECKED_BYTES = 2**28
WORKFLOW_PLACEHOLDER = re.compile(r"<[a-z][a-z0-9_]*>|\{\s*\w+\s*[,}]")
FORMULA_START = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """Open the user's file at `path` for binary reading, and decompress it if it is gzipped."""
    with translate_read_errors(path), path.open("rb") as raw:
        if raw.peek(2).startswith(GZIP_MAGIC):
            with (
                igzip.open(raw) as decompressed,
                io.BufferedReader(_RatioLimitedStream(decompressed, raw, path)) as stream,
            ):
                yield stream
        else:
            yield raw


class _RatioLimitedStream(io.RawIOBase):
    """A decompressed stream that raises InputError on an excessive compression ratio."""

    def __init__(self, decompressed: Any, raw: IO[bytes], path: Path) -> None:
        self._decompressed = decompressed
        self._raw = raw
        self._path = path
        self._byte_count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._decompressed.readinto(buffer)
        self._byte_count += size
        if self._byte_count > MAX_UNCHECKED_BYTES and self._byte_count > MAX_COMPRESSION_RATIO * self._raw.tell():
            raise InputError(
                f"{self._path}: its compression ratio is over the limit of {MAX_COMPRESSION_RATIO}. "
                "Check its content and, if that is right, decompress it with gunzip."
            )
        return size


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert decompression, decoding and access errors in the block to an InputError that names `path`."""
    try:
        yield
    except (EOFError, gzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(f"{path}: the gzip is truncated or corrupt ({error}). Copy it again.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8 TSV or CSV.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def iter_placeholder_problems(paths: Iterable[str]) -> Iterator[str]:
    """Yield a problem for each of `paths` that contains a Snakemake placeholder.

    Snakemake cannot plan a job on such a path, and reports nothing if an earlier run's results exist.
    """
    for path in paths:
        if match := WORKFLOW_PLACEHOLDER.search(path):
            yield f"{path}: Snakemake takes {match[0]!r} for a placeholder. Rename the file, or link to it."


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, for a file or directory, that is renamed to `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".partial-{uuid.uuid4().hex}-{path.name}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        if temporary_path.is_dir():
            shutil.rmtree(temporary_path)
        temporary_path.unlink(missing_ok=True)


def compute_digest(value: Any) -> str:
    """Return 32 hexadecimal digits of the SHA-256 of `value` as JSON with sorted keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def compute_file_digest(path: Path, algorithm: str = "sha256") -> str:
    """Return the hexadecimal digest of the file at `path`."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def to_json(value: Any, indent: int | None = None) -> str:
    """Serialise `value`, with arrays as lists. An `indent` makes this ten times slower."""
    return json.dumps(value, indent=indent, default=lambda array: array.tolist()) + "\n"


def write_json(path: Path, value: Any) -> None:
    write_text(path, to_json(value))


def write_arrays(path: Path, /, **arrays: Any) -> None:
    """Write `arrays` atomically to the .npz file at `path`."""
    import numpy as np

    with replace_atomically(path) as temporary_path:
        np.savez(temporary_path, **arrays)


def write_text(path: Path, text: str) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def escape_formula(cell: Any) -> Any:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell


def format_table(table: "pd.DataFrame") -> str:
    """Return `table` as TSV, with NA for missing values and with formulas escaped."""
    text_columns = table.select_dtypes(exclude=["number", "bool"])
    escaped_table = table.assign(**{name: table[name].map(escape_formula) for name in text_columns})
    return escaped_table.rename(columns=escape_formula).to_csv(sep="\t", index=False, na_rep="NA", lineterminator="\n")


def format_columns(columns: list[Any], rows: Any = None) -> bytes:
    """Return TSV without a header from `columns`, arrays that need no quoting. `rows` is a mask of rows to write."""
    import pyarrow as pa
    from pyarrow import csv

    table = pa.table(columns, names=list(map(str, range(len(columns)))))
    text = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    csv.write_csv(table if rows is None else table.filter(rows), text, options)
    return text.getvalue().to_pybytes()


def write_table(path: Path, table: "pd.DataFrame") -> None:
    """Write `table` atomically as TSV, gzipped if `path` ends in .gz."""
    content = format_table(table).encode()
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(igzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
