"""Scores of the microenvironment from marker genes: MCP-counter, ESTIMATE and the immunophenoscore.

Each takes genes by samples on a log2 scale, indexed by upper-case symbol, and returns samples by measures.
A measure needs the fraction `min_markers` of its genes.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from methprog.errors import InputError, format_items
from methprog.expression.genes import normalise_gene_name
from methprog.io.gmt import GeneSets, read_gene_sets
from methprog.io.sheets import find_header, is_missing, normalise_column_name, read_sheet, unify_spelling

ESTIMATE_SETS = ("stromal", "immune")
ESTIMATE_RANK_POWER = 0.25
# The weights of CP and SC are mostly negative, which their names reflect.
IPS_CLASSES = {
    "MHC": "MHC molecules",
    "CP": "fewer checkpoints",
    "EC": "effector cells",
    "SC": "fewer suppressor cells",
}
IPS_MAX_Z = 3
IPS_MAX_SCORE = 10


class MarkerScores(NamedTuple):
    """`coverage` has measure, markers, found and note. A measure with too few of its markers is NaN."""

    values: pd.DataFrame
    coverage: pd.DataFrame


def read_mcp_markers(path: Path) -> GeneSets:
    """Return the marker genes of each cell population in MCP-counter's genes.txt."""
    cells = read_sheet(path, ["hugo_symbols", "cell_population"], hint="Give MCP-counter's genes.txt.").cells
    if len(invalid_lines := cells.index[cells["cell_population"] == ""]):
        raise InputError(
            f"{path}, line {invalid_lines[0]}: this gene has no cell population. Give one, or remove the row."
        )
    return _group_genes(cells["hugo_symbols"], unify_spelling(cells["cell_population"]))


def read_estimate_sets(path: Path) -> GeneSets:
    """Return ESTIMATE's two signatures, from the authors' GMT or from a table with a column for each."""
    columns = [f"{name}_signature" for name in ESTIMATE_SETS]

    def is_table_header(names: list[str]) -> bool:
        return set(columns) <= set(map(normalise_column_name, names))

    if is_table_header(find_header(path, is_table_header).names):
        cells = read_sheet(path, columns).cells[columns].melt()
        sets = _group_genes(cells["value"], cells["variable"])
    else:
        sets = read_gene_sets(path)
    signatures = {}
    for name in ESTIMATE_SETS:
        matches = [set_name for set_name, genes in sets.items() if name in set_name.casefold() and genes]
        if len(matches) != 1:
            raise InputError(
                f"{path}: it needs one {name} signature, and has {format_items(matches) or 'none'}. "
                "Give ESTIMATE's SI_geneset.gmt."
            )
        signatures[name] = sorted(set(map(normalise_gene_name, sets[matches[0]])))
    return signatures


def read_estimate_genes(path: Path) -> list[str]:
    """Return the symbols in ESTIMATE's common_genes.txt."""
    hint = "Give ESTIMATE's common_genes.txt."
    column_names = ("genesymbol", "gene_symbol", "hgnc_symbol")
    cells = read_sheet(path, column_names[:1], hint=hint, synonyms=[column_names]).cells[column_names[0]]
    symbols = list(cells[~is_missing(cells)].map(normalise_gene_name))
    if not symbols:
        raise InputError(f"{path}: its column GeneSymbol is empty. {hint}")
    return symbols


def read_ips_genes(path: Path) -> pd.DataFrame:
    """Return the gene, name, class and weight of each row of the immunophenoscore's IPS_genes.txt."""
    columns = ["gene", "name", "class", "weight"]
    sheet = read_sheet(path, columns, hint="Give the authors' IPS_genes.txt.")
    genes = sheet.cells.assign(
        weight=sheet.parse_numbers("weight", "remove the row"), name=unify_spelling(sheet.cells["name"])
    )
    genes[["gene", "class"]] = genes[["gene", "class"]].map(normalise_gene_name)
    is_incomplete = sheet.cells[columns].apply(is_missing).any(axis=1)
    if len(invalid_lines := genes.index[is_incomplete | ~genes["class"].isin(list(IPS_CLASSES))]):
        line = invalid_lines[0]
        raise InputError(
            f"{sheet.format_location(line)}: {' '.join(sheet.cells.loc[line, columns])!r} needs a gene, a name, "
            f"one of the classes {', '.join(IPS_CLASSES)}, and a weight. Correct it, or remove the row."
        )
    if genes["class"].nunique() < len(IPS_CLASSES):
        raise InputError(f"{path}: it needs genes of all the classes {', '.join(IPS_CLASSES)}.")
    return genes


