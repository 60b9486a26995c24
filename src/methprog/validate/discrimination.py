"""Discrimination: the C-index, and the time-dependent ROC curve and its area."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.survival.concordance import compute_null_variance, compute_tie_correction, concordance
from methprog.survival.horizon import Horizon
from methprog.survival.outcome import Estimate, Interval
from methprog.validate.estimates import Inference, try_estimate
from methprog.validate.intervals import infer_concordance, infer_difference
from methprog.validate.population import Population

MIN_PAIRED_TEST_SIZE = 10
MIN_WALD_EVENTS = 60
MIN_WALD_CONTROLS = 30
ROC_GRID = np.linspace(0, 1, 201)

T = TypeVar("T")
RocCurve = tuple[np.ndarray, np.ndarray]  # false and true positive rates


class MetricEstimate(NamedTuple):
    estimate: Estimate
    null_variance: float
    effective_size: int  # events; for an AUC, cases or controls, whichever are fewer
    event_count: int

    @property
    def is_large_sample(self) -> bool:
        """Whether a Wald interval is accurate enough."""
        return self.event_count >= MIN_WALD_EVENTS and self.effective_size >= MIN_WALD_CONTROLS


Metric = Callable[[Population], MetricEstimate]


def compute_c_index(population: Population) -> MetricEstimate:
    """Return Harrell's C-index over the pairs of patients from one cohort."""
    return _compute_concordance(population, population.strata)


def compute_within_centre_c_index(population: Population) -> MetricEstimate:
    """Return the C-index over pairs from one centre and fold. Folds are too small for an average over them."""
    strata = population.patients.groupby(["cohort", "centre", "fold"], dropna=False).ngroup().to_numpy()
    return _compute_concordance(population, strata)


def compute_uno_c_index(population: Population, years: float) -> MetricEstimate:
    """Return Uno's C-index up to `years`, with the inverse probability of censoring weights of each cohort."""
    weights = pd.Series(0.0, population.patients.index)
    for cohort, horizon in _build_horizons(population, years):
        weights[cohort.patients.index] = horizon.compute_uno_weights()
    return _compute_concordance(population, population.strata, weights.to_numpy())


def compute_auc(population: Population, years: float) -> MetricEstimate:
    """Return the AUC at `years`. Cases are compared with the controls of their cohort, under its censoring weights."""
    horizons = _build_horizons(population, years)
    cohort_estimates = [
        MetricEstimate(
            horizon.compute_auc(cohort.score),
            horizon.compute_null_variance() * _get_tie_correction(cohort, horizon.cases | horizon.controls),
            effective_size=min(horizon.cases.sum(), horizon.controls.sum()),
            event_count=horizon.cases.sum(),
        )
        for cohort, horizon in horizons
    ]
    return _combine_estimates(cohort_estimates, _compute_cohort_weights(horizons))


def list_ranking_metrics(horizons: Iterable[float]) -> list[tuple[str, float | None, Metric]]:
    """Return (name, years, metric) for the C-index, and for the AUC at each of `horizons`, in years."""
    return [
        ("c_index", None, compute_c_index),
        *(("auc", years, partial(compute_auc, years=years)) for years in horizons),
    ]


def average_over_folds(metric: Metric, population: Population) -> MetricEstimate:
    """Return the mean of `metric` over the folds, if there are any, since the scores of two models are not comparable.

    Where only some patients have a fold, their estimate and that of the others are weighted by effective size.
    """
    has_fold = population.patients["fold"].notna()
    if has_fold.all() or not has_fold.any():
        return _combine_estimates(_map_folds(metric, population))
    estimates = []
    for mask in (has_fold, ~has_fold):
        with suppress(NotEstimableError):
            estimates.append(average_over_folds(metric, population.select_patients(mask)))
    if not estimates:
        return average_over_folds(metric, population.select_patients(has_fold))  # raises with the reason
    return _combine_estimates(estimates, [estimate.effective_size for estimate in estimates])


def assess_metric(metric: Metric, population: Population) -> Inference:
    """Return `metric` in `population`, with its confidence interval and its p-value against 0.5."""
    pools_folds = metric is compute_within_centre_c_index
    statistic = metric(population) if pools_folds else average_over_folds(metric, population)
    if population.kind == "cross_validated":
        # In a small fold the observed variance can be nearly zero. The null variance depends on outcomes alone.
        standard_error = population.error_inflation * np.sqrt(statistic.null_variance)
        return Inference(
            *Interval.from_standard_error(statistic.estimate.value, standard_error).clip_to_unit_interval()
        )
    interval, p_value = infer_concordance(statistic.estimate, statistic.null_variance, statistic.is_large_sample)
    return Inference(*interval, population.mask_p_value(p_value))


