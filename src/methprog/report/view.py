"""Read-only queries on a result set, for the figures, table layouts and templates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from methprog.config.clinical_types import HorizonsConfig
from methprog.result_summary import Summary
from methprog.results import ResultSet


class PopulationKey(NamedTuple):
    """The `cohort` and `kind` columns that identify a population in a result table."""

    cohort: str
    kind: str


@dataclass(frozen=True)
class ResultView:
    result_set: ResultSet

    def __contains__(self, table_name: str) -> bool:
        """Return whether the table has any rows."""
        return not self.result_set[table_name].empty

    @property
    def summary(self) -> Summary:
        return self.result_set.summary

    @property
    def horizons(self) -> HorizonsConfig:
        return self.summary.config.horizons

    @property
    def populations(self) -> list[PopulationKey]:
        """External first, then cross-validated, then apparent."""
        return [PopulationKey(cohort, kind) for cohort, kind in self.summary.populations]

    @property
    def primary_population(self) -> PopulationKey | None:
        """The population of the primary result, or None if no score is out of sample."""
        primary_result = self.summary.conclusion["primary_result"]
        return PopulationKey(primary_result["cohort"], primary_result["kind"]) if primary_result else None

    @property
    def main_populations(self) -> list[PopulationKey]:
        """The first population of each kind, which is the pooled one if the kind has several cohorts."""
        first_by_kind: dict[str, PopulationKey] = {}
        for population in self.populations:
            first_by_kind.setdefault(population.kind, population)
        return list(first_by_kind.values())

    def get_rows(self, table_name: str, population: PopulationKey | None = None, **column_values: Any) -> pd.DataFrame:
        """Return the rows of a table that belong to `population`, if it is given, and match all `column_values`."""
        rows = self.result_set[table_name]
        if population:
            column_values |= {"cohort": population.cohort, "kind": population.kind}
        for column, value in column_values.items():
            rows = rows[rows[column] == value]
        return rows

    def list_populations(self, table_name: str) -> list[PopulationKey]:
        """Return the populations that have rows in a table, in order of first appearance."""
        rows = self.result_set[table_name]
        return list(dict.fromkeys(map(PopulationKey, rows["cohort"], rows["kind"])))

    def get_metric(
        self, population: PopulationKey, metric: str, horizon_years: float | None = None, score: str = "signature"
    ) -> dict[str, Any] | None:
        """Return the matching row of the metrics table, or None if there is none."""
        return self._metric_rows.get((*population, score, metric, horizon_years))

    @cached_property
    def _metric_rows(self) -> dict[tuple, dict[str, Any]]:
        rows_by_key: dict[tuple, Any] = {}
        for row in self.get_rows("metrics").to_dict("records"):
            horizon_years = None if pd.isna(row["horizon_years"]) else row["horizon_years"]
            rows_by_key[row["cohort"], row["kind"], row["score"], row["metric"], horizon_years] = row
        return rows_by_key
