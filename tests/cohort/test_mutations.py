"""Mutations from a MAF or a matrix."""

import gzip

import numpy as np
import pandas as pd
import pytest
from support import write_file

from methprog.cohort.mutations import BURDEN_COLUMN, read_mutations
from methprog.config.clinical_types import MutationsConfig
from methprog.errors import InputError

HEADER = "#version 2.4\nHugo_Symbol\tCenter\tVariant_Classification\tTumor_Sample_Barcode\tMutation_Status\tNote\n"
ROWS = (
    'TP53\tBI\tMissense_Mutation\ta\tSomatic\t"5 inches\n'
    "TP53\tBI\tSilent\ta\tSomatic\t\n"
    "ALB\tBI\tFrame_Shift_Del\ta\n"
    "TP53\tBI\t3'UTR\tb\tSomatic\t\n"
    "ALB\tBI\tNonsense_Mutation\tb\tGermline\t\n"
    "Unknown\tBI\tMissense_Mutation\tb\tSomatic\t\n"
    "TP53\tBI\tUnknown\tc\t.\t\n"
)
MAF = HEADER + ROWS
HEADER_WITH_FILTER = "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\tFILTER"
PATIENT = "TCGA-2V-A95S"


def read_mutation_table(tmp_path, text, samples="abcd", **changes):
    write_file(tmp_path / "table", text)
    return read_mutations(MutationsConfig(table="table", **changes), tmp_path, list(samples))


@pytest.mark.config_key("mutations.table")
@pytest.mark.parametrize(
    "text",
    [
        MAF,
        gzip.compress(MAF.encode(), mtime=0) * 2,
        "\ufeffOur variants\r\n\r\n" + MAF.replace("\n", "\r\n") + "\t\t\t\r\n",
        MAF.replace("\t", " ; ").lower().replace("_", " "),
        MAF.replace("\tBI\t", '\t"BI, WU"\t').replace("\t", ","),
        "gene,a,b,c,Remarks\nTP53,1,0,NA,checked\nALB,1,0,0,\n",
    ],
)
def test_somatic_non_silent_variants_count_and_absent_sample_is_nan(tmp_path, text):
    table = read_mutation_table(tmp_path, text)[["TP53", "ALB", BURDEN_COLUMN]]
    np.testing.assert_array_equal(table, [[1, 1, 2], [0, 0, 0], [np.nan, 0, 0], [np.nan] * 3])


@pytest.mark.config_key("mutations.genes")
def test_genes_selects_columns_but_not_burden(tmp_path):
    assert set(read_mutation_table(tmp_path, MAF)) == {"TP53", "ALB", BURDEN_COLUMN}
    assert read_mutation_table(tmp_path, MAF, genes=["alb"]).loc["a"].to_dict() == {"ALB": 1, BURDEN_COLUMN: 2}


def test_sequenced_sample_without_variants_is_wild_type(tmp_path):
    assert read_mutation_table(tmp_path, "#sequenced_samples: a b c d\n" + MAF).loc["d"].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("sample", "genes"),
    [("", "AB"), ("-01", "AB"), ("-01A-11R-A37K-07", "A"), (".01C", "AB"), ("-06A", "C"), ("-02A", "")],
)
def test_barcodes_match_by_patient_and_tissue(tmp_path, sample, genes):
    aliquots = {"A": "01A", "B": "01B", "C": "06A"}
    rows = [f"{gene}\tBI\tSplice_Site\t{PATIENT}-{vial}-11D-A36X-10\n" for gene, vial in aliquots.items()]
    status = (
        read_mutation_table(tmp_path, MAF + "".join(rows), ["a", PATIENT + sample]).drop(columns=BURDEN_COLUMN).iloc[1]
    )
    assert "".join(sorted(status.index[status == 1])) == genes
    assert status.isna().all() == (not genes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAF.replace("Missense_Mutation", "missense_variant"), "line 3: 'missense_variant' is not a Variant_Class"),
        (MAF + "TP53\tBI\tMiss", "line 10: .* cut short"),
        (MAF.replace("Variant_Classification", "Effect"), "one column variant_classification"),
        (HEADER + "TP53\tBI\tSilent\ta\n", "no somatic, non-silent variant"),
        (MAF.replace("TP53", "KRAS"), "no row for the gene 'TP53'"),
        ("sample,TP53,ALB\na,1,0\n", r"none of its samples \(TP53, ALB\)"),
        ("gene,a,b\nTP53,1,\n", "an empty cell is unknown"),
        ("gene,a,b\nTP53,2,0\n", "TP53 is 2 in 'a'"),
        ("a,b\n1,0\n0,1\n", "names no gene"),
    ],
)
def test_invalid_mutation_table_raises_input_error(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_mutation_table(tmp_path, text, genes=["tp53"])


def test_sample_without_values_has_missing_burden(tmp_path):
    assert read_mutation_table(tmp_path, "gene,a,b\nTP53,0,NA\n", "ab")[BURDEN_COLUMN].isna().tolist() == [False, True]


def test_real_matrix_matches_pandas(real_data):
    path = real_data / "clinical/LIHC_mc3_gene_level.txt.gz"
    expected = pd.read_csv(path, sep="\t", index_col=0, usecols=range(21))
    table = read_mutations(
        MutationsConfig(table=str(path), genes=["TP53"]), real_data, [barcode[:12] for barcode in expected]
    )
    assert table["TP53"].tolist() == expected.loc["TP53"].tolist()
    assert table[BURDEN_COLUMN].tolist() == expected.sum().tolist()


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        *((filters, 1) for filters in ("PASS", "", ".", "wga", "native_wga_mix,wga")),
        *((filters, 0) for filters in ("oxog", "germline;weak_evidence", "panel_of_normals", "oxog,wga")),
    ],
)
def test_only_variants_that_pass_filter_count(tmp_path, filters, expected):
    rows = ["ALB\tSplice_Site\ta\tPASS", "TP53\tSplice_Site\tb\tPASS", f"TP53\tSplice_Site\ta\t{filters}"]
    text = "\n".join([HEADER_WITH_FILTER, *rows, "TP53\tSplice_Site\tc\tcontest"])
    np.testing.assert_array_equal(read_mutation_table(tmp_path, text, "abc")["TP53"], [expected, 1, np.nan])


def test_promoter_variant_counts_only_in_tert(tmp_path):
    text = MAF + "TERT\tBI\t5'Flank\tb\nALB\tBI\t5'Flank\tb\nTERT\tBI\t5'Flank\tc\tGermline\n"
    assert read_mutation_table(tmp_path, text, "bc")[["TERT", "ALB"]].to_numpy().tolist() == [[1, 0], [0, 0]]
