"""The benchmark's rows for reads, on a simulated genome with human CpG density."""

import re
import resource
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pysam

from methprog.config.assay_types import CountingConfig
from methprog.methylation.reference import index_reference
from methprog.reads import aligner, alignments, fastq, tools
from methprog.reads.extractor import extract_counts
from methprog.reads.kits import load_kit
from methprog.simulate.genome import draw_bases, format_fasta_record
from methprog.simulate.reads import Library, draw_pairs
from methprog.simulate.writing import write_gzip

BASES = 2_000_000
CPG_SPACING = 100
PAIRS = 100_000
COPIES = 25
BAM_READS = 2 * PAIRS * COPIES
COUNTING_CONFIG = CountingConfig()


def prepare_inputs(directory: Path) -> None:
    """Write FASTQ for one contig, and a BAM that repeats its alignments on COPIES copies of that contig."""
    rng = np.random.default_rng(1)
    cpgs = (rng.geometric(1 / (CPG_SPACING - 1), BASES // CPG_SPACING) + 1).cumsum()
    bases = draw_bases(cpgs, rng)
    levels = np.zeros(len(bases), np.float32)
    levels[cpgs] = levels[cpgs + 1] = rng.beta(2, 0.7, len(cpgs))
    for mate, records in enumerate(draw_pairs(bases, levels, PAIRS, "read", Library(), rng), 1):
        write_gzip(directory / f"reads_{mate}.fq.gz", [records])
    (directory / "genome").mkdir()
    (directory / "genome/one.fa").write_bytes(format_fasta_record("chr1", bases))
    names = [f"chr{copy_index + 1}" for copy_index in range(COPIES)]
    (directory / "many.fa").write_bytes(b"".join(format_fasta_record(name, bases) for name in names))
    for fasta in ("genome/one.fa", "many.fa"):
        pysam.faidx(str(directory / fasta))
    aligner.build_index(directory / "genome/one.fa", directory / "minibwa")
    run_builtin_route(directory)
    header = {"HD": {"SO": "coordinate"}, "SQ": [{"SN": name, "LN": len(bases)} for name in names]}
    with pysam.AlignmentFile(str(directory / "many.bam"), "wb", header=header) as out:
        reads = [
            pysam.AlignedSegment.fromstring(source_read.to_string(), out.header)
            for source_read in pysam.AlignmentFile(str(directory / "one.bam"))
        ]
        for copy_index in range(COPIES):
            for read in reads:
                read.reference_id = read.next_reference_id = copy_index
                out.write(read)
    pysam.index(str(directory / "many.bam"))


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    def get_cpu_seconds() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    start = get_cpu_seconds()
    function()
    return get_cpu_seconds() - start


def build_extraction_task(directory: Path) -> Callable[[], object]:
    index = index_reference(directory / "many.fa")
    return lambda: extract_counts(directory / "many.bam", index, COUNTING_CONFIG, directory / "many.fa")


def trim_reads(directory: Path) -> list[Path]:
    trimmed = [directory / f"{mate}.fq.gz" for mate in (1, 2)]
    fastq.trim_fastq([directory / f"reads_{mate}.fq.gz" for mate in (1, 2)], trimmed, load_kit("wgbs"))
    return trimmed


def run_builtin_route(directory: Path) -> None:
    aligner.align_reads(trim_reads(directory), directory / "minibwa", directory / "aligned.bam")
    alignments.prepare_bam([directory / "aligned.bam"], directory / "one.bam", deduplicate=True)
    extract_counts(
        directory / "one.bam",
        index_reference(directory / "genome/one.fa"),
        COUNTING_CONFIG,
        directory / "genome/one.fa",
    )


def measure_builtin_route(directory: Path) -> float:
    return min(measure_cpu_seconds(lambda: run_builtin_route(directory)) for _ in range(2)) / PAIRS


def run_program(directory: Path, *command: object) -> str:
    process = subprocess.run(list(map(str, command)), cwd=directory, check=True, capture_output=True, text=True)
    return process.stdout + process.stderr


def get_program_version(program: str, directory: Path) -> str:
    return re.findall(r"\d+\.\d+\.\d+", run_program(directory, program, "--version"))[0]


def measure_methyldackel(directory: Path) -> tuple[float, str] | None:
    if not shutil.which("MethylDackel"):
        return None
    command = [
        "MethylDackel",
        "extract",
        *tools.build_methyldackel_extract_options(COUNTING_CONFIG),
        "many.fa",
        "many.bam",
    ]
    seconds = min(measure_cpu_seconds(lambda: run_program(directory, *command)) for _ in range(2))
    return seconds / BAM_READS, get_program_version("MethylDackel", directory)


def measure_bismark(directory: Path) -> tuple[float, str] | None:
    """Time trimming, alignment, deduplication and extraction as the workflow runs them. Indexing is not timed."""
    if not all(map(shutil.which, tools.PROGRAMS["bismark"])):
        return None

    def run_bismark_route() -> None:
        first, second = trim_reads(directory)
        options = tools.build_bismark_align_options("wgbs", paired=True)
        run_program(
            directory, "bismark", *options, "--genome", "genome", "--basename", "part", "-1", first, "-2", second
        )
        run_program(directory, "deduplicate_bismark", "--paired", "--bam", "part_pe.bam")
        options = [
            *tools.build_bismark_extract_options(COUNTING_CONFIG, paired=True),
            "--comprehensive",
            "--merge_non_CpG",
        ]
        run_program(
            directory, "bismark_methylation_extractor", *options, "--gzip", "--bedGraph", "part_pe.deduplicated.bam"
        )

    run_program(directory, "bismark_genome_preparation", "genome")
    return measure_cpu_seconds(run_bismark_route) / PAIRS, get_program_version("bismark", directory)


PEERS = {"MethylDackel": measure_methyldackel, "Bismark": measure_bismark}
