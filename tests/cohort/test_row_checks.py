"""Schema validation of sheet rows."""

import pytest
from support import write_file

from methprog.cohort import row_checks
from methprog.errors import InputError
from methprog.io.sheets import read_sheet


def test_validator_runs_only_on_rows_with_empty_required_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(row_checks, "iter_schema_problems", lambda _row, _schema_name, location: [location])
    sheet = read_sheet(write_file(tmp_path / "samples.csv", "sample,calls,bam\na,a.cov,\n,b.cov,\n"), ["sample"])
    with pytest.raises(InputError) as raised:
        row_checks.check_rows(sheet, "samples")
    assert raised.value.problems == [sheet.format_location(3)]
