import pytest
from support import build_config, write_file

from methprog.project.patients import read_patients


@pytest.mark.config_key("discovery")
@pytest.mark.parametrize(
    ("cohorts", "expected_ids"),
    [(["east"], ["a", "b"]), (["west"], ["c", "d"]), (["east", "west"], ["a", "b", "c", "d"])],
)
def test_discovery_selects_training_cohorts(tmp_path, cohorts, expected_ids):
    rows = "a,east,12,1\nb,east,24,0\nc,west,18,1\nd,west,30,0\n"
    write_file(tmp_path / "clinical.tsv", "sample,cohort,time,event\n" + rows)
    clinical = read_patients(build_config(discovery=cohorts), [], tmp_path, None)
    assert clinical.samples.query("discovery")["sample"].tolist() == expected_ids
