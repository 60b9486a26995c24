"""The nomogram and its calibration."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from methprog.report.figures import plots
from methprog.report.figures.style import BLUE, create_panels
from methprog.report.formatting import format_years, shorten_label
from methprog.report.view import ResultView


def draw_nomogram(results: ResultView) -> Figure | None:
    """Draw the scales of points, of each variable, of total points and of survival at each horizon."""
    nomogram = results.summary.nomogram
    if not nomogram:
        return None
    variable_scales, survival_scales = nomogram["axes"], nomogram["survival"]
    row_labels = [
        "Points",
        *(shorten_label(scale["variable"]) for scale in variable_scales),
        "Total points",
        *(f"Survival at {format_years(scale['years'])}" for scale in survival_scales),
    ]
    figure, (axes,) = create_panels(1, 1, 0.3 + 0.36 * len(row_labels))
    point_ticks = np.arange(0, 101, 10)
    _plot_scale(axes, 0, point_ticks, point_ticks)
    for row_index, scale in enumerate(variable_scales, 1):
        axes.plot([0, max(scale["points"])], [row_index, row_index], color="black", linewidth=0.8)
        _plot_scale(axes, row_index, *_choose_variable_ticks(scale))
    total_row_index = len(variable_scales) + 1
    max_points = nomogram["max_points"]
    total_ticks = np.array(MaxNLocator(10).tick_values(0, max_points))
    _plot_scale(axes, total_row_index, total_ticks / total_ticks[-1] * 100, total_ticks)
    for row_index, scale in enumerate(survival_scales, total_row_index + 1):
        points = np.array(scale["points"])
        is_in_range = (points >= 0) & (points <= max_points)
        positions = points[is_in_range] / total_ticks[-1] * 100
        _plot_scale(axes, row_index, positions, np.array(scale["survival"])[is_in_range], BLUE)
    axes.set_yticks(range(len(row_labels)), row_labels)
    axes.set(xticks=[], xlim=(-4, 104), ylim=(len(row_labels) - 0.4, -0.7), frame_on=False)
    axes.tick_params(length=0)
    return figure


def _choose_variable_ticks(scale: Mapping[str, Any]) -> tuple[Any, Any]:
    """Return the points and values of the ticks: a category's levels, or round values between the two extremes."""
    points, values = scale["points"], scale["values"]
    if not scale["categorical"]:
        ticks = np.asarray(MaxNLocator(max(int(np.ptp(points) // 9), 1)).tick_values(*values))
        ticks = ticks[(ticks >= values[0]) & (ticks <= values[1])]
        if len(ticks) > 1:
            return np.interp(ticks, values, points), ticks
    return points, values


def _plot_scale(axes: Axes, row_index: int, positions: Any, values: Any, colour: str = "black") -> None:
    """A tick's label is above the line, or below it if it would overlap the previous label above."""
    y_positions = np.full(len(positions), row_index)
    axes.plot(np.sort(positions), y_positions, marker="|", color=colour, linewidth=0.8, markersize=5)
    last_position_above = -np.inf
    for tick_index in np.argsort(positions):
        position, value = positions[tick_index], values[tick_index]
        label = shorten_label(value)[:22] if isinstance(value, str) else f"{round(value, 10):.4g}"
        is_above = position - last_position_above > 0.85 * len(label) + 0.8
        if is_above:
            last_position_above = position
        offset = (0, 4 if is_above else -9)
        axes.annotate(label, (position, row_index), offset, textcoords="offset points", ha="center", size=6.5)


def draw_nomogram_calibration(results: ResultView) -> Figure | None:
    """Draw the nomogram's apparent and optimism-corrected calibration."""
    nomogram = results.summary.nomogram
    if not nomogram:
        return None
    figure, (axes,) = create_panels(1, 2, 2.9)
    plots.plot_calibration(axes, pd.DataFrame(nomogram["calibration"]), "Nomogram: apparent, and corrected (×)")
    return figure
