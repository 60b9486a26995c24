"""The rows of metrics.tsv: each statistic of each score in each population."""

from collections.abc import Iterable, Iterator
from functools import partial

from methprog.config.clinical_types import HorizonsConfig
from methprog.results import Row
from methprog.survival.diagnostics import check_proportional_hazards
from methprog.validate import calibration, groups
from methprog.validate.discrimination import (
    assess_metric,
    compute_uno_c_index,
    compute_within_centre_c_index,
    list_ranking_metrics,
)
from methprog.validate.estimates import Inference, try_estimate
from methprog.validate.population import Population
from methprog.validate.scores import SIGNATURE, Score
from methprog.validate.study import Study

Statistic = tuple[str, float | None, Row]  # the metric's name, its horizon in years, and its cells


def iter_signature_metrics(study: Study) -> Iterator[Row]:
    """Yield every metric of the signature in each population of `study`."""
    horizons = study.config.horizons
    for population in study.populations:
        grouped = population.drop_ungrouped()
        yield from _iter_rows(population, _iter_discrimination(population, horizons))
        yield from _iter_rows(grouped, _iter_separation(grouped, horizons, study.score_sd))
        if ungrouped_count := len(population.patients) - len(grouped.patients):
            yield from _iter_rows(population, [("patients_no_group", None, Inference(ungrouped_count).to_row())])
        slope = try_estimate(calibration.estimate_calibration_slope, grouped, horizons.auc[0], study.is_log_hazard)
        yield from _iter_rows(grouped, [("calibration_slope", None, slope)])
        yield from _iter_rows(population, _iter_calibration(population, horizons))
    for population in study.leave_centre_out:
        c_index = try_estimate(assess_metric, compute_within_centre_c_index, population)
        yield from _iter_rows(population, [("c_index_leave_centre_out", None, c_index)])
    for population in study.all_patients:
        yield from _iter_rows(population, _iter_ranking(population, horizons))


def iter_comparator_metrics(study: Study, score: Score) -> Iterator[Row]:
    """Yield the C-index and AUCs of the comparator `score` in each population that is not apparent."""
    for population in (*study.external, *study.cross_validated, *study.all_patients):
        scored = population.replace_score(score, keep_unfitted=True)
        yield from _iter_rows(scored, _iter_ranking(scored, study.config.horizons), score.name)


def _iter_rows(population: Population, statistics: Iterable[Statistic], score_name: str = SIGNATURE) -> Iterator[Row]:
    labels = population.labels | population.sample_size | {"score": score_name}
    for name, years, cells in statistics:
        yield labels | {"metric": name, "horizon_years": years} | cells


def _iter_ranking(population: Population, horizons: HorizonsConfig) -> Iterator[Statistic]:
    for name, years, metric in list_ranking_metrics(sorted({*horizons.auc, *horizons.comparison})):
        yield name, years, try_estimate(assess_metric, metric, population)


def _iter_discrimination(population: Population, horizons: HorizonsConfig) -> Iterator[Statistic]:
    yield from _iter_ranking(population, horizons)
    max_years = max(horizons.auc)
    uno_metric = partial(compute_uno_c_index, years=max_years)
    yield "uno_c_index", max_years, try_estimate(assess_metric, uno_metric, population)
    if population.has_centres:
        yield "c_index_within_centre", None, try_estimate(assess_metric, compute_within_centre_c_index, population)


def _iter_separation(population: Population, horizons: HorizonsConfig, score_sd: float) -> Iterator[Statistic]:
    is_high = population.patients["high"]
    max_years = max(horizons.auc)
    standardised_score = population.score / score_sd
    yield "hazard_ratio_per_sd", None, try_estimate(groups.estimate_hazard_ratio, population, standardised_score)
    yield "hazard_ratio", None, try_estimate(groups.estimate_hazard_ratio, population, is_high)
    yield "log_rank", None, try_estimate(groups.compare_survival, population, is_high)
    yield "proportional_hazards", None, try_estimate(_assess_proportional_hazards, population)
    survival = groups.GroupSurvival(population, groups.get_risk_group_masks(population))
    for name, mask in survival.masks.items():
        yield f"patients_{name}", None, Inference(mask.sum()).to_row()
        yield f"median_survival_{name}", None, try_estimate(survival.estimate_median, name)
        yield f"mean_survival_{name}", max_years, try_estimate(survival.estimate_restricted_mean, name, max_years)
        for years in horizons.survival:
            yield f"survival_{name}", years, try_estimate(survival.estimate_rate, name, years)
    yield "mean_survival_lost", max_years, try_estimate(survival.estimate_years_lost, max_years)


def _assess_proportional_hazards(population: Population) -> Inference:
    statistic, p_value = check_proportional_hazards(population.score, population.outcome, population.strata)
    return Inference(statistic, p_value=population.mask_p_value(p_value))


def _iter_calibration(population: Population, horizons: HorizonsConfig) -> Iterator[Statistic]:
    for years in horizons.auc:
        yield "brier", years, try_estimate(calibration.estimate_brier_score, population, years)
        yield "brier_null", years, try_estimate(calibration.estimate_null_brier_score, population, years)
        yield (
            "observed_over_expected",
            years,
            try_estimate(calibration.estimate_observed_expected_ratio, population, years),
        )
