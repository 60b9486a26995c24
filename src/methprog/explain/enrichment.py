"""Enrichment of regions in features and gene sets, against matched regions of the screened genome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from methprog.config.biology_types import GeneSetsConfig
from methprog.errors import NotEstimableError
from methprog.explain.annotation import GENES, INTERGENIC, Annotation
from methprog.explain.background import Background
from methprog.explain.gene_sets import select_comparable_genes, select_testable_sets
from methprog.explain.null_regions import HitGenes, OutcomeRegions
from methprog.explain.permutation_test import apply_permutation_test, drop_p_values
from methprog.explain.significance import (
    add_p_values,
    compare_with_draws,
    compute_likelihood_ratio_z,
    estimate_design_effect,
)
from methprog.intervals.merge import Intervals, merge_builtin
from methprog.intervals.overlap import (
    Spans,
    find_overlapping_pairs,
    from_linear_coordinates,
    has_overlap,
    to_linear_coordinates,
)
from methprog.io.gmt import GeneSets

FEATURE = "feature"
GENE_SET = "gene set"
TOTAL_DRAWS = 10**6
MIN_DRAWS = 10
MAX_DRAWS = 1000
TESTED_REGION_BUDGET = 202_000  # over the observed outcome and all permutations
TESTED_REGION_DRAWS = 5
MIN_HIT_GENES = 5  # with fewer, the regression on gene size fits them perfectly
INVERSE_PENALTY = 100  # weak, but enough to keep a fit to very few hits finite


class GeneIntervals(NamedTuple):
    """The disjoint `spans` of all genes, and the index into `symbols` of each span's gene."""

    spans: Spans
    gene_indices: np.ndarray
    symbols: pd.Index


