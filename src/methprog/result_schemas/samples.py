"""The schemas of the tables about samples: their scores, quality and exclusions."""

from methprog.result_schemas.base import Column, ColumnFamily, TableSchema
from methprog.result_schemas.columns import (
    COHORT,
    EVENTS,
    PATIENTS,
    RISK_GROUP,
    SAMPLE,
    build_estimate_columns,
    mark_optional,
)

SCORES = TableSchema(
    "scores",
    "scores.tsv",
    "The score of each analysed sample.",
    (
        SAMPLE,
        COHORT,
        Column("score", "number", "The score under the frozen model."),
        RISK_GROUP,
        Column("oof_score", "number", "The out-of-fold score, relative to the mean in the fold's training samples."),
        Column("fold", "text", "The fold that held out the sample."),
        Column("coverage", "number", "The proportion of the model's CpGs or genes that were measured."),
        Column("oof_z_score", "number", "`oof_score` divided by the SD of the fold's training scores."),
        Column("oof_group", "text", "The risk group by the fold's cutoff."),
    ),
)
EXCLUSIONS = TableSchema(
    "exclusions",
    "exclusions.tsv",
    "Each excluded sample.",
    (
        SAMPLE,
        COHORT,
        Column("step", "text", "`clinical`, `qc`, `training` or `scoring`."),
        Column("reason", "text", "Why the sample was excluded."),
    ),
)
QC = TableSchema(
    "qc",
    "qc.tsv",
    "The quality of each sample. Expression has `scale` and `genes_measured`, and methylation the other optional "
    "columns.",
    (
        SAMPLE,
        COHORT,
        *mark_optional(
            Column("scale", "text", "The scale of the sample's expression matrix."),
            Column("genes_measured", "integer", "The number of genes that were measured."),
            Column("format", "text", "The formats of the sample's files."),
            Column("cpgs_covered", "integer", "The number of CpGs with a measurement."),
            Column("cpgs_depth_5", "integer", "The number of CpGs with a depth of at least 5."),
            Column("cpgs_depth_10", "integer", "The number of CpGs with a depth of at least 10."),
            Column("mean_depth", "number", "The mean depth of the covered CpGs."),
            Column("mean_level", "number", "The methylation level over all CpGs."),
            Column("calls", "integer", "The number of calls in the sample's files."),
            Column("off_cpg", "integer", "The number of calls that are not at a CpG of the reference."),
            Column("off_contig", "integer", "The number of calls on a contig that the reference lacks."),
            Column("other_context", "integer", "The number of calls in a context other than CpG."),
            Column("masked_cpgs", "integer", "The number of CpGs that `mask` removed."),
            Column("conversion_control", "number", "The conversion rate in the unmethylated control."),
            Column("methylated_control", "number", "The methylation level of the methylated control."),
            Column("undetected_fraction", "number", "The proportion of probes that fail detection."),
            Column("inferred_sex", "text", "The sex that the depth of X and Y indicates."),
            Column("fastq_reads", "integer", "The number of reads before trimming."),
            Column("adapter_rate", "number", "The proportion of reads with an adapter."),
            Column("poor_base_rate", "number", "The proportion of bases that were trimmed for low quality."),
            Column("kept_rate", "number", "The proportion of reads that remain after trimming."),
            Column("mapping_rate", "number", "The proportion of reads that are mapped."),
            Column("duplicate_rate", "number", "The proportion of mapped reads that are duplicates."),
            Column("reads_used", "integer", "The number of reads that were counted."),
            Column("median_insert", "number", "The median insert size in bp."),
            Column("conversion_non_cpg", "number", "The conversion rate of cytosines outside CpGs."),
            Column("variant_cpgs", "integer", "The number of CpGs at which the reads show a variant."),
            Column("missing_chromosomes", "text", "The autosomes that the sample lacks."),
        ),
        Column("failure", "text", "Why the sample fails QC, or empty."),
        Column("excluded", "boolean", "Whether the sample is excluded."),
    ),
)
READ_CURVES = TableSchema(
    "read_curves",
    "tables/read_curves.tsv",
    "M-bias and insert sizes of the samples that have reads.",
    (
        SAMPLE,
        Column("curve", "text", "`bias_read1`, `bias_read2` or `inserts`."),
        Column("x", "number", "The sequencing cycle, or the insert size in bp."),
        Column("y", "number", "The methylation level, or the proportion of inserts."),
    ),
)
PATIENT_FLOW = TableSchema(
    "patient_flow",
    "tables/patient_flow.tsv",
    "The number of samples at each stage, by cohort.",
    (
        COHORT,
        Column("listed", "integer", "The number of samples in the inputs."),
        Column("excluded_clinical", "integer", "The number excluded for their clinical data."),
        Column("excluded_qc", "integer", "The number excluded by QC."),
        Column("excluded_scoring", "integer", "The number that have no score."),
        Column("samples", "integer", "The number that are analysed."),
        PATIENTS,
        EVENTS,
        Column("excluded_training", "integer", "The number of analysed samples that are not eligible for training."),
    ),
)
IDENTITY = TableSchema(
    "identity",
    "tables/identity.tsv",
    "Possible sample swaps and duplicates.",
    (
        Column("samples", "text", "The sample, or the pair of samples."),
        Column("finding", "text", "The discrepancy."),
    ),
)
COMPONENTS = TableSchema(
    "components",
    "tables/components.tsv",
    "The principal components of the molecular data.",
    (SAMPLE, COHORT, Column("centre", "text", "The centre.")),
    ColumnFamily("PC<N>", "number", "The sample's score on component N.", r"PC\d+"),
)
COMPONENT_ASSOCIATIONS = TableSchema(
    "component_associations",
    "tables/component_associations.tsv",
    "Each principal component against each possible batch variable.",
    (
        Column("component", "text", "The principal component."),
        Column("variable", "text", "The batch variable."),
        Column("measure", "text", "The measure of association."),
        *build_estimate_columns("The value of `measure`."),
    ),
)
USAGE = TableSchema(
    "usage",
    None,
    "Time and memory by rule.",
    (
        Column("rule", "text", "The Snakemake rule."),
        Column("jobs", "integer", "The number of jobs."),
        Column("seconds", "number", "Their total wall time."),
        Column("longest", "number", "The longest wall time, in seconds."),
        Column("mb", "number", "The largest resident memory, in MB."),
    ),
)
