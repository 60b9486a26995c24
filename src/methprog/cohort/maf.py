"""Mutation Annotation Format: a row for each variant of each tumour."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.errors import InputError, raise_problems, suggest_choice
from methprog.io.files import open_input
from methprog.io.sheets import MISSING_WORDS, Header, find_header, normalise_column_name, read_lines, split_line

GENE_COLUMN = "hugo_symbol"
SAMPLE_COLUMN = "tumor_sample_barcode"
CLASS_COLUMN = "variant_classification"
REQUIRED_COLUMNS = GENE_COLUMN, SAMPLE_COLUMN, CLASS_COLUMN
OPTIONAL_COLUMNS = "mutation_status", "filter"
# The classes that maftools' read.maf counts.
NON_SILENT = (
    *("Missense_Mutation", "Nonsense_Mutation", "Nonstop_Mutation", "Splice_Site", "Translation_Start_Site"),
    *("Frame_Shift_Del", "Frame_Shift_Ins", "In_Frame_Del", "In_Frame_Ins"),
)
OTHER_CLASSES = (
    *("Silent", "Intron", "IGR", "RNA", "lincRNA", "3'UTR", "5'UTR", "3'Flank", "5'Flank", "Splice_Region"),
    *("Targeted_Region", "De_novo_Start_InFrame", "De_novo_Start_OutOfFrame", "Fusion"),
    *("Start_Codon_SNP", "Start_Codon_Ins", "Start_Codon_Del", "Stop_Codon_Ins", "Stop_Codon_Del"),
)
NOT_SOMATIC = ("germline", "loh", "wildtype", "none", "post-transcriptional modification")
# TCGA's MC3 tags every call of an amplified library, and the GDC accepts MuSE's tiers 1 to 4.
PASSING_FILTERS = MISSING_WORDS | {"pass", "wga", "native_wga_mix", "tier1", "tier2", "tier3", "tier4"}
PROMOTER_CLASS = "5'Flank"
PROMOTER_GENE = "TERT"  # its drivers are in the promoter, which cBioPortal counts too
SEQUENCED = re.compile(r"\W*sequenced_samples:", re.IGNORECASE)  # cBioPortal lists tumours with no variant too
# A gene's state is the maximum over its variants.
WILD_TYPE, UNKNOWN, MUTATED = range(3)


def is_maf(path: Path) -> bool:
    """Return whether the header of the file at `path` has a sample or classification column of MAF."""
    return not {SAMPLE_COLUMN, CLASS_COLUMN}.isdisjoint(map(normalise_column_name, _find_maf_header(path).names))


def read_maf(path: Path) -> dict[str, dict[str, int]]:
    """Return, by tumour, the state (WILD_TYPE, UNKNOWN or MUTATED) of each gene that has a variant in `path`."""
    header = _find_maf_header(path)
    tumours: dict[str, dict[str, int]] = {sample: {} for sample in _iter_sequenced_samples(path, header)}
    for line_number, gene, sample, variant_class, status, filters in _iter_variants(path, header):
        if not _is_passing_filter(filters):
            continue
        if (state := _classify_variant(variant_class, status, _normalise_symbol(gene) == PROMOTER_GENE)) is None:
            raise InputError(
                f"{path}, line {line_number}: {variant_class!r:.60} is not a Variant_Classification of MAF, so it may "
                "or may not be silent. Rename it, or remove its rows. "
                f"{suggest_choice(variant_class, NON_SILENT + OTHER_CLASSES)}"
            )
        genes = tumours.setdefault(sample, {})
        if gene := _normalise_symbol(gene):
            genes[gene] = max(state, genes.get(gene, WILD_TYPE))
    if not any(MUTATED in genes.values() for genes in tumours.values()):
        raise InputError(
            f"{path}: it has no somatic, non-silent variant of a named gene that passes FILTER. Check the file."
        )
    return tumours


def build_mutation_matrix(tumours: dict[str, dict[str, int]], samples: list[str]) -> pd.DataFrame:
    """Return `samples` by every gene in `tumours`, as 1, 0 or NaN."""
    genes = pd.Index(sorted(set().union(*tumours.values())))
    states = np.full((len(samples), len(genes)), WILD_TYPE, np.int8)
    for row, sample in zip(states, samples, strict=True):
        row[genes.get_indexer(pd.Index(list(tumours[sample])))] = list(tumours[sample].values())
    return pd.DataFrame(np.where(states == UNKNOWN, np.nan, states == MUTATED), samples, genes)


def _find_maf_header(path: Path) -> Header:
    return find_header(path, lambda names: len(set(REQUIRED_COLUMNS).intersection(map(normalise_column_name, names))))


def _iter_sequenced_samples(path: Path, header: Header) -> Iterator[str]:
    with open_input(path) as stream:
        for line in islice(read_lines(stream, path), header.line - 1):
            if match := SEQUENCED.match(line):
                yield from re.findall(r'[^\s,;"]+', line[match.end() :])


def _iter_variants(path: Path, header: Header) -> Iterator[tuple[int, str, str, str, str, str]]:
    """Yield (line number, gene, sample, class, status, filters). Concatenated files repeat comments and header."""
    keys = [normalise_column_name(name) for name in header.names]
    raise_problems(
        f"{path}, line {header.line}: a MAF needs one column {name}, and this has {keys.count(name)}. Correct it."
        for name in REQUIRED_COLUMNS
        if keys.count(name) != 1
    )
    column_indices = [keys.index(name) if name in keys else -1 for name in (*REQUIRED_COLUMNS, *OPTIONAL_COLUMNS)]
    width = max(column_indices) + 1
    min_cell_count = max(column_indices[: len(REQUIRED_COLUMNS)]) + 1
    with open_input(path) as stream:
        for line_number, line in islice(enumerate(read_lines(stream, path), 1), header.line, None):
            cells = split_line(line, header.separator, width)
            if not any(cells) or cells[0].startswith("#") or cells == header.names[:width]:
                continue
            gene, sample, variant_class, status, filters = (
                cells[index] if 0 <= index < len(cells) else "" for index in column_indices
            )
            if len(cells) < min_cell_count or not sample:
                raise InputError(
                    f"{path}, line {line_number}: {line.strip()!r:.60} is cut short, or has no Tumor_Sample_Barcode. "
                    "Correct it, or remove the row."
                )
            yield line_number, gene, sample, variant_class, status, filters


@cache
def _is_passing_filter(filters: str) -> bool:
    """VCF separates a call's tags with semicolons, and MC3 with commas."""
    return all(tag.strip() in PASSING_FILTERS for tag in re.split("[;,]", filters.casefold()))


@cache
def _normalise_symbol(gene: str) -> str:
    """Return the upper-case symbol, or "" for MAF's Unknown. Cached so that millions of rows share strings."""
    return "" if gene.casefold() in MISSING_WORDS else gene.upper()


@cache
def _classify_variant(variant_class: str, status: str, is_promoter_gene: bool) -> int | None:
    def normalise_class(name: str) -> str:
        return re.sub(r"[\W_]", "", name.casefold())

    if status.casefold() in NOT_SOMATIC:
        return WILD_TYPE
    if normalise_class(variant_class) in map(normalise_class, NON_SILENT) or (
        is_promoter_gene and normalise_class(variant_class) == normalise_class(PROMOTER_CLASS)
    ):
        return MUTATED
    if normalise_class(variant_class) in map(normalise_class, OTHER_CLASSES):
        return WILD_TYPE
    return UNKNOWN if variant_class.casefold() in MISSING_WORDS else None
