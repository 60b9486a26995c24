"""The settings of the biology jobs. Paths are relative to the project directory, with catalogue names resolved."""

from methprog.config.base import ConfigSection
from methprog.config.biology_types import (
    CellsConfig,
    DmrsConfig,
    GeneSetsConfig,
    MotifsConfig,
    PromoterConfig,
    ReferenceFile,
)
from methprog.config.job_types import FileFingerprint, JobConfig, OutcomesJobConfig
from methprog.config.steps import Contigs, Recipe
from methprog.config.types import ProjectConfig


class ScreenCriteria(ConfigSection):
    """The settings of a recipe's screen or tiles step that decide which CpGs it reads."""

    contigs: Contigs
    min_depth: int
    min_present: float


class GroupPatientsJobConfig(OutcomesJobConfig):
    """Both mappings are keyed by recipe name. `screens` is empty for expression."""

    screens: dict[str, ScreenCriteria]
    min_follow_up_months: dict[str, float]


class CompareShardJobConfig(JobConfig):
    dmrs: DmrsConfig
    seed: int
    shard_index: int
    shard_count: int


class ListRegionsJobConfig(JobConfig):
    """The recipe names are those that are fitted, so a frozen model has none."""

    dmrs: DmrsConfig
    seed: int
    has_single_cpg_features: bool
    recipe_names: list[str]
    tiled_recipe_names: list[str]


class ReferenceJobConfig(JobConfig):
    """The base class for a job that reads reference files, whose replacement must rerun it."""

    file_fingerprints: list[FileFingerprint]


class AnnotationJobConfig(ReferenceJobConfig):
    genes: ReferenceFile | None = None
    tracks: dict[str, ReferenceFile]
    genome: ReferenceFile | None = None
    cell_signature: ReferenceFile | None = None
    promoter: PromoterConfig
    is_whole_genome: bool
    genome_build: str | None = None
    manifest: str | None = None


class MotifsJobConfig(ReferenceJobConfig):
    """`source` is the name of a JASPAR release, or else a path."""

    source: str
    is_jaspar_release: bool
    genome: str
    motifs: MotifsConfig
    seed: int


class DeconvolveJobConfig(ReferenceJobConfig):
    cell_signature: str
    manifest: str | None = None
    min_markers: float
    seed: int


class MicroenvironmentJobConfig(ReferenceJobConfig):
    mcp_counter: str | None = None
    estimate: str | None = None
    estimate_genes: str | None = None
    immunophenoscore: str | None = None
    cell_signature: str | None = None
    cells: CellsConfig
    seed: int


class GeneSetsJobConfig(ReferenceJobConfig):
    """`collections` has the path of each GMT file, by name."""

    collections: dict[str, str]
    gene_sets: GeneSetsConfig
    seed: int


class ExplainJobConfig(GeneSetsJobConfig):
    """`reference_labels` has the catalogue name or file name of each reference, for the report."""

    reference_labels: dict[str, str]


class ExplainMethylationJobConfig(ExplainJobConfig):
    locus_count: int


class ExplainExpressionJobConfig(ExplainJobConfig):
    """Holds the whole `project`, because the job reads the clinical table as the validate job does."""

    project: ProjectConfig
    recipes: list[Recipe]
    samples_digest: str
