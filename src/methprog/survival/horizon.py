"""Accuracy at a time horizon, with inverse probability of censoring weights (as riskRegression::Score)."""

import numpy as np

from methprog.errors import NotEstimableError
from methprog.survival.kaplan_meier import compute_risk_table, require_follow_up
from methprog.survival.outcome import Estimate, Outcome


class Censoring:
    """The Kaplan-Meier estimate of the probability of remaining uncensored. At a tied time, events come first."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._times, self._step = np.unique(outcome.time, return_inverse=True)
        at_risk, events = compute_risk_table(outcome, self._times)
        self._at_risk = np.maximum(at_risk - events, 1)
        self._hazard = (np.bincount(self._step) - events) / self._at_risk
        self._uncensored = np.append(1.0, np.cumprod(1 - self._hazard))

    def get_probabilities_before_exit(self) -> np.ndarray:
        """Return each patient's probability of being uncensored just before their observed time."""
        return self._uncensored[self._step]

    def get_uncensored_probability(self, horizon: float) -> float:
        return float(self._uncensored[np.searchsorted(self._times, horizon, "right")])

    def compute_influence(self, terms: np.ndarray, horizon: float) -> np.ndarray:
        """Return each patient's influence, through the censoring weights, on a sum of weighted `terms` (patients,)."""
        horizon_step = np.searchsorted(self._times, horizon, "right")
        terms_by_step = np.bincount(np.minimum(self._step, horizon_step), terms, len(self._times) + 1)
        # A censoring at one step raises the weight of every term that is observed after it.
        leverage = np.cumsum(terms_by_step[::-1])[::-1][1:] / self._at_risk
        expected = np.append(0.0, np.cumsum(leverage * self._hazard))
        censored = ~self.outcome.event
        return censored * leverage[self._step] - expected[self._step + censored]


class Horizon:
    """Cases had the event by the horizon; controls were still followed after it."""

    def __init__(self, outcome: Outcome, years: float) -> None:
        require_follow_up(outcome, years)
        self.years = years
        self.cases = outcome.event & (outcome.time <= years)
        self.controls = outcome.time > years
        if not self.cases.any():
            raise NotEstimableError("no event occurs by then")
        if not self.controls.any():
            raise NotEstimableError("no patient is followed past then")
        self.censoring = Censoring(outcome)
        self.weight = self.cases / self.censoring.get_probabilities_before_exit()
        self.weight[self.controls] = 1 / self.censoring.get_uncensored_probability(years)

    def compute_roc(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the false and true positive rates of `score` (patients,), by descending threshold."""
        _, _, cases, controls = self._compute_class_fractions(score)
        return np.cumsum(np.append(0, controls[::-1])), np.cumsum(np.append(0, cases[::-1]))

    def compute_auc(self, score: np.ndarray) -> Estimate:
        """Return the cumulative/dynamic AUC of `score` (patients,), where a higher score means more risk."""
        rank, fraction, cases, controls = self._compute_class_fractions(score)
        controls_below = (np.cumsum(controls) - controls / 2)[rank]
        cases_above = (1 - np.cumsum(cases) + cases / 2)[rank]
        value = float((fraction * controls_below)[self.cases].sum())
        terms = fraction * (np.where(self.cases, controls_below, cases_above) - value)
        return self._build_estimate(value, terms, terms)

    def compute_null_variance(self) -> float:
        """Return the variance of the AUC of a score that is independent of the outcome, given the weights."""
        case_count = self.weight[self.cases].sum() ** 2 / np.square(self.weight[self.cases]).sum()
        control_count = self.controls.sum()
        return float((case_count + control_count + 1) / (12 * case_count * control_count))

    def compute_brier_score(self, risk: np.ndarray) -> Estimate:
        """Return the Brier score of `risk` (patients,), the predicted probability of an event by the horizon."""
        terms = self.weight * (self.cases - risk) ** 2 / len(risk)
        return self._build_estimate(float(terms.sum()), terms - terms.mean(), terms)

    def compute_uno_weights(self) -> np.ndarray:
        """Return the weight of each event's pairs in Uno's C, truncated at the horizon."""
        return (self.weight * self.cases) ** 2

    def _compute_class_fractions(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return each patient's score rank and fraction of their class's weight, and each rank's fraction of each
        class.
        """
        rank = np.unique(score, return_inverse=True)[1]
        totals = np.where(self.cases, self.weight[self.cases].sum(), self.weight[self.controls].sum())
        fraction = self.weight / totals
        return rank, fraction, np.bincount(rank, fraction * self.cases), np.bincount(rank, fraction * self.controls)

    def _build_estimate(self, value: float, direct_influence: np.ndarray, weighted_terms: np.ndarray) -> Estimate:
        influence = direct_influence + self.censoring.compute_influence(weighted_terms, self.years)
        return Estimate(value, influence * np.sqrt(len(direct_influence) / (len(direct_influence) - 1)))
