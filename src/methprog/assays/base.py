"""The interface of an assay. Import jobs load this module, so it imports no library at run time."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from pathlib import Path
    from types import ModuleType

    import numpy as np
    import pandas as pd

    from methprog.assays.common_checks import AssayInputs, CohortCheck
    from methprog.cohort.clinical import ClinicalData
    from methprog.cohort.samples import SampleSource
    from methprog.config.fit_job_types import FitJobConfig, ImportJobConfig
    from methprog.config.types import ProjectConfig
    from methprog.features.matrix import FeatureMatrix
    from methprog.features.measurements import Measurements
    from methprog.features.spec import Coefficients, MeasurementSpec

# The JSON file that lists a role's imported samples, with their QC table under "qc".
Manifest = dict[str, Any]

COMMON_STEPS = frozenset(
    {"eligibility", "screen", "merge", "tiles", "pairs", "cox", "fill", "forest", "filter"}
    | {"lasso", "stepwise", "ridge", "cutoff"}
)
GENE_STEPS = frozenset({"split", "genes", "differential", "subtypes"})


@dataclass(frozen=True, kw_only=True)
class AssayCapabilities:
    """The properties of an assay that other packages may test."""

    has_coordinates: bool  # features are CpGs or regions, found by a genome-wide screen; otherwise they are genes
    has_read_counts: bool  # levels have a depth, and the CpG index lists every CpG of the reference
    uses_store: bool  # samples are imported into the methylation store
    measurement_unit: str  # the plural noun for what is measured, for messages
    supported_steps: frozenset[str]
    required_keys: tuple[str, ...]  # top-level config keys
    optional_keys: tuple[str, ...]  # top-level config keys that some other assay rejects
    reference_keys: tuple[str, ...]  # keys under `references`


@dataclass(frozen=True)
class FitInputs:
    """The data from which one fit's features are loaded."""

    manifest: Manifest
    samples: pd.DataFrame  # the discovery samples that pass QC, indexed by sample id, with patient and cohort
    training_ids: pd.Index
    held_out_ids: pd.Index
    # For an assay that uses the store: the fit's features from the genome-wide screen, and `samples` by features.
    screened_features: tuple[pd.DataFrame, np.ndarray] | None


@dataclass(frozen=True)
class TrainingReference:
    """What a published model records of its training samples, to assess new samples and recognise these."""

    qc: dict[str, Any]  # as in model.json
    raw_values: pd.DataFrame  # training samples by CpGs or genes, as they were read
    input_columns: list[str]  # the columns of `raw_values` that belong to the model's inputs


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """The options of `predict` for reading files."""

    sample_id: str | None  # if set, the files are the lanes of this sample
    probe_manifest: Path | None
    kit: str | None
    fasta: Path | None
    calls_format: str
    scale: str
    annotation: Sequence[Path]
    any_scale: bool


class Assay(ABC):
    """One kind of measurement: how its files are checked and imported, and how its features are measured."""

    name: ClassVar[str]
    capabilities: ClassVar[AssayCapabilities]

    def find_samples(self, config: ProjectConfig, project_directory: Path) -> dict[str, SampleSource]:
        """Return the files of each sample that `config` lists, by sample id."""
        return self._load_checks().find_samples(config, project_directory)

    def check_inputs(self, inputs: AssayInputs) -> Iterator[str]:
        """Yield each problem in the input files that can be found without the clinical table."""
        return self._load_checks().check_inputs(inputs)

    def check_cohort(self, inputs: AssayInputs, clinical: ClinicalData, spec: MeasurementSpec | None) -> CohortCheck:
        """Raise InputError if the samples do not suit the recipes or, with a frozen model, its `spec`."""
        return self._load_checks().check_cohort(inputs, clinical, spec)

    @abstractmethod
    def import_samples(self, config: ImportJobConfig, destination: Path) -> dict[str, Any]:
        """Write the samples of `config` to `destination`, a store or a file, and return a JSON record of them."""

    @abstractmethod
    def load_features(self, config: FitJobConfig, inputs: FitInputs) -> FeatureMatrix:
        """Return all of `inputs.samples` by one fit's candidates. Normalisation is learned from training rows only."""

    @abstractmethod
    def list_entry_criteria(self, features: FeatureMatrix) -> list[tuple[str, np.ndarray]]:
        """Return each criterion for entering a fit, with a mask over the columns of the training matrix `features`.

        Raise NotEstimableError if there is no candidate to apply them to.
        """

    @abstractmethod
    def describe_features(self, features: FeatureMatrix, column_indices: np.ndarray) -> MeasurementSpec:
        """Return the specification for measuring `column_indices` of the training matrix `features` in new data."""

    @abstractmethod
    def describe_training_samples(
        self, spec: MeasurementSpec, coefficients: Coefficients, features: FeatureMatrix, manifest: Manifest
    ) -> TrainingReference:
        """Return the reference of a model that was trained on `features`, whose samples `manifest` lists."""

    @abstractmethod
    def measure_samples(
        self, spec: MeasurementSpec, coefficients: Coefficients, manifest: Manifest, genome_build: str | None
    ) -> Measurements:
        """Measure a model's features in the imported samples of `manifest`, with input and raw values."""

    @abstractmethod
    def measure_files(
        self, spec: MeasurementSpec, coefficients: Coefficients, paths: Sequence[Path], options: FileOptions
    ) -> Iterator[Measurements]:
        """Measure the features of a model of this assay in the files `paths`, with no project and no reference."""

    def _load_checks(self) -> ModuleType:
        """Import the module `<name>_checks` on demand, since no job needs it."""
        return importlib.import_module(f"{__package__}.{self.name}_checks")


def get_assay_warning(spec: MeasurementSpec, assay_name: str) -> str | None:
    """Return a warning if data of `assay_name` are scored by a model of another assay."""
    if assay_name == spec.assay:
        return None
    return (
        f"The model was trained on {spec.assay} data, and these are {assay_name} data. "
        "Its cutoff and survival probabilities are valid only for that assay, so they are not applied."
    )
