"""Every analysis of a study, as tables. The report draws these, and computes nothing."""

import logging

import pandas as pd

from methprog.errors import NotEstimableError
from methprog.result_schemas import clinical, performance
from methprog.result_summary import ScoreByVariable, Summary
from methprog.results import ResultSet
from methprog.validate import (
    calibration,
    comparisons,
    contingency,
    description,
    discrimination,
    endpoints,
    groups,
    metrics,
    regression,
    therapy,
)
from methprog.validate.baseline import iter_baseline_rows
from methprog.validate.comparators import build_comparators
from methprog.validate.conclusion import assess_evidence, get_primary_population
from methprog.validate.nomogram import build_nomogram
from methprog.validate.population import Population
from methprog.validate.scores import Score
from methprog.validate.study import Study

log = logging.getLogger(__name__)


def analyse_study(study: Study) -> ResultSet:
    """Run on `study` every analysis that applies to any score, however it was made."""
    summary = Summary(
        config=study.config,
        conclusion=assess_evidence(study),
        populations=[[population.name, population.kind] for population in study.populations],
        covariates=study.variables.covariates,
        cutoff_is_frozen=study.cutoff_is_frozen,
    )
    result_set = ResultSet(summary)
    result_set.add_rows(clinical.BASELINE, iter_baseline_rows(study))
    comparators = build_comparators(study)
    result_set.add_rows(performance.COMPARATOR_NOTES, comparators.notes)
    _add_metrics(result_set, study, comparators.scores)
    for population in study.populations:
        _add_curves(result_set, study, population)
    _add_endpoints(result_set, study)
    if study.has_scores:
        for population in study.out_of_sample:
            log.info("Clinical analyses in %s", population.name)
            _add_clinical_analyses(result_set, study, population)
            _add_comparisons(result_set, study, population, comparators.scores)
        result_set.add_rows(clinical.ADDED_VALUE, comparisons.iter_c_index_gain_rows(study, comparators.scores))
        if primary_population := get_primary_population(study):
            _add_primary_curves(result_set, study, primary_population, comparators.scores)
            _add_plot_values(summary, study, primary_population)
    try:
        summary.nomogram = build_nomogram(study)
    except NotEstimableError as error:
        summary.nomogram_failure_reason = str(error)
    return result_set


def _add_metrics(result_set: ResultSet, study: Study, comparators: list[Score]) -> None:
    schema = performance.METRICS
    result_set.add_rows(schema, metrics.iter_signature_metrics(study))
    for score in comparators:
        result_set.add_rows(schema, metrics.iter_comparator_metrics(study, score))
    result_set.set_table(schema, result_set[schema][schema.column_names])  # written even if it has no rows


def _add_curves(result_set: ResultSet, study: Study, population: Population) -> None:
    result_set.add_rows(performance.SURVIVAL_CURVES, groups.iter_risk_group_curves(population))
    patients = population.drop_ungrouped().patients[["score", "high", "years", "event"]]
    patients = patients.assign(score=patients["score"] + study.score_centre, **population.labels)
    result_set.add_rows(performance.RISK_ORDER, patients.sort_values("score").reset_index().to_dict("records"))
    is_out_of_sample = any(population is other for other in study.out_of_sample)
    for years in study.config.horizons.auc:
        result_set.add_rows(performance.ROC_CURVES, discrimination.iter_roc_curve(population, years))
        if is_out_of_sample:
            result_set.add_rows(performance.CALIBRATION_CURVES, calibration.iter_calibration_curve(population, years))
            result_set.add_rows(performance.DECISION_CURVES, calibration.iter_decision_curve(population, years))


def _add_endpoints(result_set: ResultSet, study: Study) -> None:
    for name, population in endpoints.iter_endpoint_populations(study):
        rows = endpoints.iter_endpoint_rows(name, population, study.config.horizons.auc)
        result_set.add_rows(performance.ENDPOINTS, rows)
        result_set.add_rows(performance.ENDPOINT_CURVES, groups.iter_risk_group_curves(population, endpoint=name))


def _add_clinical_analyses(result_set: ResultSet, study: Study, population: Population) -> None:
    result_set.add_rows(clinical.COX, regression.iter_cox_rows(study, population))
    result_set.add_rows(clinical.ADDED_VALUE, regression.iter_likelihood_ratio_rows(study, population))
    result_set.add_rows(clinical.SUBGROUPS, regression.iter_subgroup_rows(study, population))
    grouped = population.drop_ungrouped()
    covariates = description.get_covariate_columns(study, grouped.patients)
    batch_variables = description.get_batch_columns(study, grouped.patients)
    mutations = description.get_mutation_columns(study, grouped.patients)
    result_set.add_rows(clinical.ASSOCIATIONS, description.iter_association_rows(grouped, covariates))
    result_set.add_rows(clinical.BATCH_ASSOCIATIONS, description.iter_association_rows(grouped, batch_variables))
    result_set.add_rows(
        clinical.RISK_GROUP_ASSOCIATIONS, contingency.iter_risk_group_rows(grouped, covariates | mutations)
    )


def _add_comparisons(result_set: ResultSet, study: Study, population: Population, comparators: list[Score]) -> None:
    for score in comparators:
        result_set.add_rows(performance.COMPARISONS, comparisons.iter_comparison_rows(study, population, score))
    for score in (study.signature, *comparators):
        result_set.add_rows(performance.STRATA, comparisons.iter_strata_rows(population, score))
        if therapy.has_therapy(study):
            result_set.add_rows(clinical.THERAPY, therapy.iter_therapy_rows(study, population, score))


def _add_primary_curves(result_set: ResultSet, study: Study, population: Population, comparators: list[Score]) -> None:
    result_set.add_rows(clinical.SUBGROUP_CURVES, regression.iter_subgroup_curves(study, population))
    for score in (study.signature, *comparators):
        result_set.add_rows(performance.STRATA_CURVES, comparisons.iter_strata_curves(population, score))
        if therapy.has_therapy(study):
            result_set.add_rows(clinical.THERAPY_CURVES, therapy.iter_therapy_curves(study, population, score))


def _add_plot_values(summary: Summary, study: Study, primary_population: Population) -> None:
    grouped = primary_population.drop_ungrouped()
    covariates = description.get_covariate_columns(study, grouped.patients)
    summary.clinical_values = _collect_plot_values(study, grouped, covariates)
    batch_variables = description.get_batch_columns(study, grouped.patients)
    summary.batch_values = _collect_plot_values(study, grouped, batch_variables, centre_cohorts=False)
    # Mutations are often recorded in discovery alone.
    for population in map(Population.drop_ungrouped, study.out_of_sample):
        if mutations := description.get_mutation_columns(study, population.patients):
            summary.mutation_values = _collect_plot_values(study, population, mutations)
            break


def _collect_plot_values(
    study: Study, population: Population, columns: dict[str, pd.Series], centre_cohorts: bool = True
) -> ScoreByVariable:
    score = population.patients["score"] + study.score_centre
    is_cohort_centred = centre_cohorts and population.is_pooled
    if is_cohort_centred:
        score = score - score.groupby(population.strata).transform("mean")
    return ScoreByVariable(
        cohort=population.name,
        kind=population.kind,
        score=score.tolist(),
        variables={name: column.tolist() for name, column in columns.items()},
        is_cohort_centred=is_cohort_centred,
    )
