"""The extractor, on constructed, random and real records."""

import gzip
import subprocess

import numba
import numpy as np
import pandas as pd
import pysam
import pytest
from hypothesis import given
from support import build_config, require_programs, seeds, write_file

from methprog.config.assay_types import IgnoredBasesConfig
from methprog.errors import InputError
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.reference import index_reference
from methprog.reads import extractor, records, tools
from methprog.reads.alignments import prepare_bam, require_same_reference
from methprog.reads.extractor import extract_counts
from methprog.reads.methyldackel import write_methyldackel_input

GENOME = "AACGTTAACGTTAACGTTAACGTT"  # CpGs at 2, 8, 14 and 20
INDEX = CpgIndex.from_positions({"chr1": np.array([2, 8, 14, 20])})
NO_FILTER = {"variants": {"min_opposite_depth": 0}}


def format_record(flag=0, start=0, bases=GENOME, cigar=None, *, name="r", mate=None, mapq=60, qualities=None, tags=""):
    mate_fields = "*\t0" if mate is None else f"=\t{mate + 1}"
    fields = [name, flag, "chr1", start + 1, mapq, cigar or f"{len(bases)}M", mate_fields, 0, bases]
    return "\t".join(map(str, [*fields, qualities or "I" * len(bases), *tags.split()])) + "\n"


def write_bam(directory, lines, length=24):
    sam = write_file(directory / "reads.sam", f"@SQ\tSN:chr1\tLN:{length}\n" + "".join(lines))
    prepare_bam([sam], directory / "reads.bam", deduplicate=False)
    return directory / "reads.bam"


def count_records(tmp_path, *lines, **changes):
    return extract_counts(write_bam(tmp_path, lines), INDEX, build_config(reads=changes).reads).counts.tolist()


# Methylated at the first and third.
TOP = "AACGTTAATGTTAACGTTAATGTT"
BOTTOM = "AACGTTAACATTAACGTTAACATT"


@pytest.mark.parametrize(
    ("flag", "bases", "tags"),
    [
        (0, TOP, ""),
        (16, BOTTOM, ""),
        (147, TOP, ""),
        (163, BOTTOM, ""),
        (16, TOP, "XR:Z:GA XG:Z:CT"),  # the complement of the top strand, from Bismark
        (0, BOTTOM, "XB:B:s,1,2 XR:Z:GA XG:Z:GA"),
        (16, TOP, "XG:i:0 YD:Z:f"),  # bwa-meth
        (0, BOTTOM, "YD:A:r"),  # BISCUIT
    ],
)
def test_all_four_strands_are_counted_for_each_aligner(tmp_path, flag, bases, tags):
    assert count_records(tmp_path, format_record(flag, 0, bases, tags=tags, mate=0)) == [[1, 0, 1, 0], [0, 1, 0, 1]]


@pytest.mark.parametrize(
    "read",
    [{"mapq": 9}, {"qualities": "%" * 24}, {"tags": "NH:i:2"}, {"tags": "YD:A:u"}, {"flag": 65, "mate": 0}]
    + [{"flag": flag} for flag in (4, 256, 512, 1024, 2048)],
)
def test_filtered_read_gives_no_call(tmp_path, read):
    assert count_records(tmp_path, format_record(**read)) == [[0] * 4] * 2


@pytest.mark.config_key("reads.min_mapq", "reads.min_base_quality", "reads.deduplicate", "reads.proper_pairs_only")
@pytest.mark.parametrize(
    ("read", "changes"),
    [
        ({"mapq": 9}, {"min_mapq": 9}),
        ({"qualities": "%" * 24}, {"min_base_quality": 4}),
        ({"flag": 1024}, {"deduplicate": False}),
        ({"flag": 65, "mate": 0}, {"proper_pairs_only": False}),
    ],
)
def test_relaxed_filter_counts_excluded_read(tmp_path, read, changes):
    assert count_records(tmp_path, format_record(**read))[0] == [0] * 4
    assert count_records(tmp_path, format_record(**read), **changes)[0] == [1] * 4


@pytest.mark.config_key("reads.variants.max_fraction")
@pytest.mark.parametrize(("max_fraction", "expected_depth"), [(0.4, 0), (0.41, 5)])
def test_cpg_is_excluded_from_max_variant_fraction(tmp_path, max_fraction, expected_depth):
    variant = GENOME[:8] + "T" + GENOME[9:]
    reads = [format_record(16, 0, bases, name=f"r{index}") for index, bases in enumerate([variant] * 2 + [GENOME] * 3)]
    assert count_records(tmp_path, *reads, variants={"max_fraction": max_fraction})[0] == [5, expected_depth, 5, 5]


