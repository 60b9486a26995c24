"""Differentially methylated regions (DMRs) between two groups, with a false discovery rate from permuted groups.

One matrix product gives each CpG's score statistic for the observed groups and for every permutation. Each run of CpGs
that pass is then tested as a unit, summed per patient, so that correlated neighbours count once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numba import njit
from scipy import special

from methprog.config.biology_types import DmrsConfig
from methprog.errors import NotEstimableError
from methprog.explain.significance import estimate_permutation_fdr
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.methylome import Methylome
from methprog.seeding import create_rng

WINDOW_SITES = 1024
# Beta-binomial overdispersion. It only weights deep against shallow samples: no p-value depends on it being right.
DISPERSION = 0.1
MAX_SKIPPED_CPGS = 2  # consecutive CpGs within a region that may fail the threshold
MIN_GROUP_SIZE = 3
Z_BINS_PER_UNIT = 500
Z_BIN_COUNT = 5000  # up to |z| = 10
RUN_COLUMNS = ["permutation", "site", "n_sites", "n_cpgs"]  # permutation 0 is the observed groups
CANDIDATE_COLUMNS = [*RUN_COLUMNS, "z", "difference"]


@dataclass(frozen=True)
class Contrast:
    """`rows` are samples of the methylome, in strata that start at `stratum_edges`.

    `is_high` has shape (1 + permutations, rows), with the observed groups first, as 0 and 1.
    """

    rows: np.ndarray
    stratum_edges: np.ndarray
    is_high: np.ndarray

    @classmethod
    def from_groups(
        cls, is_high: np.ndarray, strata: np.ndarray, permutation_count: int, rng: np.random.Generator
    ) -> Self:
        """Compare and permute the groups `is_high` within `strata`. A stratum with only one group is excluded."""
        stratum_rows = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        stratum_rows = [rows for rows in stratum_rows if 0 < is_high[rows].sum() < len(rows)]
        all_rows = np.concatenate([np.zeros(0, int), *stratum_rows])
        if min(is_high[all_rows].sum(), (~is_high[all_rows]).sum()) < MIN_GROUP_SIZE:
            raise NotEstimableError(f"a risk group has under {MIN_GROUP_SIZE} patients in centres that have both")
        permuted = [rng.permuted(np.tile(is_high[rows], (permutation_count, 1)), axis=1) for rows in stratum_rows]
        stratum_edges = np.cumsum([0, *map(len, stratum_rows)])
        return cls(all_rows, stratum_edges, np.vstack([is_high[all_rows], np.hstack(permuted)]).astype(np.float32))

    @property
    def variance_factors(self) -> np.ndarray:
        """For each stratum, the variance of a permuted group's sum divided by the sum of squares of centred values."""
        sizes = np.diff(self.stratum_edges)
        high_counts = np.add.reduceat(self.is_high[0], self.stratum_edges[:-1])
        return (high_counts * (sizes - high_counts) / (sizes * (sizes - 1))).astype(np.float32)


class LevelSummary(NamedTuple):
    """For each site, the number of samples that have a level, and their mean."""

    present_count: np.ndarray
    mean_level: np.ndarray


def build_risk_group_contrast(patients: pd.DataFrame, config: DmrsConfig, seed: int) -> Contrast:
    """Contrast the column high of `patients` within cohort and centre, or raise NotEstimableError."""
    if not config.permutations:
        raise NotEstimableError("biology.dmrs.permutations is 0")
    if patients.empty:
        raise NotEstimableError("there is no model, and so there are no risk groups")
    if 1 / config.permutations > config.max_q:
        raise NotEstimableError("there are too few permutations to reach biology.dmrs.max_q")
    strata = patients.groupby(["cohort", "centre"], dropna=False).ngroup().to_numpy()
    return Contrast.from_groups(patients["high"].to_numpy(), strata, config.permutations, create_rng(seed, "dmrs"))


def iter_segments(index: CpgIndex, ranges: Sequence[range]) -> Iterator[range]:
    """Yield the segments of sites that start in `ranges`.

    A contig is cut at the widest gap in each window of WINDOW_SITES, so that segments do not depend on the shards.
    """
    for sites in ranges:
        contig = int(index.get_contig_indices(np.array(sites.start)))
        first, last = index.offsets[contig : contig + 2]
        gaps = np.diff(index.positions[first:last])
        windows = gaps[: len(gaps) // WINDOW_SITES * WINDOW_SITES].reshape(-1, WINDOW_SITES)
        cuts = first + 1 + windows.argmax(axis=1) + WINDOW_SITES * np.arange(len(windows))
        edges = np.concatenate([[first], cuts, [last]]).tolist()  # `in range` is a linear search for NumPy integers
        yield from (range(start, stop) for start, stop in pairwise(edges) if start in sites)


def read_segment(methylome: Methylome, sites: range) -> np.ndarray:
    """Return the counts at `sites`, with shape (samples, 2, sites)."""
    blocks = [counts.copy() for _, counts in methylome.iter_blocks(sites, len(sites))]
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=2)


