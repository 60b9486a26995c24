"""The schema of a result table, and the check of a table against it."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

# pandas is imported where it is used, since some jobs need only the column names.
if TYPE_CHECKING:
    import pandas as pd

Dtype = Literal["text", "integer", "number", "boolean"]

# By dtype, the results of `infer_dtype` that it accepts.
INFERRED_TYPES: dict[Dtype, tuple[str, ...]] = {
    "text": ("string",),
    "integer": ("integer", "floating", "mixed-integer-float"),  # pandas stores integers beside NaN as floats
    "number": ("integer", "floating", "mixed-integer-float"),
    "boolean": ("boolean",),
}
PANDAS_DTYPES: dict[Dtype, type] = {"text": str, "integer": int, "number": float, "boolean": bool}


class SchemaError(ValueError):
    """A table does not match its schema. This is a bug in the code that made it, and no fault of the input."""


@dataclass(frozen=True)
class Column:
    """One column. Any value may be missing; if `is_optional`, so may the whole column."""

    name: str
    dtype: Dtype
    description: str
    is_optional: bool = False


@dataclass(frozen=True)
class ColumnFamily:
    """Any number of columns whose names depend on the data.

    `name` is the placeholder that the docs show, and `pattern` a regular expression that each name matches in full.
    """

    name: str
    dtype: Dtype
    description: str
    pattern: str = ".*"


@dataclass(frozen=True)
class TableSchema:
    """`relative_path` is under the results directory, or None for a table that only the report uses."""

    name: str
    relative_path: str | None
    description: str
    columns: tuple[Column, ...]
    column_family: ColumnFamily | None = None

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def required_names(self) -> list[str]:
        return [column.name for column in self.columns if not column.is_optional]

    def create_empty_table(self) -> "pd.DataFrame":
        """Return a table with every fixed column and no rows."""
        import pandas as pd

        return pd.DataFrame({column.name: pd.Series(dtype=PANDAS_DTYPES[column.dtype]) for column in self.columns})

    def check_table(self, table: "pd.DataFrame") -> None:
        """Raise SchemaError if `table` has an unknown column, lacks a required one, or has a value of another dtype."""
        self.require_columns(set(table.columns))
        dtypes = {column.name: column.dtype for column in self.columns}
        for label, values in table.items():
            name = str(label)
            dtype = dtypes.get(name) or self._get_family_dtype(name)
            if not _has_dtype(values, dtype):
                raise SchemaError(f"table {self.name}: column {name!r} has values whose dtype is not {dtype}")

    def require_columns(self, names: set[str] | frozenset[str]) -> None:
        """Raise SchemaError if a required column is not among `names`."""
        if missing_names := [name for name in self.required_names if name not in names]:
            raise SchemaError(f"table {self.name}: missing columns {missing_names}")

    def _get_family_dtype(self, name: str) -> Dtype:
        if self.column_family and re.fullmatch(self.column_family.pattern, name, re.DOTALL):
            return self.column_family.dtype
        raise SchemaError(f"table {self.name}: unknown column {name!r}; the columns are {self.column_names}")


def _has_dtype(values: "pd.Series", dtype: Dtype) -> bool:
    import pandas as pd

    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    present_values = values.dropna()
    if present_values.empty:
        return True
    if pd.api.types.infer_dtype(present_values) not in INFERRED_TYPES[dtype]:
        return False
    return dtype != "integer" or bool((present_values % 1 == 0).all())
