"""Excel workbooks, read as clinical tables."""

import pytest
from clinical_support import (
    read_clinical_file,
    write_workbook,
)
from support import write_file

from methprog.errors import InputError


def test_workbook_equals_text_table(tmp_path):
    rows = [
        ["Cohort"],
        [],
        [None, " Sample", "TIME", "event", "age"],
        [None, "007", 12.5, True, 0.1 + 0.2],
        [],
        [None, 8, 24, False, "#N/A", "note"],
    ]
    samples, variables = read_clinical_file(
        write_workbook(tmp_path / "c.xlsx", notes=[["sample", "what it means"]], data=rows)
    )
    assert samples.equals(
        read_clinical_file(write_file(tmp_path / "c.csv", "sample,time,event\n007,12.5,1\n8,24,0\n"))[0]
    )
    assert variables["age"].dropna().to_dict() == {"007": 0.3}


@pytest.mark.config_key("worksheet")
def test_two_matching_worksheets_require_worksheet_key(tmp_path):
    header = ["sample", "time", "event"]
    path = write_workbook(tmp_path / "c.xlsx", old=[header, ["a", 12, 1]], new=[header, ["a", 24, 1]])
    with pytest.raises(InputError, match="worksheets old, new"):
        read_clinical_file(path)
    with pytest.raises(InputError, match="no worksheet 'nwe'"):
        read_clinical_file(path, worksheet="nwe")
    assert read_clinical_file(path, worksheet="new")[0]["years"].tolist() == [2]


@pytest.mark.parametrize("byte_count", [0, 100, -30])
def test_corrupt_workbook_raises_input_error(tmp_path, byte_count):
    path = write_workbook(tmp_path / "c.xlsx", data=[["sample"]])
    with pytest.raises(InputError, match=r"c\.xlsx: this is not a valid workbook"):
        read_clinical_file(write_file(path, path.read_bytes()[:byte_count]))