@dataclass(frozen=True)
class Query:
    """`regions`, and the matched `draws` of shape (regions, draws) that they are compared with.

    Its p-values treat distant regions as independent, so they are only lower bounds: see `EnrichmentTest`.
    """

    regions: Spans
    draws: Spans
    background: Background
    annotation: Annotation

    @classmethod
    def from_regions(
        cls, regions: Spans, background: Background, annotation: Annotation, rng: np.random.Generator
    ) -> Self:
        """Draw about TOTAL_DRAWS spans from `background`, matched to `regions`."""
        draw_count = int(np.clip(TOTAL_DRAWS // len(regions.start), MIN_DRAWS, MAX_DRAWS))
        return cls(regions, background.draw_matched_spans(regions, draw_count, rng), background, annotation)

    def compute_feature_enrichment(self) -> pd.DataFrame:
        """Return a row for each gene part and track. The test is two-sided, because depletion is a result too."""
        spans = self.regions.append_columns(self.draws)
        blocks = self.background.get_block_indices(spans.start)
        rows = [
            {"collection": collection, "set": name, **compare_with_draws(mask, blocks)}
            for collection, name, mask in find_feature_overlaps(spans, self.annotation)
        ]
        return add_p_values(pd.DataFrame(rows), two_sided=True).assign(kind=FEATURE, size=len(self.regions.start))

    def select_genes(self, sets: GeneSets) -> pd.Index:
        """Return the symbols of the genes among which `sets` are tested."""
        return select_comparable_genes(sets, self._genes.index, self._genes["is_coding"].to_numpy())

    def compute_gene_set_enrichment(self, sets: GeneSets, config: GeneSetsConfig) -> pd.DataFrame:
        """Return a row for each testable one of `sets`, comparing its hit genes with what gene sizes predict."""
        genes = self._genes.loc[self.select_genes(sets)]
        testable_sets = select_testable_sets(sets, genes.index, config)
        is_hit = genes["is_hit"].to_numpy()
        blocks = genes["block"].to_numpy()
        probabilities = _estimate_hit_probabilities(genes)
        variances = probabilities * (1 - probabilities)
        rows = []
        for name, symbols in testable_sets.items():
            members = genes.index.get_indexer(symbols)
            # The probabilities were fitted to the set's genes too, which removes that fraction of its variance.
            residual_fraction = max(1 - variances[members].sum() / variances.sum(), 0.01)
            design_effect = estimate_design_effect(is_hit[members] - probabilities[members], blocks[members])
            unadjusted_z = compute_likelihood_ratio_z(is_hit[members], probabilities[members])
            z = unadjusted_z / np.sqrt(residual_fraction * design_effect)
            hit_symbols = "; ".join(genes.index[members[is_hit[members]]])
            rows.append((name, len(members), is_hit[members].sum(), probabilities[members].sum(), z, hit_symbols))
        table = pd.DataFrame(rows, columns=["set", "size", "observed", "expected", "z", "genes"])
        return add_p_values(table.assign(fold=table["observed"] / table["expected"], kind=GENE_SET), two_sided=False)

    @cached_property
    def gene_intervals(self) -> GeneIntervals:
        rows = self.annotation.gene_rows
        gene_indices, symbols = pd.factorize(self.annotation.table["label"].iloc[rows].str.upper())
        return GeneIntervals(*_merge_spans_by_gene(self.annotation.spans[rows], gene_indices), symbols)

    @cached_property
    def _genes(self) -> pd.DataFrame:
        """The genes with a screened CpG, by symbol: the counts of those CpGs and of overlapping draws, and is_hit."""
        table = self.annotation.table.iloc[self.annotation.gene_rows]
        spans, gene_indices, symbols = self.gene_intervals
        draws = Spans(self.draws.start.ravel(), self.draws.end.ravel())
        first_spans = np.unique(gene_indices, return_index=True)[1]
        genes = pd.DataFrame(
            {
                "cpgs": np.bincount(gene_indices, self.background.count_cpgs(spans)),
                "draws": np.bincount(gene_indices[find_overlapping_pairs(spans, draws)[0]], minlength=len(symbols)),
                "is_hit": np.bincount(gene_indices, has_overlap(spans, self.regions)) > 0,
                "is_coding": np.bincount(symbols.get_indexer(table["label"].str.upper()), table["is_coding"]) > 0,
                "block": self.background.get_block_indices(spans.start[first_spans]),
            },
            symbols,
        )
        return genes[genes["cpgs"] > 0]


@dataclass(frozen=True)
class EnrichmentTest:
    """The folds of `query`, with p-values from the matched `outcome_regions`, or none if those are None."""

    query: Query
    outcome_regions: OutcomeRegions | None = None
    recipe_count: int = 1

    @classmethod
    def from_permutations(
        cls, query: Query, regions: OutcomeRegions, recipe_count: int, rng: np.random.Generator
    ) -> Self:
        """Match the strongest `regions` of every outcome to the background of `query`."""
        regions = regions.limit_regions(TESTED_REGION_BUDGET)
        draws = query.background.draw_matched_spans(regions.spans, TESTED_REGION_DRAWS, rng)
        return cls(query, replace(regions, spans=regions.spans.append_columns(draws)), recipe_count)

    def assess_features(self) -> pd.DataFrame:
        """Return a row for each part of a gene and each track."""
        table = self.query.compute_feature_enrichment()
        if self.outcome_regions is None:
            return drop_p_values(table)
        overlaps = find_feature_overlaps(self.outcome_regions.spans, self.query.annotation)
        counts = self.outcome_regions.count_overlaps(mask for _, _, mask in overlaps)
        return apply_permutation_test(table, counts, two_sided=True, recipe_count=self.recipe_count)

    def assess_gene_sets(self, sets: GeneSets, config: GeneSetsConfig) -> pd.DataFrame:
        """Return a row for each of `sets` that has from `config.min_genes` to `config.max_genes` genes."""
        table = self.query.compute_gene_set_enrichment(sets, config)
        if self.outcome_regions is None:
            return drop_p_values(table)
        universe = self.query.select_genes(sets)
        symbols = self.query.gene_intervals.symbols
        members = [symbols.get_indexer(genes) for genes in select_testable_sets(sets, universe, config).values()]
        counts = self._hit_genes.count_in_sets(symbols.get_indexer(universe), members)
        return apply_permutation_test(table, counts, two_sided=False, recipe_count=self.recipe_count)

    @cached_property
    def _hit_genes(self) -> HitGenes:
        assert self.outcome_regions
        spans, gene_indices, symbols = self.query.gene_intervals
        return self.outcome_regions.find_hit_genes(spans, gene_indices, len(symbols))


def find_feature_overlaps(spans: Spans, annotation: Annotation) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield the collection and name of each feature of `annotation`, and a mask of the `spans` that overlap it."""
    for collection, name, feature_spans in annotation.iter_features():
        yield collection, name, has_overlap(spans, feature_spans)
    if len(annotation.gene_rows):
        yield GENES, INTERGENIC, ~has_overlap(spans, annotation.spans[annotation.gene_rows])


def _estimate_hit_probabilities(genes: pd.DataFrame) -> np.ndarray:
    """Fit a logistic regression of is_hit on each gene's counts of screened CpGs and of overlapping draws."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    is_hit = genes["is_hit"]
    if is_hit.all() or is_hit.sum() < MIN_HIT_GENES:
        raise NotEstimableError(f"{is_hit.sum():,} of the {len(genes):,} genes overlap a region")
    sizes = scale(np.log(genes[["cpgs", "draws"]].to_numpy() + 0.5))
    terms = np.hstack([sizes, sizes**2, sizes**3])
    model = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky").fit(terms, is_hit)
    return model.predict_proba(terms)[:, 1]


def _merge_spans_by_gene(spans: Spans, gene_indices: np.ndarray) -> tuple[Spans, np.ndarray]:
    """Merge the overlapping `spans` of each gene. Return the merged spans, and the gene index of each."""
    contigs, starts = from_linear_coordinates(spans.start)
    ends = from_linear_coordinates(spans.end)[1]
    keys, groups = np.unique(to_linear_coordinates(gene_indices, contigs), return_inverse=True)
    order = np.lexsort((starts, groups))
    merged = merge_builtin(Intervals(groups[order], starts[order], ends[order], np.ones(len(order), np.int64)), 0)[0]
    merged_genes, contigs = from_linear_coordinates(keys[merged.contig])
    return Spans(to_linear_coordinates(contigs, merged.start), to_linear_coordinates(contigs, merged.end)), merged_genes
