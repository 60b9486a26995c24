"""Intervals from BED and VCF."""

import gzip

import pytest
from hypothesis import given, strategies
from support import write_file

from methprog.errors import InputError
from methprog.io.bed import read_track


@given(
    strategies.lists(
        strategies.tuples(strategies.integers(0, 60), strategies.integers(1, 12)), min_size=1, max_size=15
    ),
    strategies.sampled_from(["\t", " ", ",", ";"]),
    strategies.sampled_from(["\n", "\r\n"]),
    strategies.sampled_from(["", "\ufeff", "# a note\n", "track name=a, b\n", "CHROM\tSTART\tEND\n", "A title\n\n"]),
    strategies.booleans(),
)
def test_file_format_variants_give_same_track(tmp_path, intervals, separator, newline, preamble, is_gzipped):
    expected = [["chr1", start, start + length, "a"] for start, length in intervals]
    content = (preamble + "".join(separator.join(map(str, row)) + newline for row in expected)).encode()
    track = read_track(write_file(tmp_path / "a.bed", gzip.compress(content) if is_gzipped else content))
    assert track.to_numpy().tolist() == expected


def test_irregular_rows_keep_order_and_line_numbers_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("methprog.io.lines.BLOCK_CHARACTERS", 30)
    text = 'chr1\t5\t9\ta b\nchr1\t1e+05\t100100.0\n\t\t\n"chr2"\t 7\t7\t"c"\nchr3\t1\t2\n' * 5
    rows = [["chr1", 5, 9, "a b"], ["chr1", 100_000, 100_100, ""], ["chr2", 7, 8, "c"], ["chr3", 1, 2, ""]]
    assert read_track(write_file(tmp_path / "a.bed", text)).to_numpy().tolist() == rows * 5
    with pytest.raises(InputError, match="line 26: 'The end'"):
        read_track(write_file(tmp_path / "a.bed", text + "The end"))
    assert len(read_track(tmp_path / "a.bed", max_rows=3)) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1\t5\t9\nchr1\t1.000\t2.000\n", "line 2: .* plain digits"),
        ("chr1\tNA\t9\nchr1\t5\t9\n", "line 1: .* plain digits"),
        ("chr1\t5\t9\nchr1\n", "line 2: .* plain digits"),
        ("##fileformat=VCFv4.2\n1\t5\t.\n", "line 2: .* not VCF"),
        ("chr1\t9\t5\n", "line 1: 9 to 5"),
        ("# nothing\n", "no intervals"),
    ],
)
def test_invalid_track_raises_with_line_number(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_track(write_file(tmp_path / "a.txt", text))
