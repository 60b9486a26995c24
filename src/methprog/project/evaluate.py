"""Validation of any score in a table, without a project."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from methprog.cohort.clinical import EXCLUSION_COLUMNS, ClinicalData, list_clinical_sources, read_clinical
from methprog.cohort.endpoints import read_endpoints
from methprog.cohort.mutations import read_mutations
from methprog.cohort.variables import ClinicalVariables
from methprog.config.loading import parse_config
from methprog.config.types import ProjectConfig
from methprog.errors import InputError
from methprog.io.sheets import normalise_column_name
from methprog.project.checks import check_variables
from methprog.project.outputs import get_software_versions
from methprog.result_schemas.samples import EXCLUSIONS, PATIENT_FLOW
from methprog.results import ResultSet
from methprog.validate.analysis import analyse_study
from methprog.validate.assembly import aggregate_by_patient
from methprog.validate.samples import iter_patient_flow_rows
from methprog.validate.study import Study, get_survival_column

TRAINING_COHORT_PATTERN = re.compile(r"(?<![a-z])(?:discovery|train|derivation|development)", re.IGNORECASE)

log = logging.getLogger(__name__)


def analyse_table(table: Path, score: str, config: dict[str, Any], cutoff: float | None = None) -> ResultSet:
    """Validate the column `score` of `table`. Scores above `cutoff`, by default the median, are high risk.

    `config` has a project's clinical keys, as read from YAML. The score is assumed to have been trained on its
    `discovery` cohorts. Without that key, cohorts whose name matches TRAINING_COHORT_PATTERN are reported as apparent.
    """
    project_config = parse_config({"title": f"Validation of {score}"} | config | {"clinical": str(table)}, "settings")
    discovery_cohorts = project_config.discovery if "discovery" in config else []
    clinical = _read_table(project_config, score, discovery_cohorts)
    variables = ClinicalVariables(clinical.sheets, project_config)
    for warning in check_variables(variables, project_config):
        log.warning("%s", warning)
    scores = clinical.sheets[0].parse_numbers("score").set_axis(variables.index)
    samples = clinical.samples.assign(score=clinical.samples["sample"].map(scores))
    samples["is_training_sample"] = False if discovery_cohorts else _infer_training_samples(samples["cohort"])
    if samples["score"].nunique() < 2:
        raise InputError(
            f"{table}: {normalise_column_name(score)!r} is missing, or the same, in every patient with follow-up."
        )
    unscored_samples = samples[samples["score"].isna()].assign(step="scoring", reason="no score")
    exclusions = pd.concat([clinical.exclusions, unscored_samples[EXCLUSION_COLUMNS]], ignore_index=True)

    study = _build_study(aggregate_by_patient(samples.dropna(subset="score")), variables, project_config, cutoff)
    study = replace(study, endpoints=read_endpoints(clinical, project_config.follow_up, Path(), set(samples["sample"])))
    if project_config.mutations is not None:
        study = replace(study, mutations=read_mutations(project_config.mutations, Path(), samples["sample"]))
    result_set = analyse_study(study)
    result_set.set_table(EXCLUSIONS, exclusions)
    result_set.add_rows(PATIENT_FLOW, iter_patient_flow_rows(samples, exclusions))
    result_set.summary.versions = get_software_versions()
    result_set.summary.evaluated_column = score
    result_set.summary.is_simulated = "true_risk" in variables
    return result_set


def _read_table(config: ProjectConfig, score_column: str, discovery_cohorts: list[str]) -> ClinicalData:
    (source,) = list_clinical_sources(config)
    source = replace(source, columns=source.columns | {"score": score_column}, number_rows=True)
    return read_clinical([source], discovery_cohorts, config.follow_up, Path(), None)


def _infer_training_samples(cohorts: pd.Series) -> pd.Series:
    """Return a mask of the samples whose cohort's name suggests training, and log a warning for each such cohort."""
    is_training_sample = cohorts.str.contains(TRAINING_COHORT_PATTERN)
    for cohort in cohorts[is_training_sample].unique():
        log.warning(
            "Cohort %s is reported as apparent because of its name. If the score was not trained on it, rename it.",
            cohort,
        )
    return is_training_sample


def _build_study(
    patients: pd.DataFrame, variables: ClinicalVariables, config: ProjectConfig, cutoff: float | None
) -> Study:
    """The default cutoff, the quartiles and the SD come from the discovery patients, if any. None uses an outcome."""
    has_discovery = patients["discovery"].any()
    reference_scores = patients["score"][patients["discovery"]] if has_discovery else patients["score"]
    for column_name in map(get_survival_column, config.horizons.auc):
        if column_name in variables:
            patients[column_name] = pd.to_numeric(variables[column_name], errors="coerce")
            if not patients[column_name].dropna().between(0, 1).all():
                raise InputError(f"Column {column_name!r} should hold probabilities of survival, from 0 to 1.")
    threshold = reference_scores.median() if cutoff is None else cutoff
    return Study(
        patients.assign(fold=None, high=patients["score"] > threshold),
        variables,
        config,
        is_log_hazard=False,
        cutoff_is_frozen=cutoff is not None or has_discovery,
        score_sd=reference_scores.std() or 1.0,
        quartiles=tuple(np.quantile(reference_scores, [0.25, 0.5, 0.75])),
    )
