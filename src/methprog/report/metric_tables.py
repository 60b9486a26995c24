"""Tables of the score's metrics, with a row for each metric and a column for each population."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from methprog.report.formatting import format_estimate, format_p_statement, format_population, format_years
from methprog.report.layout import TextTable
from methprog.report.view import PopulationKey, ResultView

HYPOTHESIS_TESTS = ("log_rank", "proportional_hazards")
CALIBRATION_LABELS = {
    "observed_over_expected": "Observed / expected",
    "brier": "Brier score",
    "brier_null": "Brier score with no model",
}


class MetricRow(NamedTuple):
    label: str
    metric: str
    horizon_years: float | None = None


def format_discrimination(results: ResultView) -> TextTable:
    """Format the C-indices, the AUC at each horizon and the hazard ratio per SD."""
    last_horizon = max(results.horizons.auc)
    metric_rows = [
        MetricRow("C-index", "c_index"),
        MetricRow("C-index within centres", "c_index_within_centre"),
        MetricRow("C-index within centres left out of training", "c_index_leave_centre_out"),
        MetricRow(f"Uno's C to {format_years(last_horizon)}", "uno_c_index", last_horizon),
        *(MetricRow(f"AUC at {format_years(years)}", "auc", years) for years in results.horizons.auc),
        MetricRow("Hazard ratio per SD", "hazard_ratio_per_sd"),
        MetricRow("Proportional hazards", "proportional_hazards"),
    ]
    return _format_metrics(results, metric_rows)


def format_risk_groups(results: ResultView) -> TextTable:
    """Format the comparison of the risk groups, and the survival of each."""
    last_horizon = max(results.horizons.auc)
    metric_rows = [MetricRow("Hazard ratio, high vs low", "hazard_ratio"), MetricRow("Log-rank", "log_rank")]
    for group in ("low", "high"):
        label = f"{group.capitalize()} risk"
        metric_rows += [
            MetricRow(f"{label}: patients", f"patients_{group}"),
            MetricRow(f"{label}: median, years", f"median_survival_{group}"),
            *(
                MetricRow(f"{label}: survival at {format_years(years)}", f"survival_{group}", years)
                for years in results.horizons.survival
            ),
            MetricRow(
                f"{label}: restricted mean survival to {format_years(last_horizon)}",
                f"mean_survival_{group}",
                last_horizon,
            ),
        ]
    metric_rows += [
        MetricRow("Mean years lost by high risk", "mean_survival_lost", last_horizon),
        MetricRow("Patients with no risk group (their fold has no model)", "patients_no_group"),
    ]
    return _format_metrics(results, metric_rows)


def format_calibration(results: ResultView) -> TextTable:
    """Format the calibration slope, and the observed / expected ratio and Brier scores at each horizon."""
    horizon_rows = [
        MetricRow(f"{label}, {format_years(years)}", metric, years)
        for metric, label in CALIBRATION_LABELS.items()
        for years in results.horizons.auc
    ]
    return _format_metrics(results, [MetricRow("Calibration slope", "calibration_slope"), *horizon_rows])


def _format_metrics(results: ResultView, metric_rows: Iterable[MetricRow]) -> TextTable:
    """A metric that no population has is omitted."""
    text_rows = []
    for metric_row in metric_rows:
        cells = [_format_metric(results, population, metric_row) for population in results.populations]
        if any(cells):
            text_rows.append([metric_row.label, *cells])
    return TextTable(["", *(format_population(*population) for population in results.populations)], text_rows)


def _format_metric(results: ResultView, population: PopulationKey, metric_row: MetricRow) -> str:
    metric = metric_row.metric
    row = results.get_metric(population, metric, metric_row.horizon_years)
    if row is None:
        return ""
    if metric in HYPOTHESIS_TESTS and pd.notna(row["estimate"]):
        return format_p_statement(row["p_value"]) if pd.notna(row["p_value"]) else "no valid p"
    if metric.startswith("patients"):
        return format_estimate(row, digits=0)
    return format_estimate(row, digits=3 if metric.startswith("brier") else 2)
