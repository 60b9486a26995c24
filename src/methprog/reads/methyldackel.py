"""Rewriting alignments into a form that MethylDackel 0.6.1 counts correctly.

It takes the strand from XG or the flags, never from YD. Its --nOT options trim a right end by one base too few. It
counts overlapping mates twice over as many bases as the left mate has soft-clipped at its start.
"""

from array import array
from itertools import takewhile
from pathlib import Path

import pysam

from methprog.config.assay_types import IgnoredBasesConfig
from methprog.reads.alignments import open_alignments, run_samtools

XG_OF_YD = {"f": "CT", "r": "GA"}
UNALIGNED_OPERATIONS = (pysam.CHARD_CLIP, pysam.CSOFT_CLIP, pysam.CINS)
MAX_BASE_QUALITY = 93


def write_methyldackel_input(bam: Path, output_path: Path, ignore: IgnoredBasesConfig, threads: int = 1) -> None:
    """Copy the sorted `bam` to `output_path` and index it. `ignore` is the config's `reads.ignore`."""
    has_ignored_ends = ignore != IgnoredBasesConfig()
    with (
        open_alignments(bam) as alignments,
        pysam.AlignmentFile(str(output_path), "wb", template=alignments, threads=threads) as output,
    ):
        for read in alignments:
            if read.is_unmapped or not read.query_length:
                continue
            if read.has_tag("YD") and isinstance(strand := read.get_tag("YD"), str):
                if strand not in XG_OF_YD:  # BISCUIT marks an undetermined strand
                    continue
                read.set_tag("XG", XG_OF_YD[strand])
            if has_ignored_ends:
                _mask_ignored_ends(read, ignore)
            if read.is_paired:
                _remove_unaligned_prefix(read)
            output.write(read)
    run_samtools("index", "-@", threads - 1, output_path, source=bam)


def _mask_ignored_ends(read: pysam.AlignedSegment, ignore: IgnoredBasesConfig) -> None:
    """Replace the ignored bases with N of quality 0, as MethylDackel's own trimming does."""
    if read.is_paired and read.is_read2:
        left, right = ignore.read2_start, ignore.read2_end
    else:
        left, right = ignore.read1_start, ignore.read1_end
    if read.is_reverse:
        left, right = right, left
    length = read.query_length
    start = min(left, length)
    end = max(length - right, start)
    qualities = bytes(read.query_qualities or [MAX_BASE_QUALITY] * length)
    read.query_sequence = "N" * start + (read.query_sequence or "")[start:end] + "N" * (length - end)
    read.query_qualities = array("B", bytes(start) + qualities[start:end] + bytes(length - end))


def _remove_unaligned_prefix(read: pysam.AlignedSegment) -> None:
    cigar = read.cigartuples
    if not cigar or cigar[0][0] not in UNALIGNED_OPERATIONS:
        return
    prefix = list(takewhile(lambda operation: operation[0] in UNALIGNED_OPERATIONS, cigar[:-1]))
    base_count = sum(length for kind, length in prefix if kind != pysam.CHARD_CLIP)
    qualities = read.query_qualities
    read.query_sequence = (read.query_sequence or "")[base_count:]
    read.query_qualities = qualities[base_count:] if qualities else None
    read.cigartuples = cigar[len(prefix) :]
