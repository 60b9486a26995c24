"""The job that turns fits and feature levels into the result tables."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from methprog.assays import get_assay
from methprog.assays.base import get_assay_warning
from methprog.assays.expression import open_profiles
from methprog.cohort.clinical import ClinicalData
from methprog.cohort.endpoints import read_endpoints
from methprog.cohort.mutations import read_mutations
from methprog.cohort.variables import ClinicalVariables
from methprog.config.steps import Recipe
from methprog.config.validate_job_types import ValidateJobConfig
from methprog.errors import InputError
from methprog.features.expression import find_scale_problem
from methprog.io.files import compute_digest, read_json
from methprog.jobs.work_files import read_levels, read_manifests
from methprog.methylation.qc import concatenate_tables, require_distinct_samples
from methprog.project.outputs import get_software_versions, write_tables
from methprog.project.patients import read_patients
from methprog.result_schemas import samples as sample_schemas
from methprog.result_schemas import selection as selection_schemas
from methprog.result_summary import ComponentSummary, Summary
from methprog.results import ResultSet
from methprog.signature.hashing import match_aggregates
from methprog.signature.model import Model
from methprog.signature.resampling import get_min_follow_up_months, is_eligible_for_training
from methprog.validate.analysis import analyse_study
from methprog.validate.assembly import FitRecord, build_study, tabulate_out_of_fold
from methprog.validate.choices import iter_panel_rows
from methprog.validate.description import iter_component_rows
from methprog.validate.features import add_model_results, add_selection_results
from methprog.validate.samples import is_duplicate_of_discovery, iter_identity_rows, iter_patient_flow_rows
from methprog.validate.study import Study
from methprog.validate.subtypes import add_subtypes

log = logging.getLogger(__name__)

Manifest = dict[str, Any]  # the content of a role's manifest.json
ComponentRecord = dict[str, Any]  # the content of components.json


def validate_score(
    config: ValidateJobConfig,
    manifests: list[Path],
    levels: list[Path],
    fits: list[Path],
    screen: Path,
    confirmation: list[Path],
    components: Path,
    subtypes: list[Path],
    result_set: Path,
) -> None:
    """Compute every statistic, and write the result tables and the work file `result_set`.

    `manifests` and `levels` have a file for each role, and `fits` starts with the full fit. `confirmation` and
    `subtypes` are empty if those analyses are off.
    """
    project = config.project
    role_manifests = read_manifests(manifests)
    fit_records = [read_json(path) for path in fits]
    full_fit = fit_records[0]
    model = Model.from_json(full_fit["model"]) if full_fit["model"] else None
    recipe = _get_fitted_recipe(config.recipes, full_fit)
    is_frozen = project.model is not None

    qc = concatenate_tables(role_manifests, "qc")
    if compute_digest(sorted(qc["sample"])) != config.samples_digest:
        # Snakemake silently keeps a stale manifest if it cannot plan the import that would replace it.
        raise InputError(
            f"The imported samples are not those that are listed now. Delete {result_set.parent}, and rerun."
        )
    clinical = read_patients(project, config.recipes, Path(), set(qc["sample"]))
    samples = _select_passing_samples(clinical, qc, role_manifests)
    feature_levels = read_levels(levels).loc[samples["sample"]]
    samples = _score_samples(samples, model, feature_levels, levels)
    samples["is_training_sample"] = _find_training_samples(model, samples, levels) if model and is_frozen else False
    component_record = read_json(components)
    # The same tumour under another id would make the external estimates optimistic.
    is_duplicate = is_duplicate_of_discovery(samples, component_record["alike"]) & project.qc.exclude
    min_follow_up_months = 0 if is_frozen else get_min_follow_up_months(recipe)
    exclusions = _tabulate_exclusions(clinical, qc, samples, is_duplicate, min_follow_up_months)
    qc = _add_scoring_failures(qc, samples)
    samples = samples.drop(columns="failure")

    study = build_study(samples[~is_duplicate], fit_records, ClinicalVariables(clinical.sheets, project), project)
    study = _load_optional_data(study, clinical, samples["sample"], set(qc["sample"]), role_manifests)
    results = analyse_study(study)
    results.set_table(sample_schemas.SCORES, _tabulate_scores(samples, fit_records))
    results.set_table(sample_schemas.QC, qc)
    results.set_table(sample_schemas.EXCLUSIONS, exclusions)
    results.add_rows(sample_schemas.PATIENT_FLOW, iter_patient_flow_rows(samples, exclusions))
    results.add_rows(sample_schemas.READ_CURVES, concatenate_tables(role_manifests, "curves").to_dict("records"))
    add_selection_results(results, fit_records, read_json(screen))
    if model:
        add_model_results(results, study, model, fit_records, feature_levels)
    results.add_rows(selection_schemas.PANEL_CURVE, iter_panel_rows(samples, fit_records))
    results.add_rows(selection_schemas.CONFIRMATION, (row for path in confirmation for row in read_json(path)))
    for subtype_record in filter(None, map(read_json, subtypes)):
        add_subtypes(results, study, subtype_record)
    _add_components(results, study, component_record)
    identity_rows = list(iter_identity_rows(clinical.samples, qc, study.variables, component_record["alike"]))
    results.add_rows(sample_schemas.IDENTITY, identity_rows)
    for row in identity_rows:
        log.warning("Check the identity of %s: %s.", row["samples"], row["finding"])
    _describe_run(results.summary, study, clinical, recipe, model)
    write_tables(Path(project.results), results)
    results.write_file(result_set)


def _get_fitted_recipe(recipes: list[Recipe], full_fit: FitRecord) -> Recipe:
    """Return the recipe of `full_fit`. That of a frozen model names none, and gets the first."""
    return next((recipe for recipe in recipes if recipe.name == full_fit.get("recipe")), recipes[0])


def _select_passing_samples(clinical: ClinicalData, qc: pd.DataFrame, manifests: list[Manifest]) -> pd.DataFrame:
    """Return the clinical rows that `qc` does not exclude, with mean_depth. Raise InputError on identical samples."""
    samples = clinical.samples.merge(qc.query("not excluded").reindex(columns=["sample", "mean_depth"]))
    data_keys = {sample: key for manifest in manifests for sample, key in manifest["units"].items()}
    require_distinct_samples({sample: data_keys[sample] for sample in samples["sample"]})
    return samples.astype({"mean_depth": float})


def _score_samples(
    samples: pd.DataFrame, model: Model | None, feature_levels: pd.DataFrame, level_files: list[Path]
) -> pd.DataFrame:
    """Return `samples` with score, group, coverage, failure and, if there is a `model`, is_training_sample."""
    if model is None:
        scores = pd.DataFrame(np.nan, samples.index, ["score", "group", "coverage"]).assign(failure="")
    else:
        scores = model.scorer.score_samples(feature_levels.to_numpy())
        for key in ("coverage", "failure", "is_training_sample"):
            scores[key] = read_levels(level_files, key)[0].loc[samples["sample"]].reset_index(drop=True)
    return pd.concat([samples, scores], axis=1)


def _find_training_samples(model: Model, samples: pd.DataFrame, level_files: list[Path]) -> np.ndarray:
    """Return the mask of `samples` that match `model` by hash or, if it has no hashes, by its aggregates."""
    if model.training_hashes:
        is_training = samples["is_training_sample"].to_numpy()
    else:
        inputs = read_levels(level_files, "inputs").loc[samples["sample"]].to_numpy()
        is_training = match_aggregates(model, samples, inputs)
    if is_training.any():
        log.warning("%d samples trained this model. Their results are apparent.", is_training.sum())
    return is_training


def _tabulate_exclusions(
    clinical: ClinicalData,
    qc: pd.DataFrame,
    samples: pd.DataFrame,
    is_duplicate: pd.Series,
    min_follow_up_months: float,
) -> pd.DataFrame:
    failed = qc[qc["excluded"] & qc["sample"].isin(clinical.samples["sample"])]
    unscored = samples[samples["score"].isna() & samples["coverage"].notna() & ~is_duplicate]
    ineligible = samples[samples["discovery"] & ~is_eligible_for_training(samples, min_follow_up_months)]
    if len(unscored):
        log.warning("%d samples fail QC against the model and have no score; exclusions.tsv lists them.", len(unscored))
    unit = "month" if min_follow_up_months == 1 else "months"
    tables = [
        clinical.exclusions,
        failed.assign(step="qc", reason=failed["failure"]),
        samples[is_duplicate].assign(step="qc", reason="near-duplicate of a discovery sample"),
        ineligible.assign(step="training", reason=f"follow-up under {min_follow_up_months:g} {unit}"),
        unscored.assign(step="scoring", reason=unscored["failure"]),
    ]
    return pd.concat([table[sample_schemas.EXCLUSIONS.column_names] for table in tables], ignore_index=True)


def _add_scoring_failures(qc: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    failed = samples[samples["failure"] != ""].set_index("sample")
    return qc.assign(
        failure=qc["failure"].mask(qc["failure"] == "", qc["sample"].map(failed["failure"])).fillna(""),
        excluded=qc["excluded"] | qc["sample"].isin(failed.index[failed["score"].isna()]),
    )


def _load_optional_data(
    study: Study, clinical: ClinicalData, analysed_ids: pd.Series, imported_ids: set[str], manifests: list[Manifest]
) -> Study:
    """Return `study` with its further endpoints, its mutations, and the profiles of an assay of genes."""
    project = study.config
    return replace(
        study,
        endpoints=read_endpoints(clinical, project.follow_up, Path(), imported_ids),
        mutations=None if project.mutations is None else read_mutations(project.mutations, Path(), analysed_ids),
        profiles=None if get_assay(project.assay).capabilities.has_coordinates else open_profiles(manifests)[0],
    )


def _tabulate_scores(samples: pd.DataFrame, fits: list[FitRecord]) -> pd.DataFrame:
    return samples.merge(tabulate_out_of_fold(fits), how="left")[sample_schemas.SCORES.column_names]


def _add_components(results: ResultSet, study: Study, record: ComponentRecord) -> None:
    if not record["cpgs"]:
        return
    names = [f"PC{index + 1}" for index in range(len(record["shares"]))]
    components = pd.DataFrame(record["components"], record["samples"], names)
    results.set_table(sample_schemas.COMPONENTS, study.patients[["cohort", "centre"]].join(components).reset_index())
    results.add_rows(sample_schemas.COMPONENT_ASSOCIATIONS, iter_component_rows(study, components))
    results.summary.components = ComponentSummary(feature_count=record["cpgs"], variance_fractions=record["shares"])


def _describe_run(summary: Summary, study: Study, clinical: ClinicalData, recipe: Recipe, model: Model | None) -> None:
    capabilities = get_assay(study.config.assay).capabilities
    summary.has_coordinates = capabilities.has_coordinates
    summary.has_read_counts = capabilities.has_read_counts
    summary.recipe = recipe
    summary.versions = get_software_versions()
    summary.is_simulated = any("true_risk" in sheet.cells for sheet in clinical.sheets)
    if model:
        summary.warning = _get_model_warning(model, study)
        summary.recognises_training_samples = bool(model.training_hashes)


def _get_model_warning(model: Model, study: Study) -> str | None:
    """Return why the cutoff and baseline survival of `model` do not apply to these data, or None if they do."""
    if study.profiles is None:
        return get_assay_warning(model, study.config.assay)
    problems = [
        f"in {cohort}, {problem}"
        for cohort, sample_ids in study.patients.groupby("cohort").groups.items()
        if (problem := find_scale_problem(model, study.profiles.select_samples(sample_ids)))
    ]
    if not problems:
        return None
    return f"The scale is not that of training: {'; '.join(problems)}. Risk groups and calibration there mean little."
