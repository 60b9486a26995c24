"""What excluding short follow-up does to validation, in simulated null cohorts with postoperative deaths.

Recipe pms trains on correlated genes that are unrelated to survival. Its model is then evaluated in the patients that
a run validates on, and for comparison in those with at least a month of follow-up.
Usage: python scripts/calibration_follow_up.py [COHORT_COUNT]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_studies import build_simulated_study

from methprog.cohort.outcomes import get_outcome
from methprog.config.loading import load_recipes, parse_config
from methprog.features.matrix import FeatureMatrix
from methprog.project.patients import read_patients
from methprog.signature.training import train_model
from methprog.survival.kaplan_meier import KaplanMeier
from methprog.validate.conclusion import assess_evidence

COHORT_COUNT = 400
PATIENT_COUNT = 300  # half of them validate
GENE_COUNT = 40
FACTOR_COUNT = 5
POSTOPERATIVE_MORTALITY = 0.04  # within the first month
MEAN_SURVIVAL_MONTHS = 40
TRUE_ONE_YEAR_SURVIVAL = (1 - POSTOPERATIVE_MORTALITY) * np.exp(-12 / MEAN_SURVIVAL_MONTHS)
# Loose thresholds, so that noise gives a model.
STEPS = {
    "screen": {"min_c": 0.52},
    "forest": {"trees": 20},
    "filter": {"min_c": 0.52, "min_importance": 0.99},
}
CONFIG = parse_config(
    {"assay": "expression", "clinical": "clinical.tsv", "outcome": {"unit": "months"}, "steps": STEPS}
)
RECIPES = load_recipes(CONFIG)


def simulate_cohort(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a clinical table with times in months, and log2 expression as samples by genes."""
    sample_ids = [f"S{index:03}" for index in range(PATIENT_COUNT)]
    is_postoperative = rng.random(PATIENT_COUNT) < POSTOPERATIVE_MORTALITY
    death_time = rng.exponential(MEAN_SURVIVAL_MONTHS, PATIENT_COUNT)
    death_time[is_postoperative] = rng.uniform(0.01, 1, is_postoperative.sum())
    censoring_time = rng.uniform(12, 72, PATIENT_COUNT)
    clinical = pd.DataFrame(
        {
            "sample": sample_ids,
            "cohort": np.resize(["discovery", "validation"], PATIENT_COUNT),
            "time": np.minimum(death_time, censoring_time),
            "event": (death_time <= censoring_time).astype(int),
        }
    )
    factors = rng.standard_normal((PATIENT_COUNT, FACTOR_COUNT))
    values = 8 + factors[:, np.arange(GENE_COUNT) % FACTOR_COUNT] + rng.standard_normal((PATIENT_COUNT, GENE_COUNT))
    return clinical, pd.DataFrame(values, sample_ids).add_prefix("GENE")


def run_trial(seed: int) -> list[dict]:
    """Return a row for each rule of validation, or none if the recipe gives no model."""
    clinical, log2_values = simulate_cohort(np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as directory:
        clinical.to_csv(Path(directory, "clinical.tsv"), sep="\t", index=False)
        samples = read_patients(CONFIG, RECIPES, Path(directory), None).samples
    features = FeatureMatrix.from_genes(log2_values)
    training = samples.query("discovery")
    model = train_model(features.select_samples(training["sample"]), get_outcome(training), RECIPES[0], seed=seed).model
    if model is None:
        return []
    validation = samples.query("not discovery")
    scores = model.score_features(features.select_samples(validation["sample"]))["score"].to_numpy()
    validation = validation.assign(score=scores, time=12 * validation["years"])
    death_count = clinical.query("cohort == 'validation'")["event"].sum()
    rows = []
    for rule, patients in {"as run": validation, "one month or more": validation.query("time >= 1")}.items():
        survival = KaplanMeier.from_outcome(get_outcome(patients)).get_survival(1)
        conclusion = assess_evidence(build_simulated_study(patients[["score", "time", "event"]]))
        rows.append(
            {
                "rule": rule,
                "deaths_dropped": 1 - patients["event"].sum() / death_count,
                "survival_bias": survival.estimate - TRUE_ONE_YEAR_SURVIVAL,
                "survival_covered": survival.lower <= TRUE_ONE_YEAR_SURVIVAL <= survival.upper,
                "evidence": conclusion["status"] == "evidence",
            }
        )
    return rows


def main(cohort_count: int = COHORT_COUNT) -> None:
    rows = []
    for seed in range(cohort_count):
        rows += run_trial(seed)
        print(f"\r{seed + 1} of {cohort_count} cohorts", end="", file=sys.stderr)
    print(file=sys.stderr)
    print(f"{len(rows) // 2} simulated cohorts with a model; nominal rates are 0.95 covered and 0.025 with evidence")
    print(pd.DataFrame(rows).groupby("rule").mean().round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
