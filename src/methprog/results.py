"""The result tables of a run, checked against their schemas, and its summary."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import pandas as pd

from methprog.io.files import read_json, write_json
from methprog.result_schemas import TABLE_SCHEMAS
from methprog.result_schemas.base import TableSchema
from methprog.result_summary import BiologySummary, Summary

POOLED_DISCOVERY = "discovery (pooled)"
POOLED_VALIDATION = "validation (pooled)"
ALL_PATIENTS = "all patients"
POOLS = frozenset((POOLED_DISCOVERY, POOLED_VALIDATION, ALL_PATIENTS))
MAIN_TABLES = ("scores", "metrics", "funnel", "exclusions", "qc")  # the declared outputs of the validate rule

Row = dict[str, Any]


@dataclass
class TableSet:
    """`tables` holds, by name, the tables that apply to a run. Only these are written as files."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict, kw_only=True)

    def __getitem__(self, key: str | TableSchema) -> pd.DataFrame:
        """Return the table of a name or schema. One that does not apply has its columns and no rows."""
        schema = TABLE_SCHEMAS[key] if isinstance(key, str) else key
        return self.tables[schema.name] if schema.name in self.tables else schema.create_empty_table()

    def add_rows(self, schema: TableSchema, rows: Iterable[Row]) -> None:
        """Append `rows`, or raise SchemaError. Columns are in order of first appearance, and no rows add no table."""
        rows = list(rows)
        if not rows:
            return
        for names in set(map(frozenset, rows)):
            schema.require_columns(names)
        table = pd.DataFrame(rows)
        schema.check_table(table)
        if schema.name in self.tables:
            table = pd.concat([self.tables[schema.name], table], ignore_index=True)
        self.tables[schema.name] = table

    def set_table(self, schema: TableSchema, table: pd.DataFrame) -> None:
        """Store `table` unchanged, even if it has no rows, or raise SchemaError."""
        schema.check_table(table)
        self.tables[schema.name] = table


@dataclass
class BiologyResultSet(TableSet):
    """The results of the biology jobs, which `ResultSet.merge_biology` adds to the others."""

    summary: BiologySummary = field(default_factory=BiologySummary)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Read the work file that `write_file` wrote."""
        summary, tables = _read_work_file(path)
        return cls(BiologySummary(**summary), tables=tables)

    def write_file(self, path: Path) -> None:
        """Write the summary and tables to the JSON work file `path`."""
        _write_work_file(path, _get_set_fields(self.summary), self.tables)

    def merge_summary(self, summary: BiologySummary) -> None:
        """Copy the fields of `summary` that are not None."""
        _copy_set_fields(summary, self.summary)


@dataclass
class ResultSet(TableSet):
    """Everything that the result files and the report are made from."""

    summary: Summary

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Read the work file that `write_file` wrote."""
        # Imported here, so that a module that needs only the constants above does not load pydantic.
        from methprog.config.steps import Recipe
        from methprog.config.types import ProjectConfig

        summary, tables = _read_work_file(path)
        summary["config"] = ProjectConfig.model_validate(summary["config"])
        if "recipe" in summary:
            summary["recipe"] = Recipe.model_validate(summary["recipe"])
        return cls(Summary(**summary), tables=tables)

    def write_file(self, path: Path) -> None:
        """Write the summary and tables to the JSON work file `path`."""
        summary = _get_set_fields(self.summary) | {"config": self.summary.config.to_dict()}
        if self.summary.recipe is not None:
            summary["recipe"] = self.summary.recipe.to_dict()
        _write_work_file(path, summary, self.tables)

    def merge_biology(self, biology: BiologyResultSet) -> None:
        """Add the tables and summary fields of `biology`."""
        self.tables |= biology.tables
        _copy_set_fields(biology.summary, self.summary)


def _get_set_fields(summary: BiologySummary) -> dict[str, Any]:
    values = {summary_field.name: getattr(summary, summary_field.name) for summary_field in fields(summary)}
    return {name: value for name, value in values.items() if value is not None}


def _copy_set_fields(source: BiologySummary, target: BiologySummary) -> None:
    for name, value in _get_set_fields(source).items():
        setattr(target, name, value)


def _write_work_file(path: Path, summary: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    write_json(path, {"summary": summary, "tables": {name: table.to_dict("list") for name, table in tables.items()}})


def _read_work_file(path: Path) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    content = read_json(path)
    return content["summary"], {name: pd.DataFrame(columns) for name, columns in content["tables"].items()}
