"""Parsing of date columns. The order of day and month is never guessed."""

from collections.abc import Mapping

import pandas as pd

from methprog.errors import InputError, format_items
from methprog.io.sheets import Sheet, is_missing

TIME_OF_DAY = r"(?i)[T ]\d\d?:\d\d.*$"
# Formats of a date after its separators have been replaced by single spaces.
NUMERIC_FORMATS = {
    "ymd": ("%Y %m %d", "%y %m %d"),
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
}
MONTH_NAME_FORMATS = ("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d")
UNAMBIGUOUS = "unambiguous"  # dates that need no stated order, and imply none for another column
EPOCH = pd.Timestamp("1899-12-30")  # of spreadsheet serial dates

DateCandidates = dict[str, pd.Series]  # parsed dates, by the order that they assume


def read_days(sheet: Sheet, columns: Mapping[str, str], order: str | None) -> pd.DataFrame:
    """Return the date columns of `sheet` as days since EPOCH.

    `columns` maps each column's key to its name in the file. All of them must share one `order` (dmy, mdy or ymd),
    so one unambiguous column determines it for the others.
    """
    candidates_by_key = {key: _parse_dates(sheet, key, name, order) for key, name in columns.items()}
    ordered_candidates = (candidates for candidates in candidates_by_key.values() if UNAMBIGUOUS not in candidates)
    valid_orders = set(NUMERIC_FORMATS).intersection(*ordered_candidates) | {UNAMBIGUOUS}
    days = {}
    for key, candidates in candidates_by_key.items():
        if valid_orders.isdisjoint(candidates):
            raise InputError(
                f"{sheet.path}: the dates in {format_items(columns.values())} are not in the same order of day, month "
                "and year. Write them all as 2020-12-31."
            )
        dates, *alternatives = (dates for name, dates in candidates.items() if name in valid_orders)
        for alternative in alternatives:
            is_ambiguous = dates.notna() & (dates != alternative)
            if is_ambiguous.any():
                line_number = is_ambiguous.idxmax()
                raise InputError(
                    f"{sheet.format_location(line_number)}: {columns[key]} {sheet.cells[key][line_number]!r} can be "
                    "read in more than one order. State it, as outcome: {date_order: dmy} (or mdy or ymd)."
                )
        days[key] = (dates - EPOCH).dt.days
    return pd.DataFrame(days, dtype=float)


def _parse_dates(sheet: Sheet, key: str, name: str, order: str | None) -> DateCandidates:
    """Return each parse that fits the entire column.

    Mixed formats are rejected: a spreadsheet in another locale produces them by swapping day and month where it can.
    """
    cells = sheet.get_column(key)
    present_cells = cells[~is_missing(cells)]
    if present_cells.str.fullmatch(r"\d{5}").all():
        return {UNAMBIGUOUS: (EPOCH + pd.to_timedelta(present_cells.astype(int), "D")).reindex(cells.index)}
    texts = _normalise_dates(present_cells)
    attempts = [
        (format_order, pd.to_datetime(texts, format=date_format, errors="coerce"))
        for format_order, date_formats in (NUMERIC_FORMATS | {UNAMBIGUOUS: MONTH_NAME_FORMATS}).items()
        for date_format in date_formats
        if order in (None, format_order) or format_order == UNAMBIGUOUS or date_format.startswith("%Y")
    ]
    candidates = {format_order: dates.reindex(cells.index) for format_order, dates in attempts if dates.notna().all()}
    if candidates:
        return {UNAMBIGUOUS: candidates["ymd"]} if texts.str.match(r"\d{4} \d").all() else candidates
    line_number = max((dates for _, dates in attempts), key=pd.Series.count).isna().idxmax()
    order_text = f" in the order {order}" if order else ""
    raise InputError(
        f"{sheet.format_location(line_number)}: {name} {cells[line_number]!r} is not a date{order_text}, or not spelt "
        "like the others. Write them all as 2020-12-31, or NA."
    )


def _normalise_dates(cells: pd.Series) -> pd.Series:
    """Return each cell as three space-separated fields, with month names abbreviated, or as NaN."""
    texts = cells.str.replace(TIME_OF_DAY, "", regex=True)
    texts = texts.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    texts = texts.str.replace(r"(?i)(\d)(?:st|nd|rd|th)\b", r"\1", regex=True)
    texts = texts.str.findall(r"\d+|[^\W\d_]+").map(
        lambda fields: " ".join(field if field.isdecimal() else field[:3] for field in fields)
    )
    return texts.where(texts.str.count(" ") == 2)  # otherwise pandas would parse "now" as a date
