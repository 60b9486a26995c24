"""The schemas of the tables about a score's discrimination and calibration."""

from methprog.result_schemas.base import Column, TableSchema
from methprog.result_schemas.columns import (
    COHORT,
    HORIZON,
    KIND,
    LOWER,
    NOTE,
    P_VALUE,
    PATIENTS,
    POPULATION,
    RISK_GROUP,
    SAMPLE,
    SAMPLE_SIZE,
    SCORE_NAME,
    SURVIVAL_STEP,
    UPPER,
    build_estimate_columns,
)

_METRIC = Column("metric", "text", "The name of the statistic.")
_ENDPOINT = Column("endpoint", "text", "The name of the endpoint.")

METRICS = TableSchema(
    "metrics",
    "metrics.tsv",
    "Each statistic of each score in each population.",
    (
        COHORT,
        SCORE_NAME,
        KIND,
        _METRIC,
        HORIZON,
        Column("estimate", "number", "The value of `metric`."),
        LOWER,
        UPPER,
        P_VALUE,
        *SAMPLE_SIZE,
        NOTE,
    ),
)
SURVIVAL_CURVES = TableSchema(
    "survival_curves",
    "tables/survival_curves.tsv",
    "Survival by risk group.",
    (*POPULATION, RISK_GROUP, *SURVIVAL_STEP),
)
RISK_ORDER = TableSchema(
    "risk_order",
    "tables/risk_order.tsv",
    "The patients of each population in order of score.",
    (
        SAMPLE,
        Column("score", "number", "The score."),
        Column("high", "boolean", "Whether the patient is in the high-risk group."),
        Column("years", "number", "The follow-up time."),
        Column("event", "boolean", "Whether follow-up ended in the event."),
        *POPULATION,
    ),
)
ROC_CURVES = TableSchema(
    "roc_curves",
    "tables/roc_curves.tsv",
    "The time-dependent ROC curves.",
    (
        HORIZON,
        Column("false_positive", "number", "The false positive rate."),
        Column("true_positive", "number", "The true positive rate."),
        *POPULATION,
    ),
)
CALIBRATION_CURVES = TableSchema(
    "calibration_curves",
    "tables/calibration_curves.tsv",
    "Observed against predicted risk, in quantile groups of predicted risk.",
    (
        *POPULATION,
        HORIZON,
        PATIENTS,
        Column("predicted", "number", "The mean predicted risk."),
        *build_estimate_columns("The observed risk."),
    ),
)
DECISION_CURVES = TableSchema(
    "decision_curves",
    "tables/decision_curves.tsv",
    "The decision curve analysis.",
    (
        *POPULATION,
        HORIZON,
        Column("threshold", "number", "The threshold of predicted risk."),
        Column("net_benefit", "number", "The net benefit of treating patients who reach the threshold."),
        Column("treat_all", "number", "That of treating all; in a pool, all or none of each cohort."),
        Column("is_pooled", "boolean", "Whether the population has several cohorts."),
    ),
)
ENDPOINTS = TableSchema(
    "endpoints",
    "tables/endpoints.tsv",
    "The unchanged score against each further endpoint.",
    (_ENDPOINT, *POPULATION, *SAMPLE_SIZE, _METRIC, HORIZON, *build_estimate_columns("The value of `metric`.")),
)
ENDPOINT_CURVES = TableSchema(
    "endpoint_curves",
    "tables/endpoint_curves.tsv",
    "Survival by risk group for each further endpoint.",
    (*POPULATION, _ENDPOINT, RISK_GROUP, *SURVIVAL_STEP),
)
COMPARISONS = TableSchema(
    "comparisons",
    "tables/comparisons.tsv",
    "The signature against each comparator, in the patients who have both.",
    (
        *POPULATION,
        Column("comparator", "text", "The comparator."),
        _METRIC,
        HORIZON,
        *SAMPLE_SIZE,
        Column("signature_value", "number", "The signature's value of `metric`."),
        Column("comparator_value", "number", "The comparator's value of `metric`."),
        *build_estimate_columns("The signature's value minus the comparator's."),
    ),
)
COMPARATOR_NOTES = TableSchema(
    "comparator_notes",
    "tables/comparator_notes.tsv",
    "The goodness of fit of each refitted comparator, or why a comparator is missing.",
    (Column("score", "text", "The comparator."), *build_estimate_columns("The Grønnesby-Borgan χ².")),
)
STRATA = TableSchema(
    "strata",
    "tables/strata.tsv",
    "Survival across the strata of each score.",
    (
        *POPULATION,
        SCORE_NAME,
        Column("contrast", "text", "`all strata`, or a stratum against the one below."),
        *SAMPLE_SIZE,
        *build_estimate_columns("The log-rank χ² for `all strata`, and otherwise the hazard ratio."),
    ),
)
STRATA_CURVES = TableSchema(
    "strata_curves",
    "tables/strata_curves.tsv",
    "Survival in the strata of each score.",
    (*POPULATION, SCORE_NAME, Column("group", "text", "The stratum."), *SURVIVAL_STEP),
)
RANDOM_SIGNATURES = TableSchema(
    "random_signatures",
    "tables/random_signatures.tsv",
    "Signatures of as many random genes or pairs as the model has.",
    (
        *POPULATION,
        Column("draw", "integer", "The number of the draw, from 1."),
        Column("c_index", "number", "The C-index."),
    ),
)
