"""Figures of the score with clinical variables, other scores, therapy and batches."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from methprog.report.figures import plots, style
from methprog.report.figures.style import BLUE, VERMILION, add_reference_line, create_panels
from methprog.report.formatting import format_population, shorten_label
from methprog.report.view import ResultView
from methprog.result_summary import ScoreByVariable

MAX_PANELS = 24
MAX_BOXPLOT_CATEGORIES = 15
MAX_COLOURED_CATEGORIES = 7
MIN_CATEGORY_PATIENTS = 3  # the label of a smaller category can be an id
MAX_HORIZONTAL_LABEL_CHARACTERS = 26


def draw_cox_models(results: ResultView) -> Figure | None:
    """Draw a forest plot of the hazard ratios of each Cox model in the primary population."""
    rows = results.get_rows("cox", results.primary_population)
    if rows.empty or rows["estimate"].isna().all():
        return None
    # A model with no estimate is omitted; the table gives the reason.
    rows = rows[rows["estimate"].notna().groupby(rows["model"]).transform("any")]
    models = rows.groupby("model", sort=False)
    figure = style.create_figure(0.7 * len(models) + 0.18 * len(rows))
    panels = figure.subplots(len(models), squeeze=False, height_ratios=models.size().to_numpy() + 1)[:, 0]
    for axes, (model, terms) in zip(panels, models, strict=True):
        labels = [shorten_label(f"{term.variable}: {term.contrast}".removesuffix(": ")) for term in terms.itertuples()]
        colours = np.where(terms["variable"].str.startswith("score ("), VERMILION, BLUE)
        plots.plot_estimates(axes, terms, labels, colours)
        axes.set(title=f"{str(model).capitalize()} Cox: {_format_primary_population(results)}", xlabel="Hazard ratio")
    return figure


def draw_subgroups(results: ResultView) -> Figure | None:
    """Draw a forest plot of the score's hazard ratio in each subgroup of the primary population."""
    rows = results.get_rows("subgroups", results.primary_population)
    if rows.empty:
        return None
    figure, (axes,) = create_panels(1, 1, 0.7 + 0.18 * len(rows))
    labels = [
        f"{shorten_label(f'{row.variable}: {row.level}')}  ({row.events}/{row.patients})" for row in rows.itertuples()
    ]
    plots.plot_estimates(axes, rows, labels)
    axes.set_title(f"Subgroups (events/patients): {_format_primary_population(results)}")
    axes.set_xlabel("Hazard ratio per SD of the score")
    return figure


def draw_subgroup_survival(results: ResultView) -> Figure | None:
    """Draw survival by risk group in each subgroup."""
    title = _format_primary_population(results)
    return _draw_survival_grid(results.get_rows("subgroup_curves"), title, ["variable", "level"], 4, style.RISK_GROUPS)


def draw_strata_survival(results: ResultView) -> Figure | None:
    """Draw survival by stratum of the score, and of each comparator."""
    return _draw_survival_grid(results.get_rows("strata_curves"), _format_primary_population(results), ["score"], 3)


def draw_therapy_survival(results: ResultView) -> Figure | None:
    """Draw survival from the landmark by therapy, in each stratum of each score."""
    landmark_months = results.summary.config.therapy.landmark_months
    title = f"{_format_primary_population(results)}; years from the {landmark_months:g}-month landmark"
    curves = results.get_rows("therapy_curves")
    return _draw_survival_grid(curves, title, ["score", "stratum"], 2, ["no therapy", "therapy"])


def _draw_survival_grid(
    curves: pd.DataFrame, title: str, panel_keys: list[str], column_count: int, group_order: Sequence[str] | None = None
) -> Figure | None:
    if curves.empty:
        return None
    curves_by_panel = list(curves.groupby(panel_keys, sort=False))[:MAX_PANELS]
    figure, panels = create_panels(len(curves_by_panel), column_count, 2.0 if group_order else 2.6)
    for axes, (labels, panel_curves) in zip(panels, curves_by_panel, strict=True):
        plots.plot_survival_curves(axes, panel_curves, shorten_label(": ".join(map(str, labels))), group_order)
    figure.suptitle(title, size=8)
    return figure


