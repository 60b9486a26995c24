"""Figures of the tumour microenvironment."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from methprog.report.figures import style
from methprog.report.figures.style import GREY, MAX_HIGHLIGHTED_Q, RISK_GROUP_COLOURS
from methprog.report.formatting import format_number, format_p_statement, shorten_label
from methprog.report.view import ResultView

MAX_MEASURES = 60
MAX_TRAITS = 14


def draw_immune_by_group(results: ResultView) -> Figure | None:
    """Draw each immune measure by risk group. Only the largest cohort is shown, since cohorts may differ in scale."""
    rows = results.get_rows("immune_values")
    if rows.empty:
        return None
    cohort = rows.groupby("cohort")["sample"].nunique().idxmax()
    tests = results.get_rows("immune_associations", cohort=cohort, variable="high risk")
    q_values = {(test.method, test.measure): test.q_value for test in tests.itertuples() if pd.notna(test.q_value)}
    measures = list(rows[rows["cohort"] == cohort].groupby(["method", "measure"], sort=False))[:MAX_MEASURES]
    figure, panels = style.create_panels(len(measures), 6, 1.45)
    for axes, ((method, measure), samples) in zip(panels, measures, strict=True):
        _plot_group_boxes(axes, samples)
        q_value = q_values.get((method, measure), np.nan)
        axes.set(xticks=[], xlabel="" if pd.isna(q_value) else format_p_statement(q_value, symbol="q"))
        axes.set_title(f"{measure:.22}\n{method}", size=6.5, loc="center", weight=_get_font_weight(q_value))
        axes.yaxis.set_major_locator(MaxNLocator(3))
        if method == "burden":  # on a linear scale, a few hypermutated tumours would flatten the boxes
            axes.set_yscale("symlog", linthresh=1)
            axes.yaxis.set_major_formatter("{x:g}")
        axes.tick_params(labelsize=6)
    handles = [Patch(color=colour, label=f"{group} risk") for group, colour in RISK_GROUP_COLOURS.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, title=f"Cohort {shorten_label(cohort)}")
    return figure


def _plot_group_boxes(axes: Axes, samples: pd.DataFrame) -> None:
    for position, (group, colour) in enumerate(RISK_GROUP_COLOURS.items()):
        line_style = {"color": colour, "linewidth": 0.8}
        axes.boxplot(
            samples["value"][samples["high"] == (group == "high")],
            positions=[position],
            widths=0.6,
            showcaps=False,
            boxprops=line_style,
            whiskerprops=line_style,
            medianprops=line_style,
            flierprops={"marker": ".", "markersize": 2, "markeredgecolor": colour},
        )


def draw_immune_associations(results: ResultView) -> Figure | None:
    """Draw each measure's correlation with the score in every cohort, and with each other trait in its first cohort."""
    rows = results.get_rows("immune_associations")
    if rows.empty:
        return None
    is_first_cohort = rows["cohort"] == rows.groupby("variable")["cohort"].transform("first")
    rows = rows[(rows["variable"] == "score") | is_first_cohort]
    rows = rows.sort_values("variable", key=lambda variables: variables != "score", kind="stable")
    rows = rows.assign(
        row_label=rows["method"] + ": " + rows["measure"], column_label=rows["variable"] + ", " + rows["cohort"]
    )
    row_labels = list(rows["row_label"].unique()[:MAX_MEASURES])
    column_labels = list(rows["column_label"].unique()[:MAX_TRAITS])
    cells = rows.pivot(index="row_label", columns="column_label")
    estimates, q_values = (
        cells[name].loc[row_labels, column_labels].to_numpy(float) for name in ("estimate", "q_value")
    )
    width = min(3.4 + 0.42 * len(column_labels), style.FULL_WIDTH_INCHES)
    figure = style.create_figure(1.5 + 0.16 * len(row_labels), width)
    axes = figure.add_subplot(facecolor="white")
    image = axes.imshow(estimates, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    _annotate_cells(axes, estimates, q_values)
    axes.set_xticks(
        range(len(column_labels)), map(shorten_label, column_labels), rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(range(len(row_labels)), map(shorten_label, row_labels))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.colorbar(image, label="ρ", shrink=min(12 / len(row_labels), 1))
    return figure


def _annotate_cells(axes: Axes, estimates: np.ndarray, q_values: np.ndarray) -> None:
    for row_index, column_index in np.argwhere(np.isfinite(estimates)):
        estimate, q_value = estimates[row_index, column_index], q_values[row_index, column_index]
        colour = "black" if q_value < MAX_HIGHLIGHTED_Q else GREY
        if abs(estimate) > 0.6:  # the cell is dark
            colour = "white"
        axes.text(
            column_index,
            row_index,
            format_number(estimate),
            ha="center",
            va="center",
            size=5.5,
            color=colour,
            weight=_get_font_weight(q_value),
        )


def _get_font_weight(q_value: float) -> str:
    return "bold" if q_value < MAX_HIGHLIGHTED_Q else "normal"
