"""A statistic as the cells of a result table."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from methprog.errors import NotEstimableError
from methprog.results import Row


class Inference(NamedTuple):
    """An estimate with its 95% confidence interval and p-value. Whichever does not apply is NaN."""

    estimate: float
    lower: float = np.nan
    upper: float = np.nan
    p_value: float = np.nan

    def to_row(self, note: str = "") -> Row:
        """Return the cells estimate, lower, upper, p_value and note."""
        return {
            "estimate": float(self.estimate),
            "lower": float(self.lower),
            "upper": float(self.upper),
            "p_value": float(self.p_value),
            "note": note,
        }


def try_estimate(compute: Callable[..., Any], *arguments: Any, **options: Any) -> Row:
    """Return the cells of `compute(*arguments, **options)`, or the reason why it is not estimable.

    `compute` returns the leading fields of an `Inference`, such as an `Interval`.
    """
    try:
        return Inference(*compute(*arguments, **options)).to_row()
    except NotEstimableError as error:
        return build_not_estimable_row(error)


def build_not_estimable_row(reason: object) -> Row:
    """Return the cells of a missing statistic, with `reason` in the note."""
    return Inference(np.nan).to_row(f"not estimable: {reason}")
