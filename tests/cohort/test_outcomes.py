"""Follow-up time and status."""

import numpy as np
import pandas as pd
import pytest
from clinical_support import (
    format_outcomes,
    format_statuses,
    read_clinical_file,
    read_table,
)
from support import write_file

from methprog.errors import InputError
from methprog.survival.outcome import Outcome

TWO_COLUMN_OUTCOME = {"time": "death", "censored_time": "contact", "unit": "months"}


@pytest.mark.parametrize(
    "codes", [("1", "0"), ("Dead", "ALIVE"), ("1:DECEASED", "0:LIVING"), ("1.0", "0.0"), ("TRUE", "no")]
)
def test_common_status_codes_are_parsed(tmp_path, codes):
    assert read_table(tmp_path, format_statuses(*codes)).samples["event"].tolist() == [True, False]


@pytest.mark.config_key("outcome.event_values", "outcome.censored_values")
def test_codes_one_and_two_require_declared_values(tmp_path):
    with pytest.raises(InputError, match=r"ambiguous.*event_values"):
        read_table(tmp_path, format_statuses(2, 1))
    outcome = {"unit": "months", "event_values": [2], "censored_values": [1]}
    assert read_table(tmp_path, format_statuses(2, 1), outcome=outcome).samples["event"].tolist() == [True, False]


def test_flag_in_column_named_censored_is_ambiguous(tmp_path):
    with pytest.raises(InputError, match="ambiguous"):
        read_table(tmp_path, format_statuses(1, 0, column="censored"), outcome={"unit": "months", "event": "censored"})


def test_time_column_as_status_gives_one_problem(tmp_path):
    with pytest.raises(InputError, match=r"30 different values .* not a status") as raised:
        read_table(tmp_path, format_statuses(*range(30)))
    assert len(raised.value.problems) == 1


def test_three_status_codes_explain_competing_risks(tmp_path):
    with pytest.raises(InputError, match=r"competing risks are not modelled.*\[1, 2\].*cause-specific") as raised:
        read_table(tmp_path, format_outcomes((1, 12, 0), (1, 12, 1), (1, 12, 2)))
    assert "censored_values: [1]" not in str(raised.value)


def test_sentinel_time_raises(tmp_path):
    with pytest.raises(InputError, match="line 4: time 9999 looks like a code"):
        read_table(tmp_path, format_outcomes((1, 300, 1), (1, 2000, 0), (1, 9999, 0)), outcome={"unit": "days"})


@pytest.mark.config_key("outcome.censored_time")
def test_censored_time_applies_only_to_censored_patients(tmp_path):
    text = "sample,event,death,contact\na,Dead,24,12\nb,Alive,'--,36\nc,Dead,,12\n"
    path = write_file(tmp_path / "c.csv", text)
    assert read_clinical_file(path, outcome=TWO_COLUMN_OUTCOME)[0]["years"].to_dict() == {"a": 2, "b": 3}
    with pytest.raises(InputError, match="line 5: event is 'Alive', but death is '5'"):
        read_clinical_file(write_file(path, text + "d,Alive,5,9\n"), outcome=TWO_COLUMN_OUTCOME)


def test_death_time_without_censored_time_raises_input_error(tmp_path):
    path = write_file(tmp_path / "c.csv", "sample,time,event\na,12,1\n" + "".join(f"s{n},,0\n" for n in range(10)))
    with pytest.raises(InputError, match=r"no patient without an event has a time.*censored_time"):
        read_clinical_file(path)


@pytest.mark.config_key("follow_up.max_years", "follow_up.min_median_months")
def test_follow_up_limits_decide_whether_unit_is_accepted(tmp_path):
    for text, follow_up, message in (
        (format_outcomes((3, 720, 1)), {"max_years": 70}, "raise follow_up.max_years"),
        (format_outcomes((3, 0.5, 1)), {"min_median_months": 0.25}, "lower follow_up.min_median_months"),
    ):
        with pytest.raises(InputError, match=message):
            read_table(tmp_path, text)
        assert len(read_table(tmp_path, text, follow_up=follow_up).samples) == 3


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([1, 2], [1, 2], r"event\[1\] is 2"),
        ([1, 2], [np.nan, 0], r"event\[0\] is nan"),
        ([1, 2], [0.5, -1], r"event\[0\] is 0.5"),
        ([1, 2], ["dead", "alive"], "event must hold numbers"),
        ([1, 2], pd.Series([True, None], dtype="boolean"), "event"),
        ([1, -2], [1, 0], r"time\[1\] is -2"),
        ([np.inf, 2], [1, 0], r"time\[0\] is inf"),
        ([1, 2], [1], "time has 2 values and event has 1"),
        ([[1], [2]], [[1], [0]], "time has shape"),
    ],
)
def test_invalid_outcome_raises(time, event, message):
    with pytest.raises(InputError, match=message):
        Outcome(time, event)


@pytest.mark.parametrize("event", [[1, 0, 1], [1.0, 0.0, 1.0], pd.Series([True, False, True])])
def test_outcome_slice_is_contiguous_copy(event):
    subset = Outcome([0, 2, 3], event)[::-2]
    assert (subset.time.tolist(), subset.event.tolist(), subset.event.dtype) == ([3, 0], [True, True], bool)
    assert subset.time.flags.c_contiguous
