"""Figures of feature selection: the funnel, screen, forest and LASSO, and their null distributions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from methprog.config.steps import FilterStep, ScreenStep
from methprog.report.figures import plots, style
from methprog.report.figures.style import BLUE, GREY, LIGHT_GREY, SKY_BLUE, VERMILION, add_reference_line, create_panels
from methprog.report.formatting import HIT_LABELS, format_count, format_percentage, shorten_label
from methprog.report.view import ResultView

MAX_CHROMOSOME_LABELS = 30


def draw_funnel(results: ResultView) -> Figure | None:
    """Draw the number of features that pass each criterion of the recipe."""
    rows = results.get_rows("funnel")
    if rows.empty:
        return None
    figure, (axes,) = create_panels(1, 1, 0.5 + 0.22 * len(rows))
    bars = axes.barh(range(len(rows)), np.log10(rows["features"] + 1), color=BLUE)
    axes.bar_label(bars, [format_count(feature_count) for feature_count in rows["features"]], padding=3)
    axes.set_yticks(range(len(rows)), rows["step"] + ": " + rows["criterion"])
    axes.set(xticks=[], xlabel="Features left (bars on a log scale)", ylim=(len(rows) - 0.4, -0.6), xmargin=0.15)
    axes.spines["bottom"].set_visible(False)
    return figure


def draw_screen(results: ResultView) -> Figure | None:
    """Draw a Manhattan plot of the PMCs' C-indices, beside the histogram of those of all CpGs."""
    screen, recipe = results.summary.screen, results.summary.recipe
    if not screen or not recipe:
        return None
    figure = style.create_figure(2.6)
    genome_axes, histogram_axes = figure.subplots(1, 2, width_ratios=[6, 1], sharey=True)
    chromosome_lengths = pd.DataFrame(screen["chromosomes"]).set_index("chrom")["end"]
    offsets = chromosome_lengths.cumsum() - chromosome_lengths
    pmcs = pd.DataFrame(screen["points"])
    for chromosome_index, (chrom, offset) in enumerate(offsets.items()):
        points = pmcs[pmcs["chrom"] == chrom]
        colour = SKY_BLUE if chromosome_index % 2 else BLUE
        genome_axes.plot(offset + points["start"], points["c_index"], ".", color=colour, markersize=2, rasterized=True)
    features = results.get_rows("features")
    if len(features) and "chrom" in features:
        _mark_model_features(genome_axes, features, offsets)
    min_c = recipe.get_step(ScreenStep).min_c
    for threshold in (min_c, 1 - min_c):
        add_reference_line(genome_axes, y=threshold)
        add_reference_line(histogram_axes, y=threshold)
    _set_chromosome_ticks(genome_axes, chromosome_lengths, offsets)
    half_range = np.max(np.abs(pmcs["c_index"].to_numpy(float) - 0.5), initial=min_c - 0.45) + 0.04
    genome_axes.set(title="PMCs in discovery (apparent)", xlabel="Chromosome", ylabel="C-index")
    genome_axes.set(xlim=(0, chromosome_lengths.sum()), ylim=(0.5 - half_range, 0.5 + half_range))
    histogram = screen["histogram"]
    log_counts = np.log10(np.add(histogram["cpgs"], 1))
    histogram_axes.fill_betweenx(histogram["c_index"], log_counts, step="mid", color=GREY, linewidth=0)
    histogram_axes.set(title="All CpGs", xlabel="log10 count", xlim=(0, None))
    return figure


def _mark_model_features(axes: Axes, features: pd.DataFrame, offsets: pd.Series) -> None:
    axes.plot(
        features["chrom"].map(offsets) + features["start"],
        features.filter(like=", apparent)").iloc[:, 0],
        "D",
        color=VERMILION,
        markeredgecolor="white",
        markeredgewidth=0.4,
        markersize=4.5,
        label="in the model",
    )
    axes.legend(loc="center left")


def _set_chromosome_ticks(axes: Axes, lengths: pd.Series, offsets: pd.Series) -> None:
    """Only every second short chromosome is labelled, so that the labels do not overlap."""
    is_labelled = (lengths > 0.025 * lengths.sum()) | (np.arange(len(lengths)) % 2 == 1)
    chromosomes = lengths[is_labelled].index[:MAX_CHROMOSOME_LABELS]
    labels = [shorten_label(chrom.removeprefix("chr")) for chrom in chromosomes]
    axes.set_xticks((offsets + lengths / 2)[chromosomes], labels, size=6)


