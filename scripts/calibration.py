"""Bias and coverage of the cross-validated C-index, on simulated cohorts whose true C-index is known.

Usage: python scripts/calibration.py [SCENARIO...]
"""

import contextlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import in_process
import numpy as np
import pandas as pd

from methprog.cohort.outcomes import get_outcome
from methprog.cohort.variables import ClinicalVariables
from methprog.commands.scaffold import simulate_project
from methprog.config.loading import CONFIG_FILE
from methprog.features.methylation import measure_levels
from methprog.io.yaml_files import read_yaml
from methprog.planning.plan import TRAINING
from methprog.signature.model import Model
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import Design
from methprog.survival.concordance import concordance
from methprog.validate.assembly import build_study
from methprog.validate.conclusion import assess_evidence
from methprog.validate.population import FOLD_INFLATION
from methprog.validate.regression import SCORE_TERM, iter_cox_rows

TEST_PATIENT_COUNT = 1000
FAST_STEPS = {"forest": {"trees": 100}, "lasso": {"repeats": 2}}
LENIENT_STEPS = FAST_STEPS | {
    "screen": {"min_c": 0.55},
    "merge": {"min_c": 0.55, "min_pmcs": 2, "min_span": 0},
    "filter": {"min_c": 0.57, "min_sd": 0.03},
}
SMALL_DESIGN = Design(discovery=100, validation=0, cpgs=3000, regions=20)


class Scenario(NamedTuple):
    design: Design
    config_changes: dict
    cohort_count: int


SCENARIOS = {
    "noise": Scenario(replace(SMALL_DESIGN, signal=0), {"steps": LENIENT_STEPS}, 200),
    "centres": Scenario(
        replace(SMALL_DESIGN, signal=0, centres=4, centre_effect=0.8, centre_hazard=0.8), {"steps": LENIENT_STEPS}, 50
    ),
    "robust-noise": Scenario(replace(SMALL_DESIGN, signal=0), {"recipe": "robust"}, 200),
    "robust-moderate": Scenario(replace(SMALL_DESIGN, discovery=164, signal=1.0), {"recipe": "robust"}, 50),
    "weak": Scenario(replace(SMALL_DESIGN, discovery=164, signal=0.7), {"steps": FAST_STEPS}, 50),
    "moderate": Scenario(replace(SMALL_DESIGN, discovery=164, signal=1.0), {"steps": FAST_STEPS}, 50),
    "strong": Scenario(replace(SMALL_DESIGN, discovery=164), {"steps": FAST_STEPS}, 50),
}


def compute_true_c_index(model: Model, design: Design) -> float:
    """Return the C-index of `model` in new patients from `design`. The first rows, which trained it, are skipped."""
    cohort = Cohort(replace(design, discovery=design.discovery + TEST_PATIENT_COUNT))
    patients = cohort.clinical[design.discovery :].query("time >= 1")
    counts = np.array([cohort.draw_counts(row) for row in patients.index])
    levels = measure_levels(model, cohort.genome.index, lambda sites: counts[:, :, sites])
    scores = model.scorer.score_samples(levels)["score"]
    return concordance(scores, get_outcome(patients.assign(years=patients["time"]))).value


def run_trial(design: Design, config_changes: dict) -> dict:
    """Simulate one cohort from `design`, fit and cross-validate a model, and return its estimates and conclusions."""
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        simulate_project(Path(), design, "store")
        plan, fits = in_process.run_fits(read_yaml(CONFIG_FILE) | {"resampling": {"permutations": 0}} | config_changes)
        scores = in_process.compute_frozen_scores(plan, TRAINING)
    samples = plan.training_samples.assign(score=plan.training_samples["sample"].map(scores))
    apparent_c_index = np.nan
    true_c_index = 0.5
    if fits[0]["model"]:
        apparent_c_index = concordance(samples["score"], get_outcome(samples)).value
        if design.signal:
            true_c_index = compute_true_c_index(Model.from_json(fits[0]["model"]), design)
    study = build_study(samples, fits, ClinicalVariables(plan.project.clinical.sheets, plan.config), plan.config)
    conclusion = assess_evidence(study)
    c_index = conclusion["primary_result"]
    cox = pd.DataFrame(iter_cox_rows(study, study.cross_validated[0]))
    adjusted = np.log(cox[cox["variable"] == SCORE_TERM][["estimate", "lower"]].iloc[-1])  # the most adjusted model
    return {
        "apparent": apparent_c_index,
        "true": true_c_index,
        "model": bool(fits[0]["model"]),
        "cross_validated": c_index["estimate"],
        "above_null": c_index["lower"] > 0.5,
        "evidence": conclusion["status"] == "evidence",
        "covered": c_index["lower"] <= true_c_index <= c_index["upper"],
        "independent": adjusted["lower"] > 0,
        "independent_uninflated": adjusted["estimate"] > (adjusted["estimate"] - adjusted["lower"]) / FOLD_INFLATION,
    }


def run_scenario(scenario: Scenario) -> pd.DataFrame:
    """Return a row of `run_trial` for each cohort of `scenario`."""
    rows = []
    for seed in range(1, scenario.cohort_count + 1):
        rows.append(run_trial(replace(scenario.design, seed=seed), scenario.config_changes))
        print(f"\r{seed} of {scenario.cohort_count} cohorts", end="", file=sys.stderr)
    print(file=sys.stderr)
    return pd.DataFrame(rows)


def main(names: list[str]) -> None:
    for name in names or SCENARIOS:
        trials = run_scenario(SCENARIOS[name])
        means = {"all": trials.mean(), "first 20": trials.head(20).mean(), "with a model": trials.query("model").mean()}
        print(f"{name}\n{pd.DataFrame(means).round(3)}\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
