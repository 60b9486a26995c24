"""Consensus subtypes, against R's NMF."""

import numpy as np
import pytest
from expression_support import (
    R_VALUES,
)

from methprog.expression.subtypes import assign_nearest_subtype, choose_rank, evaluate_ranks


def test_subtypes_and_rank_match_r():
    values = np.array(R_VALUES["nmf"]["values"], float).T
    best = choose_rank(evaluate_ranks(values, [2, 3, 4, 5], 30, np.random.default_rng(1)))
    assert best.rank == 3 == 2 + np.argmax(R_VALUES["nmf"]["cophenetic"])
    assert best.cophenetic == pytest.approx(R_VALUES["nmf"]["cophenetic"][1], abs=0.01)
    assert len(set(zip(best.labels, R_VALUES["nmf"]["labels"], strict=True))) == 3
    incomplete_values = np.where(np.arange(60) % 5 == 0, np.nan, values[1::2])
    assert (assign_nearest_subtype(values[::2], best.labels[::2], incomplete_values) == best.labels[1::2]).all()
