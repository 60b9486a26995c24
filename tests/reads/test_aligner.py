"""Trimming and the built-in aligner."""

import gzip

import numpy as np
import pysam
import pytest
from pytest import approx
from support import build_config, write_file

from methprog.config.assay_types import CountingConfig
from methprog.errors import InputError
from methprog.reads import fastq
from methprog.reads.alignments import prepare_bam
from methprog.reads.extractor import extract_counts
from methprog.reads.kits import check_fastq, estimate_index_bytes, load_configured_kit, load_kit

INSERT = "TTGGTTGTTGGGTTTGTGTGGTTTGGGTGTTTTGGTGTGGGTTGTTTGGC"


def test_reads_align_to_true_position_and_strand(simulated):
    correct_count = total_count = 0
    for read in pysam.AlignmentFile(simulated.bam):
        _, start, end, strand = read.query_name.split("_")
        total_count += 1
        correct_count += bool(
            read.is_proper_pair
            and int(start) <= read.reference_start < read.reference_end <= int(end) + 2
            and read.get_tag("XG") == {"+": "CT", "-": "GA"}[strand]
        )
    assert correct_count / total_count > 0.99


def test_levels_conversion_duplicates_and_variants_are_recovered(simulated):
    counts, variants, qc = extract_counts(simulated.bam, simulated.index, build_config().reads, simulated.fasta)
    assert len(set(variants) ^ set(range(0, 1000, 20))) <= 2
    for level in (0, 0.3, 0.8, 1):
        level_counts = counts[:, :1000][:, simulated.levels == level].sum(axis=1)
        assert level_counts[0] / level_counts.sum() == approx(level, abs=0.02)
    assert qc["duplicates"] / qc["mapped"] == approx(0.05, abs=0.005)
    assert qc["non_cpg"][1] / sum(qc["non_cpg"]) == approx(0.995, abs=0.002)
    assert np.average(range(len(qc["inserts"])), weights=qc["inserts"]) == approx(220, abs=5)


def test_opposite_strands_of_fragment_are_not_duplicates(tmp_path):
    mates = [("top", 99, 1, 41), ("top", 147, 41, 1), ("bottom", 163, 1, 41), ("bottom", 83, 41, 1)]
    mates += [("copy", 99, 1, 41), ("copy", 147, 41, 1)]
    strand = {"top": "CT", "copy": "CT", "bottom": "GA"}
    lines = (
        f"{name}\t{flag}\tchr1\t{position}\t60\t4M\t=\t{mate}\t0\tACGT\tIIII\tXG:Z:{strand[name]}\n"
        for name, flag, position, mate in mates
    )
    prepare_bam(
        [write_file(tmp_path / "in.sam", "@SQ\tSN:chr1\tLN:99\n" + "".join(lines))],
        tmp_path / "out.bam",
        deduplicate=True,
    )
    duplicate_names = {read.query_name for read in pysam.AlignmentFile(tmp_path / "out.bam") if read.is_duplicate}
    assert duplicate_names in ({"top"}, {"copy"})


@pytest.mark.parametrize(
    ("kit", "first", "second"),
    [
        ("wgbs", INSERT, INSERT),
        ("EM-seq", INSERT[10:-10], INSERT[10:-10]),
        ("accel", INSERT[10:-10], INSERT[15:-10]),
        ("pbat", INSERT[8:-8], INSERT[8:-8]),
        ("single_cell", INSERT[6:-6], INSERT[6:-6]),
        ("zymo-pico", INSERT[10:-10], INSERT[10:-10]),
        ("Zymo", INSERT[10:-10], INSERT[10:-10]),
        ("rrbs", INSERT[:-2], INSERT[2:-2]),
    ],
)
@pytest.mark.config_key("reads.kit")
def test_kit_clips_expected_ends_after_adapter_removal(tmp_path, kit, first, second):
    read = INSERT + fastq.ILLUMINA_ADAPTER + "TT"
    reads = [write_file(tmp_path / f"{mate}.fq", f"@r\n{read}\n+\n{'I' * len(read)}\n") for mate in (1, 2)]
    trimmed = [tmp_path / f"{mate}.out.fq.gz" for mate in (1, 2)]
    assert fastq.trim_fastq(reads, trimmed, load_configured_kit(CountingConfig(kit=kit)))["with_adapter"] == 1
    assert [gzip.decompress(path.read_bytes()).split()[1].decode() for path in trimmed] == [first, second]


