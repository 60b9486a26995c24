"""Kaplan-Meier curves and the log-rank test, as R's survfit and survdiff."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from methprog.errors import NotEstimableError
from methprog.survival.outcome import Z_95, Interval, Outcome, encode_strata

TOLERANCE = 1.5e-8


def compute_risk_table(outcome: Outcome, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the number of patients at risk, and the number of events, at each of `times`."""
    at_risk = len(outcome) - np.searchsorted(np.sort(outcome.time), times)
    event_times = np.sort(outcome.time[outcome.event])
    return at_risk, np.searchsorted(event_times, times, "right") - np.searchsorted(event_times, times)


def require_follow_up(outcome: Outcome, horizon: float) -> None:
    """Raise NotEstimableError if `horizon` (years) is beyond the longest follow-up."""
    if horizon > outcome.time.max():
        raise NotEstimableError(f"the longest follow-up is {outcome.time.max():.2f} years")


@dataclass(frozen=True)
class KaplanMeier:
    """A curve with a step at time zero and at each observed time. Confidence intervals are on the log scale."""

    outcome: Outcome
    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    survival: np.ndarray
    variance: np.ndarray  # of `survival`, by Greenwood's formula
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def from_outcome(cls, outcome: Outcome) -> "KaplanMeier":
        if not len(outcome):
            raise NotEstimableError("the group has no patients")
        time = np.unique(np.append(outcome.time, 0.0))
        at_risk, events = compute_risk_table(outcome, time)
        survival = np.cumprod(1 - events / at_risk)
        with np.errstate(divide="ignore", invalid="ignore"):
            margin = Z_95 * np.sqrt(np.cumsum(events / (at_risk * (at_risk - events))))
            margin[survival == 0] = np.nan
        upper = np.minimum(survival * np.exp(margin), 1)
        variance = np.nan_to_num(survival * margin / Z_95) ** 2
        return cls(outcome, time, at_risk, events, survival, variance, survival * np.exp(-margin), upper)

    def get_survival(self, horizon: float) -> Interval:
        """Return the survival probability at `horizon` (years), with its 95% confidence interval."""
        step = self.find_step(horizon)
        return Interval(self.survival[step], self.lower[step], self.upper[step])

    def find_step(self, horizon: float) -> int:
        """Return the index of the step in force at `horizon`. Raises NotEstimableError past the end of follow-up."""
        if self.survival[-1] > 0:
            require_follow_up(self.outcome, horizon)
        return int(np.searchsorted(self.time, horizon, "right") - 1)

    def compute_median(self) -> Interval:
        """Return the median survival time, with its 95% confidence interval."""
        median = Interval(*(self._find_median_time(curve) for curve in (self.survival, self.lower, self.upper)))
        if np.isnan(median.estimate):
            raise NotEstimableError("the median is not reached")
        return median

    def compute_restricted_mean(self, horizon: float) -> tuple[float, float]:
        """Return the restricted mean survival time up to `horizon` (years), and its standard error."""
        self.get_survival(horizon)
        areas = self.survival * np.diff(np.minimum(self.time, horizon), append=horizon)
        remaining = np.cumsum(areas[::-1])[::-1]
        greenwood = self.events / (self.at_risk * np.maximum(self.at_risk - self.events, 1))
        return float(areas.sum()), float(np.sqrt((remaining**2 * greenwood).sum()))

    def _find_median_time(self, curve: np.ndarray) -> float:
        steps_at_or_below_half = np.flatnonzero(curve < 0.5 + TOLERANCE)
        if not len(steps_at_or_below_half):
            return np.nan
        first_step = steps_at_or_below_half[0]
        lower_steps = np.flatnonzero(curve < curve[first_step])
        if abs(curve[first_step] - 0.5) < TOLERANCE and len(lower_steps):
            return float(self.time[first_step] + self.time[lower_steps[0]]) / 2
        return float(self.time[first_step])


def run_log_rank_test(groups: np.ndarray, outcome: Outcome, strata: np.ndarray | None = None) -> tuple[float, float]:
    """Return the chi-square and p-value for equal survival in all `groups` (patients,), within `strata`."""
    labels = np.unique(groups)
    if len(labels) < 2:
        raise NotEstimableError("all patients are in one group")
    excess_events = np.zeros(len(labels))
    variance = np.zeros((len(labels), len(labels)))
    codes = encode_strata(strata, len(outcome))
    for code in np.unique(codes):
        times = np.unique(outcome.time[(codes == code) & outcome.event])
        tables = [compute_risk_table(outcome[(codes == code) & (groups == label)], times) for label in labels]
        at_risk, events = np.array(tables).transpose(1, 0, 2)
        total_at_risk = at_risk.sum(axis=0)
        total_events = events.sum(axis=0)
        risk_fraction = at_risk / total_at_risk
        variance_terms = (
            risk_fraction * total_events * (total_at_risk - total_events) / np.maximum(total_at_risk - 1, 1)
        )
        excess_events += (events - risk_fraction * total_events).sum(axis=1)
        variance += np.diag(variance_terms.sum(axis=1)) - variance_terms @ risk_fraction.T
    degrees_of_freedom = np.linalg.matrix_rank(variance, tol=TOLERANCE)
    if degrees_of_freedom == 0:
        raise NotEstimableError("no event occurs while two groups are at risk")
    statistic = float(excess_events @ np.linalg.pinv(variance, rcond=1e-10) @ excess_events)
    return statistic, float(chdtrc(degrees_of_freedom, statistic))
