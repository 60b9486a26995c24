"""Kernels that grow, prune and permute log-rank survival trees.

Patients are indexed by descending follow-up. `ranks` has shape (features, patients). Indices are unsigned, which
avoids numba's check for a negative index at each use.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

LEAF = -1
NO_CUT = 65535


class Trees(NamedTuple):
    """Arrays of shape (trees, nodes). Node 0 is the root, and the right child follows the left."""

    feature: np.ndarray
    cut: np.ndarray  # ranks up to this go left
    left: np.ndarray
    size: np.ndarray
    mortality: np.ndarray
    patients: np.ndarray  # trees by patients, those in the bag first
    bag_size: int


class Timeline(NamedTuple):
    time: np.ndarray
    event: np.ndarray
    horizons_ahead: np.ndarray  # the number of mortality horizons at or after each patient's time


class Scratch(NamedTuple):
    """Buffers for one node. Rows are its members, and columns its candidate features."""

    features: np.ndarray
    values: np.ndarray
    cuts: np.ndarray
    left_counts: np.ndarray
    excess: np.ndarray
    variance: np.ndarray
    distinct: np.ndarray
    last_seen: np.ndarray
    residual: np.ndarray
    variance_terms: np.ndarray


@njit(cache=True, inline="always")
def _draw_sample(items: np.ndarray, item_count: int, count: int, rng_state: np.ndarray) -> None:
    """Move a random sample of `count` of the first `item_count` to the front. `rng_state` holds a SplitMix64 state."""
    state = rng_state[0]
    for k in range(count):
        state += np.uint64(0x9E3779B97F4A7C15)
        z = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        other = np.uint64(k) + (((z >> np.uint64(32)) * np.uint64(item_count - k)) >> np.uint64(32))
        items[k], items[other] = items[other], items[k]
    rng_state[0] = state


@njit(cache=True)
def grow_trees(
    ranks: np.ndarray,
    timeline: Timeline,
    mtry: int,
    node_size: int,
    seeds: np.ndarray,
    trees: Trees,
    scratch: Scratch,
) -> None:
    """Grow one tree for each of `seeds` into `trees`, whose `patients` already hold the bags."""
    starts = np.zeros(trees.size.shape[1], np.int64)
    members = np.empty(trees.bag_size, np.uint16)
    buffer = np.empty(trees.bag_size, np.uint16)
    for tree in range(len(seeds)):
        rng_state = seeds[tree : tree + 1]
        for k in range(trees.bag_size):
            members[k] = trees.patients[tree, k]
        trees.size[tree, 0] = trees.bag_size
        node = 0
        node_count = 1
        while node < node_count:
            node_members = members[starts[node] : starts[node] + trees.size[tree, node]]
            trees.mortality[tree, node] = _summarise_node(node_members, timeline, scratch)
            feature = LEAF
            cut = 0
            if len(node_members) >= 2 * node_size and scratch.variance_terms[: len(node_members)].any():
                feature, cut = _find_best_split(ranks, node_members, mtry, rng_state, scratch)
            if feature != LEAF:
                left_count = _partition_members(node_members, ranks[feature], cut, buffer)
                trees.feature[tree, node] = feature
                trees.cut[tree, node] = cut
                trees.left[tree, node] = node_count
                starts[node_count], starts[node_count + 1] = starts[node], starts[node] + left_count
                trees.size[tree, node_count], trees.size[tree, node_count + 1] = (
                    left_count,
                    len(node_members) - left_count,
                )
                node_count += 2
            node += 1


@njit(cache=True)
def _summarise_node(members: np.ndarray, timeline: Timeline, scratch: Scratch) -> float:
    """Return the node's mortality, and write the terms of its log-rank statistic to `scratch`."""
    hazard = 0.0
    mortality = 0.0
    end = len(members)
    while end > 0:
        start = end
        events = 0
        while start > 0 and timeline.time[members[start - 1]] == timeline.time[members[end - 1]]:
            start -= 1
            events += timeline.event[members[start]]
        hazard += events / end
        mortality += events / end * timeline.horizons_ahead[members[start]]
        for k in range(start, end):
            scratch.residual[k] = timeline.event[members[k]] - hazard
            scratch.variance_terms[k] = 0
        scratch.variance_terms[end - 1] = events * (end - events) / (max(end - 1, 1) * end * end)
        end = start
    return mortality


