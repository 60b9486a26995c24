"""The parts of a model that are needed to measure its features in new samples."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from methprog.features.pairs import compute_pair_values

COORDINATE_KEYS = ("chrom", "start", "end", "cpgs")


@dataclass(frozen=True)
class Feature:
    """A region or CpG, with 0-based half-open coordinates; a gene, with only a name; or a pair of two `parts`."""

    type: str
    name: str
    chrom: str = ""
    start: int = 0
    end: int = 0
    cpgs: list[int] = field(default_factory=list)
    parts: tuple["Feature", ...] = ()

    @classmethod
    def from_pair(cls, first: "Feature", second: "Feature") -> "Feature":
        return cls("pair", f"{first.name}|{second.name}", parts=(first, second))

    @classmethod
    def from_parts(cls, parts: "list[Feature]") -> "Feature":
        """Return the pair of two `parts`, or the only one."""
        return cls.from_pair(*parts) if len(parts) == 2 else parts[0]

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Feature":
        coordinates = {key: content[key] for key in COORDINATE_KEYS if key in content}
        parts = tuple(map(cls.from_json, content.get("of", ())))
        return cls(content["type"], content["name"], **coordinates, parts=parts)

    def to_json(self) -> dict[str, Any]:
        content: dict[str, Any] = {"type": self.type, "name": self.name}
        if self.chrom:
            content |= {"chrom": self.chrom, "start": self.start, "end": self.end, "cpgs": self.cpgs}
        if self.parts:
            content["of"] = [part.to_json() for part in self.parts]
        return content


@dataclass(frozen=True)
class Coefficients:
    """Each feature's coefficient, and its training mean, which replaces a missing value."""

    weights: np.ndarray
    imputation_values: np.ndarray

    def compute_missing_fraction(self, feature_values: np.ndarray) -> np.ndarray:
        """Return, for each row of samples by features, the fraction of absolute coefficient whose value is NaN."""
        missing_weight = np.zeros(len(feature_values))
        # One feature at a time, so that a sample's result is bitwise the same alone or in a cohort.
        for values, weight in zip(feature_values.T, self.weights, strict=True):
            missing_weight += abs(weight) * np.isnan(values)
        return (missing_weight / np.abs(self.weights).sum()).round(12)


@dataclass(frozen=True)
class MeasurementSpec:
    """What to measure, and how. Each mapping has the form of the key of the same name in model.json."""

    assay: str
    genome: dict[str, Any]
    levels: dict[str, Any]
    features: list[Feature]
    reads: dict[str, Any] | None = field(default=None, kw_only=True)  # how training reads, if any, were counted
    scaling: str = field(default="none", kw_only=True)
    expression: dict[str, Any] | None = field(default=None, kw_only=True)
    qc: dict[str, Any] = field(default_factory=dict, kw_only=True)  # empty before format 3
    training_hashes: dict[str, Any] | None = field(default=None, kw_only=True)

    @cached_property
    def inputs(self) -> list[Feature]:
        """The features to measure, with each pair replaced by its parts."""
        if not self.has_pairs:
            return self.features
        parts = (part for feature in self.features for part in feature.parts or [feature])
        return list({part.name: part for part in parts}.values())

    @property
    def input_names(self) -> list[str]:
        return [feature.name for feature in self.inputs]

    @property
    def hashed_names(self) -> list[str]:
        """The CpGs or genes whose raw values identify a training sample."""
        blocks = (self.training_hashes or {}).get("blocks", ())
        return list(dict.fromkeys(name for block in blocks for name in block))

    @property
    def has_pairs(self) -> bool:
        return any(feature.parts for feature in self.features)

    @property
    def has_genes(self) -> bool:
        return any(feature.type == "gene" for feature in self.inputs)

    def combine_inputs(self, input_values: np.ndarray) -> np.ndarray:
        """Return samples by features, from `input_values`, samples by inputs."""
        if not self.has_pairs:
            return input_values
        values_by_name = dict(zip(self.input_names, input_values.T, strict=True))
        columns = [
            compute_pair_values(*(values_by_name[part.name] for part in feature.parts))
            if feature.parts
            else values_by_name[feature.name]
            for feature in self.features
        ]
        return np.column_stack(columns)
