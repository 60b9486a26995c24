"""Helpers that many tests share."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies

from methprog.config.loading import parse_config
from methprog.survival.outcome import Outcome

REFERENCE = Path(__file__).parent / "reference"
REPOSITORY = Path(__file__).parents[1]

seeds = strategies.integers(0, 2**32)


def load_reference_values(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def load_reference_features():
    table = pd.read_csv(REFERENCE / "features.tsv", sep="\t")
    return table.iloc[:, 2:].to_numpy(float), Outcome(table["months"], table["event"])


def draw_tied_outcome(rng, size):
    return Outcome(rng.integers(1, size // 2 + 2, size), rng.random(size) < 0.65)


def draw_outcome(risk, rng):
    event_time = rng.exponential(2.5 / np.exp(risk))
    censoring_time = rng.uniform(0.5, 8, len(risk))
    return Outcome(np.minimum(event_time, censoring_time) + 0.1, event_time <= censoring_time)


def build_config(**changes):
    return parse_config({"clinical": "clinical.tsv", "outcome": {"unit": "months"}} | changes)


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read_tsv(path):
    return pd.read_csv(path, sep="\t", dtype={"sample": str})


def require_programs(*names):
    if missing_programs := [name for name in names if not shutil.which(name)]:
        pytest.skip(f"{', '.join(missing_programs)} is not on the PATH")
