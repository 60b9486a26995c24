"""Whether a sample's methylation levels resemble those of training, from aggregates alone.

The QC panel holds the CpGs that vary least in training, chosen with no regard to outcome, so that neither risk nor
subtype moves a tumour far from it. If the panel is absent or unmeasured, the model's features are used.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from methprog.intervals.contigs import is_autosome
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import CountReader, compute_site_levels
from methprog.methylation.store import CHUNK_SITES

MIN_TRAINING_SAMPLES = 10  # an aggregate of fewer would disclose individual samples' levels
MIN_DEPTH = 3
MIN_PRESENT_FRACTION = 0.8
SAMPLED_RUNS = 16
CANDIDATES_PER_RUN = 2048
RETAINED_PER_RUN = 256
SITES_PER_STRATUM = 100
PAIR_COUNT = 200
MIN_PANEL_SITES = 30
MIN_FEATURES = 10
MIN_PAIRS = 30
MIN_CONSTITUTIVE_GAP = 0.7  # between the median means of the unmethylated and the methylated stratum
MAX_CONSTITUTIVE_MEAN = 0.1
MAX_UNMETHYLATED_MEAN = 0.25
MIN_UNMETHYLATED_SITES = 20

UNCONVERTED = "failed conversion: CpGs that are unmethylated in training have a mean level of {:.2f}"
INVERTED = (
    "inverted levels (correlation with training {:.2f}): the methylated and unmethylated counts are swapped, or the "
    "chemistry is not bisulfite"
)
DISSIMILAR = "unlike the training samples (correlation {:.2f}): noise, mislabelled probes or another kind of sample"


@dataclass(frozen=True)
class Panel:
    """`sites` has chrom, start (0-based), mean and sd. Its last `2 * pair_count` rows are correlated pairs, in turn."""

    sites: pd.DataFrame
    pair_count: int

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Panel":
        return cls(pd.DataFrame(content["sites"]), content["pair_count"])

    def to_json(self) -> dict[str, Any]:
        return {"sites": self.sites.to_dict("records"), "pair_count": self.pair_count}

    def read_levels(self, index: CpgIndex, read_counts: CountReader) -> np.ndarray:
        """Return the levels, samples by the panel's sites."""
        return compute_site_levels(read_counts(index.find_row_sites(self.sites)), MIN_DEPTH)

    def find_failure(self, levels: np.ndarray) -> str | None:
        """Return why one sample's `levels` at the sites fail, "" if they pass, or None if too few are measured."""
        stable_count = len(levels) - 2 * self.pair_count
        is_measured = ~np.isnan(levels[:stable_count])
        if is_measured.sum() < MIN_PANEL_SITES:
            return None
        values = levels[:stable_count][is_measured]
        means, sds = (self.sites[name].to_numpy()[:stable_count][is_measured] for name in ("mean", "sd"))
        is_constitutive = _is_constitutive(means)
        correlation = _compute_correlation(values, means)
        # The correlation that a training sample is expected to have. If it is low, the means are uninformative.
        is_informative = means.var() >= 0.5 * np.mean(sds**2)
        if is_informative and correlation < -max(0.3, 4 / np.sqrt(len(values))) and not _is_saturated(values, means):
            return INVERTED.format(correlation)
        if is_constitutive and correlation < 0.5 and values[means >= 0.5].mean() < 0.8:
            return DISSIMILAR.format(correlation)
        if _is_saturated(values, means) or _is_partly_converted(values, means, is_constitutive):
            return UNCONVERTED.format(values[means < 0.6].mean())
        # Probes that were chosen for varying have no stable sites. A new subtype still has training's co-methylation.
        if is_informative and correlation < 0.25 and self._has_no_comethylation(levels[stable_count:]):
            return DISSIMILAR.format(correlation)
        return ""

    def _has_no_comethylation(self, pair_levels: np.ndarray) -> bool:
        pairs = pair_levels.reshape(-1, 2)
        pairs = pairs[~np.isnan(pairs).any(axis=1)]
        if len(pairs) < MIN_PAIRS:
            return True
        # Levels that pass a Kolmogorov-Smirnov test of uniformity, as a tumour's seldom do, need stronger evidence.
        deviation = np.abs(np.sort(pairs.ravel()) - np.linspace(0, 1, pairs.size)).max()
        min_z_score = 4 if deviation < 1.8 / np.sqrt(pairs.size) else 2
        return bool(_compute_correlation(pairs[:, 0], pairs[:, 1]) < min_z_score / np.sqrt(len(pairs)))


