"""The score with the clinical covariates: Cox models, the likelihood ratio test, and subgroups."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from methprog.errors import NotEstimableError
from methprog.io.sheets import normalise_column_name
from methprog.results import Row
from methprog.survival.cox import CoxFit, compute_joint_p_value, fit_cox
from methprog.validate import groups
from methprog.validate.design_matrix import DesignMatrixEncoder, find_aliased_terms, get_category_levels, is_continuous
from methprog.validate.discrimination import estimate_c_index
from methprog.validate.estimates import Inference, build_not_estimable_row, try_estimate
from methprog.validate.population import Population
from methprog.validate.study import Study

SCORE_TERM = "score (per SD)"
ALIASED_REASON = "the strata or the other covariates determine this term, so the model is already adjusted for it"


def list_usable_covariates(study: Study, patients: pd.DataFrame) -> list[str]:
    """Return the covariates that can enter a Cox model of `patients`. The univariate rows say why any other cannot."""
    usable_names = []
    for name in study.variables.covariates:
        with suppress(NotEstimableError):
            _require_baseline(study, name)
            DesignMatrixEncoder.from_columns(study.get_variable(name, patients).dropna().to_frame())
            usable_names.append(name)
    return usable_names


def select_complete_cases(
    study: Study, population: Population, names: Sequence[str]
) -> tuple[Population, pd.DataFrame]:
    """Return the patients who have all the variables `names`, and those variables. SCORE_TERM is the score per SD."""
    if SCORE_TERM in names:
        population = population.drop_ungrouped()
    patients = population.patients
    columns = pd.DataFrame(
        {
            name: patients["score"] / study.score_sd if name == SCORE_TERM else study.get_variable(name, patients)
            for name in names
        },
        index=patients.index,
    )
    is_complete = columns.notna().all(axis=1)
    return population.select_patients(is_complete), columns[is_complete]


def iter_cox_rows(study: Study, population: Population) -> Iterator[Row]:
    """Yield the terms of the univariate, multivariable and within-centre Cox models in `population`."""
    for name in (SCORE_TERM, *study.variables.covariates):
        yield from tabulate_cox_model(study, population, [name], "univariate")
    covariates = _select_multivariable_covariates(study, population)
    if covariates:
        yield from tabulate_cox_model(study, population, [SCORE_TERM, *covariates], "multivariable")
    if population.has_centres:
        yield from tabulate_cox_model(
            study, population.stratify_by_centre(), [SCORE_TERM, *covariates], "within-centre"
        )


def tabulate_cox_model(study: Study, population: Population, names: list[str], model_name: str) -> list[Row]:
    """Return a row for each term of the Cox model of the variables `names`, or one row if it is not estimable."""
    labels = population.labels | {"model": model_name}
    try:
        for name in names:
            _require_baseline(study, name)
        complete_cases, columns = select_complete_cases(study, population, names)
        term_indices, fit = _fit_columns(complete_cases, columns)
    except NotEstimableError as error:
        return [labels | {"variable": names[0], "contrast": ""} | build_not_estimable_row(error)]
    rows = []
    for (name, contrast), term_index in term_indices.items():
        if term_index is None:
            rows.append(labels | {"variable": name, "contrast": contrast} | build_not_estimable_row(ALIASED_REASON))
            continue
        if name == SCORE_TERM:
            term = {"variable": name, "contrast": ""}
            inference = complete_cases.infer_ratio(fit.coefficients[term_index], fit.standard_errors[term_index])
        else:
            term = {"variable": name, "contrast": contrast}
            inference = Inference(*fit.hazard_ratio(term_index), fit.compute_p_value(term_index))
        rows.append(labels | term | complete_cases.sample_size | inference.to_row())
    return rows


def iter_likelihood_ratio_rows(study: Study, population: Population) -> Iterator[Row]:
    """Yield the likelihood ratio test for adding the score to the covariates, both fitted in `population`."""
    if covariates := list_usable_covariates(study, population.patients):
        cells = try_estimate(_run_likelihood_ratio_test, study, population, covariates)
        yield population.labels | {"metric": "likelihood_ratio"} | cells


def iter_subgroup_rows(study: Study, population: Population) -> Iterator[Row]:
    """Yield the score's C-index and hazard ratio per SD in each subgroup of each covariate."""
    population = population.drop_ungrouped()
    for name in list_usable_covariates(study, population.patients):
        masks = _get_subgroup_masks(study, population, name)
        interaction_p_value = try_estimate(_run_interaction_test, population, list(masks.values()))["p_value"]
        for level, mask in masks.items():
            subgroup = population.select_patients(mask)
            yield (
                subgroup.labels
                | {"variable": name, "level": level}
                | subgroup.sample_size
                | {"c_index": estimate_c_index(subgroup)["estimate"]}
                | try_estimate(groups.estimate_hazard_ratio, subgroup, subgroup.score / study.score_sd)
                | {"interaction_p_value": interaction_p_value}
            )


