"""Deciding which measured samples get a score. The workflow and `predict` both use these rules."""

import numpy as np
import pandas as pd

from methprog.assays import get_assay
from methprog.features.measurements import Measurements
from methprog.signature.model import Model

QC_PASS = "pass"


def get_min_coverage(model: Model) -> float:
    """Return the coverage that a score needs. It is relative to training, since RRBS covers a part of each region."""
    return round((1 - model.scorer.max_missing_weight) * model.qc.get("training_coverage", 1), 12)


def mask_failed_samples(
    model: Model, measurements: Measurements, *, keep_failed: bool = False
) -> tuple[np.ndarray, list[str]]:
    """Return samples by features, NaN for a sample that gets no score, and each sample's reason for failing QC.

    With `keep_failed`, only low coverage withholds a score.
    """
    has_low_coverage = measurements.coverage < get_min_coverage(model)
    has_low_coverage |= model.scorer.score_samples(measurements.feature_values)["score"].isna().to_numpy()
    unit = get_assay(model.assay).capabilities.measurement_unit
    failures = list(measurements.failures)
    for row in np.flatnonzero(has_low_coverage):
        if not failures[row]:
            failures[row] = f"low coverage: only {measurements.coverage[row]:.0%} of the model's {unit} were measured"
    is_withheld = has_low_coverage if keep_failed else np.array(failures, str) != ""
    return np.where(is_withheld[:, None], np.nan, measurements.feature_values), failures


def score_measurements(model: Model, measurements: Measurements) -> pd.DataFrame:
    """Return score, group, coverage and qc for each sample of `measurements`."""
    feature_values, failures = mask_failed_samples(model, measurements)
    scores = model.scorer.score_samples(feature_values)
    return scores.assign(coverage=measurements.coverage, qc=[failure or QC_PASS for failure in failures])
