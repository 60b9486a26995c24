"""Gene names: normalisation, gene lists, and the ids and lengths in a GTF or annotation table."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from methprog.errors import InputError, raise_problems, suggest_choice
from methprog.io.files import open_input
from methprog.io.gmt import read_gene_sets
from methprog.io.gtf import OUTLINE, is_gtf, read_gtf
from methprog.io.layouts import PLATFORM_LAYOUTS
from methprog.io.matrices import read_layout_table
from methprog.io.previews import read_preview
from methprog.io.sheets import MISSING_WORDS, find_header, is_missing, normalise_column_name, read_lines, read_sheet

if TYPE_CHECKING:  # `predict` must not import pydantic
    from methprog.config.clinical_types import GeneListFile

SYMBOL_COLUMNS = ("gene_name", "gene_symbol", "symbol", "hugo_symbol", "hgnc_symbol", "external_gene_name", "gene")
TRANSCRIPT_COLUMNS = ("transcript_id", "ensembl_transcript_id", "transcript_stable_id", "tx", "txname", "target_id")
ID_COLUMNS = (
    "gene_id",
    "geneid",
    "ensembl",
    "ensembl_id",
    "ensembl_gene_id",
    "gene_stable_id",
    "probe",
    "probe_id",
    "probe_set_id",
    "id_ref",
    "id",
    "entrez_gene_id",
    *TRANSCRIPT_COLUMNS,
)
LENGTH_COLUMNS = ("eff_length", "effective_length", "length", "gene_length")
ENSEMBL_VERSION = re.compile(r"^(ENS[A-Z]*[GT]\d+)(\.\d+)?(?:[_|].*)?$")  # also _PAR_Y, or a name that a tool appended
ENSEMBL_ID = r"ENS[A-Z]*[GT]\d+"
# TCGA writes TP53|7157, and ?|100130426.
SYMBOL_WITH_ID = re.compile(rf"^([^|]*[^|\d][^|]*)\|(\d+|{ENSEMBL_ID}[\d.]*)$")
# Spreadsheets turn some symbols into dates. 1-Mar and 2-Mar each stand for two genes, and stay as they are.
DATE = re.compile(r"^0?(\d{1,2})-(SEP|MAR|DEC)$")
DATED_FAMILIES = {"SEP": "SEPT", "MAR": "MARCH", "DEC": "DEC"}
AMBIGUOUS_DATES = ("1-MAR", "2-MAR")
MIN_TYPICAL_LENGTH = 50


@lru_cache(maxsize=2**19)  # a cohort of per-sample files repeats every name
def normalise_gene_name(name: str) -> str:
    """Return `name` in upper case, without an Ensembl version or appended id, and with date conversion undone."""
    key = ENSEMBL_VERSION.sub(r"\1", name.strip().upper())
    if compound := SYMBOL_WITH_ID.match(key):
        key = compound[2] if compound[1] == "?" else compound[1]
    if (date := DATE.match(key)) and key.lstrip("0") not in AMBIGUOUS_DATES:
        return DATED_FAMILIES[date[2]] + date[1]
    return key


def read_gene_list(
    source: "str | Sequence[str] | GeneListFile", project_directory: Path, symbols: Mapping[str, str] | None = None
) -> list[str]:
    """Return the sorted, normalised genes of `source`, with ids translated by `symbols`.

    `source` is a list of genes, a file with one gene a line or a column of genes, or sets of a GMT file.
    """
    if isinstance(source, str):
        names = _read_gene_file(project_directory / source, [])
    elif isinstance(source, Sequence):
        names = list(source)
    else:
        names = _read_gene_file(project_directory / source.path, source.sets)
    symbols = symbols or {}
    return sorted({symbols.get(key, key) for key in map(normalise_gene_name, names)})


def _read_gene_file(path: Path, set_names: Sequence[str]) -> list[str]:
    cells = _iter_gmt_genes(path, set_names) if ".gmt" in path.name.lower() else _read_gene_column(path)
    names = [cell for cell in cells if cell.casefold() not in MISSING_WORDS]
    if not names:
        raise InputError(f"{path}: this lists no gene.")
    return names


def _read_gene_column(path: Path) -> list[str]:
    """Read the gene column, or else the first column. A cell that contains a space is a title."""
    header = find_header(
        path, lambda names: (_find_column(names, SYMBOL_COLUMNS + ID_COLUMNS) is not None) + 0.5 * (len(names) > 1)
    )
    if header.names[0].startswith(("!", "^")):  # GEO's preamble is longer than that search
        header = read_preview(path).header
    name = _find_column(header.names, SYMBOL_COLUMNS + ID_COLUMNS)
    column_index = list(map(normalise_column_name, header.names)).index(name) if name else 0
    skipped_line_count = header.line if name else 0
    with open_input(path) as stream:
        rows = csv.reader(islice(read_lines(stream, path), skipped_line_count, None), delimiter=header.separator)
        cells = [row[column_index].strip() for row in rows if len(row) > column_index]
    return [cell for cell in cells if " " not in cell and not cell.startswith("!")]


def _iter_gmt_genes(path: Path, set_names: Sequence[str]) -> Iterator[str]:
    sets = read_gene_sets(path)
    raise_problems(
        f"{path}: there is no set {name!r}. {suggest_choice(name, sets)}" for name in set_names if name not in sets
    )
    return (gene for name in set_names or sets for gene in sets[name])


def map_ids_to_symbols(annotation: pd.DataFrame | None) -> dict[str, str]:
    """Return the symbol of each id in `annotation` that is not itself the symbol."""
    return {} if annotation is None else annotation.query("id != gene").set_index("id")["gene"].to_dict()


def read_annotations(paths: Sequence[Path]) -> pd.DataFrame | None:
    """Return id, gene and length (in bases; NaN if absent) from `paths`, or None if there are no paths.

    In a GTF, the length is that of the gene's merged exons.
    """
    return pd.concat(map(_read_annotation, paths)).groupby("id", as_index=False).first() if paths else None


def _read_annotation(path: Path) -> pd.DataFrame:
    if is_gtf(path):
        return _read_gtf(path)
    if (platform := read_layout_table(path, PLATFORM_LAYOUTS)) is not None:
        return _drop_ambiguous_ids(platform.map(normalise_gene_name).assign(length=np.nan))
    hint = "An annotation is a GTF, or a table with a column gene and one of id or length."
    symbol_column = SYMBOL_COLUMNS[0]
    id_column = ID_COLUMNS[0]
    length_column = LENGTH_COLUMNS[0]
    sheet = read_sheet(path, [symbol_column], hint=hint, synonyms=(SYMBOL_COLUMNS, ID_COLUMNS, LENGTH_COLUMNS))
    cells = sheet.cells.filter([symbol_column, id_column, length_column])
    if cells.shape[1] == 1 or is_missing(cells[symbol_column]).all():
        raise InputError(f"{path}: it gives no gene an id or a length. {hint}")
    table = pd.DataFrame({"id": cells.get(id_column, cells[symbol_column]), "gene": cells[symbol_column]}).map(
        normalise_gene_name
    )
    table["length"] = sheet.parse_numbers(length_column, "remove the row") if length_column in cells else np.nan
    if table["length"].median() < MIN_TYPICAL_LENGTH:
        raise InputError(f"{path}: the median length is {table['length'].median():g}. Give it in bases, as 2500.")
    for column in sheet.cells.filter(ID_COLUMNS[1:]):  # Ensembl ids cannot be mistaken for those of another column
        ids = sheet.cells[column].map(normalise_gene_name)
        table = pd.concat([table, table.iloc[: len(ids)].assign(id=ids)[ids.str.fullmatch(ENSEMBL_ID)]])
    return _drop_ambiguous_ids(table)


def _drop_ambiguous_ids(table: pd.DataFrame) -> pd.DataFrame:
    table = table[~is_missing(table["gene"])].drop_duplicates(["id", "gene"])
    return table.drop_duplicates("id", keep=False)  # a probe for two genes measures neither


def _read_gtf(path: Path) -> pd.DataFrame:
    parts = read_gtf(path, features=OUTLINE)
    labels = parts[["gene_id", "label"]].drop_duplicates()
    symbols = labels["label"].where(labels["label"] != labels["gene_id"]).groupby(labels["gene_id"], sort=False).last()
    # UCSC gives a gene's copies on alternative contigs one id.
    exons = parts[parts["feature"] == "exon"].sort_values("start")
    copy_indices = exons.groupby(["gene_id", "chrom"]).ngroup()
    previous_end = exons["end"].groupby(copy_indices).cummax().groupby(copy_indices).shift(fill_value=0)
    added_bases = (exons["end"] - np.maximum(exons["start"], previous_end)).clip(lower=0)
    lengths = added_bases.groupby(copy_indices).transform("sum").groupby(exons["gene_id"]).max()
    table = pd.DataFrame({"id": symbols.index, "gene": symbols.fillna(symbols.index.to_series())}).map(
        normalise_gene_name
    )
    table = table.assign(length=lengths.astype(float))
    transcripts = parts.loc[parts["transcript"] != parts["label"], ["transcript", "gene_id"]].drop_duplicates()
    by_transcript = table.loc[transcripts["gene_id"]].assign(
        id=transcripts["transcript"].map(normalise_gene_name).to_numpy()
    )
    return pd.concat([table, by_transcript]).drop_duplicates("id").reset_index(drop=True)


def _find_column(names: Sequence[str], aliases: Sequence[str]) -> str | None:
    keys = set(map(normalise_column_name, names))
    return next((alias for alias in aliases if alias in keys), None)
