"""Clinical variables and their plausibility checks."""

import pytest
from clinical_support import (
    read_table,
)
from support import build_config

from methprog.cohort.variables import ClinicalVariables
from methprog.errors import InputError

AGES = [45, 52, 58, 61, 67, 70, 83]
AGES_IN_DAYS = [age * 365 for age in AGES]


def read_covariate(tmp_path, column, values, name=None, **changes):
    text = f"sample,time,event,{column}\n" + "".join(f"s{n},12,1,{value}\n" for n, value in enumerate(values))
    return ClinicalVariables(read_table(tmp_path, text, **changes).sheets, build_config(**changes))[name or column]


@pytest.mark.config_key("valid_values")
@pytest.mark.parametrize(
    ("column", "values", "bad_value"),
    [
        *(("age", AGES, value) for value in (999, -99, -1, 150, 21900)),
        ("age", [*AGES, *[999] * 10], 999),
        *(("age_at_diagnosis", AGES_IN_DAYS, value) for value in (99999, 999, -5000, 60)),
        ("days_to_birth", [-age for age in AGES_IN_DAYS], -999),
        ("days_to_birth", [-age for age in AGES_IN_DAYS], 20000),
        *(("nodes", [0, 1, 2, 3, 5, 14], value) for value in (99, -9, -1, 9999)),
        ("smoker", [0, 1, 1, 0], 9),
        ("stage", [1, 2, 3, 4], 9),
        ("bmi", [19.5, 24, 31], -24),
    ],
)
def test_sentinel_or_impossible_covariate_raises_with_line_and_value(tmp_path, column, values, bad_value):
    with pytest.raises(InputError, match=f"line 2: {column} {bad_value} "):
        read_covariate(tmp_path, column, [bad_value, *values])
    accepted = read_covariate(tmp_path, column, [bad_value, *values], valid_values={column: [bad_value]})
    assert accepted.tolist() == [bad_value, *values]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("age", [0, *AGES, 88, 99, 113]),
        ("age", [*AGES_IN_DAYS, 9999]),
        ("age", [30, 200, 999, 1500, 4000, 6000]),
        ("age_months", [6, 30, 60, 99, 200]),
        ("age_centred", [-20, -9, -3, 0, 4, 25]),
        ("days_to_birth", [-age for age in AGES_IN_DAYS]),
        ("afp", [2, 99, 999, 9999, 200000]),
        ("copy_number", [-1, 0, 1, 2]),
        ("stage", [0, 1, 4]),
    ],
)
def test_plausible_covariate_is_unchanged(tmp_path, column, values):
    assert read_covariate(tmp_path, column, values).tolist() == values


def test_unit_of_age_comes_from_column_name_in_file(tmp_path):
    assert read_covariate(tmp_path, "age_months", [6, 30, 200], "age", columns={"age": "age_months"}).max() == 200


@pytest.mark.config_key("derived")
@pytest.mark.parametrize("sign", [1, -1])
def test_age_in_days_must_be_converted_before_comparison_with_years(tmp_path, sign):
    ages = [sign * age for age in AGES_IN_DAYS]
    derived = {"is_old": "age > 60"}
    with pytest.raises(InputError, match="compares age with 60, but its values are not years"):
        read_covariate(tmp_path, "age", ages, "is_old", derived=derived)
    is_old = read_covariate(tmp_path, "age", ages, "is_old", derived={"age": "abs(age) / 365.25"} | derived)
    assert is_old.tolist() == [age > 60 for age in AGES]


@pytest.mark.config_key("categorical")
def test_categorical_reads_numeric_column_as_labels(tmp_path):
    assert read_covariate(tmp_path, "site", [1, 2, 3]).tolist() == [1, 2, 3]
    assert read_covariate(tmp_path, "site", [1, 2, 3], categorical=["Site"]).tolist() == ["1", "2", "3"]
