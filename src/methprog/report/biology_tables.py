"""Layouts of the tables in the biology section."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from methprog.errors import format_items
from methprog.report.formatting import format_count, format_number, format_p_value
from methprog.report.layout import MAX_ROWS, P_VALUE_COLUMN, CellSpec, Layout, Row, TextTable, format_table
from methprog.report.view import ResultView

MAX_RANKED_ROWS = 25
MAX_MODEL_REGIONS = 100
MAX_NAMES_PER_CELL = 8
TEST_RESULT_COLUMNS = ("p_value", "q_value", "permutation_fold")


class GroupedLayout(NamedTuple):
    """The layout of a result table that is shown as one table for each value of `group_columns`."""

    layout: Layout
    group_columns: list[str]
    max_rows: int = MAX_RANKED_ROWS


def _format_names(cell: str) -> str:
    return format_items(cell.split("; "), MAX_NAMES_PER_CELL)


def _format_coordinates(row: Row) -> str:
    return f"{row['chrom']}:{row['start'] + 1}-{row['end']}"


SIGNIFICANCE_COLUMNS: Layout = {**P_VALUE_COLUMN, "q": ("q_value", format_p_value)}
ENRICHMENT_COLUMNS: Layout = {
    "Observed": ("observed", format_count),
    "Expected": ("expected", format_number),
    "Fold": ("fold", format_number),
    "Fold in permutations": ("permutation_fold", format_number),
    **SIGNIFICANCE_COLUMNS,
}
GENE_COLUMNS: Layout = {"Genes": ("genes", _format_names), "Location": "location"}
NEAREST_GENE_COLUMNS: Layout = {
    "Nearest transcript start": "nearest_gene",
    "Bases away": ("tss_distance", format_count),
}
# By the `kind` of an enrichment table's rows, or else by the name of the table.
GROUPED_LAYOUTS = {
    "feature": GroupedLayout({"Feature": "set", **ENRICHMENT_COLUMNS}, ["regions"]),
    "gene set": GroupedLayout(
        {"Set": "set", "Genes": "size", **ENRICHMENT_COLUMNS, "Hit": ("genes", _format_names)},
        ["regions", "collection"],
    ),
    "motifs": GroupedLayout(
        {"Motif": "motif", "Factor": "factor", "Consensus": "consensus", "Regions": "size", **ENRICHMENT_COLUMNS},
        ["regions"],
    ),
    "gsea": GroupedLayout(
        {
            "Set": "set",
            "Genes": "size",
            "NES": ("nes", format_number),
            **SIGNIFICANCE_COLUMNS,
            "Leading edge": ("leading_genes", _format_names),
        },
        ["collection", "cohort"],
    ),
    "immune_associations": GroupedLayout(
        {
            "Method": "method",
            "Measure": "measure",
            "Patients": "patients",
            "Statistic": "statistic",
            "Value": lambda row: row["note"] or format_number(row["estimate"]),
            "Medians": "medians",
            **SIGNIFICANCE_COLUMNS,
        },
        ["variable", "cohort"],
        max_rows=MAX_ROWS,
    ),
}


def iter_group_tables(results: ResultView, table_name: str, kind: str | None = None) -> Iterator[tuple[str, TextTable]]:
    """Yield the title and the top rows of each group of a table's rows. `kind` selects rows by that column."""
    rows = results.get_rows(table_name, kind=kind) if kind else results.get_rows(table_name)
    if rows.empty:
        return
    layout, group_columns, max_rows = GROUPED_LAYOUTS[kind or table_name]
    for group_key, group_rows in rows.groupby(group_columns, sort=False):
        yield ": ".join(map(str, group_key)), _format_top_rows(group_rows, layout, max_rows)


def format_model_regions(results: ResultView) -> TextTable:
    """Format the model's regions, with their coefficients and any annotations."""
    rows = results.get_rows("model_regions")
    layout: Layout = {
        "Region (1-based)": "name",
        "Weight": ("weight", partial(format_number, digits=3)),
        **_select_annotation_columns(rows, {**GENE_COLUMNS, **NEAREST_GENE_COLUMNS}),
    }
    return _format_top_rows(rows, layout, MAX_MODEL_REGIONS)


def format_dmrs(results: ResultView) -> TextTable:
    """Format the strongest differentially methylated regions, with any annotations."""
    rows = results.get_rows("dmrs")
    layout: Layout = {
        "Region (1-based)": _format_coordinates,
        "CpGs": "n_cpgs",
        "High": ("level_high", format_number),
        "Low": ("level_low", format_number),
        "Difference": ("difference", format_number),
        "q": ("q_value", format_p_value),
        "In the model": ("in_model", lambda is_in_model: "yes" if is_in_model else ""),
        **_select_annotation_columns(rows, GENE_COLUMNS),
    }
    return _format_top_rows(rows, layout, MAX_RANKED_ROWS)


def format_marker_coverage(results: ResultView) -> TextTable:
    """Format the number of marker genes that each cohort has for each immune measure."""
    layout = {
        "Cohort": "cohort",
        "Method": "method",
        "Measure": "measure",
        "Genes": "markers",
        "Measured": "found",
        "Note": "note",
    }
    return format_table(results.get_rows("marker_coverage"), layout)


def _select_annotation_columns(rows: pd.DataFrame, gene_columns: Layout) -> Layout:
    layout: dict[str, CellSpec] = {}
    if "genes" in rows:
        layout.update(gene_columns)
    if "tracks" in rows:
        layout["Tracks"] = ("tracks", _format_names)
    return layout


def _format_top_rows(rows: pd.DataFrame, layout: Layout, max_rows: int) -> TextTable:
    """A descriptive table has no test results, so those columns are omitted if they are empty."""
    empty_columns = [column for column in TEST_RESULT_COLUMNS if column in rows and rows[column].isna().all()]
    displayed_layout = {
        heading: cell_spec
        for heading, cell_spec in layout.items()
        if not (isinstance(cell_spec, tuple) and cell_spec[0] in empty_columns)
    }
    return format_table(rows, displayed_layout, max_rows)
