import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from support import build_config, seeds

from methprog.config.loading import load_recipes
from methprog.signature.resampling import get_min_follow_up_months, plan_fits, plan_splits


def draw_samples(seed):
    """Return 80 samples of 60 patients."""
    rng = np.random.default_rng(seed)
    patient_ids = [f"p{index}" for index in range(60)]
    patients = pd.DataFrame({"patient": patient_ids, "event": rng.random(60) < 0.3, "cohort": "d"})
    patients = patients.assign(
        centre=rng.choice(list("abcdefg"), 60), years=rng.random(60), discovery=np.arange(60) < 25
    )
    samples = pd.concat([patients, patients.sample(20, random_state=rng)], ignore_index=True)
    return samples.assign(sample=[f"s{index:02}" for index in samples.index])


@given(seeds)
def test_plan_partitions_patients_and_centres_and_permutes_within_centres(seed):
    plan = plan_fits(draw_samples(seed), folds=5, centre_fits=3, permutations=2, seed=seed)
    samples = plan.samples
    fits_by_kind = {kind: [fit for fit in plan.fits if fit.kind == kind] for kind in ("fold", "centre", "permutation")}
    for kind, column in (("fold", "patient"), ("centre", "centre")):
        assert sorted(row for fit in fits_by_kind[kind] for row in fit.held_out) == list(samples.index)
        for fit in fits_by_kind[kind]:
            assert set(samples[column][fit.training]).isdisjoint(samples[column][fit.held_out])
    event_counts = [samples.loc[fit.held_out].drop_duplicates("patient")["event"].sum() for fit in fits_by_kind["fold"]]
    assert np.ptp(event_counts) <= 1
    for fit in fits_by_kind["permutation"]:
        permuted_samples = samples.loc[fit.outcomes].reset_index()
        assert permuted_samples["centre"].equals(samples["centre"])
        assert (permuted_samples.groupby(samples["patient"])["patient"].nunique() == 1).all()
        assert permuted_samples["patient"].nunique() == 60
    assert plan_fits(draw_samples(seed)[::-1], folds=5, centre_fits=3, permutations=2, seed=seed).fits == plan.fits


@given(seeds)
def test_random_splits_match_real_split_in_size_and_events(seed):
    samples = draw_samples(seed)
    halves = [samples.loc[fit.training].drop_duplicates("patient") for fit in plan_splits(samples, 3, seed).fits]
    assert halves[0]["discovery"].all()
    assert not halves[2]["discovery"].all()
    assert len({(len(half), half["event"].sum()) for half in halves[::2]}) == 1
    assert set(halves[2]["patient"]).isdisjoint(halves[3]["patient"])


@given(seeds)
def test_short_follow_up_never_trains_but_is_held_out(seed):
    plan = plan_fits(draw_samples(seed), folds=5, centre_fits=0, permutations=2, seed=seed, min_follow_up_months=3)
    eligible_rows = set(np.flatnonzero(plan.samples["years"] >= 0.25))
    for fit in plan.fits:
        assert set(fit.training) == eligible_rows - set(fit.held_out)
        assert set(fit.outcomes) <= eligible_rows
    unrestricted_plan = plan_fits(draw_samples(seed), folds=5, centre_fits=0, permutations=2, seed=seed)
    assert [fit.held_out for fit in plan.fits] == [fit.held_out for fit in unrestricted_plan.fits]
    training_half, test_half = plan_splits(plan.samples, 0, seed, 3).fits
    assert set(training_half.training) == eligible_rows & set(np.flatnonzero(plan.samples["discovery"]))
    assert test_half.training == np.flatnonzero(~plan.samples["discovery"]).tolist()


@pytest.mark.parametrize(
    ("changes", "expected_months"),
    [
        ({}, [1, 0, 0]),
        ({"steps": {"eligibility": {"min_follow_up_months": 2}}}, [2, 0, 0]),
        ({"follow_up": {"min_months": 0}}, [0, 0, 0]),
        ({"follow_up": {"min_months": 3}}, [3, 3, 3]),
    ],
)
def test_only_pms_excludes_short_follow_up_by_default(changes, expected_months):
    recipes = load_recipes(build_config(recipe=["pms", "robust", "immune-genes"], **changes))
    assert list(map(get_min_follow_up_months, recipes)) == expected_months
