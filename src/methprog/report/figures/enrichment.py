"""Figures of enrichment in features, gene sets and motifs, and of differentially methylated regions (DMRs)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from methprog.report.figures import style
from methprog.report.figures.style import BLUE, GREY, LIGHT_GREY, MAX_HIGHLIGHTED_Q, VERMILION, add_reference_line
from methprog.report.formatting import format_count, format_number, format_p_statement, shorten_label, truncate_text
from methprog.report.layout import Row
from methprog.report.view import ResultView

MAX_SETS = 10
MAX_FEATURES = 40
MAX_PANELS = 12
MAX_SET_NAME_LENGTH = 60
FOLD_LIMITS = (1 / 32, 128)
FOLD_TICKS = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
NARROW_RANGE_FOLD_TICKS = tuple(sorted((*FOLD_TICKS, 0.8, 1.2, 1.5)))

TitledRows = list[tuple[str, pd.DataFrame]]  # shortened titles need not be unique


def draw_feature_enrichment(results: ResultView) -> Figure | None:
    """Draw the enrichment of the screen's hits in each genomic feature."""
    return _draw_features(results.get_rows("enrichment", kind="feature"))


def draw_dmr_feature_enrichment(results: ResultView) -> Figure | None:
    """Draw the enrichment of DMRs in each genomic feature."""
    return _draw_features(results.get_rows("dmr_enrichment", kind="feature"))


def draw_gene_set_enrichment(results: ResultView) -> Figure | None:
    """Draw the gene sets that are most enriched in hits, or in selected genes."""
    return _draw_top_sets(results.get_rows("enrichment", kind="gene set"))


def draw_dmr_gene_set_enrichment(results: ResultView) -> Figure | None:
    """Draw the gene sets that are most enriched in DMRs."""
    return _draw_top_sets(results.get_rows("dmr_enrichment", kind="gene set"))


def draw_motif_enrichment(results: ResultView) -> Figure | None:
    """Draw the most enriched transcription-factor motifs in each set of regions."""
    rows = results.get_rows("motifs")
    if rows.empty:
        return None
    labels = rows["factor"] + "  " + rows["consensus"].str.strip("n")
    return _draw_top_sets(rows.assign(collection="motifs", set=labels))


def draw_gsea(results: ResultView) -> Figure | None:
    """Draw the normalised enrichment scores of the strongest gene sets, by collection and cohort."""
    rows = results.get_rows("gsea")
    if rows.empty:
        return None
    titled_rows = [
        (f"{collection}: {shorten_label(cohort)}", gene_sets.head(MAX_SETS).sort_values("nes", ascending=False))
        for (collection, cohort), gene_sets in rows.groupby(["collection", "cohort"], sort=False)
    ]
    figure, panels = _create_stacked_panels(titled_rows)
    for axes, gene_sets in panels:
        _plot_bars(axes, gene_sets, gene_sets["nes"], null_value=0)
        axes.set_xlabel("Normalised enrichment score; above 0 is higher in high risk")
    return figure


def _draw_features(rows: pd.DataFrame) -> Figure | None:
    if rows.empty or rows["fold"].isna().all():
        return None
    titled_rows = []
    for region_set, features in rows.dropna(subset="fold").groupby("regions", sort=False):
        title = f"{region_set} ({format_count(features['size'].iloc[0])})"
        titled_rows.append((title, features.head(MAX_FEATURES).sort_values("fold", ascending=False)))
    return _draw_fold_enrichment(titled_rows)


def _draw_top_sets(rows: pd.DataFrame) -> Figure | None:
    if rows.empty or not (rows["observed"] > 0).any():
        return None
    groups = rows[rows["observed"] > 0].groupby(["regions", "collection"], sort=False)
    return _draw_fold_enrichment(
        [(f"{regions}: {shorten_label(collection)}", sets.head(MAX_SETS)) for (regions, collection), sets in groups]
    )


