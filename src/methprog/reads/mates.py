"""Bismark's mate flags. It flags read 1 of a CTOT or CTOB pair as read 2, and the reverse.

The pair then has the flags and tags of an OT or OB pair. Only Bismark's options and record order tell them apart.
"""

import re
from itertools import groupby
from pathlib import Path

import pysam

from methprog.config.assay_types import IgnoredBasesConfig
from methprog.reads.flags import FIRST, SECOND

RESTORED_COMMENT = "methprog: the mate flags are those of the FASTQ files"
STRAND_OPTIONS = {"pbat": re.compile(r"\s--?pb"), "non_directional": re.compile(r"\s--?non[_-]d")}  # may be abbreviated


def find_swapped_library(header: pysam.AlignmentHeader) -> str | None:
    """Return "pbat" or "non_directional" if Bismark aligned with that option and the flags are not yet restored."""
    header_text = str(header)
    if RESTORED_COMMENT in header_text:
        return None
    programs = "\n".join(re.findall(r"^@PG\tID:Bismark.*", header_text, re.MULTILINE))
    return next((library for library, option in STRAND_OPTIONS.items() if option.search(programs)), None)


def can_restore_mate_flags(header: pysam.AlignmentHeader) -> bool:
    """Return whether the swapped pairs are identifiable: all of them (PBAT), or by Bismark's record order."""
    library = find_swapped_library(header)
    is_reordered = re.search(r"^@HD.*\t(SO:(coordinate|queryname)|GO:)", str(header))
    return library == "pbat" or (library is not None and not is_reordered)


def has_mate_specific_masking(ignore: IgnoredBasesConfig) -> bool:
    """Return whether `ignore` differs between read 1 and read 2."""
    return (ignore.read1_start, ignore.read1_end) != (ignore.read2_start, ignore.read2_end)


def write_restored_mate_flags(alignments: pysam.AlignmentFile, output_path: Path, threads: int = 1) -> None:
    """Copy `alignments`, for which `can_restore_mate_flags` holds, to a BAM whose read 1 is from the first FASTQ."""
    is_pbat = find_swapped_library(alignments.header) == "pbat"
    header = pysam.AlignmentHeader.from_text(f"{str(alignments.header).rstrip()}\n@CO\t{RESTORED_COMMENT}\n")
    with pysam.AlignmentFile(str(output_path), "wb", header=header, threads=threads) as output:
        for _, group in groupby(alignments, lambda read: read.query_name):
            reads = list(group)
            is_pair_swapped = len(reads) == 2 and reads[0].is_read2  # Bismark writes read 1 first
            for read in reads:
                if is_pbat and read.has_tag("XR"):  # read 1 of PBAT is the one that Bismark converted G to A
                    is_swapped = read.is_read2 == (read.get_tag("XR") == "GA")
                else:
                    is_swapped = is_pair_swapped
                if is_swapped and read.is_paired:
                    read.flag ^= FIRST | SECOND
                output.write(read)
