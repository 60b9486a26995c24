import numpy as np
import pytest
from hypothesis import given, strategies
from report.builders import ESTIMATE, NOT_ESTIMABLE

from methprog.report import formatting


@pytest.mark.parametrize(
    ("value", "digits", "expected"),
    [
        (1234.567, 2, "1,234.57"),
        (-0.25, 3, "−0.250"),
        (-0.004, 2, "0.00"),
        (-0.4, 0, "0"),
        (123456, 2, "1.2e+05"),
    ],
)
def test_format_number(value, digits, expected):
    assert formatting.format_number(value, digits) == expected


@given(strategies.floats(-99_999, 99_999), strategies.integers(0, 4))
def test_formatted_number_is_within_rounding_error(value, digits):
    parsed_value = float(formatting.format_number(value, digits).replace("−", "-").replace(",", ""))
    assert abs(parsed_value - value) <= 0.5001 * 10**-digits


@pytest.mark.parametrize("missing_value", [None, np.nan])
@pytest.mark.parametrize(
    "formatter",
    [formatting.format_number, formatting.format_count, formatting.format_percentage, formatting.format_p_value],
)
def test_missing_value_is_dash(formatter, missing_value):
    assert formatter(missing_value) == "–"


def test_format_count_and_percentage():
    assert formatting.format_count(1234567.0) == "1,234,567"
    assert formatting.format_percentage(0.256) == "26%"
    assert formatting.format_percentage(0.256, digits=1) == "25.6%"


@pytest.mark.parametrize(
    ("p_value", "expected"), [(0, "< 0.001"), (0.00099, "< 0.001"), (0.001, "= 0.001"), (1, "= 1.000")]
)
def test_format_p_statement(p_value, expected):
    assert formatting.format_p_statement(p_value) == f"p {expected}"
    assert formatting.format_p_statement(p_value, symbol="q") == f"q {expected}"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (ESTIMATE, "0.70 (0.60 to 0.80)"),
        (ESTIMATE | {"upper": np.nan}, "0.70 (0.60 to not reached)"),
        (ESTIMATE | {"lower": np.nan, "upper": np.nan}, "0.70"),
        (NOT_ESTIMABLE, "not estimable: no events"),
        (None, "not estimable"),
    ],
)
def test_format_estimate(row, expected):
    assert formatting.format_estimate(row) == expected


def test_brief_estimate_omits_note():
    assert formatting.format_estimate(NOT_ESTIMABLE, brief=True) == "not estimable"


def test_format_years_and_population():
    assert [formatting.format_years(years) for years in (0.5, 1.0, 3)] == ["0.5 years", "1 year", "3 years"]
    assert formatting.format_population("TCGA", "cross_validated") == "TCGA, cross-validated"


def test_shorten_label_collapses_whitespace_and_truncates():
    assert formatting.shorten_label(" tumour\n\tstage ") == "tumour stage"
    assert formatting.shorten_label("x" * 40) == "x" * 40
    assert formatting.shorten_label("x" * 41) == "x" * 39 + "…"
