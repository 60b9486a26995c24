"""Other scores for the same patients: columns, formulas, published scores, and models refitted on discovery."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from methprog.cohort.formulas import to_numeric_values
from methprog.cohort.outcomes import get_outcome
from methprog.cohort.variables import ClinicalVariables
from methprog.config.clinical_types import ComparatorConfig
from methprog.errors import InputError, NotEstimableError
from methprog.files import BUNDLED
from methprog.io.yaml_files import read_yaml
from methprog.results import Row
from methprog.signature.published import load_published_signatures
from methprog.survival.cox import fit_cox
from methprog.survival.diagnostics import run_gronnesby_borgan_test
from methprog.validate.design_matrix import DesignMatrixEncoder
from methprog.validate.estimates import Inference, build_not_estimable_row, try_estimate
from methprog.validate.gene_signatures import compute_published_score, read_gene_list_values
from methprog.validate.regression import list_usable_covariates
from methprog.validate.scores import Score
from methprog.validate.study import Study

CLINICAL_MODEL = "clinical model"
COMBINED_MODEL = "clinical model + score"
DEFINING_KEYS = ("formula", "refit", "weights", "genes")
MAX_DISTINCT_STRATA = 6


@dataclass(frozen=True)
class ComparatorSet:
    """`notes` has a row for each comparator that was refitted (its goodness of fit) or is missing (the reason)."""

    scores: list[Score]
    notes: list[Row]


def iter_comparator_definitions(
    comparators: Mapping[str, str | ComparatorConfig],
) -> Iterator[tuple[str, ComparatorConfig]]:
    """Yield (name, definition) for the config's `comparators`. A string names a published score, or is a formula."""
    published = read_yaml(BUNDLED / "resources" / "comparators.yaml")
    published |= {name: {"weights": name} for name in load_published_signatures()}
    for name, value in comparators.items():
        if isinstance(value, str):
            definition = ComparatorConfig.model_validate(published.get(value.casefold(), {"formula": value}))
        else:
            definition = value
        if sum(bool(getattr(definition, key)) for key in DEFINING_KEYS) != 1:
            raise InputError(f"config: comparators.{name}: give one of {', '.join(DEFINING_KEYS)}.")
        yield name, definition


def compute_formula_values(variables: ClinicalVariables, formula: str) -> pd.Series:
    """Return the numeric value of `formula`, which may be a column's name, by sample."""
    return to_numeric_values(variables[formula]) if formula in variables else variables.evaluate_expression(formula)


def build_comparators(study: Study) -> ComparatorSet:
    """Return the configured comparators of `study`, and the Cox model of its covariates."""
    definitions = dict(iter_comparator_definitions(study.config.comparators))
    if covariates := list_usable_covariates(study, study.discovery):
        definitions[CLINICAL_MODEL] = ComparatorConfig(refit=covariates)
    comparators = ComparatorSet([], [])
    for name, definition in definitions.items():
        try:
            score, goodness_of_fit = _build_comparator(study, name, definition)
        except NotEstimableError as error:
            comparators.notes.append({"score": name} | build_not_estimable_row(error))
            continue
        comparators.scores.append(score)
        if goodness_of_fit:
            comparators.notes.append({"score": name} | goodness_of_fit)
    return comparators


def build_combined_score(study: Study) -> Score:
    """Return the Cox model of the covariates and the score, fitted in discovery on the out-of-fold score."""
    if study.out_of_fold is None:
        raise NotEstimableError("it needs cross-validation in a discovery cohort")
    columns = _get_variables(study, list_usable_covariates(study, study.discovery))
    out_of_fold = study.out_of_fold["score"].where(study.out_of_fold["high"].notna())
    training = columns.loc[study.discovery.index].assign(**{COMBINED_MODEL: out_of_fold})
    frozen = _refit_predictor(study, training, columns.assign(**{COMBINED_MODEL: study.patients["score"]}), ())
    return _stratify_score(study, COMBINED_MODEL, frozen, frozen[:0])


