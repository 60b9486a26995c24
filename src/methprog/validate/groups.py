"""Survival in groups of patients: curves, tests, hazard ratios, medians and rates."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.survival.cox import fit_cox
from methprog.survival.kaplan_meier import KaplanMeier, run_log_rank_test
from methprog.survival.outcome import Interval, Outcome
from methprog.survival.standardisation import compute_overlap_weights, standardise_curves
from methprog.validate.estimates import Inference
from methprog.validate.population import Population

MIN_GROUP_SIZE_IN_POOL = 5
NO_SCORES_REASON = "no patient has a score from a model"


def estimate_hazard_ratio(population: Population, values: ArrayLike) -> Inference:
    """Return the hazard ratio for one unit of `values`, one for each patient, or for true against false."""
    values = np.asarray(values)
    if not len(values):
        raise NotEstimableError(NO_SCORES_REASON)
    if values.dtype == bool and len(np.unique(values)) < 2:
        raise NotEstimableError("one of the two groups has no patients")
    fit = fit_cox(values.astype(float), population.outcome, population.strata)
    return population.infer_ratio(fit.coefficients[0], fit.standard_errors[0])


def compare_survival(population: Population, group_labels: ArrayLike) -> Inference:
    """Return the log-rank test, stratified by cohort, between the groups that `group_labels` assigns to patients."""
    group_labels = np.asarray(group_labels)
    if not len(group_labels):
        raise NotEstimableError(NO_SCORES_REASON)
    statistic, p_value = run_log_rank_test(group_labels, population.outcome, population.strata)
    return Inference(statistic, p_value=population.mask_p_value(p_value))


def estimate_median_follow_up(outcome: Outcome) -> Interval:
    """Return the median follow-up of `outcome` in years, by reverse Kaplan-Meier."""
    return KaplanMeier.from_outcome(Outcome(outcome.time, ~outcome.event)).compute_median()


@dataclass(frozen=True)
class GroupSurvival:
    """Survival in each group of a population. In a pool, every group is standardised to the same mix of cohorts."""

    population: Population
    masks: Mapping[str, np.ndarray | pd.Series]  # a boolean mask over the patients, by group name

    @cached_property
    def _cohort_curves(self) -> list[dict[str, KaplanMeier]]:
        """The curve of each non-empty group, in each cohort that has enough patients in all of them."""
        population = self.population
        masks = {name: np.asarray(mask, bool) for name, mask in self.masks.items() if np.any(mask)}
        min_count = MIN_GROUP_SIZE_IN_POOL if population.is_pooled else 1
        curves = []
        for code in np.unique(population.strata):
            cells = {name: mask & (population.strata == code) for name, mask in masks.items()}
            if all(cell.sum() >= min_count for cell in cells.values()):
                curves.append(
                    {name: KaplanMeier.from_outcome(population.outcome[cell]) for name, cell in cells.items()}
                )
        return curves

    def _select_cohorts(self, name: str, years: float = 0.0) -> tuple[list[KaplanMeier], np.ndarray]:
        """Return the group's curve and the weight in each cohort whose groups are all followed to `years`."""
        if not np.any(self.masks[name]):
            raise NotEstimableError("the group has no patients")
        if not (cohorts := self._cohort_curves):
            raise NotEstimableError(f"no cohort has {MIN_GROUP_SIZE_IN_POOL} patients in every group")
        followed_cohorts = [
            curves
            for curves in cohorts
            if all(curve.time[-1] >= years or curve.survival[-1] == 0 for curve in curves.values())
        ]
        cohorts = followed_cohorts or cohorts
        counts = np.array([[len(curve.outcome) for curve in curves.values()] for curves in cohorts])
        return [curves[name] for curves in cohorts], compute_overlap_weights(counts)

    def fit_curve(self, name: str) -> KaplanMeier:
        """Return the survival curve of group `name`."""
        return standardise_curves(*self._select_cohorts(name))

    def estimate_median(self, name: str) -> Interval:
        """Return the median survival time of group `name`, in years."""
        return self.fit_curve(name).compute_median()

    def estimate_rate(self, name: str, years: float) -> Interval:
        """Return the survival probability of group `name` at `years`."""
        curve = self.fit_curve(name)
        if self.population.is_pooled and curve.survival[-1] > 0 and years > curve.time[-1]:
            raise NotEstimableError(f"in one cohort the longest follow-up is {curve.time[-1]:.2f} years")
        return curve.get_survival(years)

    def _compute_restricted_mean(self, name: str, years: float) -> tuple[float, float]:
        curves, weights = self._select_cohorts(name, years)
        means, standard_errors = np.transpose([curve.compute_restricted_mean(years) for curve in curves])
        return float(weights @ means), float(np.linalg.norm(weights * standard_errors))

    def estimate_restricted_mean(self, name: str, years: float) -> Interval:
        """Return the restricted mean survival time of group `name` up to `years`, in years."""
        return Interval.from_standard_error(*self._compute_restricted_mean(name, years))

    def estimate_years_lost(self, years: float) -> Inference:
        """Return the restricted mean survival time of group "low" minus that of "high", up to `years`."""
        low_mean, low_error = self._compute_restricted_mean("low", years)
        high_mean, high_error = self._compute_restricted_mean("high", years)
        return self.population.run_wald_test(low_mean - high_mean, np.hypot(low_error, high_error))


def iter_survival_curves(
    population: Population, masks: Mapping[str, np.ndarray | pd.Series], **labels: str
) -> Iterator[Row]:
    """Yield a row, with `labels` as further cells, for each step of the survival curve of each group in `masks`."""
    survival = GroupSurvival(population, masks)
    for name in masks:
        with suppress(NotEstimableError):
            curve = survival.fit_curve(name)
            steps = {
                "years": curve.time,
                "at_risk": curve.at_risk,
                "events": curve.events,
                "survival": curve.survival,
                "lower": curve.lower,
                "upper": curve.upper,
            }
            yield from pd.DataFrame(population.labels | labels | {"group": name} | steps).to_dict("records")


def iter_risk_group_curves(population: Population, **labels: str) -> Iterator[Row]:
    """Yield `iter_survival_curves` of the low-risk and high-risk groups."""
    return iter_survival_curves(population, get_risk_group_masks(population), **labels)


def get_risk_group_masks(population: Population) -> dict[str, pd.Series]:
    """Return a boolean mask for each risk group. A patient whose fold has no model is in neither."""
    is_high = population.patients["high"].astype("boolean")
    return {"low": (~is_high).fillna(False).astype(bool), "high": is_high.fillna(False).astype(bool)}
