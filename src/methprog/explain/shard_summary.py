"""One pass over a shard of the store: the screened CpGs, each risk group's mean levels, and candidate DMRs."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from methprog.config.biology_types import DmrsConfig
from methprog.explain import dmrs
from methprog.methylation.methylome import Methylome

SEGMENTS_PER_MESSAGE = 200
NO_CANDIDATES = np.zeros((0, len(dmrs.CANDIDATE_COLUMNS)))
EMPTY_HISTOGRAM = np.zeros(dmrs.Z_BIN_COUNT, np.int64)

log = logging.getLogger(__name__)


class SampleRows(NamedTuple):
    """Indices into the methylome's samples: the training samples, and each risk group."""

    training: np.ndarray
    high: np.ndarray
    low: np.ndarray


class ShardSummary(NamedTuple):
    """The first five fields have a value for each site. The last two are as `dmrs.find_candidates` returns them."""

    site: np.ndarray
    is_screened: np.ndarray
    is_tested: np.ndarray
    high_level: np.ndarray
    low_level: np.ndarray
    candidates: np.ndarray
    null_histogram: np.ndarray

    @classmethod
    def from_shards(cls, summaries: Sequence["ShardSummary"]) -> "ShardSummary":
        """Concatenate `summaries`, which are in genome order, and store their levels as float16."""
        empty_columns = (np.zeros(0, dtype) for dtype in (np.uint32, bool, bool, np.float16, np.float16))
        *columns, histograms = zip((*empty_columns, NO_CANDIDATES, EMPTY_HISTOGRAM), *summaries, strict=True)
        concatenated = (np.concatenate(arrays, dtype=arrays[0].dtype, casting="unsafe") for arrays in columns)
        return cls._make([*concatenated, sum(histograms)])

    def rank_candidates(self, permutation_count: int) -> pd.DataFrame:
        """Return the observed candidates, strongest first, with each group's mean level over their tested CpGs."""
        table = pd.DataFrame(self.candidates, columns=dmrs.CANDIDATE_COLUMNS)
        table = table.astype(dict.fromkeys(dmrs.RUN_COLUMNS, np.int64))
        table = dmrs.estimate_fdr(table, self.null_histogram, permutation_count)
        starts = np.searchsorted(self.site, table["site"].to_numpy(np.uint32))
        spans = [slice(start, start + size) for start, size in zip(starts, table["n_sites"], strict=True)]
        mean_levels = {
            name: [np.nanmean(levels[span][self.is_tested[span]], dtype=float).round(3) for span in spans]
            for name, levels in (("level_high", self.high_level), ("level_low", self.low_level))
        }
        return table.assign(**mean_levels).reset_index(drop=True)


def summarise_shard(
    methylome: Methylome,
    ranges: Sequence[range],
    sample_rows: SampleRows,
    contrast: dmrs.Contrast | None,
    config: DmrsConfig,
    *,
    min_depth: int,
    min_present: float,
) -> ShardSummary:
    """Summarise the segments that start in `ranges` of sites. Without a `contrast` there are no candidates.

    A CpG is screened, or tested, if the fraction `min_present` of the samples concerned has `min_depth` reads.
    """

    def has_enough_levels(present_count: np.ndarray, sample_count: int) -> np.ndarray:
        return present_count >= max(round(min_present * sample_count, 9), 1)

    segments = list(dmrs.iter_segments(methylome.index, ranges))
    grouped_count = len(sample_rows.high) + len(sample_rows.low)
    summaries = []
    for sites in segments:
        counts = dmrs.read_segment(methylome, sites)
        training, high, low = (dmrs.summarise_levels(counts, rows, min_depth) for rows in sample_rows)
        is_tested = has_enough_levels(high.present_count + low.present_count, grouped_count)
        is_tested &= (high.present_count > 0) & (low.present_count > 0)
        candidates = NO_CANDIDATES
        null_histogram = EMPTY_HISTOGRAM
        if contrast:
            positions = methylome.index.positions[sites.start : sites.stop]
            candidates, null_histogram = dmrs.find_candidates(counts, positions, is_tested, contrast, config)
            candidates[:, dmrs.CANDIDATE_COLUMNS.index("site")] += sites.start
        summaries.append(
            ShardSummary(
                site=np.arange(sites.start, sites.stop),
                is_screened=has_enough_levels(training.present_count, len(sample_rows.training)),
                is_tested=is_tested,
                high_level=high.mean_level,
                low_level=low.mean_level,
                candidates=candidates,
                null_histogram=null_histogram,
            )
        )
        if len(summaries) % SEGMENTS_PER_MESSAGE == 0:
            log.info("Compared %d of %d segments", len(summaries), len(segments))
    return ShardSummary.from_shards(summaries)
