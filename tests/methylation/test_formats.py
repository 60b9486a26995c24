"""Real files of each tool, compared with pandas' reading of the tool's documented columns."""

import numpy as np
import pandas as pd
import pytest

from methprog.errors import InputError
from methprog.methylation.formats import detect_layout
from methprog.methylation.parser import read_calls

METHRIX = "methrix_bedgraph/C1.bedGraph.gz"


def select_coverage_columns(table):
    return table[0], table[1] - 1, table[4], table[5]


def select_report_columns(table):
    rows = table[table[5] == "CG"]
    return rows[0], rows[1] - 1, rows[3], rows[4]


def select_modkit_columns(table):
    rows = table[table[3] != "h"]
    return rows[0], rows[1], rows[11] + rows[13], rows[12]


def select_allc_columns(table):
    rows = table[table[3].str.startswith("CG")]
    return rows[0], rows[1] - 1, rows[4], rows[5] - rows[4]


def select_cgmap_columns(table):
    rows = table[table[4] == "CG"]
    return rows[0], rows[2] - 1, rows[6], rows[7] - rows[6]


# By directory: the format, its header line count, and a function that gives chrom, start, methylated and unmethylated.
FORMAT_CASES = {
    "bismark_cov": ("Bismark coverage", 0, select_coverage_columns),
    "bismark_cpg_report": ("Bismark cytosine report", 0, select_report_columns),
    "methyldackel": ("MethylDackel bedGraph", 1, lambda t: (t[0], t[1], t[4], t[5])),
    "bedmethyl_modkit": ("modkit bedMethyl", 0, select_modkit_columns),
    "bedmethyl_modbam2bed": ("modbam2bed bedMethyl", 0, lambda t: (t[0], t[1], t[12], t[11])),
    "biscuit": ("BISCUIT BED", 0, lambda t: (t[0], t[1], (t[3] * t[4]).round(), ((1 - t[3]) * t[4]).round())),
    "allc": ("allc", 0, select_allc_columns),
    "cgmap": ("CGmap", 0, select_cgmap_columns),
    "methylkit": ("methylKit", 1, lambda t: (t[1], t[2] - 1, (t[4] * t[5] / 100).round(), (t[4] * t[6] / 100).round())),
    "dss": ("DSS", 1, lambda t: (t[0], t[1] - 1, t[3], t[2] - t[3])),
}


def parse_rows(path, declared=""):
    return [
        (calls.names[contig], *numbers)
        for calls in read_calls(path, detect_layout(path, declared))
        for contig, *numbers in np.transpose(calls[1:5]).tolist()
    ]


def read_expected_rows(path, header_line_count, select_columns):
    table = pd.read_csv(path, sep="\t", header=None, skiprows=header_line_count, dtype={0: str})
    return [row for row in zip(*select_columns(table), strict=True) if row[2] + row[3]]


@pytest.mark.parametrize("directory", FORMAT_CASES)
def test_parsed_rows_match_pandas(real_data, directory):
    name, header_line_count, select_columns = FORMAT_CASES[directory]
    paths = list((real_data / "formats" / directory).iterdir())
    assert paths
    for path in paths:
        assert detect_layout(path).format.name == name
        assert parse_rows(path) == read_expected_rows(path, header_line_count, select_columns)


def test_four_unnamed_columns_require_declared_format(real_data):
    path = real_data / "formats" / METHRIX
    with pytest.raises(InputError, match=r"no read counts.*coverage file.*calls_format"):
        detect_layout(path)
    assert parse_rows(path, "chrom pos methylated unmethylated") == read_expected_rows(
        path, 0, lambda t: (t[0], t[1] - 1, t[2], t[3])
    )
