"""The settings of the jobs that import samples, fit models and score samples."""

from typing import Annotated, Literal

from pydantic import AllowInfNan

from methprog.config.assay_types import CountingConfig, ExpressionConfig, QcConfig
from methprog.config.base import ConfigSection
from methprog.config.clinical_types import GeneList
from methprog.config.job_types import FileFingerprint, JobConfig
from methprog.config.steps import Recipe, SubtypesStep

OptionalNumber = Annotated[float, AllowInfNan()] | None


class IndexJobConfig(JobConfig):
    store: str
    reference: str
    mask: str | None = None


class ImportJobConfig(JobConfig):
    assay: str
    samples_by_file: dict[str, list[str]]
    file_fingerprints: list[FileFingerprint] = []
    # methylation
    store: str = ""
    manifest: str | None = None
    calls_formats: dict[str, str] = {}  # by sample, where one is declared
    # expression, whose import also applies QC
    expression: ExpressionConfig | None = None
    qc: QcConfig | None = None
    samples_by_cohort: dict[str, list[str]] = {}
    normals: dict[str, str] = {}  # the patient of each normal tissue sample


class QualityJobConfig(JobConfig):
    assay: str
    qc: QcConfig
    samples_by_cohort: dict[str, list[str]]
    is_training: bool


class LevelConfig(ConfigSection):
    """The fields of `LevelRule`, which are also the keys of `levels` in model.json."""

    min_depth: int
    level: Literal["pooled", "mean"] = "pooled"


class FitJobConfig(JobConfig):
    """`groups` and each of `terms` have one item per discovery sample, in the order of the sample ids."""

    assay: str
    fit_name: str
    recipe: Recipe
    seed: int
    adjust_for: list[str] = []
    terms: list[list[OptionalNumber]] = []  # the design matrix of `adjust_for`, terms by samples
    # methylation
    features: str = "regions"
    genome_build: str | None = None
    levels: LevelConfig | None = None
    reads: CountingConfig | None = None  # only if a training sample has FASTQ or BAM
    # expression
    expression: ExpressionConfig | None = None
    scaling: str | None = None
    gene_list: GeneList | None = None
    restrict_to: GeneList | None = None
    file_fingerprints: list[FileFingerprint] = []
    contrast: str = ""  # the label of the groups that the step `differential` compares
    groups: str | None = None  # "1", "0", or "." for a sample in neither group
    uses_normals: bool = False  # normal tissue is added to group 0


class AdoptJobConfig(JobConfig):
    assay: str
    model: str
    file_fingerprints: list[FileFingerprint] = []


class ScoreJobConfig(JobConfig):
    assay: str
    genome_build: str | None = None


class RecipeChoiceJobConfig(JobConfig):
    recipe_names: list[str]


class GeneComponentsJobConfig(JobConfig):
    scaling: str | None = None


class SubtypesJobConfig(JobConfig):
    steps_by_recipe: dict[str, SubtypesStep]  # only the recipes that have the step
    seed: int
    scaling: str | None = None
