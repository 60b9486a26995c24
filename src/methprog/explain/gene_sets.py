"""Selection of the gene sets that can be tested, and of their gene universe."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from methprog.config.biology_types import GeneSetsConfig
from methprog.errors import NotEstimableError, format_items
from methprog.io.gmt import GeneSets

MIN_SETS_FOR_UNIVERSE = 20


def select_comparable_genes(sets: GeneSets, genes: pd.Index, is_coding: np.ndarray | None = None) -> pd.Index:
    """Return the universe for `sets` among `genes`. Little-studied genes are in no set, so every set differs from them.

    A large collection is tested among its member genes. A few sets do not define a universe, so there the genes that
    the mask `is_coding` marks are included too.
    """
    is_member = genes.isin({gene for members in sets.values() for gene in members})
    if len(sets) >= MIN_SETS_FOR_UNIVERSE and is_member.any():
        return genes[is_member]
    if is_coding is not None and is_coding.any():
        return genes[is_member | is_coding]
    return genes


def select_testable_sets(sets: GeneSets, universe: Collection[str], config: GeneSetsConfig) -> GeneSets:
    """Restrict `sets` to `universe`, and return those that have from `config.min_genes` to `config.max_genes` genes."""
    universe = set(universe)
    restricted_sets = {name: [gene for gene in genes if gene in universe] for name, genes in sets.items()}
    if not any(restricted_sets.values()):
        example_genes = next(filter(None, sets.values()))
        raise NotEstimableError(
            f"its genes ({format_items(example_genes, 3)}) are not among those of the data "
            f"({format_items(sorted(universe), 3)})"
        )
    testable_sets = {
        name: genes for name, genes in restricted_sets.items() if config.min_genes <= len(genes) <= config.max_genes
    }
    if not testable_sets:
        raise NotEstimableError(f"no set has from {config.min_genes} to {config.max_genes} genes in the data")
    return testable_sets
