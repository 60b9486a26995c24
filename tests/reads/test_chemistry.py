"""Reads that are not bisulfite-converted. They are simulated, unless a test takes `real_data`."""

import numpy as np
import pysam
import pytest
from hypothesis import given, settings
from support import seeds, write_file

from methprog.config.assay_types import IgnoredBasesConfig
from methprog.config.reads_job_types import PrepareAlignmentsJobConfig
from methprog.errors import InputError
from methprog.jobs.reads import prepare_alignments
from methprog.reads.checks import check_alignment_input
from methprog.reads.chemistry import find_chemistry_problem, find_conversion_problem
from methprog.reads.kits import ILLUMINA_ADAPTER, check_fastq

COMPLEMENT = str.maketrans("ACGT", "TGCA")
GENOME = "".join(np.random.default_rng(1).choice(list("ACGT"), 20_000, p=[0.29, 0.21, 0.21, 0.29]))
# The probability that a C reads as T: in a CpG, and elsewhere.
CHEMISTRIES = {"bisulfite": (0.25, 0.995), "poor": (0.2, 0.8), "taps": (0.75, 0.002), "untreated": (0, 0)}


def simulate_reads(chemistry, length=100, seed=1):
    """Return (start, bases) of reads from both strands, on the forward strand."""
    rng = np.random.default_rng(seed)
    reads = []
    for start in sorted(rng.integers(len(GENOME) - length, size=100)):
        is_bottom = rng.random() < 0.5
        bases = GENOME[start : start + length]
        bases = bases.translate(COMPLEMENT)[::-1] if is_bottom else bases
        bases = "".join(
            "T" if base == "C" and rng.random() < CHEMISTRIES[chemistry][next_base != "G"] else base
            for base, next_base in zip(bases, bases[1:] + "N", strict=True)
        )
        reads.append((start, bases.translate(COMPLEMENT)[::-1] if is_bottom else bases))
    return reads


def write_sam(directory, reads, tags=""):
    lines = (f"r\t0\tchr1\t{start + 1}\t60\t{len(bases)}M\t*\t0\t0\t{bases}\t*{tags}\n" for start, bases in reads)
    return write_file(directory / "reads.sam", f"@SQ\tSN:chr1\tLN:{len(GENOME)}\n" + "".join(lines))


def write_indexed_fasta(directory):
    fasta = write_file(directory / "genome.fa", f">chr1\n{GENOME}\n")
    pysam.faidx(str(fasta))
    return fasta


@settings(max_examples=20)
@given(seeds)
def test_only_unconverted_reads_are_flagged_at_any_length(seed):
    for chemistry in CHEMISTRIES:
        reads = simulate_reads(chemistry, 36 + seed % 115, seed)
        assert bool(find_conversion_problem(bases for _, bases in reads)) == (chemistry in ("taps", "untreated"))


@pytest.mark.parametrize(("tag", "probability_tag"), [("MM", "ML"), ("Mm", "Ml")])
def test_modbam_is_named_by_its_tags(tmp_path, tag, probability_tag):
    sam = write_sam(tmp_path, [(0, "ACGT")], f"\t{tag}:Z:C+m?,0;\t{probability_tag}:B:C,250")
    with pytest.raises(InputError, match=f"reads.sam: it is a modBAM.*{tag}/{probability_tag}.*modkit"):
        check_alignment_input(sam)


def test_telomere_pileup_does_not_hide_taps(tmp_path):
    telomere = [(start % 300, "TAACCC" * 16) for start in range(3000)]
    assert "TAPS" in find_chemistry_problem(write_sam(tmp_path, telomere + simulate_reads("taps")))


def test_complementary_strands_need_strand_tag(tmp_path):
    reads = simulate_reads("bisulfite")  # all are flagged forward, so those of the bottom strand are CTOB
    assert "no XG or YD tag" in find_chemistry_problem(write_sam(tmp_path, reads, "\tXG:i:0"))
    assert find_chemistry_problem(write_sam(tmp_path, reads, "\tYD:A:f")) is None
    top_strand_reads = [(start, bases) for start, bases in reads if bases.count("C") < bases.count("G")]
    assert find_chemistry_problem(write_sam(tmp_path, 2 * top_strand_reads)) is None


def test_workflow_job_rejects_taps_cram(tmp_path):
    fasta = write_indexed_fasta(tmp_path)
    cram = tmp_path / "reads.cram"
    sam = write_sam(tmp_path, simulate_reads("taps"))
    pysam.view("-C", "-T", str(fasta), "-o", str(cram), str(sam), catch_stdout=False)
    config = PrepareAlignmentsJobConfig(ignore=IgnoredBasesConfig(), deduplicate=True)
    with pytest.raises(InputError, match=r"reads\.cram.*TAPS"):
        prepare_alignments(config, [cram], fasta, tmp_path / "prepared.bam", 1)


def test_cram_tags_are_read_without_fasta(tmp_path):
    fasta = write_indexed_fasta(tmp_path)
    cram = tmp_path / "reads.cram"
    sam = write_sam(tmp_path, simulate_reads("untreated"), "\tMM:Z:C+m?;")
    pysam.view("-C", "-T", str(fasta), "-o", str(cram), str(sam), catch_stdout=False)
    fasta.unlink()
    assert "modBAM" in find_chemistry_problem(cram)


def test_fastq_is_assessed_without_its_adapters(tmp_path):
    def write_fastq(chemistry):
        reads = (bases + ILLUMINA_ADAPTER + GENOME[:100] for _, bases in simulate_reads(chemistry, 36))
        return write_file(tmp_path / "reads.fq", "".join(f"@r\n{read}\n+\n{'I' * len(read)}\n" for read in reads))

    check_fastq(write_fastq("bisulfite"), "non-directional")
    with pytest.raises(InputError, match=r"reads\.fq: its reads are not bisulfite-converted.*TAPS"):
        check_fastq(write_fastq("taps"), "wgbs")


def test_real_nanopore_reads_are_rejected_with_or_without_tags(real_data):
    bam = real_data / "formats/modbam/5mC_1_10reads.bam"
    assert "MM/ML" in find_chemistry_problem(bam)
    assert find_conversion_problem(read.query_sequence for read in pysam.AlignmentFile(bam))


def test_real_bisulfite_reads_are_accepted(real_data):
    assert find_chemistry_problem(real_data / "reads/galaxy_bismark_mouse/mapped_reads.bam") is None
    paths = list(real_data.glob("reads/*/*.fastq.gz"))
    assert paths
    for path in paths:
        check_fastq(path)
