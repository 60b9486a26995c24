"""The mutation status of each gene in each sample."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.cohort import maf
from methprog.cohort.barcodes import match_tumour_ids
from methprog.cohort.outcomes import FLAGS
from methprog.cohort.variables import ClinicalVariables
from methprog.config.clinical_types import MutationsConfig
from methprog.errors import InputError, NotEstimableError, format_items, raise_problems
from methprog.io.matrices import Matrix

BURDEN_COLUMN = "mutated genes"
MUTATION_COLUMN_SUFFIX = "_mut"
DEFAULT_GENE_COUNT = 8
MUTATION_STATUS_CODES = (
    FLAGS | dict.fromkeys(("mut", "mutant", "mutated"), 1.0) | dict.fromkeys(("wt", "wild type", "wild-type"), 0.0)
)


def read_mutations(
    config: MutationsConfig, project_directory: Path, samples: Collection[str], extra_genes: Collection[str] = ()
) -> pd.DataFrame:
    """Return `samples` by genes (1, 0 or NaN), with each sample's count of mutated genes in the column BURDEN_COLUMN.

    A sample that the file lacks is NaN. `extra_genes` are included if the file has them.
    """
    path = project_directory / config.table
    if maf.is_maf(path):
        tumours = maf.read_maf(path)
        file_ids = _match_sample_ids(path, samples, tumours)
        table = maf.build_mutation_matrix(tumours, sorted(set(file_ids)))
    else:
        matrix = Matrix.from_file(path, {"gene": ("gene", "hugo_symbol", "sample")}, "gene")
        file_ids = _match_sample_ids(path, samples, matrix.samples)
        table = _read_matrix(matrix, sorted(set(file_ids)))
    # A tumour that was sequenced twice has the mutations of both.
    table = pd.DataFrame(
        [np.fmax.reduce(table.loc[tumour_ids].to_numpy()) for _, tumour_ids in file_ids.groupby(level=0, sort=False)],
        file_ids.index.unique(),
        table.columns,
    )
    requested_genes = table.sum().nlargest(DEFAULT_GENE_COUNT).index if config.genes is None else config.genes
    genes = list(dict.fromkeys(map(str.upper, requested_genes)))
    raise_problems(
        f"{path}: it has no row for the gene {gene!r}. Correct mutations.genes." for gene in genes if gene not in table
    )
    genes += [gene for gene in map(str.upper, extra_genes) if gene in table and gene not in genes]
    return table[genes].assign(**{BURDEN_COLUMN: table.sum(axis=1, min_count=1)}).reindex(list(samples))


def _match_sample_ids(path: Path, samples: Collection[str], sequenced_samples: Collection[str]) -> pd.Series:
    """Return the file's sample ids, indexed by the cohort's."""
    if not (matches := match_tumour_ids(samples, sequenced_samples)):
        raise InputError(
            f"{path}: none of its samples ({format_items(sequenced_samples, 3)}) is in the cohort "
            f"({format_items(samples, 3)}). Give a MAF, or a matrix with a column for each sample, under the same ids."
        )
    return pd.Series(matches).explode()


def _read_matrix(matrix: Matrix, samples: list[str]) -> pd.DataFrame:
    blocks = [pd.DataFrame(values, rows["gene"].str.upper(), samples) for rows, values in matrix.iter_blocks(samples)]
    table = pd.concat(blocks or [pd.DataFrame()])
    if table.index.isin(["0", "1"]).all():
        raise InputError(f"{matrix.path}: it names no gene. Give each a row, with its symbol in the first column.")
    if len(invalid_cells := np.argwhere(~(table.isin([0, 1]) | table.isna()).to_numpy())):
        row_index, column_index = invalid_cells[0]
        raise InputError(
            f"{matrix.path}: {table.index[row_index]} is {table.iat[row_index, column_index]:g} in "
            f"{table.columns[column_index]!r}. Write 1 for mutated and 0 for not."
        )
    if not (table == 0).any(axis=None):
        raise InputError(f"{matrix.path}: it has no 0, and an empty cell is unknown. Write 0 for not mutated.")
    return table.groupby(level=0).max().T.rename_axis(columns=None)


def iter_clinical_mutations(variables: ClinicalVariables) -> Iterator[tuple[str, pd.Series]]:
    """Yield the gene and status of each column GENE_mut of `variables` that holds a binary status."""
    for name in [name for name in variables if name.endswith(MUTATION_COLUMN_SUFFIX)]:
        with suppress(InputError, NotEstimableError):
            yield name.removesuffix(MUTATION_COLUMN_SUFFIX).upper(), read_mutation_status(variables, name)


def read_mutation_status(variables: ClinicalVariables, column: str) -> pd.Series:
    """Return `column` of `variables` as 1 for mutated, 0 for wild type and NaN for missing."""
    labels = variables.get_categories(column)
    status = labels.str.casefold().map(MUTATION_STATUS_CODES).astype(float)
    if len(invalid_labels := labels[labels.notna() & np.isnan(status)].unique()):
        raise InputError(
            f"The clinical column {column!r} holds {format_items(invalid_labels)}. Write 1 for mutated and 0 for not."
        )
    return status
