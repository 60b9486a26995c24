"""A set of scored patients, and the inference that is valid in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Literal, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from methprog.cohort.outcomes import get_outcome
from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.survival.outcome import Z_95, Interval, Outcome, compute_two_sided_p
from methprog.validate.estimates import Inference
from methprog.validate.scores import Score

# Each fold's patients also train every other fold, so the estimates of two folds are correlated.
# That doubles the variance at most, for a stable learner; scripts/calibration.py measures the result.
FOLD_INFLATION = np.sqrt(2)

PopulationKind = Literal["apparent", "cross_validated", "external"]
T = TypeVar("T")


@dataclass(frozen=True)
class Population:
    """`patients` has cohort, centre, years, event, fold, score, high, and predicted survival where there is any.

    A patient with a fold has the score, group and survival from the model that held them out. If that fold has no
    model, `high` is missing, and the score is a constant, which contributes 0.5 to a C-index or AUC.
    """

    name: str
    kind: PopulationKind
    patients: pd.DataFrame
    recipe_count: int = 1  # how many recipes were compared on these patients' outcomes

    @cached_property
    def outcome(self) -> Outcome:
        return get_outcome(self.patients)

    @cached_property
    def strata(self) -> np.ndarray:
        """Each patient's cohort, coded from 0. Pooled patients are compared only within their cohort."""
        return pd.factorize(self.patients["cohort"])[0]

    @property
    def score(self) -> np.ndarray:
        return self.patients["score"].to_numpy()

    @property
    def labels(self) -> Row:
        """The cells that identify this population in a result table."""
        return {"cohort": self.name, "kind": self.kind}

    @property
    def sample_size(self) -> Row:
        return {"patients": len(self.patients), "events": self.outcome.event_count}

    @property
    def has_folds(self) -> bool:
        return not self.patients.empty and bool(self.patients["fold"].notna().all())

    @property
    def is_pooled(self) -> bool:
        return bool(self.strata.any())

    @property
    def has_centres(self) -> bool:
        return len(self.patients.drop_duplicates(["cohort", "centre"])) > self.patients["cohort"].nunique()

    @property
    def error_inflation(self) -> float:
        """The factor on standard errors for correlated folds, and (by Bonferroni) for reporting the best recipe."""
        if self.kind != "cross_validated":
            return 1.0
        return FOLD_INFLATION * NormalDist().inv_cdf(1 - 0.025 / self.recipe_count) / Z_95

    def select_patients(self, mask: ArrayLike) -> Self:
        """Return the patients for whom the boolean `mask` is true."""
        return replace(self, patients=self.patients[np.asarray(mask)])

    def drop_ungrouped(self) -> Self:
        """Return the patients whom a model scored, and who therefore have a risk group."""
        return replace(self, patients=self.patients.dropna(subset="high").astype({"high": bool}))

    def replace_score(self, score: Score, keep_unfitted: bool = False) -> Self:
        """Return the patients who have `score`, with it as their score. See `Score.get_values` for `keep_unfitted`."""
        values = score.get_values(self.patients, keep_unfitted)
        return replace(self, patients=self.patients.assign(score=values)[values.notna()])

    def replace_outcome(self, outcome_table: pd.DataFrame) -> Self:
        """Return the patients in `outcome_table`, which has years and event by sample, with that outcome."""
        return replace(self, patients=self.patients.drop(columns=["years", "event"]).join(outcome_table, how="inner"))

    def stratify_by_centre(self) -> Self:
        """Return the same patients with centres instead of cohorts as the strata."""
        return replace(self, patients=self.patients.assign(cohort=self.patients.groupby(["cohort", "centre"]).ngroup()))

    def iter_folds(self) -> Iterator[Self]:
        """Yield the patients of each fold."""
        return (replace(self, patients=patients) for _, patients in self.patients.groupby("fold"))

    def split_cohorts(self) -> list[Self]:
        """Return the patients of each cohort."""
        if not self.is_pooled:
            return [self]
        return [self.select_patients(self.strata == code) for code in range(self.strata.max() + 1)]

    def map_cohorts(self, compute: Callable[[Self], T]) -> list[tuple[Self, T]]:
        """Return (cohort, result) for each cohort in which `compute` is estimable; raise if it is in none."""
        results = []
        for cohort in self.split_cohorts():
            try:
                results.append((cohort, compute(cohort)))
            except NotEstimableError as error:
                last_error = error
        if results:
            return results
        if not self.is_pooled:
            raise last_error
        compute(self)  # a reason that holds for the whole pool is more informative than one cohort's
        raise NotEstimableError(f"no cohort supports it; in the last, {last_error}")

    def run_wald_test(self, estimate: float, standard_error: float, null_value: float = 0.0) -> Inference:
        """Return the confidence interval of `estimate`, and its masked p-value against `null_value`."""
        inflated_error = standard_error * self.error_inflation
        p_value = compute_two_sided_p((estimate - null_value) / inflated_error) if inflated_error > 0 else np.nan
        return Inference(*Interval.from_standard_error(estimate, inflated_error), self.mask_p_value(p_value))

    def infer_ratio(self, log_estimate: float, standard_error: float) -> Inference:
        """Return `run_wald_test` of a log ratio, on the ratio scale."""
        inference = self.run_wald_test(log_estimate, standard_error)
        return Inference(*Interval(*inference[:3]).to_ratio_scale(), inference.p_value)

    def mask_p_value(self, p_value: float) -> float:
        """Return `p_value` if the score is independent of these patients' outcomes, and otherwise NaN."""
        return p_value if self.kind == "external" else np.nan
