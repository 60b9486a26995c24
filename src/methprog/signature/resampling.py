"""Planning the fits of a run. A fit is a recipe applied to one set of training samples."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.random import Generator

from methprog.cohort.outcomes import get_outcome
from methprog.config.steps import EligibilityStep, Recipe
from methprog.io.files import read_json, write_json
from methprog.seeding import create_rng
from methprog.survival.pair_screen import TrainingSet

FULL_FIT = "full"
HOLDOUT_SUFFIX = " (set aside)"

FitKind = Literal["full", "fold", "centre", "permutation", "split"]


@dataclass(frozen=True)
class PlannedFit:
    """The lists hold rows of the plan's samples. Row `training[i]` trains with the outcome of row `outcomes[i]`.

    The field names are the keys in plan.json.
    """

    name: str
    kind: FitKind
    training: list[int]
    outcomes: list[int]
    held_out: list[int]


@dataclass(frozen=True)
class FitPlan:
    """The discovery samples and their fits. The fits that build a model come first."""

    samples: pd.DataFrame
    fits: list[PlannedFit]

    @classmethod
    def from_file(cls, path: Path) -> "FitPlan":
        content = read_json(path)
        return cls(pd.DataFrame(content["samples"]), [PlannedFit(**fit) for fit in content["fits"]])

    def write_file(self, path: Path) -> None:
        write_json(path, {"samples": self.samples.to_dict("list"), "fits": [asdict(fit) for fit in self.fits]})

    @property
    def model_count(self) -> int:
        return sum(fit.kind in ("full", "fold", "centre") for fit in self.fits)

    def find_fit_index(self, fit_name: str) -> int:
        return [fit.name for fit in self.fits].index(fit_name)

    def build_training_sets(self) -> list[TrainingSet]:
        """Return the training rows and outcome of each fit."""
        outcome = get_outcome(self.samples)
        return [TrainingSet(np.array(fit.training, int), outcome[fit.outcomes]) for fit in self.fits]


def count_centre_fits(centres: pd.Series, fold_count: int) -> int:
    """Return the number of leave-centre-out fits: at most `fold_count`, so small centres may be held out together."""
    return min(centres.nunique(), fold_count) if centres.nunique() > 1 else 0


def list_model_fit_names(fold_count: int, centre_fit_count: int) -> list[str]:
    """Return the names of the fits that build a model, in the order of a plan."""
    return [
        FULL_FIT,
        *(f"fold_{index + 1}" for index in range(fold_count)),
        *(f"centre_{index + 1}" for index in range(centre_fit_count)),
    ]


def get_min_follow_up_months(recipe: Recipe) -> float:
    """Return the follow-up that `recipe` requires of a training patient."""
    step = recipe.find_step(EligibilityStep)
    return step.min_follow_up_months if step else 0


def has_min_follow_up(years: np.ndarray, min_follow_up_months: float) -> np.ndarray:
    """Return a boolean mask of the follow-up times `years` that reach `min_follow_up_months`."""
    return years >= round(min_follow_up_months / 12, 10)


def is_eligible_for_training(samples: pd.DataFrame, min_follow_up_months: float) -> np.ndarray:
    """Return a boolean mask of the `samples` whose column `years` reaches `min_follow_up_months`."""
    return has_min_follow_up(samples["years"].to_numpy(), min_follow_up_months)


def plan_fits(
    samples: pd.DataFrame,
    *,
    folds: int,
    centre_fits: int,
    permutations: int,
    seed: int,
    min_follow_up_months: float = 0,
) -> FitPlan:
    """Plan the full fit, and the given numbers of cross-validation, leave-centre-out and permutation fits.

    Every sample is held out once, eligible or not: an estimate that omits early deaths would be biased.
    """
    samples = samples.sort_values("sample", ignore_index=True)
    rows = np.arange(len(samples))
    eligible_rows = rows[is_eligible_for_training(samples, min_follow_up_months)]
    held_out_sets: list[tuple[FitKind, np.ndarray]] = [("full", rows[:0])]
    if folds:
        patient_ids = samples["patient"].to_numpy()
        fold_indices = assign_folds(patient_ids, samples["event"].to_numpy(), folds, create_rng(seed, "folds"))
        held_out_sets += [("fold", rows[fold_indices == index]) for index in range(folds)]
    if centre_fits:
        group_indices = _group_centres(samples["centre"], centre_fits)
        held_out_sets += [("centre", rows[group_indices == index]) for index in range(centre_fits)]
    fits = []
    for name, (kind, held_out_rows) in zip(list_model_fit_names(folds, centre_fits), held_out_sets, strict=True):
        training_rows = np.setdiff1d(eligible_rows, held_out_rows).tolist()
        fits.append(PlannedFit(name, kind, training_rows, training_rows, held_out_rows.tolist()))
    for index in range(permutations):
        name = f"permutation_{index + 1}"
        outcome_rows = eligible_rows[_permute_outcomes(samples.iloc[eligible_rows], create_rng(seed, name))]
        fits.append(PlannedFit(name, "permutation", eligible_rows.tolist(), outcome_rows.tolist(), []))
    return FitPlan(samples, fits)


def split_holdout(samples: pd.DataFrame, training_fraction: float, seed: int) -> pd.DataFrame:
    """Keep `training_fraction` of each discovery cohort's patients, by event, and hold out the rest as a cohort."""
    patients = samples[samples["discovery"]].drop_duplicates("patient")
    draws = pd.Series(create_rng(seed, "set aside").random(len(patients)), patients.index)
    strata = draws.groupby([patients["cohort"], patients["event"]])
    holdout_patients = patients["patient"][strata.rank() - 0.5 > training_fraction * strata.transform("size")]
    is_holdout = samples["patient"].isin(holdout_patients)
    return samples.assign(
        cohort=samples["cohort"].mask(is_holdout, samples["cohort"] + HOLDOUT_SUFFIX),
        discovery=samples["discovery"] & ~is_holdout,
    )


