"""The CpGs of a reference in genome order. A CpG's index in that order is called its site."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from methprog.errors import InputError
from methprog.intervals.contigs import get_contig_sort_key, normalise_contig_name
from methprog.io.files import read_json, write_json

if TYPE_CHECKING:
    import pandas as pd

NO_SITE = -1
MAX_CONTIGS = 200_000


@dataclass(frozen=True)
class CpgIndex:
    """Contig `c` holds the sites from `offsets[c]` up to `offsets[c + 1]`. Positions are 0-based, of the C."""

    contigs: list[str]
    offsets: np.ndarray
    positions: np.ndarray
    build: str = "unknown"
    masked: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32))  # sites on variants; counts are 0

    @classmethod
    def from_positions(cls, positions: Mapping[str, np.ndarray], build: str = "unknown") -> "CpgIndex":
        """Build an index from each contig's sorted, 0-based `positions`."""
        contigs = sorted(positions, key=get_contig_sort_key)
        offsets = np.cumsum([0, *(len(positions[contig]) for contig in contigs)])
        all_positions = np.concatenate([positions[contig] for contig in contigs], dtype=np.uint32, casting="unsafe")
        return cls(contigs, offsets, all_positions, build)

    @classmethod
    def from_unsorted(cls, pieces: Iterable[tuple[str, np.ndarray]], build: str = "unknown") -> "CpgIndex":
        """Build an index from (contig, positions) in any order, with duplicates and any contig naming convention."""
        names: dict[str, str] = {}
        positions: dict[str, list[np.ndarray]] = {}
        for contig, contig_positions in sorted(pieces, key=lambda piece: piece[0], reverse=True):
            positions.setdefault(names.setdefault(normalise_contig_name(contig), contig), []).append(contig_positions)
        return cls.from_positions(
            {name: np.unique(np.concatenate(contig_positions)) for name, contig_positions in positions.items()}, build
        )

    @classmethod
    def from_union(cls, indexes: Iterable["CpgIndex"]) -> "CpgIndex":
        return cls.from_unsorted((contig, index.get_positions(contig)) for index in indexes for contig in index.contigs)

    @classmethod
    def from_directory(cls, directory: Path) -> "CpgIndex":
        try:
            metadata = read_json(directory / "contigs.json")
            masked = np.load(directory / "masked.npy")
            positions = np.load(directory / "positions.npy", mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{directory}: corrupt CpG index ({error}). Delete this directory and rerun.") from None
        return cls(metadata["contigs"], np.array(metadata["offsets"]), np.asarray(positions), metadata["build"], masked)

    def write_files(self, directory: Path) -> None:
        write_json(directory / "contigs.json", {"build": self.build, "contigs": self.contigs, "offsets": self.offsets})
        np.save(directory / "positions.npy", self.positions)
        np.save(directory / "masked.npy", self.masked)

    def __len__(self) -> int:
        return len(self.positions)

    def compute_fingerprint(self) -> str:
        """Return the digest that names this index's directory in a store."""
        hasher = hashlib.sha256(repr((self.contigs, self.offsets.tolist(), self.build)).encode())
        hasher.update(self.positions.data)
        hasher.update(self.masked.data)
        return hasher.hexdigest()[:32]

    @cached_property
    def _contig_indices(self) -> dict[str, int]:
        return {normalise_contig_name(name): contig_index for contig_index, name in enumerate(self.contigs)}

    def find_contig_index(self, name: str) -> int | None:
        """Return the index in `contigs` of `name`, in any naming convention, or None."""
        return self._contig_indices.get(normalise_contig_name(name))

    def get_contig_indices(self, sites: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, sites, "right") - 1

    def between(self, contig: str, start: int = 0, end: int = 2**32 - 1) -> range:
        """Return the sites of `contig` whose C is in the 0-based, half-open interval from `start` to `end`."""
        if (contig_index := self.find_contig_index(contig)) is None:
            return range(0)
        first, last = self.offsets[contig_index : contig_index + 2]
        limits = np.clip([start, end], 0, 2**32 - 1).astype(np.uint32)
        return range(*(first + np.searchsorted(self.positions[first:last], limits)))

    def get_positions(self, contig: str) -> np.ndarray:
        sites = self.between(contig)
        return self.positions[sites.start : sites.stop]

    def map_sites(self, other: "CpgIndex") -> np.ndarray:
        """Return the site in this index of each site of `other`, or NO_SITE."""
        return np.concatenate([self.find_sites(contig, other.get_positions(contig)) for contig in other.contigs])

    def find_sites(self, contig: str, positions: np.ndarray) -> np.ndarray:
        """Return the site at each of the 0-based `positions` on `contig`, or NO_SITE."""
        if not (sites := self.between(contig)):
            return np.full(len(positions), NO_SITE)
        cpg_positions = self.get_positions(contig)
        nearest = np.minimum(np.searchsorted(cpg_positions, positions.astype(np.uint32)), len(cpg_positions) - 1)
        return np.where(cpg_positions[nearest] == positions, sites.start + nearest, NO_SITE)

    def find_row_sites(self, coordinates: "pd.DataFrame") -> np.ndarray:
        """Return the site at each row's chrom and start in `coordinates`, or NO_SITE."""
        sites = np.empty(len(coordinates), np.int64)
        for contig, rows in coordinates.groupby("chrom").indices.items():
            sites[rows] = self.find_sites(str(contig), coordinates["start"].to_numpy()[rows])
        return sites
