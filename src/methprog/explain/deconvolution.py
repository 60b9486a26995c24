"""Deconvolution of bulk samples into fractions of the cell types in a signature matrix."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from methprog.errors import NotEstimableError
from methprog.explain.robust_regression import fit_trimmed_slopes

RETAINED_FRACTIONS = [0.5 + 0.05 * step for step in range(9)]
NU_VALUES = (0.25, 0.5, 0.75)
MAX_FIT_P_VALUE = 0.05
FIT_COLUMNS = ["markers", "correlation", "rmse"]
SAMPLES_PER_MESSAGE = 50

log = logging.getLogger(__name__)

# (markers by cell types, one sample's markers) -> coefficients, as candidates by cell types
Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]


class MixtureFit(NamedTuple):
    """The fraction of each cell type, and how well their mixture reproduces the sample."""

    fractions: np.ndarray
    correlation: float
    rmse: float


def estimate_methylation_fractions(
    signature: pd.DataFrame, levels: pd.DataFrame, min_markers: float, seed: int
) -> pd.DataFrame:
    """Estimate cell fractions by MethylResolver's method. `levels` is markers by samples, with NaN if not covered.

    A sample needs the fraction `min_markers` of the markers. The p-value is an F test of the fit's correlation,
    because with this many cell types even noise is fitted to some degree.
    """

    def fit_slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        # A new generator for each sample makes its result independent of the rest of the cohort.
        return fit_trimmed_slopes(x, y, RETAINED_FRACTIONS, np.random.default_rng(seed))

    table = _deconvolve_samples(signature, levels, min_markers, fit_slopes)
    cell_type_count = signature.shape[1]
    r_squared = table["correlation"].clip(0, 1) ** 2
    p_values = stats.beta.sf(r_squared, cell_type_count / 2, (table["markers"] - cell_type_count - 1) / 2)
    return _flag_poor_fits(table, p_values)


def estimate_expression_fractions(
    signature: pd.DataFrame, linear_expression: pd.DataFrame, min_markers: float, permutation_count: int, seed: int
) -> pd.DataFrame:
    """Estimate cell fractions by CIBERSORT's method. `linear_expression` is genes by samples.

    The p-value comes from fits to `permutation_count` random draws of the cohort's values.
    """
    mixtures = linear_expression.reindex(signature.index)
    is_measured = mixtures.notna().any(axis=1)
    measured_signature = signature[is_measured].stack()
    scaled_signature = (signature - measured_signature.mean()) / measured_signature.std()
    scaled_mixtures = (mixtures - mixtures.mean()) / mixtures.std()
    table = _deconvolve_samples(scaled_signature, scaled_mixtures, min_markers, fit_support_vectors)
    if table["correlation"].isna().all():
        return table.assign(p_value=np.nan)
    null_correlations = _draw_null_correlations(
        scaled_signature[is_measured].to_numpy(),
        mixtures.to_numpy()[mixtures.notna()],
        permutation_count,
        np.random.default_rng(seed),
    )
    p_values = table["correlation"].map(
        lambda correlation: (1 + (null_correlations >= correlation).sum()) / (1 + permutation_count), na_action="ignore"
    )
    return _flag_poor_fits(table, p_values.to_numpy())


def fit_support_vectors(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the coefficients of a linear nu-SVR of `y` on `x` (rows by predictors), one row for each of NU_VALUES."""
    from sklearn.svm import NuSVR

    return np.vstack([NuSVR(nu=nu, kernel="linear").fit(x, y).coef_ for nu in NU_VALUES])


def _draw_null_correlations(x: np.ndarray, values: np.ndarray, draw_count: int, rng: np.random.Generator) -> np.ndarray:
    correlations = np.zeros(draw_count)
    for draw_index in range(draw_count):
        y = rng.choice(values, len(x), replace=False)
        scaled_y = (y - y.mean()) / (y.std(ddof=1) or 1)
        with suppress(NotEstimableError):
            correlations[draw_index] = _fit_mixture(x, scaled_y, fit_support_vectors).correlation
    return correlations


def _flag_poor_fits(table: pd.DataFrame, p_values: np.ndarray) -> pd.DataFrame:
    note = f"left out: the fit is no better than chance (p of {MAX_FIT_P_VALUE} or more)"
    table.loc[p_values >= MAX_FIT_P_VALUE, "note"] = note
    return table.assign(p_value=p_values)


def _deconvolve_samples(
    signature: pd.DataFrame, mixtures: pd.DataFrame, min_markers: float, solver: Solver
) -> pd.DataFrame:
    """Return a row per sample: a column for each cell type, FIT_COLUMNS, and a note if there is no estimate."""
    x = signature.to_numpy()
    marker_count, cell_type_count = x.shape
    min_marker_count = max(int(np.ceil(min_markers * marker_count)), 2 * (cell_type_count + 1) + 1)
    rows = []
    for y in mixtures.to_numpy().T:
        is_covered = np.isfinite(y)
        try:
            if is_covered.sum() < min_marker_count:
                raise NotEstimableError(f"fewer than {min_marker_count} of the {marker_count} markers are covered")
            if np.linalg.matrix_rank(x[is_covered]) < cell_type_count:
                raise NotEstimableError("the covered markers cannot distinguish the cell types")
            fit = _fit_mixture(x[is_covered], y[is_covered], solver)
            note = ""
        except NotEstimableError as error:
            fit = MixtureFit(np.full(cell_type_count, np.nan), np.nan, np.nan)
            note = f"not estimable: {error}"
        rows.append([*fit.fractions, is_covered.sum(), fit.correlation, fit.rmse, note])
        if len(rows) % SAMPLES_PER_MESSAGE == 0:
            log.info("Deconvolved %d of %d samples", len(rows), mixtures.shape[1])
    return pd.DataFrame(rows, mixtures.columns, [*signature.columns, *FIT_COLUMNS, "note"])


def _fit_mixture(x: np.ndarray, y: np.ndarray, solver: Solver) -> MixtureFit:
    """Normalise each of the solver's candidates to fractions, and return the one with the least error."""
    if np.ptp(y) == 0:
        raise NotEstimableError("every marker has the same value")
    coefficients = np.maximum(solver(x, y), 0)
    coefficients = coefficients[coefficients.sum(axis=1) > 0]
    if not len(coefficients):
        raise NotEstimableError("no cell type has a positive coefficient")
    fractions = coefficients / coefficients.sum(axis=1, keepdims=True)
    errors = np.sqrt(np.mean((fractions @ x.T - y) ** 2, axis=1))
    best_fractions = fractions[errors.argmin()]
    return MixtureFit(best_fractions, np.corrcoef(x @ best_fractions, y)[0, 1], errors.min())
