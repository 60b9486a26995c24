"""Layouts of the result tables that the page shows row by row, and of its cross-tabulations."""

from functools import partial

from methprog.report.formatting import (
    HIT_LABELS,
    format_count,
    format_estimate,
    format_number,
    format_p_value,
    format_percentage,
    format_population,
    format_years,
)
from methprog.report.layout import P_VALUE_COLUMN, CellSpec, Layout, Row, TextTable, format_table
from methprog.report.view import PopulationKey, ResultView

METRIC_LABELS = {"c_index": "C-index", "hazard_ratio": "Hazard ratio, high vs low", "log_rank": "Log-rank χ²"}
ADDED_VALUE_LABELS = {
    "likelihood_ratio": "likelihood ratio χ², refitted here",
    "c_index_gain": "gain in C, frozen in discovery",
}
C_INDEX_COLUMN_PREFIX = "c_index ("


def _format_size(row: Row) -> str:
    return f"{format_count(row.get('events'))} / {format_count(row.get('patients'))}"


def _format_metric_label(row: Row) -> str:
    return METRIC_LABELS.get(row["metric"]) or f"AUC, {format_years(row['horizon_years'])}"


def _format_recipe_name(row: Row) -> str:
    return f"{row['recipe']} (chosen)" if row["chosen"] else row["recipe"]


def _format_recipe_difference(row: Row) -> str:
    if row["chosen"]:
        return ""
    return format_estimate({key: row[f"difference_{key}"] for key in ("estimate", "lower", "upper")}, brief=True)


SIZE_COLUMN: Layout = {"Events / patients": _format_size}
POPULATION_COLUMN: Layout = {"Patients": lambda row: format_population(row["cohort"], row["kind"])}
ASSOCIATION_COLUMNS: Layout = {"Variable": "variable", "Measure": "measure", "Value": format_estimate, **P_VALUE_COLUMN}
# By the name of the result table.
LAYOUTS: dict[str, Layout] = {
    "patient_flow": {
        "Cohort": "cohort",
        "Listed": "listed",
        "Not eligible": "excluded_clinical",
        "Failed QC": "excluded_qc",
        "Not scored": "excluded_scoring",
        "Samples": "samples",
        "Patients": "patients",
        "Events": "events",
        "Analysed, but not trained on": "excluded_training",
    },
    "usage": {
        "Rule": "rule",
        "Jobs": "jobs",
        "Seconds in all": ("seconds", format_count),
        "Longest job, s": ("longest", format_count),
        "Peak memory, MB": ("mb", format_count),
    },
    "folds": {"Fit": "fit", "Held out": "held_out", "Features": "features", "Why there is no model": "note"},
    "permutations": {
        "Hits": ("features", HIT_LABELS.__getitem__),
        "Observed": ("observed", format_count),
        "Mean by chance": ("null_mean", partial(format_number, digits=1)),
        "95th percentile": ("null_95th", format_count),
        "False discovery rate": ("false_discovery_rate", format_percentage),
        **P_VALUE_COLUMN,
    },
    "cox": {
        "Model": "model",
        "Variable": "variable",
        "Contrast": "contrast",
        **SIZE_COLUMN,
        "Hazard ratio": format_estimate,
        **P_VALUE_COLUMN,
    },
    "subgroups": {
        "Variable": "variable",
        "Subgroup": "level",
        **SIZE_COLUMN,
        "C-index": ("c_index", format_number),
        "Hazard ratio per SD": format_estimate,
        **P_VALUE_COLUMN,
        "Interaction p": ("interaction_p_value", format_p_value),
    },
    "added_value": {
        **POPULATION_COLUMN,
        "Measure": ("metric", ADDED_VALUE_LABELS.__getitem__),
        "Value": partial(format_estimate, digits=3),
        **P_VALUE_COLUMN,
    },
    "associations": ASSOCIATION_COLUMNS,
    "batch_associations": ASSOCIATION_COLUMNS,
    "component_associations": {"Component": "component", **ASSOCIATION_COLUMNS},
    "comparator_notes": {
        "Comparator": "score",
        "Grønnesby-Borgan χ² in discovery, or why it is missing": format_estimate,
        **P_VALUE_COLUMN,
    },
    "comparisons": {
        "Against": "comparator",
        "Measure": _format_metric_label,
        **SIZE_COLUMN,
        "Ours": ("signature_value", format_number),
        "Theirs": ("comparator_value", format_number),
        "Difference": format_estimate,
        **P_VALUE_COLUMN,
    },
    "strata": {
        "Score": "score",
        "Contrast": "contrast",
        **SIZE_COLUMN,
        "Hazard ratio, or log-rank χ²": format_estimate,
        **P_VALUE_COLUMN,
    },
    "therapy": {
        "Score": "score",
        "Analysis": "analysis",
        "Stratum": "stratum",
        "Treated": "treated",
        **SIZE_COLUMN,
        "Hazard ratio": format_estimate,
        **P_VALUE_COLUMN,
    },
    "recipes": {
        "Recipe": _format_recipe_name,
        "Features": ("features", format_count),
        "Cross-validated C": format_estimate,
        "Against the chosen": _format_recipe_difference,
    },
    "blend": {
        "Power of a feature's SD": "spread_power",
        "Power of its z": "association_power",
        "Gain in log likelihood, out of fold": ("gain", partial(format_number, digits=1)),
        "Share of the score": ("share", format_percentage),
    },
    "endpoints": {
        "Endpoint": "endpoint",
        **POPULATION_COLUMN,
        **SIZE_COLUMN,
        "Measure": _format_metric_label,
        "Value": format_estimate,
        **P_VALUE_COLUMN,
    },
    "subtype_survival": {
        "Endpoint": "endpoint",
        **POPULATION_COLUMN,
        **SIZE_COLUMN,
        "Log-rank χ²": format_estimate,
        **P_VALUE_COLUMN,
    },
    "risk_group_associations": {
        "Variable": "variable",
        "Level": "level",
        "Low risk": ("low", "{:.4g}".format),
        "High risk": ("high", "{:.4g}".format),
        "Test": "test",
        **P_VALUE_COLUMN,
        "p for the score, by ranks": ("score_p_value", format_p_value),
    },
}


