"""Tracks for a genome browser."""

from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.io.files import replace_atomically, write_text
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.regions import CPG_LENGTH

MORE_RISK_RGB = "213,94,0"
LESS_RISK_RGB = "0,114,178"
MAX_BED_SCORE = 1000
VALUES_PER_BLOCK = 2**18


def write_bed(path: Path, regions: pd.DataFrame, names: pd.Series, effects: pd.Series) -> None:
    """Write `regions` as BED9, in genome order. The score is the magnitude of `effects`, the colour their sign."""
    bed = regions[["chrom", "start", "end"]].assign(
        name=names.astype(str).str.replace(r"\s", "_", regex=True),
        score=(MAX_BED_SCORE * effects.abs() / (effects.abs().max() or 1)).round().astype(int),
        strand=".",
        thick_start=regions["start"],
        thick_end=regions["end"],
        colour=np.where(effects > 0, MORE_RISK_RGB, LESS_RISK_RGB),
    )
    rows = bed.sort_values(["chrom", "start"]).to_csv(sep="\t", header=False, index=False, lineterminator="\n")
    write_text(path, f'track name="{path.stem}" itemRgb="On"\n{rows}')


def write_bigwig(path: Path, index: CpgIndex, values: np.ndarray) -> None:
    """Write each finite one of `values` (one per site of `index`) at its cytosine.

    If none is finite, no file is written, because a bigWig cannot be empty.
    """
    import pybigtools

    if not np.isfinite(values).any():
        return
    contigs = [name for name in sorted(index.contigs) if len(index.get_positions(name))]
    lengths = {name: int(index.get_positions(name)[-1]) + CPG_LENGTH for name in contigs}
    with replace_atomically(path) as temporary_path:
        pybigtools.open(str(temporary_path), "w").write(lengths, _iter_records(index, contigs, values))


def _iter_records(index: CpgIndex, contigs: list[str], values: np.ndarray) -> Iterator[tuple[str, int, int, float]]:
    for contig in contigs:
        contig_sites = index.between(contig)
        for first in contig_sites[::VALUES_PER_BLOCK]:
            block = values[first : min(first + VALUES_PER_BLOCK, contig_sites.stop)]
            sites = first + np.flatnonzero(np.isfinite(block))
            start = index.positions[sites]
            yield from zip(repeat(contig), start.tolist(), (start + 1).tolist(), values[sites].tolist())
