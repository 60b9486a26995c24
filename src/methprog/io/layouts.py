"""The layouts of files of probes or genes: which tool wrote a file, and what each of its columns holds.

Columns are named by `normalise_column_name`. To support another tool, add a row to a table here.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath


@dataclass(frozen=True)
class Layout:
    """A file has this layout if it has every column of `signature`."""

    name: str
    signature: tuple[str, ...]
    roles: Mapping[str, str] = field(default_factory=dict)  # annotation role -> column; "id" names the rows
    values: Mapping[str, str] = field(default_factory=dict)  # scale -> column, default first, in a one-sample file
    strands: tuple[str, ...] = ()  # the counts of the forward and reverse strands
    is_additive: bool = False  # rows of one gene are its parts, not repeated measurements
    first_row: str = ""  # a pattern for the tab-joined first row of a file with no header; `signature` is the header
    scale: str = ""  # of a matrix with a column for each sample


_VALUE = r"(?:[-+]?[\d.,]+(?:e[-+]?\d+)?|na|nan)"
_STRANDS = ("stranded_first", "stranded_second")
_RSEM = {"counts": "expected_count", "linear": "tpm"}

LAYOUTS = (
    Layout(
        "RSEM", ("gene_id", "expected_count", "tpm"), {"id": "gene_id", "length": "length"}, _RSEM, is_additive=True
    ),
    Layout(
        "Salmon",
        ("name", "effectivelength", "numreads", "tpm"),
        {"id": "name", "length": "length"},
        {"counts": "numreads", "linear": "tpm"},
        is_additive=True,
    ),
    Layout(
        "kallisto",
        ("target_id", "est_counts", "tpm"),
        {"id": "target_id", "length": "length"},
        {"counts": "est_counts", "linear": "tpm"},
        is_additive=True,
    ),
    Layout(
        "GDC STAR",
        ("gene_id", "unstranded", *_STRANDS),
        {"id": "gene_id", "gene": "gene_name"},
        {"counts": "unstranded", "linear": "tpm_unstranded"},
        _STRANDS,
    ),
    Layout(
        "StringTie",
        ("gene_id", "coverage", "fpkm", "tpm"),
        {"id": "gene_id", "gene": "gene_name"},
        {"linear": "tpm"},
        is_additive=True,
    ),
    Layout(
        "Cufflinks",
        ("tracking_id", "gene_id", "fpkm", "fpkm_status"),
        {"id": "gene_id", "gene": "gene_short_name"},
        {"linear": "fpkm"},
        is_additive=True,
    ),
    Layout("TCGA RSEM", ("gene_id", "raw_count", "scaled_estimate"), {"id": "gene_id"}, {"counts": "raw_count"}),
    Layout("TCGA normalised RSEM", ("gene_id", "normalized_count"), {"id": "gene_id"}, {"linear": "normalized_count"}),
    Layout("featureCounts", ("geneid", "chr", "start", "end", "strand", "length"), scale="counts"),
    Layout("GEO sample", ("id_ref", "value"), {"id": "id_ref"}, {"auto": "value"}),
    Layout(
        "TCGA beta", ("composite_element_ref", "beta_value"), {"id": "composite_element_ref"}, {"auto": "beta_value"}
    ),
    Layout(
        "STAR",
        ("id", "unstranded", *_STRANDS),
        {"id": "id"},
        {"counts": "unstranded"},
        _STRANDS,
        first_row=r"N_unmapped(\t\d+){3}",
    ),
    # HTSeq with --additional-attr; then HTSeq, and the GDC's files of FPKM or betas
    Layout(
        "HTSeq",
        ("id", "gene", "value"),
        {"id": "id", "gene": "gene"},
        {"counts": "value"},
        first_row=r"ENS\w+\d[\w.]*\t[a-z][^\t]*\t\d+",
    ),
    Layout("two-column", ("id", "value"), {"id": "id"}, {"auto": "value"}, first_row=rf"[^\t]+\t{_VALUE}"),
)

MANIFEST_LAYOUTS = (
    Layout("Illumina", ("ilmnid", "chr", "mapinfo"), {"probe": "ilmnid", "chrom": "chr", "pos": "mapinfo"}),
    Layout("Zhou", ("probe_id", "cpg_chrm", "cpg_beg"), {"probe": "probe_id", "chrom": "cpg_chrm", "start": "cpg_beg"}),
    Layout("Zhou", ("probeid", "cpg_chrm", "cpg_beg"), {"probe": "probeid", "chrom": "cpg_chrm", "start": "cpg_beg"}),
)

# In GEO's platform tables ID is the probe, and Gene ID is Entrez's.
PLATFORM_LAYOUTS = tuple(
    Layout("GEO platform", ("id", symbol, marker), {"id": "id", "gene": symbol})
    for symbol in ("gene_symbol", "symbol", "genesymbol")
    for marker in ("gene_title", "gb_acc", "spot_id")
)

# What a column measures, where each sample has several: `S1.AVG_Beta`, `detP_S1`. The first of VALUE_MEASURES that a
# file has is read, and it is on the scale given here.
DETECTION = "detection"
MEASURES = {
    DETECTION: r"detection|det(?:ection)?[\W_]*p(?:[\W_]*val(?:ue)?s?)?|p[\W_]*val(?:ue)?s?",
    "avg_beta": r"avg[\W_]beta",
    "avg_signal": r"avg[\W_]signal",
    "other": r"signal[\W_](?:a|b|red|grn)|(?:un)?methylated(?:[\W_](?:signal|intensity))?|avg[\W_]nbeads(?:[\W_][ab])?"
    r"|bead[\W_]std(?:err|ev)(?:[\W_][ab])?|narrays|array[\W_]stdev|m(?:in|ax)[\W_]signal|(?:abs[\W_])?call|m[\W_]?values?",
    "beta": r"beta(?:[\W_]?values?)?",
    "counts": r"(?:(?:read|raw|expected)[\W_]?)?counts?",
    "tpm": "tpm",
    "fpkm": "[fr]pkm",
    "signal": "signal|intensity",
}
VALUE_MEASURES = {"avg_beta": "", "beta": "", "avg_signal": "", "counts": "counts", "tpm": "", "fpkm": "", "signal": ""}
GENOMESTUDIO_MEASURES = ("avg_beta", "avg_signal")
_ANY_MEASURE = "|".join(f"(?P<{name}>{pattern})" for name, pattern in MEASURES.items())
_MEASURE_PATTERNS = (
    # R appends a number to a repeated name.
    re.compile(rf"(?:(?P<stem>.*?)[\W_]+)??(?:{_ANY_MEASURE})(?:\W+(?P<number>\d+))?", re.IGNORECASE),
    re.compile(rf"(?:{_ANY_MEASURE})[\W_]+(?P<stem>.+)", re.IGNORECASE),
)

# Columns that describe a row. They are matched with no separators, so `Gene start (bp)` is `genestartbp`.
_ANNOTATION_COLUMN = re.compile(
    r"(gene|transcript|tx|exon|exonic|cds|probe|cpg)?"
    r"(entrez\w*|ncbi\w*|ensembl\w*|hgnc\w*|refseq\w*|ucsc\w*|unigene\w*|uniprot\w*|omim\w*|tax(on|onomy)?id|accession"
    r"|ids?|names?|symbols?|alias|synonyms|title|desc(ription)?|(bio)?type|version|source|index"
    r"|chr(om(osome)?)?(name|36)?|seqnames?|(start|end|stop)(pos(ition)?|bp)?|strand|locus|location|cytoband|tss"
    r"|(genomic)?coordinate(36)?|genomebuild|address[ab]?(id)?|probeid[ab]"
    r"|(eff(ective)?|mean|median)?(len|length|width|size)(bp|kb)?|(percent(age)?)?(gene)?gc(content|percent)?|maf"
    r"|(row|base)?(mean|median|average|sum|total|sd|var|variance)|aveexpr|log2?(fc|foldchange)|foldchange|lfcse|stat"
    r"|padj|adjpval|fdr|qvalue)"
)
_FILE_SUFFIXES = re.compile(
    r"((^|[._-])(gz|txt|tsv|csv|tab|sf|results|[bs]am|cram|genes?|isoforms|quant|abund(ance)?|rsem|salmon|kallisto|star"
    r"|htseq|(feature)?counts?|rna_seq|augmented|fpkm(-uq|_tracking)?|normalized|methylation_array|sesame|level3betas"
    r"|out|sorted|markdup|dedup)|[._-]?(ReadsPerGene\.out|Aligned\.(out|sortedByCoord)))+$",
    re.IGNORECASE,
)


def find_layout(keys: Collection[str], layouts: Iterable[Layout] = LAYOUTS) -> Layout | None:
    """Return the first of `layouts` that fits a header with the column keys `keys`."""
    return next((layout for layout in layouts if not layout.first_row and set(layout.signature) <= set(keys)), None)


def find_headerless_layout(first_row: Iterable[str]) -> Layout | None:
    """Return the layout of a file that has no header and starts with the cells `first_row`."""
    text = "\t".join(first_row)
    return next((layout for layout in LAYOUTS if layout.first_row and re.fullmatch(layout.first_row, text, re.I)), None)


def is_annotation_column(name: str) -> bool:
    """Return whether a column called `name` describes the rows and is not a sample."""
    return _ANNOTATION_COLUMN.fullmatch(re.sub(r"[\W_]+", "", name.casefold())) is not None


def split_measure(name: str) -> tuple[str, str]:
    """Return (sample, key of MEASURES) for the column `name`. Either is empty if the name does not state it."""
    for pattern in _MEASURE_PATTERNS:
        if match := pattern.fullmatch(name):
            stem = match["stem"] or match.groupdict().get("number") or ""
            return stem, next(measure for measure in MEASURES if match[measure])
    return name, ""


def derive_sample_name(path: PurePath) -> str:
    """Return the file's name without the suffixes of tools, or its directory's name if nothing else remains."""
    return _FILE_SUFFIXES.sub("", path.name) or path.parent.name or path.name


def derive_column_sample_name(column: str) -> str:
    """Return the sample name for `column`. featureCounts names each column by the path of its BAM."""
    return derive_sample_name(Path(column)) if column.casefold().endswith((".bam", ".sam", ".cram")) else column
