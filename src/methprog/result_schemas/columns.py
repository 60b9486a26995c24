"""Columns that several tables share."""

from dataclasses import replace

from methprog.result_schemas.base import Column

SAMPLE = Column("sample", "text", "The sample id.")
COHORT = Column("cohort", "text", "The cohort.")
KIND = Column("kind", "text", "`apparent`, `cross_validated` or `external`.")
POPULATION = (Column("cohort", "text", "The cohort, or the pool of cohorts."), KIND)
SCORE_NAME = Column("score", "text", "`signature`, or a comparator's name.")
HORIZON = Column("horizon_years", "number", "The time horizon in years, where the statistic has one.")
PATIENTS = Column("patients", "integer", "The number of patients.")
EVENTS = Column("events", "integer", "The number of patients with an event.")
SAMPLE_SIZE = (PATIENTS, EVENTS)
LOWER = Column("lower", "number", "The lower limit of the 95% confidence interval.")
UPPER = Column("upper", "number", "The upper limit of the 95% confidence interval.")
P_VALUE = Column("p_value", "number", "The p-value, where a valid test exists.")
NOTE = Column("note", "text", "Why the statistic is not estimable, or empty.")
SURVIVAL_STEP = (
    Column("years", "number", "The time of the step."),
    Column("at_risk", "number", "The number of patients at risk."),
    Column("events", "number", "The number of events at that time."),
    Column("survival", "number", "The Kaplan-Meier estimate. In a pool, it is standardised to one mix of cohorts."),
    LOWER,
    UPPER,
)
RISK_GROUP = Column("group", "text", "The risk group, `low` or `high`.")


def build_estimate_columns(description: str) -> tuple[Column, ...]:
    """Return the columns of a statistic, with `description` for its `estimate`."""
    return Column("estimate", "number", description), LOWER, UPPER, P_VALUE, NOTE


def mark_optional(*columns: Column) -> tuple[Column, ...]:
    """Return copies of `columns` that a table may lack."""
    return tuple(replace(column, is_optional=True) for column in columns)
