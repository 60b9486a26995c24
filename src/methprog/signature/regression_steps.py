"""The recipe steps that fit coefficients, into the column `weight` of the selection's features."""

from itertools import product

import numpy as np
from numpy.random import Generator

from methprog.config.steps import LassoStep, RidgeStep, StepwiseStep
from methprog.signature.resampling import assign_folds
from methprog.signature.selection import Selection
from methprog.survival.cox import fit_cox, fit_stepwise_cox
from methprog.survival.lasso import Solver, fit_lasso
from methprog.survival.likelihood import solve_lasso_path
from methprog.survival.ridge import Prior, fit_ridge_ensemble, standardise_features

POWER_HINT = "No candidate improves the fit; more patients with events would give it more power."


def fit_lasso_coefficients(selection: Selection, step: LassoStep, rng: Generator) -> None:
    """Keep the features with a non-zero coefficient in LASSO Cox regression, at the cross-validated penalty."""
    design_matrix, covariate_count = _build_design_matrix(selection)
    if len(selection.features) == 1 and step.single_candidate == "cox":
        weights = fit_cox(design_matrix, selection.outcome).coefficients[covariate_count:]
        criterion = "a single candidate, by plain Cox"
    else:
        weights = _fit_cross_validated_lasso(selection, step, design_matrix, covariate_count, rng)
        criterion = "a weight other than zero"
    selection.features["weight"] = weights
    hint = POWER_HINT
    if step.penalty == "1se":
        hint += " steps: {lasso: {penalty: min}} is less strict."
    selection.keep_features(weights != 0, step.name, criterion, hint)


def fit_stepwise_coefficients(selection: Selection, step: StepwiseStep, _rng: Generator) -> None:
    """Refit the LASSO's features by stepwise Cox regression, with at most one term for every two events."""
    _, covariate_count = _build_design_matrix(selection)
    standardised_effects = (selection.features["weight"] * selection.values.std(axis=0)).abs()
    max_count = max(selection.outcome.event_count // 2 - covariate_count, 1)
    selection.keep_top_features(standardised_effects, max_count, step.name, "that the events allow")
    design_matrix, _ = _build_design_matrix(selection)
    weights = fit_stepwise_cox(design_matrix, selection.outcome, covariate_count)[covariate_count:]
    selection.features["weight"] = weights
    selection.keep_features(weights != 0, step.name, "kept by AIC", POWER_HINT)


def fit_ridge_coefficients(selection: Selection, step: RidgeStep, rng: Generator) -> None:
    """Fit an ensemble of ridge Cox models with at most `step.max_features` features, and the smaller panels."""
    standard_deviations = np.nanstd(selection.unscaled_values, axis=0)
    priors = [Prior(*powers) for powers in product(step.spread_powers, step.association_powers)]
    ensemble = fit_ridge_ensemble(
        selection.values,
        standard_deviations / (standard_deviations.max() or 1),
        selection.outcome,
        _draw_folds(selection, step.folds, 1, rng)[0],
        priors,
        penalty=step.penalty,
        budget=step.max_features,
        smaller_budgets=step.panel_sizes,
        covariates=selection.covariates,
    )
    selection.panels = {
        size: selection.features.assign(weight=weights)[weights != 0] for size, weights in ensemble.panels.items()
    }
    selection.features["weight"] = ensemble.coefficients
    selection.out_of_fold_scores = ensemble.out_of_fold
    selection.diagnostics["blend"] = [
        prior._asdict() | {"gain": gain, "share": mixing_weight}
        for prior, gain, mixing_weight in zip(priors, ensemble.gains, ensemble.mixing_weights, strict=True)
    ]
    selection.keep_features(ensemble.coefficients != 0, step.name, f"within the budget of {step.max_features:,}")


def _fit_cross_validated_lasso(
    selection: Selection, step: LassoStep, design_matrix: np.ndarray, covariate_count: int, rng: Generator
) -> np.ndarray:
    """Return the features' coefficients at the selected penalty, and record the path."""
    folds = _draw_folds(selection, step.folds, step.repeats, rng)
    uses_minimum = step.penalty == "min"
    solver = _load_solver(selection.lasso_engine)
    fit = fit_lasso(design_matrix, selection.outcome, folds, solver, covariate_count, only_minimum=uses_minimum)
    path = fit.path[:, covariate_count:]
    penalty_index = fit.min_deviance_index if uses_minimum else fit.one_standard_error_index
    selection.diagnostics["lasso"] = {
        "penalty": fit.penalties,
        "deviance": fit.deviance,
        "deviance_error": fit.deviance_error,
        "path": path[:, path.any(axis=0)],
        "chosen": penalty_index,
    }
    if penalty_index == 0:  # every coefficient is zero by definition, whatever a solver's rounding leaves
        return np.zeros(path.shape[1])
    return path[penalty_index]


def _build_design_matrix(selection: Selection) -> tuple[np.ndarray, int]:
    """Return samples by the non-constant covariates and then the features, and the number of those covariates."""
    if selection.covariates is None:
        return selection.values, 0
    covariates, inverse_sd = standardise_features(selection.covariates)
    is_varying = inverse_sd > 0
    return np.column_stack((covariates[:, is_varying], selection.values)), int(is_varying.sum())


def _draw_folds(selection: Selection, fold_count: int, repeat_count: int, rng: Generator) -> list[np.ndarray]:
    patient_indices = np.unique(selection.patient_ids, return_inverse=True)[1]
    return [assign_folds(patient_indices, selection.outcome.event, fold_count, rng) for _ in range(repeat_count)]


def _load_solver(engine: str) -> Solver:
    if engine == "glmnet":
        from methprog.survival.glmnet_engine import solve_glmnet_path

        return solve_glmnet_path
    return solve_lasso_path
