import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysam
import pytest

from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.reference import index_reference
from methprog.reads import aligner, alignments, fastq
from methprog.reads.kits import load_kit
from methprog.simulate.genome import draw_bases, format_fasta_record
from methprog.simulate.reads import Library, draw_pairs


@dataclass
class AlignedSample:
    fasta: Path
    index: CpgIndex
    reads: list[Path]
    bam: Path
    levels: np.ndarray | None = None


def run_builtin_route(directory, reads):
    fasta = directory / "genome.fa"
    trimmed = [directory / "1.fq.gz", directory / "2.fq.gz"]
    pysam.faidx(str(fasta))
    fastq.trim_fastq(reads, trimmed, load_kit("wgbs"))
    aligner.build_index(fasta, directory / "index")
    aligner.align_reads(trimmed, directory / "index", directory / "aligned.bam")
    alignments.prepare_bam([directory / "aligned.bam"], directory / "prepared.bam", deduplicate=True)
    return AlignedSample(fasta, index_reference(fasta), reads, directory / "prepared.bam")


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Aligned reads with known levels. At every 20th CpG, the sample has a T in place of the C."""
    directory = tmp_path_factory.mktemp("simulated")
    rng = np.random.default_rng(1)
    cpgs = rng.integers(2, 120, 1000).cumsum() + 300
    bases = draw_bases(np.append(cpgs, cpgs[-1] + 300), rng)
    levels = rng.choice([0, 0.3, 0.8, 1], len(cpgs))
    (directory / "genome.fa").write_bytes(format_fasta_record("chr1", bases))
    base_levels = np.zeros(len(bases), np.float32)
    base_levels[cpgs] = base_levels[cpgs + 1] = levels
    bases[cpgs[::20]] = ord("T")
    reads = [directory / "reads_1.fastq", directory / "reads_2.fastq"]
    for path, records in zip(reads, draw_pairs(bases, base_levels, 14_000, "read", Library(), rng), strict=True):
        path.write_bytes(records)
    aligned = run_builtin_route(directory, reads)
    aligned.levels = levels
    return aligned


@pytest.fixture(scope="session")
def real(tmp_path_factory, real_data):
    directory = tmp_path_factory.mktemp("real")
    example = real_data / "reads/bwameth_example"
    shutil.copyfile(example / "ref.fa", directory / "genome.fa")
    return run_builtin_route(directory, [example / "t_R1.fastq.gz", example / "t_R2.fastq.gz"])