def _build_comparator(study: Study, name: str, definition: ComparatorConfig) -> tuple[Score, Row | None]:
    """Return the score, and its goodness of fit if it was refitted."""
    goodness_of_fit = None
    unfitted_samples: tuple[str, ...] = ()
    if definition.formula is not None:
        frozen = compute_formula_values(study.variables, definition.formula).reindex(study.patients.index)
        out_of_fold = frozen
    elif definition.weights is not None:
        frozen = compute_published_score(study, definition.weights)
        out_of_fold = frozen
    else:
        columns = _get_refitted_columns(study, definition)
        training = columns.loc[study.discovery.index]
        frozen = _refit_predictor(study, training, columns, definition.splines)
        out_of_fold, unfitted_samples = _refit_folds(study, training, definition.splines)
        goodness_of_fit = try_estimate(_assess_goodness_of_fit, study, training.dropna(), definition.splines)
    if frozen.nunique() < 2:
        raise NotEstimableError("it is missing, or the same, in every patient")
    score = replace(_stratify_score(study, name, frozen, out_of_fold), unfitted_samples=unfitted_samples)
    if definition.strata:
        strata = dict(sorted(definition.strata.items(), key=lambda stratum: stratum[1]))
        score = replace(score, strata=strata, high_risk_from=max(strata.values()))
    if definition.high_risk_from is not None:
        score = replace(score, high_risk_from=definition.high_risk_from)
    return score, goodness_of_fit


def _get_refitted_columns(study: Study, definition: ComparatorConfig) -> pd.DataFrame:
    if study.discovery.empty:
        raise NotEstimableError("it is refitted, and there is no discovery cohort to fit it on")
    if definition.genes is not None:
        return read_gene_list_values(study, definition.genes)
    return _get_variables(study, definition.refit or [])


def _stratify_score(study: Study, name: str, frozen: pd.Series, out_of_fold: pd.Series) -> Score:
    """Stratify by discovery's quartiles, or its values if it has few. With no discovery, by those of all patients."""
    reference = frozen[study.discovery.index].dropna()
    if reference.nunique() < 2:
        reference = frozen.dropna()
    if reference.nunique() > MAX_DISTINCT_STRATA:
        return Score.from_quartiles(name, frozen, out_of_fold, np.quantile(reference, [0.25, 0.5, 0.75]))
    return Score(name, frozen, out_of_fold, {f"{value:.3g}": value for value in np.unique(reference)}, reference.max())


def _get_variables(study: Study, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: study.get_variable(name, study.patients) for name in names}, index=study.patients.index)


def _refit_predictor(study: Study, training: pd.DataFrame, columns: pd.DataFrame, splines: Sequence[str]) -> pd.Series:
    """Fit a Cox model to `training`, and return its linear predictor for `columns`, centred on the training mean."""
    training = training.dropna()
    encoder = DesignMatrixEncoder.from_columns(training, splines)
    patients = study.patients.loc[training.index]
    terms = encoder.build_matrix(training)
    coefficients = fit_cox(terms, get_outcome(patients), patients["cohort"].to_numpy()).coefficients
    return pd.Series((encoder.build_matrix(columns) - terms.mean(axis=0)) @ coefficients, columns.index)


def _refit_folds(study: Study, columns: pd.DataFrame, splines: Sequence[str]) -> tuple[pd.Series, tuple[str, ...]]:
    """Return the out-of-fold predictor in the signature's folds, and the samples of folds where it is not estimable."""
    unfitted_samples: list[str] = []
    values = pd.Series(np.nan, columns.index)
    if study.out_of_fold is not None:
        for _, fold in study.out_of_fold.groupby("fold"):
            held_out = columns.loc[fold.index].dropna()
            try:
                values[held_out.index] = _refit_predictor(study, columns.drop(fold.index), held_out, splines)
            except NotEstimableError:
                unfitted_samples.extend(held_out.index)
    return values, tuple(unfitted_samples)


def _assess_goodness_of_fit(study: Study, training: pd.DataFrame, splines: Sequence[str]) -> Inference:
    terms = DesignMatrixEncoder.from_columns(training, splines).build_matrix(training)
    patients = study.patients.loc[training.index]
    statistic, p_value = run_gronnesby_borgan_test(terms, get_outcome(patients), patients["cohort"].to_numpy())
    return Inference(statistic, p_value=p_value)