def draw_forest_tuning(results: ResultView) -> Figure | None:
    """Draw the forest's out-of-bag error for each mtry and node size, and the features' importances."""
    trials = results.get_rows("forest_tuning")
    fit, recipe = results.summary.fit, results.summary.recipe
    if trials.empty or not fit or not recipe:
        return None
    figure, (error_axes, importance_axes) = create_panels(2, 2, 2.3)
    for series_index, (node_size, node_size_trials) in enumerate(trials.groupby("node_size")):
        error_axes.plot(
            node_size_trials["mtry"],
            node_size_trials["error"],
            marker=style.get_series_marker(series_index),
            color=style.get_series_colour(series_index),
            label=f"node size {node_size}",
        )
    chosen_trial = trials[trials["chosen"]]
    error_axes.plot(
        "mtry", "error", "o", data=chosen_trial, markersize=9, markerfacecolor="none", color="black", label="chosen"
    )
    error_axes.set(title="Forest tuning", xlabel="Features tried at a split", ylabel="Out-of-bag error (1 − C)")
    error_axes.set_xticks(trials["mtry"].unique())
    error_axes.legend()
    importances = fit["importance"] or []
    importance_axes.plot(np.arange(len(importances)) + 1, importances, ".", color=BLUE)
    if filter_step := recipe.find_step(FilterStep):
        add_reference_line(importance_axes, y=filter_step.min_importance)
    importance_axes.set(title="Permutation importance", xlabel="Features, by rank", ylabel="Share of the largest")
    importance_axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def draw_lasso_path(results: ResultView) -> Figure | None:
    """Draw the LASSO's coefficients and its cross-validated deviance against the penalty."""
    fit = results.summary.fit
    if not fit or not (lasso := fit["lasso"]):
        return None
    figure, (path_axes, deviance_axes) = create_panels(2, 2, 2.3)
    log_penalties = np.log(lasso["penalty"])
    chosen_index = lasso["chosen"]
    for coefficients in np.array(lasso["path"]).T:
        colour = BLUE if coefficients[chosen_index] else LIGHT_GREY
        path_axes.plot(log_penalties, coefficients, color=colour, linewidth=0.8)
    path_axes.set(title="LASSO path", ylabel="Weight")
    deviance_axes.errorbar(
        log_penalties,
        lasso["deviance"],
        lasso["deviance_error"],
        fmt=".",
        color=VERMILION,
        ecolor=LIGHT_GREY,
        elinewidth=0.7,
    )
    deviance_axes.set(title="Choice of penalty", ylabel="Cross-validated deviance per event")
    for axes in (path_axes, deviance_axes):
        add_reference_line(axes, x=log_penalties[chosen_index])
        axes.set_xlabel("log penalty")
    return figure


def draw_permutations(results: ResultView) -> Figure | None:
    """Draw the null distribution of the number of hits of each type, with the observed number."""
    rows = results.get_rows("permutations")
    null_counts_by_type = results.summary.null_counts
    if rows.empty or not null_counts_by_type:
        return None
    figure, panels = create_panels(len(rows), 2, 2.0)
    for axes, hit_type, observed_count in zip(panels, rows["features"], rows["observed"], strict=True):
        null_counts = np.array(null_counts_by_type[hit_type])
        max_log_count = np.log10(max(null_counts.max(), observed_count, 9) + 1)
        axes.hist(np.log10(null_counts + 1), 40, range=(0, max_log_count * 1.04), color=GREY, label="shuffled outcomes")
        axes.axvline(np.log10(observed_count + 1), color=VERMILION, label="observed")
        ticks = np.array([0, *(10**exponent for exponent in range(int(max_log_count) + 1))])
        axes.set_xticks(np.log10(ticks + 1), map(format_count, ticks))
        axes.set(title=HIT_LABELS[hit_type], xlabel="Number found", ylabel="Permutations")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def draw_confirmation(results: ResultView) -> Figure | None:
    """Draw the proportion of hits that the other part of the patients confirms, for each split."""
    rows = results.get_rows("confirmation")
    if rows.empty:
        return None
    figure, (axes,) = create_panels(1, 1, 2.0)
    for series_index, (hit_type, splits) in enumerate(rows.groupby("features")):
        axes.plot(
            splits["split"],
            splits["share"],
            style.get_series_marker(series_index),
            color=style.get_series_colour(series_index),
            markersize=5,
            label=HIT_LABELS[str(hit_type)],
            clip_on=False,
        )
    axes.set_xticks(splits["split"], ["real" if split == 0 else str(split) for split in splits["split"]])
    axes.set(xlabel="Split of the patients", ylabel="Confirmed in the other part", ylim=(0, 1))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda fraction, _: format_percentage(fraction)))
    style.add_side_legend(axes)
    return figure


def draw_panel_curve(results: ResultView) -> Figure | None:
    """Draw the cross-validated C-index against the number of features in the panel."""
    rows = results.get_rows("panel_curve")
    if rows.empty:
        return None
    figure, (axes,) = create_panels(1, 2, 2.2)
    plots.plot_confidence_band(axes, rows, "features", BLUE)
    axes.plot(rows["features"], rows["estimate"], "o-", color=BLUE)
    add_reference_line(axes, y=0.5)
    style.set_log_x_axis(axes, list(rows["features"]))
    axes.set(xlabel="Features in the panel", ylabel="Cross-validated C-index")
    return figure
