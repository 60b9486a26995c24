"""The schemas of the tables of the biology sections."""

from methprog.result_schemas.base import Column, ColumnFamily, TableSchema
from methprog.result_schemas.columns import COHORT, NOTE, P_VALUE, PATIENTS, SAMPLE, mark_optional

INTERVAL = (
    Column("chrom", "text", "The chromosome."),
    Column("start", "integer", "The start, 0-based."),
    Column("end", "integer", "The end, exclusive."),
)
MODEL_REGION = (
    Column("name", "text", "The region's name in the model."),
    *INTERVAL,
    Column("weight", "number", "Its coefficient. For pairs, the sum over its pairs, negated where it is the second."),
)
# The gene columns need `references.genes`, and the track columns `references.tracks`.
REGION_ANNOTATION = mark_optional(
    Column("genes", "text", "The genes whose promoter or body the region overlaps, coding genes first."),
    Column("location", "text", "The gene part of highest priority that it overlaps, or `intergenic`."),
    Column("parts", "text", "Every gene part that it overlaps."),
    Column("tracks", "text", "The tracks that it overlaps."),
    Column("track_labels", "text", "The labels of the track intervals that it overlaps."),
    Column("nearest_gene", "text", "The gene of the nearest transcription start site on its chromosome."),
    Column("tss_distance", "number", "The distance to that site, in bases."),
)
Q_VALUE = Column("q_value", "number", "The false discovery rate, where a valid test exists.")
REGIONS = Column("regions", "text", "The set of regions, or the list of genes, that is tested.")
OVERLAP_TEST = (
    Column("observed", "integer", "The number of regions, or for a gene set the number of genes, that are hits."),
    Column("expected", "number", "That number in the background."),
    Column("fold", "number", "Observed over expected."),
    P_VALUE,
    Q_VALUE,
)
PERMUTATION_FOLD = Column("permutation_fold", "number", "The fold of the hits of permuted outcomes.")
METHOD = Column("method", "text", "The method, or `gene` or `burden`.")
MEASURE = Column("measure", "text", "The cell type, score or gene.")
MEASUREMENT = (SAMPLE, METHOD, MEASURE, Column("value", "number", "The value, on the method's scale."))
LOCUS = Column("locus", "text", "The name of the model's region.")

