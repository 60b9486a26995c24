"""Gene sets in expression data: over-representation, and GSEA between the risk groups."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats

from methprog.config.biology_types import GeneSetsConfig
from methprog.errors import NotEstimableError
from methprog.explain.enrichment import GENE_SET
from methprog.explain.gene_sets import select_comparable_genes, select_testable_sets
from methprog.explain.null_regions import HitGenes
from methprog.explain.permutation_test import apply_permutation_test
from methprog.explain.significance import add_q_values
from methprog.io.gmt import GeneSets
from methprog.methylation.permutation_hits import select_strongest_indices
from methprog.survival.pair_screen import PairScreen, TrainingSet, rank_keys

PROGNOSTIC_GENE_FRACTION = 0.1
MAX_PROGNOSTIC_GENES = 200
MIN_GROUP_SIZE = 7  # GSEA's recommended minimum for phenotype permutation


def compute_over_representation(
    genes: Collection[str], universe: Collection[str], sets: GeneSets, config: GeneSetsConfig
) -> pd.DataFrame:
    """Apply the hypergeometric test to `genes` in each of `sets`. `universe` has all candidate genes.

    It treats genes as independent, so its p-values are only lower bounds.
    """
    universe = select_comparable_genes(sets, pd.Index(sorted(set(universe))))
    testable_sets = select_testable_sets(sets, universe, config)
    selected_genes = set(genes) & set(universe)
    if not selected_genes:
        raise NotEstimableError("none of the chosen genes is in the collection")
    overlaps = [sorted(selected_genes.intersection(members)) for members in testable_sets.values()]
    sizes = np.array(list(map(len, testable_sets.values())))
    observed = np.array(list(map(len, overlaps)))
    expected = sizes * len(selected_genes) / len(universe)
    table = pd.DataFrame(
        {
            "set": list(testable_sets),
            "size": sizes,
            "observed": observed,
            "expected": expected,
            "kind": GENE_SET,
            "fold": observed / expected,
            "p_value": stats.hypergeom.sf(observed - 1, len(universe), sizes, len(selected_genes)),
            "genes": list(map("; ".join, overlaps)),
        }
    )
    return add_q_values(table.sort_values("p_value", kind="stable"))


def list_prognostic_genes(values: pd.DataFrame, fits: Sequence[TrainingSet]) -> list[pd.Index]:
    """Return, for each of `fits`, the genes of `values` (samples by genes) whose C-index is farthest from 0.5."""
    c_index = PairScreen(fits, len(values))(rank_keys(values.to_numpy())).c_index
    gene_count = min(int(np.ceil(PROGNOSTIC_GENE_FRACTION * values.shape[1])), MAX_PROGNOSTIC_GENES)
    return [values.columns[select_strongest_indices(row, gene_count)] for row in np.nan_to_num(c_index, nan=0.5)]


def assess_over_representation(
    gene_lists: Sequence[pd.Index], universe: pd.Index, sets: GeneSets, config: GeneSetsConfig
) -> pd.DataFrame:
    """Test `gene_lists[0]`, of the observed outcome, against the other lists, of permuted outcomes."""
    table = compute_over_representation(gene_lists[0], universe, sets, config)
    universe = select_comparable_genes(sets, universe)
    members = [universe.get_indexer(genes) for genes in select_testable_sets(sets, universe, config).values()]
    is_hit = np.array([universe.isin(genes) for genes in gene_lists], float)
    hit_genes = HitGenes(sparse.csr_array(is_hit), sparse.csr_array(np.ones_like(is_hit)))
    counts = hit_genes.count_in_sets(np.arange(len(universe)), members)
    return apply_permutation_test(table, counts, two_sided=False)


def run_gsea_test(
    expression: pd.DataFrame, is_high: pd.Series, sets: GeneSets, config: GeneSetsConfig, seed: int, threads: int = 1
) -> pd.DataFrame:
    """Run GSEA on `expression` (genes by samples, log2) between the groups `is_high`, indexed by sample.

    It permutes patients, not genes: the genes of a pathway are correlated, which would make noise significant.
    """
    import gseapy

    if min(is_high.sum(), (~is_high).sum()) < MIN_GROUP_SIZE:
        raise NotEstimableError(f"a risk group has under {MIN_GROUP_SIZE} patients")
    complete = expression[is_high.sort_values(ascending=False, kind="stable").index].dropna()
    complete = complete[complete.nunique(axis=1) > 1]
    testable_sets = select_testable_sets(sets, complete.index, config)
    results = gseapy.gsea(
        complete,
        {str(index): genes for index, genes in enumerate(testable_sets.values())},  # gseapy parses some set names
        np.where(is_high[complete.columns], "high", "low").tolist(),  # the first label is the positive class
        min_size=1,
        max_size=len(complete),
        permutation_num=config.permutations,
        method="t_test",
        threads=threads,
        no_plot=True,
        seed=seed,
    ).res2d.infer_objects()
    set_names = list(testable_sets)
    min_p_value = 1 / config.permutations  # gseapy gives 0 where no permutation is as extreme
    # GSEA's q-value alone allows a discovery in far more than 5% of null tables. Its FWER is for one sign of NES.
    global_p_value = min(2 * (results["FWER p-val"].min() + min_p_value), 1)
    table = pd.DataFrame(
        {"set": [set_names[int(index)] for index in results["Term"]], "es": results["ES"], "nes": results["NES"]}
    )
    return table.assign(
        size=[len(testable_sets[name]) for name in table["set"]],
        p_value=results["NOM p-val"].clip(lower=min_p_value),
        q_value=results["FDR q-val"].clip(lower=global_p_value),
        leading_genes=results["Lead_genes"].str.replace(";", "; "),
    )
