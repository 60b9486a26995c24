"""The frozen model, and model.json."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from methprog.assays import get_assay
from methprog.errors import InputError, raise_problems
from methprog.features.spec import Coefficients, Feature, MeasurementSpec
from methprog.io.files import open_input, to_json, write_text
from methprog.io.json_schema import iter_schema_problems

if TYPE_CHECKING:
    from methprog.features.matrix import FeatureMatrix
    from methprog.survival.outcome import Outcome

MAX_MODEL_BYTES = 2**25
FORMAT_VERSION = 3


@dataclass(frozen=True)
class Scorer(Coefficients):
    """Converts feature values, of any kind, to a score, a risk group and survival probabilities."""

    max_missing_weight: float
    cutoff: float = np.nan  # NaN if the model has no risk groups
    training_mean: float = 0.0
    training_sd: float = 1.0
    training_quartiles: tuple[float, ...] = ()
    baseline_survival: np.ndarray = field(default_factory=lambda: np.ones(1))  # at 0, 1, 2... months

    def score_samples(self, feature_values: np.ndarray) -> pd.DataFrame:
        """Return score, group and coverage for each row of `feature_values`, samples by features.

        Coverage is the fraction of absolute coefficient that was measured.
        """
        score = np.zeros(len(feature_values))
        # One feature at a time, so that a sample's score is bitwise the same alone or in a cohort.
        for values, weight, mean in zip(feature_values.T, self.weights, self.imputation_values, strict=True):
            score += weight * np.where(np.isnan(values), mean, values)
        missing_fraction = self.compute_missing_fraction(feature_values)
        is_scored = missing_fraction <= self.max_missing_weight
        group = pd.Series(np.where(score > self.cutoff, "high", "low"), dtype=str)
        group = group.where(is_scored & ~np.isnan(self.cutoff))
        return pd.DataFrame(
            {"score": np.where(is_scored, score, np.nan), "group": group, "coverage": 1 - missing_fraction}
        )

    def predict_survival(self, score: np.ndarray, years: float) -> np.ndarray:
        """Return the probability of surviving `years` for each `score`."""
        return compute_survival(self.baseline_survival, score - self.training_mean, years)


def compute_survival(monthly_baseline: Any, linear_predictor: np.ndarray, years: float) -> np.ndarray:
    """Return survival at `years` for each centred `linear_predictor`, or NaN past the end of training follow-up."""
    baseline = np.interp(years * 12, np.arange(len(monthly_baseline)), monthly_baseline, right=np.nan)
    return np.where(np.isnan(linear_predictor), np.nan, baseline ** np.exp(linear_predictor))


def compute_monthly_survival(linear_predictor: np.ndarray, outcome: "Outcome") -> np.ndarray:
    """Return baseline survival at 0, 1, 2... months, for times in years. The fixed grid discloses no patient's time."""
    from methprog.survival.cox import estimate_baseline_survival  # only training needs the Cox kernels

    months = np.arange(int(outcome.time.max() * 12 + 1e-6) + 1)
    return estimate_baseline_survival(linear_predictor, outcome, (months / 12).round(10))


