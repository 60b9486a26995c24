"""How often the summary says that a score adds to the clinical model, in simulated validation cohorts.

The score is correlated with the covariates, which drive the hazard. In the null scenarios it has no independent effect.
Usage: python scripts/calibration_conclusions.py [COHORT_COUNT]
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from simulated_studies import build_simulated_study

from methprog.validate.conclusion import assess_evidence

COHORT_COUNT = 400


class Scenario(NamedTuple):
    patient_count: int = 300
    log_hazard_ratio: float = 0  # of the score, given the covariates
    centre_effect: float = 0  # on both the score and the log hazard


SCENARIOS = {
    "null, 300 patients": Scenario(),
    "null, 60 patients": Scenario(60),
    "null, 25 patients": Scenario(25),
    "null, centres shift score and hazard": Scenario(centre_effect=0.8),
    "adjusted hazard ratio 1.5": Scenario(log_hazard_ratio=np.log(1.5)),
}


def simulate_patients(scenario: Scenario, seed: int) -> pd.DataFrame:
    """Return a clinical table, in months, with a score and the correlated covariates age, sex and stage."""
    rng = np.random.default_rng(seed)
    patient_count = scenario.patient_count
    age_z = rng.standard_normal(patient_count)
    stage = np.digitize(0.4 * age_z + rng.standard_normal(patient_count), [-0.7, 0, 0.7])
    centre = np.arange(patient_count) % 3 if scenario.centre_effect else np.zeros(patient_count, int)
    clinical_risk = 0.5 * age_z + 0.5 * (stage - 1.5) + scenario.centre_effect * centre
    score = clinical_risk + 0.7 * rng.standard_normal(patient_count)
    score /= score.std()
    death = rng.exponential(36 / np.exp(clinical_risk + scenario.log_hazard_ratio * score))
    censoring = rng.uniform(12, 72, patient_count)
    return pd.DataFrame(
        {
            "score": score,
            "time": np.minimum(death, censoring),
            "event": (death <= censoring).astype(int),
            "centre": [f"centre_{index}" for index in centre],
            "age": 60 + 10 * age_z,
            "sex": rng.choice(["female", "male"], patient_count),
            "stage": np.array(["I", "II", "III", "IV"])[stage],
        }
    )


def measure_rates(scenario: Scenario, cohort_count: int) -> pd.Series:
    """Return the mean number of events, and the proportion of cohorts with each conclusion."""
    rows = []
    for seed in range(cohort_count):
        conclusion = assess_evidence(build_simulated_study(simulate_patients(scenario, seed)))
        added_status = conclusion["added_value"]["status"] if conclusion["added_value"] else None
        rows.append(
            {"events": conclusion["primary_result"]["events"], "predicts": conclusion["status"] == "evidence"}
            | {status: added_status == status for status in ("adds", "no_evidence", "not_estimable")}
        )
    return pd.DataFrame(rows).mean()


def main(cohort_count: int = COHORT_COUNT) -> None:
    print(f"{cohort_count} simulated cohorts each; the nominal false-positive rate of `adds` is 0.025", flush=True)
    rates = pd.DataFrame({name: measure_rates(scenario, cohort_count) for name, scenario in SCENARIOS.items()})
    print(rates.T.round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
