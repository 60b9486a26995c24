"""The schemas of the tables about feature selection, the model's features and subtypes."""

from methprog.result_schemas.base import Column, ColumnFamily, TableSchema
from methprog.result_schemas.columns import (
    COHORT,
    P_VALUE,
    PATIENTS,
    POPULATION,
    SAMPLE,
    SAMPLE_SIZE,
    SURVIVAL_STEP,
    build_estimate_columns,
    mark_optional,
)

_COORDINATES = (
    Column("chrom", "text", "The chromosome."),
    Column("start", "integer", "The start, 0-based."),
    Column("end", "integer", "The end, exclusive."),
)
_SIGNED_C_INDEX = Column("c_index", "number", "The C-index in training. Above 0.5, more methylation means more risk.")
_FEATURE_COUNT = Column("features", "integer", "The number of features in the model.")
_HIT_TYPE = Column("features", "text", "The type of hit, such as `pmcs` or `pmrs`.")
_ENDPOINT = Column("endpoint", "text", "`main outcome`, or the name of a further endpoint.")
_SUBTYPE = Column("subtype", "text", "The subtype.")

PMCS = TableSchema("pmcs", "pmcs.tsv.gz", "The CpGs that pass the screen.", (*_COORDINATES, _SIGNED_C_INDEX))
PMRS = TableSchema(
    "pmrs",
    "pmrs.tsv",
    "The regions that pass the screen.",
    (*_COORDINATES, Column("n_pmcs", "integer", "The number of PMCs in the region."), _SIGNED_C_INDEX),
)
FUNNEL = TableSchema(
    "funnel",
    "funnel.tsv",
    "The number of features after each step of the recipe.",
    (
        Column("step", "text", "The step."),
        Column("criterion", "text", "The criterion that the step applied."),
        Column("features", "integer", "The number of features that remain."),
    ),
)
PERMUTATIONS = TableSchema(
    "permutations",
    "tables/permutations.tsv",
    "The number of hits against its null distribution under permuted outcomes.",
    (
        _HIT_TYPE,
        Column("observed", "integer", "The number of hits with the real outcomes."),
        Column("permutations", "integer", "The number of permutations."),
        Column("null_mean", "number", "The mean of the null distribution."),
        Column("null_median", "number", "Its median."),
        Column("null_95th", "number", "Its 95th percentile."),
        Column("false_discovery_rate", "number", "`null_mean` divided by `observed`, and at most 1."),
        Column("p_value", "number", "The permutation p-value."),
    ),
)
CONFIRMATION = TableSchema(
    "confirmation",
    "tables/confirmation.tsv",
    "The hits in one part of the patients that are also hits in the other part.",
    (
        Column("split", "integer", "0 for discovery against validation; the others are random splits."),
        _HIT_TYPE,
        Column("found", "integer", "The number of hits in the first part."),
        Column("confirmed", "integer", "The number of those that are hits in the second part."),
        Column("share", "number", "`confirmed` divided by `found`."),
    ),
)
DIFFERENTIAL = TableSchema(
    "differential",
    "tables/differential.tsv",
    "The tests of the `differential` step.",
    (
        Column("gene", "text", "The gene."),
        Column("log2_fold_change", "number", "The log2 fold change between the groups."),
        P_VALUE,
        Column("fdr", "number", "The false discovery rate."),
        Column("passes", "boolean", "Whether the gene passes the step."),
    ),
)
FOREST_TUNING = TableSchema(
    "forest_tuning",
    "tables/forest_tuning.tsv",
    "The hyperparameters that the `forest` step tried.",
    (
        Column("error", "number", "1 minus the out-of-bag C-index."),
        Column("mtry", "integer", "The number of features tried at each split."),
        Column("node_size", "integer", "The node size."),
        Column("chosen", "boolean", "Whether this combination was used."),
    ),
)
BLEND = TableSchema(
    "blend",
    "tables/blend.tsv",
    "The priors in the ensemble of the `ridge` step.",
    (
        Column("spread_power", "number", "The exponent of a feature's SD in the prior."),
        Column("association_power", "number", "The exponent of its absolute univariate z."),
        Column("gain", "number", "The gain in cross-validated log likelihood."),
        Column("share", "number", "The prior's weight in the ensemble."),
    ),
)
FOLDS = TableSchema(
    "folds",
    "tables/folds.tsv",
    "Each fit of the cross-validation, by fold or by centre.",
    (
        Column("fit", "text", "The name of the fit."),
        Column("held_out", "integer", "The number of samples that it held out."),
        _FEATURE_COUNT,
        Column("note", "text", "Why the fit has no model, or empty."),
    ),
)
RECIPES = TableSchema(
    "recipes",
    "tables/recipes.tsv",
    "The comparison of recipes, if the config lists several.",
    (
        Column("recipe", "text", "The recipe."),
        Column("chosen", "boolean", "Whether its model is the result."),
        _FEATURE_COUNT,
        *SAMPLE_SIZE,
        *build_estimate_columns("The cross-validated C-index."),
        Column("difference_estimate", "number", "This C-index minus that of the chosen recipe."),
        Column("difference_lower", "number", "The lower limit of its 95% confidence interval."),
        Column("difference_upper", "number", "The upper limit of its 95% confidence interval."),
    ),
)
PANEL_CURVE = TableSchema(
    "panel_curve",
    "tables/panel_curve.tsv",
    "Performance by panel size. The last row is the model itself.",
    (Column("features", "integer", "The panel size."), *build_estimate_columns("The cross-validated C-index.")),
)
FEATURES = TableSchema(
    "features",
    "tables/features.tsv",
    "The model's features, or the 100 of largest effect.",
    (
        Column("type", "text", "`region`, `cpg`, `gene` or `pair`."),
        Column("name", "text", "The name of the feature."),
        *mark_optional(*_COORDINATES, Column("n_cpgs", "integer", "The number of CpGs in the feature.")),
        Column("weight", "number", "The coefficient."),
        Column("selection_frequency", "number", "The proportion of folds whose model has an overlapping feature."),
    ),
    ColumnFamily(
        "c_index (<COHORT>, <KIND>)",
        "number",
        "The C-index of the feature alone. Above 0.5, a higher value means more risk.",
        r"c_index \(.*\)",
    ),
)
FEATURE_LEVELS = TableSchema(
    "feature_levels",
    "tables/feature_levels.tsv",
    "The values of those features in each sample.",
    (SAMPLE,),
    ColumnFamily("<FEATURE>", "number", "The value of the feature."),
)
SUBTYPES = TableSchema("subtypes", "tables/subtypes.tsv", "The subtype of each patient.", (SAMPLE, COHORT, _SUBTYPE))
SUBTYPE_SURVIVAL = TableSchema(
    "subtype_survival",
    "tables/subtype_survival.tsv",
    "The log-rank test between subtypes.",
    (*POPULATION, _ENDPOINT, *SAMPLE_SIZE, *build_estimate_columns("The log-rank χ².")),
)
SUBTYPE_CURVES = TableSchema(
    "subtype_curves",
    "tables/subtype_curves.tsv",
    "Survival by subtype.",
    (*POPULATION, _ENDPOINT, Column("group", "text", "The subtype."), *SURVIVAL_STEP),
)
SUBTYPE_OVERLAP = TableSchema(
    "subtype_overlap",
    "tables/subtype_overlap.tsv",
    "The subtypes against the column `steps.subtypes.compare_with`.",
    (Column("known", "text", "The value of that column."), _SUBTYPE, PATIENTS),
)