@dataclass(frozen=True)
class Model(MeasurementSpec):
    """The features to measure, and the scorer for their values."""

    scorer: Scorer
    provenance: dict[str, Any]

    @property
    def is_trained(self) -> bool:
        """False for a table of coefficients, which has no distribution of training scores."""
        return bool(self.scorer.training_quartiles)

    def drop_calibration(self) -> "Model":
        """Return a copy with no cutoff and no distribution of training scores, which hold for one assay alone."""
        return replace(self, scorer=replace(self.scorer, cutoff=np.nan, training_quartiles=()))

    def score_features(self, features: "FeatureMatrix") -> pd.DataFrame:
        """Return score, group and coverage, indexed by the sample ids of `features`.

        Unlike `predict`, this applies no QC: the values must be on the scale of training.
        """
        if features.scaling != self.scaling:
            raise InputError(
                f"The model has scaling {self.scaling!r}, but the matrix has {features.scaling!r}. "
                "Score the matrix's file with `predict`, which applies the model's scaling."
            )
        scorer = self.scorer if features.assay_name == self.assay else self.drop_calibration().scorer
        feature_values = self.combine_inputs(features.get_values(self.input_names))
        return scorer.score_samples(feature_values).set_axis(features.sample_ids.rename("sample"))

    def save(self, path: Path) -> None:
        """Write the model to `path`, as a model.json."""
        write_text(Path(path), to_json(self.to_json(), indent=1))

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Read and validate the model.json at `path`, of any format version up to FORMAT_VERSION."""
        content = _read_model_file(path)
        if content["format_version"] < 3 and content.get("expression"):
            _update_gene_names(content)
        model = cls.from_json(content)
        has_coordinates = get_assay(model.assay).capabilities.has_coordinates
        if any((feature.type == "gene") == has_coordinates for feature in model.inputs):
            raise InputError(f"{path}: its features are not those of assay {model.assay}.")
        if (panel := model.qc.get("panel")) and 2 * panel["pair_count"] > len(panel["sites"]):
            raise InputError(f"{path}: qc.panel.pair_count exceeds the pairs in qc.panel.sites. Copy the file again.")
        return model

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Model":
        features = content["features"]
        training_score = content["training_score"]
        scorer = Scorer(
            weights=np.array([feature["weight"] for feature in features], float),
            imputation_values=np.array([feature["fill"] for feature in features], float),
            max_missing_weight=content["max_missing_weight"],
            cutoff=content["cutoff"],
            training_mean=training_score["mean"],
            training_sd=training_score["sd"],
            training_quartiles=tuple(training_score["quartiles"]),
            baseline_survival=np.array(content["baseline_survival"], float),
        )
        return cls(
            assay=content["assay"],
            genome=content["genome"],
            levels=content["levels"],
            features=list(map(Feature.from_json, features)),
            scorer=scorer,
            provenance=content["provenance"],
            reads=content.get("reads"),
            scaling=content["scaling"]["method"],
            expression=content.get("expression"),
            qc=content.get("qc", {}),
            training_hashes=content.get("training_hashes"),
        )

    def to_json(self) -> dict[str, Any]:
        scorer = self.scorer
        optional_fields = {"expression": self.expression, "qc": self.qc, "training_hashes": self.training_hashes}
        return {
            "format_version": self._get_min_format_version(),
            "assay": self.assay,
            "provenance": self.provenance,
            "features": [
                feature.to_json() | {"weight": float(weight), "fill": float(mean)}
                for feature, weight, mean in zip(self.features, scorer.weights, scorer.imputation_values, strict=True)
            ],
            "levels": self.levels,
            "reads": self.reads,
            "scaling": {"method": self.scaling},
            "cutoff": scorer.cutoff,
            "max_missing_weight": scorer.max_missing_weight,
            "training_score": {
                "mean": scorer.training_mean,
                "sd": scorer.training_sd,
                "quartiles": list(scorer.training_quartiles),
            },
            "baseline_survival": scorer.baseline_survival.tolist(),
            "genome": self.genome,
        } | {key: value for key, value in optional_fields.items() if value}

    def _get_min_format_version(self) -> int:
        """Return the lowest format that can hold the model, so that older releases can read it where possible."""
        if self.qc or self.training_hashes or "unit" in (self.expression or {}):
            return FORMAT_VERSION
        return 2 if self.has_pairs or self.has_genes else 1


def _read_model_file(path: Path) -> dict[str, Any]:
    """Return the content of `path`, validated against the JSON Schema."""
    with open_input(path) as stream:
        text = stream.read(MAX_MODEL_BYTES).decode("utf-8-sig")
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not a model.json ({error}). Copy it again.") from None
    if not isinstance(content, dict) or type(content.get("format_version")) is not int:
        raise InputError(f"{path}: this is not a model.json: it has no format_version.")
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: it was written by a newer methprog. Upgrade to read it.")
    raise_problems(iter_schema_problems(content, "model", path))
    if not any(feature["weight"] for feature in content["features"]):
        raise InputError(f"{path}: every weight is zero, so it gives no score.")
    return content


def _update_gene_names(content: dict[str, Any]) -> None:
    """Rename genes in `content` in place. Format 2 kept names such as TP53|7157, which matrices now give as TP53."""
    from methprog.expression.genes import normalise_gene_name

    for feature in content["features"]:
        for gene in feature.get("of", [feature]):
            gene["name"] = normalise_gene_name(gene["name"])
    expression = content["expression"]
    counts = expression.get("counts") or {}
    for parent, key in ((expression, "genes"), (counts, "reference"), (counts, "lengths")):
        if key in parent:
            parent[key] = {normalise_gene_name(name): value for name, value in parent[key].items()}