def find_feature_failure(levels: np.ndarray, means: np.ndarray, coefficients: np.ndarray) -> str:
    """Return why one sample's feature `levels` fail against their training `means`, or "" if they pass.

    The features were selected for their association with outcome, so the direction of risk, given by the signs of
    `coefficients`, is regressed out first. A mean is NaN if the model does not store it.
    """
    is_measured = ~np.isnan(levels)
    levels = levels[is_measured]
    means = means[is_measured]
    signs = np.sign(coefficients[is_measured])
    if _is_saturated(levels, means):
        return UNCONVERTED.format(levels[~(means >= 0.6)].mean())
    if len(levels) < MIN_FEATURES or np.isnan(means).any():
        return ""
    design = np.column_stack([np.ones(len(levels)), signs])
    observed = np.column_stack([levels, means])
    level_residuals, mean_residuals = (observed - design @ np.linalg.lstsq(design, observed, rcond=None)[0]).T
    correlation = _compute_correlation(level_residuals, mean_residuals)
    spread = mean_residuals.std()
    distance = np.sqrt(np.mean((level_residuals - mean_residuals) ** 2))
    if correlation < -0.5 and (spread >= 0.14 or (spread >= 0.05 and len(levels) >= 30)):
        return INVERTED.format(correlation)
    if distance > 0.28 and ((spread >= 0.2 and correlation < 0.45) or (len(levels) >= 150 and correlation < 0.1)):
        return DISSIMILAR.format(correlation)
    is_low = means <= MAX_UNMETHYLATED_MEAN
    has_both_signs = min((signs[is_low] > 0).sum(), (signs[is_low] < 0).sum()) >= 4
    if has_both_signs and _is_raised(_get_excess_methylation(levels[is_low], means[is_low])):
        return UNCONVERTED.format(levels[is_low].mean())
    return ""


def learn_panel(
    index: CpgIndex, read_counts: CountReader, is_eligible: np.ndarray, has_read_counts: bool
) -> Panel | None:
    """Return the QC panel of the samples that `is_eligible` marks, or None if they are too few.

    A first panel, from medians, finds the corrupt samples, which are excluded from the final one. `has_read_counts` is
    true for sequencing data, whose index lists every CpG.
    """
    if is_eligible.sum() < MIN_TRAINING_SAMPLES:
        return None
    sites, levels = _read_candidates(index, read_counts, is_eligible, has_read_counts)
    if len(sites) < MIN_PANEL_SITES:
        return None
    table = pd.DataFrame(levels)
    medians = table.median()
    robust_panel, columns = _choose_panel(index, sites, levels, medians, 1.4826 * (table - medians).abs().median())
    table = table[[not robust_panel.find_failure(row) for row in levels[:, columns]]]
    table = table.loc[:, table.notna().mean() >= MIN_PRESENT_FRACTION]
    if len(table) < MIN_TRAINING_SAMPLES or table.shape[1] < MIN_PANEL_SITES:
        return None
    return _choose_panel(index, sites[table.columns], table.to_numpy(), table.mean(), table.std())[0]


