"""The data of locus plots: each risk group's mean levels around a region, and the annotation there."""

import numpy as np
import pandas as pd

from methprog.explain.annotation import Annotation
from methprog.explain.dmrs import summarise_levels
from methprog.methylation.methylome import Methylome

MARGIN_BASES = 1500
LEVEL_COLUMNS = ["locus", "position", "high", "low"]


def build_locus_tables(
    regions: pd.DataFrame, methylome: Methylome, is_high: np.ndarray, min_depth: int, annotation: Annotation
) -> dict[str, pd.DataFrame]:
    """Return the tables loci, locus_levels and locus_features for `regions` (name, chrom, start, end).

    `is_high` marks the high-risk samples of `methylome`.
    """
    regions = regions.reset_index(drop=True)
    windows = regions.assign(start=(regions["start"] - MARGIN_BASES).clip(lower=0), end=regions["end"] + MARGIN_BASES)
    level_tables = []
    for name, chrom, start, end in windows[["name", "chrom", "start", "end"]].itertuples(index=False):
        sites = np.array(methylome.index.between(chrom, start, end), np.int64)
        counts = methylome.counts_at(sites)
        means = [summarise_levels(counts, np.flatnonzero(mask), min_depth).mean_level for mask in (is_high, ~is_high)]
        columns = (name, methylome.index.positions[sites], *means)
        level_tables.append(pd.DataFrame(dict(zip(LEVEL_COLUMNS, columns, strict=True))))
    levels = pd.concat(level_tables, ignore_index=True) if level_tables else pd.DataFrame(columns=LEVEL_COLUMNS)
    overlaps = annotation.find_overlapping_rows(windows)
    return {
        "loci": regions.assign(window_start=windows["start"], window_end=windows["end"]),
        "locus_levels": levels,
        "locus_features": overlaps.drop(columns="region").assign(locus=regions["name"].to_numpy()[overlaps["region"]]),
    }
