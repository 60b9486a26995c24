"""Cell fractions: against frozen output of R, on simulated mixtures and on noise."""

import numpy as np
import pandas as pd
import planted
import pytest
from hypothesis import given, settings
from pytest import approx
from support import load_reference_values, seeds, write_file

from methprog.errors import InputError
from methprog.explain import cell_signatures, deconvolution, robust_regression

CELL_TYPES = list("abcd")


def test_trimmed_squares_and_support_vectors_agree_with_r(rng):
    reference = load_reference_values("biology")
    x = np.array(reference["x"])
    y = np.array(reference["y"])
    fractions = reference["shares"]
    assert [robust_regression.count_retained_rows(fraction, 80, 5) for fraction in fractions] == reference["kept"]
    factors = [robust_regression.compute_small_sample_factor(fraction, 80, 4) for fraction in fractions]
    assert factors == approx(reference["factors"])
    assert robust_regression.fit_trimmed_slopes(x, y, fractions, rng) == approx(np.array(reference["slopes"]), abs=1e-6)
    assert deconvolution.fit_support_vectors(x, y) == approx(np.array(reference["support_vectors"]), abs=2e-3)


@settings(max_examples=20)
@given(seeds)
def test_trimmed_squares_tolerate_one_third_outliers(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((45, 3))
    slopes = rng.normal(size=3)
    y = 1 + x @ slopes + np.where(np.arange(45) < 15, rng.normal(3, 5, 45), 0)
    assert robust_regression.fit_trimmed_slopes(x, y, [0.5], rng)[0] == approx(slopes, abs=1e-6)


def test_methylation_fractions_are_recovered_despite_tumour_cells(rng):
    signature = pd.DataFrame(rng.beta(0.5, 0.5, (150, 4)), columns=CELL_TYPES)
    levels, true_fractions = planted.simulate_methylation_mixtures(signature, 8, 0.4, 100, rng)
    levels.iloc[:40, 0] = np.nan
    levels.iloc[:80, 6] = np.nan
    levels[7] = rng.random(150)
    table = deconvolution.estimate_methylation_fractions(signature, levels, 0.5, 1)
    assert table[CELL_TYPES][:6].to_numpy() == approx(true_fractions[:6], abs=0.08)
    assert table["note"][6] == "not estimable: fewer than 75 of the 150 markers are covered"
    assert table.loc[6, CELL_TYPES].isna().all() and table["note"][7].startswith("left out")
    assert (table["note"][:6] == "").all() and table["markers"][0] == 110


def test_expression_fractions_are_recovered_and_noise_is_filtered(rng):
    signature = pd.DataFrame(rng.lognormal(3, 1, (80, 4)), columns=CELL_TYPES)
    true_fractions = rng.dirichlet([1] * 4, 10)
    mixtures = 7 * signature.to_numpy() @ true_fractions.T * rng.lognormal(0, 0.05, (80, 10))
    noise = rng.choice(mixtures.ravel(), (80, 100))
    expression = pd.DataFrame(np.hstack([mixtures, noise]))[5:]
    table = deconvolution.estimate_expression_fractions(signature, expression, 0.5, 100, 1)
    assert table[CELL_TYPES][:10].to_numpy() == approx(true_fractions, abs=0.05)
    assert (table["note"][:10] == "").all() and (table["note"][10:] == "").mean() < 0.12


def test_fractions_agree_with_methylresolver(real_data):
    """MethylResolver's search is random too, and for some mixtures its results differ between seeds."""
    signature, mixtures = (
        cell_signatures.read_methylation_signature(real_data / f"references/methylresolver_{name}_hg19.tsv.gz", None)
        for name in ("signature", "example_mixtures")
    )
    table = deconvolution.estimate_methylation_fractions(signature, mixtures.reindex(signature.index), 0.5, 1)
    samples = pd.read_csv(real_data / "references/methylresolver_example_mixtures_hg19.tsv.gz", sep="\t").columns[3:]
    expected_by_seed = np.array(load_reference_values("immune_authors")["methylresolver"])
    errors = np.abs(table.loc[samples, signature.columns].to_numpy() - expected_by_seed)
    assert (errors.max(axis=2).min(axis=0) < 1e-4).sum() >= 8
    assert errors.mean() < np.abs(expected_by_seed[1:] - expected_by_seed[0]).mean()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,1,\nB,2,1", "A lacks a value"),
        ("A,1,2\nA,2,1", "A is listed twice"),
        ("A,1,2\nB,2,4", "linearly dependent"),
        ("A,-1,2\nB,2,1", "linear scale"),
    ],
)
def test_invalid_signature_raises_input_error(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        cell_signatures.read_expression_signature(write_file(tmp_path / "a.csv", f"gene,T,B\n{rows}\n"))
