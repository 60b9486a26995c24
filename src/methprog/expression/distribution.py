"""Whether a sample's expression resembles that of training or of its cohort, from each gene's mean and SD."""

import numpy as np
import pandas as pd

from methprog.expression.profiles import Profile, Profiles
from methprog.expression.scales import MIN_COHORT_SIZE

PANEL_GENES = 400
MIN_GENES = 20
MIN_EXPECTED_CORRELATION = 0.6  # below this, as in z-scores, the genes' means carry too little to compare with
MAX_DISTANCE = 3.0  # of the median gene from its mean, in SDs
MIN_EXPRESSED_MEAN = 3.0  # log2


def count_measured_genes(profile: Profile) -> pd.Series:
    """Return, by sample, the number of genes with a value or, for counts, with a read."""
    return (profile.values > 0 if profile.scale == "counts" else profile.values.notna()).sum(axis=1)


def find_cohort_failures(profiles: Profiles, min_coverage: float) -> pd.Series:
    """Return, by sample, why it fails against the other samples of one cohort, or "" if it passes.

    `min_coverage` is the minimum number of measured genes, as a fraction of the cohort's median.
    """
    gene_counts = pd.concat(map(count_measured_genes, profiles.parts))
    reason = f"{{:,}} genes are measured, under {min_coverage:.0%} of the cohort's median"
    failures = gene_counts.map(reason.format).where(gene_counts < min_coverage * gene_counts.median(), "")
    for profile in profiles.parts:
        samples = profile.values.index[failures[profile.values.index] == ""]
        if len(samples) >= MIN_COHORT_SIZE:
            part = Profiles([profile]).select_samples(samples)
            genes = part.genes[part.parts[0].values[part.genes].std() > 0]
            values = part.to_log2(genes[:: len(genes) // PANEL_GENES + 1], part.compute_count_reference())
            medians = values.median()
            # Unlike the SD, this range ignores a few corrupt samples; unlike the MAD, it suits genes that are often 0.
            spreads = values.quantile([0.1, 0.9]).diff().iloc[1] / 2.563
            failures[samples] = find_failures(values, pd.DataFrame({"mean": medians, "sd": spreads}), "its cohort")
    return failures


def find_failures(
    values: pd.DataFrame, reference: pd.DataFrame, reference_name: str, *, has_same_scale: bool = True
) -> pd.Series:
    """Return, by sample, why it fails, or "" if it passes.

    `values` is samples by genes, in log2. `reference` has each gene's `mean` and `sd`, and `reference_name` names it
    in a reason. Unless `has_same_scale`, only the order of the genes within a sample is compared.
    """
    reference = reference[reference["sd"] > 0]
    values = values.reindex(columns=reference.index)
    is_measured = values.notna()
    gene_counts = is_measured.sum(axis=1)
    means, sds = (is_measured.where(is_measured).astype(float) * reference[name] for name in ("mean", "sd"))
    spread = means.var(axis=1)
    expected = np.sqrt(spread / (spread + (sds**2).mean(axis=1)))
    correlation = _compute_rank_correlations(values, means)
    # Another platform can halve the correlation, and in a few genes it is imprecise.
    min_correlation = np.maximum(0.22 * expected, expected - 0.6 if has_same_scale else 0)
    min_correlation = np.minimum(min_correlation, expected - 4.5 / np.sqrt(gene_counts))
    is_dissimilar = (expected >= MIN_EXPECTED_CORRELATION) & (correlation < min_correlation)
    reasons = correlation.map(
        f"unlike {reference_name} (rank correlation {{:.2f}}): noise, mislabelled genes or another platform".format
    ).where(is_dissimilar, "")
    if has_same_scale:
        distance = ((values - reference["mean"]) / reference["sd"]).abs().median(axis=1)
        # If all samples are distant, the cause is the matrix's scale, which is checked separately.
        is_distant = distance > MAX_DISTANCE * max(1.0, distance.quantile(0.25, "lower"))
        reason = f"unlike {reference_name} (the median gene is {{:.1f}} SD from its mean): it may be on another scale"
        reasons = reasons.mask(is_distant & ~is_dissimilar, distance.map(reason.format))
    expressed = values.loc[:, reference["mean"] >= MIN_EXPRESSED_MEAN]
    zero_fraction = (expressed == 0).sum(axis=1) / expressed.count(axis=1).clip(lower=MIN_GENES)
    reason = f"{{:.0%}} of the genes that are well expressed in {reference_name} are zero: the library failed"
    reasons = reasons.mask(zero_fraction > 0.5, zero_fraction.map(reason.format))
    return reasons.where(gene_counts >= MIN_GENES, "").astype(str)


def _compute_rank_correlations(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    """Return Spearman's correlation of each pair of rows, which lack the same cells; 0 if one is constant."""
    first, second = (ranks.sub(ranks.mean(axis=1), axis=0) for ranks in (first.rank(axis=1), second.rank(axis=1)))
    return ((first * second).sum(axis=1) / np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))).fillna(0)