def iter_subgroup_curves(study: Study, population: Population) -> Iterator[Row]:
    """Yield the steps of the survival curve of each risk group, in each subgroup of each covariate."""
    for name in list_usable_covariates(study, population.patients):
        for level, mask in _get_subgroup_masks(study, population, name).items():
            yield from groups.iter_risk_group_curves(population.select_patients(mask), variable=name, level=level)


def _require_baseline(study: Study, name: str) -> None:
    """Raise NotEstimableError if covariate `name` is the therapy column, which is not known at time zero."""
    if normalise_column_name(name) == normalise_column_name(study.config.therapy.column):
        raise NotEstimableError(
            "therapy begins after baseline, so as a covariate it carries immortal time; see the therapy section"
        )


def _fit_columns(population: Population, columns: pd.DataFrame) -> tuple[dict[tuple[str, str], int | None], CoxFit]:
    """Return each term's index in the fit, or None for an aliased covariate term, and the fit.

    The score is never dropped, nor a covariate because of it: a score that repeats a covariate has no estimate.
    """
    encoder = DesignMatrixEncoder.from_columns(columns)
    matrix = encoder.build_matrix(columns)
    is_covariate = np.array([name != SCORE_TERM for name, _ in encoder.terms])
    is_aliased = np.zeros_like(is_covariate)
    is_aliased[is_covariate] = find_aliased_terms(matrix[:, is_covariate], population.strata)
    if is_aliased.all():
        raise NotEstimableError("it is constant within each cohort")
    fitted_terms = list(compress(encoder.terms, ~is_aliased))
    term_indices = dict.fromkeys(encoder.terms) | {term: index for index, term in enumerate(fitted_terms)}
    return term_indices, fit_cox(matrix[:, ~is_aliased], population.outcome, population.strata)


def _select_multivariable_covariates(study: Study, population: Population) -> list[str]:
    max_p_value = study.config.multivariable_entry_p
    names = list_usable_covariates(study, population.patients)
    if max_p_value == 1:
        return names
    return [name for name in names if _compute_univariate_p_value(study, population, name) <= max_p_value]


def _compute_univariate_p_value(study: Study, population: Population, name: str) -> float:
    try:
        _, fit = _fit_columns(*select_complete_cases(study, population, [name]))
        return compute_joint_p_value(fit, slice(None))
    except NotEstimableError:
        return np.nan


def _run_likelihood_ratio_test(study: Study, population: Population, covariates: list[str]) -> Inference:
    complete_cases, columns = select_complete_cases(study, population, [SCORE_TERM, *covariates])
    _, full_fit = _fit_columns(complete_cases, columns)
    _, clinical_fit = _fit_columns(complete_cases, columns[covariates])
    statistic = 2 * (full_fit.log_likelihood - clinical_fit.log_likelihood)
    return Inference(statistic, p_value=population.mask_p_value(float(chdtrc(1, statistic))))


def _get_subgroup_masks(study: Study, population: Population, name: str) -> dict[str, pd.Series]:
    """Return a mask for each category of covariate `name`, or for each side of its median in discovery."""
    column = study.get_variable(name, population.patients)
    if not is_continuous(column):
        return {level: column == level for level in get_category_levels(column)}
    training_values = study.get_variable(name, study.discovery).dropna()
    median = (training_values if len(training_values) else column).median()
    return {f"\u2264 {median:.4g}": column <= median, f"> {median:.4g}": column > median}


def _run_interaction_test(population: Population, masks: list[pd.Series]) -> Inference:
    """Test whether the score's effect differs between the subgroups in `masks`. Each has a separate baseline hazard."""
    indicators = np.column_stack([mask for mask in masks if mask.any()])
    has_subgroup = indicators.any(axis=1)
    complete_cases = population.select_patients(has_subgroup)
    indicators = indicators[has_subgroup]
    subgroup_count = indicators.shape[1]
    if subgroup_count < 2:
        raise NotEstimableError("there is one subgroup")
    terms = complete_cases.score[:, None] * np.column_stack((np.ones(len(indicators)), indicators[:, 1:]))
    fit = fit_cox(terms, complete_cases.outcome, complete_cases.strata * subgroup_count + indicators.argmax(axis=1))
    return Inference(np.nan, p_value=population.mask_p_value(compute_joint_p_value(fit, slice(1, None))))
