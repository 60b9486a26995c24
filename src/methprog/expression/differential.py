"""Differential expression between two groups: edgeR's test for counts, and limma's for log values.

Both give log2_fold_change, p_value and fdr for each gene. Both adjust for `batches`, unless they are confounded.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import stdtr

from methprog.errors import NotEstimableError
from methprog.expression.dispersions import estimate_tagwise_dispersions
from methprog.survival.univariate import compute_false_discovery_rates

MIN_GROUP_SIZE = 3


def run_negative_binomial_test(
    counts: pd.DataFrame, genes: pd.Index, in_group: np.ndarray, batches: np.ndarray
) -> pd.DataFrame:
    """Test `genes` in `counts` (samples by genes) by a likelihood ratio with tagwise dispersions.

    `in_group` and `batches` have one value for each sample. TMM factors are computed from all genes.
    """
    import edgepython

    design = _build_design_matrix(in_group, batches)
    all_counts = counts.to_numpy().T
    genes = genes.intersection(counts.columns[all_counts.any(axis=1)], sort=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about genes that are zero throughout one group
        library_sizes = all_counts.sum(axis=0) * edgepython.calc_norm_factors(all_counts)
        tested_counts = np.ascontiguousarray(counts[genes].to_numpy(float).T)
        fit = edgepython.glm_fit(
            tested_counts,
            design,
            estimate_tagwise_dispersions(tested_counts, design, library_sizes),
            lib_size=library_sizes,
        )
        table = edgepython.glm_lrt(fit | {"AveLogCPM": 0})["table"]
    return _build_result_table(genes, table["logFC"].to_numpy(), table["PValue"].to_numpy())


def run_moderated_t_test(values: pd.DataFrame, in_group: np.ndarray, batches: np.ndarray) -> pd.DataFrame:
    """Test each gene in `values` (samples by genes, log2), with variances shrunk by empirical Bayes.

    `in_group` and `batches` have one value for each sample. A gene's model uses the samples that have a value.
    """
    from edgepython import squeeze_var

    design = _build_design_matrix(in_group, batches)
    is_present = values.notna().to_numpy()
    is_testable = (is_present[in_group].sum(axis=0) >= MIN_GROUP_SIZE) & (
        is_present[~in_group].sum(axis=0) >= MIN_GROUP_SIZE
    )
    is_testable &= (values.std() > 0).to_numpy()
    if is_testable.sum() < MIN_GROUP_SIZE:
        raise NotEstimableError("Too few genes are measured in both groups for differential expression.")
    responses = np.nan_to_num(values.to_numpy()[:, is_testable])
    is_present = is_present[:, is_testable]
    inverse = np.linalg.pinv(np.tensordot(is_present.T, design[:, :, None] * design[:, None], 1), hermitian=True)
    coefficients = np.einsum("gab,bg->ag", inverse, design.T @ responses)
    df = is_present.sum(axis=0) - design.shape[1]
    prior = squeeze_var((((responses - design @ coefficients) * is_present) ** 2).sum(axis=0) / df, df, legacy=True)
    t_statistics = coefficients[-1] / np.sqrt(prior["var_post"] * inverse[:, -1, -1])
    p_values = 2 * stdtr(np.minimum(df + prior["df_prior"], df.sum()), -np.abs(t_statistics))
    return _build_result_table(values.columns[is_testable], coefficients[-1], p_values)


def _build_design_matrix(in_group: np.ndarray, batches: np.ndarray) -> np.ndarray:
    if min(in_group.sum(), (~in_group).sum()) < MIN_GROUP_SIZE:
        raise NotEstimableError(f"Differential expression needs {MIN_GROUP_SIZE} training samples in each group.")
    design = np.column_stack((pd.get_dummies(batches), in_group)).astype(float)
    is_confounded = np.linalg.matrix_rank(design) < design.shape[1]
    return np.column_stack((np.ones(len(design)), in_group)) if is_confounded else design


def _build_result_table(genes: pd.Index, log2_fold_changes: np.ndarray, p_values: np.ndarray) -> pd.DataFrame:
    p_values = np.nan_to_num(p_values, nan=1.0)
    return pd.DataFrame(
        {"log2_fold_change": log2_fold_changes, "p_value": p_values, "fdr": compute_false_discovery_rates(p_values)},
        genes,
    )
