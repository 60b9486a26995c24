"""The types and functions that the input checks of all assays use."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from methprog.cohort.samples import SampleSource
from methprog.config.steps import Recipe, ScreenStep, TilesStep
from methprog.config.types import ProjectConfig
from methprog.errors import InputError, format_items

if TYPE_CHECKING:
    from methprog.methylation.cpg_index import CpgIndex


@dataclass(frozen=True)
class AssayInputs:
    """What an assay's checks read. `recipes` or `sources` is empty if loading it failed."""

    config: ProjectConfig
    recipes: Sequence[Recipe]
    project_directory: Path
    sources: Mapping[str, SampleSource]


@dataclass(frozen=True)
class CohortCheck:
    """The result of a check that passed: notes for the user, and the genome build if the data identify it."""

    notes: Sequence[str] = ()
    genome_build: str | None = None


def build_matrix_sources(samples_by_file: Mapping[str, Collection[str]]) -> dict[str, SampleSource]:
    """Return the source of each sample, sorted by id. Raises InputError if a sample is in several matrices."""
    counts = Counter(sample_id for sample_ids in samples_by_file.values() for sample_id in sample_ids)
    if repeated_ids := [sample_id for sample_id, count in counts.items() if count > 1]:
        raise InputError(f"{format_items(repeated_ids)}: in more than one matrix. Keep each sample in one.")
    paths = {sample_id: path for path, sample_ids in samples_by_file.items() for sample_id in sample_ids}
    return {sample_id: SampleSource("matrix", [(paths[sample_id],)]) for sample_id in sorted(paths)}


def group_samples_by_file(sources: Mapping[str, SampleSource], sample_ids: Iterable[str]) -> dict[str, list[str]]:
    """Return `sample_ids`, in their order, by the path of their first file in `sources`."""
    samples_by_file: dict[str, list[str]] = {}
    for sample_id in sample_ids:
        samples_by_file.setdefault(sources[sample_id].files[0], []).append(sample_id)
    return samples_by_file


def require_screened_contigs(index: "CpgIndex", recipes: Sequence[Recipe]) -> None:
    """Raise InputError if `index` lacks the contigs that a screen or tiles step of `recipes` reads."""
    from methprog.methylation.screen import get_shard_sites  # loads the screen's kernels

    for recipe in recipes:
        for step in recipe.steps:
            if isinstance(step, ScreenStep | TilesStep):
                get_shard_sites(index, step.contigs)
