"""Colours, sizes, panel grids and axis decorations of all figures."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import NullLocator

# Okabe and Ito's palette, which colour-blind readers can distinguish.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY_BLUE = "#56B4E9"
GREY = "#777777"
LIGHT_GREY = "#BBBBBB"
CATEGORICAL_PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE, "black", GREY, "#8A7B00")
ORDINAL_PALETTE = (BLUE, SKY_BLUE, ORANGE, VERMILION, PURPLE, "black")
MARKERS = "os^Dv<>Ph"
KIND_COLOURS = {"external": BLUE, "cross_validated": GREEN, "apparent": GREY}
RISK_GROUP_COLOURS = {"low": BLUE, "high": VERMILION}
RISK_GROUPS = tuple(RISK_GROUP_COLOURS)
CONFIDENCE_BAND_ALPHA = 0.13
FULL_WIDTH_INCHES = 7.2  # two journal columns
MAX_LOG_TICKS = 7
MAX_HIGHLIGHTED_Q = 0.05
# DejaVu comes with matplotlib, and has no Chinese, Japanese or Korean.
CJK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Arial Unicode MS")
RC_PARAMS: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", *[name for name in CJK_FONTS if name in get_font_names()][:1]],
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 6.5,
    "legend.handlelength": 1.4,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # labels are users' text
    "axes.formatter.use_mathtext": False,
}


def get_series_colour(series_index: int) -> str:
    """Return the colour of a data series. The palette repeats."""
    return CATEGORICAL_PALETTE[series_index % len(CATEGORICAL_PALETTE)]


def get_series_marker(series_index: int) -> str:
    """Return the marker of a data series. The markers repeat."""
    return MARKERS[series_index % len(MARKERS)]


def create_figure(height: float, width: float = FULL_WIDTH_INCHES) -> Figure:
    """Return an empty figure with a constrained layout. `height` and `width` are in inches."""
    return Figure((width, height), layout="constrained")


def create_panels(panel_count: int, column_count: int, row_height: float) -> tuple[Figure, list[Axes]]:
    """Return a figure and its grid of panels, row by row. `row_height` is in inches.

    The figure is narrower if `panel_count` is under `column_count`, so that each panel keeps its size.
    """
    used_column_count = min(panel_count, column_count)
    row_count = math.ceil(panel_count / column_count)
    figure = create_figure(row_count * row_height, FULL_WIDTH_INCHES * max(used_column_count / column_count, 0.5))
    return figure, [figure.add_subplot(row_count, used_column_count, index + 1) for index in range(panel_count)]


def add_reference_line(axes: Axes, *, x: float | None = None, y: float | None = None, diagonal: bool = False) -> None:
    """Add a dashed line that is vertical at `x`, horizontal at `y`, or the `diagonal` of the unit square."""
    line_style: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": "--", "zorder": 0}
    if diagonal:
        axes.plot([0, 1], [0, 1], **line_style)
    if x is not None:
        axes.axvline(x, **line_style)
    if y is not None:
        axes.axhline(y, **line_style)


def add_side_legend(axes: Axes) -> None:
    """Add the legend to the right of `axes`."""
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def set_log_x_axis(axes: Axes, tick_candidates: Sequence[float]) -> None:
    """Make the x-axis logarithmic, with decimal labels at up to MAX_LOG_TICKS of `tick_candidates`."""
    axes.set_xscale("log")
    x_min, x_max = axes.get_xlim()
    ticks = [tick for tick in tick_candidates if x_min <= tick <= x_max]
    ticks = ticks[:: max(math.ceil(len(ticks) / MAX_LOG_TICKS), 1)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def set_row_labels(axes: Axes, labels: Sequence[str], right_labels: Sequence[str]) -> None:
    """Label the rows at y = 0, 1, ... from the top down, with `labels` on the left and `right_labels` on the right."""
    axes.set(yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    for row_index, text in enumerate(right_labels):
        axes.annotate(text, (1, row_index), (4, 0), ("axes fraction", "data"), "offset points", va="center")
