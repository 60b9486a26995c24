"""The primary result and its conclusions: whether the score predicts outcome, and whether it adds to the covariates."""

import numpy as np
from scipy.special import stdtrit

from methprog.result_summary import Conclusion, EvidenceStatus
from methprog.results import Row
from methprog.survival.outcome import Z_95
from methprog.validate.discrimination import assess_metric, compute_within_centre_c_index, estimate_c_index
from methprog.validate.estimates import build_not_estimable_row, try_estimate
from methprog.validate.population import Population
from methprog.validate.regression import SCORE_TERM, list_usable_covariates, tabulate_cox_model
from methprog.validate.study import Study, is_holdout

MIN_EXTERNAL_EVENTS = 10
EVIDENCE_RULE = (
    "There is evidence only if the whole 95% confidence interval of the C-index lies above 0.5, in patients that the "
    "model never saw. Where centres are given, so must that of the within-centre C-index. The score adds to the "
    "clinical model only if the whole interval of its adjusted hazard ratio lies above 1."
)
NO_MODEL_REASON = "No model was found."
TRAINING_ONLY_REASON = (
    "It recognises its training samples by their measurements. Apparent performance is optimistic, even on pure "
    "noise, so apply the model to another cohort to validate it."
)


def get_primary_population(study: Study) -> Population | None:
    """Return validation, or cross-validation if validation has too few events. It is never an apparent population."""
    if study.external and study.external[0].outcome.event_count >= MIN_EXTERNAL_EVENTS:
        return study.external[0]
    return next(iter(study.cross_validated + study.external), None)


def assess_evidence(study: Study) -> Conclusion:
    """Return the conclusions of `study`.

    `status` is evidence, between_centres, no_evidence or unvalidated; a frozen model can also be unscored or
    training_only. `added_value` is the result of `assess_added_value` where the status is evidence, and else None.
    """
    population = get_primary_population(study)
    primary_result = None
    within_centre = None
    if population:
        primary_result = population.labels | population.sample_size | estimate_c_index(population)
        primary_result["is_holdout"] = is_holdout(population)
        if population.has_centres:
            within_centre = try_estimate(assess_metric, compute_within_centre_c_index, population)
    status, reason = _check_validation_data(study, population) or _apply_evidence_rule(primary_result, within_centre)
    return Conclusion(
        status=status,
        reason=reason,
        rule=EVIDENCE_RULE,
        primary_result=primary_result,
        within_centre=within_centre,
        added_value=assess_added_value(study, population) if population and status == "evidence" else None,
    )


def assess_added_value(study: Study, population: Population) -> Row:
    """Return the score's hazard ratio per SD in `population`, adjusted for `covariates`, within cohorts and centres.

    `status` is adds, no_evidence or not_estimable. `omitted_covariates` could not enter the model.
    """
    covariates = list_usable_covariates(study, population.patients)
    omitted_covariates = [name for name in study.variables.covariates if name not in covariates]
    if covariates:
        stratified = population.stratify_by_centre() if population.has_centres else population
        rows = tabulate_cox_model(study, stratified, [SCORE_TERM, *covariates], "adjusted")
        row = rows[0] if rows[0]["note"] else _correct_degrees_of_freedom(rows[0], len(rows))
    elif omitted_covariates:
        row = build_not_estimable_row("no covariate can enter a Cox model")
    else:
        row = build_not_estimable_row("there are no covariates")
    if row["note"]:
        status = "not_estimable"
    elif row["lower"] > 1:
        status = "adds"
    else:
        status = "no_evidence"
    return row | {"status": status, "covariates": covariates, "omitted_covariates": omitted_covariates}


def _correct_degrees_of_freedom(row: Row, term_count: int) -> Row:
    """Apply the degrees-of-freedom correction of linear regression, counting events, to a hazard ratio's interval.

    With few events per term, Wald's interval is too narrow; scripts/calibration_conclusions.py measures the result.
    """
    residual_df = row["events"] - term_count
    factor = np.sqrt(row["events"] / residual_df) * stdtrit(residual_df, 0.975) / Z_95
    limits = {side: row["estimate"] * (row[side] / row["estimate"]) ** factor for side in ("lower", "upper")}
    return row | limits | {"p_value": np.nan}


def _check_validation_data(study: Study, population: Population | None) -> tuple[EvidenceStatus, str] | None:
    """Return the status and reason of a study with no scores, or with only a frozen model's training patients."""
    is_frozen = study.config.model is not None
    if not study.has_scores:
        return ("unscored", "") if is_frozen else ("no_evidence", NO_MODEL_REASON)
    if is_frozen and _is_training_only(study, population):
        return "training_only", TRAINING_ONLY_REASON
    return None


def _is_training_only(study: Study, population: Population | None) -> bool:
    """A training cohort also holds a few patients who were not eligible to train, and they validate nothing."""
    if not study.apparent or not population:
        return bool(study.apparent)
    is_training_cohort = population.patients["cohort"].isin(study.apparent[0].patients["cohort"])
    return bool(is_training_cohort.all()) and population.outcome.event_count < MIN_EXTERNAL_EVENTS


def _apply_evidence_rule(c_index: Row | None, within_centre: Row | None) -> tuple[EvidenceStatus, str]:
    if c_index is None:
        return "unvalidated", "Every score is from patients who helped to make it, so none says how it will hold."
    if np.isnan(c_index["estimate"]):
        return "no_evidence", f"The C-index is {c_index['note']}."
    if c_index["upper"] < 0.5:
        return "no_evidence", "The score runs backwards in these patients. It is reported as it is, and not flipped."
    if c_index["lower"] <= 0.5:
        return "no_evidence", "The interval of the C-index includes 0.5, which is chance."
    if within_centre and not within_centre["lower"] > 0.5:
        return "between_centres", "It may reflect which patients each centre sees, or how it handles their samples."
    return "evidence", ""
