"""The settings of the clinical tables, and of the analyses that use their columns."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from methprog.config.base import (
    ConfigSection,
    FiniteNumber,
    Names,
    NonNegativeNumber,
    PositiveNumber,
    SelectByType,
    UniqueItems,
)

RESERVED_SCORE_NAMES = ("signature", "clinical model", "clinical model + score")


def _reject_reserved_name(name: str) -> str:
    if name in RESERVED_SCORE_NAMES:
        raise ValueError(f"{name!r} is not allowed here.")
    return name


ComparatorName = Annotated[str, AfterValidator(_reject_reserved_name)]
Formula = Annotated[str, Field(max_length=2000)]
StatusCodes = Annotated[list[Annotated[str | FiniteNumber, SelectByType()]], Field(min_length=1)]
RowValue = Annotated[str | int | bool | Annotated[list, Field(min_length=1)], SelectByType()]
Horizons = Annotated[list[PositiveNumber], Field(min_length=1, max_length=10), UniqueItems()]
TimeUnit = Literal["days", "weeks", "months", "years"]


class OutcomeOverrides(ConfigSection):
    """The keys of `outcome` that one clinical table changes."""

    time: str | None = None
    event: str | None = None
    censored_time: str | None = Field(
        default=None,
        description="The column of last contact, where `time` is filled in only for patients with an event.",
    )
    start: str | None = Field(
        default=None,
        description="The column of the date on which follow-up starts. The columns of time are then dates too.",
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year, where the dates are ambiguous."
    )
    unit: TimeUnit | None = Field(default=None, description="The unit of time. Required, except with `start`.")
    event_values: StatusCodes | None = Field(
        default=None, description="The codes that mean an event, if they are not 1 or a plain word such as Dead."
    )
    censored_values: StatusCodes | None = Field(
        default=None, description="The codes that mean no event. Given together with event_values."
    )

    @model_validator(mode="after")
    def require_both_code_lists(self) -> Self:
        if (self.event_values is None) != (self.censored_values is None):
            raise ValueError("event_values and censored_values are given together. Add the other.")
        return self


class OutcomeConfig(OutcomeOverrides):
    """The columns and coding of a survival outcome."""

    time: str = Field(default="time", description="The column of follow-up time.")
    event: str = Field(default="event", description="The column of status at that time.")


class EndpointConfig(OutcomeConfig):
    """A further outcome, which must name its columns."""

    time: str
    event: str


Endpoints = Annotated[dict[str, EndpointConfig], Field(max_length=6)]


class ClinicalTableConfig(ConfigSection):
    """One cohort's clinical table, with the settings that apply to it alone."""

    path: str
    columns: dict[str, str] = {}
    outcome: OutcomeOverrides = Field(default_factory=OutcomeOverrides)
    rows: dict[str, RowValue] | None = None
    worksheet: str | None = None
    endpoints: Endpoints = {}


ClinicalTables = Annotated[dict[str, Annotated[str | ClinicalTableConfig, SelectByType()]], Field(min_length=1)]


class FollowUpConfig(ConfigSection):
    min_months: NonNegativeNumber | None = Field(
        default=None,
        description="Patients with less follow-up do not train, whatever the recipe. They are still scored and "
        "evaluated. Without this key, the recipe's `eligibility` step decides.",
    )
    min_median_months: NonNegativeNumber = Field(
        default=1, description="A shorter median follow-up indicates a wrong unit, and is an error."
    )
    max_years: PositiveNumber = Field(
        default=50, description="Longer follow-up indicates a wrong unit, and is an error."
    )
    allow_differential_exclusions: bool = Field(
        default=False,
        description="Continue although missing follow-up falls mostly on censored patients, or mostly on those with "
        "an event, which biases survival.",
    )


class MutationsConfig(ConfigSection):
    table: str = Field(
        description="A MAF, or a matrix of genes by samples with 1 for mutated. Clinical columns named GENE_mut need "
        "none."
    )
    genes: Names | None = Field(
        default=None, description="The genes to compare with the score. Without this key, the eight most often mutated."
    )


class GeneListFile(ConfigSection):
    """A file of genes; of a GMT file, the union of `sets`, or of all its sets."""

    path: str
    sets: Names = []


GeneList = Annotated[str | Annotated[list[str], Field(min_length=1)] | GeneListFile, SelectByType()]


class ComparatorConfig(ConfigSection):
    """A score to compare with, defined by one of `formula`, `refit`, `weights` and `genes`."""

    formula: Formula | None = None
    refit: Names | None = None
    weights: str | None = None
    genes: GeneList | None = None
    splines: Names = []
    strata: Annotated[dict[str, FiniteNumber], Field(min_length=2)] | None = None
    high_risk_from: FiniteNumber | None = None


Comparators = dict[ComparatorName, Annotated[Formula | ComparatorConfig, SelectByType()]]


class TherapyConfig(ConfigSection):
    column: str = Field(
        default="adjuvant", description="The column that says, with yes or no, who had adjuvant therapy."
    )
    landmark_months: NonNegativeNumber = Field(
        default=3,
        description="The landmark analysis and the curves start here, among patients who reach it. Those who began "
        "therapy later count as untreated in them.",
    )
    start_months: str | None = Field(
        default=None,
        description="A column with the month of follow-up in which therapy began; by default the therapy column's "
        "name plus `_start_months`. Without it, therapy has no hazard ratio.",
    )


class HorizonsConfig(ConfigSection):
    auc: Horizons = Field(
        default=[1, 2, 3],
        description="Years at which AUC, Brier score and calibration are given. The last limits Uno's C and the "
        "restricted mean survival time.",
    )
    survival: Horizons = Field(default=[1, 3, 5], description="Years at which survival rates are given.")
    comparison: Horizons = Field(
        default=[1, 2, 3, 4, 5, 6, 7, 8], description="Years at which the AUCs of scores are compared."
    )
