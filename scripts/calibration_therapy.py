"""Error rates of the therapy analyses in simulated cohorts in which only survivors can begin therapy.

Usage: python scripts/calibration_therapy.py [COHORT_COUNT]
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from simulated_studies import build_simulated_study

from methprog.validate.therapy import iter_therapy_rows

PATIENT_COUNT = 400
COHORT_COUNT = 200
MEDIAN_MONTHS = 18


class Scenario(NamedTuple):
    last_start_month: float = 12
    recorded_fraction: float = 1  # of the start months
    hazard_ratio: float = 1


SCENARIOS = {
    "no effect, no start months": Scenario(recorded_fraction=0),
    "no effect, half of the start months": Scenario(recorded_fraction=0.5),
    "no effect, all start months": Scenario(),
    "hazard ratio 0.5, all start months": Scenario(hazard_ratio=0.5),
}


def simulate_patients(scenario: Scenario, seed: int, patient_count: int = PATIENT_COUNT) -> pd.DataFrame:
    """Return a clinical table, in months. Half are assigned therapy at random, and those alive at its start get it."""
    rng = np.random.default_rng(seed)
    age_z = rng.standard_normal(patient_count)
    score = 0.6 * age_z + 0.8 * rng.standard_normal(patient_count)
    planned_start = np.where(
        rng.random(patient_count) < 0.5, rng.uniform(1, scenario.last_start_month, patient_count), np.inf
    )
    death = rng.exponential(MEDIAN_MONTHS / np.log(2) / np.exp(0.3 * score + 0.2 * age_z))
    death += np.maximum(death - planned_start, 0) * (1 / scenario.hazard_ratio - 1)
    censoring = rng.uniform(12, 72, patient_count)
    months = np.minimum(death, censoring)
    is_treated = planned_start < months
    is_recorded = is_treated & (rng.random(patient_count) < scenario.recorded_fraction)
    return pd.DataFrame(
        {
            "score": score,
            "time": months,
            "event": (death <= censoring).astype(int),
            "age": 60 + 10 * age_z,
            "adjuvant": is_treated.astype(int),
            "adjuvant_start_months": np.where(is_recorded, planned_start, np.nan),
        }
    )


def measure_rates(scenario: Scenario, cohort_count: int) -> pd.DataFrame:
    """Return, by analysis and stratum, how often there is an estimate and how often its interval misses the truth."""
    rows = []
    for seed in range(cohort_count):
        study = build_simulated_study(
            simulate_patients(scenario, seed),
            therapy={"start_months": "adjuvant_start_months"} if scenario.recorded_fraction else {},
        )
        rows += iter_therapy_rows(study, study.external[0], study.signature)
    table = pd.DataFrame(rows)
    truth = np.where(table["stratum"] == "interaction", 1, scenario.hazard_ratio)
    table["misses_truth"] = (table["lower"] > truth) | (table["upper"] < truth)
    return table.groupby(["analysis", "stratum"], sort=False).agg(
        estimated=("estimate", lambda estimates: estimates.notna().mean()),
        median_hazard_ratio=("estimate", "median"),
        misses_truth=("misses_truth", "mean"),
    )


def main(cohort_count: int = COHORT_COUNT) -> None:
    print(f"{cohort_count} simulated cohorts of {PATIENT_COUNT} patients; the nominal rate of misses is 0.05\n")
    for name, scenario in SCENARIOS.items():
        print(f"{name}\n{measure_rates(scenario, cohort_count).round(3)}\n", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
