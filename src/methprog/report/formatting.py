"""Formatting of the numbers and labels in the report."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import pandas as pd

KIND_LABELS = {"external": "external", "cross_validated": "cross-validated", "apparent": "apparent"}
HIT_LABELS = {"pmcs": "PMCs", "pmrs": "PMRs", "genes": "Genes", "pairs": "Pairs"}
FEATURE_TYPE_LABELS = {"region": "region", "cpg": "CpG", "gene": "gene", "pair": "pair"}
MISSING_VALUE = "–"
MAX_LABEL_LENGTH = 40
MIN_PRINTED_P_VALUE = 0.001


def format_number(value: Any, digits: int = 2) -> str:
    """Format `value` with `digits` decimals, or in scientific notation if its magnitude is 1e5 or more."""
    if pd.isna(value):
        return MISSING_VALUE
    if abs(value) >= 1e5:
        return f"{value:.1e}"
    if 0 < abs(value) < 0.5 * 10**-digits:  # a value that rounds to zero has no sign
        value = 0
    return f"{value:,.{digits}f}".replace("-", "−")


def format_count(value: Any) -> str:
    """Format `value` as an integer with thousands separators."""
    return MISSING_VALUE if pd.isna(value) else f"{value:,.0f}"


def format_percentage(fraction: Any, digits: int = 0) -> str:
    """Format `fraction`, from 0 to 1, as a percentage with `digits` decimals."""
    return MISSING_VALUE if pd.isna(fraction) else f"{fraction:.{digits}%}"


def format_p_value(p_value: Any) -> str:
    """Format `p_value` with three decimals, or as "< 0.001"."""
    if pd.isna(p_value):
        return MISSING_VALUE
    return f"< {MIN_PRINTED_P_VALUE}" if p_value < MIN_PRINTED_P_VALUE else f"{p_value:.3f}"


def format_p_statement(p_value: Any, symbol: str = "p") -> str:
    """Format `p_value` after its `symbol`, as "p = 0.012" or "p < 0.001"."""
    separator = " " if p_value < MIN_PRINTED_P_VALUE else " = "
    return symbol + separator + format_p_value(p_value)


def format_estimate(row: Mapping[str, Any] | None, digits: int = 2, *, brief: bool = False) -> str:
    """Format the `estimate` of `row` with its confidence interval, `lower` to `upper`.

    A missing estimate gives the row's `note`, or only "not estimable" if `brief` is set.
    """
    if row is None or pd.isna(row["estimate"]):
        return "not estimable" if brief or row is None else row["note"]
    estimate = format_number(row["estimate"], digits)
    if pd.isna(row["lower"]) and pd.isna(row["upper"]):
        return estimate
    lower, upper = (
        "not reached" if pd.isna(row[side]) else format_number(row[side], digits) for side in ("lower", "upper")
    )
    return f"{estimate} ({lower} to {upper})"


def format_population(cohort: str, kind: str) -> str:
    """Return a population's label, such as "discovery, cross-validated"."""
    return f"{shorten_label(cohort)}, {KIND_LABELS[kind]}"


def format_years(years: float) -> str:
    """Return a duration with its unit, such as "1 year" or "2.5 years"."""
    return f"{years:g} {'year' if years == 1 else 'years'}"


def get_file_name(path: str) -> str:
    """Return the last component of `path`. Its directories can name a user or a patient."""
    return PurePath(path).name


def shorten_label(label: object) -> str:
    """Return `label` on one line, truncated to MAX_LABEL_LENGTH characters."""
    return truncate_text(" ".join(str(label).split()), MAX_LABEL_LENGTH)


def truncate_text(text: str, max_length: int) -> str:
    """Return at most `max_length` characters of `text`, the last an ellipsis if any were removed."""
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"