def plan_splits(samples: pd.DataFrame, random_split_count: int, seed: int, min_follow_up_months: float = 0) -> FitPlan:
    """Plan a training and a test fit for the real split of `samples`, and for random ones of equal size and events."""
    first_rows, patient_indices = _index_patients(samples["patient"].to_numpy())
    is_training_patient = samples["discovery"].to_numpy()[first_rows]
    patient_events = samples["event"].to_numpy()[first_rows]
    is_eligible = is_eligible_for_training(samples, min_follow_up_months)
    fits = []
    for split_index in range(random_split_count + 1):
        is_training = is_training_patient[patient_indices]
        for half, is_member in (("train", is_training & is_eligible), ("test", ~is_training)):
            rows = np.flatnonzero(is_member).tolist()
            fits.append(PlannedFit(f"split_{split_index}_{half}", "split", rows, rows, []))
        rng = create_rng(seed, f"split_{split_index}")
        is_training_patient = is_training_patient[_permute_blocks(patient_events, rng)]
    return FitPlan(samples, fits)


def assign_folds(patient_ids: np.ndarray, strata: np.ndarray, fold_count: int, rng: Generator) -> np.ndarray:
    """Return a fold index for each sample. Folds are balanced within `strata`, and a patient is in one fold."""
    first_rows, patient_indices = _index_patients(patient_ids)
    patient_order = np.lexsort((rng.random(len(first_rows)), strata[first_rows]))
    return (np.argsort(patient_order) % fold_count)[patient_indices]


def _index_patients(patient_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first row of each patient, in sorted order, and each row's index in that order."""
    _, first_rows, patient_indices = np.unique(patient_ids, return_index=True, return_inverse=True)
    return first_rows, patient_indices


def _group_centres(centres: pd.Series, group_count: int) -> np.ndarray:
    """Return a group index for each sample. The largest remaining centre joins the smallest group."""
    group_sizes = np.zeros(group_count, int)
    group_by_centre = {}
    for centre, size in centres.value_counts().sort_index().sort_values(ascending=False, kind="stable").items():
        group_by_centre[centre] = int(group_sizes.argmin())
        group_sizes[group_by_centre[centre]] += size
    return centres.map(group_by_centre).to_numpy()


def _permute_outcomes(samples: pd.DataFrame, rng: Generator) -> np.ndarray:
    """Return the row whose outcome each sample takes, within cohort and centre, so the null keeps centre effects."""
    first_rows, patient_indices = _index_patients(samples["patient"].to_numpy())
    blocks = samples.groupby(["cohort", "centre"]).ngroup().to_numpy()[first_rows]
    return first_rows[_permute_blocks(blocks, rng)][patient_indices]


def _permute_blocks(blocks: np.ndarray, rng: Generator) -> np.ndarray:
    """Return a random permutation that maps each index to one with the same value in `blocks`."""
    permutation = np.empty(len(blocks), int)
    permutation[np.argsort(blocks, kind="stable")] = np.lexsort((rng.random(len(blocks)), blocks))
    return permutation
