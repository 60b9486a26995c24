"""A random survival forest as randomForestSRC grows it, tuned and scored out of bag."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from methprog.survival import trees as kernels
from methprog.survival.concordance import concordance
from methprog.survival.outcome import Outcome
from methprog.survival.pair_screen import rank_keys

# randomForestSRC's defaults
BAG_FRACTION = 0.632
MAX_HORIZONS = 150
TREES_PER_BLOCK = 10


class Trial(NamedTuple):
    error: float  # 1 - Harrell's C, out of bag
    mtry: int
    node_size: int


@dataclass(frozen=True)
class ForestFit:
    trials: list[Trial]
    best: Trial
    importance: np.ndarray


def fit_forest(
    values: np.ndarray,
    outcome: Outcome,
    rng: np.random.Generator,
    *,
    tree_count: int,
    mtrys: Sequence[int],
    node_sizes: Sequence[int],
    cut_count: int = 10,
) -> ForestFit:
    """Tune a forest on `values` (patients, features) by out-of-bag error, and compute its permutation importance.

    Every combination of `mtrys` and `node_sizes` is evaluated. A node is split only if it holds twice the node size, so
    a tree for a larger size is the tree for the smallest, pruned. One forest is grown for each mtry.
    """
    order = np.argsort(-outcome.time, kind="stable")
    outcome = outcome[order]
    ranks = np.ascontiguousarray(rank_keys(values[order]).T).view(np.uint16)
    trials: list[Trial] = []
    for mtry in mtrys:
        trees = _grow_forest(ranks, outcome, rng, tree_count, mtry, min(node_sizes), cut_count)
        for node_size in node_sizes:
            mortality = _average_mortality(kernels.predict_out_of_bag(ranks, trees, node_size), trees, slice(None))[0]
            trials.append(Trial(1 - concordance(mortality, outcome).value, mtry, node_size))
            if trials[-1] == min(trials):
                best_trees = trees
    best = min(trials)
    return ForestFit(trials, best, _compute_importance(ranks, outcome, best_trees, best.node_size, rng))


def _grow_forest(
    ranks: np.ndarray,
    outcome: Outcome,
    rng: np.random.Generator,
    tree_count: int,
    mtry: int,
    node_size: int,
    cut_count: int,
) -> kernels.Trees:
    feature_count, patient_count = ranks.shape
    bag_size = round(BAG_FRACTION * patient_count)
    patients = rng.permuted(np.tile(np.arange(patient_count, dtype=np.uint16), (tree_count, 1)), axis=1)
    patients[:, :bag_size].sort(axis=1)
    shape = (tree_count, 2 * bag_size)
    trees = kernels.Trees(
        feature=np.full(shape, kernels.LEAF, np.int32),
        cut=np.zeros(shape, np.uint16),
        left=np.zeros(shape, np.uint16),
        size=np.zeros(shape, np.uint16),
        mortality=np.zeros(shape),
        patients=patients,
        bag_size=bag_size,
    )
    lane_count = -(-mtry // 16) * 16  # a multiple of the SIMD width
    scratch = kernels.Scratch(
        features=np.arange(feature_count, dtype=np.uint32),
        values=np.zeros((bag_size, lane_count), np.uint16),
        cuts=np.zeros((cut_count, lane_count), np.uint16),
        left_counts=np.zeros(lane_count, np.float32),
        excess=np.zeros((cut_count, lane_count), np.float32),
        variance=np.zeros((cut_count, lane_count), np.float32),
        distinct=np.zeros(bag_size + 1, np.uint16),
        last_seen=np.zeros(patient_count, np.int32),
        residual=np.zeros(bag_size, np.float32),
        variance_terms=np.zeros(bag_size, np.float32),
    )
    seeds = rng.integers(2**63, size=tree_count, dtype=np.uint64)
    kernels.grow_trees(ranks, _build_timeline(outcome), mtry, node_size, seeds, trees, scratch)
    return trees


def _build_timeline(outcome: Outcome) -> kernels.Timeline:
    horizons = np.unique(outcome.time[outcome.event])
    if len(horizons) > MAX_HORIZONS:
        horizons = horizons[np.linspace(0, len(horizons) - 1, MAX_HORIZONS).round().astype(int)]
    return kernels.Timeline(outcome.time, outcome.event, len(horizons) - np.searchsorted(horizons, outcome.time))


def _average_mortality(
    mortality_by_tree: np.ndarray, trees: kernels.Trees, block: slice
) -> tuple[np.ndarray, np.ndarray]:
    """Return each patient's mean out-of-bag mortality in the trees of `block` (or NaN), and the tree count."""
    patients = trees.patients[block, trees.bag_size :].ravel()
    patient_count = trees.patients.shape[1]
    tree_counts = np.bincount(patients, minlength=patient_count)
    return np.bincount(patients, mortality_by_tree[block].ravel(), patient_count) / np.where(
        tree_counts, tree_counts, np.nan
    ), tree_counts


def _compute_importance(
    ranks: np.ndarray, outcome: Outcome, trees: kernels.Trees, node_size: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each feature's mean increase in a block's out-of-bag error. It is zero for a feature with no split."""
    precedes = outcome.find_comparable_pairs()
    pair_order = precedes.astype(np.int8) - precedes.T
    mortality_by_tree = kernels.predict_out_of_bag(ranks, trees, node_size)
    is_split = (trees.feature != kernels.LEAF) & (trees.size >= 2 * node_size)
    rng_state = rng.integers(2**63, size=1, dtype=np.uint64)
    block_starts = range(0, len(mortality_by_tree), TREES_PER_BLOCK)
    importance = np.zeros(len(ranks))
    for start in block_starts:
        block = slice(start, start + TREES_PER_BLOCK)
        mortality, tree_counts = _average_mortality(mortality_by_tree, trees, block)
        tree, node = np.nonzero(is_split[block])
        keys = np.unique(trees.feature[block][tree, node].astype(np.int64) * TREES_PER_BLOCK + tree)
        splits = np.column_stack((keys // TREES_PER_BLOCK, keys % TREES_PER_BLOCK + start))
        losses = kernels.compute_permutation_losses(
            ranks, trees, node_size, splits, mortality_by_tree, mortality, tree_counts, pair_order, rng_state
        )
        importance += losses / (2 * max(precedes[tree_counts > 0][:, tree_counts > 0].sum(), 1))
    return importance / len(block_starts)
