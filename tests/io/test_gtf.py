"""Genes and their parts from GTF."""

import pandas as pd
import pytest
from support import write_file

from methprog.errors import InputError
from methprog.io.gtf import is_gtf, read_gtf

FEATURE_ROWS = [("gene", 1001, 2000), ("exon", 1001, 1200), ("exon", 1901, 2000), ("CDS", 1101, 1200)]
GTF = "".join(
    f'1\ttest\t{feature}\t{start}\t{end}\t.\t+\t.\tgene_id "IDA"; transcript_id "TA"; gene_name "A";\n'
    for feature, start, end in FEATURE_ROWS
)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffOur genes\r\n\r\n" + GTF.replace("\n", "\r\n") + "\t" * 8,
        GTF.replace("\t", " \t ").replace('";', ' ";'),
        GTF.replace("exon", "Exon").replace("CDS", "cds"),
        pd.DataFrame(line.split("\t") for line in GTF.splitlines()).to_csv(
            sep=";", header=False, index=False, quoting=1
        ),
    ],
)
def test_file_format_variants_give_same_features(tmp_path, text):
    expected = read_gtf(write_file(tmp_path / "clean.gtf", GTF))
    assert expected["start"].tolist() == [1000, 1000, 1900, 1100]
    assert is_gtf(write_file(tmp_path / "a.gtf", text))
    assert read_gtf(tmp_path / "a.gtf").equals(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\ta\tgene\t1\t9\t.\t+\t.\tID=a;Name=b\n", "GFF3"),
        (GTF + "1\ttest\texon\t5", "line 5: .* not GTF"),
        (GTF + GTF.replace("+", ""), "line 5: .* strand"),
        (GTF.replace("\t", ";"), "line 1: .* not GTF"),
        ("1\ta\tgene\t1,000\t2,000\t.\t+\t.\tgene_id A\n", "not GTF"),
    ],
)
def test_invalid_gtf_is_recognised_and_raises_with_line_number(tmp_path, text, message):
    path = write_file(tmp_path / "a.txt", text)
    assert is_gtf(path)
    with pytest.raises(InputError, match=message):
        read_gtf(path)