@pytest.mark.config_key("reads.clip")
def test_configured_clip_replaces_clip_of_kit(tmp_path):
    reads = [write_file(tmp_path / f"{mate}.fq", f"@r\n{INSERT}\n+\n{'I' * len(INSERT)}\n") for mate in (1, 2)]
    trimmed = [tmp_path / f"{mate}.out.fq.gz" for mate in (1, 2)]
    fastq.trim_fastq(reads, trimmed, load_configured_kit(CountingConfig(kit="em-seq", clip=[1, 2, 3, 4])))
    assert [gzip.decompress(path.read_bytes()).split()[1].decode() for path in trimmed] == [INSERT[1:-2], INSERT[3:-4]]


def test_strands_that_contradict_kit_raise_input_error(simulated, tmp_path):
    first, second = simulated.reads
    check_fastq(first, "wgbs")
    check_fastq(second, "pbat")
    with pytest.raises(InputError, match=r"looks pbat, or fastq_1 and fastq_2 are swapped.*Bismark"):
        check_fastq(second, "wgbs")
    mixed = b"".join(line for path in simulated.reads for line in path.read_bytes().splitlines(keepends=True)[:800])
    with pytest.raises(InputError, match="looks non-directional"):
        check_fastq(write_file(tmp_path / "mixed.fq", mixed), "wgbs")


@pytest.mark.parametrize("kit", ["wgbs", "em-seq"])
def test_truncated_fastq_raises_error_with_path(simulated, tmp_path, kit):
    truncated_path = write_file(tmp_path / "cut.fq.gz", gzip.compress(simulated.reads[0].read_bytes(), 1)[:200_000])
    with pytest.raises(InputError, match=r"cut\.fq\.gz.*trimming failed"):
        fastq.trim_fastq(
            [truncated_path, simulated.reads[1]], [tmp_path / "1.fq.gz", tmp_path / "2.fq.gz"], load_kit(kit)
        )


@pytest.mark.parametrize(("base_count", "gigabytes"), [(536e6, 11.8), (537e6, 20.4), (3.1e9, 117.8)])
def test_index_memory_follows_suffix_array_width(base_count, gigabytes):
    assert estimate_index_bytes(base_count) / 1e9 == approx(gigabytes, abs=0.05)


@pytest.mark.parametrize("kit", ["wgbs", "rrbs", "em-seq"])
def test_trimming_keeps_methylated_and_unmethylated_calls_equally(tmp_path, kit):
    """Read 2 has a CpG's G, as G or A, in each of its last cycles in turn."""
    prefix = "CATTACCATACTACCATTACTACCATACACTTACCATACTC"
    sequences = [prefix + call + suffix for suffix in ("", "A", "C", "TA", "AT", "CAA") for call in "GA"]
    reads = [
        write_file(tmp_path / f"{mate}.fq", "".join(f"@r\n{read}\n+\n{'I' * len(read)}\n" for read in mate_sequences))
        for mate, mate_sequences in enumerate([[INSERT] * len(sequences), sequences])
    ]
    trimmed = [tmp_path / f"{mate}.out.fq.gz" for mate in (1, 2)]
    fastq.trim_fastq(reads, trimmed, load_kit(kit))
    lengths = [len(read) for read in gzip.decompress(trimmed[1].read_bytes()).splitlines()[1::4]]
    assert len(lengths) == len(sequences)
    has_call = [length > len(prefix) for length in lengths]
    assert has_call[0::2] == has_call[1::2]
