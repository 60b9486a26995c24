"""Signature matrices: markers by cell types."""

from pathlib import Path

import numpy as np
import pandas as pd

from methprog.errors import InputError, format_items
from methprog.expression.genes import normalise_gene_name
from methprog.expression.profiles import open_matrix
from methprog.io.matrices import Matrix, read_manifest
from methprog.methylation.arrays import ABSENT, read_betas
from methprog.methylation.levels import ARRAY_DEPTH


def read_methylation_signature(path: Path, manifest: Path | None) -> pd.DataFrame:
    """Return levels (0 to 1) by cell type, indexed by chrom and start. `manifest` locates probe ids."""
    matrix = Matrix.from_file(path)
    betas = read_betas(matrix, list(matrix.samples), read_manifest(manifest) if manifest else None)
    scaled = pd.DataFrame(betas.scaled_betas, pd.MultiIndex.from_frame(betas.probes))
    return _validate_signature(path, scaled.where(scaled != ABSENT) / ARRAY_DEPTH)


def read_expression_signature(path: Path) -> pd.DataFrame:
    """Return linear expression by cell type, indexed by gene symbol."""
    matrix = open_matrix(path)
    cell_types = list(matrix.samples)
    name_column = "gene" if "gene" in matrix.annotations else "id"
    blocks = [
        pd.DataFrame(values, rows[name_column].map(normalise_gene_name), cell_types)
        for rows, values in matrix.iter_blocks(cell_types)
    ]
    signature = _validate_signature(path, pd.concat(blocks) if blocks else pd.DataFrame())
    if (signature < 0).any(axis=None):
        raise InputError(f"{path}: it has negative values. A signature holds expression on a linear scale.")
    return signature


def _validate_signature(path: Path, signature: pd.DataFrame) -> pd.DataFrame:
    if len(incomplete_markers := signature.index[~np.isfinite(signature).all(axis=1)]):
        raise InputError(f"{path}: marker {format_items(incomplete_markers)} lacks a value. Add it, or remove the row.")
    signature = signature[~signature.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    if len(repeated_markers := signature.index[signature.index.duplicated()]):
        raise InputError(
            f"{path}: marker {format_items(repeated_markers)} is listed twice, with different values. Keep one."
        )
    if signature.shape[1] < 2 or np.linalg.matrix_rank(signature) < signature.shape[1]:
        raise InputError(
            f"{path}: its cell types ({format_items(signature.columns)}) are linearly dependent. A signature needs "
            "two or more distinct cell types, and more markers than cell types."
        )
    return signature.sort_index()
