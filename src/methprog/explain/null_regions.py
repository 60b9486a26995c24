"""Each outcome's strongest regions, and their overlap with features and gene sets against matched draws."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from methprog.explain.permutation_test import OverlapCounts, limit_hit_count
from methprog.intervals.overlap import Spans, find_overlapping_pairs


@dataclass(frozen=True)
class OutcomeRegions:
    """`spans` has a row per region, ordered by `permutation` (0 is the observed outcome) and then strongest first.

    Once matched, `spans` has shape (regions, 1 + draws), with the region itself in column 0.
    """

    spans: Spans
    permutation: np.ndarray
    permutation_count: int

    def select_rows(self, rows: np.ndarray) -> "OutcomeRegions":
        """Return the regions at `rows`, an index array or a mask."""
        return OutcomeRegions(self.spans[rows], self.permutation[rows], self.permutation_count)

    def limit_regions(self, budget: int, max_per_outcome: int | None = None) -> "OutcomeRegions":
        """Keep at most `budget` regions in all, with the same limit for every outcome."""
        limit = limit_hit_count(self.sum_by_outcome(), budget)
        rank = np.arange(len(self.permutation)) - np.searchsorted(self.permutation, self.permutation)
        return self.select_rows(rank < min(limit, max_per_outcome or limit))

    def sum_by_outcome(self, values: np.ndarray | None = None) -> np.ndarray:
        """Return the sum of `values` (one per region; 1 by default) for each outcome."""
        return np.bincount(self.permutation, values, 1 + self.permutation_count)

    def count_overlaps(self, overlap_masks: Iterable[np.ndarray]) -> OverlapCounts:
        """Count the regions in each set. Each of `overlap_masks` is boolean, with the shape of the matched `spans`."""
        columns = [
            (self.sum_by_outcome(mask[:, 0]), self.sum_by_outcome(mask[:, 1:].mean(axis=1))) for mask in overlap_masks
        ]
        observed, expected = np.transpose(columns, (1, 2, 0))
        return OverlapCounts(observed, expected, self.sum_by_outcome()[:, None])

    def find_hit_genes(self, gene_spans: Spans, gene_indices: np.ndarray, gene_count: int) -> "HitGenes":
        """Find the genes that the matched `spans` overlap. `gene_indices` has the gene of each of `gene_spans`."""
        by_column = []
        for column in range(self.spans.start.shape[1]):
            span_rows, region_rows = find_overlapping_pairs(gene_spans, self.spans[:, column])
            pairs = np.ones(len(span_rows)), (self.permutation[region_rows], gene_indices[span_rows])
            by_column.append(sparse.csr_array(pairs, (1 + self.permutation_count, gene_count)).sign())
        return HitGenes(by_column[0], sum(by_column[1:]))


@dataclass(frozen=True)
class HitGenes:
    """Matrices of (outcomes, genes): 1 where a gene is hit, and a weight in proportion to its null probability."""

    is_hit: sparse.csr_array
    weights: sparse.csr_array

    def count_in_sets(self, universe: np.ndarray, members: list[np.ndarray]) -> OverlapCounts:
        """Count the hit genes in each set. `universe` and each of `members` are gene indices."""
        sets = [universe, *members]
        entries = np.concatenate(sets), np.repeat(np.arange(len(sets)), list(map(len, sets)))
        membership = sparse.csr_array((np.ones(len(entries[0])), entries), (self.is_hit.shape[1], len(sets)))
        hits, weights = ((matrix @ membership).toarray() for matrix in (self.is_hit, self.weights))
        total = hits[:, :1]
        return OverlapCounts(hits[:, 1:], total * weights[:, 1:] / np.maximum(weights[:, :1], 1), total)
