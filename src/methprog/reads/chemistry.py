"""Detection of reads whose bases are not bisulfite calls: modBAM, unconverted DNA and inverted chemistries."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from statistics import fmean, median

import pysam

from methprog.errors import InputError
from methprog.reads.alignments import CRAM_TAGS_ONLY, is_cram, open_alignments
from methprog.reads.flags import NOT_PRIMARY, UNMAPPED

MODIFICATION_TAGS = {"MM": "ML", "Mm": "Ml"}  # the second pair is from the draft specification
SAMPLE_READ_COUNT, MAX_RECORD_COUNT = 1000, 100_000
# A sorted BAM starts with a deep pileup on the telomere, whose repeat has no G and so resembles converted DNA.
BIN_BASES, MAX_READS_PER_BIN = 100, 2
MIN_CYTOSINES_PER_READ, MIN_CYTOSINE_COUNT = 5, 200
# The median of min(C, G) / max(C, G) outside CpGs is about 0.75 in genomic reads, and 1 - conversion in treated ones.
MAX_RETENTION = 0.4
STRAND_TAG_VALUES = {"XG": ("CT", "GA"), "YD": ("f", "r", "u")}
MAX_CONVERTED_RETENTION = 0.1  # of a read whose bases show its strand
MIN_UNTAGGED_READ_COUNT, MAX_COMPLEMENTARY_FRACTION = 50, 0.1


def find_chemistry_problem(bam_path: Path, fasta: Path | None = None) -> str | None:
    """Return why the reads in `bam_path` (BAM, SAM or CRAM) cannot be counted as bisulfite reads, or None.

    The message has no path. Only a CRAM needs `fasta`, with its .fai; without it, only the CRAM's tags are checked.
    """
    has_fasta_index = fasta is not None and Path(f"{fasta}.fai").exists()  # htslib would write one beside the FASTA
    tags_only = is_cram(bam_path) and not has_fasta_index
    sampled_reads: list[pysam.AlignedSegment] = []
    reads_per_bin: Counter[tuple[int, int]] = Counter()
    format_options = CRAM_TAGS_ONLY if tags_only else []
    with open_alignments(bam_path, fasta if has_fasta_index else None, format_options) as alignments:
        for read in islice(alignments, MAX_RECORD_COUNT):
            for tag, probability_tag in MODIFICATION_TAGS.items():
                if read.has_tag(tag) and isinstance(read.get_tag(tag), str):
                    return (
                        f"it is a modBAM, with methylation in {tag}/{probability_tag} tags (nanopore or PacBio) and "
                        "not in its bases. Run `modkit pileup --cpg --ref FASTA`, and give the bedMethyl file as calls."
                    )
            if read.flag & (UNMAPPED | NOT_PRIMARY):
                continue
            bin_key = (read.reference_id, read.reference_start // BIN_BASES)
            reads_per_bin[bin_key] += 1
            if reads_per_bin[bin_key] <= MAX_READS_PER_BIN:
                sampled_reads.append(read)
            if len(sampled_reads) == SAMPLE_READ_COUNT:
                break
    if tags_only:
        return None
    sequences = (read.query_alignment_sequence or "" for read in sampled_reads)
    return find_conversion_problem(sequences) or _find_strand_problem(sampled_reads)


def _count_outside_cpgs(sequence: str) -> tuple[int, int]:
    """Return the counts of C and of G."""
    cpg_count = sequence.count("CG")
    return sequence.count("C") - cpg_count, sequence.count("G") - cpg_count


def _find_strand_problem(reads: Iterable[pysam.AlignedSegment]) -> str | None:
    """With no strand tag the library is taken as directional, and a complementary read would count as methylated."""
    contradictions = []
    for read in reads:
        if any(read.has_tag(tag) and read.get_tag(tag) in values for tag, values in STRAND_TAG_VALUES.items()):
            continue
        c_count, g_count = _count_outside_cpgs(read.query_alignment_sequence or "")
        major_count = max(c_count, g_count)
        if major_count >= MIN_CYTOSINES_PER_READ and min(c_count, g_count) <= MAX_CONVERTED_RETENTION * major_count:
            is_flagged_bottom = read.is_reverse != (read.is_paired and read.is_read2)
            contradictions.append(is_flagged_bottom != (g_count < c_count))
    if len(contradictions) < MIN_UNTAGGED_READ_COUNT or fmean(contradictions) <= MAX_COMPLEMENTARY_FRACTION:
        return None
    return (
        f"{fmean(contradictions):.0%} of its reads are from complementary strands, as in a PBAT or non-directional "
        "library, but have no XG or YD tag to say so. Align them with Bismark or BISCUIT, or give the FASTQ files."
    )


def find_conversion_problem(sequences: Iterable[str]) -> str | None:
    """Return a message if the upper-case, adapter-free `sequences` are not bisulfite-converted, or None.

    Outside CpGs, a converted read lacks C, or G if it is the complement. So no reference or strand is needed.
    """
    base_counts = (sorted(_count_outside_cpgs(sequence)) for sequence in sequences)
    informative_counts = [(minor, major) for minor, major in base_counts if major >= MIN_CYTOSINES_PER_READ]
    if sum(major for _, major in informative_counts) < MIN_CYTOSINE_COUNT:
        return None
    if median(minor / major for minor, major in informative_counts) <= MAX_RETENTION:
        return None
    return (
        "its reads are not bisulfite-converted: most cytosines outside CpGs still read as C. Either the chemistry is "
        "inverted (TAPS or Illumina 5-base, where methylated C reads as T), or the DNA is untreated, or conversion "
        "failed. Only bisulfite and EM-seq reads can be counted; give calls from that chemistry's caller, or remove "
        "the sample."
    )


def require_bisulfite_alignments(path: Path, fasta: Path | None = None) -> None:
    """Raise InputError with the message of `find_chemistry_problem`, if there is one."""
    if problem := find_chemistry_problem(path, fasta):
        raise InputError(f"{path}: {problem}")
