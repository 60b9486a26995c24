"""Recognising a model's training samples by their measurements, never by their ids.

A sample is hashed once for each of several blocks of CpGs or genes, so it is recognised in a file that lacks some of
them. A block holds too much entropy for two samples to agree on it, or for a search to recover it from its hash.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from methprog.signature.model import Model
from methprog.signature.resampling import is_eligible_for_training

BLOCK_BITS = 96
MIN_BITS = 48
BLOCKS_PER_GROUP = 4
MIN_DISTINCT_VALUES = 4
DECIMALS = 6  # rounds off the last bit of a logarithm, which differs between processors
HASH_BYTES = 8
MAX_POOLED_COHORTS = 10
RELEASED_MIN_FOLLOW_UP_MONTHS = 1  # the default under which models of format 1 and 2 were trained


def hash_training_samples(raw_values: pd.DataFrame, input_columns: Sequence[str], salt: str) -> dict[str, Any] | None:
    """Return the field `training_hashes`, or None if `raw_values`, samples by CpGs or genes, hold too little entropy.

    The model's `input_columns` get separate blocks, since any file that the model scores has them.
    """
    values = raw_values.round(DECIMALS).fillna(0)
    entropies = values.apply(_estimate_entropy).sort_values(ascending=False, kind="stable")
    is_input = entropies.index.isin(input_columns)
    blocks = [*_iter_blocks(entropies[is_input]), *_iter_blocks(entropies[~is_input])]
    if not blocks and entropies.sum() >= MIN_BITS:
        blocks = [list(entropies.index)]
    counts = Counter(digest for digests in _hash_samples(raw_values, blocks, salt) for digest in digests)
    # A hash that two training samples have in common, such as that of imputed values, identifies neither.
    hashes = sorted(digest for digest, count in counts.items() if count == 1)
    return {"salt": salt, "blocks": blocks, "hashes": hashes} if hashes else None


def match_hashes(training_hashes: Mapping[str, Any], raw_values: pd.DataFrame) -> np.ndarray:
    """Return whether each row of `raw_values`, samples by CpGs or genes, is that of a training sample."""
    hashes = set(training_hashes["hashes"])
    sample_digests = _hash_samples(raw_values, training_hashes["blocks"], training_hashes["salt"])
    return np.array([not hashes.isdisjoint(digests) for digests in sample_digests], bool)


def match_aggregates(model: Model, samples: pd.DataFrame, input_values: np.ndarray) -> np.ndarray:
    """Return which `samples` are in a cohort that trained a model with no hashes.

    `samples` has cohort, years and score. `input_values` is samples by the model's inputs, before any scaling. A set
    of cohorts trained if it reproduces the stored means exactly, and a cohort did if one of its scores is the cutoff,
    which is always the score of a training sample.
    """
    cohorts = samples["cohort"].to_numpy()
    is_training = np.zeros(len(samples), bool)
    if not model.is_trained:
        return is_training
    if not model.has_pairs and len(model.features) >= MIN_DISTINCT_VALUES and samples["score"].dropna().is_unique:
        is_cutoff = np.isclose(samples["score"], model.scorer.cutoff, rtol=0, atol=1e-12)
        is_training |= np.isin(cohorts, cohorts[is_cutoff])
    if model.expression:
        values = input_values
        means = np.array([model.expression["genes"].get(gene, {}).get("mean", np.nan) for gene in model.input_names])
    elif model.has_pairs and len(model.features) < 2 * MIN_DISTINCT_VALUES:
        return is_training  # a few proportions can be equal in unrelated cohorts
    else:
        values = model.combine_inputs(input_values)
        means = model.scorer.imputation_values
    eligibility_masks = [is_eligible_for_training(samples, months) for months in (0, RELEASED_MIN_FOLLOW_UP_MONTHS)]
    for pool in _iter_cohort_pools(sorted(set(cohorts))):
        is_pooled = np.isin(cohorts, pool)
        for is_eligible in eligibility_masks:
            rows = is_pooled & is_eligible
            has_training_size = rows.sum() == model.provenance.get("training_samples")
            if has_training_size and np.allclose(pd.DataFrame(values[rows]).mean(), means, rtol=0, atol=1e-10):
                is_training |= is_pooled
    return is_training


def _iter_cohort_pools(cohort_names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield every non-empty subset or, above MAX_POOLED_COHORTS cohorts, only the smallest and the largest."""
    cohort_count = len(cohort_names)
    sizes = range(1, cohort_count + 1) if cohort_count <= MAX_POOLED_COHORTS else (1, 2, cohort_count - 1, cohort_count)
    for size in sizes:
        yield from combinations(cohort_names, size)


def _estimate_entropy(values: pd.Series) -> float:
    """Return the collision entropy in bits. One collision is added, so that the sample size bounds it."""
    counts = values.value_counts().to_numpy()
    return float(np.log2((len(values) * (len(values) - 1) / 2 + 1) / ((counts * (counts - 1) / 2).sum() + 1)))


def _iter_blocks(entropies: pd.Series) -> Iterator[list[str]]:
    """Yield up to BLOCKS_PER_GROUP consecutive runs of the index of `entropies`, each of at least BLOCK_BITS."""
    for _ in range(BLOCKS_PER_GROUP):
        size = int(np.searchsorted(entropies.cumsum(), BLOCK_BITS)) + 1
        if size > len(entropies):
            return
        yield list(entropies.index[:size])
        entropies = entropies.iloc[size:]


def _hash_samples(raw_values: pd.DataFrame, blocks: Sequence[Sequence[str]], salt: str) -> list[list[str]]:
    """Return each sample's hashes. A block with many missing values or zeros has too little entropy for one."""
    hashes: list[list[str]] = [[] for _ in range(len(raw_values))]
    for block_index, block in enumerate(blocks):
        values = np.rint(raw_values.reindex(columns=list(block)).fillna(0).to_numpy() * 10**DECIMALS).astype("<i8")
        for digests, row in zip(hashes, values, strict=True):
            if np.count_nonzero(row) >= 0.75 * len(row) and len(set(row)) >= MIN_DISTINCT_VALUES:
                message = f"{salt}:{block_index}:".encode() + row.tobytes()
                digests.append(hashlib.sha256(message).digest()[:HASH_BYTES].hex())
    return hashes
