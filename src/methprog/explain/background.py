"""Random intervals of the screened genome that are matched to given regions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from methprog.intervals.overlap import CONTIG_BITS, Spans, from_linear_coordinates, to_linear_coordinates
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.regions import CPG_LENGTH

FLANK_BASES = 300
LENGTH_BIN_WIDTH = 0.15  # on the log of a length
COUNT_BIN_WIDTH = 0.8  # on the square root of a count
SINGLE_CPG_COUNT_BIN_WIDTH = 0.3  # a single CpG can be matched only on its flanks
ATTEMPTS_PER_WIDENING = 500
MIN_BATCH_SIZE = 10_000  # of proposals, so that the last few draws do not need an iteration for each attempt


def get_linear_positions(index: CpgIndex) -> np.ndarray:
    """Return the linear coordinate of every CpG in `index`."""
    return to_linear_coordinates(index.get_contig_indices(np.arange(len(index))), index.positions)


@dataclass(frozen=True)
class Background:
    """`cpgs` are the screened CpGs, and `genome_cpgs` all CpGs (by default the same), as sorted linear coordinates."""

    cpgs: np.ndarray
    genome_cpgs: np.ndarray | None = None

    def count_cpgs(self, spans: Spans) -> np.ndarray:
        """Return the number of screened CpGs in each of `spans`."""
        return np.searchsorted(self.cpgs, spans.end) - np.searchsorted(self.cpgs, spans.start)

    def draw_matched_spans(self, regions: Spans, draw_count: int, rng: np.random.Generator) -> Spans:
        """Draw spans of shape (regions, `draw_count`) with each region's CpG count, length and flanking CpG counts.

        The flanks matter because a region tends to end at a gap between CpGs. Lengths and flanks are matched within
        bins, which widen for a region that has few matches.
        """
        sizes = np.repeat(self.count_cpgs(regions), draw_count)
        region_first = np.repeat(np.searchsorted(self.cpgs, regions.start), draw_count)
        log_lengths = self._compute_log_lengths(region_first, sizes)
        densities = self._compute_local_densities(region_first, sizes)
        drawn_first = np.empty(len(sizes), np.int64)
        pending_rows = np.arange(len(sizes))
        attempt_count = 0
        while len(pending_rows):
            rows = np.tile(pending_rows, max(MIN_BATCH_SIZE // len(pending_rows), 1))
            proposals = rng.integers(len(self.cpgs) - sizes[rows] + 1)
            widening = 1 + attempt_count // ATTEMPTS_PER_WIDENING
            attempt_count += len(rows) // len(pending_rows)
            matches_length = _is_same_bin(
                self._compute_log_lengths(proposals, sizes[rows]), log_lengths[rows], LENGTH_BIN_WIDTH * widening
            )
            rows = rows[matches_length]
            proposals = proposals[matches_length]
            bin_widths = np.where(sizes[rows, None] > 1, COUNT_BIN_WIDTH, SINGLE_CPG_COUNT_BIN_WIDTH) * widening
            proposal_densities = self._compute_local_densities(proposals, sizes[rows])
            is_match = _is_same_bin(proposal_densities, densities[rows], bin_widths).all(axis=1)
            matched_rows, first_match = np.unique(rows[is_match], return_index=True)
            drawn_first[matched_rows] = proposals[is_match][first_match]
            pending_rows = np.delete(pending_rows, np.searchsorted(pending_rows, matched_rows))
        start = self.cpgs[drawn_first].reshape(-1, draw_count)
        end = self.cpgs[drawn_first + sizes - 1].reshape(-1, draw_count) + CPG_LENGTH
        return Spans(start, end)

    def get_block_indices(self, positions: np.ndarray, block_count: int = 200, max_bases: int = 10**6) -> np.ndarray:
        """Return the block of each of `positions`. Blocks have at most `max_bases`, and count as independent."""
        return positions // min(max(self._genome_length // block_count, 1), max_bases)

    def _compute_log_lengths(self, first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """A span that crosses the end of a contig has infinite length."""
        start = self.cpgs[first]
        last = self.cpgs[first + sizes - 1]
        return np.log(np.where((start ^ last) >> CONTIG_BITS == 0, last - start + CPG_LENGTH, np.inf))

    def _compute_local_densities(self, first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return the square root of the count of all CpGs in each span's left flank, the span, and its right flank."""
        edges = np.hstack([self._cumulative_counts[first, :2], self._cumulative_counts[first + sizes - 1, 2:]])
        return np.sqrt(np.diff(edges, axis=1), dtype=np.float32)

    @cached_property
    def _cumulative_counts(self) -> np.ndarray:
        """For each screened CpG, the count of all CpGs before the start and end of each of its two flanks."""
        genome_cpgs = self.cpgs if self.genome_cpgs is None else self.genome_cpgs
        shifts = (-FLANK_BASES, 0, 1, FLANK_BASES + 1)
        return np.column_stack([np.searchsorted(genome_cpgs, self.cpgs + shift).astype(np.int32) for shift in shifts])

    @cached_property
    def _genome_length(self) -> int:
        contigs, positions = from_linear_coordinates(self.cpgs)
        return int(positions[np.diff(contigs, append=-1) != 0].sum())


def _is_same_bin(proposed: np.ndarray, target: np.ndarray, bin_width: np.ndarray | float) -> np.ndarray:
    """Compare bins, because a tolerance around each region would bias its draws toward the commonest values."""
    return np.ceil(proposed / bin_width) == np.ceil(target / bin_width)  # ceil gives zero a separate bin at any width
