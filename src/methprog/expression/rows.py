"""The rows of an expression file: reading their values, naming their genes, and merging the rows of one gene."""

from functools import cached_property

import numpy as np
import pandas as pd

from methprog.errors import InputError, raise_problems
from methprog.expression.genes import AMBIGUOUS_DATES, TRANSCRIPT_COLUMNS, normalise_gene_name
from methprog.expression.scales import SCALE_DESCRIPTIONS
from methprog.io.matrices import Matrix
from methprog.io.sheets import MISSING_WORDS, normalise_column_name

SUMMARY_ROWS = r"TOTAL|__.*|N_(UNMAPPED|MULTIMAPPING|NOFEATURE|AMBIGUOUS)"  # of a spreadsheet, HTSeq and STAR
OLD_HTSEQ_SUMMARY_ROWS = ("NO_FEATURE", "AMBIGUOUS", "TOO_LOW_AQUAL", "NOT_ALIGNED", "ALIGNMENT_NOT_UNIQUE")
# GENCODE's FASTA names a transcript by its id, its gene's id, two Havana ids, its name and its gene's name.
GENCODE_NAME = r"^ENS[^|]*\|ENS[^|]*\|(?:[^|]*\|){3}([^|]+)\|.*$"
MIN_STRAND_FRACTION = 0.8  # of a stranded library's reads; an unstranded one has half on each strand
MAX_EDGE_COLUMNS = 10  # annotations precede or follow the samples
MIN_INSPECTED_ROWS = 20
MAX_INSPECTED_ROWS = 2000


