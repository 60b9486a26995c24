"""Checks of beta matrices, which read a bounded part of each file with the import job's readers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.assays.common_checks import (
    AssayInputs,
    CohortCheck,
    build_matrix_sources,
    group_samples_by_file,
    require_screened_contigs,
)
from methprog.cohort.clinical import ClinicalData
from methprog.cohort.samples import SampleSource
from methprog.config.steps import Recipe
from methprog.config.types import ProjectConfig
from methprog.errors import collect_problems
from methprog.features.methylation import require_same_genome
from methprog.features.spec import MeasurementSpec
from methprog.io.matrices import Matrix, read_manifest
from methprog.methylation.arrays import check_betas, index_probes, read_betas, require_positions
from methprog.methylation.cpg_index import CpgIndex

MAX_FULLY_READ_BYTES = 2**21  # the total size of the matrices


def find_samples(config: ProjectConfig, project_directory: Path) -> dict[str, SampleSource]:
    """Return the source of each sample in the headers of `config.matrices`, by sample id."""
    matrices = {path: Matrix.from_file(project_directory / path) for path in config.matrices or ()}
    for matrix in matrices.values():
        require_positions(matrix, config.manifest is not None)
    return build_matrix_sources({path: matrix.samples for path, matrix in matrices.items()})


def check_inputs(inputs: AssayInputs) -> Iterator[str]:
    """Yield each problem that would stop the import or the screen of the matrices in `inputs.sources`."""
    config = inputs.config
    problems: list[str] = []
    with collect_problems(problems):
        manifest = None if config.manifest is None else read_manifest(inputs.project_directory / config.manifest)
        paths = group_samples_by_file(inputs.sources, inputs.sources)
        matrices = [Matrix.from_file(inputs.project_directory / path) for path in paths]
        for matrix in matrices:
            with collect_problems(problems):
                check_betas(matrix, manifest)
        if matrices and not problems and config.model is None:
            _check_contigs(matrices, manifest, inputs.recipes)
    yield from problems


def check_cohort(inputs: AssayInputs, clinical: ClinicalData, spec: MeasurementSpec | None) -> CohortCheck:
    """Raise InputError if a frozen model's `spec` is for another genome build than the config states."""
    if spec is not None:
        empty_index = CpgIndex.from_positions({"1": np.zeros(0, np.uint32)})
        require_same_genome(spec, empty_index, has_read_counts=False, genome_build=inputs.config.genome_build)
    return CohortCheck()


def _check_contigs(matrices: Sequence[Matrix], manifest: pd.DataFrame | None, recipes: Sequence[Recipe]) -> None:
    """Check the contigs of the manifest or of small matrices. Those of large matrices are left to the screen."""
    if manifest is not None and not any(matrix.has_positions for matrix in matrices):
        index = CpgIndex.from_unsorted((contig, np.zeros(1, np.uint32)) for contig in manifest["chrom"].unique())
        require_screened_contigs(index, recipes)
    elif sum(matrix.path.stat().st_size for matrix in matrices) <= MAX_FULLY_READ_BYTES:
        betas = [read_betas(matrix, list(matrix.samples), manifest) for matrix in matrices]
        require_screened_contigs(index_probes(betas), recipes)
