"""A project's config. These classes are the one source of its defaults, its JSON Schema and docs/config.md."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from methprog.config.assay_types import ExpressionConfig, QcConfig, ReadsConfig
from methprog.config.base import (
    ConfigSection,
    FiniteNumber,
    Names,
    NonNegativeInteger,
    PositiveFraction,
    SelectByType,
    UniqueItems,
)
from methprog.config.biology_types import BiologyConfig, DownloadsConfig, ReferencesConfig
from methprog.config.clinical_types import (
    ClinicalTables,
    Comparators,
    Endpoints,
    FollowUpConfig,
    Formula,
    GeneList,
    HorizonsConfig,
    MutationsConfig,
    OutcomeConfig,
    RowValue,
    TherapyConfig,
)
from methprog.config.steps import LassoEngine

AssayName = Literal["bisulfite", "array", "expression"]
FeatureKind = Literal["regions", "cpgs"]
Scaling = Literal["none", "cohort"]
IntervalEngine = Literal["builtin", "pybedtools"]
DirectoryPath = Annotated[str, Field(pattern="^[^{}]+$")]  # Snakemake would read braces as a wildcard
RecipeNames = Annotated[list[str], Field(min_length=1, max_length=8), UniqueItems()]


class ResamplingConfig(ConfigSection):
    folds: int = Field(
        default=10,
        ge=0,
        le=100,
        json_schema_extra={"not": {"const": 1}},
        description="The folds in which the whole recipe is cross-validated; 0 turns this off.",
    )
    permutations: int = Field(
        default=100, ge=0, le=1000, description="Genome-wide screens of permuted outcomes; 0 turns this off."
    )
    splits: int = Field(
        default=9,
        ge=0,
        le=50,
        description="Random splits of all patients in which hits are confirmed, beside the real one. It needs a "
        "validation cohort; 0 here, or 0 folds, turns this off.",
    )
    random_signatures: int = Field(
        default=100,
        ge=0,
        le=1000,
        description="Signatures of as many random genes as the model has, as a baseline; 0 turns this off. Expression "
        "only.",
    )

    @field_validator("folds")
    @classmethod
    def reject_single_fold(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("1 is not allowed here.")
        return folds


class EnginesConfig(ConfigSection):
    intervals: IntervalEngine = Field(
        default="builtin",
        description="What merges hits into regions. pybedtools needs that extra and bedtools on the PATH.",
    )
    lasso: LassoEngine = Field(default="builtin", description="What solves the LASSO. glmnet needs that extra.")


class ProjectConfig(ConfigSection):
    """The configuration of a methprog project. Paths are relative to the project directory."""

    title: str = Field(default="Prognostic score", description="The heading of the report.")
    recipe: Annotated[str | RecipeNames, SelectByType()] = Field(
        default="pms",
        description="A recipe's name, or the path of a recipe file. Of a list, the best in cross-validation is taken.",
    )
    steps: dict[str, dict[str, Any]] = Field(
        default={}, description="Changes to the recipe, by step: `{screen: {min_c: 0.62}}`."
    )
    model: str | None = Field(
        default=None,
        description="A model.json, table of weights or published model to validate instead of fitting one. Every "
        "cohort then validates.",
    )
    assay: AssayName = Field(default="bisulfite", description="What was measured. `array` is methylation arrays.")
    features: FeatureKind = Field(
        default="regions",
        description="Merge hits into regions, or keep single CpGs where probes are too sparse to merge.",
    )
    reference: str | None = Field(
        default=None, description="The FASTA, gzipped or not, that the reads were aligned to. Bisulfite only."
    )
    genome_build: str | None = Field(
        default=None,
        description="The build's name, for the model. Human and mouse references are recognised without it.",
    )
    samples: str | None = Field(default=None, description="The sample sheet. Bisulfite only.")
    calls_format: str = Field(
        default="auto",
        description="The columns of files of calls that are not recognised, in order: `chrom pos methylated "
        "unmethylated`. A column of this name in the sample sheet overrides it.",
    )
    mask: str | None = Field(
        default=None,
        description="A BED or VCF of variants. CpGs that they overlap are dropped from every sample. Bisulfite only.",
    )
    reads: ReadsConfig = Field(default_factory=ReadsConfig)
    matrices: Annotated[list[str], Field(min_length=1), UniqueItems()] | None = Field(
        default=None, description="Matrices of probes or genes by samples. Arrays and expression only."
    )
    manifest: str | None = Field(
        default=None, description="A table of probe, chrom and pos, for matrices that carry probe ids alone."
    )
    expression: ExpressionConfig = Field(default_factory=ExpressionConfig)
    gene_list: GeneList | None = Field(
        default=None,
        description="The candidates for a recipe's `genes` step: a list, a file of genes, or `{path: FILE.gmt, sets: "
        "[NAME]}`. Without it, all genes are candidates.",
    )
    restrict_to: GeneList | None = Field(
        default=None,
        description="Limits the candidates to these genes, such as another platform's. It takes the forms of "
        "`gene_list`, or a matrix.",
    )
    scaling: Scaling | None = Field(
        default=None,
        description="`cohort` takes each gene's z-score within each cohort, and the model then rejects a single "
        "sample. Without this key nothing is scaled, and a cohort on another scale is an error; `none` accepts it, "
        "with a warning.",
    )
    mutations: MutationsConfig | None = None
    clinical: Annotated[str | ClinicalTables, SelectByType()] = Field(
        description="The clinical table, or a mapping from cohort to its own table: a path, or `path` with its own "
        "`columns`, `outcome`, `rows` and `worksheet`."
    )
    columns: dict[str, str] = Field(
        default={}, description="The clinical table's own names for columns: `{sample: PATIENT_ID, centre: site}`."
    )
    rows: dict[str, RowValue] | None = Field(
        default=None,
        description="The rows of the clinical table to keep, by column: `{type: [LIHC, CHOL]}`. Without this key, all.",
    )
    worksheet: str | None = Field(
        default=None, description="The clinical table's worksheet, in an xlsx where several have the columns."
    )
    discovery: list[str] = Field(
        default=["discovery"],
        min_length=1,
        description="The cohorts that train. Any others validate, each alone and pooled.",
    )
    outcome: OutcomeConfig = Field(default_factory=OutcomeConfig)
    endpoints: Endpoints = Field(
        default={},
        description="Further outcomes to test the score against, each as `outcome`, whose unit is the default: "
        "`{relapse-free: {time: rfs_days, event: rfs_event}}`.",
    )
    adjust_for: Names = Field(
        default=[],
        description="Clinical columns that are fitted beside the features with no penalty. They are not part of the "
        "score.",
    )
    follow_up: FollowUpConfig = Field(default_factory=FollowUpConfig)
    valid_values: dict[str, list[FiniteNumber]] = Field(
        default={},
        description="By clinical column, values that are measurements although they look like missing-value codes or "
        "are out of range: `{afp: [999]}`.",
    )
    covariates: Names | None = Field(
        default=None,
        description="Clinical columns known at baseline, for the adjusted and subgroup analyses. Without this key, "
        "those of age, sex, stage and grade that the table has.",
    )
    categorical: Names = Field(default=[], description="Numeric columns that are categorical and not continuous.")
    derived: dict[str, Formula] = Field(
        default={}, description="New columns, each from a formula: `{large: tumour_size > 5}`."
    )
    multivariable_entry_p: PositiveFraction = Field(
        default=1,
        description="A covariate enters the multivariable model if its univariate p-value is at most this. The paper "
        "used 0.05.",
    )
    comparators: Comparators = Field(
        default={},
        max_length=7,
        description="Scores to compare with, by name: a published one (ajcc8, megna, ehbsh, jhusm, hcc-45-pairs, "
        "hcc-13-genes), a column, a formula, a mapping as in resources/comparators.yaml, `{weights: FILE}`, or "
        "`{genes: LIST}` to refit.",
    )
    therapy: TherapyConfig = Field(default_factory=TherapyConfig)
    resampling: ResamplingConfig = Field(default_factory=ResamplingConfig)
    qc: QcConfig = Field(default_factory=QcConfig)
    horizons: HorizonsConfig = Field(default_factory=HorizonsConfig)
    references: ReferencesConfig = Field(
        default_factory=ReferencesConfig,
        description="What the biology sections need. Each is a path, a name from `methprog download --list`, or "
        "`{path: ..., build: ...}`.",
    )
    downloads: DownloadsConfig = Field(default_factory=DownloadsConfig)
    biology: BiologyConfig = Field(default_factory=BiologyConfig)
    engines: EnginesConfig = Field(default_factory=EnginesConfig)
    shards: int = Field(
        default=0,
        ge=0,
        le=10_000,
        description="The jobs that share the screen; 0 gives one for each 100 Mb of reference. Results do not change.",
    )
    store: DirectoryPath = Field(
        default="store", description="The directory of imported counts, which projects can share."
    )
    results: DirectoryPath = Field(default="results", description="The directory for results.")
    seed: NonNegativeInteger = Field(default=1, description="The seed of every random number generator.")

    def __getitem__(self, key: str) -> Any:
        """Return the value of `key` as plain data, as docs/api.md shows. Code in the package uses attributes."""
        return self.to_dict()[key]
