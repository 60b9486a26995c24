import warnings

import edgepython
import numpy as np
import pytest
from hypothesis import given, settings
from support import seeds

from methprog.errors import NotEstimableError
from methprog.expression.dispersions import estimate_tagwise_dispersions


@settings(max_examples=8)
@given(seeds)
def test_dispersions_match_edgepython_with_batches_and_zero_groups(seed):
    rng = np.random.default_rng(seed)
    gene_count = rng.choice([1, 2, 150])
    group = np.arange(24) < 6
    sizes = rng.uniform(0.5e6, 2e6, 24)
    batch_count = rng.integers(1, 4)
    design = np.column_stack((np.eye(batch_count)[np.arange(24) % batch_count], group))
    means = np.exp(np.linspace(6, -3, gene_count))[:, None] * sizes / 1e6
    shape = rng.uniform(1, 9, (gene_count, 1))
    counts = rng.poisson(means * rng.gamma(shape, 1 / shape, means.shape))
    counts[5::10, group] = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = edgepython.estimate_disp(counts, design, lib_size=sizes, legacy_span=True)["tagwise.dispersion"]
        np.testing.assert_allclose(
            estimate_tagwise_dispersions(counts.astype(float), design, sizes), expected, rtol=2e-3
        )


def test_genes_below_minimum_count_are_not_estimable():
    with pytest.raises(NotEstimableError, match="5 reads"):
        estimate_tagwise_dispersions(np.eye(8), np.column_stack((np.ones(8), np.arange(8) < 4)), np.full(8, 1e6))