def format_result_table(results: ResultView, table_name: str, population: PopulationKey | None = None) -> TextTable:
    """Format the rows of `population`, or all rows, of a table that has an entry in LAYOUTS."""
    return format_table(results.get_rows(table_name, population), LAYOUTS[table_name])


def format_patient_flow(results: ResultView) -> TextTable:
    """Format the patient flow, with the column of training exclusions only if there are any."""
    rows = results.get_rows("patient_flow")
    layout = {
        heading: column
        for heading, column in LAYOUTS["patient_flow"].items()
        if column != "excluded_training" or rows["excluded_training"].any()
    }
    return format_table(rows, layout)


def format_subtype_overlap(results: ResultView) -> TextTable:
    """Cross-tabulate the patients by their known subtype (rows) and their inferred subtype (columns)."""
    counts = results.get_rows("subtype_overlap").pivot(index="known", columns="subtype", values="patients")
    return TextTable(["", *counts], [[str(label), *map(format_count, row)] for label, row in counts.iterrows()])


def format_features(results: ResultView) -> TextTable:
    """Format the model's features, with the C-index of each feature alone in each population."""
    rows = results.get_rows("features")
    name_heading = "Feature (1-based)" if results.summary.has_coordinates else "Feature"
    layout: dict[str, CellSpec] = {name_heading: "name"}
    if "n_cpgs" in rows:
        layout["CpGs"] = "n_cpgs"
    layout["Weight"] = ("weight", "{:.3g}".format)
    layout["Chosen in folds"] = ("selection_frequency", format_percentage)
    for column in rows.filter(like=C_INDEX_COLUMN_PREFIX).columns:
        population_label = column.removeprefix(C_INDEX_COLUMN_PREFIX).removesuffix(")")
        layout[f"C, {population_label}"] = (column, format_number)
    return format_table(rows, layout)


def format_baseline(results: ResultView) -> TextTable:
    """Format the baseline characteristics, with a row for each level of a variable and a column for each cohort."""
    rows = results.get_rows("baseline")
    cohorts = list(rows["cohort"].unique())
    text_rows = []
    for variable, variable_rows in rows.groupby("variable", sort=False):
        for level_index, (level, level_rows) in enumerate(variable_rows.groupby("level", sort=False)):
            values = dict(zip(level_rows["cohort"], level_rows["value"], strict=True))
            variable_cell = str(variable) if level_index == 0 else ""
            p_value_cell = format_p_value(level_rows["p_value"].iloc[0]) if level_index == 0 and level else ""
            text_rows.append([variable_cell, level, *(values.get(cohort, "") for cohort in cohorts), p_value_cell])
    if any(row[-1] for row in text_rows):
        return TextTable(["Variable", "", *cohorts, "p"], text_rows)
    # There is no p-value with one cohort, or without covariates.
    return TextTable(["Variable", "", *cohorts], [row[:-1] for row in text_rows])