class GeneIndex:
    """Names the rows of files by an annotation from `read_annotations`, or by their own columns if it is None."""

    def __init__(self, annotation: pd.DataFrame | None) -> None:
        self._annotation = pd.DataFrame({"id": [], "gene": [], "length": []}) if annotation is None else annotation

    @cached_property
    def _by_id(self) -> pd.DataFrame:
        return self._annotation.set_index("id")

    @cached_property
    def _length_by_gene(self) -> pd.Series:
        return self._annotation.groupby("gene")["length"].max()

    def annotate_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return id, gene, length (in the annotation) and is_par_y for each row. A row with no symbol keeps its id."""
        labels = rows["id" if "id" in rows else "gene"]
        ids = labels.map(normalise_gene_name)
        genes = (rows["gene"] if "gene" in rows else labels.str.replace(GENCODE_NAME, r"\1", regex=True)).map(
            normalise_gene_name
        )
        genes = genes.mask(genes.str.lower().isin(MISSING_WORDS), ids if "id" in rows else "")
        lengths = pd.Series(np.nan, rows.index)
        if len(self._annotation):
            matches = self._by_id.reindex(ids).set_axis(rows.index)
            genes = matches["gene"].fillna(genes)
            lengths = matches["length"].fillna(genes.map(self._length_by_gene))
        is_par_y = labels.str.contains("_PAR_Y", regex=False)
        return pd.DataFrame({"id": ids, "gene": genes.astype(str), "length": lengths, "is_par_y": is_par_y})


def read_gene_rows(matrix: Matrix, scale: str, gene_index: GeneIndex) -> tuple[pd.DataFrame, np.ndarray, str]:
    """Return the rows' annotations, their values (rows by samples), and `scale` or, for "auto", the file's.

    The annotations are gene, length (NaN if unknown), is_par_y, and is_part: whether the row adds to its gene's others.
    """
    indices, scale = _select_value_columns(matrix, scale)
    blocks = list(matrix.read_columns(indices))
    if not sum(len(rows) for rows, _ in blocks):
        raise InputError(f"{matrix.path}: there are no rows below the header.")
    cells = pd.concat([rows for rows, _ in blocks], ignore_index=True)
    rows = gene_index.annotate_rows(cells)
    is_additive = bool(matrix.layout and matrix.layout.is_additive)
    if "length" in cells:
        file_lengths = pd.to_numeric(cells["length"], errors="coerce")
        # A quantifier's length of a gene depends on the sample's isoforms, so the annotation's is preferred.
        rows["length"] = rows["length"].fillna(file_lengths) if is_additive else file_lengths.fillna(rows["length"])
    rows["length"] = rows["length"].where(rows["length"] > 0).astype(float)
    has_transcripts = (
        "id" in cells and normalise_column_name(matrix.header.names[matrix.annotations["id"]]) in TRANSCRIPT_COLUMNS
    )
    rows["is_part"] = rows["id"].str.match(r"ENS[A-Z]*T\d") | (is_additive or has_transcripts)
    is_gene = ~(
        rows["gene"].str.fullmatch(SUMMARY_ROWS) | rows["gene"].isin([*AMBIGUOUS_DATES, *OLD_HTSEQ_SUMMARY_ROWS, ""])
    )
    if scale == "auto" and rows["id"].isin(["__NO_FEATURE", "NO_FEATURE"]).any() and len(matrix.samples) == 1:
        scale = "counts" if all((values % 1 == 0).all() for _, values in blocks) else scale
    values = np.vstack([values for _, values in blocks])[is_gene.to_numpy()]
    rows = rows[is_gene].reset_index(drop=True)
    del blocks
    if len(indices) > len(matrix.samples):
        values = _select_strand(values)
    samples = list(matrix.samples)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{matrix.path}: {rows['gene'].iloc[row]} is infinite in {samples[column]!r}. Add 1 before taking logs."
        )
    raise_problems(
        f"{matrix.path}: column {name!r} is unlike the samples in both its name and its values, so it may describe the "
        "genes. Remove it or, if it is a sample, name it as the others are named."
        for name in _find_annotation_columns(samples, values)
    )
    return rows, values, scale


def _select_value_columns(matrix: Matrix, scale: str) -> tuple[list[int], str]:
    """A quantifier's file has a column for each of several scales. Strand-specific counts follow unstranded ones."""
    layout = matrix.layout
    if scale == "auto" and matrix.scale:
        scale = matrix.scale
    if not layout or not layout.values or "auto" in layout.values:
        return list(matrix.samples.values()), scale
    if matrix.find_column(layout.values.get(scale, "\0")) is None:
        raise InputError(
            f"{matrix.path}: this {layout.name} file holds {SCALE_DESCRIPTIONS[matrix.scale]}, not "
            f"{SCALE_DESCRIPTIONS[scale]}. Leave its scale as auto."
        )
    keys = (layout.values[scale], *(layout.strands if scale == "counts" else ()))
    return [index for index in map(matrix.find_column, keys) if index is not None], scale


def _select_strand(counts: np.ndarray) -> np.ndarray:
    """Return the one column of `counts` (genes by unstranded, forward, reverse) that fits the library's protocol."""
    totals = np.nansum(counts[:, 1:], axis=0)
    is_stranded = totals.max() > MIN_STRAND_FRACTION * totals.sum()
    return counts[:, [1 + totals.argmax() if is_stranded else 0]]


