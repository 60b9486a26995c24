"""Enrichment of motifs in regions, against draws that are matched in length, CpG count and GC content."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from methprog.errors import NotEstimableError
from methprog.explain.background import Background
from methprog.explain.builds import require_cpgs_in_sequence
from methprog.explain.motifs import BASES, Motif
from methprog.explain.null_regions import OutcomeRegions
from methprog.explain.permutation_test import OverlapCounts
from methprog.explain.significance import add_p_values, compare_with_draws
from methprog.intervals.overlap import Spans, from_linear_coordinates
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.reference import iter_sequence_blocks

IS_GC_TABLE = bytes(code in b"GC" for code in range(256))
UPPER_CASE_BASE_TABLE = bytes(ord(chr(code).upper() if chr(code).upper() in BASES else "N") for code in range(256))
PSEUDOCOUNT = 0.2  # for each base
CANDIDATE_COUNT = 200
DRAW_COUNT = 10
TESTED_REGION_BUDGET = 20_200  # over the observed outcome and all permutations
REGIONS_PER_BATCH = 5000  # bounds the memory of drawing candidates
MAX_GC_DIFFERENCE = 0.02
SINGLE_CPG_WINDOW_BASES = 200
MOTIFS_PER_MESSAGE = 200

log = logging.getLogger(__name__)


class CandidatePool(NamedTuple):
    """Both fields have shape (regions, 1 + candidates), with the region itself in column 0."""

    spans: Spans
    blocks: np.ndarray


class MatchedSequences(NamedTuple):
    """`blocks` has shape (regions, 1 + DRAW_COUNT), and `sequences` is in its row-major order."""

    sequences: list[bytes]
    blocks: np.ndarray
    region_indices: np.ndarray  # in the pool, since a region with no match is excluded


def draw_candidate_pool(regions: Spans, background: Background, rng: np.random.Generator) -> CandidatePool:
    """Draw CANDIDATE_COUNT matched spans for each of `regions`. A single CpG is extended to a window."""
    batches = [
        background.draw_matched_spans(regions[start : start + REGIONS_PER_BATCH], CANDIDATE_COUNT, rng)
        for start in range(0, len(regions.start), REGIONS_PER_BATCH)
    ]
    candidates = Spans(np.vstack([batch.start for batch in batches]), np.vstack([batch.end for batch in batches]))
    spans = regions.append_columns(candidates)
    margin = np.where(background.count_cpgs(regions) == 1, SINGLE_CPG_WINDOW_BASES // 2, 0)[:, None]
    padded = Spans(spans.start - np.minimum(margin, from_linear_coordinates(spans.start)[1]), spans.end + margin)
    return CandidatePool(padded, background.get_block_indices(spans.start))


def match_sequences(pools: Mapping[str, CandidatePool], fasta: Path, index: CpgIndex) -> dict[str, MatchedSequences]:
    """Return the sequences in `fasta` of each region of `pools`, and of its candidates that are nearest in GC content.

    A region is excluded if their mean GC fraction differs from its by more than MAX_GC_DIFFERENCE.
    """
    if not pools:
        return {}
    gc_fractions = _compute_gc_fractions(pools, fasta, index)
    matched_pools = {}
    region_indices = {}
    for name, pool in pools.items():
        matched_pools[name], region_indices[name] = _select_nearest_in_gc(pool, gc_fractions[name])
    sequences = {name: np.full(pool.spans.start.shape, b"", object) for name, pool in matched_pools.items()}
    for contig_index, bases in _iter_contig_sequences(fasta, index):
        for name, pool in matched_pools.items():
            mask, starts, ends = _select_on_contig(pool.spans, contig_index)
            sequences[name][mask] = np.array(
                [bases[start:end] for start, end in zip(starts, ends, strict=True)], object
            )
    return {
        name: MatchedSequences(sequences[name].ravel().tolist(), pool.blocks, region_indices[name])
        for name, pool in matched_pools.items()
    }


def _compute_gc_fractions(pools: Mapping[str, CandidatePool], fasta: Path, index: CpgIndex) -> dict[str, np.ndarray]:
    gc_fractions = {name: np.full(pool.spans.start.shape, np.nan) for name, pool in pools.items()}
    for contig_index, bases in _iter_contig_sequences(fasta, index):
        require_cpgs_in_sequence(fasta, bases, index, contig_index)
        cumulative_gc = np.zeros(len(bases) + 1, np.uint32)
        np.cumsum(np.frombuffer(bases.translate(IS_GC_TABLE), np.uint8), dtype=np.uint32, out=cumulative_gc[1:])
        for name, pool in pools.items():
            mask, starts, ends = _select_on_contig(pool.spans, contig_index)
            gc_counts = cumulative_gc.take(ends, mode="clip") - cumulative_gc.take(starts, mode="clip")
            gc_fractions[name][mask] = gc_counts / (ends - starts)
    return gc_fractions


def _select_nearest_in_gc(pool: CandidatePool, gc_fractions: np.ndarray) -> tuple[CandidatePool, np.ndarray]:
    differences = gc_fractions - gc_fractions[:, :1]
    nearest_columns = np.argsort(np.abs(differences), axis=1, kind="stable")[:, : DRAW_COUNT + 1]
    nearest = np.arange(len(gc_fractions))[:, None], nearest_columns
    is_matched = np.abs(differences[nearest][:, 1:].mean(axis=1)) <= MAX_GC_DIFFERENCE
    return CandidatePool(pool.spans[nearest][is_matched], pool.blocks[nearest][is_matched]), np.flatnonzero(is_matched)


def _select_on_contig(spans: Spans, contig_index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a mask of the `spans` on one contig, and their start and end positions on it."""
    mask = from_linear_coordinates(spans.start)[0] == contig_index
    return mask, from_linear_coordinates(spans.start[mask])[1], from_linear_coordinates(spans.end[mask])[1]