def test_clips_and_indels_shift_calls(tmp_path):
    assert count_records(tmp_path, format_record(0, 1, "CGACGTTCGAATTAATGT", "3H2S5M2I2M4D1M5N1M5S")) == [
        [1, 0, 0, 0],
        [0, 0, 0, 0],
    ]
    assert count_records(tmp_path, format_record(0, 6, "CCAATGTTCCAACG", "2S6M2I4M")) == [[0, 0, 1, 0], [0, 1, 0, 0]]


def test_overlapping_mates_of_different_lengths_count_once(tmp_path):
    assert count_records(tmp_path, format_record(99, 0, TOP[:16], mate=5), format_record(147, 5, TOP[5:], mate=0)) == [
        [1, 0, 1, 0],
        [0, 1, 0, 1],
    ]
    nested_pair = format_record(99, 0, TOP, mate=7), format_record(147, 7, GENOME[7:11], mate=0, qualities="5555")
    assert count_records(tmp_path, *nested_pair, min_base_quality=0) == [[1, 0, 1, 0], [0, 1, 0, 1]]


@pytest.mark.parametrize(
    ("key", "flag", "ignored_site"),
    [
        ("read1_start", 99, 0),
        ("read1_end", 99, 3),
        ("read1_start", 83, 3),
        ("read1_end", 83, 0),
        ("read2_start", 163, 0),
        ("read2_end", 163, 3),
        ("read2_start", 147, 3),
        ("read2_end", 147, 0),
        ("read2_start", 99, None),
        ("read1_start", 147, None),
    ],
)
@pytest.mark.config_key(
    "reads.ignore.read1_start", "reads.ignore.read1_end", "reads.ignore.read2_start", "reads.ignore.read2_end"
)
def test_ignore_masks_requested_end_of_requested_mate(tmp_path, key, flag, ignored_site):
    assert count_records(tmp_path, format_record(flag, mate=0), ignore={key: 4})[0] == [
        int(site != ignored_site) for site in range(4)
    ]


@pytest.mark.config_key("reads.variants.min_opposite_depth")
def test_opposite_strand_distinguishes_variant_from_unmethylated_cytosine(tmp_path):
    variant = GENOME[:8] + "T" + GENOME[9:]
    reads = [format_record(0, 0, TOP, name=f"top{read_index}") for read_index in range(5)] + [
        format_record(16, 0, variant, name=f"b{read_index}") for read_index in range(5)
    ]
    extracted = extract_counts(write_bam(tmp_path, reads), INDEX, build_config().reads)
    assert extracted.counts.tolist() == [[10, 0, 10, 5], [0, 0, 0, 5]]
    assert (extracted.variant_sites.tolist(), extracted.qc["variant_cpgs"]) == ([1], 1)
    assert count_records(tmp_path, *reads, **NO_FILTER)[1] == [0, 5, 0, 5]


def write_random_bam(directory, rng):
    """Write overlapping pairs with random bases, qualities, CIGARs and strands, on a genome dense with CpGs."""
    genome = "".join(rng.choice(["CG", "CG", "A", "T", "C", "G"], 300))
    lines = []
    for pair_index in range(150):
        starts = rng.integers(0, len(genome) - 110) + rng.integers(0, 30, 2)
        tag = rng.choice(["", "XG:Z:CT", "XG:Z:GA", "YD:Z:f", "YD:A:r", "YD:A:u"])
        for flag, start, mate in zip(rng.choice([[99, 147], [83, 163], [97, 145]]), starts, starts[::-1], strict=True):
            cigar = ""
            bases = ""
            position = start
            for kind in ["S", "M", rng.choice(list("IDN")), "M"][rng.integers(2) :]:
                length = rng.integers(1, 25 if kind == "M" else 5)
                cigar += f"{length}{kind}"
                bases += {"M": genome[position : position + length], "S": "C" * length, "I": "G" * length}.get(kind, "")
                position += length * (kind in "MDN")
            bases = "".join(rng.choice(list("TTAAN")) if rng.random() < 0.12 else base for base in bases)
            qualities = "".join(rng.choice(list("#%&+5II"), len(bases)))
            lines.append(
                format_record(
                    flag,
                    start,
                    bases,
                    cigar,
                    name=f"r{pair_index}",
                    mate=mate,
                    mapq=rng.choice([5, 60, 60]),
                    qualities=qualities,
                    tags=tag,
                )
            )
    fasta = write_file(directory / "genome.fa", f">chr1\n{genome}\n")
    pysam.faidx(str(fasta))
    return write_bam(directory, lines, len(genome)), fasta


