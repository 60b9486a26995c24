"""Bismark's swapped mate flags, on records with the flags, tags and order that its source writes."""

import subprocess

import numpy as np
import pandas as pd
import pysam
import pytest
from support import build_config, require_programs, write_file

from methprog.cohort.samples import SampleSource
from methprog.errors import InputError
from methprog.methylation.cpg_index import CpgIndex
from methprog.planning.read_plan import get_counting_revision
from methprog.reads import tools
from methprog.reads.alignments import order_by_name, prepare_bam
from methprog.reads.checks import check_alignment_input
from methprog.reads.extractor import extract_counts

INDEX = CpgIndex.from_positions({"chr1": np.array([2, 22])})
# By strand: XG, and the flag and XR of read 1 and of read 2.
PAIRS = {
    "OT": ("CT", (99, "CT"), (147, "GA")),
    "OB": ("GA", (83, "CT"), (163, "GA")),
    "CTOT": ("CT", (147, "GA"), (99, "CT")),
    "CTOB": ("GA", (163, "GA"), (83, "CT")),
}
LIBRARIES = {"": ["OT", "OB"], "--pbat": ["CTOT", "CTOB"], "--non_directional": list(PAIRS)}


def write_bismark_bam(directory, option, sort=False):
    """Read 1 is methylated at its one CpG, in cycles 3 and 4, and read 2 is not. Each strand has its own pair."""
    lines = [f'@HD\tVN:1.0\tSO:unsorted\n@SQ\tSN:chr1\tLN:40\n@PG\tID:Bismark\tCL:"bismark {option} --genome g"\n']
    for strand in LIBRARIES[option]:
        genome_conversion, *reads = PAIRS[strand]
        for mate, (flag, read_conversion) in enumerate(reads):
            position, mate_position = (21, 1) if flag & 16 else (1, 21)
            cpg = "CG" if mate == 0 else {"CT": "TG", "GA": "CA"}[genome_conversion]
            calls = {"CT": "..{}...", "GA": "...{}.."}[genome_conversion].format("Zz"[mate])
            lines.append(
                f"{strand}\t{flag}\tchr1\t{position}\t42\t6M\t=\t{mate_position}\t0\tAA{cpg}TT\tIIIIII\tNM:i:0\tMD:Z:6\t"
                f"XM:Z:{calls}\tXR:Z:{read_conversion}\tXG:Z:{genome_conversion}\n"
            )
    sam = write_file(directory / "bismark.sam", "".join(lines))
    bam = directory / "bismark.bam"
    (pysam.sort if sort else pysam.view)("-O", "bam", "-o", str(bam), str(sam), catch_stdout=False)
    return bam


def extract_prepared_counts(bam, deduplicate=False, **ignore):
    prepared = bam.with_name(f"prepared-{bam.name}")
    prepare_bam([bam], prepared, deduplicate=deduplicate)
    return extract_counts(prepared, INDEX, build_config(reads={"ignore": ignore, "deduplicate": False}).reads)


@pytest.mark.parametrize("deduplicate", [False, True])
@pytest.mark.parametrize(("option", "sort"), [(option, False) for option in LIBRARIES] + [("--pbat", True)])
def test_ignore_and_bias_follow_fastq_mates(tmp_path, option, sort, deduplicate):
    bam = write_bismark_bam(tmp_path, option, sort)
    pair_count = len(LIBRARIES[option])
    check_alignment_input(bam, ignore=build_config(reads={"ignore": {"read1_start": 4}}).reads.ignore)
    assert extract_prepared_counts(bam, deduplicate, read1_start=4).counts.sum(axis=1).tolist() == [0, pair_count]
    extracted = extract_prepared_counts(bam, deduplicate, read2_start=4)
    assert extracted.counts.sum(axis=1).tolist() == [pair_count, 0]
    assert np.sum(extracted.qc["bias"], axis=1).tolist() == [[pair_count, 0], [0, pair_count]]
    prepared_twice = extract_prepared_counts(tmp_path / "prepared-bismark.bam", read2_start=4)
    assert (prepared_twice.counts == extracted.counts).all()


def test_sorted_non_directional_bam_needs_same_ignore_for_both_mates(tmp_path):
    bam = write_bismark_bam(tmp_path, "--non_directional", sort=True)
    assert extract_prepared_counts(bam, read1_start=1, read2_start=1).counts.sum() == 8
    with pytest.raises(InputError, match="Bismark's unsorted BAM"):
        extract_prepared_counts(bam, read1_start=4)
    with pytest.raises(InputError, match="Bismark's unsorted BAM"):
        check_alignment_input(bam, ignore=build_config(reads={"ignore": {"read1_start": 4}}).reads.ignore)


def write_name_ordered_bam(directory):
    prepare_bam([write_bismark_bam(directory, "--non_directional")], directory / "prepared.bam", deduplicate=False)
    order_by_name(directory / "prepared.bam", directory / "by_name.bam", drop_duplicates=False)
    return directory / "by_name.bam"


def test_bismark_extractor_input_has_read_1_first(tmp_path):
    reads = pysam.AlignmentFile(write_name_ordered_bam(tmp_path))
    assert ["Z" in read.get_tag("XM") for read in reads] == [True, False] * 4


@pytest.mark.slow
def test_bismark_extractor_ignores_requested_mate(tmp_path):
    require_programs("bismark_methylation_extractor", "samtools")
    options = tools.build_bismark_extract_options(build_config(reads={"ignore": {"read2_start": 4}}).reads, paired=True)
    options += ["--comprehensive", "--merge_non_CpG", "--gzip", "--bedGraph", "--output_dir", tmp_path / "calls"]
    command = ["bismark_methylation_extractor", *options, write_name_ordered_bam(tmp_path)]
    subprocess.run(command, check=True, capture_output=True)
    coverage = pd.read_csv(tmp_path / "calls/by_name.bismark.cov.gz", sep="\t", header=None)
    assert coverage[[4, 5]].sum().tolist() == [4, 0]


@pytest.mark.parametrize(
    ("kind", "changes", "is_revised"),
    [
        ("fastq", {}, True),
        ("fastq", {"kit": "em-seq"}, False),
        ("fastq", {"aligner": "bismark", "extractor": "bismark", "ignore": {"read2_end": 1}}, False),
        ("bam", {}, False),
        ("fastq", {"kit": "pbat", "aligner": "bismark"}, True),
        ("fastq", {"extractor": "methyldackel"}, True),
        ("bam", {"ignore": {"read2_end": 1}}, True),
        ("bam", {"extractor": "bismark"}, True),
    ],
)
def test_only_routes_whose_counts_changed_get_new_keys(kind, changes, is_revised):
    source = SampleSource(kind, [("1", "2")] if kind == "fastq" else [("1",)])
    assert bool(get_counting_revision(source, build_config(reads=changes).reads)) == is_revised
