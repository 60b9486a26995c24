"""Assembly of a study from a run's fits: scores by patient, frozen and out of fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from methprog.cohort.variables import ClinicalVariables
from methprog.config.types import ProjectConfig
from methprog.signature.model import Model, compute_survival
from methprog.validate.study import Study, get_survival_column

FitRecord = dict[str, Any]  # the content of a fit's JSON work file


def count_model_features(fit: FitRecord) -> int:
    """Return the number of features in the model of `fit`, or 0 if it has none."""
    return len(fit["model"]["features"]) if fit["model"] else 0


def aggregate_by_patient(samples: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each patient, with the mean score of their `samples`, indexed by the id of the first."""
    averaged = samples.assign(score=samples.groupby("patient")["score"].transform("mean"))
    return averaged.drop_duplicates("patient").set_index("sample")


def collect_held_out_scores(fits: Sequence[FitRecord], kind: str) -> pd.DataFrame:
    """Return sample, fold and score from the `fits` of `kind`. Scores are relative to their fold's training mean."""
    empty_table = pd.DataFrame({"sample": [], "score": []}).astype({"sample": str}).assign(fold="")
    tables = [pd.DataFrame(fit["held_out"]).assign(fold=fit["name"]) for fit in fits if fit["kind"] == kind]
    return pd.concat([empty_table, *tables]).sort_values("sample")


def tabulate_out_of_fold(fits: Sequence[FitRecord]) -> pd.DataFrame:
    """Return sample, fold, oof_score, oof_z_score and oof_group. The last two are NaN for a fold with no model."""
    scores = _standardise_by_fold(collect_held_out_scores(fits, "fold"), fits)
    scores = scores.assign(oof_group=scores["high"].map({False: "low", True: "high"}))
    scores = scores.rename(columns={"score": "oof_score", "z_score": "oof_z_score"})
    return scores[["sample", "fold", "oof_score", "oof_z_score", "oof_group"]]


def build_study(
    samples: pd.DataFrame, fits: Sequence[FitRecord], variables: ClinicalVariables, config: ProjectConfig
) -> Study:
    """Return the study of `samples`, which has the clinical table's columns and each sample's frozen score.

    The full fit is the first of `fits`. An optional boolean column `is_training_sample` marks the samples that a
    frozen model was trained on.
    """
    if "is_training_sample" in samples:
        is_training_sample = samples["is_training_sample"].fillna(False).astype(bool)
        samples = samples.assign(is_training_sample=is_training_sample.groupby(samples["patient"]).transform("any"))
    horizons = config.horizons.auc
    patients = aggregate_by_patient(samples).assign(fold=None)
    model = Model.from_json(fits[0]["model"]) if fits[0]["model"] else None
    if model and not model.is_trained:
        return _build_untrained_study(patients, model.scorer.cutoff, variables, config)
    score_sd = model.scorer.training_sd if model else 1.0
    study = Study(
        patients.assign(high=pd.Series(pd.NA, patients.index, "boolean")),
        variables,
        config,
        score_sd=score_sd,
        recipe_count=len(fits[0].get("comparison", ())) or 1,
        out_of_fold=_tabulate_held_out_patients(samples, fits, "fold", horizons, score_sd),
        out_of_centre=_tabulate_held_out_patients(samples, fits, "centre", horizons, score_sd),
    )
    if not model:
        return study
    scorer = model.scorer
    scores = patients["score"]
    survival = {get_survival_column(years): scorer.predict_survival(scores.to_numpy(), years) for years in horizons}
    patients = patients.assign(
        high=_classify_risk(scores, scorer.cutoff), **survival, score=scores - scorer.training_mean
    )
    quartiles = tuple(np.subtract(scorer.training_quartiles, scorer.training_mean))
    return replace(study, patients=patients, score_centre=scorer.training_mean, quartiles=quartiles)


def _classify_risk(scores: pd.Series, cutoff: float | np.ndarray) -> pd.Series:
    """Return a nullable boolean: True above `cutoff`, and missing where the score or the cutoff is."""
    return (scores > cutoff).astype("boolean").mask((scores - cutoff).isna())


def _build_untrained_study(
    patients: pd.DataFrame, cutoff: float, variables: ClinicalVariables, config: ProjectConfig
) -> Study:
    """For a model of coefficients alone. SD, quartiles and a missing cutoff come from the scores, and no outcome."""
    scores = patients["score"]
    return Study(
        patients.assign(high=_classify_risk(scores, scores.median() if np.isnan(cutoff) else cutoff)),
        variables,
        config,
        score_sd=scores.std() or 1.0,
        quartiles=tuple(scores.quantile([0.25, 0.5, 0.75])),
        cutoff_is_frozen=not np.isnan(cutoff),
    )


def _standardise_by_fold(scores: pd.DataFrame, fits: Sequence[FitRecord]) -> pd.DataFrame:
    """Add z_score, high and quartile (0 to 3) from each fold's training scores; all missing where it has no model."""
    parameters_by_fold = {}  # SD, cutoff and three quartiles
    for fit in fits:
        if model := fit["model"]:
            training = model["training_score"]
            boundaries = np.subtract([model["cutoff"], *training["quartiles"]], training["mean"])
            parameters_by_fold[fit["name"]] = [training["sd"] or 1.0, *boundaries]
    parameters = np.array([parameters_by_fold.get(fold, [np.nan] * 5) for fold in scores["fold"]]).reshape(-1, 5)
    z_score = scores["score"] / parameters[:, 0]
    quartile = (scores[["score"]].to_numpy() > parameters[:, 2:]).sum(axis=1)
    return scores.assign(
        z_score=z_score,
        high=_classify_risk(scores["score"], parameters[:, 1]),
        quartile=np.where(z_score.isna(), np.nan, quartile),
    )


def _tabulate_held_out_patients(
    samples: pd.DataFrame, fits: Sequence[FitRecord], kind: str, horizons: list[float], score_sd: float
) -> pd.DataFrame | None:
    """Folds differ in penalty, so in scale. `score` is rescaled to `score_sd`, and `log_hazard` is unscaled."""
    scores = collect_held_out_scores(fits, kind)
    if scores.empty:
        return None
    fits = [fit for fit in fits if fit["kind"] == kind]
    patients = aggregate_by_patient(scores.merge(samples[["sample", "patient"]])).drop(columns="patient")
    patients = _standardise_by_fold(patients, fits)
    for fit in fits:
        in_fold = patients["fold"] == fit["name"]
        for years in horizons:
            survival = compute_survival(fit["baseline_survival"], patients["score"][in_fold].to_numpy(), years)
            patients.loc[in_fold, get_survival_column(years)] = survival
    # A fold with no model keeps its constant score, which gives a C-index of 0.5.
    rescaled = (patients.pop("z_score") * score_sd).fillna(patients["score"])
    return patients.assign(log_hazard=patients["score"], score=rescaled).sort_index()
