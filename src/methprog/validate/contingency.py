"""Risk groups against clinical variables and mutations."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.survival.standardisation import compute_overlap_weights
from methprog.validate.design_matrix import is_continuous
from methprog.validate.estimates import Inference, try_estimate
from methprog.validate.population import Population
from methprog.validate.stratified_tests import NO_VARIATION, compute_stratified_test

MIN_EXPECTED_COUNT = 5
FISHER_RESAMPLE_COUNT = 9999
MAX_LEVELS = 20


def run_independence_test(first: pd.Series, second: pd.Series, strata: pd.Series | None = None) -> tuple[str, float]:
    """Return the name and p-value of a test of independence between two categorical variables, indexed by patient.

    It is Pearson's, with Yates's correction if 2 x 2, or Fisher's where counts are small.
    With several `strata` it is the Cochran-Mantel-Haenszel test, by permutation where counts are small.
    """
    counts = pd.crosstab(first, second).to_numpy()
    if min(counts.shape) < 2:
        raise NotEstimableError(NO_VARIATION)
    if strata is not None and strata.nunique() > 1:
        is_sparse = _sum_expected_counts(first, second, strata).min() < MIN_EXPECTED_COUNT
        name = "Cochran-Mantel-Haenszel, simulated" if is_sparse else "Cochran-Mantel-Haenszel"
        return name, compute_stratified_test(first, second, strata, use_permutations=is_sparse).p_value
    if stats.contingency.expected_freq(counts).min() >= MIN_EXPECTED_COUNT:
        return "χ²", stats.chi2_contingency(counts).pvalue
    if counts.shape == (2, 2):
        return "Fisher", stats.fisher_exact(counts).pvalue
    method = stats.MonteCarloMethod(n_resamples=FISHER_RESAMPLE_COUNT, rng=np.random.default_rng(0))
    return "Fisher, simulated", float(np.squeeze(stats.fisher_exact(counts, method=method).pvalue))


def try_independence_test(first: pd.Series, second: pd.Series, strata: pd.Series) -> tuple[str, float]:
    """Return the result of `run_independence_test`, or an empty name and NaN if it is not estimable."""
    try:
        return run_independence_test(first, second, strata)
    except NotEstimableError:
        return "", np.nan


def _sum_expected_counts(first: pd.Series, second: pd.Series, strata: pd.Series) -> np.ndarray:
    """Return the expected count of each cell under independence, summed over strata in which both variables vary."""
    is_complete = first.notna() & second.notna()
    first_counts = pd.crosstab(strata[is_complete], first[is_complete]).to_numpy()
    second_counts = pd.crosstab(strata[is_complete], second[is_complete]).to_numpy()
    is_informative = (np.count_nonzero(first_counts, axis=1) > 1) & (np.count_nonzero(second_counts, axis=1) > 1)
    return (first_counts.T * is_informative / first_counts.sum(axis=1)) @ second_counts


def _compute_group_medians(values: pd.Series, group: pd.Series, cohorts: pd.Series) -> dict[str, float]:
    """Return the median in each risk group. In a pool, both groups are standardised to one mix of cohorts."""
    if cohorts.nunique() < 2:
        return values.groupby(group).median().reindex(["low", "high"]).to_dict()
    values = values.dropna()
    counts = pd.crosstab(cohorts[values.index], group[values.index])
    counts = counts[(counts > 0).all(axis=1)]
    medians = dict.fromkeys(("low", "high"), np.nan)
    if len(counts):
        patient_weights = counts.rdiv(compute_overlap_weights(counts.to_numpy()), axis=0)
        for name, group_values in values.groupby(group):
            weights = patient_weights[name].reindex(cohorts[group_values.index], fill_value=0).to_numpy()
            median = np.quantile(group_values.to_numpy(), 0.5, weights=weights, method="inverted_cdf")
            medians[str(name)] = float(median)  # with weights, numpy returns a 0-dimensional array
    return medians


def run_rank_test(values: pd.Series, labels: pd.Series, strata: pd.Series | None = None) -> Inference:
    """Compare `values` between `labels`: Wilcoxon for two, Kruskal-Wallis for more, van Elteren within `strata`."""
    groups = [group_values for _, group_values in values.dropna().groupby(labels)]
    if len(groups) < 2 or values.nunique() < 2:
        raise NotEstimableError(NO_VARIATION)
    if strata is not None and strata.nunique() > 1:
        stratified = compute_stratified_test(values, labels, strata)
        return Inference(stratified.statistic, p_value=stratified.p_value)
    test = stats.mannwhitneyu(*groups, method="asymptotic") if len(groups) == 2 else stats.kruskal(*groups)
    return Inference(test.statistic, p_value=test.pvalue)


def iter_risk_group_rows(population: Population, columns: Mapping[str, pd.Series]) -> Iterator[Row]:
    """Yield, by risk group, the level counts of categorical `columns` and the medians of continuous ones."""
    score = population.patients["score"]
    group = population.patients["high"].map({False: "low", True: "high"})
    cohorts = population.patients["cohort"]
    for name, column in columns.items():
        labels = population.labels | {"variable": name}
        if is_continuous(column):
            medians = _compute_group_medians(column, group, cohorts)
            p_value = try_estimate(run_rank_test, column, group, cohorts)["p_value"]
            test = "van Elteren" if population.is_pooled else "Wilcoxon"
            yield labels | {"level": "median", "test": test, "p_value": p_value, "score_p_value": np.nan} | medians
        elif 2 <= column.nunique() <= MAX_LEVELS:
            counts = pd.crosstab(column, group).reindex(columns=["low", "high"], fill_value=0)
            test, p_value = try_independence_test(column, group, cohorts)
            score_p_value = try_estimate(run_rank_test, score, column, cohorts)["p_value"]
            tests = {"test": test, "p_value": p_value, "score_p_value": score_p_value}
            for level in sorted(counts.index, key=str.casefold):
                yield labels | {"level": level} | tests | counts.loc[level].to_dict()
