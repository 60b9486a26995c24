"""Locus plots: each risk group's methylation around the model's regions, above the genes and tracks there."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from methprog.report.figures.style import GREEN, ORANGE, RISK_GROUP_COLOURS, create_panels
from methprog.report.formatting import format_number, shorten_label
from methprog.report.layout import Row
from methprog.report.view import ResultView

# (relative height, colour) of the intervals in an annotation row
GENE_PART_STYLES = {"promoter": (0.5, ORANGE), "gene body": (0.1, "black"), "exon": (0.5, "black")}
TRACK_STYLE = (0.4, GREEN)
ANNOTATION_LEGEND_COLOURS = {"promoter": ORANGE, "gene": "black", "track": GREEN}
REGION_COLOUR = "#E8E8E8"
ANNOTATION_ROW_HEIGHT = 0.2  # in units of methylation level
MAX_GENES = 3
MAX_TRACKS = 4


def draw_loci(results: ResultView) -> Figure | None:
    """Draw a panel for each region in the loci table."""
    if "loci" not in results:
        return None
    regions = results.get_rows("loci").to_dict("records")
    annotations_by_region = [
        list(_iter_annotation_rows(results.get_rows("locus_features", locus=region["name"]))) for region in regions
    ]
    annotation_height = ANNOTATION_ROW_HEIGHT * max(map(len, annotations_by_region))
    legend_height = 0.3 if len(regions) <= 3 else 0
    figure, panels = create_panels(len(regions), 3, 1.55 + 0.8 * annotation_height + legend_height)
    for axes, region, annotation_rows in zip(panels, regions, annotations_by_region, strict=True):
        _plot_levels(axes, region, results.get_rows("locus_levels", locus=region["name"]))
        axes.set_ylim(-0.05 - annotation_height, 1.03)
        for row_index, (label, intervals) in enumerate(annotation_rows):
            y_centre = -0.02 - ANNOTATION_ROW_HEIGHT * (row_index + 0.75)
            _plot_annotation_row(axes, label, intervals, y_centre, region["start"])
    handles: list[Any] = [
        Line2D([], [], color=colour, label=f"{group} risk") for group, colour in RISK_GROUP_COLOURS.items()
    ]
    handles.append(Patch(color=REGION_COLOUR, label="region"))
    if annotation_height:
        handles += [Patch(color=colour, label=label) for label, colour in ANNOTATION_LEGEND_COLOURS.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), columnspacing=1)
    return figure


def _plot_levels(axes: Axes, region: Row, levels: pd.DataFrame) -> None:
    origin = region["start"]
    axes.axvspan(0, region["end"] - origin, color=REGION_COLOUR, zorder=0)
    if len(levels):
        for group, colour in RISK_GROUP_COLOURS.items():
            cpgs = levels.dropna(subset=group)
            axes.plot(cpgs["position"] - origin, cpgs[group], ".-", color=colour, linewidth=0.6, markersize=2.5)
    axes.set_title(f"{shorten_label(region['name'])}\nweight {format_number(region['weight'], 3)}", size=7)
    axes.set(xlim=(region["window_start"] - origin, region["window_end"] - origin), yticks=[0, 0.5, 1])
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.spines["left"].set_bounds(0, 1)
    axes.set(xlabel="Bases from the region's start", ylabel="Mean level")


def _iter_annotation_rows(features: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the label and intervals of each gene, protein-coding genes first, and then of each track."""
    if features.empty:
        return
    gene_parts = features[(features["collection"] == "genes") & features["set"].isin(list(GENE_PART_STYLES))]
    genes = gene_parts.sort_values("is_coding", ascending=False, kind="stable").groupby("label", sort=False)
    for gene_name, intervals in list(genes)[:MAX_GENES]:
        yield f"{gene_name} {'→' if intervals['strand'].iloc[0] == '+' else '←'}", intervals
    tracks = features[features["collection"] == "tracks"].groupby("set", sort=False)
    for track_name, intervals in list(tracks)[:MAX_TRACKS]:
        yield str(track_name), intervals


def _plot_annotation_row(axes: Axes, label: str, intervals: pd.DataFrame, y_centre: float, origin: int) -> None:
    for (collection, set_name), rows in intervals.groupby(["collection", "set"], sort=False):
        relative_height, colour = GENE_PART_STYLES[str(set_name)] if collection == "genes" else TRACK_STYLE
        x_ranges = list(zip(rows["start"] - origin, rows["end"] - rows["start"], strict=True))
        height = 0.6 * ANNOTATION_ROW_HEIGHT * relative_height
        z_order = 2 if colour == "black" else 1  # exons are drawn over a promoter
        axes.broken_barh(x_ranges, (y_centre - height / 2, height), color=colour, linewidth=0.2, zorder=z_order)
    label_y = y_centre + 0.17 * ANNOTATION_ROW_HEIGHT
    axes.text(0.01, label_y, shorten_label(label), transform=axes.get_yaxis_transform(), size=5.5, va="bottom")