def estimate_c_index(population: Population) -> Row:
    """Return the table cells of the C-index in `population`."""
    return try_estimate(assess_metric, compute_c_index, population)


def compare_scores(metric: Metric, first: Population, second: Population) -> Inference:
    """Return `metric` in `first` minus that in `second`, which are the same patients with different scores."""
    first_statistic = average_over_folds(metric, first)
    second_statistic = average_over_folds(metric, second)
    if first_statistic.effective_size < MIN_PAIRED_TEST_SIZE:
        raise NotEstimableError(
            f"a paired test needs {MIN_PAIRED_TEST_SIZE} patients with the event, and as many without"
        )
    difference = first_statistic.estimate.subtract_estimate(second_statistic.estimate)
    interval, p_value = infer_difference(
        difference.value,
        difference.standard_error * first.error_inflation,
        first_statistic.effective_size,
        first_statistic.is_large_sample,
    )
    return Inference(*interval, first.mask_p_value(p_value))


def iter_roc_curve(population: Population, years: float) -> Iterator[Row]:
    """Yield the points of the ROC curve at `years`, averaged over cohorts and folds with the weights of the AUC."""

    def compute_curve(fold: Population) -> RocCurve:
        horizons = _build_horizons(fold, years)
        curves = [horizon.compute_roc(cohort.score) for cohort, horizon in horizons]
        return _average_curves(curves, _compute_cohort_weights(horizons))

    with suppress(NotEstimableError):
        false_positive, true_positive = _average_curves(_map_folds(compute_curve, population))
        points = {"horizon_years": years, "false_positive": false_positive, "true_positive": true_positive}
        yield from pd.DataFrame(points | population.labels).to_dict("records")


def _average_curves(curves: list[RocCurve], weights: list[float] | None = None) -> RocCurve:
    if len(curves) == 1:
        return curves[0]
    sensitivity = np.average([np.interp(ROC_GRID, *curve) for curve in curves], axis=0, weights=weights)
    return np.append(0, ROC_GRID), np.append(0, sensitivity)


def _build_horizons(population: Population, years: float) -> list[tuple[Population, Horizon]]:
    return population.map_cohorts(lambda cohort: Horizon(cohort.outcome, years))


def _compute_cohort_weights(horizons: list[tuple[Population, Horizon]]) -> list[float]:
    """Return inverse null variances. They depend on outcomes alone, so they are equal for any two scores."""
    return [1 / horizon.compute_null_variance() for _, horizon in horizons]


def _combine_estimates(parts: list[MetricEstimate], weights: Sequence[float] | None = None) -> MetricEstimate:
    """Return the weighted mean of estimates from disjoint sets of patients."""
    fractions = np.ones(len(parts)) if weights is None else np.array(weights, float)
    fractions /= fractions.sum()
    value = float(np.average([part.estimate.value for part in parts], weights=weights))
    influence = np.concatenate(
        [fraction * part.estimate.influence for fraction, part in zip(fractions, parts, strict=True)]
    )
    return MetricEstimate(
        Estimate(value, influence),
        null_variance=float(np.square(fractions) @ [part.null_variance for part in parts]),
        effective_size=sum(part.effective_size for part in parts),
        event_count=sum(part.event_count for part in parts),
    )


def _get_tie_correction(population: Population, rows: np.ndarray | slice, strata: np.ndarray | None = None) -> float:
    """Return 1 in cross-validation, where ties in a fold do not imply ties in the final model's score."""
    return 1.0 if population.kind == "cross_validated" else compute_tie_correction(population.score[rows], strata)


def _compute_concordance(
    population: Population, strata: np.ndarray, event_weight: np.ndarray | None = None
) -> MetricEstimate:
    outcome = population.outcome
    event_count = outcome.event_count if event_weight is None else int(np.count_nonzero(event_weight))
    return MetricEstimate(
        concordance(population.score, outcome, strata, event_weight),
        compute_null_variance(outcome, strata, event_weight) * _get_tie_correction(population, slice(None), strata),
        effective_size=event_count,
        event_count=event_count,
    )


def _map_folds(compute: Callable[[Population], T], population: Population) -> list[T]:
    """Apply `compute` to each fold. One is excluded only if its outcomes cannot support the statistic for any score."""
    if population.patients.empty:
        raise NotEstimableError("no patient has this score")
    if not population.has_folds:
        return [compute(population)]
    results = []
    for fold in population.iter_folds():
        try:
            results.append(compute(fold))
        except NotEstimableError as error:
            last_error = error
    if not results:
        compute(population)  # a reason that holds for all patients is more informative than one fold's
        raise NotEstimableError(f"in every fold, {last_error}")
    return results
