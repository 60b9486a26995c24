"""Finding the CpGs in a reference FASTA."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from methprog.errors import InputError
from methprog.intervals.contigs import normalise_contig_name
from methprog.io.files import open_input
from methprog.methylation.cpg_index import MAX_CONTIGS, CpgIndex

BLOCK_BYTES = 2**23
MAX_CONTIG_BASES = 2**32 - 2
CONTIGS_LOGGED = 100
WHITE_SPACE = b" \t\r\n"
BUILDS_BY_CHR1_LENGTH = {
    247_249_719: "hg18",
    249_250_621: "hg19",
    248_956_422: "hg38",
    248_387_328: "T2T-CHM13v2",
    195_471_971: "mm10",
    195_154_279: "mm39",
}

log = logging.getLogger(__name__)


def require_fasta(path: Path) -> None:
    """Raise InputError unless `path` starts as a FASTA file with Unix or Windows line ends."""
    with open_input(path) as stream:
        start = stream.read(1000).lstrip()
    if not start.startswith(b">"):
        raise InputError(f"{path}: this is not a FASTA file, whose first line starts with '>'.")
    if b"\r" in start[:-1] and b"\n" not in start:
        raise InputError(f"{path}: its lines end in a bare carriage return. Save it with Unix line ends.")


def index_reference(path: Path) -> CpgIndex:
    """Return the index of every CpG in the FASTA at `path`, which may be gzipped."""
    require_fasta(path)
    positions_by_contig: dict[str, list[np.ndarray]] = {}
    lengths: dict[str, int] = {}
    for name, bases in iter_sequence_blocks(path):
        if name is not None:
            if normalise_contig_name(name) in lengths or not name:
                raise InputError(f"{path}: contig {name!r} appears twice, or has no name. Give each a unique name.")
            if len(lengths) == MAX_CONTIGS:
                raise InputError(f"{path}: it has over {MAX_CONTIGS:,} contigs, which is the limit. Give a genome.")
            contig = normalise_contig_name(name)
            previous_base = b"N"
            lengths[contig] = 0
            position_blocks = positions_by_contig.setdefault(name, [])
            if len(lengths) <= CONTIGS_LOGGED:
                log.info("Indexing %s", name)
        letters = np.frombuffer(previous_base + bases, np.uint8) | 0x20
        starts = np.flatnonzero((letters[:-1] == ord("c")) & (letters[1:] == ord("g"))) + (lengths[contig] - 1)
        position_blocks.append(starts.astype(np.uint32))
        previous_base = bases[-1:] or previous_base
        lengths[contig] += len(bases)
        if lengths[contig] > MAX_CONTIG_BASES:
            raise InputError(f"{path}: a contig is longer than the limit of {MAX_CONTIG_BASES:,} bases.")
    build = BUILDS_BY_CHR1_LENGTH.get(lengths.get("1", 0), "unknown")
    index = CpgIndex.from_positions({name: np.concatenate(parts) for name, parts in positions_by_contig.items()}, build)
    if not len(index):
        raise InputError(f"{path}: there is no CpG in it. Give the genome before bisulfite conversion.")
    return index


def iter_sequence_blocks(path: Path) -> Iterator[tuple[str | None, bytes]]:
    """Yield (name, bases) in blocks of bounded size. The name is None where a block continues a contig."""
    with open_input(path) as stream:
        block = stream.read(BLOCK_BYTES).lstrip()
        while block:
            continuation, *records = (b"\n" + block + stream.readline(BLOCK_BYTES)).split(b"\n>")
            if bases := continuation.translate(None, WHITE_SPACE):
                yield None, bases
            for record in records:
                header, _, bases = record.partition(b"\n")
                yield (header.split() or [b""])[0].decode(), bases.translate(None, WHITE_SPACE)
            block = stream.read(BLOCK_BYTES)
