"""The store: exact counts on an index of CpGs, as one immutable Zarr array for each sample.

    STORE/<index fingerprint>/cpgs/            the index
    STORE/<index fingerprint>/<store key>.zarr (methylated, unmethylated) by sites

An array is written through Zarr. It is read directly from its one shard, which is several times faster.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
from numcodecs import blosc

from methprog.errors import InputError
from methprog.io.files import compute_digest, read_json, replace_atomically
from methprog.methylation.cpg_index import CpgIndex

FORMAT_VERSION = 1
CHUNK_SITES = 2**16
CHECKSUM_BYTES = 4

blosc.use_threads = False


@dataclass(frozen=True)
class Store:
    """The part of a store that belongs to one index."""

    directory: Path

    @classmethod
    def from_index(cls, root: Path, index: CpgIndex) -> "Store":
        """Open the store of `index` under `root`, and write the index if it is not there."""
        store = cls(root / index.compute_fingerprint())
        _write_once(store.index_directory, index.write_files)
        return store

    @property
    def index_directory(self) -> Path:
        return self.directory / "cpgs"

    @cached_property
    def index(self) -> CpgIndex:
        return CpgIndex.from_directory(self.index_directory)

    def get_array_path(self, source: Any) -> Path:
        """Return the array's path for the JSON description `source`. It depends on content, never on a sample id."""
        return self.directory / f"{compute_digest([FORMAT_VERSION, self.directory.name, source])}.zarr"


def write_sample_array(path: Path, counts: np.ndarray, metadata: dict[str, Any]) -> None:
    """Write `counts` (2, sites) atomically to `path` with `metadata` as attributes, unless it exists."""
    import zarr
    from zarr.codecs import BloscCodec, Crc32cCodec

    def write_array(scratch: Path) -> None:
        chunk_sites = min(CHUNK_SITES, counts.shape[1])
        array = zarr.create_array(
            scratch,
            shape=counts.shape,
            dtype=np.uint16 if counts.max() < 2**16 else np.uint32,
            chunks=(2, chunk_sites),
            shards=(2, -(-counts.shape[1] // chunk_sites) * chunk_sites),
            compressors=[BloscCodec(cname="lz4", clevel=5, shuffle="bitshuffle"), Crc32cCodec()],
            dimension_names=("methylated_unmethylated", "site"),
            attributes={"format_version": FORMAT_VERSION, **metadata},
            config={"write_empty_chunks": True},
        )
        array[:] = counts.astype(array.dtype, copy=False)

    _write_once(path, write_array)


def _write_once(path: Path, write: Callable[[Path], None]) -> None:
    try:
        if not path.exists():
            with replace_atomically(path) as scratch:
                write(scratch)
    except OSError:
        if not path.exists():  # otherwise another project has just stored the same content
            raise


class SampleArray:
    """One sample's counts. Every read is checked against its checksum."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._shard = path / "c" / "0" / "0"
        try:
            metadata = read_json(path / "zarr.json")
            self.metadata = metadata["attributes"]
            self.dtype = np.dtype(metadata["data_type"])
            index_bytes = -(-metadata["shape"][1] // CHUNK_SITES) * 16 + CHECKSUM_BYTES
            shard_index = self._read_verified_bytes(self._shard.stat().st_size - index_bytes, index_bytes)
        except (OSError, ValueError, KeyError) as error:
            raise self._build_corruption_error(error) from None
        if self.metadata["format_version"] != FORMAT_VERSION:
            raise InputError(f"{path}: it was written by a newer methprog. Upgrade to read it.")
        self._extents = np.frombuffer(shard_index, "<u8").reshape(-1, 2)

    def read_chunk(self, chunk_index: int, out: np.ndarray) -> None:
        """Decompress one chunk into `out` (2, chunk sites), which has this array's dtype or a wider one."""
        compressed = self._read_verified_bytes(*self._extents[chunk_index].tolist())
        if out.dtype == self.dtype:
            blosc.decompress(compressed, out)
        else:
            out[:] = np.frombuffer(blosc.decompress(compressed), self.dtype).reshape(out.shape)

    def _read_verified_bytes(self, offset: int, length: int) -> bytes:
        with self._shard.open("rb", buffering=0) as shard:
            stored_bytes = os.pread(shard.fileno(), length, offset)
        content = stored_bytes[:-CHECKSUM_BYTES]
        checksum = stored_bytes[-CHECKSUM_BYTES:]
        if len(stored_bytes) != length or google_crc32c.value(content) != int.from_bytes(checksum, "little"):
            raise self._build_corruption_error("checksum mismatch")
        return content

    def _build_corruption_error(self, cause: object) -> InputError:
        return InputError(
            f"{self.path}: corrupt sample array ({cause}). Delete this directory and rerun to import the sample again."
        )
