"""Subtypes by consensus of non-negative matrix factorisations (Brunet et al., PNAS 101:4164, 2004)."""

import logging
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, leaves_list, linkage
from scipy.spatial.distance import squareform

from methprog.errors import NotEstimableError

NMF_OPTIONS = {"init": "random", "solver": "mu", "beta_loss": "kullback-leibler", "max_iter": 400}
MIN_SUBTYPE_SIZE = 5  # samples; a single outlier is a very stable cluster

log = logging.getLogger(__name__)


class Consensus(NamedTuple):
    rank: int
    cophenetic: float
    labels: np.ndarray  # from 0, the largest subtype first
    agreement: np.ndarray  # samples by samples: the fraction of runs that cluster both together
    order: np.ndarray  # of the dendrogram's leaves


def compute_consensus(values: np.ndarray, rank: int, runs: int, rng: np.random.Generator) -> Consensus:
    """Cluster `values` (samples by genes) by `runs` factorisations of `rank`. Negative genes are shifted to zero."""
    from sklearn.decomposition import non_negative_factorization

    data = (values - np.minimum(values.min(axis=0), 0)).astype(np.float32)
    agreement = np.zeros((len(data), len(data)))
    for seed in rng.integers(2**31, size=runs):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the clusters converge long before the factors do
            loadings, programmes, _ = non_negative_factorization(
                data, n_components=rank, random_state=int(seed), **NMF_OPTIONS
            )
        dominant_factors = (loadings * np.linalg.norm(programmes, axis=1)).argmax(axis=1)
        agreement += dominant_factors[:, None] == dominant_factors
    distances = squareform(1 - agreement / runs, checks=False)
    tree = linkage(distances, "average")
    clusters = fcluster(tree, rank, "maxclust")
    labels = np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))[clusters]
    cophenetic = float(cophenet(tree, distances)[0]) if np.ptp(distances) else 0.0
    return Consensus(rank, cophenetic, labels, agreement / runs, leaves_list(tree))


def evaluate_ranks(values: np.ndarray, ranks: Sequence[int], runs: int, rng: np.random.Generator) -> list[Consensus]:
    """Return the consensus of `values` (samples by genes) for each feasible rank in `ranks`, in ascending order."""
    candidates = []
    for rank in sorted(rank for rank in ranks if rank < min(values.shape)):
        candidates.append(compute_consensus(values, rank, runs, rng))
        log.info("Rank %d: cophenetic correlation %.3f", rank, candidates[-1].cophenetic)
    if not candidates:
        raise NotEstimableError(f"{values.shape[1]} genes are too few to factorise")
    return candidates


def choose_rank(candidates: Sequence[Consensus]) -> Consensus:
    """Return the candidate after which the cophenetic correlation falls most, preferring those with no tiny subtype."""
    cophenetic = [consensus.cophenetic for consensus in candidates]
    decreases = -np.diff(cophenetic, append=cophenetic[-1])
    has_valid_sizes = [np.bincount(consensus.labels).min() >= MIN_SUBTYPE_SIZE for consensus in candidates]
    return candidates[max(range(len(candidates)), key=lambda index: (has_valid_sizes[index], decreases[index]))]


def assign_nearest_subtype(training: np.ndarray, labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the nearest subtype centroid for each row of `values`, in `training` SDs of its non-missing genes."""
    centroids = np.array([training[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    scale = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), np.inf)
    return np.argmin([np.nansum(((values - centroid) / scale) ** 2, axis=1) for centroid in centroids], axis=0)