def summarise_levels(counts: np.ndarray, rows: np.ndarray, min_depth: int) -> LevelSummary:
    """Summarise the samples `rows` of `counts` (samples, 2, sites). A level needs `min_depth` reads."""
    present_count, level_sum = _sum_levels(np.ascontiguousarray(counts), rows, min_depth)
    return LevelSummary(present_count, level_sum / np.where(present_count > 0, present_count, np.nan))


def find_candidates(
    counts: np.ndarray, positions: np.ndarray, is_tested: np.ndarray, contrast: Contrast, config: DmrsConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Return the candidates in one segment's `counts` (samples, 2, sites), and a histogram of |z| in permutations.

    Candidates are rows of CANDIDATE_COLUMNS, with `site` relative to the segment's start.
    """
    factors = contrast.variance_factors
    weights, residuals, variance = _compute_residuals(counts, contrast.rows, contrast.stratum_edges, factors, is_tested)
    thresholds = (-special.ndtri(config.cpg_p / 2) * np.sqrt(variance)).astype(np.float32)
    sites = np.flatnonzero(variance > 0)
    runs = _find_runs(contrast.is_high @ residuals, thresholds, sites, positions, config.max_distance, config.min_cpgs)
    z, difference = _compute_run_statistics(runs, weights, residuals, contrast.is_high, contrast.stratum_edges, factors)
    null_histogram = np.bincount(_get_z_bins(z[runs[:, 0] > 0]), minlength=Z_BIN_COUNT)
    return np.column_stack([runs, z, difference])[np.abs(difference) >= config.min_difference], null_histogram


def _get_z_bins(z: np.ndarray) -> np.ndarray:
    return np.fmin(np.abs(z) * Z_BINS_PER_UNIT, Z_BIN_COUNT - 1).astype(np.int64)


def estimate_fdr(candidates: pd.DataFrame, null_histogram: np.ndarray, permutation_count: int) -> pd.DataFrame:
    """Return the observed `candidates` (CANDIDATE_COLUMNS), strongest first, tested against those of permutations.

    p_value is the fraction of the permutations' runs, of any difference, with at least that |z|. q_value is the mean
    number of such candidates over the observed number, and family_p_value the fraction of permutations that have one.
    """
    observed = candidates[candidates["permutation"] == 0]
    observed = observed.iloc[np.argsort(-observed["z"].abs(), kind="stable")]
    permuted = candidates[candidates["permutation"] > 0]
    null_maxima = permuted["z"].abs().groupby(permuted["permutation"]).max()
    exceeding_permutations = np.searchsorted(np.sort(-null_maxima), -observed["z"].abs(), "right")
    exceeding_runs = null_histogram[::-1].cumsum()[::-1][_get_z_bins(observed["z"].to_numpy())]
    return observed.drop(columns="permutation").assign(
        p_value=(1 + exceeding_runs) / (1 + null_histogram.sum()),
        q_value=estimate_permutation_fdr(
            observed["z"].abs().to_numpy(), permuted["z"].abs().to_numpy(), permutation_count
        ),
        family_p_value=(1 + exceeding_permutations) / (1 + permutation_count),
    )


@njit(cache=True, error_model="numpy")
def _sum_levels(counts: np.ndarray, rows: np.ndarray, min_depth: int) -> tuple[np.ndarray, np.ndarray]:
    present_count = np.zeros(counts.shape[2], np.int32)
    level_sum = np.zeros(counts.shape[2], np.float32)
    for row in rows:
        methylated = counts[row, 0]
        unmethylated = counts[row, 1]
        for site in range(len(level_sum)):
            depth = np.float32(methylated[site]) + np.float32(unmethylated[site])
            is_present = depth >= np.float32(min_depth)
            present_count[site] += is_present
            level_sum[site] += np.float32(methylated[site]) / max(depth, np.float32(1)) * np.float32(is_present)
    return present_count, level_sum


@njit(cache=True, error_model="numpy")
def _compute_residuals(
    counts: np.ndarray, rows: np.ndarray, stratum_edges: np.ndarray, factors: np.ndarray, is_tested: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return beta-binomial weights, weighted levels centred within strata, and the variance of a group's sum."""
    site_count = counts.shape[2]
    one = np.float32(1)
    dispersion = np.float32(DISPERSION)
    weights = np.empty((len(rows), site_count), np.float32)
    residuals = np.empty((len(rows), site_count), np.float32)
    variance = np.zeros(site_count, np.float32)
    site_mask = is_tested.astype(np.float32)
    for stratum in range(len(factors)):
        weight_sum = np.zeros(site_count, np.float32)
        mean = np.zeros(site_count, np.float32)
        for member in range(stratum_edges[stratum], stratum_edges[stratum + 1]):
            methylated = counts[rows[member], 0]
            unmethylated = counts[rows[member], 1]
            weight = weights[member]
            level = residuals[member]
            for site in range(site_count):
                depth = np.float32(methylated[site]) + np.float32(unmethylated[site])
                weight[site] = site_mask[site] * depth / (one + (depth - one) * dispersion)
                level[site] = np.float32(methylated[site]) / max(depth, one)
            for site in range(site_count):
                weight_sum[site] += weight[site]
                mean[site] += weight[site] * level[site]
        mean /= np.maximum(weight_sum, np.float32(0.5))
        factor = factors[stratum]
        for member in range(stratum_edges[stratum], stratum_edges[stratum + 1]):
            weight = weights[member]
            residual = residuals[member]
            for site in range(site_count):
                residual[site] = weight[site] * (residual[site] - mean[site])
                variance[site] += factor * residual[site] * residual[site]
    variance[variance < 1e-8] = 0  # rounding error, where every level is the same
    return weights, residuals, variance


@njit(cache=True)
def _find_runs(
    group_sums: np.ndarray,
    thresholds: np.ndarray,
    sites: np.ndarray,
    positions: np.ndarray,
    max_distance: int,
    min_cpgs: int,
) -> np.ndarray:
    """Return RUN_COLUMNS for each run of `sites` whose `group_sums` exceed `thresholds` in one direction."""
    runs = np.empty((len(group_sums) * (len(sites) // min_cpgs + 1), 4), np.int32)
    run_count = 0
    passing = np.empty(len(sites) + 1, np.int64)
    for permutation in range(len(group_sums)):
        sums = group_sums[permutation]
        passing_count = 0
        for rank in range(len(sites)):
            passing[passing_count] = rank
            passing_count += abs(sums[sites[rank]]) > thresholds[sites[rank]]
        first = 0
        for last in range(passing_count):
            site = sites[passing[last]]
            if last + 1 < passing_count and passing[last + 1] - passing[last] <= MAX_SKIPPED_CPGS + 1:
                next_site = sites[passing[last + 1]]
                if (sums[next_site] > 0) == (sums[site] > 0) and positions[next_site] - positions[site] <= max_distance:
                    continue
            if last - first + 1 >= min_cpgs:
                start = sites[passing[first]]
                runs[run_count] = permutation, start, site - start + 1, last - first + 1
                run_count += 1
            first = last + 1
    return runs[:run_count]


@njit(cache=True, error_model="numpy")
def _compute_run_statistics(
    runs: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    is_high: np.ndarray,
    stratum_edges: np.ndarray,
    factors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each run's z, and its difference in level: high minus low, as a weighted mean over strata."""
    group_sum = np.zeros(len(runs))
    variance = np.zeros(len(runs))
    information = np.zeros(len(runs))
    for stratum in range(len(factors)):
        total_weight = np.zeros(len(runs))
        high_weight = np.zeros(len(runs))
        for member in range(stratum_edges[stratum], stratum_edges[stratum + 1]):
            member_weights = weights[member]
            member_residuals = residuals[member]
            member_is_high = is_high[:, member].copy()
            for run in range(len(runs)):
                weight = np.float32(0)
                residual = np.float32(0)
                for site in range(np.uint32(runs[run, 1]), np.uint32(runs[run, 1] + runs[run, 2])):
                    weight += member_weights[site]
                    residual += member_residuals[site]
                group_sum[run] += member_is_high[runs[run, 0]] * residual
                variance[run] += factors[stratum] * residual * residual
                total_weight[run] += weight
                high_weight[run] += member_is_high[runs[run, 0]] * weight
        information += high_weight * (total_weight - high_weight) / np.maximum(total_weight, 0.5)
    return group_sum / np.sqrt(variance), group_sum / information
