from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from pytest import approx
from support import write_file

from methprog.errors import InputError
from methprog.io.matrices import Matrix, is_matrix_file, read_manifest
from methprog.methylation.arrays import check_betas, index_probes, read_betas
from methprog.methylation.levels import compute_site_levels

CLEAN = "chrom\tpos\t007\tb\nchr2\t5\t0.25\tNA\nchr1\t9\t0.5\t1\n"
MANIFEST = "probe,chrom,pos\ncg1,chr2,5\ncg2,1,9\n"


def read_levels(tmp_path, text, samples=("007", "b")):
    manifest = read_manifest(write_file(tmp_path / "manifest.csv", MANIFEST))
    betas = read_betas(Matrix.from_file(write_file(tmp_path / "betas.tsv", text)), samples, manifest)
    index = index_probes([betas])
    counts = np.array([betas.to_counts(sample, betas.find_sites(index), len(index)) for sample in samples])
    return index.positions.tolist(), compute_site_levels(counts, 5)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", ";").replace(".", ",").replace("\n", "\r\n"),
        "Betas\n\n" + CLEAN.replace("chrom\tpos", "Chr\tMAPINFO").replace("NA", "") + "\t\t\t\n",
        "007\tb\ncg1\t0.25\tNA\ncg2\t0.5\t1\n",
        '"","007","b"\n"cg1",0.25,NA\n"cg2",0.5,1\n"cg3",0.1,0.1\n',
        '"007" "b"\n"cg1" 0.25 NA\n"cg2" 0.5 1\n',
        "Probe_ID\t007\tb\ncg1_TC21\t0.25\tNA\ncg2_BC11\t0.4\t1\ncg2_BC12\t0.6\t1\n",
        '!Sample_title\t"1"\t"2"\n' * 200 + '"ID_REF"\t"007"\t"b"\n"cg1"\t0.25\t\n"cg2"\t0.5\t1\n!end\n',
        # In these, sample b fails detection at cg1.
        "ID_REF,007_beta,007_detP,b_beta,b_detP\ncg1,0.25,0,0.7,0.02\ncg2,0.5,0.01,1,0\n",
        "ID_REF,007,b,detP.b,detP.007\ncg1,0.25,0.7,0.02,0\ncg2,0.5,1,0,0\n",
        "ID_REF,007,Detection Pval,b,Detection Pval\ncg1,0.25,0,0.7,0.02\ncg2,0.5,0,1,0\n",
        "[Header]\nGSGX Version\t1.9.0\n[Sample Methylation Profile]\nIndex\tTargetID\tProbeID_A\t007.AVG_Beta\t"
        "007.Intensity\t007.Detection Pval\tb.AVG_Beta\tb.Signal_A\tb.Avg_NBEADS_A\tb.Detection Pval\tPHANTOM\n"
        "1\tcg1\t77\t0.25\t900\t0\t0.7\t30\t12\t0.3\tx\n2\tcg2\t78\t0.5\t800\t0\t1\t700\t9\t0\t\n",
        CLEAN.replace("0.5\t1", "0.4\t1\n1\t9\t0.6\tNA"),
    ],
)
def test_file_format_variants_give_same_levels(tmp_path, text):
    positions, values = read_levels(tmp_path, text)
    assert positions == [8, 4]
    assert values == approx(np.array([[0.5, 0.25], [1, np.nan]]), nan_ok=True)


def test_detection_p_values_are_not_samples(tmp_path):
    text = "ID_REF\ta\tDetection Pval\tb\tDetection Pval\tc\tc.Detection.Pval.2\ncg1" + "\t0.5\t0.001" * 3
    assert Matrix.from_file(write_file(tmp_path / "betas.tsv", text)).samples == {"a": 1, "b": 3, "c": 5}


