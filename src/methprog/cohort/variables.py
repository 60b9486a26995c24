"""Clinical columns by name, continuous or categorical, across the tables of all cohorts."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import pandas as pd

from methprog.cohort.formulas import evaluate_formula
from methprog.cohort.plausibility import describe_implausible_values
from methprog.errors import NotEstimableError, raise_problems
from methprog.io.sheets import Sheet, is_missing, normalise_column_name, unify_spelling

USUAL_COVARIATES = ("age", "sex", "stage", "grade")
NUMBER_PATTERN = r"[-+\u2212]?[\d.,]*\d(?:[eE][-+]?\d+)?"


class VariableSettings(Protocol):
    """The top-level keys that define clinical variables, in a project's config or a job's."""

    @property
    def categorical(self) -> list[str]: ...
    @property
    def derived(self) -> dict[str, str]: ...
    @property
    def covariates(self) -> list[str] | None: ...
    @property
    def valid_values(self) -> dict[str, list[float]]: ...


class ClinicalVariables:
    """Each column is indexed by sample, and holds floats or labels."""

    def __init__(self, sheets: Sequence[Sheet], config: VariableSettings) -> None:
        self._sheets = sheets
        self._config = config
        self._categorical = set(map(normalise_column_name, config.categorical))
        self._columns: dict[str, pd.Series | NotEstimableError] = {}
        self.index = pd.Index(pd.concat(sheet.cells["sample"] for sheet in sheets))
        for name, formula in config.derived.items():
            key = normalise_column_name(name)
            try:
                self._columns[key] = self.evaluate_expression(formula).rename(key)
            except NotEstimableError as error:
                self._columns[key] = error

    def __contains__(self, name: str) -> bool:
        key = normalise_column_name(name)
        return key in self._columns or any(key in sheet.cells for sheet in self._sheets)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*(name for sheet in self._sheets for name in sheet.cells), *self._columns]))

    def __getitem__(self, name: str) -> pd.Series:
        key = normalise_column_name(name)
        if key not in self:
            raise NotEstimableError(f"the clinical table has no column {key!r}")
        if key not in self._columns:
            self._columns[key] = self._read_column(key).rename(key)
        column = self._columns[key]
        if isinstance(column, NotEstimableError):
            raise column
        return column

    @property
    def covariates(self) -> list[str]:
        if self._config.covariates is not None:
            return self._config.covariates
        return [name for name in USUAL_COVARIATES if name in self]

    def evaluate_expression(self, formula: str) -> pd.Series:
        """Return the value of `formula` for each sample."""
        return evaluate_formula(formula, self.__getitem__, self.index)

    def is_categorical(self, name: str) -> bool:
        """Return whether column `name` holds text, has at most two values, or is declared categorical."""
        return (
            self[name].dtype.kind != "f"
            or self[name].nunique() <= 2
            or normalise_column_name(name) in self._categorical
        )

    def get_categories(self, name: str) -> pd.Series:
        """Return column `name` as text labels."""
        column = self[name]
        return column.map("{:g}".format, na_action="ignore").astype(str) if column.dtype.kind == "f" else column

    def _read_column(self, key: str) -> pd.Series:
        sheets = [sheet for sheet in self._sheets if key in sheet.cells]
        cells = pd.concat(sheet.get_column(key).set_axis(sheet.cells["sample"]) for sheet in sheets)
        present_cells = cells[~is_missing(cells)]
        # A mostly numeric column is numeric, so that a stray "<5" is an error and not a category.
        if key not in self._categorical and present_cells.str.fullmatch(NUMBER_PATTERN).mean() > 0.5:
            values = pd.concat([sheet.parse_numbers(key) for sheet in sheets], keys=range(len(sheets)))
            raise_problems(self._find_value_problems(key, values, sheets))
            return values.set_axis(cells.index).reindex(self.index)
        return unify_spelling(present_cells).str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True).reindex(self.index)

    def _find_value_problems(self, key: str, values: pd.Series, sheets: Sequence[Sheet]) -> Iterator[str]:
        """`values` is indexed by (index in `sheets`, line number)."""
        valid_values = {normalise_column_name(name): codes for name, codes in self._config.valid_values.items()}
        names = {key, *(sheet.source_column_names.get(key, key) for sheet in sheets)}
        reasons = describe_implausible_values(values[~values.isin(valid_values.get(key, []))], names)
        for (sheet_index, line_number), reason in zip(reasons.index, reasons, strict=True):
            value = f"{values[sheet_index, line_number]:.15g}"
            yield (
                f"{sheets[sheet_index].format_location(line_number)}: {key} {value} {reason}. Correct it, or write NA. "
                f"If it is right, set valid_values: {{{key}: [{value}]}} in the config."
            )
