"""The table of samples by candidate features that a model is trained on."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from methprog.errors import InputError, format_items
from methprog.expression.genes import normalise_gene_name
from methprog.expression.profiles import Profile, Profiles
from methprog.features.expression import GeneContext
from methprog.features.methylation import CpgContext, format_cpg_name
from methprog.methylation.cpg_index import CpgIndex

MAX_POSITION = 2**32 - 2


@dataclass(frozen=True)
class FeatureMatrix:
    """`values` is `sample_ids` by the rows of `feature_table`, with NaN for a missing value."""

    assay_name: str
    sample_ids: pd.Index
    feature_table: pd.DataFrame  # indexed by column of `values`
    values: np.ndarray
    assay_context: CpgContext | GeneContext
    applied_steps: frozenset[str] = frozenset()  # names of the recipe steps that already selected these data
    scaling: str = "none"
    unscaled_values: pd.DataFrame | None = None  # for genes: samples by genes in log2, before any scaling

    @classmethod
    def from_genes(
        cls,
        log2_values: pd.DataFrame,
        *,
        gene_list: Collection[str] | None = None,
        groups: pd.Series | None = None,
        min_present: float = 0.8,
    ) -> "FeatureMatrix":
        """Build a matrix from normalised `log2_values`, samples by gene symbols.

        `gene_list` is for the step `genes`. `groups`, a boolean by sample id, is for the step `differential`.
        A gene needs a value in the fraction `min_present` of the training samples.
        """
        table = _convert_to_numeric(log2_values, "log2_values")
        table = table.set_axis(_normalise_genes(table.columns), axis=1)
        _require_unique(table.columns, "log2_values", "gene")
        table = table.sort_index(axis=1)  # as in the workflow: the order of genes decides the order within a pair
        profile = Profile("the matrix", "log", table, pd.Series(np.nan, table.columns))
        context = GeneContext(
            Profiles([profile]),
            min_present,
            gene_list=None if gene_list is None else _normalise_genes(gene_list),
            groups=None if groups is None else _select_groups(groups, table.index),
            contrast="group 1 against group 0",
        )
        feature_table = pd.DataFrame({"name": table.columns})
        return cls("expression", table.index, feature_table, table.to_numpy(), context, unscaled_values=table)

    @classmethod
    def from_cpgs(
        cls,
        levels: pd.DataFrame,
        positions: pd.DataFrame | None = None,
        *,
        assay: Literal["array", "bisulfite"] = "array",
        genome_build: str | None = None,
        min_depth: int = 5,
    ) -> "FeatureMatrix":
        """Build a matrix from `levels`, samples by CpGs, with values from 0 to 1.

        `positions` has `chrom` and `pos`, the 1-based position of the C, and is indexed by the column labels of
        `levels`. Without it, each label is `chrom:pos` or (chrom, pos). `min_depth` is the depth that the model
        requires of a CpG in new reads.
        """
        table = _convert_to_numeric(levels, "levels")
        values = table.to_numpy()
        if (is_out_of_range := (values < 0) | (values > 1)).any():
            raise InputError(f"levels: {_describe_first_cell(table, is_out_of_range)}, but a level is from 0 to 1.")
        coordinates = _get_coordinates(table.columns, positions)
        pieces = [(str(chrom), rows["start"].to_numpy()) for chrom, rows in coordinates.groupby("chrom")]
        index = CpgIndex.from_unsorted(pieces)
        sites = index.find_row_sites(coordinates)
        if (is_repeated := pd.Index(sites).duplicated()).any():
            labels = format_items(map(str, table.columns[is_repeated]))
            raise InputError(f"levels: {labels}: another column has the same position. Keep one.")
        all_sites = np.arange(len(index))
        contigs = np.array(index.contigs)[index.get_contig_indices(all_sites)]
        names = list(map(format_cpg_name, contigs, index.positions.tolist()))
        feature_table = pd.DataFrame({"name": names, "site": all_sites, "n_sites": 1})
        context = CpgContext(index, "cpg", {"min_depth": min_depth, "level": "pooled"}, genome_build)
        return cls(assay, table.index, feature_table, values[:, np.argsort(sites)], context)

    def select_samples(self, sample_ids: Iterable[str]) -> "FeatureMatrix":
        """Return the rows of `sample_ids`, in that order. No step can learn from the other rows."""
        selected_ids = pd.Index(list(map(str, sample_ids)), dtype=str)
        _require_unique(selected_ids, "sample_ids", "sample")
        rows = self.sample_ids.get_indexer(selected_ids)
        if (rows < 0).any():
            raise InputError(f"sample_ids: the matrix has no sample {format_items(selected_ids[rows < 0])}.")
        context = self.assay_context
        if isinstance(context, GeneContext) and context.groups is not None:
            is_dropped = context.groups.index.isin(self.sample_ids.difference(selected_ids))
            context = replace(context, groups=context.groups[~is_dropped])
        return replace(
            self,
            sample_ids=selected_ids,
            values=self.values[rows],
            assay_context=context,
            unscaled_values=None if self.unscaled_values is None else self.unscaled_values.loc[selected_ids],
        )

    def get_values(self, feature_names: Sequence[str]) -> np.ndarray:
        """Return samples by `feature_names`, with NaN for a feature that the matrix lacks."""
        columns = pd.Index(self.feature_table["name"]).get_indexer(pd.Index(feature_names))
        if (columns < 0).all():
            raise InputError(
                f"The matrix has none of the features {format_items(feature_names, 3)}. "
                f"Its features are named like {format_items(self.feature_table['name'], 3)}."
            )
        return np.where(columns >= 0, self.values[:, columns], np.nan)


def _convert_to_numeric(table: pd.DataFrame, parameter: str) -> pd.DataFrame:
    """Return a float copy of `table`, with text for sample ids."""
    if table.empty:
        raise InputError(f"{parameter} has shape {table.shape}, but needs a row per sample and a column per feature.")
    try:
        values = table.astype(float).to_numpy(copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"{parameter} must hold only numbers and NaN, with sample ids as index ({error}).") from None
    if (is_infinite := np.isinf(values)).any():
        raise InputError(f"{parameter}: {_describe_first_cell(table, is_infinite)}. Use NaN for a missing value.")
    sample_ids = table.index.astype(str)
    _require_unique(sample_ids, parameter, "sample")
    return pd.DataFrame(values, sample_ids, table.columns)


def _describe_first_cell(table: pd.DataFrame, mask: np.ndarray) -> str:
    row, column = np.argwhere(mask)[0]
    return f"column {table.columns[column]} of sample {table.index[row]} is {table.iat[row, column]}"


def _require_unique(labels: pd.Index, parameter: str, noun: str) -> None:
    if labels.has_duplicates:
        raise InputError(f"{parameter}: {noun} {format_items(labels[labels.duplicated()])} is listed twice. Keep one.")


def _normalise_genes(genes: Iterable[object]) -> list[str]:
    return [normalise_gene_name(str(gene)) for gene in genes]


def _select_groups(groups: pd.Series, sample_ids: pd.Index) -> pd.Series:
    """Return the non-missing `groups` of `sample_ids` as booleans."""
    groups = groups.set_axis(groups.index.astype(str)).reindex(sample_ids).dropna()
    if set(groups) != {False, True}:
        raise InputError(
            "groups must be indexed by sample id and hold both True and False, but for these samples it holds "
            f"{format_items(map(str, groups.unique())) or 'no value'}."
        )
    return groups.astype(bool)


def _get_coordinates(labels: pd.Index, positions: pd.DataFrame | None) -> pd.DataFrame:
    """Return chrom and the 0-based start for each of the column `labels`."""
    if positions is None:
        label_parts = [label if isinstance(label, tuple) else str(label).rpartition(":")[::2] for label in labels]
        table = pd.DataFrame([parts[-2:] for parts in label_parts], columns=["chrom", "pos"])
    elif not {"chrom", "pos"} <= set(positions.columns):
        raise InputError(f"positions needs the columns chrom and pos, but has {format_items(map(str, positions))}.")
    else:
        _require_unique(positions.index, "positions", "CpG")
        table = positions.reindex(labels).reset_index(drop=True)
    position = pd.to_numeric(table["pos"], errors="coerce").astype(float)
    is_valid = table["chrom"].notna() & (table["chrom"] != "") & position.between(1, MAX_POSITION) & (position % 1 == 0)
    if not is_valid.all():
        raise InputError(
            f"levels: no valid position for the columns {format_items(map(str, labels[~is_valid.to_numpy()]))}. "
            "Label each column chrom:pos, 1-based, or list it in `positions`."
        )
    return pd.DataFrame({"chrom": table["chrom"].astype(str), "start": position.astype(np.int64) - 1})
