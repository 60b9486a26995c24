"""The built-in aligner: minibwa in bisulfite mode, for directional libraries. Its hits are written as SAM here."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import minibwa
from isal import igzip

from methprog.io.files import replace_atomically
from methprog.reads.alignments import run_samtools
from methprog.reads.fastq import iter_chunks
from methprog.reads.flags import FIRST, MATE_REVERSE, MATE_UNMAPPED, PAIRED, PROPER, REVERSE, SECOND, UNMAPPED

PREFIX = "genome"
MAX_INSERT = 2000
INSERT_SIZE = (250, 150, 1, MAX_INSERT)  # mean, SD and limits: wide, since pairs are aligned one at a time
COMPLEMENT = str.maketrans("ACGTacgt", "TGCAtgca")
CHUNKS_PER_MESSAGE = 200
PHRED_OFFSET = 33
LOW_QUALITIES = bytes(range(PHRED_OFFSET + 15))

log = logging.getLogger(__name__)


def build_index(fasta: Path, directory: Path, threads: int = 1) -> None:
    """Write the aligner's index of `fasta` to `directory`, atomically."""
    with replace_atomically(directory) as scratch:
        scratch.mkdir()
        minibwa.Index.build(fasta, scratch / PREFIX, meth=True, threads=threads)


def align_reads(reads: Sequence[Path], index: Path, bam: Path, threads: int = 1) -> None:
    """Align `reads` (one FASTQ, or a pair) to `bam`, sorted by position, with the mate tags that markdup needs."""
    sam = bam.with_suffix(".sam.gz")
    contigs = "".join(f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in _load_index(index)[0].contigs())
    try:
        with sam.open("wb") as output:
            output.write(igzip.compress(f"@HD\tVN:1.6\n{contigs}@PG\tID:methprog\tPN:minibwa\n".encode()))
            for chunk_count, records in enumerate(_align_chunks(reads, index, threads), 1):
                output.write(records)
                if chunk_count % CHUNKS_PER_MESSAGE == 0:
                    log.info("Aligned %d MB of reads", chunk_count)
        run_samtools("sort", "-l", 1, "-@", threads - 1, "-o", bam, sam, source=bam)
    finally:
        sam.unlink(missing_ok=True)


@cache
def _load_index(index: Path) -> tuple[minibwa.Index, minibwa.Opts]:
    options = minibwa.Opts()
    options.set_methylation(True)
    options.set_pe_insert_size(*INSERT_SIZE)
    return minibwa.Index.load(index / PREFIX, meth=True), options


def _align_chunks(reads: Sequence[Path], index: Path, threads: int) -> Iterator[bytes]:
    """Yield gzipped SAM records in input order. Forked workers inherit the loaded index; the queue is bounded."""
    with ProcessPoolExecutor(threads, get_context("fork")) as pool:
        pending_futures: deque[Future[bytes]] = deque()
        for chunk in iter_chunks(reads):
            pending_futures.append(pool.submit(_align_chunk, index, chunk))
            if len(pending_futures) > 2 * threads:
                yield pending_futures.popleft().result()
        yield from (future.result() for future in pending_futures)


def _align_chunk(index: Path, chunk: tuple[bytes, ...]) -> bytes:
    loaded_index, options = _load_index(index)
    first, *second = (records.decode("latin-1").splitlines() for records in chunk)
    lines: list[str] = []
    for row in range(0, len(first), 4):
        name = first[row][1:].split(None, 1)[0].removesuffix("/1")
        bases = first[row + 1]
        qualities = first[row + 3]
        if second:
            mate_bases = second[0][row + 1]
            mate_qualities = second[0][row + 3]
            hits = minibwa.map_pair(loaded_index, options, name, bases, name, mate_bases)
            lines += _format_pair_records(name, hits, (bases, mate_bases), (qualities, mate_qualities))
        else:
            hit = _find_primary_hit(minibwa.map(loaded_index, options, name, bases, "c2t"))
            lines.append(
                _format_record(name, 0, hit, hit, _format_cigar(hit, len(bases)), "*\t0\t0", bases, qualities, "")
            )
    return igzip.compress("".join(lines).encode("latin-1"), 0)


def _find_primary_hit(hits: list[Any]) -> Any:
    for hit in hits:
        if hit.is_primary:
            return hit
    return None


def _format_cigar(hit: Any, length: int) -> str:
    if hit is None:
        return "*"
    before, after = hit.query_start, length - hit.query_end
    if not before and not after:
        return hit.cigar_string
    if hit.reverse:
        before, after = after, before
    prefix = f"{before}S" if before else ""
    suffix = f"{after}S" if after else ""
    return prefix + hit.cigar_string + suffix


def _format_pair_records(name: str, hits: Any, bases: tuple[str, str], qualities: tuple[str, str]) -> Iterator[str]:
    pair = _find_primary_hit(hits[0]), _find_primary_hit(hits[1])
    cigars = _format_cigar(pair[0], len(bases[0])), _format_cigar(pair[1], len(bases[1]))
    insert = _get_proper_insert_size(*pair) if pair[0] and pair[1] else 0
    for read_index, flag in enumerate((PAIRED | FIRST, PAIRED | SECOND)):
        hit = pair[read_index]
        mate = pair[1 - read_index]
        if insert:
            flag |= PROPER
        if mate is None:
            flag |= MATE_UNMAPPED
        elif mate.reverse:
            flag |= MATE_REVERSE
        mate_location = mate or hit
        length = -insert if insert and hit.reverse else insert
        mate_fields = f"{mate_location.contig}\t{mate_location.ref_start + 1}\t{length}" if mate_location else "*\t0\t0"
        tags = f"\tMC:Z:{cigars[1 - read_index]}\tms:i:{_compute_duplicate_score(qualities[1 - read_index])}"
        yield _format_record(
            name,
            flag,
            hit,
            hit or mate,
            cigars[read_index],
            mate_fields,
            bases[read_index],
            qualities[read_index],
            tags,
        )


def _get_proper_insert_size(first: Any, second: Any) -> int:
    """Return the fragment length if the mates face each other, or 0. The binding's proper-pair flag is unreliable."""
    forward, backward = (second, first) if first.reverse else (first, second)
    length = backward.ref_end - forward.ref_start
    is_proper = first.reverse != second.reverse and first.contig == second.contig and 0 < length <= MAX_INSERT
    return length if is_proper else 0


def _compute_duplicate_score(qualities: str) -> int:
    """Return the sum of the qualities of 15 and over, as `samtools fixmate -m`."""
    high_qualities = qualities.encode("latin-1").translate(None, LOW_QUALITIES)
    return sum(high_qualities) - PHRED_OFFSET * len(high_qualities)


def _format_record(
    name: str, flag: int, hit: Any, location: Any, cigar: str, mate_fields: str, bases: str, qualities: str, tags: str
) -> str:
    position_fields = f"{location.contig}\t{location.ref_start + 1}" if location else "*\t0"
    if hit is None:
        return f"{name}\t{flag | UNMAPPED}\t{position_fields}\t0\t*\t{mate_fields}\t{bases}\t{qualities}{tags}\n"
    if reverse := hit.reverse:
        flag |= REVERSE
        bases = bases.translate(COMPLEMENT)[::-1]
        qualities = qualities[::-1]
    strand = "CT" if reverse == bool(flag & SECOND) else "GA"
    return (
        f"{name}\t{flag}\t{position_fields}\t{hit.mapq}\t{cigar}\t{mate_fields}\t"
        f"{bases}\t{qualities}\tXG:Z:{strand}{tags}\n"
    )
