"""From PMCs to the features of each fit: regions, or single CpGs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from methprog.config.steps import MergeStep
from methprog.intervals.merge import Intervals, Merger
from methprog.intervals.overlap import to_linear_coordinates
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import LevelRule, compute_feature_levels, expand_spans
from methprog.methylation.methylome import Methylome
from methprog.methylation.screen import BLOCK_SITES
from methprog.survival.pair_screen import PairScreen, TrainingSet, is_above_threshold, rank_keys

CPG_LENGTH = 2


def join_hits(
    index: CpgIndex, sites: np.ndarray, more_risk: np.ndarray, step: MergeStep, merge: Merger
) -> pd.DataFrame:
    """Merge one fit's PMCs at `sites` into candidate regions. `more_risk` is true where a PMC has C > 0.5.

    The columns are site (the first), n_sites, n_pmcs and direction, which is 0 if a region may have either.
    """
    start = index.positions[sites].astype(np.int64)
    strand = np.where(more_risk | (not step.same_direction), 1, -1)
    pmcs = Intervals(index.get_contig_indices(sites), start, start + CPG_LENGTH, strand)
    merged, pmc_counts = merge(pmcs, step.max_distance - CPG_LENGTH - 1)
    is_retained = (pmc_counts >= step.min_pmcs) & (merged.end - merged.start > step.min_span)
    keys = to_linear_coordinates(pmcs.contig, start)
    first_keys = to_linear_coordinates(merged.contig[is_retained], merged.start[is_retained])
    last_keys = to_linear_coordinates(merged.contig[is_retained], merged.end[is_retained] - CPG_LENGTH)
    first_sites = sites[np.searchsorted(keys, first_keys)].astype(np.int64)
    last_sites = sites[np.searchsorted(keys, last_keys)]
    direction = merged.strand[is_retained] if step.same_direction else np.zeros_like(first_sites)
    return pd.DataFrame(
        {
            "site": first_sites,
            "n_sites": last_sites - first_sites + 1,
            "n_pmcs": pmc_counts[is_retained],
            "direction": direction,
        }
    )


def build_single_cpg_candidates(sites: np.ndarray, more_risk: np.ndarray) -> pd.DataFrame:
    """Return each of `sites` as a candidate, with the columns of `join_hits`."""
    direction = np.where(more_risk, 1, -1)
    return pd.DataFrame({"site": sites.astype(np.int64), "n_sites": 1, "n_pmcs": 1, "direction": direction})


def measure_candidates(
    methylome: Methylome,
    candidates: pd.DataFrame,
    fits: Sequence[TrainingSet],
    model_count: int,
    rule: LevelRule,
    min_c: float | None,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the `candidates` whose C passes `min_c`, and levels (samples, spans) for the first `model_count` fits.

    With no `min_c`, all pass. A span common to several fits is measured once. The result's `column` is the column of
    each candidate in the levels.
    """
    keys = (candidates["site"].to_numpy() << 32) + candidates["n_sites"].to_numpy()
    spans, span_indices = np.unique(keys, return_inverse=True)
    fit_indices = candidates["fit"].to_numpy()
    direction = candidates["direction"].to_numpy()
    screen = PairScreen(fits, len(methylome.samples))
    c_index = np.empty(len(keys))
    passes = np.zeros(len(keys), bool)
    level_blocks = [np.empty((len(methylome.samples), 0))]
    span_order = np.argsort(span_indices, kind="stable")
    block_starts = range(0, len(spans), BLOCK_SITES)
    for start, rows in zip(
        block_starts, np.split(span_order, np.searchsorted(span_indices[span_order], block_starts[1:])), strict=False
    ):
        first_sites, sizes = np.divmod(spans[start : start + BLOCK_SITES], 2**32)
        levels = compute_feature_levels(methylome.counts_at, expand_spans(first_sites, sizes), sizes, rule)
        block_c_index = screen(rank_keys(levels)).c_index[fit_indices[rows], span_indices[rows] - start]
        c_index[rows] = block_c_index
        if min_c is None:
            passes[rows] = True
        else:
            passes[rows] = is_above_threshold(block_c_index, min_c) & (direction[rows] * (block_c_index - 0.5) >= 0)
        level_blocks.append(
            levels[:, np.unique(span_indices[rows][passes[rows] & (fit_indices[rows] < model_count)]) - start]
        )
    stored_spans = np.unique(span_indices[passes & (fit_indices < model_count)])
    scored_candidates = candidates.assign(c_index=c_index, column=np.searchsorted(stored_spans, span_indices))
    return scored_candidates[passes], np.hstack(level_blocks)


def locate_spans(index: CpgIndex, sites: np.ndarray, site_counts: np.ndarray | int = 1) -> pd.DataFrame:
    """Return chrom, start and end (0-based, first C to last G) of the spans of `site_counts` that start at `sites`."""
    return pd.DataFrame(
        {
            "chrom": pd.array(index.contigs, dtype=str).take(index.get_contig_indices(sites)),
            "start": index.positions[sites].astype(np.int64),
            "end": index.positions[sites + site_counts - 1].astype(np.int64) + CPG_LENGTH,
        }
    )
