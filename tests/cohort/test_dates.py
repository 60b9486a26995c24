"""Follow-up from date columns."""

import datetime

import pytest
from clinical_support import (
    DATE_OUTCOME,
    get_sample_days,
    read_clinical_file,
    write_workbook,
)
from hypothesis import given, strategies
from support import write_file

from methprog.errors import InputError


def write_dates(tmp_path, *rows):
    lines = (f"{index}\t{start}\t{end}\t1\n" for index, (start, end) in enumerate(rows))
    return write_file(tmp_path / "c.tsv", "sample\tsurgery\tlast\tevent\n" + "".join(lines))


def test_workbook_date_cells_are_parsed(tmp_path):
    rows = [
        ["sample", "surgery", "last", "event"],
        ["a", datetime.date(2020, 1, 2), datetime.datetime(2020, 3, 4, 9), 1],
    ]
    assert get_sample_days(
        read_clinical_file(write_workbook(tmp_path / "c.xlsx", data=rows), outcome=DATE_OUTCOME)[0]
    ) == {"a": 62}


@pytest.mark.config_key("outcome.start", "outcome.date_order")
@given(
    strategies.lists(
        strategies.tuples(
            strategies.dates(datetime.date(1990, 1, 1), datetime.date(2025, 1, 1)), strategies.integers(1, 5000)
        ),
        min_size=1,
        max_size=4,
    ),
    strategies.sampled_from(
        [
            *(("%Y-%m-%d", "ymd"), ("%Y%m%d", "ymd"), ("%Y-%m-%dT08:30:00Z", "ymd"), ("%y/%m/%d", "ymd")),
            *(("%d.%m.%Y", "dmy"), ("%-d/%-m/%y", "dmy"), ("%d-%b-%y", "dmy"), ("%d%b%Y", "dmy")),
            *(("%-m/%-d/%Y 1:05 PM", "mdy"), ("%m-%d-%y", "mdy"), ("%B %-d, %Y", "mdy")),
        ]
    ),
)
def test_dates_give_interval_or_require_date_order(tmp_path, spans, style):
    date_format, order = style
    path = write_dates(
        tmp_path, *((f"{start:{date_format}}", f"{start + datetime.timedelta(n):{date_format}}") for start, n in spans)
    )
    expected_days = {str(index): n for index, (_, n) in enumerate(spans)}
    assert get_sample_days(read_clinical_file(path, outcome=DATE_OUTCOME | {"date_order": order})[0]) == expected_days
    try:
        assert get_sample_days(read_clinical_file(path, outcome=DATE_OUTCOME)[0]) == expected_days
    except InputError as error:
        assert "date_order" in str(error) and not date_format.startswith("%Y") and "%b" not in date_format.lower()


def test_unambiguous_column_determines_order_of_other(tmp_path):
    path = write_dates(tmp_path, ("01/02/2020", "13/02/2020"), ("03/02/2020", "NA"))
    assert get_sample_days(read_clinical_file(path, outcome=DATE_OUTCOME)[0]) == {"0": 12}
    assert get_sample_days(read_clinical_file(write_dates(tmp_path, (43831, 43900)), outcome=DATE_OUTCOME)[0]) == {
        "0": 69
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("2020-01-13", "01/02/2021")], "line 2: last '01/02/2021' can be read in more than one order"),
        ([("13/01/2020", "01/13/2021")], "not in the same order"),
        ([("13/01/2020", "NA"), ("14/01/2020", "NA"), ("2020-02-01", "NA")], "line 4.*not spelt like the others"),
        ([("2020-02-30", "2021-01-01")], "line 2: surgery '2020-02-30' is not a date"),
        ([("2020-02-03", "now")], "'now' is not a date"),
        ([("2020", "2021")], "is not a date"),
    ],
)
def test_ambiguous_or_invalid_dates_raise_input_error(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_clinical_file(write_dates(tmp_path, *rows), outcome=DATE_OUTCOME)
