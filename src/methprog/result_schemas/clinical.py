"""The schemas of the tables that relate a score to clinical variables."""

from methprog.result_schemas.base import Column, TableSchema
from methprog.result_schemas.columns import (
    COHORT,
    P_VALUE,
    PATIENTS,
    POPULATION,
    RISK_GROUP,
    SAMPLE_SIZE,
    SCORE_NAME,
    SURVIVAL_STEP,
    build_estimate_columns,
    mark_optional,
)

_VARIABLE = Column("variable", "text", "The variable.")
_SUBGROUP = Column("level", "text", "The category, or the side of the median.")
_ASSOCIATION = (
    *POPULATION,
    _VARIABLE,
    Column("measure", "text", "The measure of association."),
    PATIENTS,
    *build_estimate_columns("The value of `measure`."),
)

BASELINE = TableSchema(
    "baseline",
    "tables/baseline.tsv",
    "The baseline characteristics of each cohort.",
    (
        _VARIABLE,
        Column("level", "text", "The category, or the name of the summary statistic."),
        COHORT,
        Column("value", "text", "The count or summary statistic, formatted."),
        Column("p_value", "number", "The p-value for any difference between cohorts."),
    ),
)
COX = TableSchema(
    "cox",
    "tables/cox.tsv",
    "Cox regression on the score and the covariates.",
    (
        *POPULATION,
        Column("model", "text", "`univariate`, `multivariable` or `within-centre`."),
        _VARIABLE,
        Column("contrast", "text", "The unit, or the categories that are compared."),
        *mark_optional(*SAMPLE_SIZE),  # a model that is not estimable has neither
        *build_estimate_columns("The hazard ratio."),
    ),
)
ADDED_VALUE = TableSchema(
    "added_value",
    "tables/added_value.tsv",
    "The gain from adding the score to the covariates.",
    (
        *POPULATION,
        Column("metric", "text", "`likelihood_ratio` or `c_index_gain`."),
        *build_estimate_columns("The value of `metric`."),
    ),
)
SUBGROUPS = TableSchema(
    "subgroups",
    "tables/subgroups.tsv",
    "The score's performance in each subgroup of each covariate.",
    (
        *POPULATION,
        _VARIABLE,
        _SUBGROUP,
        *SAMPLE_SIZE,
        Column("c_index", "number", "The C-index."),
        *build_estimate_columns("The hazard ratio per SD of the score."),
        Column("interaction_p_value", "number", "The p-value for a difference between the variable's subgroups."),
    ),
)
SUBGROUP_CURVES = TableSchema(
    "subgroup_curves",
    "tables/subgroup_curves.tsv",
    "Survival by risk group in each subgroup.",
    (*POPULATION, _VARIABLE, _SUBGROUP, RISK_GROUP, *SURVIVAL_STEP),
)
ASSOCIATIONS = TableSchema("associations", "tables/associations.tsv", "The score against each covariate.", _ASSOCIATION)
BATCH_ASSOCIATIONS = TableSchema(
    "batch_associations",
    "tables/batch_associations.tsv",
    "The score against cohort, centre, depth and purity.",
    _ASSOCIATION,
)
RISK_GROUP_ASSOCIATIONS = TableSchema(
    "risk_group_associations",
    "tables/risk_group_associations.tsv",
    "The risk groups against each covariate and mutation.",
    (
        *POPULATION,
        _VARIABLE,
        Column("level", "text", "The category, or `median` for a continuous variable."),
        Column("test", "text", "The name of the test."),
        P_VALUE,
        Column("score_p_value", "number", "The p-value of a rank test of the score between the categories."),
        Column("low", "number", "The count or median in the low-risk group."),
        Column("high", "number", "The count or median in the high-risk group."),
    ),
)
THERAPY = TableSchema(
    "therapy",
    "tables/therapy.tsv",
    "The association of therapy with survival in each risk stratum.",
    (
        *POPULATION,
        SCORE_NAME,
        Column("analysis", "text", "`unadjusted`, `adjusted` or `landmark, adjusted`."),
        Column("start_column", "text", "The clinical column of start months."),
        Column("missing_starts", "integer", "The number of treated patients with no start month."),
        Column("stratum", "text", "`high risk`, `others` or `interaction`."),
        Column("treated", "integer", "The number of treated patients."),
        *SAMPLE_SIZE,
        *build_estimate_columns("The hazard ratio of therapy; for `interaction`, the ratio of the two."),
    ),
)
THERAPY_CURVES = TableSchema(
    "therapy_curves",
    "tables/therapy_curves.tsv",
    "Survival from the landmark by therapy, in each risk stratum.",
    (
        *POPULATION,
        SCORE_NAME,
        Column("stratum", "text", "`high risk` or `others`."),
        Column("group", "text", "`therapy` or `no therapy`."),
        *SURVIVAL_STEP,
    ),
)
