"""Figures of the score's discrimination, risk groups, calibration and net benefit."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from methprog.report.figures import plots, style
from methprog.report.figures.style import BLUE, GREY, VERMILION, add_reference_line, create_figure, create_panels
from methprog.report.formatting import (
    format_estimate,
    format_p_statement,
    format_population,
    format_years,
    shorten_label,
)
from methprog.report.view import PopulationKey, ResultView
from methprog.results import ALL_PATIENTS

MAX_SUMMARY_POPULATIONS = 7
MAX_POPULATIONS = 9
MAX_LABELLED_FEATURES = 45
COLOUR_BAR_LABELS = {"gene": "z-score", "pair": "First above second"}


def draw_summary(results: ResultView) -> Figure | None:
    """Draw the C-index of each population, and survival by risk group in the primary population."""
    populations = results.populations
    if not populations:
        return None
    if len(populations) > MAX_SUMMARY_POPULATIONS:
        populations = results.main_populations
    figure = create_figure(2.35)
    c_index_axes, survival_axes = figure.subplots(1, 2, width_ratios=[0.8, 1])
    rows = pd.DataFrame([results.get_metric(population, "c_index") for population in populations])
    labels = [format_population(*population).replace(", ", ",\n") for population in populations]
    colours = [style.KIND_COLOURS[population.kind] for population in populations]
    plots.plot_estimates(c_index_axes, rows, labels, colours, is_ratio=False)
    c_index_axes.set(title="C-index", xlabel="0.5 is chance", xlim=(np.nanmin([*rows["lower"], 0.5]) - 0.05, 1))
    _plot_risk_groups(survival_axes, results, results.primary_population or populations[0])
    return figure


def draw_roc_curves(results: ResultView) -> Figure | None:
    """Draw a panel for each population, with the time-dependent ROC curve at each horizon."""
    populations = results.list_populations("roc_curves")[-MAX_POPULATIONS:]
    if not populations:
        return None
    figure, panels = create_panels(len(populations), 3, 2.5)
    for axes, population in zip(panels, populations, strict=True):
        for series_index, years in enumerate(results.horizons.auc):
            curve = results.get_rows("roc_curves", population, horizon_years=years)
            label = f"{years:g} y: {format_estimate(results.get_metric(population, 'auc', years), brief=True)}"
            colour = style.get_series_colour(series_index)
            axes.plot(curve["false_positive"], curve["true_positive"], color=colour, label=label)
        add_reference_line(axes, diagonal=True)
        axes.set(title=format_population(*population), xlabel="1 − specificity", ylabel="Sensitivity")
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01))
        axes.legend(loc="lower right", fontsize=6)
    return figure


def draw_kaplan_meier(results: ResultView) -> Figure | None:
    """Draw survival by risk group in each population."""
    populations = results.populations[-MAX_POPULATIONS:]
    if not populations:
        return None
    figure, panels = create_panels(len(populations), 2, 2.5)
    for axes, population in zip(panels, populations, strict=True):
        _plot_risk_groups(axes, results, population)
    return figure


def _plot_risk_groups(axes: Axes, results: ResultView, population: PopulationKey) -> None:
    title = format_population(*population)
    plots.plot_survival_curves(axes, results.get_rows("survival_curves", population), title, style.RISK_GROUPS)
    subtitle = f"HR {format_estimate(results.get_metric(population, 'hazard_ratio'), brief=True)}"
    log_rank = results.get_metric(population, "log_rank")
    if log_rank and pd.notna(log_rank["p_value"]):
        subtitle += f"; log-rank {format_p_statement(log_rank['p_value'])}"
    axes.set_title(title, pad=14)
    axes.annotate(subtitle, (0, 1), (0, 4), "axes fraction", "offset points", size=6.5)


def draw_risk_plot(results: ResultView) -> Figure | None:
    """Draw each patient's score above their follow-up time, in order of score."""
    populations = _list_full_model_populations(results)
    if not populations:
        return None
    figure = create_figure(3.3)
    panels = figure.subplots(2, len(populations), sharex="col", sharey="row", squeeze=False, height_ratios=[1, 1.4])
    for (score_axes, time_axes), population in zip(panels.T, populations, strict=True):
        patients = results.get_rows("risk_order", population).reset_index(drop=True)
        for group, colour in style.RISK_GROUP_COLOURS.items():
            is_in_group = patients["high"] == (group == "high")
            score_axes.plot(patients["score"][is_in_group], ".", color=colour, label=group)
        time_axes.plot(patients["years"][patients["event"]], "o", color="black", markersize=2.5, label="event")
        time_axes.plot(
            patients["years"][~patients["event"]],
            "o",
            color=GREY,
            markerfacecolor="none",
            markersize=3,
            markeredgewidth=0.6,
            label="censored",
        )
        for axes in (score_axes, time_axes):
            add_reference_line(axes, x=(~patients["high"]).sum() - 0.5)
        score_axes.set_title(format_population(*population))
        time_axes.set_xlabel("Patients, by rising score")
    panels[0, 0].set_ylabel("Score")
    panels[1, 0].set_ylabel("Years of follow-up")
    for axes in panels[:, -1]:
        style.add_side_legend(axes)
    return figure