@njit(cache=True, error_model="numpy")
def _find_best_split(
    ranks: np.ndarray, members: np.ndarray, mtry: int, rng_state: np.ndarray, scratch: Scratch
) -> tuple[int, int]:
    """Return the (feature, cut) with the largest log-rank statistic, or (LEAF, 0) if there is no valid cut."""
    features = scratch.features
    cuts = scratch.cuts
    excess = scratch.excess
    variance = scratch.variance
    _draw_sample(features, len(ranks), mtry, rng_state)
    _draw_cuts(ranks, members, mtry, rng_state, scratch)
    cut_count = min(len(cuts), len(members) - 1)
    for cut in range(cut_count):
        _compute_log_rank_terms(len(members), cut, scratch)
    best_statistic = -1.0
    best_feature = LEAF
    best_cut = 0
    for candidate in range(mtry):
        for cut in range(cut_count):
            squared_excess = excess[cut, candidate] ** 2
            cut_variance = max(variance[cut, candidate], 1e-9)
            if squared_excess > (best_statistic + 1e-5) * cut_variance and cuts[cut, candidate] != NO_CUT:
                best_statistic = squared_excess / cut_variance
                best_feature = features[candidate]
                best_cut = cuts[cut, candidate]
    return best_feature, best_cut


@intrinsic
def _prefetch_address(_context: Any, _address: Any) -> Any:
    def generate_code(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        pointer = builder.inttoptr(args[0], cgutils.voidptr_t)
        flag = cgutils.int32_t
        signature = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], signature)
        builder.call(function, [pointer, flag(0), flag(3), flag(1)])

    return types.void(types.int64), generate_code


@njit(cache=True)
def _draw_cuts(ranks: np.ndarray, members: np.ndarray, mtry: int, rng_state: np.ndarray, scratch: Scratch) -> None:
    """Gather the values of each candidate feature, and draw cuts from its distinct values except the largest."""
    values = scratch.values
    cuts = scratch.cuts
    distinct = scratch.distinct
    last_seen = scratch.last_seen
    features = scratch.features
    address = np.int64(ranks.ctypes.data)
    row_bytes = ranks.strides[0]
    last_seen[:] = -1
    for candidate in range(mtry):
        # Random features miss the cache, which would otherwise be a third of the time.
        prefetch_address = address + features[min(candidate + 4, mtry - 1)] * row_bytes
        for offset in range(0, row_bytes, 64):
            _prefetch_address(prefetch_address + offset)
        feature = features[candidate]
        distinct_count = np.uint64(0)
        largest = -1
        largest_index = np.uint64(0)
        for k in range(len(members)):
            value = values[k, candidate] = ranks[feature, members[k]]
            distinct[distinct_count] = value
            largest_index = distinct_count if value > largest else largest_index
            largest = max(largest, value)
            distinct_count += np.uint64(last_seen[value] != candidate)
            last_seen[value] = candidate
        choice_count = np.int64(distinct_count) - 1
        distinct[largest_index] = distinct[choice_count]
        if choice_count > len(cuts):
            _draw_sample(distinct, choice_count, len(cuts), rng_state)
        for cut in range(len(cuts)):
            cuts[cut, candidate] = distinct[cut] if cut < choice_count else NO_CUT


@njit(cache=True)
def _compute_log_rank_terms(member_count: int, cut: int, scratch: Scratch) -> None:
    """Compute observed minus expected events on the left, and its variance, for one cut of each candidate feature."""
    cut_ranks = scratch.cuts[cut]
    excess = scratch.excess[cut]
    variance = scratch.variance[cut]
    left_counts = scratch.left_counts
    excess[:] = 0
    variance[:] = 0
    left_counts[:] = 0
    for k in range(member_count):
        values = scratch.values[k]
        residual = scratch.residual[k]
        variance_term = scratch.variance_terms[k]
        at_risk = np.float32(k + 1)
        for candidate in range(len(cut_ranks)):
            goes_left = np.float32(values[candidate] <= cut_ranks[candidate])
            left_counts[candidate] += goes_left
            excess[candidate] += goes_left * residual
            variance[candidate] += variance_term * left_counts[candidate] * (at_risk - left_counts[candidate])


