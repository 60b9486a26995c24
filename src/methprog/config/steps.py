"""The settings of each recipe step, and the recipe that orders them. A recipe states those that have no default."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field, field_serializer, field_validator, model_validator

from methprog.config.base import (
    ConfigSection,
    Fraction,
    NonNegativeInteger,
    NonNegativeNumber,
    NumberRange,
    PositiveInteger,
    PositiveNumber,
    SelectByType,
    UniqueItems,
)

CIndexThreshold = Annotated[float, NumberRange(ge=0.5, lt=1)]
Contigs = list[Annotated[str | int, SelectByType()]]
FoldCount = Annotated[int, Field(ge=3, le=100)]
Powers = Annotated[list[Annotated[float, NumberRange(ge=0, le=8)]], Field(min_length=1, max_length=5), UniqueItems()]
LassoEngine = Literal["builtin", "glmnet"]


class StepConfig(ConfigSection):
    """One step of a recipe. Its docstring and field descriptions are its entry in the config reference."""

    name: ClassVar[str]  # the step's key in a recipe file, and part of its random seed


class EligibilityStep(StepConfig):
    """Excludes patients from the training set of every fit. They are still scored and evaluated."""

    name = "eligibility"
    min_follow_up_months: NonNegativeNumber = Field(
        description="The minimum follow-up of a training patient, with or without an event."
    )


class ScreenStep(StepConfig):
    """Computes Harrell's C of each CpG against survival. A CpG that passes is a PMC."""

    name = "screen"
    min_depth: PositiveInteger = Field(description="The depth that a CpG needs to have a level.")
    min_present: Fraction = Field(description="The proportion of training samples in which a CpG needs a level.")
    min_c: CIndexThreshold = Field(description="A PMC has max(C, 1 - C) above this.")
    direction: Literal["both", "more_risk", "less_risk"] = Field(
        default="both",
        description="Keep both kinds of hit, or only those where more methylation means more or less risk.",
    )
    contigs: Contigs = Field(
        default=[], description="The contigs to screen. An empty list means the numbered chromosomes."
    )


class MergeStep(StepConfig):
    """Merges PMCs into regions, the PMRs."""

    name = "merge"
    max_distance: int = Field(
        ge=3, description="PMCs are merged if their cytosines are less than this many bases apart."
    )
    min_pmcs: PositiveInteger = Field(description="The minimum number of PMCs in a region.")
    min_span: NonNegativeInteger = Field(
        description="A region spans more bases than this, from its first C to its last G."
    )
    min_c: CIndexThreshold = Field(description="A region's own C is above this, in the direction of its PMCs.")
    same_direction: bool = Field(default=True, description="Merge only PMCs of one direction.")
    min_depth: PositiveInteger = Field(description="The total depth that a region needs to have a level.")
    level: Literal["pooled", "mean"] = Field(
        default="pooled",
        description="Methylated over total counts in the span, or the mean level of CpGs that reach min_depth.",
    )


class TilesStep(StepConfig):
    """Replaces screen and merge: keeps the most variable tiles of neighbouring CpGs, found without the outcome. On
    arrays, or with `features: cpgs`, a tile may be one CpG. Genes use only max_features and min_c."""

    name = "tiles"
    cpgs: int = Field(ge=1, le=100, description="The maximum number of CpGs in a tile.")
    min_cpgs: PositiveInteger = Field(
        description="The minimum number of CpGs in a tile of reads. One CpG alone varies most where it is a genetic "
        "variant."
    )
    max_distance: PositiveInteger = Field(
        description="A tile ends where the next cytosine is this many bases away, or more."
    )
    min_depth: PositiveInteger = Field(description="The total depth that a tile needs to have a level.")
    min_present: Fraction = Field(description="The proportion of training samples in which a tile needs a level.")
    max_features: PositiveInteger = Field(
        description="How many tiles are kept, ranked by their variance less the binomial sampling variance."
    )
    min_c: CIndexThreshold = Field(
        default=0.6,
        description="Tiles with max(C, 1 - C) above this are listed as PMRs, and counted in each permutation. The "
        "model ignores it.",
    )
    contigs: Contigs = Field(
        default=[], description="The contigs to tile. An empty list means the numbered chromosomes."
    )


class SplitStep(StepConfig):
    """Moves some discovery patients, stratified by event, into a hold-out set that validates. Genes only."""

    name = "split"
    training: Annotated[float, NumberRange(ge=0.1, le=1)] = Field(
        description="The proportion that trains; 1 holds out nobody."
    )


