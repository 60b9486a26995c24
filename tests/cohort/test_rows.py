"""Row filters and repeated rows."""

import pytest
from clinical_support import (
    PATIENT_A,
    PATIENT_B,
    PATIENTS,
    get_column,
    read_clinical_file,
    read_table,
)
from support import write_file

from methprog.errors import InputError


@pytest.mark.config_key("rows")
def test_filtered_sample_has_row_filter_reason(tmp_path):
    clinical = read_table(tmp_path, PATIENTS, {f"{PATIENT_A}-01A", f"{PATIENT_B}-01A", "other"}, rows={"age": 50})
    reasons = {f"{PATIENT_B}-01A": "left out by `rows` in the config", "other": "not in the clinical table"}
    assert get_column(clinical.exclusions, "reason") == reasons


@pytest.mark.config_key("rows")
def test_repeated_rows_merge_and_conflicts_raise_when_read(tmp_path):
    text = "sample,time,event,age,drug\na,12,1,NA,x\nb,24,0,60,x\na,12.0,Dead,50,y\n"
    path = write_file(tmp_path / "c.csv", text)
    samples, variables = read_clinical_file(path)
    assert (samples["years"].to_dict(), variables["age"].to_dict()) == ({"a": 1, "b": 2}, {"a": 50, "b": 60})
    with pytest.raises(InputError, match=r"lines 2, 4: the rows of 'a' differ in drug \(x, y\)"):
        variables["drug"]
    assert read_clinical_file(path, rows={"drug": "X"})[1]["drug"].to_dict() == {"a": "x", "b": "x"}
    with pytest.raises(InputError, match="no drug is 'z'"):
        read_clinical_file(path, rows={"drug": ["x", "z"]})
    for other in ("a,13,1", "a,12,0", "a,,1"):
        with pytest.raises(InputError, match="'a' is listed twice, with different"):
            read_clinical_file(write_file(path, f"{text}{other}\n"))
