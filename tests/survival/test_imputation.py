import numpy as np
import pytest
from hypothesis import given
from pytest import approx
from support import seeds

from methprog.survival.imputation import impute_from_neighbours


@given(seeds)
def test_imputation_matches_scikit_learn(seed):
    impute = pytest.importorskip("sklearn.impute")
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((25, 12)) < 0.15, np.nan, rng.random((25, 12)))
    assert impute_from_neighbours(values, 4) == approx(impute.KNNImputer(n_neighbors=4).fit_transform(values))
