"""The GDC's follow-up table."""

import pytest
from clinical_support import (
    read_table,
)
from support import build_config, write_file

from methprog.cohort.clinical import list_clinical_paths

GDC_CONFIG = {
    "columns": {"sample": "cases.submitter_id"},
    "outcome": {
        "time": "demographic.days_to_death",
        "censored_time": "diagnoses.days_to_last_follow_up",
        "event": "demographic.vital_status",
        "unit": "days",
    },
}
GDC_CLINICAL = (
    "cases.submitter_id\tdemographic.vital_status\tdemographic.days_to_death\tdiagnoses.days_to_last_follow_up\n"
    "a\tDead\t400\t'--\nb\tAlive\t'--\t'--\nb\tAlive\t'--\t'--\nc\tAlive\t'--\t100\nd\tAlive\t'--\t900\ne\tDead\t'--\t'--\n"
)
GDC_VISITS = "a\t450\nb\t1200\nb\t'--\nb\t300\nc\t700\nd\t200\ne\t50\nother\t10\n"


def get_days(clinical):
    return (clinical.samples.set_index("sample")["years"] * 365.25).round().to_dict()


def test_gdc_follow_up_gives_latest_contact_of_censored_patients_only(tmp_path):
    write_file(tmp_path / "follow_up.tsv", "cases.submitter_id\tfollow_ups.days_to_follow_up\n" + GDC_VISITS)
    assert get_days(read_table(tmp_path, GDC_CLINICAL, **GDC_CONFIG)) == {"a": 400, "b": 1200, "c": 700, "d": 900}
    assert list_clinical_paths(build_config(**GDC_CONFIG), tmp_path) == ["clinical.tsv", "follow_up.tsv"]
    assert list_clinical_paths(build_config(), tmp_path) == ["clinical.tsv"]


@pytest.mark.parametrize("text", ["", "case_id\tcase_submitter_id\tdays_to_follow_up\n"])
def test_empty_gdc_follow_up_changes_nothing(tmp_path, text):
    write_file(tmp_path / "follow_up.tsv", text)
    assert get_days(read_table(tmp_path, GDC_CLINICAL, **GDC_CONFIG)) == {"a": 400, "c": 100, "d": 900}