def _group_genes(genes: pd.Series, groups: pd.Series) -> GeneSets:
    symbols = genes[~is_missing(genes)].map(normalise_gene_name)
    return {str(name): sorted(set(members)) for name, members in symbols.groupby(groups, sort=False)}


def compute_mcp_counter(expression: pd.DataFrame, markers: GeneSets, min_markers: float) -> MarkerScores:
    """Return the mean `expression` of each cell population's `markers`."""
    values = pd.DataFrame({name: expression.reindex(genes).mean() for name, genes in markers.items()})
    return _mask_low_coverage(values, markers, expression, min_markers)


def compute_estimate_scores(
    expression: pd.DataFrame, sets: GeneSets, common_genes: Collection[str] | None, min_markers: float
) -> MarkerScores:
    """Return the single-sample GSEA score of each of `sets`, and their sum.

    The authors rank only their `common_genes`; without those, the scale differs from the published one.
    """
    if common_genes is not None:
        expression = expression[expression.index.isin(common_genes)].sort_index()
    markers = {f"{name} score": genes for name, genes in sets.items()}
    values = pd.DataFrame(
        {
            measure: expression.apply(_compute_ssgsea_score, genes=genes) if len(expression) else np.nan
            for measure, genes in markers.items()
        },
        expression.columns,
    )
    scores = _mask_low_coverage(values, markers, expression, min_markers)
    return scores._replace(values=scores.values.assign(**{"ESTIMATE score": scores.values.sum(axis=1, skipna=False)}))


def _compute_ssgsea_score(sample: pd.Series, genes: list[str]) -> float:
    ranks = sample.dropna().rank().sort_values(ascending=False, kind="stable")
    is_member = ranks.index.isin(genes)
    if is_member.all() or not is_member.any():
        return np.nan
    steps = np.where(is_member, ranks.to_numpy() ** ESTIMATE_RANK_POWER, 0)
    return np.cumsum(steps / steps.sum() - ~is_member / (~is_member).sum()).sum()


def compute_immunophenoscore(expression: pd.DataFrame, genes: pd.DataFrame, min_markers: float) -> MarkerScores:
    """Standardise each sample of `expression`, average `genes` into weighted factors, and those into four classes."""
    z = ((expression - expression.mean()) / expression.std()).reindex(genes["gene"]).set_axis(genes.index)
    factors = [genes["class"], genes["name"]]
    weighted = z.groupby(factors).mean().mul(genes["weight"].groupby(factors).mean(), axis=0)
    values = weighted.groupby(level=0).mean().T[list(IPS_CLASSES)].rename(columns=IPS_CLASSES).rename_axis(columns=None)
    markers = _group_genes(genes["gene"], genes["class"].map(IPS_CLASSES))
    scores = _mask_low_coverage(values, markers, expression, min_markers)
    total = scores.values.sum(axis=1, skipna=False)
    grade = (total.clip(0, IPS_MAX_Z) * IPS_MAX_SCORE / IPS_MAX_Z).round()
    return scores._replace(values=scores.values.assign(**{"summed z": total, "immunophenoscore": grade}))


def _mask_low_coverage(
    values: pd.DataFrame, markers: Mapping[str, list[str]], expression: pd.DataFrame, min_markers: float
) -> MarkerScores:
    values = values.copy()
    rows = []
    for name, genes in markers.items():
        is_present = expression.reindex(genes).notna()
        values[name] = values[name].where(is_present.mean() >= min_markers)
        note = "" if values[name].notna().any() else f"not estimable: under {min_markers:.0%} of its genes are measured"
        rows.append({"measure": name, "markers": len(genes), "found": is_present.any(axis=1).sum(), "note": note})
    return MarkerScores(values, pd.DataFrame(rows))
