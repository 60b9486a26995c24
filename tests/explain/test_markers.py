"""Marker scores, against frozen output of their authors' R code, and their files."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import load_reference_values, write_file

from methprog.errors import InputError
from methprog.explain import markers

# The public copy of ESTIMATE's signatures has newer symbols than the authors' original.
NEW_SYMBOLS = {"TXNDC3": "NME8", "LPPR4": "PLPPR4", "ODZ4": "TENM4", "WISP1": "CCN4", "GPR124": "ADGRA2", "FYB": "FYB1"}


def test_marker_scores_agree_with_original_implementations(real_data):
    matrix_path = real_data / "expression/glioma/phillips/expr.tsv.gz"
    gliomas = pd.read_csv(matrix_path, sep="\t", index_col=0, keep_default_na=False).iloc[:, :5]
    expected = load_reference_values("immune_authors")
    directory = real_data / "references"

    mcp_markers = markers.read_mcp_markers(directory / "mcpcounter_genes.txt")
    scores = markers.compute_mcp_counter(gliomas, mcp_markers, 0.5).values
    assert scores.to_numpy() == approx(pd.DataFrame(expected["mcp_counter"])[scores.columns].to_numpy(), abs=1e-6)

    sets = markers.read_estimate_sets(directory / "estimate_signatures.tsv.gz")
    scores = markers.compute_estimate_scores(gliomas.rename(NEW_SYMBOLS), sets, None, 0.5).values
    assert scores.to_numpy() == approx(np.array(expected["estimate"]), abs=1e-5)

    # The authors' script fails on a missing gene, so the first rows were renamed to the genes that this array lacks.
    genes = markers.read_ips_genes(directory / "IPS_genes.txt")
    completed = gliomas.rename(dict(zip(gliomas.index, sorted(set(genes["gene"]) - set(gliomas.index)), strict=False)))
    scores = markers.compute_immunophenoscore(completed, genes, 0.5).values
    assert scores.to_numpy() == approx(np.array(expected["immunophenoscore"]), abs=1e-6)


@pytest.mark.config_key("biology.cells.min_markers")
def test_score_with_too_few_markers_is_not_estimable(rng):
    expression = pd.DataFrame(rng.normal(8, 1, (6, 3)), list("ABCDEF"))
    sets = {"stromal": ["A", "B", "X"], "immune": ["C", "X", "Y"]}
    scores = markers.compute_mcp_counter(expression, sets, 0.5)
    assert scores.values["stromal"].tolist() == approx(expression[:2].mean().tolist())
    assert scores.values["immune"].isna().all() and scores.coverage["found"].tolist() == [2, 1]
    estimate_scores = markers.compute_estimate_scores(expression, sets, None, 0.5).values
    assert estimate_scores.notna().all().tolist() == [True, False, False]
    assert markers.compute_mcp_counter(expression, sets, 0.3).values.notna().all(axis=None)


def test_marker_files_tolerate_spreadsheet_edits(tmp_path):
    common_genes = write_file(tmp_path / "common.csv", "EntrezID,Gene Symbol\n1,a2m\n2,2-Sep\nTotal,\n")
    assert markers.read_estimate_genes(common_genes) == ["A2M", "SEPT2"]
    text = "GENE,NAME,CLASS,WEIGHT\nA,a,mhc,1\nB,b,CP,-1\nC,Act CD4,EC,1\nD,act cd4,EC,1\nE,e,SC,-1\n"
    assert markers.read_ips_genes(write_file(tmp_path / "ips.csv", text))["name"].nunique() == 4
    with pytest.raises(InputError, match="line 6: 'E  SC -1' needs"):
        markers.read_ips_genes(write_file(tmp_path / "ips.csv", text.replace(",e,", ",,")))


def test_ambiguous_estimate_signature_raises_input_error(tmp_path):
    path = write_file(tmp_path / "a.gmt", "Stromal\t\tA\nInnate immune\t\tB\nAdaptive immune\t\tC\n")
    with pytest.raises(InputError, match="one immune signature, and has Innate immune, Adaptive immune"):
        markers.read_estimate_sets(path)
