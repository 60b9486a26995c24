"""modkit's bedMethyl, which has a row for each modification, motif and strand. The rows are simulated."""

import numpy as np
import pytest
from hypothesis import given, settings
from support import seeds, write_file

from methprog.errors import InputError
from methprog.io.files import compute_file_digest
from methprog.methylation import parser
from methprog.methylation.counting import count_calls
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import import_calls, summarise_counts
from methprog.methylation.store import SampleArray, Store, write_sample_array

POSITIONS = np.arange(10, 410, 20)
INDEX = CpgIndex.from_positions({"chr1": POSITIONS, "chr2": POSITIONS})


def format_rows(position, strand, canonical, modified, motifs=("",), chrom="chr1"):
    """`modified` maps each modification code to its read count."""
    depth = canonical + sum(modified.values())
    return [
        f"{chrom} {position} {position + 1} {code}{motif} {depth} {strand} {position} {position + 1} 255,0,0 {depth} "
        f"{100 * count / depth:.2f} {count} {canonical} {depth - canonical - count} 0 0 0 0".split()
        for code, count in modified.items()
        for motif in motifs
        if depth
    ]


def write_rows(directory, rows, column_count=18):
    return write_file(directory / "pileup.bed", "".join("\t".join(row[:column_count]) + "\n" for row in rows))


def count_rows(directory, rows, column_count=18):
    return count_calls([write_rows(directory, rows, column_count)], INDEX).counts


@pytest.mark.parametrize("column_count", [11, 18])
@settings(max_examples=20)
@given(seed=seeds)
def test_each_cytosine_counts_once_as_5mc_plus_5hmc(tmp_path, monkeypatch, column_count, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(parser, "BLOCK_BYTES", int(rng.integers(30, 3000)))
    codes = ["m", *rng.choice(["h", "f", "21839"], rng.integers(4), replace=False)]
    has_motifs = rng.random() < 0.5
    rows = []
    expected = np.zeros((2, len(INDEX)), int)
    for site, position in enumerate(np.tile(POSITIONS, 2)):
        chrom = INDEX.contigs[site // len(POSITIONS)]
        for offset, strand in enumerate("+-"):
            modified = {code: rng.integers(12) for code in codes}
            canonical = rng.integers(12)
            motifs = rng.choice([",CG,0", ",CCGG,1", ",CGCG,2"], rng.integers(1, 4), False) if has_motifs else [""]
            position_rows = format_rows(position + offset, strand, canonical, modified, motifs, chrom)
            if not has_motifs and rng.random() < 0.5:  # a read error gives the other strand a C
                position_rows += format_rows(position + offset, "-+"[offset], 0, {"h": 0, "m": 1}, chrom=chrom)
            if site:
                rng.shuffle(position_rows)
            rows += position_rows
            protected = modified["m"] + modified.get("h", 0)
            expected[:, site] += protected, canonical + sum(modified.values()) - protected
    assert (count_rows(tmp_path, rows, column_count) == expected).all()


def test_5hmc_is_counted_after_its_rows_are_filtered_out(tmp_path):
    rows = format_rows(10, ".", 3, {"h": 2, "m": 5}) + format_rows(30, ".", 0, {"h": 4, "m": 0})
    assert count_rows(tmp_path, rows[1::2])[:, :2].tolist() == [[7, 4], [3, 0]]


def test_cg_motif_is_preferred_where_combined_strands_differ(tmp_path):
    rows = format_rows(10, ".", 9, {"m": 1}, [",GC,1"]) + format_rows(10, ".", 3, {"m": 5}, [",CG,0"])
    assert count_rows(tmp_path, rows)[:, 0].tolist() == [5, 3]


@pytest.mark.parametrize("motifs", [[""], [",CG,0", ",CCGG,1"]])
def test_concatenated_lanes_are_rejected(tmp_path, motifs):
    with pytest.raises(InputError, match="chr1:10 has two rows"):
        count_rows(tmp_path, 2 * format_rows(10, "+", 3, {"h": 2, "m": 5}, motifs))


@pytest.mark.parametrize(("column_count", "message"), [(18, "another context or modification"), (11, "5hmC")])
def test_5hmc_alone_is_rejected(tmp_path, column_count, message):
    with pytest.raises(InputError, match=message):
        count_rows(tmp_path, format_rows(10, "+", 3, {"h": 2, "m": 5})[:1], column_count)


def format_unfiltered_pileup(shift, other_counts):
    rows = []
    for position in POSITIONS + shift:
        rows += format_rows(position, "+", 5, {"m": 15}) + format_rows(position + 1, "-", 5, {"m": 15})
        for offset in range(4, 14):
            rows += format_rows(position + offset, "+", other_counts[0], {"m": other_counts[1] * (offset % 2)})
    return rows


@pytest.mark.parametrize("other_counts", [(0, 1), (19, 2)], ids=["read errors", "all contexts"])
def test_pileup_without_motif_is_accepted_only_on_its_reference(tmp_path, other_counts):
    counts = count_rows(tmp_path, format_unfiltered_pileup(0, other_counts))
    assert counts[:, : len(POSITIONS)].T.tolist() == [[30, 10]] * len(POSITIONS)
    for shift in (-1, 1, 10):
        with pytest.raises(InputError, match="of its calls are on a CpG"):
            count_rows(tmp_path, format_unfiltered_pileup(shift, other_counts))


def test_stored_counts_without_5hmc_are_not_reused_and_still_open(tmp_path):
    store = Store.from_index(tmp_path, INDEX)
    path = write_rows(tmp_path, format_rows(10, "+", 3, {"h": 2, "m": 5}))
    stale_array_path = store.get_array_path({"calls": [compute_file_digest(path)]})
    stale_counts = np.zeros((2, len(INDEX)), np.uint32)
    stale_counts[:, 0] = 5
    write_sample_array(stale_array_path, stale_counts, summarise_counts(stale_counts, INDEX))
    assert SampleArray(import_calls(store, [path])).metadata["contigs"]["chr1"]["methylated"] == 7
    assert SampleArray(import_calls(store, [stale_array_path])).metadata["contigs"]["chr1"]["methylated"] == 5
