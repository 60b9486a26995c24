"""The job that assigns the risk groups, which the biology sections compare."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from methprog.config.biology_job_types import GroupPatientsJobConfig, ScreenCriteria
from methprog.io.files import read_json, write_json
from methprog.jobs.work_files import read_levels, read_manifests, select_passing_outcomes
from methprog.methylation.qc import get_passing_samples
from methprog.signature.model import Model
from methprog.signature.resampling import is_eligible_for_training
from methprog.validate.assembly import aggregate_by_patient

PATIENT_COLUMNS = ["sample", "cohort", "centre", "score", "high"]

Value = TypeVar("Value")


@dataclass(frozen=True)
class RiskGroups:
    """`patients` has a row for each scored patient, indexed by their first sample id.

    `screen` is how the `training_samples` were screened, or None for expression.
    """

    patients: pd.DataFrame
    training_samples: list[str]
    screen: ScreenCriteria | None

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Read the output of `group_patients`."""
        content = read_json(path)
        patients = pd.DataFrame(content["patients"]).astype({"sample": str, "score": float, "high": bool})
        screen = ScreenCriteria.model_validate(content["screen"]) if content["screen"] else None
        return cls(patients.set_index("sample"), content["training"], screen)

    @property
    def traits(self) -> pd.DataFrame:
        return pd.DataFrame({"score": self.patients["score"], "high risk": self.patients["high"]}, dtype=float)

    def get_screen(self) -> ScreenCriteria:
        """Return `screen`, which every methylation run has."""
        assert self.screen is not None
        return self.screen


def group_patients(
    config: GroupPatientsJobConfig, manifests: list[Path], levels: list[Path], fit: Path, groups: Path
) -> None:
    """Write each patient's risk group. It is separate from validation, so editing a covariate reruns no shard."""
    fit_content = read_json(fit)
    recipe_name = fit_content.get("recipe")
    samples = select_passing_outcomes(config.samples, get_passing_samples(read_manifests(manifests)))
    is_eligible = is_eligible_for_training(samples, select_for_recipe(config.min_follow_up_months, recipe_name))
    patients = pd.DataFrame(columns=PATIENT_COLUMNS)
    if fit_content["model"]:
        patients = _assign_groups(Model.from_json(fit_content["model"]), samples, read_levels(levels))
    write_json(
        groups,
        {
            "patients": patients.to_dict("list"),
            "training": samples["sample"][samples["discovery"] & is_eligible].tolist(),
            "screen": select_for_recipe(config.screens, recipe_name).to_dict() if config.screens else None,
        },
    )


def _assign_groups(model: Model, samples: pd.DataFrame, levels: pd.DataFrame) -> pd.DataFrame:
    scores = model.scorer.score_samples(levels.loc[samples["sample"]].to_numpy())["score"].to_numpy()
    patients = aggregate_by_patient(samples.assign(score=scores).dropna(subset="score")).reset_index()
    cutoff = patients["score"].median() if np.isnan(model.scorer.cutoff) else model.scorer.cutoff
    return patients.assign(high=patients["score"] > cutoff)[PATIENT_COLUMNS]


def select_for_recipe(values_by_recipe: Mapping[str, Value], recipe_name: str | None) -> Value:
    """Return the value of the fit's `recipe_name`. A frozen model has no recipe, and gets the first value."""
    return values_by_recipe.get(recipe_name or "", next(iter(values_by_recipe.values())))


def read_fitted_model(fit: Path) -> Model | None:
    """Return the model in the work file `fit`, or None if the recipe produced none."""
    content = read_json(fit)["model"]
    return Model.from_json(content) if content else None
