"""Counts of several samples over one index."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.store import CHUNK_SITES, SampleArray, Store


class Methylome:
    """Reads counts of shape (samples, 2, sites), where the second axis is methylated and unmethylated."""

    def __init__(self, index: CpgIndex, array_paths: Mapping[str, Path]) -> None:
        self.index = index
        self.samples = list(array_paths)
        self._arrays = [SampleArray(path) for path in array_paths.values()]
        self._chunk_sites = min(CHUNK_SITES, len(index))
        dtype = np.result_type(np.uint16, *(array.dtype for array in self._arrays))
        self._chunk = np.empty((len(array_paths), 2, self._chunk_sites), dtype)
        self._loaded_chunk_index = -1

    @staticmethod
    def from_manifest(manifest: Mapping, samples: Iterable[str] | None = None) -> "Methylome":
        """Open `samples` (by default all) of a `manifest`, which names a store directory and each sample's array."""
        store = Store(Path(manifest["store"]))
        array_names = manifest["units"]
        return Methylome(
            store.index,
            {name: store.directory / array_names[name] for name in (array_names if samples is None else samples)},
        )

    @staticmethod
    def from_manifests(manifests: Sequence[Mapping], samples: Sequence[str]) -> "Methylome":
        """Open `samples` from several `manifests`, on the union of their indexes if their stores differ."""
        if len({manifest["store"] for manifest in manifests}) == 1:
            array_names = {name: array_name for manifest in manifests for name, array_name in manifest["units"].items()}
            return Methylome.from_manifest({"store": manifests[0]["store"], "units": array_names}, samples)
        parts = [
            Methylome.from_manifest(manifest_part, [name for name in samples if name in manifest_part["units"]])
            for manifest_part in manifests
        ]
        return _JoinedMethylome(parts, samples)

    def iter_blocks(self, sites: range, max_sites: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield (first site, counts) over `sites`, up to `max_sites` at a time. The next block may overwrite counts."""
        start = sites.start
        while start < sites.stop:
            chunk_index, offset = divmod(start, self._chunk_sites)
            counts = self._load_chunk(chunk_index)[:, :, offset : offset + min(max_sites, sites.stop - start)]
            yield start, counts
            start += counts.shape[2]

    def counts_at(self, sites: np.ndarray) -> np.ndarray:
        """Return the counts (samples, 2, sites) at `sites`, with zero at NO_SITE."""
        counts = np.zeros((len(self.samples), 2, len(sites)), self._chunk.dtype)
        chunk_indices, offsets = np.divmod(sites, self._chunk_sites)
        for chunk_index in np.unique(chunk_indices[sites >= 0]):
            columns = np.flatnonzero(chunk_indices == chunk_index)
            counts[:, :, columns] = self._load_chunk(chunk_index)[:, :, offsets[columns]]
        return counts

    def _load_chunk(self, chunk_index: int) -> np.ndarray:
        if chunk_index != self._loaded_chunk_index:
            for array, out in zip(self._arrays, self._chunk, strict=True):
                array.read_chunk(chunk_index, out)
            self._loaded_chunk_index = chunk_index
        return self._chunk


class _JoinedMethylome(Methylome):
    """Samples from arrays with different probes, over the union of those probes."""

    def __init__(self, parts: Sequence[Methylome], samples: Sequence[str]) -> None:
        self.index = CpgIndex.from_union([part.index for part in parts])
        self.samples = list(samples)
        self._parts = [(part, part.index.map_sites(self.index)) for part in parts]
        self._rows = np.argsort([self.samples.index(name) for part in parts for name in part.samples])

    def iter_blocks(self, sites: range, max_sites: int) -> Iterator[tuple[int, np.ndarray]]:
        for start in sites[::max_sites]:
            yield start, self.counts_at(np.arange(start, min(start + max_sites, sites.stop)))

    def counts_at(self, sites: np.ndarray) -> np.ndarray:
        counts = [part.counts_at(np.where(sites >= 0, site_map[sites], sites)) for part, site_map in self._parts]
        return np.concatenate(counts)[self._rows]
