"""A validation study of a simulated clinical table, without the analyses that a calibration does not need."""

import tempfile
from pathlib import Path

import pandas as pd

from methprog.cohort.variables import ClinicalVariables
from methprog.config.loading import parse_config
from methprog.io.sheets import read_sheet
from methprog.validate.study import Study


def build_simulated_study(table: pd.DataFrame, **config_changes: object) -> Study:
    """Return an external study of `table`: score, time in months, event, optionally centre, and any covariates."""
    config = parse_config({"clinical": "clinical.tsv", "outcome": {"unit": "months"}} | config_changes)
    table = table.set_axis([f"S{index}" for index in range(len(table))]).rename_axis("sample")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "clinical.tsv")
        table.to_csv(path, sep="\t")
        variables = ClinicalVariables([read_sheet(path, ["sample"])], config)
    score = table["score"]
    patients = table[["score"]].assign(
        cohort="validation",
        centre=table.get("centre", "validation"),
        discovery=False,
        years=(table["time"] / 12).round(10),
        event=table["event"].astype(bool),
        fold=None,
        high=score > score.median(),
    )
    return Study(patients, variables, config, score_sd=score.std(), quartiles=tuple(score.quantile([0.25, 0.5, 0.75])))