ENRICHMENT = TableSchema(
    "enrichment",
    "enrichment.tsv",
    "Enrichment of the screen's hits, or of lists of genes, in genomic features and gene sets.",
    (
        REGIONS,
        Column("kind", "text", "`feature` or `gene set`."),
        Column("collection", "text", "`genes`, `tracks`, or the name of a collection of gene sets."),
        Column("set", "text", "The gene part, track or gene set."),
        Column("size", "integer", "The number of regions or, for a gene set, of its genes in the data."),
        *OVERLAP_TEST,
        Column("genes", "text", "The genes of a set that are hits."),
        PERMUTATION_FOLD,
    ),
)
DMR_ENRICHMENT = TableSchema(
    "dmr_enrichment",
    "biology/dmr_enrichment.tsv",
    "Enrichment of DMRs in genomic features and gene sets. It is descriptive, with no p-values.",
    ENRICHMENT.columns,
)
MOTIFS = TableSchema(
    "motifs",
    "biology/motifs.tsv",
    "Enrichment of transcription-factor motifs in each set of regions.",
    (
        REGIONS,
        Column("motif", "text", "The motif's id."),
        Column("factor", "text", "Its transcription factor."),
        Column("consensus", "text", "Its consensus sequence, with n where no base has a majority."),
        Column("size", "integer", "The number of regions that were scanned."),
        *OVERLAP_TEST,
        PERMUTATION_FOLD,
    ),
)
GSEA = TableSchema(
    "gsea",
    "biology/gsea.tsv",
    "Gene set enrichment analysis between the risk groups, in each cohort.",
    (
        COHORT,
        Column("collection", "text", "The name of the collection of gene sets."),
        Column("set", "text", "The gene set."),
        Column("size", "integer", "The number of its genes in the data."),
        Column("es", "number", "The enrichment score, positive if expression is higher in the high-risk group."),
        Column("nes", "number", "The normalised enrichment score."),
        P_VALUE,
        Q_VALUE,
        Column("leading_genes", "text", "The leading-edge genes."),
    ),
)
DMRS = TableSchema(
    "dmrs",
    "biology/dmrs.tsv",
    "Differentially methylated regions between the risk groups, strongest first.",
    (
        *INTERVAL,
        Column("n_cpgs", "integer", "The number of its CpGs that pass `biology.dmrs.cpg_p`."),
        Column("z", "number", "The region's score statistic."),
        Column("difference", "number", "The level of high risk minus that of low risk, within cohort and centre."),
        P_VALUE,
        Q_VALUE,
        Column("family_p_value", "number", "The genome-wide p-value, where a valid test exists."),
        Column("level_high", "number", "The mean level in the high-risk group."),
        Column("level_low", "number", "The mean level in the low-risk group."),
        Column("in_model", "boolean", "Whether it overlaps a region of the model."),
        *REGION_ANNOTATION,
    ),
)
MODEL_REGIONS = TableSchema(
    "model_regions",
    "biology/model_regions.tsv",
    "The model's regions and their annotation, from the largest absolute coefficient down.",
    (*MODEL_REGION, *REGION_ANNOTATION),
)
CELL_FRACTIONS = TableSchema(
    "cell_fractions",
    "biology/cell_fractions.tsv",
    "Each sample's fractions of the cell types in `references.cell_signature`.",
    (
        SAMPLE,
        Column("markers", "integer", "The number of the signature's markers that the sample has."),
        Column("correlation", "number", "Pearson's correlation between the fitted mixture and the sample."),
        Column("rmse", "number", "The root mean squared error of the fitted mixture."),
        Column("note", "text", "Why the sample has no estimate, or is excluded from the associations; or empty."),
        Column("p_value", "number", "The p-value of the fit."),
    ),
    ColumnFamily("CELL_TYPE", "number", "The fraction of one cell type of the signature."),
)
IMMUNE_SCORES = TableSchema(
    "immune_scores",
    "biology/immune_scores.tsv",
    "Each sample's cell fractions, marker scores, selected genes and mutation burden.",
    MEASUREMENT,
)
IMMUNE_ASSOCIATIONS = TableSchema(
    "immune_associations",
    "biology/immune_associations.tsv",
    "Associations of those measures with the score and with other variables.",
    (
        METHOD,
        Column("cohort", "text", "The cohort, or `all patients`."),
        MEASURE,
        Column("variable", "text", "The score, risk group, subtype, mutation or mutation burden."),
        Column("statistic", "text", "`Spearman correlation` or `share of rank variance`."),
        PATIENTS,
        Column("estimate", "number", "The value of the statistic."),
        Column("medians", "text", "Within one cohort, the measure's median in each group."),
        P_VALUE,
        NOTE,
        Q_VALUE,
    ),
)
MARKER_COVERAGE = TableSchema(
    "marker_coverage",
    "biology/marker_coverage.tsv",
    "How many of each score's marker genes each cohort has.",
    (
        MEASURE,
        Column("markers", "integer", "The number of its marker genes."),
        Column("found", "integer", "The number of those that are measured."),
        NOTE,
        COHORT,
        METHOD,
    ),
)
BIOLOGY_NOTES = TableSchema(
    "biology_notes",
    "biology/biology_notes.tsv",
    "Notes on the biology sections, such as why an analysis is not estimable.",
    (
        Column("section", "text", "The section of the report."),
        Column("subject", "text", "The analysis that the note concerns."),
        Column("note", "text", "The note."),
    ),
)
IMMUNE_VALUES = TableSchema(
    "immune_values",
    None,
    "The rows of `immune_scores` for patients with a risk group.",
    (*MEASUREMENT, COHORT, Column("high", "boolean", "Whether the patient is in the high-risk group.")),
)
LOCI = TableSchema(
    "loci",
    None,
    "The model's regions that get a locus plot.",
    (
        *MODEL_REGION,
        Column("window_start", "integer", "The start of the plotted window, 0-based."),
        Column("window_end", "integer", "Its end, exclusive."),
    ),
)
LOCUS_LEVELS = TableSchema(
    "locus_levels",
    None,
    "Each risk group's mean level at each CpG of a locus plot.",
    (
        LOCUS,
        Column("position", "integer", "The position of the cytosine, 0-based."),
        Column("high", "number", "The mean level in the high-risk group."),
        Column("low", "number", "The mean level in the low-risk group."),
    ),
)
LOCUS_FEATURES = TableSchema(
    "locus_features",
    None,
    "The gene parts and track intervals in each locus plot.",
    (
        Column("collection", "text", "`genes` or `tracks`."),
        Column("set", "text", "The type of gene part, or the track."),
        *INTERVAL,
        Column("label", "text", "The gene, or the interval's label."),
        Column("strand", "text", "The gene's strand; empty for a track."),
        Column("is_coding", "boolean", "Whether the gene is protein-coding."),
        LOCUS,
    ),
)
