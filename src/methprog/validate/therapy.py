"""Adjuvant therapy by risk stratum. Therapy was not randomised, so all of this is observational.

Only a patient who survives to the start of therapy can be recorded as treated. A yes/no column therefore cannot
separate an effect from immortal time, and every estimate here requires the month in which therapy began.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from methprog.cohort.formulas import to_numeric_values
from methprog.cohort.variables import ClinicalVariables
from methprog.config.clinical_types import TherapyConfig
from methprog.errors import InputError, NotEstimableError
from methprog.io.sheets import normalise_column_name
from methprog.results import Row
from methprog.survival.cox import fit_cox
from methprog.survival.outcome import Outcome
from methprog.validate import groups
from methprog.validate.design_matrix import DesignMatrixEncoder, is_continuous
from methprog.validate.estimates import Inference, build_not_estimable_row, try_estimate
from methprog.validate.population import Population
from methprog.validate.regression import list_usable_covariates, select_complete_cases
from methprog.validate.scores import Score
from methprog.validate.study import Study

RISK_STRATA = {"high risk": True, "others": False}


def get_start_column(config: TherapyConfig) -> str:
    """Return the name of the clinical column that has the month in which therapy began."""
    if config.start_months is not None:
        return config.start_months
    return f"{normalise_column_name(config.column)}_start_months"


def read_treated(variables: ClinicalVariables, config: TherapyConfig) -> pd.DataFrame:
    """Return, by sample, `treated` (1, 0 or NaN) and `start_years` (infinite if untreated, NaN if not recorded)."""
    treated = to_numeric_values(variables[config.column])
    if not treated.dropna().isin([0, 1]).all():
        raise InputError(f"Column {config.column!r} should say who had therapy, as yes and no, or 1 and 0.")
    start_months = pd.Series(np.nan, treated.index)
    if (start_column := get_start_column(config)) in variables:
        column = variables[start_column]
        if not is_continuous(column) and column.notna().any():
            raise InputError(
                f"Column {start_column!r} holds {column.dropna().iloc[0]!r}. It should give the start of therapy as "
                "a number of months from the start of follow-up."
            )
        start_months = column.astype(float)
    return pd.DataFrame(
        {"treated": treated, "start_years": _to_years(start_months).where(treated == 1).mask(treated == 0, np.inf)}
    )


def require_start_months(variables: ClinicalVariables, config: TherapyConfig) -> None:
    """Raise NotEstimableError if any treated sample has no start month."""
    therapy = read_treated(variables, config)
    if missing_count := _is_start_missing(therapy).sum():
        raise NotEstimableError(_describe_missing_starts(missing_count, config))


def has_therapy(study: Study) -> bool:
    """Return whether the study has both treated and untreated patients."""
    with suppress(NotEstimableError):
        return bool(read_treated(study.variables, study.config.therapy)["treated"].nunique() > 1)
    return False


def iter_therapy_rows(study: Study, population: Population, score: Score) -> Iterator[Row]:
    """Yield therapy's hazard ratio in each stratum of `score`, and their ratio, for each analysis.

    `missing_starts` counts treated patients with no start month. Their cohorts are excluded.
    """
    config = study.config.therapy
    recorded = _add_therapy(study, population, score)
    identified = _select_identified_cohorts(recorded)
    missing_count = int(_is_start_missing(recorded.patients).sum())
    therapy_columns = {normalise_column_name(config.column), normalise_column_name(get_start_column(config))}
    covariates = [
        name
        for name in list_usable_covariates(study, identified.patients)
        if normalise_column_name(name) not in therapy_columns
    ]
    for analysis, analysed, covariate_names in (
        ("unadjusted", identified, []),
        ("adjusted", identified, covariates),
        ("landmark, adjusted", _restrict_to_landmark(identified, config), covariates),
    ):
        if analysis == "adjusted" and not covariates:
            continue
        labels = population.labels | {"score": score.name, "analysis": analysis}
        labels |= {"start_column": get_start_column(config), "missing_starts": missing_count}
        if missing_count and not identified.patients["treated"].any():
            reason = build_not_estimable_row(_describe_missing_starts(missing_count, config))
            for stratum, subset in _split_strata(recorded).items():
                yield (
                    labels
                    | {"stratum": stratum, "treated": int(subset.patients["treated"].sum())}
                    | subset.sample_size
                    | reason
                )
            continue
        complete_cases, columns = select_complete_cases(study, analysed, covariate_names)
        for stratum, subset in _split_strata(complete_cases).items():
            effect = try_estimate(_fit_effect, subset, columns.loc[subset.patients.index], stratum == "interaction")
            yield labels | {"stratum": stratum, "treated": int(_is_exposed(subset).sum())} | subset.sample_size | effect


def iter_therapy_curves(study: Study, population: Population, score: Score) -> Iterator[Row]:
    """Yield survival from the landmark in each stratum of `score`, by whether therapy had begun by then."""
    identified = _select_identified_cohorts(_add_therapy(study, population, score))
    landmark = _restrict_to_landmark(identified, study.config.therapy)
    for stratum, is_high in RISK_STRATA.items():
        subset = landmark.select_patients(landmark.patients["high"] == is_high)
        arms = {"no therapy": ~_is_exposed(subset), "therapy": _is_exposed(subset)}
        yield from groups.iter_survival_curves(subset, arms, score=score.name, stratum=stratum)


def _to_years(months: pd.Series | float) -> pd.Series:
    """Round as follow-up times are rounded, so that equal months compare equal."""
    return np.round(months / 12, 10)


def _is_start_missing(therapy: pd.DataFrame) -> pd.Series:
    return (therapy["treated"] == 1) & therapy["start_years"].isna()


def _is_exposed(population: Population) -> pd.Series:
    return population.patients["start_years"] < population.patients["years"]


def _describe_missing_starts(missing_count: int, config: TherapyConfig) -> str:
    return (
        f"column {get_start_column(config)!r} (therapy.start_months) gives no start month for {missing_count} of the "
        "treated, so an effect cannot be separated from immortal time in their cohorts"
    )


def _add_therapy(study: Study, population: Population, score: Score) -> Population:
    """Return the patients who have `score` and a therapy status, with `treated`, `start_years` and `high`."""
    scored = population.replace_score(score)
    therapy = read_treated(study.variables, study.config.therapy).reindex(scored.patients.index)
    patients = scored.patients.assign(high=score.is_high_risk(scored.patients), **therapy)
    return replace(scored, patients=patients.dropna(subset="treated"))


def _select_identified_cohorts(population: Population) -> Population:
    """Drop whole cohorts. Dropping only the treated with no start would remove their event-free untreated time."""
    patients = population.patients
    return population.select_patients(~patients["cohort"].isin(patients["cohort"][_is_start_missing(patients)]))


def _restrict_to_landmark(population: Population, config: TherapyConfig) -> Population:
    """Restart follow-up at the landmark, with therapy status fixed at its value there."""
    landmark_years = _to_years(config.landmark_months)
    patients = population.patients.assign(
        years=population.patients["years"] - landmark_years,
        start_years=np.where(population.patients["start_years"] <= landmark_years, 0.0, np.inf),
    )
    return replace(population, patients=patients[patients["years"] > 0])


def _split_strata(population: Population) -> dict[str, Population]:
    strata = {
        name: population.select_patients(population.patients["high"] == is_high)
        for name, is_high in RISK_STRATA.items()
    }
    return strata | {"interaction": population}


def _fit_effect(population: Population, covariates: pd.DataFrame, is_interaction: bool) -> Inference:
    """Fit Cox regression with therapy as a time-dependent term. Each risk stratum has a separate baseline hazard."""
    if not _is_exposed(population).any():
        raise NotEstimableError("no patient had begun therapy")
    rows, periods, outcome, is_treated = _split_follow_up(
        population.outcome, population.patients["start_years"].to_numpy()
    )
    is_high = population.patients["high"].to_numpy(bool)[rows]
    terms = [is_treated & is_high, is_treated] if is_interaction else [is_treated]
    varying_covariates = covariates.loc[:, covariates.nunique() > 1]
    if not varying_covariates.empty:
        terms.append(DesignMatrixEncoder.from_columns(varying_covariates).build_matrix(varying_covariates)[rows])
    strata = (2 * population.strata[rows] + is_high) * (periods.max() + 1) + periods
    fit = fit_cox(np.column_stack(terms).astype(float), outcome, strata)
    return population.infer_ratio(fit.coefficients[0], fit.standard_errors[0])


def _split_follow_up(outcome: Outcome, start_years: np.ndarray) -> tuple[np.ndarray, np.ndarray, Outcome, np.ndarray]:
    """Split follow-up into periods in which no risk set changes therapy status.

    Return the patient index, period index, outcome and therapy status of each patient-period. Stratifying by period
    gives exactly the partial likelihood of a time-dependent term.
    """
    event_times = np.unique(outcome.time[outcome.event])
    if not len(event_times):
        raise NotEstimableError("there are no events")
    # A period opens at the first event time, and at the first event time after each start of therapy.
    opening_indices = np.unique(np.append(0, np.searchsorted(event_times, start_years, "right")))
    opening_indices = opening_indices[opening_indices < len(event_times)]
    first_times = event_times[opening_indices]
    last_times = event_times[np.append(opening_indices[1:], len(event_times)) - 1]
    rows, periods = np.nonzero(outcome.time[:, None] >= first_times)
    split_outcome = Outcome(outcome.time[rows], outcome.event[rows] & (outcome.time[rows] <= last_times[periods]))
    return rows, periods, split_outcome, start_years[rows] < first_times[periods]