def test_probe_missing_in_selected_samples_is_not_indexed(tmp_path):
    assert read_levels(tmp_path, CLEAN, ["b"])[0] == [8]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", "-2.1"), "-2.1, for '007' at chr2 5, is not a beta"),
        (CLEAN.replace("0.5", "High"), "row 'chr1 9', column '007': 'High' is not a number"),
        (CLEAN.replace("\tb\n", "\t007\n"), "2 columns are named '007'"),
        (CLEAN.replace("\t5\t", "\t5.5\t"), "pos '5.5'"),
        ("probe,Detection Pval,007,Detection Pval,b\ncg1,0,0.2,0,0.3\n", "column 2 holds p-values"),
        ("probe,007,b,b_detP\ncg1,0.2,0.3,-16\n", "-16, in column 'b_detP'"),
        ("ID_REF,b Methylated signal,b Unmethylated signal,b Detection Pval\ncg1,9,8,0\n", "no column holds"),
        ("a,007,b\n0.1,0.2,0.3\n", "first column holds values"),
        (CLEAN + "chr3\t1\t0.5\n", "one cell for each column"),
    ],
)
def test_invalid_matrix_raises_input_error(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_levels(tmp_path, text)


def test_undetected_fraction_counts_all_probes(tmp_path):
    text = "probe,a,a_detP,b,c,c_detP\ncg1,0.1,0.5,0.1,0.1,1\ncg2,0.2,0,0.2,0.2,1\ncg3,0.3,0,0.3,0.3,1\n"
    manifest = read_manifest(write_file(tmp_path / "manifest.csv", MANIFEST))
    betas = read_betas(Matrix.from_file(write_file(tmp_path / "betas.csv", text)), ["a", "b", "c"], manifest)
    assert betas.undetected_fraction == approx({"a": 1 / 3, "c": 1})


def test_file_without_header_is_one_sample(tmp_path):
    path = write_file(tmp_path / "S1.methylation_array.sesame.level3betas.txt", "cg00000029\tNA\ncg00000108\t0.5\n")
    assert is_matrix_file(path, require_probes=True)
    ((rows, values),) = Matrix.from_file(path).iter_blocks(["S1"])
    assert (rows["probe"].tolist(), values[1, 0]) == (["cg00000029", "cg00000108"], 0.5)


@pytest.mark.parametrize(
    "text",
    [
        "Illumina, Inc.,,,\n[Heading],,,\nLoci Count ,1,,\n[Assay],,,\nIlmnID,Name,CHR,MAPINFO\ncg1,cg1,2,5\n"
        "[Controls],,,\n77,NEGATIVE,,\n",
        "CpG_chrm\tCpG_beg\tCpG_end\tProbe_ID\n2\t4\t6\tcg1\nNA\tNA\tNA\tctl1\n",
    ],
)
def test_published_manifest_gives_one_based_positions(tmp_path, text):
    assert read_manifest(write_file(tmp_path / "manifest.txt", text)).loc["cg1"].tolist() == ["2", "5"]


@pytest.mark.parametrize(
    ("rows", "message"), [("cg1,-2.5\ncg2,3.1\n", "M-values"), ("cg1,0.5\ncg8,0.1\ncg9,0.2\n", "2 have no position")]
)
def test_check_finds_what_import_would_reject(tmp_path, rows, message):
    manifest = read_manifest(write_file(tmp_path / "manifest.csv", MANIFEST))
    check_betas(Matrix.from_file(write_file(tmp_path / "clean.tsv", CLEAN)), manifest)
    with pytest.raises(InputError, match=message):
        check_betas(Matrix.from_file(write_file(tmp_path / "betas.csv", "probe,a\n" + rows)), manifest)


@settings(max_examples=60)
@given(
    strategies.sampled_from("\t,; "),
    strategies.integers(1, 4),
    strategies.integers(1, 15),
    strategies.sampled_from(["", "My betas\n", '!Series_title\t"a, b"\n' * 120, "# written by R\n\n"]),
    strategies.booleans(),
)
def test_values_survive_any_separator_preamble_and_shape(tmp_path, separator, width, height, preamble, names_probes):
    expected = np.random.default_rng(width).random((height, width)).round(4)
    samples = [f"S{index}" for index in range(width)]
    rows = [["probe", *samples] if names_probes else samples]
    rows += [[f"cg{index}", *map(str, row)] for index, row in enumerate(expected)]
    if separator == " ":
        preamble = preamble.replace("My betas", "#Betas")
    matrix = Matrix.from_file(
        write_file(tmp_path / "betas.txt", preamble + "".join(separator.join(row) + "\n" for row in rows))
    )
    assert list(matrix.samples) == samples
    np.testing.assert_array_equal(np.vstack([values for _, values in matrix.iter_blocks(samples)]), expected)


@settings(max_examples=150)
@given(strategies.lists(strategies.sampled_from([*'\t,;\n\r" #![]', "cg1", "0.5", "7", "probe", "S1", "detP", "NA"])))
def test_arbitrary_text_is_read_or_raises_input_error(tmp_path, tokens):
    with suppress(InputError):
        matrix = Matrix.from_file(write_file(tmp_path / "betas.txt", "".join(tokens)))
        assert all(
            values.shape == (len(rows), len(matrix.samples))
            for rows, values in matrix.iter_blocks(list(matrix.samples))
        )
