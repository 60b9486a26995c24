"""Associations of the score and of principal components with clinical variables and possible batch effects."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import stats

from methprog.cohort.mutations import BURDEN_COLUMN, iter_clinical_mutations
from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.validate.design_matrix import is_continuous
from methprog.validate.estimates import Inference, try_estimate
from methprog.validate.population import Population
from methprog.validate.stratified_tests import NO_VARIATION, compute_stratified_test
from methprog.validate.study import Study

COMPONENT_COUNT = 4
MIN_ASSOCIATION_SIZE = 5


def compute_association(values: pd.Series, other: pd.Series, strata: pd.Series | None = None) -> Inference:
    """Return the rank association of `values` with `other`. All three arguments are indexed by patient.

    For a continuous `other` it is Spearman's correlation. For a categorical one it is the proportion of rank variance
    explained, with the Kruskal-Wallis test. With several `strata`, ranks are taken and compared within each.
    """
    is_complete = values.notna() & other.notna()
    values = values[is_complete]
    other = other[is_complete]
    if values.nunique() < 2 or other.nunique() < 2 or len(values) < MIN_ASSOCIATION_SIZE:
        raise NotEstimableError(NO_VARIATION)
    if strata is not None and (stratum_count := strata[is_complete].nunique()) > 1:
        stratified = compute_stratified_test(values, other, strata[is_complete])
        explained_fraction = stratified.statistic / (len(values) - stratum_count)
        estimate = stratified.correlation if is_continuous(other) else explained_fraction
        return Inference(estimate, p_value=stratified.p_value)
    if is_continuous(other):
        correlation = stats.spearmanr(values, other)
        return Inference(correlation.statistic, p_value=correlation.pvalue)
    test = stats.kruskal(*(group_values for _, group_values in values.groupby(other)))
    return Inference(test.statistic / (len(values) - 1), p_value=test.pvalue)


def get_batch_columns(study: Study, patients: pd.DataFrame) -> dict[str, pd.Series]:
    """Return those of cohort, centre, mean depth and purity that vary among `patients`."""
    columns = {"cohort": patients["cohort"]}
    if patients["centre"].nunique() > patients["cohort"].nunique():
        columns["centre"] = patients["centre"]
    if "mean_depth" in patients:
        columns["mean depth"] = patients["mean_depth"]
    if "purity" in study.variables:
        columns["purity"] = study.get_variable("purity", patients)
    return _drop_constant_columns(columns)


def get_covariate_columns(study: Study, patients: pd.DataFrame) -> dict[str, pd.Series]:
    """Return, for `patients`, each covariate that the clinical table can supply."""
    columns = {}
    for name in study.variables.covariates:
        with suppress(NotEstimableError):
            columns[name] = study.get_variable(name, patients)
    return columns


def get_mutation_columns(study: Study, patients: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the mutations that vary among `patients`, from clinical columns named GENE_mut and the mutation table."""
    table = pd.DataFrame(dict(iter_clinical_mutations(study.variables)))
    if study.mutations is not None:
        table = table.combine_first(study.mutations)
    return _drop_constant_columns(
        {
            str(name): column if name == BURDEN_COLUMN else column.map({0: "wild type", 1: "mutated"})
            for name, column in table.reindex(patients.index).items()
        }
    )


def iter_association_rows(population: Population, columns: dict[str, pd.Series]) -> Iterator[Row]:
    """Yield the association of the score with each of `columns`, within cohorts."""
    for name, column in columns.items():
        strata = None if name == "cohort" else population.patients["cohort"]
        cells = try_estimate(compute_association, population.patients["score"], column, strata)
        labels = {"variable": name, "measure": _get_measure_name(column), "patients": int(column.count())}
        yield population.labels | labels | cells | {"p_value": population.mask_p_value(cells["p_value"])}


def compute_principal_components(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (samples, components) scores of (samples, features) `levels`, and each one's proportion of variance.

    A missing value is imputed with the feature's mean.
    """
    centred = np.nan_to_num(levels - np.nanmean(levels, axis=0))
    eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.T)
    variances = np.maximum(eigenvalues[::-1], 0)
    vectors = eigenvectors[:, ::-1][:, :COMPONENT_COUNT]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    leading_variances = variances[:COMPONENT_COUNT]
    return vectors * signs * np.sqrt(leading_variances), leading_variances / (variances.sum() or 1)


def iter_component_rows(study: Study, components: pd.DataFrame) -> Iterator[Row]:
    """Yield the association of each column of `components`, indexed by sample, with each batch variable."""
    for name, column in get_batch_columns(study, study.patients).items():
        for component, values in components.reindex(column.index).items():
            labels = {"component": component, "variable": name, "measure": _get_measure_name(column)}
            yield labels | try_estimate(compute_association, values, column)


def _drop_constant_columns(columns: dict[str, pd.Series]) -> dict[str, pd.Series]:
    return {name: column for name, column in columns.items() if column.nunique() > 1}


def _get_measure_name(column: pd.Series) -> str:
    return "Spearman correlation" if is_continuous(column) else "share of rank variance"
