"""Genes and their parts, from a GTF or from a table of gene spans."""

from pathlib import Path

import numpy as np
import pandas as pd

from methprog.config.biology_types import PromoterConfig
from methprog.errors import InputError
from methprog.expression.genes import ID_COLUMNS, SYMBOL_COLUMNS
from methprog.io.bed import parse_position
from methprog.io.gtf import is_gtf, read_gtf
from methprog.io.sheets import is_missing, normalise_column_name, read_sheet

PROMOTER = "promoter"
BODY = "gene body"
EXON = "exon"
INTRON = "intron"
FIRST_INTRON = "first intron"
UTR5 = "5' UTR"
UTR3 = "3' UTR"
PARTS = (PROMOTER, UTR5, UTR3, EXON, FIRST_INTRON, INTRON, BODY)  # by priority for a region's location
TABLE_COLUMNS = ["chrom", "start", "end", "strand", "gene_name"]
# As BioMart and Bioconductor name them. UCSC's txStart is 0-based, and so is not among them.
SYNONYMS = (
    ("chrom", "chr", "chromosome", "seqnames", "chromosome_name", "chromosome/scaffold_name"),
    ("start", "start_position", "gene_start_(bp)"),
    ("end", "end_position", "gene_end_(bp)"),
    ("gene_type", "gene_biotype", "biotype"),
    SYMBOL_COLUMNS,
    ID_COLUMNS,
)
GENE_KEY_COLUMNS = ["chrom", "strand", "label", "is_coding"]


def read_genes(path: Path, promoter: PromoterConfig, max_rows: int | None = None) -> pd.DataFrame:
    """Return a row for each part of each gene: set (one of PARTS), chrom, start, end, strand, label and is_coding.

    Coordinates are 0-based and half-open. `max_rows` limits how much of a GTF is read.
    """
    rows = _read_gtf_rows(path, max_rows) if is_gtf(path) else _read_span_table(path)
    bodies = _build_bodies(rows)
    exons = rows[rows["feature"] == "exon"].sort_values(["transcript", "start"])
    introns = _build_introns(exons)
    parts = {
        PROMOTER: _build_promoters(bodies, promoter),
        **_build_utrs(exons, rows),
        EXON: exons,
        FIRST_INTRON: introns[introns["is_first"]],
        INTRON: introns,
        BODY: bodies,
    }
    tables = [
        part[[*GENE_KEY_COLUMNS, "start", "end"]].drop_duplicates().assign(set=name) for name, part in parts.items()
    ]
    return pd.concat(tables, ignore_index=True).astype({"start": np.int64, "end": np.int64}).query("start < end")


def _read_gtf_rows(path: Path, max_rows: int | None) -> pd.DataFrame:
    rows = read_gtf(path, max_rows).drop(columns="gene_id")
    # RefSeq gives the copies of a transcript on two chromosomes one id.
    transcript = rows.groupby(["transcript", "chrom", "strand", "label"]).ngroup()
    is_coding = rows.groupby("label")["is_coding"].transform("any")
    return rows.assign(transcript=transcript, is_coding=is_coding)


def _read_span_table(path: Path) -> pd.DataFrame:
    hint = f"Give a GTF, or a table of {', '.join(TABLE_COLUMNS)}."
    sheet = read_sheet(path, TABLE_COLUMNS, hint=hint, synonyms=SYNONYMS)
    cells = sheet.cells.reindex(columns=[*TABLE_COLUMNS, "gene_id", "gene_type"], fill_value="")
    start, end = (cells[edge].map(parse_position).astype(float) for edge in ("start", "end"))
    names = cells["gene_name"].mask(is_missing(cells["gene_name"]), cells["gene_id"])
    strand = cells["strand"].replace({"1": "+", "+1": "+", "-1": "-"})
    is_valid = start.between(1, end) & strand.isin(["+", "-"]) & (cells["chrom"] != "") & (names != "")
    if len(invalid_lines := cells.index[~is_valid]):
        line = invalid_lines[0]
        raise InputError(
            f"{sheet.format_location(line)}: {' '.join(cells.loc[line, TABLE_COLUMNS])!r} is not a gene. "
            "It needs a name, a chrom, a 1-based start and an end in plain digits, and the strand + or -."
        )
    return pd.DataFrame({"chrom": cells["chrom"], "start": start - 1, "end": end, "strand": strand}).assign(
        label=names,
        is_coding=cells["gene_type"].map(normalise_column_name) == "protein_coding",
        feature="gene",
        transcript=0,
    )


def _build_bodies(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each transcript's span, and the span of each gene that has none."""
    spans = (
        rows[rows["feature"] != "gene"].groupby(["transcript", *GENE_KEY_COLUMNS]).agg({"start": "min", "end": "max"})
    )
    spans = spans.reset_index()
    genes = rows[rows["feature"] == "gene"]
    return pd.concat([spans, genes[~genes["label"].isin(spans["label"])]], ignore_index=True)


def _build_promoters(bodies: pd.DataFrame, promoter: PromoterConfig) -> pd.DataFrame:
    start = np.where(bodies["strand"] == "+", bodies["start"] - promoter.upstream, bodies["end"] - promoter.downstream)
    return bodies.assign(start=np.maximum(start, 0), end=start + promoter.upstream + promoter.downstream)


def _build_introns(exons: pd.DataFrame) -> pd.DataFrame:
    next_start = exons.groupby("transcript")["start"].shift(-1)
    introns = exons.assign(start=exons["end"], end=next_start)[next_start > exons["end"]]
    is_leftmost, is_rightmost = (~introns["transcript"].duplicated(keep) for keep in ("first", "last"))
    return introns.assign(is_first=is_leftmost.where(introns["strand"] == "+", is_rightmost))


def _build_utrs(exons: pd.DataFrame, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Derive UTRs from exons and coding sequence, because GENCODE does not label a UTR as 5' or 3'."""
    coding = rows[rows["feature"].isin(["CDS", "stop_codon"])].groupby("transcript")
    coding_start = exons["transcript"].map(coding["start"].min())
    coding_end = exons["transcript"].map(coding["end"].max())
    left = exons.assign(end=np.minimum(exons["end"], coding_start))[exons["start"] < coding_start]
    right = exons.assign(start=np.maximum(exons["start"], coding_end))[exons["end"] > coding_end]
    return {
        name: pd.concat(
            [left[left["strand"] == strand], right[right["strand"] != strand], rows[rows["feature"] == feature]]
        )
        for name, strand, feature in ((UTR5, "+", "five_prime_utr"), (UTR3, "-", "three_prime_utr"))
    }
