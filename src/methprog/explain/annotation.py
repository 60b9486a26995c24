"""Genes and tracks in the linear coordinates of the data's genome, and their overlap with regions."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.errors import InputError
from methprog.explain.genes import BODY, PARTS, PROMOTER
from methprog.intervals.contigs import normalise_contig_name
from methprog.intervals.overlap import Spans, find_overlapping_pairs, from_linear_coordinates, to_linear_coordinates
from methprog.io.bed import read_track
from methprog.methylation.cpg_index import CpgIndex

GENES = "genes"
TRACKS = "tracks"
INTERGENIC = "intergenic"
MAX_SPLIT_LABELS = 100
ANNOTATION_DTYPES = {
    **dict.fromkeys(("collection", "set", "chrom", "label", "strand"), "str"),
    "start": "int64",
    "end": "int64",
    "is_coding": "bool",
}


def read_track_annotation(path: Path, name: str, *, split: bool) -> pd.DataFrame:
    """Return the BED file `path` as annotation rows of the track `name` or, with `split`, of one track per label."""
    track = read_track(path).assign(set=name, strand="", is_coding=False)
    if not split:
        return track
    label_count = track["label"].nunique()
    if label_count > MAX_SPLIT_LABELS or (track["label"] == "").any():
        raise InputError(
            f"{path}: to be split, every row needs one of at most {MAX_SPLIT_LABELS} labels in its fourth "
            f"column, and this has {label_count:,} different ones. Put a class there, or remove `split`."
        )
    return track.assign(set=name + ": " + track["label"])


def build_spans(intervals: pd.DataFrame, index: CpgIndex) -> Spans:
    """Convert `intervals` (chrom, start, end; 0-based, half-open) to the linear coordinates of `index`."""

    def get_contig_index(name: str) -> int:
        contig_index = index.find_contig_index(name)
        if contig_index is None:  # a contig that `index` lacks gets a distinct range, after all others
            return len(index.contigs) + zlib.crc32(normalise_contig_name(name).encode()) // 4
        return contig_index

    codes, names = pd.factorize(intervals["chrom"])
    contigs = np.array(list(map(get_contig_index, names)), np.int64)[codes]
    return Spans(*(to_linear_coordinates(contigs, intervals[edge].to_numpy(np.int64)) for edge in ("start", "end")))


@dataclass(frozen=True)
class Annotation:
    """`table` has a row for each part of a gene and each interval of a track, with the columns ANNOTATION_DTYPES."""

    table: pd.DataFrame
    index: CpgIndex

    @cached_property
    def spans(self) -> Spans:
        return build_spans(self.table, self.index)

    @cached_property
    def gene_rows(self) -> np.ndarray:
        """The rows of promoters and gene bodies. A region belongs to a gene if it overlaps either."""
        return np.flatnonzero((self.table["collection"] == GENES) & self.table["set"].isin([PROMOTER, BODY]))

    def iter_features(self) -> Iterator[tuple[str, str, Spans]]:
        """Yield the collection, name and spans of each type of gene part and of each track."""
        for (collection, name), rows in self.table.groupby(["collection", "set"], sort=False).indices.items():
            yield collection, name, self.spans[rows]

    def find_overlapping_rows(self, regions: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of `table` that overlap `regions`, with the region's row index in the column `region`."""
        region_indices, rows = find_overlapping_pairs(build_spans(regions, self.index), self.spans)
        order = np.lexsort((rows, region_indices))
        return self.table.iloc[rows[order]].assign(region=region_indices[order])

    def annotate_regions(self, regions: pd.DataFrame) -> pd.DataFrame:
        """Return `regions` with their genes, location, gene parts, tracks and nearest gene, where available."""
        regions = regions.reset_index(drop=True)
        overlaps = self.find_overlapping_rows(regions)
        columns = {}
        if len(self.gene_rows):
            parts = overlaps[overlaps["collection"] == GENES]
            parts = parts.assign(rank=parts["set"].map(PARTS.index), is_non_coding=~parts["is_coding"])
            parts = parts.sort_values(["is_non_coding", "rank"], kind="stable")
            columns["genes"] = _join_names(parts["label"], parts["region"])
            columns["location"] = parts.groupby("region")["set"].first().reindex(regions.index).fillna(INTERGENIC)
            columns["parts"] = _join_names(parts["label"] + " " + parts["set"], parts["region"])
        if (self.table["collection"] == TRACKS).any():
            tracks = overlaps[overlaps["collection"] == TRACKS]
            columns["tracks"] = _join_names(tracks["set"], tracks["region"])
            labelled_tracks = tracks[~tracks["label"].isin(["", "."])]
            columns["track_labels"] = _join_names(labelled_tracks["label"], labelled_tracks["region"])
        overlap_columns = pd.DataFrame(columns, regions.index, dtype=str).fillna("")
        return pd.concat([regions, overlap_columns, self._find_nearest_genes(regions)], axis=1)

    def _find_nearest_genes(self, regions: pd.DataFrame) -> pd.DataFrame:
        """Return the gene and distance in bases of the nearest transcription start site (TSS) on the contig."""
        rows = self.gene_rows[self.table["set"].iloc[self.gene_rows] == BODY]
        if not len(rows):
            return pd.DataFrame()
        bodies = self.table.iloc[rows]
        spans = build_spans(regions, self.index)
        tss = np.where(bodies["strand"] == "+", self.spans.start[rows], self.spans.end[rows] - 1)
        order = np.argsort(tss, kind="stable")
        # Shape (regions, 2): the TSS before each region's start, and the TSS after it.
        neighbours = order[np.clip(np.searchsorted(tss[order], spans.start)[:, None] + [-1, 0], 0, len(order) - 1)]
        neighbour_tss = tss[neighbours]
        distances = np.maximum(spans.start[:, None] - neighbour_tss, neighbour_tss + 1 - spans.end[:, None])
        is_same_contig = from_linear_coordinates(neighbour_tss)[0] == from_linear_coordinates(spans.start)[0][:, None]
        distances = np.where(is_same_contig, np.maximum(distances, 0), np.inf)
        nearest = np.arange(len(neighbours)), distances.argmin(axis=1)
        has_gene = np.isfinite(distances[nearest])
        return pd.DataFrame(
            {
                "nearest_gene": np.where(has_gene, bodies["label"].to_numpy()[neighbours[nearest]], ""),
                "tss_distance": np.where(has_gene, distances[nearest], np.nan),
            }
        )


def _join_names(names: pd.Series, region_indices: pd.Series) -> pd.Series:
    return names.groupby(region_indices.to_numpy()).agg(lambda group: "; ".join(dict.fromkeys(group)))
