"""The GDC's follow_up.tsv, which holds visits that its clinical.tsv lacks."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from methprog.config.clinical_types import OutcomeConfig
from methprog.errors import InputError
from methprog.io.sheets import Sheet, normalise_column_name, read_sheet

LAST_CONTACT_COLUMNS = ("diagnoses.days_to_last_follow_up", "days_to_last_follow_up")
# Current exports prefix a column with its entity, and older ones do not.
CASE_COLUMNS = ("cases.case_id", "case_id", "cases.submitter_id", "case_submitter_id")
VISIT_COLUMNS = ("follow_ups.days_to_follow_up", "days_to_follow_up")


def find_follow_up_table(clinical_path: Path, outcome: OutcomeConfig) -> Path | None:
    """Return the follow-up table beside `clinical_path`, if `outcome.censored_time` is the GDC's last contact."""
    if normalise_column_name(outcome.censored_time or "") not in LAST_CONTACT_COLUMNS:
        return None
    names = (clinical_path.name.replace("clinical", "follow_up"), "follow_up.tsv", "follow_up.tsv.gz")
    candidates = (clinical_path.with_name(name) for name in names if name != clinical_path.name)
    return next((path for path in candidates if path.is_file() and path.stat().st_size), None)


def add_follow_up(sheet: Sheet, outcome: OutcomeConfig) -> Sheet:
    """Return `sheet` with `censored_time` as each case's latest contact in either table, in days."""
    if sheet.cells.columns.intersection(CASE_COLUMNS).empty or not (path := find_follow_up_table(sheet.path, outcome)):
        return sheet
    visits = read_sheet(
        path,
        VISIT_COLUMNS[:1],
        hint=f"It is read as the GDC's follow-up table for {sheet.path}. If it is another table, rename it.",
        synonyms=[VISIT_COLUMNS],
        allow_empty=True,
    )
    if visits.cells.empty:
        return sheet
    case_column = next((name for name in CASE_COLUMNS if name in sheet.cells and name in visits.cells), None)
    if case_column is None:
        raise InputError(f"{path}: it shares no column of case ids with {sheet.path}. Take both from one GDC export.")
    hint = "remove the row"
    last_visits = visits.parse_numbers(VISIT_COLUMNS[0], hint).groupby(visits.cells[case_column]).max()
    contacts = pd.concat(
        [sheet.parse_numbers("censored_time", hint), sheet.cells[case_column].map(last_visits)], axis=1
    )
    last_contact = contacts.max(axis=1).map("{:.15g}".format).astype(str)
    return replace(sheet, cells=sheet.cells.assign(censored_time=last_contact))