@given(seeds)
def test_counts_do_not_depend_on_regions_batches_or_threads(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    bam, fasta = write_random_bam(tmp_path, rng)
    results = []
    for region_count, batch_bytes, threads in ((1, 2**20, 1), (rng.integers(2, 60), rng.integers(20, 3000), 2)):
        monkeypatch.setattr(extractor, "MIN_REGIONS", int(region_count))
        monkeypatch.setattr(extractor, "BATCH_BYTES", int(batch_bytes))
        results.append(extract_counts(bam, index_reference(fasta), build_config().reads, threads=threads))
    assert (results[0].counts == results[1].counts).all()
    assert [results[0].qc[key] for key in ("reads", "used")] == [300, results[1].qc["used"]]
    assert results[1].qc["reads"] == 300


def assert_counts_match_methyldackel(directory, bam, fasta, **changes):
    config = build_config(reads=changes).reads
    index = index_reference(fasta)
    write_methyldackel_input(bam, directory / "rewritten.bam", config.ignore)
    command = [
        "MethylDackel",
        "extract",
        *tools.build_methyldackel_extract_options(config),
        "-o",
        directory / "methyldackel",
        fasta,
        directory / "rewritten.bam",
    ]
    stdout = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = pd.read_csv(
        directory / "methyldackel_CpG.bedGraph",
        sep="\t",
        skiprows=1,
        names=["chrom", "start", "end", "percent", "m", "u"],
    )
    sites = np.maximum(index.find_row_sites(rows), index.find_row_sites(rows.assign(start=rows["start"] - 1)))
    expected = np.array([np.bincount(sites, rows[name], len(index)) for name in "mu"])
    counts, variants, _ = extract_counts(bam, index, config)
    expected[:, variants] = 0  # MethylDackel excludes one cytosine, and the extractor both
    assert counts.any()
    assert (counts == expected).all()
    assert len(variants) <= int((stdout.split() or [0])[0]) <= 2 * len(variants)


@given(seeds)
def test_counts_match_methyldackel_on_random_records(tmp_path, seed):
    require_programs("MethylDackel")
    rng = np.random.default_rng(seed)
    changes = {
        "min_base_quality": int(rng.choice([1, 5, 22, 45])),
        "proper_pairs_only": bool(seed % 2),
        "ignore": dict(zip(extractor.IGNORE_KEYS, rng.integers(0, 6, 4).tolist(), strict=True)),
        "variants": {"min_opposite_depth": int(rng.choice([0, 4])), "max_fraction": 0.3},
    }
    assert_counts_match_methyldackel(tmp_path, *write_random_bam(tmp_path, rng), **changes)


@pytest.mark.parametrize("source", ["simulated", "real"])
@pytest.mark.parametrize(
    "changes", [NO_FILTER, {}, {"deduplicate": False, "ignore": {"read1_start": 7, "read2_end": 3}}]
)
def test_counts_match_methyldackel_on_aligned_reads(tmp_path, request, source, changes):
    require_programs("MethylDackel")
    aligned = request.getfixturevalue(source)
    assert_counts_match_methyldackel(tmp_path, aligned.bam, aligned.fasta, **changes)


@pytest.mark.parametrize("seed", range(5))
def test_methyldackel_input_keeps_counts_without_yd_soft_clips_or_trimming(tmp_path, seed):
    rng = np.random.default_rng(seed)
    bam, fasta = write_random_bam(tmp_path, rng)
    ignore = dict(zip(extractor.IGNORE_KEYS, rng.integers(0, 12, 4).tolist(), strict=True))
    write_methyldackel_input(bam, tmp_path / "rewritten.bam", IgnoredBasesConfig(**ignore))
    reads = list(pysam.AlignmentFile(tmp_path / "rewritten.bam"))
    assert all(read.cigartuples[0][0] == pysam.CMATCH for read in reads)
    pysam.view("-b", "-x", "YD", "-o", str(tmp_path / "no_yd.bam"), str(tmp_path / "rewritten.bam"), catch_stdout=False)
    pysam.index(str(tmp_path / "no_yd.bam"))
    index = index_reference(fasta)
    expected = extract_counts(bam, index, build_config(reads={"ignore": ignore}).reads).counts
    assert (extract_counts(tmp_path / "no_yd.bam", index, build_config().reads).counts == expected).all()


def test_counts_match_bismark_on_real_example(real_data, tmp_path):
    directory = real_data / "reads/galaxy_bismark_mouse"
    prepare_bam([directory / "mapped_reads.bam"], tmp_path / "sorted.bam", deduplicate=False)
    config = build_config(reads=NO_FILTER | {"min_mapq": 0, "min_base_quality": 0, "deduplicate": False}).reads
    extracted = extract_counts(tmp_path / "sorted.bam", index_reference(directory / "mm10.tiny.fa.gz"), config)
    assert extracted.counts.sum(axis=1).tolist() == [245, 133]


@pytest.fixture(scope="module")
def checked_scan():
    """The kernel, compiled with bounds checking so that an out-of-bounds access raises."""
    namespace = dict(vars(records))
    for name, kernel in vars(records).items():
        if hasattr(kernel, "py_func"):
            namespace[name] = numba.njit(boundscheck=True)(
                type(kernel.py_func)(kernel.py_func.__code__, namespace, name)
            )
    return namespace["scan_records"]


def test_corrupt_records_cause_no_out_of_bounds_access(tmp_path, checked_scan):
    rng = np.random.default_rng(1)
    bam, fasta = write_random_bam(tmp_path, rng)
    decompressed = gzip.decompress(bam.read_bytes())
    record_bytes = np.frombuffer(decompressed[12 + int.from_bytes(decompressed[4:8], "little") + 13 :], np.uint8)
    coordinates = index_reference(fasta).positions.astype(np.int64)
    filters = extractor.build_filters(build_config().reads)
    scratch = np.empty((2 * records.MAX_READ_BASES, 3), np.int32)
    statuses = []
    for trial in range(20_000):
        data = record_bytes[: rng.integers(len(record_bytes) // 8) if trial else None].copy()
        data[rng.integers(len(data), size=len(data) and trial % 5)] = rng.choice([0, 1, 66, 90, 127, 128, 255])
        counts = np.zeros((2 * len(coordinates), 4), np.uint32)
        statuses.append(
            checked_scan(
                data,
                0,
                True,
                (0, extractor.MAX_COORDINATE),
                coordinates,
                filters,
                counts,
                records.Tallies.from_zeros(),
                scratch,
            )[0]
        )
    assert statuses[0] == records.MORE
    assert {records.MALFORMED, records.UNSORTED} <= set(statuses)


def test_truncated_bam_or_wrong_genome_raises_input_error(simulated, tmp_path):
    truncated_path = write_file(tmp_path / "cut.bam", simulated.bam.read_bytes()[:50_000])
    with pytest.raises(InputError, match=r"cut\.bam: this is not a complete BAM"):
        prepare_bam([truncated_path], tmp_path / "out.bam", deduplicate=True)
    with pytest.raises(InputError, match="another genome build"):
        require_same_reference(simulated.bam, write_file(tmp_path / "other.fa", ">1\nACGT\n"))
    with pytest.raises(InputError, match="another genome build"):
        extract_counts(
            simulated.bam, CpgIndex.from_positions({"chr1": simulated.index.positions + 7}), build_config().reads
        )


def test_cram_name_order_and_lanes_give_same_counts(simulated, tmp_path):
    config = build_config().reads
    with pysam.AlignmentFile(simulated.bam) as source:
        reads = sorted(source, key=lambda read: read.query_name)
        header = {"SQ": source.header.to_dict()["SQ"]}
    lanes = [tmp_path / "a.cram", tmp_path / "b.bam"]
    for path, mode, lane_reads in zip(lanes, ("wc", "wb"), (reads[:9000], reads[9000:]), strict=True):
        with pysam.AlignmentFile(path, mode, header=header, reference_filename=str(simulated.fasta)) as out:
            for read in lane_reads:
                read.is_duplicate = False
                out.write(read)
    prepare_bam(lanes, tmp_path / "merged.bam", deduplicate=True, fasta=simulated.fasta)
    expected = extract_counts(simulated.bam, simulated.index, config)
    assert (extract_counts(tmp_path / "merged.bam", simulated.index, config).counts == expected.counts).all()
