"""Parsing of follow-up time and status from a clinical table."""

import re

import numpy as np
import pandas as pd

from methprog.cohort.dates import read_days
from methprog.cohort.plausibility import find_sentinels
from methprog.config.clinical_types import FollowUpConfig, OutcomeConfig
from methprog.errors import InputError, format_items, raise_problems
from methprog.io.sheets import Sheet, is_missing, normalise_column_name
from methprog.survival.outcome import Outcome

OUTCOME_COLUMNS = ("time", "event", "censored_time", "start")
UNITS_PER_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0}
STATUS_WORDS = dict.fromkeys(("dead", "deceased", "died", "death", "event"), 1.0)
STATUS_WORDS |= dict.fromkeys(("alive", "living", "censored"), 0.0)
FLAGS = {"1": 1.0, "yes": 1.0, "true": 1.0, "0": 0.0, "no": 0.0, "false": 0.0}
# In a column with such a name, 1 may mean that there was no event.
INVERTED_NAME = re.compile("cens|alive|living|survived")
MIN_STATUS_ROWS = 10
MAX_STATUS_CODES = 20
MIN_TIME_SENTINEL = 999  # smaller codes are common as real times
DECLARE_CODES_HINT = "Declare the codes in the config, as outcome: {event_values: [2], censored_values: [1]}."
COMPETING_EVENTS_HINT = (
    "Declare every code in the config. If there are several kinds of event, note that competing risks are not "
    "modelled. Listing them all, as outcome: {event_values: [1, 2], censored_values: [0]}, estimates the time to the "
    "first of any. Listing a competing event as censored estimates cause-specific hazard ratios only: survival curves, "
    "predicted risks and calibration then overstate the risk, and are not cumulative incidence."
)


def get_outcome(patients: pd.DataFrame) -> Outcome:
    """Return the outcome in the columns `years` and `event` of `patients`."""
    return Outcome(patients["years"].to_numpy(), patients["event"].to_numpy())


def get_outcome_columns(outcome: OutcomeConfig) -> dict[str, str]:
    """Return the file's column name for each of OUTCOME_COLUMNS that `outcome` sets."""
    return {key: column for key in OUTCOME_COLUMNS if (column := getattr(outcome, key)) is not None}


def read_years(sheet: Sheet, outcome: OutcomeConfig, follow_up: FollowUpConfig) -> pd.Series:
    """Return follow-up in years, by line number. `sheet` has the columns of `outcome` under OUTCOME_COLUMNS' names."""
    file_columns = {key: normalise_column_name(column) for key, column in get_outcome_columns(outcome).items()}
    end_keys = [key for key in ("time", "censored_time") if key in file_columns]
    if outcome.start is None:
        assert outcome.unit is not None
        unit = outcome.unit
        hint = "Check outcome.unit"
        times = pd.DataFrame(
            {key: sheet.parse_numbers(key, "give outcome.start if these are dates") for key in end_keys}
        )
    else:
        unit = "days"
        hint = "Check the dates"
        days = read_days(sheet, {key: file_columns[key] for key in ("start", *end_keys)}, outcome.date_order)
        times = days[end_keys].sub(days["start"], axis=0)
    time = times["time"] if outcome.censored_time is None else _combine_times(sheet, outcome, times)
    # Rounding ties times that differ only by floating-point error, as R does.
    years = (time / UNITS_PER_YEAR[unit]).round(10)

    time_column = file_columns["time"]
    if years.max() > follow_up.max_years:
        line_number = years.idxmax()
        raise InputError(
            f"{sheet.format_location(line_number)}: {time_column} {time[line_number]:g} {unit} is "
            f"{years[line_number]:.0f} years of follow-up. {hint} or, if this is right, raise follow_up.max_years."
        )
    if outcome.start is None:
        _reject_sentinel_times(sheet, time_column, time)
        for key in end_keys:
            _check_unit_in_column_name(sheet, file_columns[key], unit)
    if years.count() and years.median() < follow_up.min_median_months / 12:
        raise InputError(
            f"{sheet.path}: read as {unit}, most of {time_column!r} is under {follow_up.min_median_months} month. "
            f"{hint} or, if this is right, lower follow_up.min_median_months."
        )
    return years


