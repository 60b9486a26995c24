"""Expression matrices by gene, and their values on a log2 scale."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.errors import InputError, NotEstimableError, format_items
from methprog.expression.genes import ID_COLUMNS, LENGTH_COLUMNS, SYMBOL_COLUMNS
from methprog.expression.rows import GeneIndex, compute_gene_lengths, merge_gene_rows, read_gene_rows
from methprog.expression.scales import (
    MAX_LOG,
    SCALE_DESCRIPTIONS,
    convert_values,
    is_per_million,
    match_training_scale,
    recognise_scale,
)
from methprog.io.files import write_arrays
from methprog.io.matrices import Matrix

ANNOTATIONS = {"gene": SYMBOL_COLUMNS, "id": (*ID_COLUMNS, "name", "hybridization_ref"), "length": LENGTH_COLUMNS}
REFERENCE_GENES = 500
MIN_REFERENCE_GENES = 50

CountReference = dict[str, float]  # counts per million of well expressed genes in a typical training sample


@dataclass(frozen=True)
class Profile:
    """One matrix. `values` is samples by genes: counts if that is its scale, and else log2."""

    name: str
    scale: str
    values: pd.DataFrame
    lengths: pd.Series  # NaN where unknown
    unit: str = ""  # "tpm" if every sample sums to a million

    @property
    def pair_problem(self) -> str | None:
        """The reason why two genes cannot be compared within a sample, if there is one."""
        if self.scale == "centred":
            return f"{self.name} holds {SCALE_DESCRIPTIONS[self.scale]}, which cannot be compared between genes"
        if self.scale == "counts" and self.lengths.isna().all():
            return f"{self.name} holds read counts, which can be compared between genes only with gene lengths"
        return None

    def find_library_size_problem(self, reference: CountReference | None) -> str | None:
        """Return why the samples' library sizes cannot be estimated as they were for `reference`, if they cannot."""
        gene_count = self.values.shape[1]
        if self.scale != "counts" or gene_count >= MIN_REFERENCE_GENES:
            return None
        if reference and self.values.columns.isin(list(reference)).sum() >= 0.9 * len(reference):
            return None  # the same gene panel as in training
        return (
            f"{self.name} holds read counts of {gene_count} genes, which do not show each library's size. "
            "Give the counts of all genes, or values that are normalised for library size."
        )

    def to_log2(self, genes: pd.Index, reference: CountReference | None) -> pd.DataFrame:
        """Return samples by `genes` in log2. Counts become log2(FPKM + 1), or log2(CPM + 1) if there are no lengths."""
        values = self.values.reindex(columns=genes)
        if self.scale != "counts":
            return values
        kilobases = 1 if self.lengths.isna().all() else self.lengths.reindex(genes).to_numpy() / 1000
        return np.log2(values / self._estimate_library_sizes(reference or {})[:, None] / kilobases + 1)

    def _estimate_library_sizes(self, reference: CountReference) -> np.ndarray:
        """Return library sizes in millions. The median ratio to `reference` is valid for a subset of genes too."""
        shared_genes = self.values.columns.intersection(list(reference))
        totals = self.values.sum(axis=1) / 1e6
        if len(shared_genes) >= MIN_REFERENCE_GENES:
            ratios = (self.values[shared_genes] / pd.Series(reference)[shared_genes]).median(axis=1)
            totals = ratios.where(ratios > 0, totals)
        return totals.where(totals > 0).to_numpy()


@dataclass(frozen=True)
class Profiles:
    """The matrices of a run, which may differ in scale and in genes."""

    parts: Sequence[Profile]

    @classmethod
    def from_files(cls, paths: Iterable[Path]) -> "Profiles":
        """Read the profiles that `write_file` wrote to `paths`."""
        parts = []
        for path in paths:
            with np.load(path) as arrays:
                for index, (name, scale, *unit) in enumerate(arrays["about"].tolist()):
                    values, samples, genes, lengths = (arrays[f"{key}{index}"] for key in "vsgl")
                    table = pd.DataFrame(values, samples, genes)
                    parts.append(Profile(name, scale, table, pd.Series(lengths, genes), *unit))
        return cls(parts)

    def write_file(self, path: Path) -> None:
        """Write the profiles to the .npz file at `path`, which `from_files` reads."""
        arrays = {}
        for index, profile in enumerate(self.parts):
            arrays[f"v{index}"] = profile.values.to_numpy()
            arrays[f"s{index}"] = profile.values.index.to_numpy(str)
            arrays[f"g{index}"] = profile.values.columns.to_numpy(str)
            arrays[f"l{index}"] = profile.lengths
        metadata = np.array([(profile.name, profile.scale, profile.unit) for profile in self.parts])
        write_arrays(path, about=metadata, **arrays)

    @property
    def samples(self) -> list[str]:
        return [sample for profile in self.parts for sample in profile.values.index]

    @property
    def genes(self) -> pd.Index:
        """The sorted union of the matrices' genes."""
        return pd.Index(sorted({gene for profile in self.parts for gene in profile.values.columns}), dtype=str)

    @property
    def are_counts(self) -> bool:
        return all(profile.scale == "counts" for profile in self.parts)

    def select_samples(self, samples: Collection[str]) -> "Profiles":
        """Return the profiles restricted to `samples`, without any that become empty."""
        masks = [(profile, profile.values.index.isin(list(samples))) for profile in self.parts]
        return Profiles(
            [
                replace(profile, values=profile.values[is_selected])
                for profile, is_selected in masks
                if is_selected.any()
            ]
        )

    def select_pair_comparable(self) -> "Profiles":
        """Return the profiles whose genes can be compared within a sample, or raise NotEstimableError."""
        if not (parts := [profile for profile in self.parts if not profile.pair_problem]):
            raise NotEstimableError(self.parts[0].pair_problem)
        return Profiles(parts)

    def get_counts(self) -> pd.DataFrame:
        """Return samples by genes from the count profiles, for the genes that have no missing value."""
        return pd.concat([profile.values for profile in self.parts if profile.scale == "counts"], join="inner").dropna(
            axis=1
        )

    def compute_count_reference(self) -> CountReference | None:
        """Return a reference from these samples' counts, if any, to normalise each later sample independently."""
        if not any(profile.scale == "counts" for profile in self.parts):
            return None
        counts = self.get_counts()
        counts = counts[counts.sum(axis=1) > 0]
        median_cpm = counts.div(counts.sum(axis=1) / 1e6, axis=0).median()
        return median_cpm[median_cpm > 0].nlargest(REFERENCE_GENES).to_dict()

    def to_log2(self, genes: Iterable[str], reference: CountReference | None) -> pd.DataFrame:
        """Return samples by `genes` in log2, with NaN where a matrix lacks a gene."""
        gene_index = pd.Index(list(genes), dtype=str)
        return pd.concat([profile.to_log2(gene_index, reference) for profile in self.parts])


