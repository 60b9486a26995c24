"""Selection and merging of the rows of a clinical table, to one row for each sample."""

from collections.abc import Mapping
from dataclasses import replace

from methprog.config.clinical_types import RowValue
from methprog.errors import MAX_DISPLAYED_PROBLEMS, InputError, format_items, suggest_choice
from methprog.io.sheets import Sheet, is_missing, normalise_column_name

GDC_PRIMARY_COLUMNS = ("diagnoses.diagnosis_is_primary_disease", "diagnosis_is_primary_disease")


def select_rows(sheet: Sheet, row_filters: Mapping[str, RowValue]) -> Sheet:
    """Return the rows of `sheet` that match `row_filters`, which maps a column to its accepted value or values."""
    cells = sheet.cells
    for name, values in row_filters.items():
        labels = cells[normalise_column_name(name)].str.casefold()
        keys = [str(value).casefold() for value in (values if isinstance(values, list) else [values])]
        if absent_keys := sorted(set(keys) - set(labels)):
            valid_labels = sorted(set(labels))
            raise InputError(
                f"config: rows: in {sheet.path}, no {name} is {absent_keys[0]!r}. "
                f"{suggest_choice(absent_keys[0], valid_labels)}"
            )
        cells = cells[labels.isin(keys)]
    return replace(sheet, cells=cells, excluded_samples=frozenset(sheet.cells["sample"]) - set(cells["sample"]))


def select_primary_diagnoses(sheet: Sheet) -> Sheet:
    """Drop the GDC's rows for recurrences and other cancers, which have a different stage and age."""
    cells = sheet.cells
    for column in cells.columns.intersection(GDC_PRIMARY_COLUMNS):
        is_primary = cells[column].str.casefold() == "true"
        cells = cells[is_primary | ~is_primary.groupby(cells["sample"]).transform("any")]
    return replace(sheet, cells=cells)


def merge_repeats(sheet: Sheet) -> Sheet:
    """Merge the rows of each sample. A column in which they conflict raises InputError only when it is read."""
    repeated_rows = sheet.cells[sheet.cells["sample"].duplicated(keep=False)]
    if repeated_rows.empty:
        return sheet
    cells = sheet.cells.drop_duplicates("sample").copy()
    conflicts: dict[str, list[str]] = {}
    merged_samples = cells["sample"][cells["sample"].isin(repeated_rows["sample"])]
    for name in repeated_rows.columns.drop("sample"):
        values = repeated_rows[name].mask(is_missing(repeated_rows[name]))
        counts = values.str.casefold().groupby(repeated_rows["sample"]).nunique()
        agreed_values = values.groupby(repeated_rows["sample"]).first()[counts == 1]
        cells.loc[merged_samples.index, name] = (
            [agreed_values.get(sample, "") for sample in merged_samples] if len(agreed_values) else ""
        )
        for sample in counts.index[counts > 1][:MAX_DISPLAYED_PROBLEMS]:
            distinct_values = values[repeated_rows["sample"] == sample].dropna().drop_duplicates()
            conflicts.setdefault(name, []).append(
                f"{sheet.path}, lines {format_items(distinct_values.index)}: the rows of {sample!r} differ in {name} "
                f"({format_items(distinct_values)}). Correct them, or choose among them with `rows` in the config."
            )
    return replace(sheet, cells=cells, conflicts=conflicts)
