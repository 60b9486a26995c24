"""Gene names, lists and annotations."""

import pandas as pd
import pytest
from expression_support import (
    CLEAN_MATRIX,
)
from support import write_file

from methprog.config.clinical_types import GeneListFile
from methprog.errors import InputError
from methprog.expression.genes import normalise_gene_name, read_annotations, read_gene_list


def test_unambiguous_dates_are_restored_to_symbols():
    assert list(map(normalise_gene_name, ["7-Mar", "09-Sep", "1-Dec", "2-Mar"])) == ["MARCH7", "SEPT9", "DEC1", "2-MAR"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "tp53\r\nMYC\r\n\r\n"),
        ("b.csv", "Immune genes\ncategory,Gene\nx,TP53\ny,MYC\nz,MYC\n"),
        ("c.tsv", CLEAN_MATRIX),
        ("d.gmt", "ONE\tabout\tTP53\tMYC\nTWO\tabout\tALB\n"),
    ],
)
def test_gene_list_formats_give_same_genes(tmp_path, name, text):
    write_file(tmp_path / name, text)
    source = GeneListFile(path=name, sets=["ONE"]) if "gmt" in name else name
    assert read_gene_list(source, tmp_path) == ["MYC", "TP53"]


def test_gene_copy_on_alternative_contig_adds_no_length(tmp_path):
    rows = [
        f'{chrom}\tucsc\texon\t{x + 1}\t{x + 900}\t.\t+\t.\tgene_id "A";\n' for chrom, x in (("6", 0), ("6_alt", 5000))
    ]
    assert read_annotations([write_file(tmp_path / "a.gtf", "".join(rows))])["length"].tolist() == [900]


def test_annotation_workbook_is_read_and_empty_annotation_is_rejected(tmp_path):
    pd.DataFrame({"Probe": ["1_at"], "Symbol": ["myc"], "Length": [900]}).to_excel(tmp_path / "a.xlsx")
    assert read_annotations([tmp_path / "a.xlsx"]).to_numpy().tolist() == [["1_AT", "MYC", 900]]
    with pytest.raises(InputError, match="gives no gene an id or a length"):
        read_annotations([write_file(tmp_path / "a.csv", "id,gene\n1_at,\n")])