def _find_annotation_columns(names: list[str], values: np.ndarray) -> list[str]:
    """Return the columns of `values` (rows by `names`) that are unlike the others in both name and values."""
    prefixes = pd.Series([name[:2].casefold() for name in names])
    has_digit = pd.Series(names).str.contains(r"\d")
    is_suspect = (~has_digit | (~prefixes.duplicated(keep=False) & ~prefixes.str.match(r"\d"))).to_numpy()
    if not is_suspect.any() or len(names) < 2 or len(values) < 5:
        return []
    table = pd.DataFrame(values[:: len(values) // MAX_INSPECTED_ROWS + 1])
    is_empty = (table.fillna(0) == 0).all().to_numpy()
    is_at_edge = np.minimum(np.arange(len(names)), np.arange(len(names))[::-1]) < MAX_EDGE_COLUMNS
    is_candidate = is_suspect & is_at_edge & ~is_empty & ((table == 0).mean() < 0.1).to_numpy()
    is_integer = (table.fillna(0) % 1 == 0).all().to_numpy()
    # Where no name follows a pattern, most columns are still samples.
    is_peer = ~is_empty & (~is_suspect if (~is_suspect).any() else True)
    if not is_peer.any():
        return []
    is_outlier = is_integer & (is_integer[is_peer].mean() <= 0.5)
    if len(table) >= MIN_INSPECTED_ROWS and len(names) > 2:
        peers = table.loc[:, is_peer].iloc[:, :50]
        ranks = peers.median(axis=1).rank()
        pooled = np.sort(peers.stack().dropna().to_numpy())
        typical_correlation = peers.rank().corrwith(ranks).median() if ranks.nunique() > 1 else 0
        for index in np.flatnonzero(is_candidate):
            column = table[index].dropna()
            distance = _compute_ks_distance(np.sort(column.to_numpy()), pooled)
            correlation = column.rank().corr(ranks) if min(column.nunique(), ranks.nunique()) > 1 else 0
            if typical_correlation > 0.6:
                is_outlier[index] |= distance > 0.25 and correlation < 0.7 * typical_correlation
            else:  # centred values, in which samples are not correlated either
                is_outlier[index] |= distance > 0.75
    return [names[index] for index in np.flatnonzero(is_candidate & is_outlier)]


def _compute_ks_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Return the Kolmogorov-Smirnov distance of two sorted samples. Importing scipy.stats would slow `predict`."""
    points = np.concatenate([first, second])
    first_cdf, second_cdf = (np.searchsorted(sample, points, "right") / len(sample) for sample in (first, second))
    return float(np.abs(first_cdf - second_cdf).max())


def merge_gene_rows(rows: pd.DataFrame, values: np.ndarray, scale: str) -> pd.DataFrame:
    """Return genes by samples: counts, or else log2 values.

    Counts are added, and so are transcripts and a gene's copy on chromosome Y. Other rows are averaged as logs.
    """
    table = pd.DataFrame(values, rows["gene"].to_numpy())
    if scale == "counts":
        return table.groupby(level=0).sum(min_count=1)
    is_par_y = rows["is_par_y"].to_numpy()
    has_offset = scale != "linear" and not (values < 0).any()  # log2(x + 1)
    if scale == "linear" or (has_offset and rows["is_part"].any()):
        is_part = (rows["is_part"] | rows["gene"].isin(rows["gene"][is_par_y])).to_numpy()
        linear = table if scale == "linear" else 2**table - 1
        parts = [linear[~is_part], linear[is_part].groupby(level=0).sum(min_count=1)]
        table = np.log2((pd.concat(parts) if is_part.any() else linear) + 1)
    elif is_par_y.any():
        table = table[~is_par_y]
    is_repeated = table.index.duplicated(keep=False)
    repeats = table[is_repeated]
    means = repeats.groupby(level=0).mean()
    if scale == "linear" or has_offset:  # a zero beside a positive value is a copy of the gene that got no reads
        means = repeats.where(repeats > 0).groupby(level=0).mean().fillna(means)
    return pd.concat([table[~is_repeated], means]).sort_index()


def compute_gene_lengths(rows: pd.DataFrame, counts: np.ndarray) -> pd.Series:
    """Return each gene's length in bases: that of its longest row, or its transcripts' mean weighted by abundance."""
    lengths = rows.groupby("gene")["length"].max()
    if rows["is_part"].any() and rows["gene"].duplicated().any():
        reads = pd.Series(np.nansum(counts, axis=1)).where(rows["length"].notna())
        totals = pd.DataFrame({"reads": reads, "abundance": reads / rows["length"]}).groupby(rows["gene"]).sum()
        lengths = (totals["reads"] / totals["abundance"]).where(totals["reads"] > 0).fillna(lengths)
    return lengths
