"""Conversion of a result table to the headings and cell text of an HTML table."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from methprog.report.formatting import format_p_value

Row = Mapping[Any, Any]
Formatter = Callable[[Any], str]
# A column name, (column name, formatter of its value), or a formatter of the whole row.
CellSpec = str | tuple[str, Formatter] | Callable[[Row], str]
Layout = Mapping[str, CellSpec]  # by heading

MAX_ROWS = 300
P_VALUE_COLUMN: Layout = {"p": ("p_value", format_p_value)}


class TextTable(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    omitted_row_count: int = 0


def format_table(rows: pd.DataFrame, layout: Layout, max_rows: int = MAX_ROWS) -> TextTable:
    """Format the first `max_rows` of `rows`, with one column for each entry of `layout`."""
    displayed_rows = rows.head(max_rows).to_dict("records")
    cells = [[_format_cell(row, cell_spec) for cell_spec in layout.values()] for row in displayed_rows]
    return TextTable(list(layout), cells, len(rows) - len(displayed_rows))


def _format_cell(row: Row, cell_spec: CellSpec) -> str:
    if callable(cell_spec):
        return cell_spec(row)
    if isinstance(cell_spec, str):
        return str(row[cell_spec])
    column, formatter = cell_spec
    return formatter(row[column])
