"""Figures of differential expression, subtypes, further endpoints and random gene signatures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from methprog.report.figures import plots, style
from methprog.report.figures.style import BLUE, GREY, LIGHT_GREY, VERMILION, add_reference_line, create_panels
from methprog.report.formatting import format_population, shorten_label
from methprog.report.view import ResultView

MAX_PANELS = 12


def draw_differential_expression(results: ResultView) -> Figure | None:
    """Draw a volcano plot, and a heatmap of the genes of smallest p-value in the training samples."""
    differential = results.summary.differential
    if "differential" not in results or not differential:
        return None
    figure = style.create_figure(4.2)
    panels = figure.subplot_mosaic(
        [["volcano", "groups"], ["volcano", "heatmap"]], height_ratios=[1, 30], width_ratios=[2, 3]
    )
    _plot_volcano(panels["volcano"], results.get_rows("differential"), shorten_label(differential["contrast"]))
    heatmap = differential["heatmap"]
    is_in_group = np.array(heatmap["in_group"])
    sample_order = np.argsort(is_in_group, kind="stable")
    group_colours = ListedColormap([GREY, "black"])
    panels["groups"].imshow([is_in_group[sample_order]], aspect="auto", cmap=group_colours, interpolation="none")
    panels["groups"].set(title="Genes of least p; the first group named is black", xticks=[], yticks=[])
    z_scores = plots.compute_z_scores(np.array(heatmap["values"], float))
    image = plots.plot_z_scores(panels["heatmap"], z_scores[sample_order])
    panels["heatmap"].set_yticks(range(z_scores.shape[1]), map(shorten_label, heatmap["genes"]), size=5.5)
    panels["heatmap"].set(xlabel="Training samples", xticks=[])
    figure.colorbar(image, ax=panels["heatmap"], label="z-score", fraction=0.04)
    return figure


def _plot_volcano(axes: Axes, genes: pd.DataFrame, title: str) -> None:
    log_fold_changes = genes["log2_fold_change"]
    log_p_values = -np.log10(genes["p_value"].clip(lower=1e-300))
    for name, colour, mask in (
        ("other", LIGHT_GREY, ~genes["passes"]),
        ("lower", BLUE, genes["passes"] & (log_fold_changes < 0)),
        ("higher", VERMILION, genes["passes"] & (log_fold_changes > 0)),
    ):
        label = f"{name}: {mask.sum():,}"
        axes.plot(log_fold_changes[mask], log_p_values[mask], ".", color=colour, rasterized=True, label=label)
    axes.set(title=title, xlabel="log2 fold change", ylabel="−log10 p")
    axes.legend(loc="best")


def draw_subtype_consensus(results: ResultView) -> Figure | None:
    """Draw the cophenetic correlation of each NMF rank, and the consensus matrix of the chosen rank."""
    subtypes = results.summary.subtypes
    if not subtypes or "rank" not in subtypes:
        return None
    figure, (rank_axes, consensus_axes) = create_panels(2, 2, 2.6)
    ranks = list(map(int, subtypes["cophenetic"]))
    rank_axes.plot(ranks, list(subtypes["cophenetic"].values()), "o-", color=BLUE)
    add_reference_line(rank_axes, x=subtypes["rank"])
    rank_axes.set(title="Choice of rank", xlabel="Subtypes", ylabel="Cophenetic correlation", xticks=ranks)
    image = consensus_axes.imshow(subtypes["agreement"], cmap="Blues", vmin=0, vmax=1, interpolation="none")
    consensus_axes.set(title=f"Consensus of {subtypes['rank']} subtypes", xlabel="Training samples")
    consensus_axes.set(xticks=[], yticks=[])
    figure.colorbar(image, ax=consensus_axes, label="Share of runs together", fraction=0.05)
    return figure


def draw_subtype_survival(results: ResultView) -> Figure | None:
    """Draw survival by subtype, for each endpoint and population."""
    if "subtype_curves" not in results:
        return None
    subtype_names = sorted(set(results.get_rows("subtypes")["subtype"]))
    return _draw_endpoint_panels(results.get_rows("subtype_curves"), subtype_names)


def draw_endpoint_survival(results: ResultView) -> Figure | None:
    """Draw survival by risk group, for each further endpoint and population."""
    if "endpoint_curves" not in results:
        return None
    return _draw_endpoint_panels(results.get_rows("endpoint_curves"), style.RISK_GROUPS)


def _draw_endpoint_panels(curves: pd.DataFrame, group_order: Sequence[str]) -> Figure:
    curves_by_panel = list(curves.groupby(["endpoint", "cohort", "kind"], sort=False))[:MAX_PANELS]
    column_count = 2 if len(curves_by_panel) in (2, 4) else 3
    figure, panels = create_panels(len(curves_by_panel), column_count, 2.4 + 0.11 * len(group_order))
    for axes, ((endpoint, cohort, kind), panel_curves) in zip(panels, curves_by_panel, strict=True):
        title = f"{shorten_label(endpoint)}\n{format_population(str(cohort), str(kind))}"
        plots.plot_survival_curves(axes, panel_curves, title, group_order)
    return figure


def draw_random_signatures(results: ResultView) -> Figure | None:
    """Draw the C-indices of random gene signatures, with that of the score."""
    primary_result = results.summary.conclusion["primary_result"]
    if "random_signatures" not in results or not primary_result:
        return None
    figure, (axes,) = create_panels(1, 2, 2.0)
    axes.hist(results.get_rows("random_signatures")["c_index"].dropna(), 20, color=GREY, label="random genes")
    axes.axvline(primary_result["estimate"], color=VERMILION, label="our score")
    population = results.list_populations("random_signatures")[0]
    axes.set(title=format_population(*population), xlabel="C-index", ylabel="Signatures")
    axes.legend()
    return figure