def _create_stacked_panels(titled_rows: TitledRows) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """Return a figure and its titled panels, each with its rows. A panel's height is proportional to their number."""
    titled_rows = titled_rows[:MAX_PANELS]
    heights = [len(rows) + 1 for _, rows in titled_rows]
    figure = style.create_figure(0.55 * len(heights) + 0.15 * sum(heights))
    all_axes = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    panels = []
    for axes, (title, rows) in zip(all_axes, titled_rows, strict=True):
        axes.set_title(title)
        panels.append((axes, rows))
    return figure, panels


def _draw_fold_enrichment(titled_rows: TitledRows) -> Figure:
    figure, panels = _create_stacked_panels(titled_rows)
    for axes, rows in panels:
        folds = rows["fold"].clip(*FOLD_LIMITS)
        _plot_bars(axes, rows, folds, null_value=1)
        axes.set(xlim=(min(folds.min() / 1.15, 0.75), max(folds.max() * 1.15, 1.3)), xlabel="Observed / expected")
        style.set_log_x_axis(axes, NARROW_RANGE_FOLD_TICKS if folds.between(0.4, 2.5).all() else FOLD_TICKS)
    return figure


def _plot_bars(axes: Axes, rows: pd.DataFrame, values: pd.Series, null_value: float) -> None:
    """Bars run from `null_value` to `values`. They are coloured if significant, and open if none was tested."""
    q_values = rows["q_value"].astype(float)
    bar_style: dict[str, Any]
    if q_values.isna().all():
        bar_style = {"fill": False, "edgecolor": GREY, "linewidth": 0.6}
    else:
        direction_colours = np.where(values > null_value, VERMILION, BLUE)
        bar_style = {"color": np.where(q_values < MAX_HIGHLIGHTED_Q, direction_colours, LIGHT_GREY)}
    axes.barh(np.arange(len(rows)), values - null_value, 0.7, null_value, **bar_style)
    add_reference_line(axes, x=null_value)
    labels = [truncate_text(set_name, MAX_SET_NAME_LENGTH) for set_name in rows["set"]]
    style.set_row_labels(axes, labels, [",  ".join(_iter_bar_annotations(row)) for row in rows.to_dict("records")])


def _iter_bar_annotations(row: Row) -> Iterator[str]:
    if "observed" in row:
        digits = 2 if row["expected"] < 1 else 1
        yield f"{format_count(row['observed'])} / {format_number(row['expected'], digits)}"
    if pd.notna(row["q_value"]):
        yield format_p_statement(row["q_value"], symbol="q")


def draw_dmrs(results: ResultView) -> Figure | None:
    """Draw each DMR's |z| against its difference in level, and the histogram of their sizes."""
    rows = results.get_rows("dmrs")
    if rows.empty:
        return None
    figure, (effect_axes, size_axes) = style.create_panels(2, 2, 2.5)
    size_bins = list(np.arange(rows["n_cpgs"].max() + 2) - 0.5)
    for direction, dmrs, colour in (
        ("hypermethylated", rows[rows["difference"] > 0], VERMILION),
        ("hypomethylated", rows[rows["difference"] < 0], BLUE),
    ):
        label = f"{direction} ({len(dmrs):,})"
        effect_axes.plot(
            dmrs["difference"], dmrs["z"].abs(), ".", color=colour, label=label, alpha=0.6, rasterized=True
        )
        size_axes.hist(dmrs["n_cpgs"], size_bins, histtype="step", color=colour)
    model_dmrs = rows[rows["in_model"]]
    effect_axes.plot(
        model_dmrs["difference"],
        model_dmrs["z"].abs(),
        "o",
        color="black",
        fillstyle="none",
        markeredgewidth=0.6,
        label="in the model",
    )
    add_reference_line(effect_axes, x=0)
    effect_axes.set(
        title="Differentially methylated regions", xlabel="Level in high risk less that in low", ylabel="|z|"
    )
    size_axes.set(title="Their size", xlabel="CpGs that differ", ylabel="Regions")
    for axis in (size_axes.xaxis, size_axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure
