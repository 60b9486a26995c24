"""Array beta matrices, mapped to genomic positions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from methprog.errors import InputError, format_items
from methprog.io.matrices import Matrix
from methprog.io.sheets import is_missing
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import ARRAY_DEPTH

ABSENT = np.iinfo(np.uint32).max
MAX_DETECTION_P = 0.01  # as minfi advises
MAX_UNMAPPED_FRACTION = 0.5
DESIGN_SUFFIX = r"_[TB][CO][12]\d+$"  # EPICv2 adds the strand, the probe type and a replicate number to an id


@dataclass(frozen=True)
class Betas:
    """One matrix's probes that have a position. `scaled` holds beta * ARRAY_DEPTH by sample, or ABSENT."""

    probes: pd.DataFrame
    scaled_betas: dict[str, np.ndarray]
    unmapped_probe_count: int
    undetected_fraction: dict[str, float]  # of all probes, for each sample that has detection p-values

    def find_sites(self, index: CpgIndex) -> np.ndarray:
        """Return each probe's site in `index`, or NO_SITE."""
        return index.find_row_sites(self.probes)

    def to_counts(self, sample: str, sites: np.ndarray, site_count: int) -> np.ndarray:
        """Return the counts (2, `site_count`) of `sample` from each probe's site. Probes at one site are averaged."""
        is_usable = (self.scaled_betas[sample] != ABSENT) & (sites >= 0)
        probe_counts = np.bincount(sites[is_usable], minlength=site_count)
        methylated = np.rint(
            np.bincount(sites[is_usable], self.scaled_betas[sample][is_usable], site_count)
            / np.maximum(probe_counts, 1)
        )
        return np.array([methylated, (ARRAY_DEPTH - methylated) * (probe_counts > 0)], np.uint32)


def require_positions(matrix: Matrix, has_manifest: bool) -> None:
    """Raise InputError unless `matrix` has position columns, or probe ids and a manifest."""
    if not matrix.has_positions and not (has_manifest and "probe" in matrix.annotations):
        raise InputError(
            f"{matrix.path}: its columns ({format_items(matrix.header.names, 3)}) give no positions. "
            "Add the columns chrom and pos (1-based), or give a manifest of its probe ids: `manifest` in a config, and "
            "--manifest to predict."
        )


def read_betas(
    matrix: Matrix, samples: Sequence[str], manifest: pd.DataFrame | None, restrict_to_index: CpgIndex | None = None
) -> Betas:
    """Return the betas of `samples`, at the probes in `within` if that is given.

    A probe that fails detection is missing. Probes with no value in any of `samples` are excluded, so the result does
    not depend on the matrix's other samples.
    """
    require_positions(matrix, manifest is not None)
    tested_samples = {sample: index for index, sample in enumerate(samples) if sample in matrix.detection_columns}
    tested_indices = list(tested_samples.values())
    failure_counts = np.zeros(len(tested_samples))
    probes = []
    blocks = []
    row_count = 0
    unmapped_count = 0
    for rows, values, p_values in _read_valid_blocks(matrix, samples):
        rows, is_mapped = _locate_probes(matrix, rows, manifest)
        is_retained = is_mapped & ~np.isnan(values).all(axis=1)
        is_failed = p_values > MAX_DETECTION_P
        failure_counts += is_failed.sum(axis=0)
        values[:, tested_indices] = np.where(is_failed, np.nan, values[:, tested_indices])
        positions = pd.DataFrame(
            {"chrom": rows["chrom"][is_retained], "start": _parse_starts(matrix, rows["pos"][is_retained])}
        )
        requested_rows = slice(None) if restrict_to_index is None else restrict_to_index.find_row_sites(positions) >= 0
        probes.append(positions[requested_rows])
        blocks.append(
            np.nan_to_num(np.rint(values[is_retained][requested_rows].T * ARRAY_DEPTH), nan=ABSENT).astype(np.uint32)
        )
        row_count += len(rows)
        unmapped_count += int((~is_mapped).sum())
    _require_located_probes(matrix, row_count, unmapped_count)
    if restrict_to_index is None and not sum(map(len, probes)):
        raise InputError(f"{matrix.path}: none of its {row_count} probes has a value. Check the matrix.")
    scaled = {sample: np.concatenate([block[row] for block in blocks]) for row, sample in enumerate(samples)}
    undetected_fraction = dict(zip(tested_samples, (failure_counts / row_count).tolist(), strict=True))
    return Betas(pd.concat(probes, ignore_index=True), scaled, unmapped_count, undetected_fraction)


def check_betas(matrix: Matrix, manifest: pd.DataFrame | None) -> None:
    """Raise the InputError that `read_betas` would, checking the values of the first block of rows only.

    The remaining probe ids are read only if many in that block have no position.
    """
    require_positions(matrix, manifest is not None)
    probe_count = unmapped_count = 0
    for rows, _, _ in islice(_read_valid_blocks(matrix, list(matrix.samples)), 1):
        positions, is_mapped = _locate_probes(matrix, rows, manifest)
        _parse_starts(matrix, positions["pos"][is_mapped])
        probe_count = len(rows)
        unmapped_count = int((~is_mapped).sum())
    if unmapped_count > MAX_UNMAPPED_FRACTION / 5 * probe_count:
        is_mapped = np.concatenate([_locate_probes(matrix, rows, manifest)[1] for rows, _ in matrix.iter_blocks([])])
        probe_count = len(is_mapped)
        unmapped_count = int((~is_mapped).sum())
    _require_located_probes(matrix, probe_count, unmapped_count)


def _read_valid_blocks(matrix: Matrix, samples: Sequence[str]) -> Iterator[tuple[pd.DataFrame, np.ndarray, np.ndarray]]:
    """Yield annotations, betas (rows by samples) and detection p-values (rows by the samples that have them)."""
    p_columns = [matrix.detection_columns[sample] for sample in samples if sample in matrix.detection_columns]
    for rows, block in matrix.read_columns([*(matrix.samples[sample] for sample in samples), *p_columns]):
        values = block[:, : len(samples)]
        p_values = block[:, len(samples) :]
        _require_betas(matrix, rows, values, samples)
        if len(invalid_cells := np.argwhere((p_values < 0) | (p_values > 1))):
            row, column = invalid_cells[0]
            raise InputError(
                f"{matrix.path}: {p_values[row, column]:g}, in column {matrix.header.names[p_columns[column]]!r} at "
                f"{' '.join(rows.iloc[row])}, is not a detection p-value from 0 to 1. Convert or remove the column."
            )
        yield rows, values, p_values


def _locate_probes(
    matrix: Matrix, rows: pd.DataFrame, manifest: pd.DataFrame | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return chrom and pos of each row as text, and a mask of the rows that have both."""
    if manifest is not None and not matrix.has_positions:
        probes = rows["probe"]
        is_in_manifest = manifest.index.get_indexer(pd.Index(probes)) >= 0
        rows = manifest.reindex(probes.where(is_in_manifest, probes.str.replace(DESIGN_SUFFIX, "", regex=True))).fillna(
            ""
        )
    return rows, ~(is_missing(rows["chrom"]) | is_missing(rows["pos"]) | rows["pos"].isin(["0", "-1"])).to_numpy()


def _require_located_probes(matrix: Matrix, probe_count: int, unmapped_count: int) -> None:
    if not probe_count:
        raise InputError(f"{matrix.path}: there are no rows below the header.")
    if unmapped_count > MAX_UNMAPPED_FRACTION * probe_count:
        raise InputError(
            f"{matrix.path}: of {probe_count} probes, {unmapped_count} have no position. "
            "Check the matrix, and that any manifest is for this array."
        )


def index_probes(matrices: Sequence[Betas]) -> CpgIndex:
    """Return the index of all probe positions in `matrices`."""
    groups = (group for betas in matrices for group in betas.probes.groupby("chrom")["start"])
    return CpgIndex.from_unsorted((str(contig), starts.to_numpy()) for contig, starts in groups)


def _parse_starts(matrix: Matrix, cells: pd.Series) -> pd.Series:
    positions = pd.to_numeric(cells, errors="coerce")
    if len(invalid_cells := cells[~(positions.between(1, 2**32 - 2) & (positions % 1 == 0))]):
        raise InputError(
            f"{matrix.path}: pos {invalid_cells.iloc[0]!r} is not a 1-based position. Write it as an integer."
        )
    return positions.astype(np.int64) - 1


def _require_betas(matrix: Matrix, rows: pd.DataFrame, values: np.ndarray, samples: Sequence[str]) -> None:
    if len(invalid_cells := np.argwhere((values < 0) | (values > 1))):
        row, column = invalid_cells[0]
        raise InputError(
            f"{matrix.path}: {values[row, column]:g}, for {samples[column]!r} at {' '.join(rows.iloc[row])}, is not a "
            "beta value from 0 to 1. Convert M-values or percentages, and remove columns that are not samples."
        )