def _read_candidates(
    index: CpgIndex, read_counts: CountReader, is_eligible: np.ndarray, has_read_counts: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return well covered autosomal sites and their levels, from a bounded number of the store's chunks."""
    autosome_sites = [index.between(contig) for contig in index.contigs if is_autosome(contig)]
    site_range = range(autosome_sites[0].start, autosome_sites[-1].stop) if autosome_sites else range(len(index))
    run_length = -(-len(site_range) // SAMPLED_RUNS)
    site_parts = []
    level_parts = []
    for start in range(0, len(site_range), run_length):
        run = site_range[start : start + min(run_length, CHUNK_SITES)]
        sites = np.array(run[:: -(-len(run) // CANDIDATES_PER_RUN)])
        if has_read_counts:  # with no adjacent CpG, `predict` can tell a call that is off by one
            neighbours = index.positions[np.clip([sites - 1, sites + 1], 0, len(index) - 1)].astype(np.int64)
            sites = sites[(np.abs(neighbours - index.positions[sites]) > 2).all(axis=0)]
        levels = compute_site_levels(read_counts(sites)[is_eligible], MIN_DEPTH)
        columns = np.flatnonzero((~np.isnan(levels)).mean(axis=0) >= MIN_PRESENT_FRACTION)
        columns = columns[:: len(columns) // (RETAINED_PER_RUN + 1) + 1]
        site_parts.append(sites[columns])
        level_parts.append(levels[:, columns])
    return np.concatenate(site_parts), np.hstack(level_parts)


def _choose_panel(
    index: CpgIndex, sites: np.ndarray, levels: np.ndarray, means: pd.Series, sds: pd.Series
) -> tuple[Panel, np.ndarray]:
    """Return the panel, and its columns in `levels`."""
    centres = means.to_numpy()
    spreads = sds.to_numpy()
    order = np.argsort(spreads, kind="stable")
    columns = np.concatenate([order[(centres[order] >= 0.5) == is_high][:SITES_PER_STRATUM] for is_high in (0, 1)])
    pairs = np.zeros(0, int)
    if not _is_constitutive(centres[columns]):
        other_columns = np.setdiff1d(order, columns)
        other_columns = other_columns[:: len(other_columns) // 1500 + 1]
        pairs = other_columns[
            _select_correlated_pairs(
                np.nan_to_num(levels[:, other_columns] - centres[other_columns]), centres[other_columns]
            )
        ]
    columns = np.concatenate([columns, pairs])
    table = {
        "chrom": np.array(index.contigs)[index.get_contig_indices(sites[columns])],
        "start": index.positions[sites[columns]].astype(np.int64),
        "mean": centres[columns].round(3),
        "sd": spreads[columns].round(3),
    }
    return Panel(pd.DataFrame(table), len(pairs) // 2), columns


def _select_correlated_pairs(centred_levels: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return the columns of the disjoint pairs with the highest concordance correlation, one pair after another."""
    covariances = centred_levels.T @ centred_levels / len(centred_levels)
    variances = covariances.diagonal()
    concordances = np.triu(
        2 * covariances / (variances + variances[:, None] + (means - means[:, None]) ** 2 + 1e-12), 1
    )
    columns: list[int] = []
    while len(columns) < 2 * PAIR_COUNT and concordances.max(initial=0) > 0.3:
        pair = list(divmod(int(concordances.argmax()), len(concordances)))
        concordances[pair] = concordances[:, pair] = 0
        columns += pair
    return np.array(columns, int)


def _is_constitutive(means: np.ndarray) -> bool:
    """Return whether `means` has both constitutively unmethylated and constitutively methylated sites."""
    low, high = means[means < 0.5], means[means >= 0.5]
    return min(len(low), len(high)) >= 10 and bool(np.median(high) - np.median(low) >= MIN_CONSTITUTIVE_GAP)


def _is_saturated(levels: np.ndarray, means: np.ndarray) -> bool:
    """Return whether nearly every level is near 1, although several training means are not."""
    return bool((~(means >= 0.6)).sum() >= 5 and np.quantile(levels, 0.1) >= 0.85)


def _is_partly_converted(levels: np.ndarray, means: np.ndarray, is_constitutive: bool) -> bool:
    """A small rise counts only at constitutively unmethylated sites. Elsewhere it may be the tumour's biology."""
    excess = _get_excess_methylation(levels, np.minimum(means, MAX_UNMETHYLATED_MEAN))
    constitutive_excess = excess[means <= MAX_CONSTITUTIVE_MEAN]
    low_excess = excess[means <= MAX_UNMETHYLATED_MEAN]
    if is_constitutive and len(constitutive_excess) >= MIN_UNMETHYLATED_SITES:
        return bool(np.minimum(constitutive_excess, 0.5).mean() > 0.12)
    if len(low_excess) < MIN_UNMETHYLATED_SITES:
        return False
    return bool(np.minimum(low_excess, 0.6).mean() > 0.22) if is_constitutive else _is_raised(low_excess)


def _get_excess_methylation(levels: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return the fraction of unmethylated cytosines that would have to stay unconverted to explain each level."""
    return (levels - means) / (1 - means)


def _is_raised(excess: np.ndarray) -> bool:
    """Return whether nearly all sites have an `excess`, as in failed conversion but not tumour hypermethylation."""
    return bool(np.quantile(excess, 0.1) > 0.2)


def _compute_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return Pearson's correlation, or 0 if either vector is constant."""
    first = first - first.mean()
    second = second - second.mean()
    return float(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-12))
