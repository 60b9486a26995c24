"""Right-censored follow-up, and an estimate with its uncertainty."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from methprog.errors import InputError

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Outcome:
    """Follow-up of n patients: `time` (n,) is finite and not negative, and `event` (n,) is 1 or True, or 0 or False."""

    time: np.ndarray
    event: np.ndarray

    def __post_init__(self) -> None:
        time = _convert_to_vector(self.time, "time")
        event = _convert_to_vector(self.event, "event")
        if len(time) != len(event):
            raise InputError(
                f"Outcome: time has {len(time)} values and event has {len(event)}. Give one of each per patient."
            )
        for name, values, is_valid, expected in (
            ("time", time, np.isfinite(time) & (time >= 0), "finite and not negative"),
            ("event", event, (event == 0) | (event == 1), "1 or True for an event, and 0 or False for censoring"),
        ):
            if not is_valid.all():
                index = is_valid.argmin()
                raise InputError(
                    f"Outcome: {name}[{index}] is {values[index]:g}, but must be {expected}. "
                    "Recode it, or exclude the patient."
                )
        self._set_arrays(time, event)

    def _set_arrays(self, time: np.ndarray, event: np.ndarray) -> None:
        # Private copies of one layout, so that each kernel is compiled once.
        object.__setattr__(self, "time", np.array(time, dtype=np.float64))
        object.__setattr__(self, "event", np.array(event, dtype=np.bool_))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> "Outcome":
        subset = object.__new__(Outcome)  # rows of a valid outcome need no validation, and resampling takes many
        subset._set_arrays(self.time[rows], self.event[rows])
        return subset

    @property
    def event_count(self) -> int:
        return int(self.event.sum())

    def truncate_follow_up(self, horizon: float) -> "Outcome":
        """Return the outcome with administrative censoring at `horizon` (years)."""
        return Outcome(np.minimum(self.time, horizon), self.event & (self.time <= horizon))

    def find_comparable_pairs(self) -> np.ndarray:
        """Return Harrell's comparable pairs, (patients, patients): [i, j] is true if i had the event before j."""
        is_earlier = self.time[:, None] < self.time
        is_censored_at_same_time = (self.time[:, None] == self.time) & ~self.event
        return self.event[:, None] & (is_earlier | is_censored_at_same_time)


def _convert_to_vector(values: Any, name: str) -> np.ndarray:
    try:
        vector = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Outcome: {name} must hold numbers, with none missing ({error}).") from None
    if vector.ndim != 1:
        raise InputError(f"Outcome: {name} has shape {vector.shape}, but must have one value per patient.")
    return vector


class Interval(NamedTuple):
    """An estimate and its 95% confidence interval."""

    estimate: float
    lower: float = np.nan
    upper: float = np.nan

    @classmethod
    def from_standard_error(cls, estimate: float, standard_error: float) -> "Interval":
        return cls(estimate, estimate - Z_95 * standard_error, estimate + Z_95 * standard_error)

    def to_ratio_scale(self) -> "Interval":
        with np.errstate(over="ignore"):
            return Interval(*np.exp(self).tolist())

    def clip_to_unit_interval(self) -> "Interval":
        return Interval(self.estimate, *np.clip(self[1:], 0, 1).tolist())


class Estimate(NamedTuple):
    """A statistic and each patient's influence on it, from which paired comparisons follow."""

    value: float
    influence: np.ndarray

    @property
    def standard_error(self) -> float:
        return float(np.sqrt(np.square(self.influence).sum()))

    def interval(self) -> Interval:
        """Return the value with its 95% Wald confidence interval."""
        return Interval.from_standard_error(self.value, self.standard_error)

    def subtract_estimate(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence)


def encode_strata(strata: np.ndarray | None, size: int) -> np.ndarray:
    """Return an integer code for each of `size` patients, all zero if `strata` is None."""
    return np.zeros(size, np.int64) if strata is None else np.unique(strata, return_inverse=True)[1]


def compute_two_sided_p(z: float) -> float:
    """Return the two-sided p-value of the standard normal statistic `z`."""
    return 2 * NormalDist().cdf(-abs(z))