def open_matrix(path: Path) -> Matrix:
    """Read the header of the expression matrix at `path`."""
    return Matrix.from_file(path, ANNOTATIONS, "id")


def read_profile(
    path: Path,
    scale: str = "auto",
    annotation: pd.DataFrame | None = None,
    *,
    ranks_only: bool = False,
    training_moments: pd.DataFrame | None = None,
) -> Profile:
    """Return the profile of the file at `path`. The parameters are those of `read_profiles`."""
    return read_profiles([path], scale, annotation, ranks_only=ranks_only, training_moments=training_moments)[0]


def read_profiles(
    paths: Sequence[Path],
    scale: str | Sequence[str] = "auto",
    annotation: pd.DataFrame | None = None,
    *,
    ranks_only: bool = False,
    training_moments: pd.DataFrame | None = None,
) -> list[Profile]:
    """Return a profile for each matrix in `paths`, and one for all per-sample files of the same layout and scale.

    `scale` is "auto" or a key of SCALE_DESCRIPTIONS, for all files or each. `annotation` is from `read_annotations`.
    A small panel may not show whether it is log or linear. That is irrelevant with `ranks_only`, and `training_moments`
    (mean and sd of log2 values, by gene) can decide it.
    """
    gene_index = GeneIndex(annotation)
    cohorts: dict[object, list[Profile]] = {}
    for index, path in enumerate(paths):
        matrix = open_matrix(path)
        file_scale = scale if isinstance(scale, str) else scale[index]
        profile = _read_file(matrix, file_scale, gene_index, ranks_only, training_moments)
        is_sample_file = matrix.layout is not None and len(matrix.samples) == 1
        cohorts.setdefault((profile.name, profile.scale, profile.unit) if is_sample_file else index, []).append(profile)
    return list(map(_join_profiles, cohorts.values()))


def _read_file(
    matrix: Matrix, scale: str, gene_index: GeneIndex, ranks_only: bool, training_moments: pd.DataFrame | None
) -> Profile:
    path = matrix.path
    samples = list(matrix.samples)
    rows, values, scale = read_gene_rows(matrix, scale, gene_index)

    def resolve_panel() -> str | None:
        if ranks_only:
            return "log"
        table = pd.DataFrame(values.T, columns=rows["gene"].to_numpy())
        return None if training_moments is None else match_training_scale(table, training_moments)

    scale = recognise_scale(values.T, path, resolve_panel) if scale == "auto" else scale
    values, scale = convert_values(values, scale, rows["gene"], path)
    is_small_log = scale == "log" and np.nanmax(values, initial=0) < MAX_LOG
    is_tpm = is_per_million(2**values.T - 1) if is_small_log else scale == "linear" and is_per_million(values.T)
    table = merge_gene_rows(rows, values, scale).set_axis(samples, axis=1).T
    # The name reaches the report, and the path of a one-sample file holds a sample id.
    name = str(path) if len(samples) > 1 else f"the {matrix.layout.name if matrix.layout else 'one-sample'} input"
    return Profile(
        name, scale, table, compute_gene_lengths(rows, values).reindex(table.columns), "tpm" if is_tpm else ""
    )


def _join_profiles(parts: Sequence[Profile]) -> Profile:
    if len(parts) == 1:
        return parts[0]
    values = pd.concat([part.values for part in parts])
    if len(repeated_samples := values.index[values.index.duplicated()]):
        raise InputError(f"Two files give the sample name {format_items(repeated_samples)}. Keep one, or rename one.")
    lengths = pd.concat([part.lengths for part in parts], axis=1).median(axis=1)
    return replace(parts[0], values=values, lengths=lengths.reindex(values.columns))