def _iter_contig_sequences(fasta: Path, index: CpgIndex) -> Iterator[tuple[int, bytes]]:
    """Yield the index and bases of each contig of `index` in `fasta`, with N for anything but A, C, G and T."""
    for name, blocks in groupby(_iter_named_blocks(fasta), itemgetter(0)):
        if (contig_index := index.find_contig_index(name)) is not None:
            yield contig_index, b"".join(bases.translate(UPPER_CASE_BASE_TABLE) for _, bases in blocks)


def _iter_named_blocks(fasta: Path) -> Iterator[tuple[str, bytes]]:
    contig = ""
    for name, bases in iter_sequence_blocks(fasta):
        contig = name or contig  # only a contig's first block has its name
        yield contig, bases


def compute_motif_enrichment(matched: MatchedSequences, motifs: Sequence[Motif], site_p: float) -> pd.DataFrame:
    """Count the regions that have a site of each of `motifs`, against their draws. The p-values are lower bounds."""
    if not matched.sequences:
        raise NotEstimableError("no region has a background of similar GC content")
    rows = []
    for motif, hits in zip(motifs, _iter_hit_masks(matched, motifs, site_p), strict=True):
        description = {"motif": motif.id, "factor": motif.factor, "consensus": motif.consensus, "size": len(hits)}
        rows.append(description | compare_with_draws(hits, matched.blocks))
        if len(rows) % MOTIFS_PER_MESSAGE == 0:
            log.info("Scanned for %d of %d motifs", len(rows), len(motifs))
    return add_p_values(pd.DataFrame(rows), two_sided=False)


def count_motif_sites(
    regions: OutcomeRegions, matched: MatchedSequences, motifs: Sequence[Motif], site_p: float
) -> OverlapCounts:
    """Count each outcome's `regions` that have a site of each motif. `matched` holds the sequences of `regions`."""
    log.info("Scanning %d regions of the observed and permuted outcomes", len(matched.region_indices))
    return regions.select_rows(matched.region_indices).count_overlaps(_iter_hit_masks(matched, motifs, site_p))


def _iter_hit_masks(matched: MatchedSequences, motifs: Sequence[Motif], site_p: float) -> Iterator[np.ndarray]:
    return (has_site.reshape(-1, DRAW_COUNT + 1) for has_site in scan_sequences(matched.sequences, motifs, site_p))


def scan_sequences(sequences: Sequence[bytes], motifs: Sequence[Motif], site_p: float) -> Iterator[np.ndarray]:
    """Yield, for each of `motifs`, a mask of the `sequences` that have a site on either strand.

    A site has a p-value of at most `site_p` or, for a motif that is too short to reach that, the maximum score.
    """
    import lightmotif

    concatenated = lightmotif.stripe(b"N".join(sequences).decode())
    ends = np.cumsum([len(sequence) + 1 for sequence in sequences])
    for motif in motifs:
        scores = compute_log_odds(motif)
        matrix = lightmotif.ScoringMatrix(
            dict(zip(BASES, scores.T.tolist(), strict=True)) | {"N": [-np.inf] * len(scores)}
        )
        threshold = min(matrix.score(site_p), scores.max(axis=1).sum() - 1e-3)
        positions = [
            hit.position
            for strand in (matrix, matrix.reverse_complement())
            for hit in lightmotif.scan(strand, concatenated, threshold=threshold)
        ]
        yield np.bincount(np.searchsorted(ends, positions, "right"), minlength=len(ends)) > 0


def compute_log_odds(motif: Motif) -> np.ndarray:
    """Return the log2 odds of `motif` against uniform bases, with shape (positions, BASES)."""
    counts = motif.counts + PSEUDOCOUNT
    return np.log2(len(BASES) * counts / counts.sum(axis=1, keepdims=True))
