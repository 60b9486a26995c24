"""The sample sheet."""

import pytest
from support import write_file

from methprog.cohort.samples import read_samples
from methprog.errors import InputError

SAMPLE_DEFAULTS = {"default_kit": "wgbs", "default_calls_format": "auto"}


def test_sample_sheet_groups_lanes_and_rejects_repeated_file(tmp_path):
    sheet = write_file(tmp_path / "samples.csv", "Sample,Calls\nb,2.cov\na,3.cov\nb,1.cov\n")
    assert {sample: source.files for sample, source in read_samples(sheet, tmp_path, **SAMPLE_DEFAULTS).items()} == {
        "a": ["3.cov"],
        "b": ["1.cov", "2.cov"],
    }
    with pytest.raises(InputError, match=r"line 3.*also on line 2"):
        read_samples(write_file(sheet, "sample,calls\na,1.cov\nb,./1.cov\n"), tmp_path, **SAMPLE_DEFAULTS)
