import numpy as np
import pandas as pd
import pytest
from support import read_tsv, write_file

from methprog.errors import InputError
from methprog.signature.predict import predict
from methprog.signature.published import open_model
from methprog.survival.concordance import concordance
from methprog.survival.outcome import Outcome


def test_published_pairs_reproduce_reference_c_index(real_data):
    directory = real_data / "expression/hcc/gse14520_gpl571"
    scores = predict(open_model("hcc-45-pairs"), [directory / "expr.tsv.gz"])
    patients = scores.merge(read_tsv(directory / "clinical.tsv.gz")).dropna(subset="os_months")
    assert len(patients) == 21
    c_index = concordance(patients["score"], Outcome(patients["os_months"], patients["os_event"])).value
    assert c_index == pytest.approx(0.65, abs=0.005)


def test_published_genes_give_score_without_group_and_require_every_gene(tmp_path):
    model = open_model("hcc-13-genes")
    values = pd.DataFrame({"A": 1.5, "B": [np.nan] + [1.5] * 12}, model.input_names)
    values.to_csv(tmp_path / "m.tsv", sep="\t")
    scores = predict(model, [tmp_path / "m.tsv"], scale="log")
    assert scores["score"][0] == pytest.approx(1.5 * 0.2352)
    assert scores.drop(columns=["sample", "coverage", "qc"]).isna().sum().tolist() == [1, 2, 2, 2, 2]


def test_weight_table_opens_as_model(tmp_path):
    weights = write_file(tmp_path / "w.csv", "Table 1\nGene;Coef\nmyc;0,5\nTP53|MYC;−2\n")
    matrix = write_file(tmp_path / "m.tsv", "gene\tA\tB\tC\nTP53\t1.5\t4\t3\nMYC\t3\t3\t3\n")
    assert predict(open_model(weights), [matrix])["score"].tolist() == [1.5, -0.5, 1.5]
    with pytest.raises(InputError, match="line 3: 'MYC' is listed twice"):
        open_model(write_file(weights, "gene,weight\nMYC,1\nmyc,2\n"))
    with pytest.raises(InputError, match="Did you mean 'hcc-45-pairs'"):
        open_model("hcc-45-pair")


def test_weight_workbook_opens_as_model(tmp_path):
    pd.DataFrame({"Gene symbol": ["MYC", "2-Sep"], "Coefficient": [0.5, -2]}).to_excel(tmp_path / "w.xlsx", startrow=2)
    model = open_model(tmp_path / "w.xlsx")
    assert (model.input_names, model.scorer.weights.tolist()) == (["MYC", "SEPT2"], [0.5, -2])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("(Intercept),2", "is not a gene"),
        ("Total,2", "is not a gene"),
        ("A | B,2", "is listed twice"),
        ("C,high", "coef 'high' .* remove the row"),
    ],
)
def test_invalid_weight_row_raises_error_with_line_number(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        open_model(write_file(tmp_path / "w.csv", f"gene,coef\nA|B,1\n{row}\n"))
