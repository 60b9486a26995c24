"""Parsing and counting calls in every format."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from support import seeds, write_file

from methprog.errors import InputError
from methprog.io.files import compute_file_digest
from methprog.methylation import parser
from methprog.methylation.counting import count_calls
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.formats import Column, detect_layout
from methprog.methylation.importing import import_calls
from methprog.methylation.store import Store

POSITIONS = np.array([0, 2, 10, 25, 40, 77, 100, 131, 160, 200, 260, 298])
INDEX = CpgIndex.from_positions({"chr1": POSITIONS, "chr2": POSITIONS, "chrM": POSITIONS[:2]})
HEADERS = {"methylkit": "chrBase\tchr\tbase\tstrand\tcoverage\tfreqC\tfreqT", "dss": "chr\tpos\tN\tX"}
# As each tool prints them. n is the depth; modbam2bed's and methylKit's have three reads more, which give no call.
TEMPLATES = {
    "coverage": "{chrom} {pos} {pos} {percent} {m} {u}",
    "bedgraph": "{chrom} {at} {pos} {whole_percent} {m} {u}",
    "report": "{chrom} {pos} + {m} {u} CG CGA",
    "modkit": "{chrom} {at} {pos} m,CG,0 {n} + {at} {pos} 255,0,0 {n} {percent:.2f} {m} {u} 0 1 2 0 1",
    "allc": "{chrom} {pos} - CGT {m} {n} 1",
    "cgmap": "{chrom} G {pos} CG CG {beta:.2f} {m} {n}",
    "dss": "{chrom} {pos} {n} {m}",
    "biscuit -c, merged": "{chrom} {at} {pos} {percent:.0f} {m} {u} C:{beta:.3f}:{n},G:.:0",
    "biscuit -e -c": "{chrom} {at} {pos} C CG CG TACGA {percent:.0f} {m} {u}",
    "biscuit": "{chrom} {at} {pos} {beta:.3f} {n}",
    "biscuit, merged": "{chrom} {at} {pos} {beta:.3f} {n} C:{beta:.3f}:{n},G:.:0",
    "biscuit -e": "{chrom} {at} {pos} C CG CG TACGA {beta:.3f} {n}",
    "modkit, cut": "{chrom} {at} {pos} m {n} . {at} {pos} 255,0,0 {n} {percent:.2f}",
    "modbam2bed": "{chrom} {at} {pos} 5mC {score} + {at} {pos} 0,0,0 {more} {percent:.2f}",
    "methylkit": "{chrom}.{pos} {chrom} {pos} F {more} {freq_c:6.2f} {freq_t:6.2f}",
    "encode": "{chrom} {at} {pos} . {n} + {at} {pos} 0,255,0 {n} {percent:.0f}",
    "gembs": '{chrom} {at} {pos} "S_1" {n} + {at} {pos} 0,255,0 {n} {whole_percent} CG CG 30',
}
MODKIT_ROWS = {"h": "11.11 1 3 5", "m": "55.56 5 3 1"}
# The depth up to which counts follow exactly from a rounded percentage or fraction.
EXACT_DEPTHS = dict.fromkeys(list(TEMPLATES)[9:], 990) | {"encode": 99, "gembs": 49}


def format_row(style, chrom, position, methylated, unmethylated):
    depth = methylated + unmethylated
    values = {
        "chrom": chrom,
        "at": position,
        "pos": position + 1,
        "m": methylated,
        "u": unmethylated,
        "n": depth,
        "more": depth + 3,
        "beta": methylated / depth,
    }
    values |= {
        "percent": 100 * methylated / depth,
        "whole_percent": 100 * methylated // depth,
        "score": 1000 * depth // (depth + 3),
    }
    return (
        TEMPLATES[style]
        .replace(" ", "\t")
        .format(**values, freq_c=100 * methylated / (depth + 3), freq_t=100 * unmethylated / (depth + 3))
    )


def add_header(style, lines):
    return [HEADERS[style], *lines] if style in HEADERS else list(lines)


def format_rows(style="coverage", shift=0, chrom="chr1"):
    """Return rows with three methylated reads and one unmethylated on each strand of every CpG but the first."""
    return add_header(
        style,
        [format_row(style, chrom, position + strand + shift, 3, 1) for position in POSITIONS[1:] for strand in (0, 1)],
    )


def count_lines(tmp_path, lines, end="\n", declared=""):
    return count_calls(
        [write_file(tmp_path / "calls.txt", "".join(line + end for line in lines))], INDEX, declared=declared
    )


def assert_expected_counts(call_counts):
    assert call_counts.counts[:, 1:12].tolist() == [[6] * 11, [2] * 11]
    assert call_counts.counts.sum() == 88


@pytest.mark.parametrize("style", TEMPLATES)
@settings(max_examples=15)
@given(seed=seeds)
def test_rows_are_summed_in_any_order(tmp_path, monkeypatch, seed, style):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(parser, "BLOCK_BYTES", int(rng.integers(1, 400)))
    max_count = EXACT_DEPTHS.get(style, 10 ** rng.integers(1, 7)) // 2
    counts = rng.integers(0, max_count, (2, 2, len(INDEX))) * (rng.random((2, len(INDEX))) < 0.8)
    counts[0, 0, 0] = 1
    lines = [
        format_row(
            style,
            INDEX.contigs[INDEX.get_contig_indices(site)],
            INDEX.positions[site] + strand,
            *counts[:, strand, site],
        )
        for site in range(len(INDEX))
        for strand in (0, 1)
        if counts[:, strand, site].any()
    ]
    text = (
        rng.choice(["\n", "\r\n", "\r"]).join(add_header(style, rng.permutation(lines) if seed % 2 else lines)).encode()
    )
    path = write_file(tmp_path / "calls", gzip.compress(text) if seed % 3 else text)
    assert (count_calls([path], INDEX).counts == counts.sum(axis=1)).all()


@pytest.mark.parametrize("style", TEMPLATES)
@settings(max_examples=15)
@given(seed=seeds)
def test_corrupt_text_is_parsed_or_raises_input_error(tmp_path, seed, style):
    rng = np.random.default_rng(seed)
    text = bytearray("\n".join(format_rows(style)).encode())
    for position in rng.integers(len(text), size=rng.integers(1, 4)):
        text[position : position + rng.integers(3)] = bytes(
            rng.choice(list(b'\t\n\r 0-9.,"#x\xff'), rng.integers(3)).tolist()
        )
    try:
        call_counts = count_calls([write_file(tmp_path / "calls", bytes(text))], INDEX)
    except InputError as error:
        assert "calls" in str(error)
    else:
        assert call_counts.files[0]["calls"] >= 18


@pytest.mark.parametrize(
    "merged",
    [
        lambda position: f"chr1\t{position}\t{position + 2}\t75\t6\t2",  # MethylDackel --mergeContext
        lambda position: f"chr1\t{position + 1}\t{position + 2}\t75.000000\t6\t2",  # Bismark --merge_CpG
        lambda position: f"chr1\t{position + 1}\t{position + 1}\t75\t6\t2",
    ],
)
def test_merged_strands_give_same_counts(tmp_path, merged):
    assert_expected_counts(count_lines(tmp_path, map(merged, POSITIONS[1:])))


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
def test_headers_line_ends_and_separators_are_detected(tmp_path, separator):
    lines = [
        '\ufefftrack type="bedGraph"',
        "chrom\tstart\tend\tpercent\tm\tu",
        *format_rows("bedgraph"),
        "",
        "\t\t\t\t\t",
    ]
    assert_expected_counts(count_lines(tmp_path, [line.replace("\t", separator) for line in lines], "\r\n"))


@pytest.mark.parametrize("style", TEMPLATES)
@pytest.mark.parametrize(("shift", "cause"), [(-1, "one too low"), (1, "one too high"), (5, "another genome build")])
def test_shifted_calls_raise_error_with_cause(tmp_path, style, shift, cause):
    with pytest.raises(InputError, match=cause):
        count_lines(tmp_path, format_rows(style, shift))


def test_off_target_calls_are_excluded_and_tallied(tmp_path):
    off_target_rows = ["chr1\t51\t+\t1\t0\tCG\tCGA", "chr1\t61\t+\t0\t9\tCHH\tCAA", "lambda\t5\t+\t0\t9\tCG\tCGA"]
    call_counts = count_lines(tmp_path, format_rows("report") + off_target_rows)
    assert_expected_counts(call_counts)
    assert [call_counts.files[0][key] for key in ("calls", "off_cpg", "other_context", "off_contig")] == [22, 1, 1, 1]


def test_all_context_coverage_file_is_accepted_unless_shifted(tmp_path):
    non_cpg_rows = [format_row("coverage", "chr1", position, 0, 8) for position in range(205, 255)]
    assert_expected_counts(count_lines(tmp_path, format_rows() + non_cpg_rows))
    with pytest.raises(InputError, match="on a CpG of the reference"):
        count_lines(tmp_path, format_rows(shift=1) + non_cpg_rows)


def test_contig_names_are_normalised_and_calls_stay_on_their_contig(tmp_path):
    call_counts = count_lines(tmp_path, ["MT\t1\t1\t100\t1\t0", "2\t1\t1\t100\t2\t0", "1\t300\t300\t100\t4\t0"])
    assert {site: depth for site, depth in enumerate(call_counts.counts[0]) if depth} == {11: 4, 12: 2, 24: 1}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["chr1\t10\t11\t75.0"], "no read counts.*coverage file"),
        ([], "no calls in it"),
        (["chr1\t11\t+\t0\t0\tCG\tCGA"], "no CpG in it has a read"),
        ([*format_rows(), "chr2\t11\t11\t50"], "line 23.*number of columns differs"),
        ([*format_rows(), "chr2\t11\t11\t50\t1.5\t1"], "line 23.*not an integer"),
        ([*format_rows(), "chr2\t11\t11\t50\t-1\t1"], "line 23.*not an integer"),
        ([*format_rows(), "chr2\t11\t11\t75\t3\t4"], "line 23.*percentage"),
        ([*format_rows(), "chr2\t11\t511\t75\t3\t1"], "line 23.*one cytosine"),
        ([*format_rows(), f"chr2\t11\t11\t100\t{2**64 + 1}\t0"], "line 23.*over the limit"),
        ([*format_rows(), "chr2\t11\t11\t100\t1.000\t0"], "line 23.*not an integer"),
        ([*format_rows(), "chr2\t11\t11\t100\t1e-1\t0"], "line 23.*not an integer"),
        ([*format_rows("allc"), "chr2\t11\t+\tCGA\t5\t4\t1"], "line 23.*between 0 and its depth"),
        (["chr1\t10\t11\t1\t4", "chr1\t25\t26\t3\t4"], "line 2.*BISCUIT.*calls_format"),
        (["chr1\t10\t11\t0.500\t4\t0.250\t8"], "not in a known format"),
        (format_rows("dss")[1:], "last two columns are counts, declare"),
        ([line.replace("5mC", "5hmC") for line in format_rows("modbam2bed")], "another context or modification"),
        (format_rows() + format_rows()[:1], "chr1:3 has two rows"),
        (format_rows(chrom="scaffold_1"), "contigs .scaffold_1. that the reference"),
    ],
)
def test_invalid_file_raises_error_with_path(tmp_path, lines, message):
    with pytest.raises(InputError, match=f"calls.txt.*{message}"):
        count_lines(tmp_path, lines)


def test_truncated_gzip_raises_input_error(tmp_path):
    path = write_file(tmp_path / "cut.cov.gz", gzip.compress("\n".join(format_rows()).encode())[:-12])
    with pytest.raises(InputError, match=r"cut\.cov\.gz: the gzip is truncated"):
        count_calls([path], INDEX)


@given(
    strategies.integers(1, 9999),
    strategies.integers(0, 3),
    strategies.sampled_from(["{:.3e}", "{:.18e}", "{:.3E}", "{:.1f}", "{:.6f}", '"{}"', " {} "]),
)
def test_integers_are_parsed_in_r_numpy_and_pandas_notation(tmp_path, digits, zeros, number_format):
    value = digits * 10**zeros
    path = write_file(tmp_path / "calls", "1\t{0}\t{0}\t100\t{0}\t0\n".format(number_format.format(value)))
    calls = next(parser.read_calls(path, detect_layout(path)))
    assert (calls.position.tolist(), calls.methylated.tolist()) == ([value - 1], [value])


def test_percentage_in_exponent_notation_is_parsed(tmp_path):
    assert count_lines(tmp_path, ["chr1\t11\t11\t5e-04\t1\t199999"]).counts[:, 2].tolist() == [1, 199999]


def test_modkit_sums_5mc_and_5hmc_with_either_delimiter(tmp_path):
    lines = [f"chr1 10 11 {code} 9 . 10 11 255,0,0 9|{rest} 0 0 0 0" for code, rest in MODKIT_ROWS.items()]
    for text in (lines, [line.replace("|", " ") for line in lines]):
        tabbed = [line.replace(" ", "\t", 9 if "|" in line else -1).replace("|", " ") for line in text]
        call_counts = count_lines(tmp_path, tabbed)
        assert (call_counts.counts[:, 2].tolist(), call_counts.files[0]["other_context"]) == ([6, 3], 0)


@pytest.mark.parametrize(
    ("declared", "template"),
    [
        ("chrom pos methylated unmethylated", "chr1 {pos} 3 1"),
        ("skip, Chrom, start, unmethylated, depth", "x chr1 {at} 1 4 more"),
        ("chrom start skip context fraction depth", "chr1 {at} + CpG 0.75 4"),
        ("depth percent chrom pos end", "4 75 chr1 {pos} {pos}"),
    ],
)
@pytest.mark.config_key("calls_format")
def test_declared_format_selects_columns(tmp_path, declared, template):
    lines = [
        template.format(at=position + strand, pos=position + strand + 1)
        for position in POSITIONS[1:]
        for strand in (0, 1)
    ]
    assert_expected_counts(count_lines(tmp_path, ["a header", *lines], declared=declared))


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("chrom pos methylated coverage", "no column 'coverage'"),
        ("chrom pos start methylated depth", "one of start"),
        ("chrom pos percent", "it needs two of"),
        ("chrom pos depth depth", "depth is there twice"),
        ("chrom pos skip skip skip skip methylated depth", "line 1.*number of columns differs"),
    ],
)
def test_invalid_declaration_raises_input_error(tmp_path, declared, message):
    with pytest.raises(InputError, match=message):
        count_lines(tmp_path, format_rows(), declared=declared)


def test_store_key_includes_format_only_if_declared(tmp_path):
    store = Store.from_index(tmp_path, INDEX)
    path = write_file(tmp_path / "calls", "\n".join(format_rows()))
    recognised = import_calls(store, [path], "auto")
    assert recognised == store.get_array_path({"calls": [compute_file_digest(path)]})
    assert import_calls(store, [path], "chrom pos skip skip unmethylated methylated") != recognised


def test_parser_column_constants_match_enum():
    assert all(getattr(parser, column.name) == column for column in Column)


def test_shortest_rows_fit_parser_buffer(tmp_path):
    path = write_file(tmp_path / "calls", ",1,1,1\n" * 200_000)
    blocks = parser.read_calls(path, detect_layout(path, "chrom pos methylated unmethylated"))
    assert sum(calls.methylated.sum() for calls in blocks) == 200_000


def test_contig_totals_include_calls_outside_scope(tmp_path):
    path = write_file(tmp_path / "calls", "\n".join(format_rows() + format_rows(chrom="lambda")[:3]))
    call_counts = count_calls([path], INDEX, scope=lambda name, positions: (positions < 12) & (name == "chr1"))
    assert call_counts.contig_totals == {"chr1": (66, 88), "lambda": (9, 12)}
