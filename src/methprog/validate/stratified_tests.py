"""Tests of association within cohorts: the generalised Cochran-Mantel-Haenszel family."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from methprog.errors import NotEstimableError

PERMUTATION_COUNT = 1999
MIN_EIGENVALUE_RATIO = 1e-10
NO_VARIATION = "one of the two does not vary, or is missing"


class StratifiedTest(NamedTuple):
    statistic: float
    p_value: float
    correlation: float  # between the first columns of the two variables, within strata


def compute_stratified_test(
    first: pd.Series, second: pd.Series, strata: pd.Series, use_permutations: bool = False
) -> StratifiedTest:
    """Test that two variables are independent within `strata`. All three are indexed by patient.

    A float variable enters as its within-stratum ranks (van Elteren's scores), and any other as level indicators.
    The p-value is from the chi-square distribution, or from within-stratum permutations if `use_permutations`.
    """
    is_complete = first.notna() & second.notna()
    strata = strata[is_complete]
    first_scores = _compute_scores(first[is_complete], strata)
    second_scores = _compute_scores(second[is_complete], strata)
    blocks = [(first_scores[rows], second_scores[rows]) for rows in strata.groupby(strata).indices.values()]
    blocks = [(left, right) for left, right in blocks if len(left) > 1]
    covariance = sum(np.kron(left.T @ left, right.T @ right) / (len(left) - 1) for left, right in blocks)
    if not np.any(np.abs(covariance) > 1e-12):
        raise NotEstimableError("the two variables do not both vary within any cohort")
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    is_positive = eigenvalues > MIN_EIGENVALUE_RATIO * eigenvalues[-1]
    whitening = eigenvectors[:, is_positive] / np.sqrt(eigenvalues[is_positive])
    cross_products = first_scores.T @ second_scores
    statistic = float(np.square(cross_products.ravel() @ whitening).sum())
    p_value = float(chdtrc(is_positive.sum(), statistic))
    if use_permutations:
        null_statistics = np.square(_permute_cross_products(blocks) @ whitening).sum(axis=1)
        p_value = float(1 + (null_statistics >= statistic - 1e-9).sum()) / (1 + PERMUTATION_COUNT)
    scale = np.linalg.norm(first_scores[:, 0]) * np.linalg.norm(second_scores[:, 0])
    return StratifiedTest(statistic, p_value, float(cross_products[0, 0] / scale) if scale else np.nan)


def _compute_scores(values: pd.Series, strata: pd.Series) -> np.ndarray:
    """Return (patients, columns) scores, centred within each stratum."""
    if values.dtype.kind == "f":
        grouped = values.groupby(strata)
        scores = (grouped.rank() / (grouped.transform("size") + 1)).to_frame()
    else:
        scores = pd.get_dummies(values, dtype=float)
    return (scores - scores.groupby(strata).transform("mean")).to_numpy()


def _permute_cross_products(blocks: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    rng = np.random.default_rng(0)
    cross_products = sum(
        left.T @ right[rng.permuted(np.tile(np.arange(len(right)), (PERMUTATION_COUNT, 1)), axis=1)]
        for left, right in blocks
    )
    return np.reshape(cross_products, (PERMUTATION_COUNT, -1))