@njit(cache=True)
def _partition_members(members: np.ndarray, ranks: np.ndarray, cut: int, buffer: np.ndarray) -> int:
    """Move the `members` with a rank up to `cut` to the front, keeping their order, and return their count."""
    left_count = 0
    right_count = 0
    for member in members:
        if ranks[member] <= cut:
            members[left_count] = member
            left_count += 1
        else:
            buffer[right_count] = member
            right_count += 1
    for k in range(right_count):
        members[left_count + k] = buffer[k]
    return left_count


@njit(cache=True)
def _predict_tree(
    ranks: np.ndarray,
    trees: Trees,
    tree: int,
    node_size: int,
    permuted_feature: int,
    donors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write to `out` the out-of-bag mortality in one pruned tree, with `permuted_feature` taken from `donors`."""
    features = trees.feature[tree]
    sizes = trees.size[tree]
    cuts = trees.cut[tree]
    lefts = trees.left[tree]
    patients = trees.patients[tree, trees.bag_size :]
    nodes = np.zeros(len(out), np.uint16)
    active = np.arange(len(out))
    active_count = len(out)
    while active_count:  # one level at a time, so that the processor overlaps the traversals
        remaining_count = 0
        for k in active[:active_count]:
            node = nodes[k]
            if features[node] != LEAF and sizes[node] >= 2 * node_size:
                rank = ranks[
                    np.uint32(features[node]), donors[k] if features[node] == permuted_feature else patients[k]
                ]
                nodes[k] = lefts[node] + (rank > cuts[node])
                active[remaining_count] = k
                remaining_count += 1
        active_count = remaining_count
    for k in range(len(out)):
        out[k] = trees.mortality[tree, nodes[k]]


@njit(cache=True)
def predict_out_of_bag(ranks: np.ndarray, trees: Trees, node_size: int) -> np.ndarray:
    """Return mortality (trees, out-of-bag patients), with the trees pruned to `node_size`."""
    mortality = np.empty((len(trees.size), ranks.shape[1] - trees.bag_size))
    for tree in range(len(mortality)):
        _predict_tree(ranks, trees, tree, node_size, np.int64(LEAF), trees.patients[tree], mortality[tree])
    return mortality


@njit(cache=True)
def compute_permutation_losses(
    ranks: np.ndarray,
    trees: Trees,
    node_size: int,
    splits: np.ndarray,
    mortality_by_tree: np.ndarray,
    mortality: np.ndarray,
    tree_counts: np.ndarray,
    pair_order: np.ndarray,
    rng_state: np.ndarray,
) -> np.ndarray:
    """Return the net concordant pairs that one block of trees loses when each feature is permuted out of bag.

    `splits` holds sorted (feature, tree) rows. `mortality` is each patient's mean over `tree_counts` trees.
    `pair_order[i, j]` is 1 if the event of i is before that of j, and -1 if it is after.
    """
    losses = np.zeros(len(ranks))
    shift = np.zeros(len(mortality))
    current = mortality.copy()
    donors = np.empty(mortality_by_tree.shape[1], np.uint16)
    permuted = np.empty(mortality_by_tree.shape[1])
    for row in range(len(splits)):
        feature = splits[row, 0]
        tree = splits[row, 1]
        patients = trees.patients[tree, trees.bag_size :]
        for k in range(len(donors)):
            donors[k] = patients[k]
        _draw_sample(donors, len(donors), len(donors), rng_state)
        _predict_tree(ranks, trees, tree, node_size, feature, donors, permuted)
        for k in range(len(donors)):
            shift[patients[k]] += permuted[k] - mortality_by_tree[tree, k]
        if row + 1 == len(splits) or splits[row + 1, 0] != feature:
            for patient in range(len(shift)):
                if shift[patient] != 0:
                    permuted_mortality = mortality[patient] + shift[patient] / tree_counts[patient]
                    losses[feature] += _count_lost_pairs(
                        current, pair_order[patient], mortality[patient], permuted_mortality
                    )
                    current[patient] = permuted_mortality
            for patient in range(len(shift)):
                shift[patient] = 0
                current[patient] = mortality[patient]
    return losses


@njit(cache=True)
def _count_lost_pairs(others: np.ndarray, pair_order: np.ndarray, before: float, after: float) -> int:
    lost_count = 0
    for j in range(len(others)):
        sign_before = (before > others[j]) - (before < others[j])
        sign_after = (after > others[j]) - (after < others[j])
        lost_count += pair_order[j] * (sign_before - sign_after)
    return lost_count
