"""Checks of the sample, patient, cohort and centre labels of the combined clinical table."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from methprog.errors import format_items, suggest_choice
from methprog.io.sheets import is_missing
from methprog.results import POOLS

PATIENT_COLUMNS = ("cohort", "centre", "years", "event")


def describe_missing_labels(table: pd.DataFrame, configured_cohorts: Collection[str | None]) -> pd.Series:
    """Return a problem for each row of `table` whose label is a word for a missing value, and "" for other rows.

    `NA` could be North America, or would pool unrelated patients under one label.
    """
    problems = pd.Series("", table.index)
    for column, is_declared, hint in (
        ("patient", table["patient"] == table["sample"], "Give the patient's id, or repeat the sample's."),
        ("centre", False, "Name the centre, or write a label such as 'other' to pool these patients."),
        ("cohort", table["cohort"].isin(configured_cohorts), "Give the cohort another name, or remove its rows."),
    ):
        rows = table[is_missing(table[column].astype(str)) & np.logical_not(is_declared)]
        for label, locations in rows.groupby(column)["source"]:
            problems[locations.index] = (
                f"{format_items(locations, 2)}: {column} {label!r} may be a name or a missing value. {hint}"
            )
    return problems


def iter_duplicate_sample_problems(table: pd.DataFrame) -> Iterator[str]:
    """Yield a problem for each sample that has several rows in `table`."""
    for sample, rows in table[table["sample"].duplicated(keep=False)].groupby("sample"):
        differing_columns = [name for name in ("patient", *PATIENT_COLUMNS) if rows[name].nunique(dropna=False) > 1]
        difference = f", with different {format_items(differing_columns)}" if differing_columns else ""
        yield f"Sample {sample!r} is listed twice{difference} ({format_items(rows['source'])}). Keep one row."


def iter_patient_problems(table: pd.DataFrame) -> Iterator[str]:
    """Yield a problem for each patient whose samples in `table` disagree in role, cohort, centre or outcome."""
    table = table.drop_duplicates("sample")
    for patient, rows in table[table["patient"].duplicated(keep=False)].groupby("patient"):
        locations = format_items(rows["source"])
        if rows["discovery"].nunique() > 1:
            yield f"Patient {patient!r} is in both discovery and validation ({locations}). Keep them in one."
        elif differing_columns := [name for name in PATIENT_COLUMNS if rows[name].nunique() > 1]:
            yield (
                f"The samples of patient {patient!r} differ in {format_items(differing_columns)} ({locations}). "
                "Correct them."
            )


def iter_cohort_problems(table: pd.DataFrame, discovery: list[str], measured_samples: Collection[str]) -> Iterator[str]:
    """Yield a problem for an absent `discovery` cohort, a reserved cohort name, or no match with `measured_samples`."""
    cohorts = sorted(set(table["cohort"]))
    for cohort in discovery:
        if cohort not in cohorts:
            yield f"config: discovery: the clinical table has no cohort {cohort!r}. {suggest_choice(cohort, cohorts)}"
    for cohort in sorted(POOLS.intersection(cohorts)):
        location = table["source"][table["cohort"] == cohort].iloc[0]
        yield f"{location}: the name {cohort!r} is reserved for pooled cohorts. Rename that cohort."
    if not table["sample"].isin(measured_samples).any():
        yield (
            f"No id in the clinical table ({format_items(table['sample'], 3)}) matches a measured sample "
            f"({format_items(measured_samples, 3)}). Ids are matched exactly; of TCGA's samples, only primary tumours "
            "match their patient's row."
        )
