"""Numeric codes for missing values, and values that a clinical variable cannot have."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

CODE_MAGNITUDES = (88, 98, 99, 99.9, 777, 888, 997, 998, 999, 999.9, 8888, 9998, 9999, 99999, 999999, 9999999)
SENTINELS = (*CODE_MAGNITUDES, *(-code for code in CODE_MAGNITUDES), -9, -8)
MAX_AGE_YEARS = 122
AGE_UNITS_PER_YEAR = {"day": 365.25, "week": 365.25 / 7, "month": 12.0, "year": 1.0}
AGE_NAME = re.compile(r"(?<![a-z])age(?![a-z])|days_to_birth|birth_days_to")
ORDINAL_NAME = re.compile(r"(?<![a-z])(stage|grade|sex|gender|ecog)$")
NON_NEGATIVE_NAME = re.compile(
    r"(?<![a-z])(stage|grade|ecog|kps|karnofsky|bmi|height|weight|size|purity)(_[ckm][mg])?$"
)
# With this proportion of its distinct values below zero, a variable is centred or a difference.
MIN_SIGNED_FRACTION = 0.25


def find_sentinels(values: pd.Series) -> pd.Series:
    """Return a mask of the codes such as 999 and -99 that lie far outside the range of the other `values`."""
    is_code = values.isin(SENTINELS)
    others = values[~is_code].dropna()
    if others.nunique() < 2:
        return pd.Series(False, values.index)
    magnitudes = values.abs()
    is_distant = (magnitudes > 2 * others.abs().max()) | (magnitudes < others.abs().min() / 2)
    return is_code & ((is_distant & (magnitudes >= min(CODE_MAGNITUDES))) | ((values < 0) & (others.min() >= 0)))


def describe_implausible_values(values: pd.Series, names: Collection[str]) -> pd.Series:
    """Return the reason for each of `values` that is not a measurement, under the same index.

    `names` are the column's lower-case names, in the config and in the files.
    """
    is_sentinel = find_sentinels(values)
    others = values.mask(is_sentinel)
    reasons = {"looks like a code for a missing value": is_sentinel | _find_small_codes(others, names)}
    if any(map(AGE_NAME.search, names)):
        reasons |= _find_impossible_ages(others, names)
    elif any(map(NON_NEGATIVE_NAME.search, names)) and not _is_signed(others):
        reasons["cannot be negative"] = others < 0
    descriptions = pd.Series(np.select(list(reasons.values()), list(reasons), ""), values.index)
    return descriptions[descriptions != ""]


def _find_small_codes(values: pd.Series, names: Collection[str]) -> pd.Series:
    """9 is the usual code of a variable with few levels, and -1 of one with many that is otherwise never negative."""
    levels = values[values != 9].dropna()
    has_few_levels = set(levels) in ({0, 1}, {1, 2}) or (any(map(ORDINAL_NAME.search, names)) and levels.max() <= 4)
    is_non_negative = values[values != -1].min() >= 0 and values.nunique() > 5
    return ((values == 9) & has_few_levels) | ((values == -1) & is_non_negative)


def _is_signed(values: pd.Series) -> bool:
    distinct_values = values.dropna().drop_duplicates()
    is_negative = distinct_values < 0
    return bool(is_negative.sum() >= 3 and is_negative.mean() >= MIN_SIGNED_FRACTION)


def _find_impossible_ages(ages: pd.Series, names: Collection[str]) -> dict[str, pd.Series]:
    """The unit is the one in the column's name; failing that, years unless the median is too large for them."""
    median = ages.dropna().quantile(0.5, interpolation="lower")
    is_years = not abs(median) > MAX_AGE_YEARS
    if is_years and _is_signed(ages) and ages.abs().max() <= MAX_AGE_YEARS:
        return {}
    named_units = [unit for unit in AGE_UNITS_PER_YEAR if any(unit in name for name in names)]
    unit = next(iter(named_units), "year" if is_years else "day")
    if not is_years and median < 0:  # the GDC counts days_to_birth back from diagnosis
        ages = -ages
    reason = f"is not an age of 0 to {MAX_AGE_YEARS} years, read as {unit}s"
    if not named_units:
        reason += " (a column name such as age_months states another unit)"
    is_in_years = (ages <= MAX_AGE_YEARS) & (ages[ages > MAX_AGE_YEARS].min() > 10 * MAX_AGE_YEARS) & (unit == "day")
    return {
        reason: (ages < 0) | (ages > MAX_AGE_YEARS * AGE_UNITS_PER_YEAR[unit]),
        "looks like years, but the other ages are in days": is_in_years,
    }
