"""A model's features as measured in a set of samples, with each sample's QC."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from methprog.features.spec import MeasurementSpec


@dataclass(frozen=True)
class Measurements:
    """Every field but `is_calibrated` has one row for each of `sample_ids`."""

    sample_ids: Sequence[str]
    feature_values: np.ndarray  # samples by features
    coverage: np.ndarray  # from 0 to 1
    failures: list[str]  # "" for a sample that passes QC
    input_values: np.ndarray | None = None  # samples by inputs, before any scaling
    raw_values: pd.DataFrame | None = None  # samples by the spec's `hashed_names`, as they were read
    is_calibrated: bool = True  # whether the model's cutoff and baseline survival apply

    @classmethod
    def from_failure(cls, spec: MeasurementSpec, sample_id: str, reason: str) -> "Measurements":
        """Return the measurements of one sample that could not be measured."""
        return cls([sample_id], np.full((1, len(spec.features)), np.nan), np.zeros(1), [reason])

    def add_failures(self, failures: Sequence[str]) -> "Measurements":
        """Return a copy with `failures`, one for each sample, before the existing ones."""
        joined_failures = ["; ".join(filter(None, reasons)) for reasons in zip(failures, self.failures, strict=True)]
        return replace(self, failures=joined_failures)
