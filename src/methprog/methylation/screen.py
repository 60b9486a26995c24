"""The screen: Harrell's C of every CpG in a shard, for every fit, in one pass over the store."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from methprog.config.steps import ScreenStep
from methprog.errors import InputError, format_items
from methprog.intervals.contigs import is_autosome
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import compute_site_levels
from methprog.methylation.methylome import Methylome
from methprog.survival.pair_screen import MISSING, PairScreen, TrainingSet, compute_min_distance, rank_keys

BLOCK_SITES = 2048
MAX_KEYED_DEPTH = 255
C_BINS = np.linspace(0, 1, 201)

log = logging.getLogger(__name__)


class Hits(NamedTuple):
    """The PMCs of all fits, ordered by site within each fit."""

    fit: np.ndarray
    site: np.ndarray
    c_index: np.ndarray


class ShardScreen(NamedTuple):
    hits: Hits
    screened_counts: np.ndarray  # for each fit
    histogram: np.ndarray  # of the first fit's C, over C_BINS


def get_shard_sites(index: CpgIndex, contigs: Sequence[object], shard: int = 0, shard_count: int = 1) -> list[range]:
    """Return part `shard` of `shard_count` equal parts of the sites on `contigs`, as one range per contig.

    An empty `contigs` means the numbered chromosomes.
    """
    names = [str(name) for name in contigs] or list(filter(is_autosome, index.contigs))
    if not names or not all(map(index.between, map(str, contigs))):
        raise InputError(
            f"The data have no CpGs on {format_items(contigs) or 'numbered chromosomes'}, only on "
            f"{format_items(index.contigs)}. List those to screen, as steps: {{screen: {{contigs: [...]}}}}."
        )
    ranges = sorted({index.between(name) for name in names}, key=lambda sites: sites.start)
    total_count = sum(map(len, ranges))
    preceding_count = 0
    parts = []
    first, last = total_count * shard // shard_count, total_count * (shard + 1) // shard_count
    for sites in ranges:
        parts.append(sites[max(first - preceding_count, 0) : max(last - preceding_count, 0)])
        preceding_count += len(sites)
    return [part for part in parts if part]


def screen_sites(
    methylome: Methylome, ranges: Sequence[range], fits: Sequence[TrainingSet], step: ScreenStep
) -> ShardScreen:
    """Compute C at the sites in `ranges` for each of `fits`, and return the hits under the thresholds of `step`."""
    screen = PairScreen(fits, len(methylome.samples))
    min_present_counts = np.array([np.ceil(round(step.min_present * len(fit.rows), 9)) for fit in fits])
    hit_blocks = [Hits(np.zeros(0, np.uint16), np.zeros(0, np.uint32), np.zeros(0))]
    screened_counts = np.zeros(len(fits), np.int64)
    histogram = np.zeros(len(C_BINS) - 1, np.int64)
    min_distance = compute_min_distance(step.min_c)
    allowed_directions = (step.direction != "less_risk", step.direction != "more_risk")
    for sites in ranges:
        for start, counts in methylome.iter_blocks(sites, BLOCK_SITES):
            c_index, present_counts = screen(compute_level_keys(counts, step.min_depth))
            fit, column = _select_hits(
                c_index,
                present_counts,
                min_present_counts,
                min_distance,
                *allowed_directions,
                screened_counts,
                histogram,
            ).T
            hit_blocks.append(Hits(fit.astype(np.uint16), (start + column).astype(np.uint32), c_index[fit, column]))
        contig_index = methylome.index.get_contig_indices(np.array(sites.start))
        log.info("Screened %s CpGs of %s", f"{len(sites):,}", methylome.index.contigs[contig_index])
    return ShardScreen(Hits(*map(np.concatenate, zip(*hit_blocks, strict=True))), screened_counts, histogram)


def compute_level_keys(counts: np.ndarray, min_depth: int) -> np.ndarray:
    """Return int16 keys (samples, sites) that order and tie exactly as the levels of `counts` do."""
    keys, is_too_deep = _compute_fraction_keys(counts, min_depth)
    if len(deep_sites := np.flatnonzero(is_too_deep)):
        keys[:, deep_sites] = rank_keys(compute_site_levels(counts[:, :, deep_sites], min_depth))
    return keys


@njit(cache=True, error_model="numpy")
def _compute_fraction_keys(counts: np.ndarray, min_depth: int) -> tuple[np.ndarray, np.ndarray]:
    """Return keys, and a mask of sites that are too deep for them.

    Two fractions with denominators up to 255 differ by at least 1 / 64770, so 65500 steps distinguish them.
    """
    sample_count, _, site_count = counts.shape
    keys = np.empty((sample_count, site_count), np.int16)
    max_depths = np.zeros(site_count, np.float32)
    for sample in range(sample_count):
        # Rows are contiguous, although the view is not; declaring that lets the loop be vectorised.
        methylated_row = np.ascontiguousarray(counts[sample, 0])
        unmethylated_row = np.ascontiguousarray(counts[sample, 1])
        key_row = keys[sample]
        for site in range(site_count):
            methylated = np.float32(methylated_row[site])
            depth = np.float32(methylated_row[site]) + np.float32(unmethylated_row[site])
            key = np.int32(methylated / max(depth, np.float32(1)) * np.float32(65500)) - 32750
            key_row[site] = key if depth >= np.float32(min_depth) else MISSING
            max_depths[site] = max(max_depths[site], depth)
    return keys, max_depths > MAX_KEYED_DEPTH


@njit(cache=True)
def _select_hits(
    c_index: np.ndarray,
    present_counts: np.ndarray,
    min_present_counts: np.ndarray,
    min_distance: float,
    allow_more_risk: bool,
    allow_less_risk: bool,
    screened_counts: np.ndarray,
    histogram: np.ndarray,
) -> np.ndarray:
    """Return the (fit, column) of each hit, and add to `screened_counts` and `histogram`."""
    hits = np.empty((c_index.size, 2), np.int32)
    hit_count = 0
    for fit in range(len(c_index)):
        screened_count = 0
        for column in range(c_index.shape[1]):
            c = c_index[fit, column]
            is_usable = (present_counts[fit, column] >= min_present_counts[fit]) & (c == c)
            screened_count += is_usable
            if fit == 0 and is_usable:
                histogram[min(int(c * len(histogram)), len(histogram) - 1)] += 1
            if abs(c - 0.5) > min_distance and is_usable and (allow_more_risk if c > 0.5 else allow_less_risk):
                hits[hit_count, 0], hits[hit_count, 1] = fit, column
                hit_count += 1
        screened_counts[fit] += screened_count
    return hits[:hit_count]