def draw_feature_heatmap(results: ResultView) -> Figure | None:
    """Draw the values of the model's features (rows, by coefficient) in each patient (columns, by score)."""
    model = results.summary.model
    populations = _list_full_model_populations(results)
    if not model or not populations:
        return None
    feature_names = results.get_rows("features").sort_values("weight", ascending=False)["name"]
    feature_count = len(feature_names)
    feature_values = results.get_rows("feature_levels").set_index("sample")[feature_names]
    figure = create_figure(1 + 0.13 * np.clip(feature_count, 6, MAX_LABELLED_FEATURES))
    panels = figure.subplots(2, len(populations), squeeze=False, height_ratios=[1, max(feature_count, 10)])
    group_colours = ListedColormap(list(style.RISK_GROUP_COLOURS.values()))
    for (group_axes, value_axes), population in zip(panels.T, populations, strict=True):
        patients = results.get_rows("risk_order", population)
        group_axes.imshow([patients["high"]], aspect="auto", cmap=group_colours, vmin=0, vmax=1, interpolation="none")
        group_axes.set(title=format_population(*population), xticks=[], yticks=[])
        image = _plot_feature_values(value_axes, feature_values.loc[patients["sample"]].to_numpy(float), model["type"])
        value_axes.set(xlabel="Patients, by rising score", yticks=[])
    panels[0, 0].set_yticks([0], ["low | high risk"])
    if feature_count <= MAX_LABELLED_FEATURES:
        panels[1, 0].set_yticks(range(feature_count), map(shorten_label, feature_names), size=6.5)
    label = COLOUR_BAR_LABELS.get(model["type"], "Methylation")
    figure.colorbar(image, ax=panels[1].tolist(), label=label, fraction=0.03)
    return figure


def _plot_feature_values(axes: Axes, values: np.ndarray, feature_type: str) -> AxesImage:
    if feature_type == "gene":
        return plots.plot_z_scores(axes, plots.compute_z_scores(values))
    colour_map = colormaps["cividis"].with_extremes(bad="white")
    return axes.imshow(values.T, aspect="auto", cmap=colour_map, vmin=0, vmax=1, interpolation="none")


def _list_full_model_populations(results: ResultView) -> list[PopulationKey]:
    """Return the main populations that one model scored, apparent first. Each fold has a different model."""
    scored_populations = results.list_populations("risk_order")
    return [
        population
        for population in reversed(results.main_populations)
        if population.kind != "cross_validated" and population in scored_populations
    ]


def draw_calibration(results: ResultView) -> Figure | None:
    """Draw observed against predicted risk in each out-of-sample population."""
    populations = [
        population for population in results.list_populations("calibration_curves") if population.cohort != ALL_PATIENTS
    ]
    if not populations:
        return None
    figure, panels = create_panels(len(populations), 2, 2.9)
    for axes, population in zip(panels, populations, strict=True):
        plots.plot_calibration(axes, results.get_rows("calibration_curves", population), format_population(*population))
    return figure


def draw_decision_curves(results: ResultView) -> Figure | None:
    """Draw net benefit against the risk threshold in the primary population, with a panel for each horizon."""
    population = results.primary_population
    rows = results.get_rows("decision_curves", population)
    if rows.empty or not population:
        return None
    reference_label = "all or none, by cohort" if rows["is_pooled"].any() else "treat all"
    figure, panels = create_panels(rows["horizon_years"].nunique(), 3, 2.3)
    for axes, (years, curve) in zip(panels, rows.groupby("horizon_years"), strict=True):
        axes.plot(curve["threshold"], curve["net_benefit"], color=BLUE, label="by the score")
        axes.plot(curve["threshold"], curve["treat_all"], color=VERMILION, linestyle=":", label=reference_label)
        axes.axhline(0, color="black", linewidth=0.7, label="treat none")
        y_max = np.nanmax([*curve["net_benefit"], *curve["treat_all"], 0.05]) * 1.1
        axes.set(title=format_years(years), xlabel="Risk threshold", ylabel="Net benefit", ylim=(-0.2 * y_max, y_max))
    panels[0].legend()
    figure.suptitle(format_population(*population), size=8)
    return figure
