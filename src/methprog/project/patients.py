"""The patients of a run, and which of their samples are used for training."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from methprog.assays import get_assay
from methprog.cohort.barcodes import NORMAL_TISSUE
from methprog.cohort.clinical import ClinicalData, get_training_cohorts, list_clinical_sources, read_clinical
from methprog.config.steps import Recipe, SplitStep
from methprog.config.types import ProjectConfig
from methprog.signature.resampling import split_holdout


def read_patients(
    config: ProjectConfig, recipes: Sequence[Recipe], project_directory: Path, measured_samples: Collection[str] | None
) -> ClinicalData:
    """Read the clinical tables for `measured_samples`, or all samples if None, and apply any split in `recipes`."""
    clinical = read_clinical(
        list_clinical_sources(config),
        get_training_cohorts(config),
        config.follow_up,
        project_directory,
        measured_samples,
    )
    if not get_assay(config.assay).capabilities.has_coordinates:
        clinical = clinical.exclude_non_primary_tissues()
    # Recipes that are compared use the same folds, and therefore the same split.
    training_fractions = [recipe.get_step(SplitStep).training for recipe in recipes if recipe.has_step(SplitStep)]
    if training_fractions:
        clinical = replace(clinical, samples=split_holdout(clinical.samples, min(training_fractions), config.seed))
    return clinical


def find_training_normals(
    clinical: ClinicalData, discovery_cohorts: Sequence[str], measured_samples: Collection[str]
) -> dict[str, str]:
    """Return the patient of each normal tissue sample that may be used for training, by sample id.

    Samples of validation patients are excluded.
    """
    tissues = clinical.describe_tissues()
    is_eligible = tissues["cohort"].isin([*discovery_cohorts, ""]) & tissues.index.isin(measured_samples)
    is_eligible &= ~tissues["patient"].isin(clinical.samples.query("not discovery")["patient"])
    return tissues["patient"][is_eligible & (tissues["tissue"] == NORMAL_TISSUE)].fillna("").sort_index().to_dict()
