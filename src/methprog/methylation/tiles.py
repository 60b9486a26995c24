"""Tiles of neighbouring CpGs, and the variance of each between patients. No outcome is used."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numba import njit

from methprog.config.steps import TilesStep
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.methylome import Methylome
from methprog.methylation.store import CHUNK_SITES

BLOCK_TILES = 1024

log = logging.getLogger(__name__)


def build_tiles(index: CpgIndex, sites: range, step: TilesStep) -> tuple[np.ndarray, np.ndarray]:
    """Return the first site and the size of each tile that starts in `sites`, which are on one contig.

    Each run of close CpGs is divided into equal parts from its start, so tiles do not depend on shard boundaries.
    """
    contig = index.between(index.contigs[index.get_contig_indices(np.array(sites.start))])
    is_gap = np.diff(index.positions[contig.start : contig.stop].astype(np.int64)) >= step.max_distance
    edges = np.concatenate(([0], np.flatnonzero(is_gap) + 1, [len(contig)]))
    lengths = np.diff(edges)
    part_counts = -(-lengths // step.cpgs)
    run = np.repeat(np.arange(len(lengths)), part_counts)
    part = np.arange(len(run)) - (np.cumsum(part_counts) - part_counts)[run]
    first_sites = contig.start + edges[run] + part * lengths[run] // part_counts[run]
    sizes = np.diff(first_sites, append=contig.stop)
    is_retained = (first_sites >= sites.start) & (first_sites < sites.stop) & (sizes >= step.min_cpgs)
    return first_sites[is_retained], sizes[is_retained]


def find_variable_tiles(
    methylome: Methylome, ranges: Sequence[range], training_rows: Sequence[np.ndarray], step: TilesStep
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return fit, site, n_sites and variance of each fit's most variable tiles, and the first fit's tile counts.

    `training_rows` has the row indices of each fit's training samples.
    """
    is_member = np.zeros((len(training_rows), len(methylome.samples)), bool)
    for row, rows in zip(is_member, training_rows, strict=True):
        row[rows] = True
    min_present_counts = np.ceil((step.min_present * is_member.sum(axis=1)).round(9))
    parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((len(training_rows), 0), np.float32))]
    for sites in ranges:
        first_sites, sizes = build_tiles(methylome.index, sites, step)
        # A batch ends at each chunk boundary of the store, so that no chunk is read twice.
        breaks = np.union1d(
            np.flatnonzero(np.diff(first_sites // CHUNK_SITES)) + 1, np.arange(0, len(first_sites), BLOCK_TILES)
        )
        for starts, lengths in zip(np.split(first_sites, breaks)[1:], np.split(sizes, breaks)[1:], strict=True):
            totals = np.zeros((len(methylome.samples), 2, len(starts)), np.int64)
            for start, counts in methylome.iter_blocks(range(starts[0], starts[-1] + lengths[-1]), CHUNK_SITES):
                _add_counts(counts, starts - start, lengths, totals)
            parts.append((starts, lengths, _compute_variances(totals, is_member, min_present_counts, step.min_depth)))
        log.info("Tiled %s CpGs", f"{len(sites):,}")
    first_sites, sizes, variances = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    tiles = (
        pd.DataFrame({"fit": fit, "site": first_sites, "n_sites": sizes, "variance": fit_variances})
        for fit, fit_variances in enumerate(variances)
    )
    variable_tiles = pd.concat(select_most_variable(fit_tiles, step.max_features) for fit_tiles in tiles)
    return variable_tiles, {"n_tiles": len(first_sites), "n_present": int(np.isfinite(variances[0]).sum())}


def select_most_variable(tiles: pd.DataFrame, max_count: int) -> pd.DataFrame:
    """Return up to `max_count` of one fit's `tiles`, in genome order.

    Ties go to the earlier tile, so that the selection does not depend on the shards.
    """
    varying = tiles[tiles["variance"] > 0]
    return varying.iloc[np.sort(np.argsort(-varying["variance"].to_numpy(), kind="stable")[:max_count])]


@njit(cache=True)
def _add_counts(counts: np.ndarray, starts: np.ndarray, sizes: np.ndarray, totals: np.ndarray) -> None:
    """Add `counts` to `totals`. `starts` is relative to the first site of `counts`, which may hold part of a tile."""
    site_count = counts.shape[2]
    cumulative_counts = np.zeros(site_count + 1, np.int64)
    low = np.minimum(np.maximum(starts, 0), site_count).astype(np.uint32)
    high = np.minimum(np.maximum(starts + sizes, 0), site_count).astype(np.uint32)
    for sample in range(len(counts)):
        for state in range(2):
            row = np.ascontiguousarray(counts[sample, state])
            out = totals[sample, state]
            total = 0
            for site in range(site_count):
                total += int(row[site])
                cumulative_counts[site + 1] = total
            for tile in range(len(starts)):
                out[tile] += cumulative_counts[high[tile]] - cumulative_counts[low[tile]]


@njit(cache=True, error_model="numpy")
def _compute_variances(
    totals: np.ndarray, is_member: np.ndarray, min_present_counts: np.ndarray, min_depth: int
) -> np.ndarray:
    """Return the variance of the level (fits, tiles), less the binomial variance. NaN if too few samples have one."""
    tile_count = totals.shape[2]
    sums = np.zeros((len(is_member), 4, tile_count))
    terms = np.empty((4, tile_count))
    for sample in range(len(totals)):
        for tile in range(tile_count):
            methylated = float(totals[sample, 0, tile])
            depth = methylated + float(totals[sample, 1, tile])
            level = methylated / depth if depth >= min_depth else 0.0
            terms[0, tile], terms[1, tile], terms[2, tile] = depth >= min_depth, level, level * level
            terms[3, tile] = level * (1 - level) / max(depth - 1, 1.0)
        for fit in range(len(is_member)):
            for term in range(4 * is_member[fit, sample]):  # empty for a sample outside the fit
                for tile in range(tile_count):
                    sums[fit, term, tile] += terms[term, tile]
    result = np.empty((len(is_member), tile_count), np.float32)
    for fit in range(len(is_member)):
        for tile in range(tile_count):
            n = sums[fit, 0, tile]
            total = sums[fit, 1, tile]
            squares = sums[fit, 2, tile]
            binomial_variance = sums[fit, 3, tile]
            variance = (squares - total * total / n) / (n - 1) - binomial_variance / n
            result[fit, tile] = variance if n >= max(min_present_counts[fit], 2) else np.nan
    return result