def draw_auc_over_time(results: ResultView) -> Figure | None:
    """Draw the time-dependent AUC of the score and of each comparator in the primary population."""
    rows = results.get_rows("metrics", results.primary_population, metric="auc")
    if rows.empty or not results.primary_population:
        return None
    figure, (axes,) = create_panels(1, 1, 2.4)
    for series_index, (score_name, aucs) in enumerate(rows.groupby("score", sort=False)):
        colour = style.get_series_colour(series_index)
        marker = style.get_series_marker(series_index)
        axes.plot(aucs["horizon_years"], aucs["estimate"], color=colour, marker=marker, label=shorten_label(score_name))
        if series_index == 0:
            plots.plot_confidence_band(axes, aucs, "horizon_years", colour)
    add_reference_line(axes, y=0.5)
    axes.set(title=_format_primary_population(results), xlabel="Years", ylabel="Time-dependent AUC", ylim=(None, 1))
    style.add_side_legend(axes)
    return figure


def draw_score_by_variable(results: ResultView) -> Figure | None:
    """Draw the score against each clinical variable."""
    return _draw_score_grid(results.summary.clinical_values)


def draw_score_by_mutation(results: ResultView) -> Figure | None:
    """Draw the score by the mutation status of each gene."""
    return _draw_score_grid(results.summary.mutation_values)


def draw_score_by_batch(results: ResultView) -> Figure | None:
    """Draw the score against each potential confounder, such as centre and depth."""
    return _draw_score_grid(results.summary.batch_values)


def _draw_score_grid(plot_data: ScoreByVariable | None) -> Figure | None:
    if not plot_data or not plot_data["variables"]:
        return None
    variables = list(plot_data["variables"].items())[:MAX_PANELS]
    scores = pd.Series(plot_data["score"])
    figure, panels = create_panels(len(variables), 3, 2.0)
    for axes, (variable, column) in zip(panels, variables, strict=True):
        values = pd.Series(column)
        axes.set_xlabel(shorten_label(variable))
        if values.dtype.kind == "f":
            axes.plot(values, scores, ".", color=BLUE, alpha=0.6)
        elif categories := sorted(_select_common_categories(values, MAX_BOXPLOT_CATEGORIES)):
            _plot_boxes(axes, {category: scores[values == category] for category in categories})
        else:
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, f"no category has {MIN_CATEGORY_PATIENTS} patients", ha="center")
            continue
        axes.set_ylabel("Score, centred by cohort" if plot_data["is_cohort_centred"] else "Score")
    figure.suptitle(format_population(plot_data["cohort"], plot_data["kind"]), size=8)
    return figure


def _plot_boxes(axes: Axes, scores_by_category: Mapping[str, pd.Series]) -> None:
    axes.boxplot(
        list(scores_by_category.values()), widths=0.6, medianprops={"color": VERMILION}, flierprops={"markersize": 2}
    )
    labels = [shorten_label(category)[:18] for category in scores_by_category]
    if sum(map(len, scores_by_category)) > MAX_HORIZONTAL_LABEL_CHARACTERS:
        axes.set_xticklabels(labels, rotation=45, ha="right")
    else:
        axes.set_xticklabels(labels)


def _select_common_categories(values: pd.Series, max_count: int) -> pd.Index:
    counts = values.value_counts()
    return counts.index[counts >= MIN_CATEGORY_PATIENTS][:max_count]


def draw_components(results: ResultView) -> Figure | None:
    """Draw the first two principal components, coloured by cohort and, if it has more levels, by centre."""
    rows = results.get_rows("components")
    components = results.summary.components
    if not components or "PC2" not in rows:
        return None
    colour_columns = ["cohort", "centre"] if rows["centre"].nunique() > rows["cohort"].nunique() else ["cohort"]
    figure, panels = create_panels(len(colour_columns), len(colour_columns), 2.8)
    first_fraction, second_fraction = components["variance_fractions"][:2]
    for axes, column in zip(panels, colour_columns, strict=True):
        categories = _select_common_categories(rows[column], MAX_COLOURED_CATEGORIES)
        for series_index, category in enumerate(categories):
            axes.plot(
                "PC1",
                "PC2",
                style.get_series_marker(series_index),
                data=rows[rows[column] == category],
                color=style.get_series_colour(series_index),
                markersize=2.5,
                alpha=0.75,
                label=shorten_label(category),
            )
        other_rows = rows[~rows[column].isin(categories)]
        if len(other_rows):
            axes.plot(other_rows["PC1"], other_rows["PC2"], ".", color="#CCCCCC", zorder=0, label="others")
        axes.set(title=f"By {column}", xlabel=f"PC1 ({first_fraction:.0%})", ylabel=f"PC2 ({second_fraction:.0%})")
        style.add_side_legend(axes)
    return figure


def _format_primary_population(results: ResultView) -> str:
    population = results.primary_population
    return format_population(*population) if population else ""
