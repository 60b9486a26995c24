import numpy as np
from pytest import approx
from support import load_reference_values

from methprog.explain.significance import compute_likelihood_ratio_z, estimate_design_effect, estimate_permutation_fdr


def test_likelihood_ratio_matches_r_glm():
    reference = load_reference_values("biology")
    z = compute_likelihood_ratio_z(np.array(reference["hit"], bool), np.array(reference["chance"]))
    assert z**2 == approx(reference["ratio"])


def test_design_effect_equals_size_of_identical_blocks():
    residuals = (np.arange(40) < 16) - np.full(40, 0.2)
    assert estimate_design_effect(residuals.repeat(5), np.arange(40).repeat(5)) == approx(5)
    assert estimate_design_effect(residuals, np.arange(40)) == approx(1)


def test_permutation_fdr_is_null_count_over_observed_count():
    q_values = estimate_permutation_fdr(np.array([1.0, 5.0, 3.0]), np.array([0.5, 1, 1, 2, 2, 4]), 10)
    assert q_values == approx([6 / 10 / 3, 1 / 10, 2 / 10 / 2])
