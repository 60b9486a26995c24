import numpy as np
import pandas as pd
import pytest
from support import draw_outcome

from methprog.project.evaluate import analyse_table
from methprog.validate import nomogram


@pytest.fixture
def draw_patients():
    """A function that returns a clinical table, in years, whose log hazard is `log_hazard_ratio` times the score."""

    def draw_table(patient_count=200, log_hazard_ratio=1.0):
        rng = np.random.default_rng(1)
        score = rng.normal(size=patient_count)
        outcome = draw_outcome(log_hazard_ratio * score, rng)
        return pd.DataFrame(
            {
                "score": score,
                "time": outcome.time,
                "event": outcome.event.astype(int),
                "age": rng.normal(60, 9, patient_count),
            }
        )

    return draw_table


@pytest.fixture
def analyse_patients(tmp_path, monkeypatch):
    """A function that returns the result set of a clinical table, in years unless the config says otherwise."""
    monkeypatch.setattr(nomogram, "RESAMPLE_COUNT", 4)

    def analyse_score(table, **config):
        table.to_csv(tmp_path / "table.csv", index=False)
        return analyse_table(tmp_path / "table.csv", "score", {"outcome": {"unit": "years"}} | config)

    return analyse_score