class GenesStep(StepConfig):
    """Keeps the genes in the config's `gene_list`."""

    name = "genes"


class DifferentialStep(StepConfig):
    """Keeps the genes that are differentially expressed between two groups of training samples."""

    name = "differential"
    by: str = Field(
        description="`tumour`, for tumours against normal tissue; a gene, for mutated against not, from `mutations` "
        "or a clinical column GENE_mut; or a clinical column with two values."
    )
    test: Literal["negative_binomial", "moderated_t"] = Field(
        description="The test of edgeR or of limma. The second is used whenever the matrices do not hold counts."
    )
    max_fdr: Fraction = Field(description="A gene's false discovery rate is under this.")
    min_log2_change: NonNegativeNumber = Field(default=0, description="Its absolute log2 fold change is above this.")


class PairsStep(StepConfig):
    """Replaces features by their pairs. A pair is 1 in a sample where its first feature exceeds its second."""

    name = "pairs"
    min_share: Annotated[float, NumberRange(ge=0, le=0.5)] = Field(
        default=0, description="The minimum proportion of training samples with each of a pair's two values."
    )
    max_features: int = Field(
        default=1500,
        ge=2,
        le=5000,
        description="The maximum number of features that are paired: those of best C, or else the most variable.",
    )


class CoxStep(StepConfig):
    """Fits a univariate Cox model to each feature, with Wald's test. Give max_p, max_fdr or both."""

    name = "cox"
    max_p: Fraction | None = Field(default=None, description="A feature's p-value is under this.")
    max_fdr: Fraction | None = Field(
        default=None, description="Its false discovery rate, by Benjamini and Hochberg, is under this."
    )
    max_features: PositiveInteger = Field(
        default=2000, description="The maximum number of features kept, by smallest p-value."
    )

    @model_validator(mode="after")
    def require_threshold(self) -> Self:
        if self.max_p is None and self.max_fdr is None:
            raise ValueError("'max_p' is missing. Add it, or max_fdr.")
        return self


class SubtypesStep(StepConfig):
    """Beside the model, finds subtypes by consensus NMF of the genes that pass the cox step."""

    name = "subtypes"
    ranks: Annotated[list[Annotated[int, Field(ge=2, le=10)]], Field(min_length=1), UniqueItems()] = Field(
        description="The numbers of subtypes to try."
    )
    runs: int = Field(ge=2, le=1000, description="The number of factorisations for each rank.")
    max_genes: PositiveInteger = Field(
        default=1000, description="The maximum number of genes to use, by smallest p-value."
    )
    compare_with: str = Field(
        default="subtype", description="A clinical column of known subtypes to compare with, if the table has it."
    )


class FillStep(StepConfig):
    """Imputes missing values from the nearest training samples, for feature selection only."""

    name = "fill"
    neighbours: PositiveInteger = Field(description="How many samples are averaged.")


class ForestStep(StepConfig):
    """Grows a random survival forest, which gives each feature a permutation importance."""

    name = "forest"
    trees: int = Field(ge=10, le=100_000, description="The number of trees in each forest.")
    mtry_factors: list[PositiveNumber] = Field(
        min_length=1, description="Features tried at a split, as multiples of the square root of their number."
    )
    node_sizes: list[PositiveInteger] = Field(
        min_length=1, description="Node sizes to try. A node is split if it holds twice as many samples."
    )
    cuts: PositiveInteger = Field(default=10, description="The number of random cuts tried for each feature.")


class FilterStep(StepConfig):
    """Keeps the features that pass every threshold given."""

    name = "filter"
    min_c: CIndexThreshold | None = Field(default=None, description="max(C, 1 - C) is above this.")
    min_importance: Fraction | None = Field(
        default=None,
        description="Importance is above this proportion of the largest. It needs a forest step before it.",
    )
    min_sd: NonNegativeNumber | None = Field(default=None, description="The standard deviation is above this.")
    min_mad: NonNegativeNumber | None = Field(
        default=None, description="The median absolute deviation, scaled as R's mad, is above this."
    )
    max_zero_share: Fraction | None = Field(
        default=None, description="The proportion of samples with a value of zero is at most this."
    )


class LassoStep(StepConfig):
    """Fits the coefficients by LASSO Cox regression."""

    name = "lasso"
    folds: FoldCount = Field(description="The number of folds for choosing the penalty, stratified by event.")
    repeats: int = Field(ge=1, le=1000, description="How many sets of folds the deviance is averaged over.")
    penalty: Literal["min", "1se"] = Field(
        default="min", description="The penalty of minimum deviance, or the largest within one standard error of it."
    )
    single_candidate: Literal["cox", "lasso"] = Field(
        default="cox", description="Fit a single candidate by unpenalised Cox regression, or by the LASSO all the same."
    )


