"""Recognition and comparison of scales."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from expression_support import (
    draw_log_values,
    read_table,
    simulate_linear,
)
from hypothesis import given, settings, strategies
from support import seeds

from methprog.errors import InputError
from methprog.expression.profiles import Profiles, read_profile
from methprog.expression.scales import (
    compute_moments,
    describe_scale_mismatch,
    recognise_scale,
    standardise_within_cohorts,
)


@settings(max_examples=12)
@given(seeds, strategies.sampled_from([1, 30]))
def test_scale_is_recognised_in_cohort_or_single_sample(tmp_path, seed, sample_count):
    logs = draw_log_values(seed)
    z_scores = logs.sub(logs.mean(axis=1), axis=0).div(logs.std(axis=1), axis=0)
    for scale, table in {"log": logs - 2, "linear": 2**logs, "counts": (2**logs).round(), "centred": z_scores}.items():
        assert read_table(tmp_path, table.iloc[:, :sample_count]).scale == scale


@settings(max_examples=20)
@given(seeds, strategies.integers(1, 9), strategies.sampled_from([3, 12]))
def test_log_counts_are_recognised_at_any_rounding_and_other_logs_are_not(seed, decimals, sample_count):
    linear = simulate_linear(seed, sample_count).to_numpy().T
    assert recognise_scale(np.log2(linear.round() + 1).round(decimals), Path()) == "log-counts"
    assert recognise_scale(np.log2(linear.round(1) + 1).round(decimals), Path()) == "log"


def test_library_size_does_not_leak_from_log_counts(tmp_path):
    counts = simulate_linear().round()
    counts["deep"] = 4 * counts["S0"]
    counts["averaged"] = (counts["S1"] + counts["S2"]) / 2  # as Xena does with a sample's repeats
    profiles = Profiles([read_table(tmp_path, np.log2(counts + 1).rename(columns=lambda name: f"S{name}1"))])
    logs = profiles.to_log2(counts.index, profiles.compute_count_reference())
    np.testing.assert_allclose(logs.loc["Sdeep1"], logs.loc["SS01"])


def test_estimated_counts_are_counts(tmp_path):
    linear = simulate_linear()
    assert read_table(tmp_path, linear.round().where(np.arange(400)[:, None] % 2 == [0] * 12, linear)).scale == "counts"


@pytest.mark.parametrize("background", [0.05, 1, 4])
def test_negative_intensities_are_floored(tmp_path, background):
    linear = simulate_linear() - background
    np.testing.assert_allclose(read_table(tmp_path, linear).values[linear.index].T, np.log2(linear.clip(lower=0) + 1))


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda linear: (linear * 1e4).where(linear > 1, 0), "FPKM-UQ.*--scale"),
        (lambda linear: linear.div(linear.max(axis=1), axis=0)[:16] * 25, "logs or linear.*--scale"),
        (lambda linear: np.log2(linear.round() + 2), "log-counts or log"),
        (lambda linear: np.log2(linear + 1).round(), "whole numbers up to"),
        (lambda linear: linear.where(linear > 0.05, -999), "-999.*missing value"),
    ],
)
def test_ambiguous_values_are_rejected(tmp_path, transform, message):
    with pytest.raises(InputError, match=message):
        read_table(tmp_path, transform(simulate_linear()))


def test_training_moments_resolve_scale_of_small_panel(tmp_path):
    logs = pd.DataFrame(np.random.default_rng(1).normal(3, 0.6, (16, 60)), [f"G{n}" for n in range(16)])
    for scale, table in {"log": logs[[0]], "linear": 2 ** logs[[0]] - 1}.items():
        profile = read_table(tmp_path, table, training_moments=compute_moments(logs.T))
        assert profile.scale == scale
        np.testing.assert_allclose(profile.values.iloc[0][logs.index], logs[0])
    assert read_table(tmp_path, logs[[0]], ranks_only=True).scale == "log"


def test_scale_mismatch_is_detected_and_standardisation_removes_it():
    values = draw_log_values(sample_count=120).T
    training, new = values[:80], values[80:]
    assert describe_scale_mismatch(new, compute_moments(training)) is None
    assert describe_scale_mismatch(new[:1], compute_moments(training)) is None
    assert "SD from its mean" in describe_scale_mismatch(new + 1, compute_moments(training))
    assert "times that" in describe_scale_mismatch(new.mean() + 3 * (new - new.mean()), compute_moments(training))
    cohorts = pd.Series(["a"] * 80 + ["b"] * 40, values.index)
    pd.testing.assert_frame_equal(
        standardise_within_cohorts(pd.concat([training, 3 * new + 1]), cohorts),
        standardise_within_cohorts(values, cohorts),
    )


@pytest.mark.parametrize(
    ("cohort", "expected"),
    [
        ("melanoma/tcga_skcm", "counts"),
        ("melanoma/nathanson", "log"),
        ("hcc/gse14520_5genes", "log"),
        ("hcc/icgc_liri_4genes", "linear"),
        ("hcc/tcga_lihc_zscore", "centred"),
    ],
)
def test_real_cohort_is_read_on_its_scale(real_data, cohort, expected):
    assert read_profile(real_data / "expression" / cohort / "expr.tsv.gz").scale == expected
