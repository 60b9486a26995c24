"""Reading, normalising and saving profiles."""

import numpy as np
import pandas as pd
import pytest
from expression_support import (
    CLEAN_MATRIX,
    draw_log_values,
    read_labelled_table,
    read_table,
    simulate_linear,
    simulate_logs,
)
from support import write_file

from methprog.errors import InputError
from methprog.expression.genes import read_annotations
from methprog.expression.profiles import Profiles, read_profile

GTF = """##description: two genes
chr1\tx\tgene\t1\t900\t.\t+\t.\tgene_id "ENSG01.5"; gene_name "Alb";
chr1\tx\texon\t1\t100\t.\t+\t.\tgene_id "ENSG01.5"; transcript_id "a";
chr1\tx\texon\t51\t150\t.\t+\t.\tgene_id "ENSG01.5"; transcript_id "b";
chr1\tx\texon\t801\t900\t.\t+\t.\tgene_id "ENSG01.5"; transcript_id "b";
chr2\tx\texon\t1\t1000\t.\t-\t.\tgene_id "ENSG02.1"; gene_name "APOB";
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy matrix\r\n\r\nGene;A;007\r\ntp53 ;1,5;2,25\r\n;;\r\nMYC;3;\r\n",
        '"A"\t"007"\n"TP53"\t1.5\t2.25\n"MYC"\t3\tNA\n',
        '!Series_title\t"x"\n!series_matrix_table_begin\n"ID_REF"\t"A"\t"007"\n"TP53"\t1.5\t2.25\n"MYC"\t3\tnull\n!end\n',
        "Hugo_Symbol\tEntrez_Gene_Id\tA\t007\nTP53\t7157\t1\t2\nTP53\t7157\t2\t2.5\nMYC\t4609\t3\tNA\n",
        "A\t007\tgene\n1.5\t2.25\tTP53\n3\tNA\tMYC\n4.5\t2.25\tTotal\n",
        "#1.2\n2\t2\nName\tDescription\tA\t007\nTP53\tx\t1.5\t2.25\nMYC\ty\t3\tNA\n",
    ],
)
def test_file_format_variants_give_same_values(tmp_path, text):
    clean = read_profile(write_file(tmp_path / "a", CLEAN_MATRIX), "log")
    saved = read_profile(write_file(tmp_path / "b", text), "log")
    assert clean.values.loc["007", "TP53"] == 2.25
    pd.testing.assert_frame_equal(saved.values, clean.values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene\tA\tB\nX\t1.5\thigh\n", "column 'B'.*high"),
        ("gene\tA\tB\nX\t1.5\t-Inf\n", "X is infinite in 'B'"),
        ("gene\tA\tB\nX\t150\t20\n", "counts or rounded intensities"),
        ("gene\tA\tA\nX\t1.5\t2\n", "2 columns are named 'A'"),
        ("gene\tA\tB\n", "no rows"),
        ("gene\tA\tB\nX\t1,250\t0\nY\t37\t12,000\n", "thousands separator"),
    ],
)
def test_invalid_matrix_raises_input_error(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_profile(write_file(tmp_path / "matrix.tsv", text))


def test_linear_and_log_input_give_same_values(tmp_path):
    linear = 2 ** draw_log_values()
    pd.testing.assert_frame_equal(read_table(tmp_path, linear).values, read_table(tmp_path, np.log2(linear + 1)).values)


def test_gtf_annotation_names_genes_and_converts_counts_to_fpkm(tmp_path):
    annotation = read_annotations([write_file(tmp_path / "genes.gtf", GTF)])
    text = "id\tA\nENSG01.9\t250000\nENSG02\t700000\nAPOB\t50000\nENSG03.1\t0\n__no_feature\t999\n"
    profile = read_profile(write_file(tmp_path / "matrix.tsv", text), annotation=annotation)
    fpkm = 2 ** profile.to_log2(pd.Index(["ALB", "APOB", "ENSG03"]), None).loc["A"] - 1
    np.testing.assert_allclose(fpkm, [1e6, 750_000, np.nan])
    assert profile.pair_problem is None
    assert "lengths" in read_profile(tmp_path / "matrix.tsv").pair_problem


def test_normalisation_is_independent_of_cohort_depth_and_gene_subset(tmp_path):
    counts = (8 * 2 ** draw_log_values()).round()
    cohort = Profiles([read_table(tmp_path, counts, scale="counts")])
    genes = counts.index[::2]
    reference = cohort.compute_count_reference()
    single_sample = Profiles([read_table(tmp_path, 3 * counts.loc[genes, ["S4"]], scale="counts")])
    np.testing.assert_allclose(
        single_sample.to_log2(genes, reference), cohort.to_log2(genes, reference).loc[["S4"]], atol=0.12
    )


def test_unit_survives_saving(tmp_path):
    linear = 2 ** simulate_logs()
    tpm = linear / linear.sum() * 1e6
    profiles = Profiles([read_labelled_table(tmp_path, table) for table in (tpm, np.log2(tpm + 1), linear)])
    profiles.write_file(tmp_path / "profiles.npz")
    assert [part.unit for part in Profiles.from_files([tmp_path / "profiles.npz"]).parts] == ["tpm", "tpm", ""]


def test_counts_of_few_genes_have_no_library_size(tmp_path):
    counts = simulate_linear().round()
    cohort, panel = (read_table(tmp_path, table, "counts") for table in (counts, counts[:16] + 1))
    reference = Profiles([cohort]).compute_count_reference()
    assert cohort.find_library_size_problem(reference) is None
    assert "16 genes" in panel.find_library_size_problem(reference)
    assert panel.find_library_size_problem(Profiles([panel]).compute_count_reference()) is None
