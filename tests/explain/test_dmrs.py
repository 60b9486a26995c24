import numpy as np
import pandas as pd
import planted
import pytest
from hypothesis import given
from pytest import approx
from support import seeds

from methprog.config.biology_types import DmrsConfig
from methprog.errors import NotEstimableError
from methprog.explain import dmrs
from methprog.simulate.design import Design


@pytest.fixture(scope="module")
def cohort():
    return planted.simulate_two_groups(Design(60, 0, cpgs=12_000, regions=30, factors=1))


def test_true_regions_are_called_in_correct_direction(cohort):
    methylome, is_high, true_regions = cohort
    calls = planted.call_dmrs(methylome, is_high).query("q_value <= 0.05")
    sensitivity, false_fraction = planted.measure_recovery(calls, true_regions, methylome.index)
    assert sensitivity > 0.9 and false_fraction < 0.1
    pairs = calls.merge(true_regions, on="chrom").query("start_x < end_y and start_y < end_x")
    assert (np.sign(pairs["difference"]) == pairs["direction"]).all()
    assert calls["difference"].to_numpy() == approx(calls["level_high"] - calls["level_low"], abs=0.03)
    assert calls["p_value"].median() < 0.01


def test_random_groups_give_nominal_error_rates(cohort, rng):
    methylome, is_high, _ = cohort
    runs = [planted.call_dmrs(methylome, rng.permutation(is_high), min_difference=0) for _ in range(40)]
    assert 0.03 < (pd.concat(runs)["p_value"] < 0.05).mean() < 0.08
    assert sum((run["q_value"] <= 0.05).any() for run in runs) <= 5


def test_stratification_removes_centre_effect(cohort):
    methylome, centre, _ = cohort
    is_high = centre ^ (np.arange(60) % 8 == 0)
    assert len(planted.call_dmrs(methylome, is_high).query("q_value <= 0.05")) > 15
    assert planted.call_dmrs(methylome, is_high, centre).query("q_value <= 0.05").empty
    with pytest.raises(NotEstimableError, match="centres that have both"):
        planted.call_dmrs(methylome, centre, centre)


def test_shard_count_does_not_change_candidates(cohort):
    expected, actual = (planted.call_dmrs(*cohort[:2], shard_count=count) for count in (1, 23))
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.config_key("biology.dmrs.min_difference", "biology.dmrs.min_cpgs")
@pytest.mark.parametrize(
    ("key", "column", "threshold"), [("min_difference", "difference", 0.2), ("min_cpgs", "n_cpgs", 8)]
)
def test_higher_threshold_removes_candidates_below_it(cohort, key, column, threshold):
    default_values = planted.call_dmrs(*cohort[:2])[column].abs()
    values = planted.call_dmrs(*cohort[:2], **{key: threshold})[column].abs()
    assert 0 < len(values) < len(default_values)
    assert sorted(values) == sorted(default_values[default_values >= threshold])


@pytest.mark.config_key("biology.dmrs.cpg_p", "biology.dmrs.max_distance")
@pytest.mark.parametrize("changes", [{"cpg_p": 1e-5}, {"max_distance": 20}])
def test_stricter_run_criteria_include_fewer_cpgs(cohort, changes):
    assert planted.call_dmrs(*cohort[:2], **changes)["n_cpgs"].sum() < planted.call_dmrs(*cohort[:2])["n_cpgs"].sum()


@pytest.mark.config_key("biology.dmrs.permutations")
@pytest.mark.parametrize("permutations", [19, 49])
def test_permutation_count_sets_minimum_family_p_value(cohort, permutations):
    calls = planted.call_dmrs(*cohort[:2], permutations=permutations)
    assert calls["family_p_value"].min() == approx(1 / (1 + permutations))


@given(seeds)
def test_kernels_agree_with_reference_implementation(seed):
    rng = np.random.default_rng(seed)
    counts = (rng.integers(0, 12, (16, 2, 60)) * (rng.random((16, 1, 60)) < 0.9)).astype(np.uint16)
    positions = rng.integers(2, 300, 60).cumsum().astype(np.uint32)
    is_tested = rng.random(60) < 0.9
    is_high = np.arange(16) % 2 == 0
    strata = np.arange(16) >= 6
    contrast = dmrs.Contrast.from_groups(is_high, strata, 2, rng)
    config = DmrsConfig(min_cpgs=2, min_difference=0).replace(cpg_p=0.3173105)  # |z| > 1
    candidates = dmrs.find_candidates(counts, positions, is_tested, contrast, config)[0]

    depth = counts.sum(axis=1, dtype=float)
    weight = is_tested * depth / (1 + (depth - 1) * dmrs.DISPERSION)
    level = counts[:, 0] / np.maximum(depth, 1)
    means = [
        (weight * level)[mask].sum(axis=0) / np.maximum(weight[mask].sum(axis=0), 1e-9) for mask in (~strata, strata)
    ]
    residual = weight * (level - np.where(strata[:, None], means[1], means[0]))

    def compute_z(values):
        variance = sum(stratum.var(ddof=1) * len(stratum) / 4 for stratum in np.split(values, [6]))
        return values[is_high].sum() / np.sqrt(variance)

    runs = []
    for rank, site in enumerate(np.flatnonzero(is_tested)):
        if abs(z := compute_z(residual[:, site])) > 1:
            last_rank, last_site, last_sign = runs[-1][-1] if runs else (-9, 0, 0)
            if rank - last_rank > 3 or positions[site] - positions[last_site] > 500 or np.sign(z) != last_sign:
                runs.append([])
            runs[-1].append((rank, site, np.sign(z)))
    spans = [(run[0][1], run[-1][1] + 1, len(run)) for run in runs if len(run) >= 2]
    expected = [(start, end - start, size, compute_z(residual[:, start:end].sum(axis=1))) for start, end, size in spans]
    assert candidates[candidates[:, 0] == 0, 1:5] == approx(np.reshape(expected, (-1, 4)), abs=1e-4)
    assert dmrs.summarise_levels(counts, np.arange(16), 5).mean_level == approx(
        np.mean(level, axis=0, where=depth >= 5), abs=1e-6
    )