class StepwiseStep(StepConfig):
    """After the LASSO, fits multivariable Cox regression, dropping and restoring features while AIC falls."""

    name = "stepwise"


class RidgeStep(StepConfig):
    """Fits an ensemble of ridge Cox models under several priors, weighted and calibrated by cross-validation. Missing
    values are imputed with the mean."""

    name = "ridge"
    spread_powers: Powers = Field(
        description="The prior SD of a standardised coefficient is proportional to the feature's SD to one of these "
        "powers."
    )
    association_powers: Powers = Field(
        description="It is also proportional to the feature's absolute univariate z to one of these powers."
    )
    penalty: Annotated[float, NumberRange(ge=0.01)] = Field(
        description="The inverse of the prior variance of the log hazard ratio between patients."
    )
    folds: FoldCount = Field(
        description="The number of folds for the ensemble and its calibration, stratified by event."
    )
    max_features: PositiveInteger = Field(description="The panel budget: the maximum number of features in the model.")
    panel_sizes: Annotated[list[PositiveInteger], Field(max_length=20), UniqueItems()] = Field(
        default=[5, 10, 20, 50, 100, 200, 500], description="Smaller budgets, whose cross-validated C is reported."
    )


class CutoffStep(StepConfig):
    """Freezes the model, and splits scores into two risk groups."""

    name = "cutoff"
    method: Literal["log_rank", "roc", "median"] = Field(
        default="log_rank",
        description="By the largest log-rank statistic, by Youden's index in the ROC, or at the median.",
    )
    years: PositiveNumber = Field(default=3, description="The horizon of that ROC.")
    min_group: Annotated[float, NumberRange(gt=0, lt=0.5)] = Field(
        default=0.1, description="The minimum proportion of training samples on each side of the cutoff."
    )
    max_missing_weight: Annotated[float, NumberRange(ge=0, lt=1)] = Field(
        default=0.25,
        description="A sample is not scored if its missing features hold more than this proportion of the absolute "
        "coefficients.",
    )


STEP_TYPES: dict[str, type[StepConfig]] = {step_type.name: step_type for step_type in StepConfig.__subclasses__()}
Step = TypeVar("Step", bound=StepConfig)


class Recipe(ConfigSection):
    """Steps in the order in which they run. `lasso_engine` comes from the project's `engines.lasso`."""

    name: str
    source: str = ""
    steps: tuple[StepConfig, ...]
    lasso_engine: LassoEngine = "builtin"

    @field_validator("steps", mode="before")
    @classmethod
    def parse_steps(cls, steps: Any) -> Any:
        """Accept the serialised form, a mapping from each step's name to its settings."""
        if isinstance(steps, dict):
            return tuple(STEP_TYPES[name].model_validate(values) for name, values in steps.items())
        return steps

    @field_serializer("steps")
    def serialise_steps(self, steps: tuple[StepConfig, ...]) -> dict[str, Any]:
        return {step.name: step.to_dict() for step in steps}

    @property
    def step_names(self) -> list[str]:
        return [step.name for step in self.steps]

    def has_step(self, step_type: type[StepConfig]) -> bool:
        return self.find_step(step_type) is not None

    def find_step(self, step_type: type[Step]) -> Step | None:
        """Return the step of `step_type`, or None if the recipe has none."""
        return next((step for step in self.steps if isinstance(step, step_type)), None)

    def get_step(self, step_type: type[Step]) -> Step:
        """Return the step of `step_type`, which the recipe must have."""
        if (step := self.find_step(step_type)) is None:
            raise KeyError(f"recipe {self.name} has no step {step_type.name}")
        return step

    def remove_steps(self, *step_types: type[StepConfig]) -> Self:
        """Return a copy without the steps of `step_types`."""
        return self.replace(steps=tuple(step for step in self.steps if not isinstance(step, step_types)))

    def replace_step(self, new_step: StepConfig) -> Self:
        """Return a copy with `new_step` in the position of the step of the same name."""
        return self.replace(steps=tuple(new_step if step.name == new_step.name else step for step in self.steps))


class RecipeFile(ConfigSection):
    """A recipe as it is written in YAML."""

    source: str = Field(default="", description="The publication that the recipe follows.")
    steps: list[Annotated[dict[str, dict[str, Any]], Field(min_length=1, max_length=1)]] = Field(
        min_length=1, description="Steps in the order in which they run. Their settings are in steps.schema.yaml."
    )
