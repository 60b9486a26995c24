"""The results of a run that are not tables."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from methprog.config.steps import Recipe
    from methprog.config.types import ProjectConfig

EvidenceStatus = Literal["evidence", "between_centres", "no_evidence", "unvalidated", "unscored", "training_only"]


class Conclusion(TypedDict):
    status: EvidenceStatus
    reason: str
    rule: str
    primary_result: dict[str, Any] | None  # the C-index, with its population, sample size and `is_holdout`
    within_centre: dict[str, Any] | None  # the within-centre C-index, if there are centres
    added_value: dict[str, Any] | None  # the adjusted hazard ratio, if the status is evidence


class ModelSummary(TypedDict):
    cutoff: float | None
    type: str  # of its features
    features: int
    build: str
    scaling: str


class FitSummary(TypedDict):
    reason: str | None  # why there is no model
    lasso: dict[str, Any] | None
    importance: list[float] | None


class ComponentSummary(TypedDict):
    feature_count: int
    variance_fractions: list[float]


class RandomSignatureSummary(TypedDict):
    median: float
    fraction_as_good: float  # with a C-index at least that of the signature


class ScoreByVariable(TypedDict):
    """The score and some variables of one population's patients, for plotting."""

    cohort: str
    kind: str
    score: list[float]
    variables: dict[str, list[Any]]
    is_cohort_centred: bool


class BiologyReferences(TypedDict):
    files: dict[str, str]  # by reference name, its catalogue name or file name


class EnrichmentSummary(TypedDict):
    """The numbers of outcome permutations and of compared recipes, which determine the minimum p-value."""

    permutations: int
    recipes: int


class PrognosticGeneSummary(TypedDict):
    """The length of the list of most prognostic genes, and the number of outcome permutations."""

    genes: int
    permutations: int


class DmrSummary(TypedDict):
    """The numbers of tested CpGs, of candidate regions, and of compared patients in each risk group."""

    cpgs: int
    candidates: int
    high: int
    low: int


@dataclass(kw_only=True, slots=True)
class BiologySummary:
    """The fields that the biology jobs set. Each is None unless its section ran."""

    biology: BiologyReferences | None = None
    is_score_prognostic: bool | None = None
    enrichment: EnrichmentSummary | None = None
    prognostic_genes: PrognosticGeneSummary | None = None
    dmrs: DmrSummary | None = None


@dataclass(kw_only=True, slots=True)
class Summary(BiologySummary):
    """A field that does not apply to a run is None. Apart from `config` and `recipe`, all are JSON data."""

    config: "ProjectConfig"
    conclusion: Conclusion
    populations: list[list[str]] = field(default_factory=list)  # [cohort, kind]; external first, apparent last
    covariates: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    cutoff_is_frozen: bool = True
    is_simulated: bool = False

    # Of any score.
    nomogram: dict[str, Any] | None = None
    nomogram_failure_reason: str | None = None
    clinical_values: ScoreByVariable | None = None
    batch_values: ScoreByVariable | None = None
    mutation_values: ScoreByVariable | None = None

    # Of `methprog evaluate`.
    evaluated_column: str | None = None

    # Of a run of the workflow.
    recipe: "Recipe | None" = None
    has_coordinates: bool = False
    has_read_counts: bool = False
    recognises_training_samples: bool = False
    warning: str | None = None
    model: ModelSummary | None = None
    fit: FitSummary | None = None
    screen: dict[str, Any] | None = None
    null_counts: dict[str, list[int]] | None = None  # by type of hit, the count under each permutation
    differential: dict[str, Any] | None = None
    subtypes: dict[str, Any] | None = None
    components: ComponentSummary | None = None
    random_signatures: RandomSignatureSummary | None = None
