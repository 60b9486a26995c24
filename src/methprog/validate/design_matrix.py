"""Covariates as the terms of a Cox model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from methprog.errors import NotEstimableError
from methprog.survival.diagnostics import SPLINE_QUANTILES, compute_spline_term

MAX_LEVELS = 12


def is_continuous(column: pd.Series) -> bool:
    """Return whether `column` is continuous. A categorical variable is text."""
    return column.dtype.kind == "f"


def find_aliased_terms(matrix: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return a mask of the terms of `matrix` (patients, terms) that `strata` and the earlier terms determine."""
    stratum_means = pd.DataFrame(matrix).groupby(strata).transform("mean").to_numpy()
    centred = matrix - stratum_means
    is_aliased = np.ones(matrix.shape[1], dtype=bool)
    for index, term in enumerate(centred.T):
        basis = centred[:, ~is_aliased]
        residual = term - basis @ np.linalg.lstsq(basis, term)[0]
        is_aliased[index] = np.linalg.norm(residual) <= 1e-9 * np.linalg.norm(matrix[:, index])
    return is_aliased


def get_category_levels(column: pd.Series) -> list[str]:
    """Return the sorted levels of a categorical `column`. The first is the reference level."""
    levels = sorted(column.dropna().unique(), key=str.casefold)
    if len(levels) > MAX_LEVELS:
        raise NotEstimableError(f"{column.name} has {len(levels)} categories, over the limit of {MAX_LEVELS}")
    return levels


@dataclass(frozen=True)
class DesignMatrixEncoder:
    """Levels and knots are learned from one set of patients, and then applied to any."""

    levels: dict[Any, list[str]]
    knots: dict[Any, np.ndarray]
    names: Sequence[Any]

    @classmethod
    def from_columns(cls, columns: pd.DataFrame, splines: Collection[str] = ()) -> "DesignMatrixEncoder":
        """Learn the encoding of (patients, variables) `columns`. Those named in `splines` get a spline term."""
        if columns.empty:
            raise NotEstimableError("no patient has all the values")
        if constant_names := [name for name in columns if columns[name].nunique() < 2]:
            raise NotEstimableError(f"{constant_names[0]} is the same in every patient")
        levels = {name: get_category_levels(column) for name, column in columns.items() if not is_continuous(column)}
        knots = {
            name: np.quantile(columns[name], SPLINE_QUANTILES)
            for name in splines
            if name in columns and name not in levels
        }
        return cls(levels, knots, list(columns))

    @property
    def terms(self) -> list[tuple[Any, str]]:
        """(variable, contrast) for each column of the matrix."""
        return [(name, contrast) for name in self.names for contrast in self._list_contrasts(name)]

    def build_matrix(self, columns: pd.DataFrame) -> np.ndarray:
        """Return the (patients, terms) matrix of `columns`: NaN where a value is missing or is an unseen level."""
        return np.hstack([self.encode_column(name, columns[name]) for name in self.names])

    def encode_column(self, name: Any, column: pd.Series) -> np.ndarray:
        """Return the (patients, terms) matrix of the one variable `name`, whose values are `column`."""
        if name in self.levels:
            indicators = np.column_stack([column == level for level in self.levels[name][1:]])
            return np.where(column.isin(self.levels[name]).to_numpy()[:, None], indicators, np.nan)
        values = column.to_numpy()
        return np.column_stack(
            [values, compute_spline_term(values, self.knots[name])] if name in self.knots else [values]
        )

    def _list_contrasts(self, name: Any) -> list[str]:
        if name in self.levels:
            return [f"{level} vs {self.levels[name][0]}" for level in self.levels[name][1:]]
        return ["per unit", "spline"] if name in self.knots else ["per unit"]
