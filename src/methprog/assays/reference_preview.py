"""The CpGs of a bounded part of a reference, for checks that must not index a complete genome."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysam

from methprog.errors import InputError
from methprog.intervals.contigs import normalise_contig_name
from methprog.methylation import reference
from methprog.methylation.cpg_index import CpgIndex

MAX_STREAMED_BASES = 2**24
MAX_CHR1_BASES = 2**28  # more than in any build that is recognised by this length
INDEXED_CONTIG_COUNT = 32
INDEXED_CONTIG_BASES = 2**20


@dataclass(frozen=True)
class ReferencePreview:
    """The CpGs in the first `base_counts[canonical name]` bases of each contig that was read."""

    index: CpgIndex
    base_counts: dict[str, int]
    is_complete: bool
    lengths_fasta: Path | None  # a FASTA that gives every contig's name and length without a scan

    def mask_covered_positions(self, contig: str, positions: np.ndarray) -> np.ndarray:
        """Return a mask of the 0-based `positions` at which the preview determines whether there is a CpG."""
        if self.is_complete or (self.lengths_fasta and normalise_contig_name(contig) not in self.base_counts):
            return np.ones(len(positions), bool)
        return positions < self.base_counts.get(normalise_contig_name(contig), 0) - 2


def preview_reference(fasta: Path, preview_path: Path) -> ReferencePreview:
    """Index a bounded part of `fasta`, which is written to the scratch file `preview_path`."""
    base_counts: dict[str, int] = {}
    is_indexed = _is_indexed(fasta) and fasta.stat().st_size > MAX_STREAMED_BASES
    is_complete = not is_indexed
    total_count = 0
    blocks = _iter_contig_prefixes(fasta) if is_indexed else reference.iter_sequence_blocks(fasta)
    with preview_path.open("wb") as stream:
        for name, bases in blocks:
            if not is_indexed and total_count >= MAX_STREAMED_BASES:
                is_complete = False
                break
            if name is not None:
                contig = normalise_contig_name(name)
                stream.write(f">{name}\n".encode())
            if bases:
                stream.write(bases + b"\n")
            base_counts[contig] = base_counts.get(contig, 0) + len(bases)
            total_count += len(bases)
    log_level = reference.log.level
    reference.log.setLevel(logging.WARNING)  # its progress lines would suggest that the genome is being indexed
    try:
        index = reference.index_reference(preview_path)
    except InputError:  # the complete file either raises the same error, with its path, or has CpGs further on
        return ReferencePreview(reference.index_reference(fasta), {}, True, None)
    finally:
        reference.log.setLevel(log_level)
    if is_indexed:
        return ReferencePreview(index, base_counts, is_complete, fasta)
    return ReferencePreview(index, base_counts, is_complete, preview_path if is_complete else None)


def _is_indexed(fasta: Path) -> bool:
    """Return whether htslib can seek in `fasta` without writing an index beside it."""
    suffixes = (".fai", ".gzi") if fasta.suffix.endswith("gz") else (".fai",)
    index_paths = [Path(f"{fasta}{suffix}") for suffix in suffixes]
    return all(path.is_file() and path.stat().st_mtime >= fasta.stat().st_mtime for path in index_paths)


def _iter_contig_prefixes(fasta: Path) -> Iterator[tuple[str, bytes]]:
    """Yield every contig's name, with its first bases if it is one of the longest."""
    lengths = _read_contig_lengths(fasta)
    longest_contigs = set(sorted(lengths, key=lengths.__getitem__)[-INDEXED_CONTIG_COUNT:])
    with _open_indexed_fasta(fasta) as genome:
        for name in lengths:
            yield name, genome.fetch(name, 0, INDEXED_CONTIG_BASES).encode() if name in longest_contigs else b""


def _read_contig_lengths(fasta: Path) -> dict[str, int]:
    with _open_indexed_fasta(fasta) as genome:
        return dict(zip(genome.references, genome.lengths, strict=True))


@contextmanager
def _open_indexed_fasta(fasta: Path) -> Iterator[pysam.FastaFile]:
    try:
        with pysam.FastaFile(str(fasta)) as genome:
            yield genome
    except (OSError, ValueError) as error:
        raise InputError(f"{fasta}.fai: this index does not match its FASTA ({error}). Delete it.") from None


def find_build(fasta: Path, preview: ReferencePreview) -> str:
    """Return the build that the length of chromosome 1 implies. Without an index, that must be the first contig."""
    if preview.lengths_fasta:
        lengths = {normalise_contig_name(name): length for name, length in _read_contig_lengths(fasta).items()}
        length = lengths.get("1", 0)
    else:
        length = 0
        for name, bases in reference.iter_sequence_blocks(fasta):
            if (name is not None and normalise_contig_name(name) != "1") or length > MAX_CHR1_BASES:
                break
            length += len(bases)
    return reference.BUILDS_BY_CHR1_LENGTH.get(length, "unknown")
