"""Formulas over clinical columns. The syntax is Python's, but nothing is executed: the tree is walked here.

A result is missing only where it depends on a missing value, so `1 if a or b else 0` is 1 wherever b is true.
"""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce

import numpy as np
import pandas as pd

from methprog.cohort.plausibility import AGE_NAME, MAX_AGE_YEARS
from methprog.errors import InputError, format_items, suggest_choice

ARITHMETIC: dict[type, Callable] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
ORDERINGS: dict[type, Callable] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
FUNCTIONS: dict[tuple[str, int], Callable] = {
    ("log", 1): np.log,
    ("exp", 1): np.exp,
    ("sqrt", 1): np.sqrt,
    ("abs", 1): np.abs,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
}
BINARY_LABELS = dict.fromkeys(("yes", "y", "true", "positive", "present"), 1.0)
BINARY_LABELS |= dict.fromkeys(("no", "n", "false", "negative", "absent", "none"), 0.0)
ROMAN_STAGE = re.compile(r"(?:stage |grade )?(iv|iii|ii|i|0)([abc]?)")
TNM_CATEGORY = re.compile(r"[ycpr]*[tnmg]?(is|x|\d)([abc]?)")
NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "is": 0, "x": np.nan}


def to_numeric_values(column: pd.Series) -> pd.Series:
    """Return `column` as floats: yes and no as 1 and 0, and stages by rank, so that IIB and T2b are both 2.2."""
    if column.dtype.kind == "f":
        return column
    return column.map({label: _parse_label(label, column) for label in column.dropna().unique()}).astype(float)


def _parse_label(label: str, column: pd.Series) -> float:
    key = label.casefold()
    if key in BINARY_LABELS:
        return BINARY_LABELS[key]
    if stage := ROMAN_STAGE.fullmatch(key) or TNM_CATEGORY.fullmatch(key):
        return float(NUMERALS.get(stage[1], stage[1])) + " abc".index(stage[2] or " ") / 10
    raise InputError(
        f"Column {column.name!r} holds {label!r}, which is not a number, a stage, yes or no. "
        f'Compare it with a label, as in: {column.name} == "{label}"'
    )


def evaluate_formula(formula: str, get_column: Callable[[str], pd.Series], index: pd.Index) -> pd.Series:
    """Return the value of `formula` for each sample in `index`. `get_column` returns floats or labels by name."""
    try:
        with np.errstate(all="ignore"):
            result = _FormulaEvaluator(get_column, index).evaluate_node(
                ast.parse(" ".join(formula.split()), mode="eval").body
            )
    except (SyntaxError, ValueError, RecursionError, OverflowError):
        raise InputError(f"The formula {formula!r:.80} cannot be read. docs/clinical.md gives the syntax.") from None
    return result.where(np.isfinite(result))


def _require_age_in_years(node: ast.expr, values: pd.Series, threshold_node: ast.expr) -> None:
    """`age > 60`, as in a bundled comparator, would be true of every adult whose age is in days."""
    match node, threshold_node:
        case ast.Name(name), ast.Constant(int() | float() as threshold) if AGE_NAME.search(name.casefold()):
            if 0 < threshold <= MAX_AGE_YEARS < values.abs().min():
                raise InputError(
                    f"A formula compares {name} with {threshold:g}, but its values are not years (median "
                    f"{values.median():g}). Convert it; for days, as derived: {{{name}: abs({name}) / 365.25}}."
                )


class _FormulaEvaluator:
    def __init__(self, get_column: Callable[[str], pd.Series], index: pd.Index) -> None:
        self.get_column = get_column
        self.index = index

    def evaluate_node(self, node: ast.expr) -> pd.Series:
        match node:
            case ast.Constant(int() | float() as constant):
                return pd.Series(float(constant), self.index)
            case ast.Name(name):
                return to_numeric_values(self.get_column(name))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.evaluate_node(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self.evaluate_condition(operand)
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](self.evaluate_node(left), self.evaluate_node(right))
            case ast.BoolOp(op, operands):
                conditions = pd.concat(map(self.evaluate_condition, operands), axis=1)
                deciding_value = float(isinstance(op, ast.Or))
                return conditions.max(axis=1, skipna=False).mask(
                    (conditions == deciding_value).any(axis=1), deciding_value
                )
            case ast.IfExp(test, body, otherwise):
                condition = self.evaluate_condition(test)
                return (
                    self.evaluate_node(body)
                    .where(condition == 1, self.evaluate_node(otherwise))
                    .where(condition.notna())
                )
            case ast.Compare(left, ops, rights):
                return reduce(operator.mul, map(self.evaluate_comparison, [left, *rights], ops, rights))
            case ast.Call(ast.Name(name), arguments, []) if (name, len(arguments)) in FUNCTIONS:
                return FUNCTIONS[name, len(arguments)](*map(self.evaluate_node, arguments))
        function_names = format_items((name for name, _ in FUNCTIONS), len(FUNCTIONS))
        raise InputError(
            f"A formula cannot hold {ast.unparse(node)!r:.60}. Use arithmetic, comparisons and {function_names}."
        )

    def evaluate_condition(self, node: ast.expr) -> pd.Series:
        return np.sign(self.evaluate_node(node)).abs()

    def evaluate_comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> pd.Series:
        if type(op) in ORDERINGS:
            left_values = self.evaluate_node(left)
            right_values = self.evaluate_node(right)
            _require_age_in_years(left, left_values, right)
            _require_age_in_years(right, right_values, left)
            return (
                ORDERINGS[type(op)](left_values, right_values)
                .astype(float)
                .where(left_values.notna() & right_values.notna())
            )
        choices = right.elts if isinstance(right, ast.List | ast.Tuple) else [right]
        is_equal = pd.concat([self.evaluate_equality(left, choice) for choice in choices], axis=1).max(
            axis=1, skipna=False
        )
        return 1 - is_equal if isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot) else is_equal

    def evaluate_equality(self, left: ast.expr, right: ast.expr) -> pd.Series:
        match left, right:
            case ast.Name(name), ast.Constant(str() as label):
                values = self.get_column(name).astype(str).str.casefold()
                if label.casefold() not in (labels := set(values.dropna())):
                    raise InputError(f"Column {name!r} never holds {label!r}. {suggest_choice(label, sorted(labels))}")
                return (values == label.casefold()).astype(float).where(values.notna())
        return 1 - np.sign(self.evaluate_node(left) - self.evaluate_node(right)).abs()
