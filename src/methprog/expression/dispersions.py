"""Tagwise dispersions, as edgeR's estimateDisp with a design.

The shrinkage is edgepython's. The likelihoods are computed here, as edgepython's would dominate a fit's run time.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

from methprog.errors import NotEstimableError

CENTRE_DISPERSION = 0.1
GRID = np.linspace(-10, 10, 21)  # log2(dispersion / CENTRE_DISPERSION)
MIN_COUNT = 5  # a gene with fewer reads takes the trend's dispersion
GENES_PER_BLOCK = 128
MAX_STEPS = 200
CONVERGENCE_TOLERANCE = 1e-11
RIDGE = 1e-6  # a group of zeros says nothing of the dispersion; this keeps it out of the determinant


def estimate_tagwise_dispersions(counts: np.ndarray, design: np.ndarray, library_sizes: np.ndarray) -> np.ndarray:
    """Return the dispersion of each gene in `counts` (genes by samples).

    `design` is samples by terms, and `library_sizes` are the effective library sizes.
    """
    import edgepython
    from edgepython.utils import residual_df

    is_counted = counts.sum(axis=1) >= MIN_COUNT
    counts = counts[is_counted]
    if not len(counts):
        raise NotEstimableError(f"No candidate has {MIN_COUNT} reads, as differential expression needs.")
    likelihoods = compute_adjusted_likelihoods(counts, design, library_sizes, CENTRE_DISPERSION * 2**GRID)
    common = CENTRE_DISPERSION * 2 ** edgepython.WLEB(GRID, likelihoods, trend=False, individual=False)["overall"]
    abundance = edgepython.ave_log_cpm(counts, lib_size=library_sizes, dispersion=common)
    trend_fit = edgepython.WLEB(GRID, likelihoods, covariate=abundance, legacy_span=True, individual=False, m0_out=True)
    trend = CENTRE_DISPERSION * 2 ** trend_fit["trend"]
    fit = edgepython.glm_fit(counts, design, trend, lib_size=library_sizes, prior_count=0)
    df = residual_df((counts < 1e-4) & (fit["fitted.values"] < 1e-4), design)
    variances = np.maximum(fit["deviance"], 0) / np.where(df > 0, df, np.inf)
    prior_df = edgepython.squeeze_var(variances, df, covariate=abundance)["df_prior"]
    prior_weight = np.minimum(prior_df / (len(design) - design.shape[1]), 1e6)
    tagwise = edgepython.WLEB(GRID, likelihoods, prior_weight, m0=trend_fit["shared.loglik"], trend=False)["individual"]
    dispersions = np.full(len(is_counted), trend[abundance.argmin()])
    dispersions[is_counted] = CENTRE_DISPERSION * 2**tagwise
    return dispersions


def compute_adjusted_likelihoods(
    counts: np.ndarray, design: np.ndarray, library_sizes: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """Return the Cox-Reid adjusted profile log likelihood, genes by `grid`, up to a constant for each gene."""
    codes, distinct_counts = pd.factorize(counts.ravel())
    shapes = 1 / grid
    model = _NegativeBinomialModel(design, library_sizes)
    frequencies = sparse.csr_array((np.ones(len(codes)), codes, np.arange(0, len(codes) + 1, len(design))))
    likelihoods = frequencies @ (gammaln(distinct_counts[:, None] + shapes) - gammaln(shapes) + shapes * np.log(shapes))
    for start in range(0, len(counts), GENES_PER_BLOCK):
        block = counts[start : start + GENES_PER_BLOCK]
        coefficients = np.log((block.sum(axis=1, keepdims=True) + 0.5) / library_sizes.sum()) * np.linalg.pinv(
            design
        ).sum(axis=1)
        for column, shape in enumerate(shapes):
            model.maximise_likelihood(coefficients, block, shape)
            means = model.compute_means(coefficients)
            likelihoods[start : start + len(block), column] += (
                np.vecdot(block @ design, coefficients)
                - np.vecdot(block + shape, np.log(means + shape))
                - np.linalg.slogdet(model.compute_information(means * shape / (means + shape)))[1] / 2
            )
    return likelihoods


class _NegativeBinomialModel:
    """A negative binomial regression for each of many genes. `coefficients` is genes by terms."""

    def __init__(self, design: np.ndarray, library_sizes: np.ndarray) -> None:
        self.design = design
        self.unique_rows, row_indices = np.unique(design, axis=0, return_inverse=True)
        self.sizes_by_row = (np.arange(len(self.unique_rows))[:, None] == row_indices) * library_sizes
        self.products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)

    def compute_means(self, coefficients: np.ndarray) -> np.ndarray:
        return np.exp(coefficients @ self.unique_rows.T) @ self.sizes_by_row

    def compute_information(self, sample_weights: np.ndarray) -> np.ndarray:
        term_count = self.design.shape[1]
        return (sample_weights @ self.products).reshape(-1, term_count, term_count) + RIDGE * np.eye(term_count)

    def maximise_likelihood(self, coefficients: np.ndarray, counts: np.ndarray, shape: float) -> None:
        """Update `coefficients` in place, by Newton steps of at most 1."""
        unconverged = np.arange(len(counts))
        for _ in range(MAX_STEPS):
            observed = counts[unconverged]
            means = self.compute_means(coefficients[unconverged])
            damping = shape / (means + shape)
            gradient = ((observed - means) * damping) @ self.design
            step = np.linalg.solve(
                self.compute_information(means * (observed / shape + 1) * damping**2), gradient[..., None]
            )[..., 0]
            coefficients[unconverged] += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
            unconverged = unconverged[np.vecdot(step, gradient) > CONVERGENCE_TOLERANCE]
            if not len(unconverged):
                break
