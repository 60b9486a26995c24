"""Jobs that fit and apply models, for every assay. A fit.json holds a model, or the reason why there is none."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from methprog.assays import get_assay
from methprog.assays.base import FitInputs, Manifest
from methprog.cohort.outcomes import get_outcome
from methprog.config.fit_job_types import AdoptJobConfig, FitJobConfig, ScoreJobConfig
from methprog.config.steps import EligibilityStep
from methprog.features.matrix import FeatureMatrix
from methprog.io.files import compute_digest, read_json, write_arrays, write_json
from methprog.jobs.work_files import read_features
from methprog.signature.hashing import hash_training_samples, match_hashes
from methprog.signature.model import Model, compute_monthly_survival
from methprog.signature.published import open_model
from methprog.signature.resampling import FULL_FIT, FitPlan
from methprog.signature.scoring import mask_failed_samples
from methprog.signature.training import TrainingResult, train_model
from methprog.survival.outcome import Outcome


def select_features(config: FitJobConfig, manifest: Path, plan: Path, features: list[Path], fit: Path) -> None:
    """Train the fit `config.fit_name` of `plan`, score its held-out samples, and write both to `fit`.

    `features` are the shards of the genome-wide screen, for an assay that uses the store.
    """
    assay = get_assay(config.assay)
    fit_plan = FitPlan.from_file(plan)
    fit_index = fit_plan.find_fit_index(config.fit_name)
    planned_fit = fit_plan.fits[fit_index]
    is_full_fit = planned_fit.kind == "full"
    samples = fit_plan.samples.set_index("sample")
    inputs = FitInputs(
        manifest=read_json(manifest),
        samples=samples,
        training_ids=samples.index[planned_fit.training],
        held_out_ids=samples.index[planned_fit.held_out],
        screened_features=read_features(features, fit_index) if assay.capabilities.uses_store else None,
    )
    matrix = assay.load_features(config, inputs)
    # The plan has already excluded ineligible patients from the training rows.
    matrix = replace(matrix, applied_steps=matrix.applied_steps | {EligibilityStep.name})
    training_matrix = matrix.select_samples(inputs.training_ids)
    training_samples = samples.iloc[planned_fit.training]
    outcome = get_outcome(training_samples)
    result = train_model(
        training_matrix,
        outcome,
        config.recipe,
        seed=config.seed,
        fit_name=planned_fit.name,
        patient_ids=training_samples["patient"].to_numpy(),
        covariates=_select_covariates(config, inputs),
        permuted_outcomes=_list_permuted_outcomes(fit_plan) if is_full_fit else (),
    )
    model = result.model
    if model and config.adjust_for:
        model = replace(model, provenance=model.provenance | {"adjust_for": config.adjust_for})
    if model and is_full_fit:
        model = _add_training_reference(model, training_matrix, inputs.manifest, config.seed)
    content = {
        "name": planned_fit.name,
        "kind": planned_fit.kind,
        "recipe": config.recipe.name,
        "model": model.to_json() if model else None,
        "reason": result.failure_reason,
        **_score_held_out_samples(result, inputs.held_out_ids, matrix.values[planned_fit.held_out], outcome),
        "funnel": result.funnel,
    }
    write_json(fit, content | result.diagnostics if is_full_fit else content)


def adopt_model(config: AdoptJobConfig, fit: Path) -> None:
    """Write the frozen model `config.model` as the full fit.

    A model of another assay contributes only its scores; `source_model` then holds the original.
    """
    model = open_model(config.model)
    content = {"name": FULL_FIT, "kind": "full", "model": model.to_json(), "funnel": []}
    if model.assay != config.assay:
        content |= {"source_model": content["model"], "model": model.drop_calibration().to_json()}
    write_json(fit, content)


def score_samples(config: ScoreJobConfig, manifest: Path, fit: Path, levels: Path) -> None:
    """Write to `levels` the values of the model's features in the samples of `manifest`, with their QC."""
    model_content = read_json(fit)["model"]
    sample_manifest = read_json(manifest)
    if not model_content:
        sample_ids = sample_manifest["qc"]["sample"]
        write_arrays(levels, samples=np.array(sample_ids), levels=np.empty((len(sample_ids), 0)))
        return
    model = Model.from_json(model_content)
    measurements = get_assay(config.assay).measure_samples(model, model.scorer, sample_manifest, config.genome_build)
    keep_failed = not sample_manifest["qc_thresholds"]["exclude"]
    feature_values, failures = mask_failed_samples(model, measurements, keep_failed=keep_failed)
    is_training_sample = np.zeros(len(feature_values), bool)
    if model.training_hashes:
        assert measurements.raw_values is not None
        is_training_sample = match_hashes(model.training_hashes, measurements.raw_values)
    write_arrays(
        levels,
        samples=np.array(measurements.sample_ids, str),
        levels=feature_values,
        inputs=measurements.input_values,
        coverage=measurements.coverage,
        failure=np.array(failures, str),
        is_training_sample=is_training_sample,
    )


def _select_covariates(config: FitJobConfig, inputs: FitInputs) -> np.ndarray | None:
    """Return training samples by the terms of `adjust_for`."""
    if not config.terms:
        return None
    terms = pd.DataFrame(np.array(config.terms, float).T, inputs.manifest["qc"]["sample"])
    return terms.loc[inputs.training_ids].to_numpy()


def _list_permuted_outcomes(fit_plan: FitPlan) -> list[Outcome]:
    return [training_set.outcome for training_set in fit_plan.build_training_sets()[fit_plan.model_count :]]


def _add_training_reference(model: Model, training_matrix: FeatureMatrix, manifest: Manifest, seed: int) -> Model:
    """Return `model` with its QC reference, and the hashes by which its training samples are recognised."""
    reference = get_assay(model.assay).describe_training_samples(model, model.scorer, training_matrix, manifest)
    salt = compute_digest([seed, model.scorer.weights.tolist()])
    training_hashes = hash_training_samples(reference.raw_values, reference.input_columns, salt)
    return replace(model, qc=reference.qc, training_hashes=training_hashes)


def _score_held_out_samples(
    result: TrainingResult, sample_ids: pd.Index, values: np.ndarray, training_outcome: Outcome
) -> dict[str, Any]:
    """Return `panels`, `held_out` and `baseline_survival` of fit.json. Held-out scores are centred on training."""
    if signature := result.signature:
        scores = signature.compute_scores(values) - signature.scorer.training_mean
        baseline_survival = signature.scorer.baseline_survival
    else:  # every patient has the same score, which gives a C-index of 0.5
        scores = np.zeros(len(values))
        baseline_survival = compute_monthly_survival(np.zeros(len(training_outcome)), training_outcome)
    return {
        "panels": {size: panel.compute_scores(values) for size, panel in result.panels.items()},
        "held_out": {"sample": list(sample_ids), "score": scores},
        "baseline_survival": baseline_survival,
    }
