"""Plots that several figures use. Each is drawn on the axes that it is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from methprog.report.figures import style
from methprog.report.figures.style import BLUE, GREY, VERMILION, add_reference_line
from methprog.report.formatting import format_estimate, format_years, shorten_label

RATIO_LIMITS = (0.02, 50)
RATIO_TICKS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)
MAX_Z_SCORE = 2.5
AT_RISK_ROW_POINTS = 8


def plot_survival_curves(
    axes: Axes, curves: pd.DataFrame, title: str, group_order: Sequence[str] | None = None
) -> None:
    """Plot Kaplan-Meier curves with censoring marks, and the numbers at risk below the axis.

    `curves` has group, years, survival, lower, upper, at_risk and events. `group_order` fixes each group's colour.
    """
    axes.set(title=title, ylim=(0, 1.02), ylabel="Survival")
    if curves.empty:
        axes.set_xticks([])
        axes.text(0.5, 0.5, "not estimable", ha="center", transform=axes.transAxes)
        return
    groups = list(group_order or curves["group"].unique())
    colours = (BLUE, VERMILION) if len(groups) <= 2 else style.ORDINAL_PALETTE
    max_years = curves["years"].max()
    ticks = [tick for tick in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(0, max_years) if tick <= max_years]
    axes.set(xlim=(-0.05 * max_years, max_years * 1.02), xticks=ticks, xticklabels=[f"{tick:g}" for tick in ticks])
    axes.set_xlabel("Years; number at risk", labelpad=5 + AT_RISK_ROW_POINTS * curves["group"].nunique())
    for row_index, (group, curve) in enumerate(curves.groupby("group", sort=False)):
        colour = colours[groups.index(str(group)) % len(colours)]
        axes.step(curve["years"], curve["survival"], where="post", color=colour, label=shorten_label(group))
        if len(groups) <= 2:
            plot_confidence_band(axes, curve, "years", colour, step="post")
        at_risk_counts = np.append(curve["at_risk"], 0)
        censored_rows = curve[-np.diff(at_risk_counts) > curve["events"]]
        axes.plot(censored_rows["years"], censored_rows["survival"], "|", color=colour, markeredgewidth=0.6)
        _add_at_risk_row(axes, row_index, ticks, at_risk_counts[np.searchsorted(curve["years"], ticks)], colour)
    axes.legend(loc="best")


def _add_at_risk_row(axes: Axes, row_index: int, ticks: Sequence[float], counts: np.ndarray, colour: str) -> None:
    offset = (0, -23 - AT_RISK_ROW_POINTS * row_index)
    for tick, count in zip(ticks, counts, strict=True):
        annotation = axes.annotate(
            str(count),
            (tick, 0),
            offset,
            ("data", "axes fraction"),
            "offset points",
            ha="center",
            color=colour,
            size=6.5,
        )
        annotation.set_in_layout(False)


def plot_confidence_band(axes: Axes, rows: pd.DataFrame, x_column: str, colour: str, **options: Any) -> None:
    """Shade from `lower` to `upper` of `rows` along `x_column`. `options` are those of `Axes.fill_between`."""
    axes.fill_between(
        rows[x_column],
        rows["lower"],
        rows["upper"],
        color=colour,
        alpha=style.CONFIDENCE_BAND_ALPHA,
        linewidth=0,
        **options,
    )


def plot_estimates(
    axes: Axes, rows: pd.DataFrame, labels: Sequence[str], colours: Any = BLUE, *, is_ratio: bool = True
) -> None:
    """Draw a forest plot of the estimate, lower and upper of `rows`, with the values on the right.

    The axis is logarithmic if `is_ratio`, and else that of a C-index. `colours` is one colour, or one per row.
    """
    y_positions = np.arange(len(rows))
    estimate, lower, upper = (rows[column].to_numpy(float) for column in ("estimate", "lower", "upper"))
    x_min, x_max = RATIO_LIMITS if is_ratio else (0, 1)
    clipped_lower, clipped_upper = np.clip([lower, upper], x_min, x_max)
    axes.hlines(y_positions, clipped_lower, clipped_upper, colors=colours)
    # An estimate beyond the axis is not drawn at its edge, where it would be read as that value.
    is_visible = (x_min <= estimate) & (estimate <= x_max)
    axes.scatter(np.where(is_visible, estimate, np.nan), y_positions, c=colours, marker="s", s=14)
    axes.scatter(np.where(lower < x_min, x_min, np.nan), y_positions, c=colours, marker="<", s=14)
    axes.scatter(np.where(upper > x_max, x_max, np.nan), y_positions, c=colours, marker=">", s=14)
    add_reference_line(axes, x=1 if is_ratio else 0.5)
    style.set_row_labels(axes, labels, [format_estimate(row, brief=True) for row in rows.to_dict("records")])
    if is_ratio:
        axes.set_xlim(np.nanmin([*clipped_lower, 0.9]) / 1.15, np.nanmax([*clipped_upper, 1.1]) * 1.15)
        style.set_log_x_axis(axes, RATIO_TICKS)


def plot_calibration(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    """Plot observed against predicted risk, with a series for each horizon.

    `rows` has horizon_years, predicted, estimate, lower and upper, and optionally the optimism-`corrected` estimate.
    """
    for series_index, (years, points) in enumerate(rows.groupby("horizon_years")):
        colour = style.get_series_colour(series_index)
        marker = style.get_series_marker(series_index)
        axes.vlines(points["predicted"], points["lower"], points["upper"], colors=colour, linewidth=0.6)
        axes.plot(points["predicted"], points["estimate"], marker=marker, color=colour, label=format_years(years))
        if "corrected" in points:
            axes.plot(points["predicted"], points["corrected"], "x", color=colour, markersize=5)
    add_reference_line(axes, diagonal=True)
    axes.set(title=title, xlabel="Predicted risk", ylabel="Observed risk", xlim=(0, 1), ylim=(-0.02, 1.02))
    axes.legend(loc="lower right")


def compute_z_scores(values: np.ndarray) -> np.ndarray:
    """Standardise each column of the (samples, features) `values` for display. A constant column becomes NaN."""
    masked_values = np.ma.masked_invalid(values)
    return ((masked_values - masked_values.mean(axis=0)) / masked_values.std(axis=0)).filled(np.nan)


def plot_z_scores(axes: Axes, z_scores: np.ndarray) -> AxesImage:
    """Draw the (samples, features) `z_scores` as a heatmap with a row for each feature. NaN is grey."""
    colour_map = colormaps["RdBu_r"].with_extremes(bad=GREY)
    return axes.imshow(
        z_scores.T, aspect="auto", cmap=colour_map, vmin=-MAX_Z_SCORE, vmax=MAX_Z_SCORE, interpolation="none"
    )