def _reject_sentinel_times(sheet: Sheet, column: str, time: pd.Series) -> None:
    is_sentinel = find_sentinels(time) & (time >= MIN_TIME_SENTINEL) & (time > time.median())
    raise_problems(
        f"{sheet.format_location(line_number)}: {column} {value:g} looks like a code for a missing value. "
        "Correct it, or write NA."
        for line_number, value in time[is_sentinel].items()
    )


def _check_unit_in_column_name(sheet: Sheet, column: str, unit: str) -> None:
    units_in_name = set(re.findall("[a-z]+", column)) & set(UNITS_PER_YEAR)
    if units_in_name and unit not in units_in_name:
        raise InputError(f"{sheet.path}: the column is named {column!r}, but outcome.unit is {unit}. Correct one.")


def require_censored_times(sheet: Sheet, outcome: OutcomeConfig, years: pd.Series, events: pd.Series) -> None:
    """Raise InputError if `years` is missing for every patient of one status in `events`.

    A time of death alone would exclude all survivors, and a last contact alone all deaths.
    """
    time_column = normalise_column_name(outcome.time)
    for status, preposition in ((0, "without"), (1, "with")):
        if (events == status).sum() >= MIN_STATUS_ROWS and years[events == status].isna().all():
            raise InputError(
                f"{sheet.path}: no patient {preposition} an event has a time in {time_column!r}. If follow-up "
                "is in two columns, name both, as outcome: {time: days_to_death, censored_time: days_to_last_contact}. "
                "For a GDC export, put its follow_up.tsv beside this table."
            )


def _combine_times(sheet: Sheet, outcome: OutcomeConfig, times: pd.DataFrame) -> pd.Series:
    """Return the event time, or the last contact if censored. A last contact never replaces a missing event time."""
    is_alive = sheet.cells["event"].str.contains("alive|living", case=False)
    raise_problems(
        f"{sheet.format_location(line_number)}: {normalise_column_name(outcome.event)} is {status!r}, but "
        f"{normalise_column_name(outcome.time)} is {sheet.cells['time'][line_number]!r}. "
        "Correct one, or check that time and censored_time are not swapped."
        for line_number, status in sheet.cells["event"][is_alive & times["time"].notna()].items()
    )
    return times["time"].fillna(times["censored_time"].where(read_events(sheet, outcome) == 0))


def read_events(sheet: Sheet, outcome: OutcomeConfig) -> pd.Series:
    """Return 1 for an event, 0 for censoring and NaN for a missing status, by line number of `sheet`."""
    column = normalise_column_name(outcome.event)
    cells = sheet.cells["event"]
    codes = cells.map(_normalise_code)
    if outcome.event_values is None and codes.nunique() > MAX_STATUS_CODES:
        raise InputError(
            f"{sheet.path}: {column!r} has {codes.nunique()} different values ({format_items(cells.unique(), 3)}), so "
            "it is not a status. Check outcome.event, and that it is not swapped with outcome.time."
        )
    hint = COMPETING_EVENTS_HINT if codes[~is_missing(cells)].nunique() > 2 else DECLARE_CODES_HINT
    if outcome.event_values and outcome.censored_values:
        event_codes = {_normalise_code(value): 1.0 for value in outcome.event_values}
        censored_codes = {_normalise_code(value): 0.0 for value in outcome.censored_values}
        if shared_codes := event_codes.keys() & censored_codes.keys():
            raise InputError(f"config: outcome: {format_items(shared_codes)} is both an event and a censored value.")
        events = codes.map(event_codes | censored_codes)
    else:
        if "2" in set(codes) or (INVERTED_NAME.search(column) and codes.isin(FLAGS).any()):
            values_text = format_items(sorted(set(cells) - {""}))
            raise InputError(f"{sheet.path}: {column!r} holds {values_text}, which is ambiguous. {hint}")
        events = codes.map(_parse_status)
    unrecognised_cells = cells[events.isna() & ~is_missing(cells)].drop_duplicates()
    raise_problems(
        f"{sheet.format_location(line_number)}: {column} {cell!r} is not a known status. {hint}"
        for line_number, cell in unrecognised_cells.items()
    )
    return events.astype(float)


def _normalise_code(value: object) -> str:
    return re.sub(r"^(\d+)[.,]0*$", r"\1", str(value).strip().casefold())


def _parse_status(code: str) -> float:
    """Parse a word, a flag, or both as in cBioPortal's `1:DECEASED`, where the word takes precedence."""
    flag, _, word = code.partition(":")
    return STATUS_WORDS.get((word or flag).strip(), FLAGS.get(flag, np.nan))
