"""LASSO Cox with a cross-validated penalty, as cv.glmnet: standardised, with Breslow's ties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from methprog.errors import NotEstimableError
from methprog.survival.likelihood import (
    RiskSets,
    compute_gradient,
    compute_log_likelihoods,
    evaluate_coefficients,
    solve_lasso_path,
)
from methprog.survival.outcome import Outcome

PENALTY_COUNT = 100
STRIDE = 5  # penalties fitted between evaluations of the stopping rule, after the first four strides
UNPENALISED_SCALE = 1000.0  # a term that is multiplied by this has a negligible penalty
EARLY_STOPPING_STEPS = 8  # penalties past the minimum deviance before the path may stop
FULL_REPEATS = 20  # repeats that fit every penalty; later ones fit only those that can still have the minimum
ELIMINATION_STANDARD_ERRORS = 5  # of a penalty's paired difference from the minimum deviance

# (standardised features by patients, their risk sets, penalties, initial coefficients) -> coefficients by penalty
Solver = Callable[[np.ndarray, RiskSets, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class LassoFit:
    """The computed part of the path. `path` holds coefficients (penalties, features) on the original scale."""

    penalties: np.ndarray
    path: np.ndarray
    deviance: np.ndarray
    deviance_error: np.ndarray

    @property
    def min_deviance_index(self) -> int:
        return int(np.argmin(self.deviance))

    @property
    def one_standard_error_index(self) -> int:
        best = self.min_deviance_index
        return int(np.argmax(self.deviance <= self.deviance[best] + self.deviance_error[best]))


class _TrainingPath:
    """The solution path of one training set, computed incrementally. `x` is in the order of the risk sets."""

    def __init__(
        self, x: np.ndarray, risk_sets: RiskSets, columns: np.ndarray, solver: Solver, unpenalised_count: int
    ) -> None:
        self.x = x
        self.solver = solver
        self.unpenalised_count = unpenalised_count
        self.risk_sets = risk_sets
        self.columns = columns
        self.saturated_likelihood = risk_sets.compute_saturated_likelihood()
        self.coefficients = np.zeros(len(x))

    def extend_path(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients (penalties, features) and training deviances at the next `penalties`."""
        standardised, inverse_scale = _standardise_features(self.x, self.columns)
        standardised[: self.unpenalised_count] *= UNPENALISED_SCALE
        inverse_scale[: self.unpenalised_count] *= UNPENALISED_SCALE
        path = self.solver(standardised, self.risk_sets, penalties, self.coefficients * (inverse_scale > 0))
        self.coefficients = path[-1].copy()
        return path * inverse_scale, self.compute_deviance(standardised, path)

    def compute_deviance(self, x: np.ndarray, path: np.ndarray) -> np.ndarray:
        return 2 * (self.saturated_likelihood - compute_log_likelihoods(x, path, self.risk_sets))

    def create_fold_paths(self, folds: np.ndarray) -> list["_TrainingPath"]:
        """Return the training path of each fold that has an event, warm-started from the current coefficients."""
        folds_with_events = np.unique(folds[self.risk_sets.event > 0])
        fold_paths = []
        if len(folds_with_events) < 2:
            raise NotEstimableError("too few events to cross-validate the penalty")
        for fold in folds_with_events:
            training_columns = np.flatnonzero(folds != fold)
            fold_paths.append(
                _TrainingPath(
                    self.x,
                    self.risk_sets.select_patients(training_columns),
                    training_columns,
                    self.solver,
                    self.unpenalised_count,
                )
            )
            fold_paths[-1].coefficients = self.coefficients
        return fold_paths


def fit_lasso(
    values: np.ndarray,
    outcome: Outcome,
    folds: Sequence[np.ndarray],
    solver: Solver = solve_lasso_path,
    unpenalised_count: int = 0,
    *,
    only_minimum: bool = False,
) -> LassoFit:
    """Fit the LASSO path to `values` (patients, features), and cross-validate its deviance.

    `folds` has an array of fold indices for each repeat; deviance is averaged over the repeats. The first
    `unpenalised_count` features have no penalty. With `only_minimum`, penalties that cannot have the minimum deviance
    get fewer repeats. The path stops when deviance is clearly past its minimum, or the fit stops improving.
    """
    risk_sets = RiskSets.from_outcome(outcome, efron=False)
    x = risk_sets.arrange_values(values)
    folds = [fold_indices[risk_sets.order] for fold_indices in folds]
    full_path = _TrainingPath(x, risk_sets, np.arange(len(outcome)), solver, unpenalised_count)
    penalties = _compute_penalties(x, risk_sets, unpenalised_count)
    repeats = list(map(full_path.create_fold_paths, folds[: FULL_REPEATS if only_minimum else None]))
    segments = []
    training_deviances = np.empty(0)
    held_out_deviances = np.empty((len(repeats), 2, 0))
    for segment_penalties in np.split(penalties, range(4 * STRIDE, PENALTY_COUNT, STRIDE)):
        path, deviance = full_path.extend_path(segment_penalties)
        segments.append(path)
        training_deviances = np.append(training_deviances, deviance)
        held_out_deviances = np.append(
            held_out_deviances,
            [_compute_held_out_deviance(repeat, segment_penalties, full_path) for repeat in repeats],
            axis=2,
        )
        end = _find_path_end(training_deviances)
        fit = LassoFit(
            penalties[: len(training_deviances)][:end],
            np.vstack(segments)[:end],
            *held_out_deviances[..., :end].mean(axis=0),
        )
        if end is not None or _is_past_minimum(fit):
            break
    return (
        _repeat_for_contenders(fit, held_out_deviances[:, 0, :end], full_path, folds)
        if len(folds) > len(repeats)
        else fit
    )


def _repeat_for_contenders(
    fit: LassoFit, deviances: np.ndarray, full_path: _TrainingPath, folds: Sequence[np.ndarray]
) -> LassoFit:
    """Double the rows of `deviances` (repeats, penalties) repeatedly, for penalties that can still have the minimum."""
    candidates = np.arange(len(fit.penalties))
    while len(deviances) < len(folds) and len(contenders := candidates[_find_contenders(deviances[:, candidates])]) > 1:
        candidates = np.arange(contenders[0], contenders[-1] + 1)
        full_path.coefficients = np.zeros(len(full_path.x))
        full_path.extend_path(fit.penalties[: candidates[0] + 1])
        new_deviances = np.full_like(deviances[: len(folds) - len(deviances)], np.nan)
        for row, fold_indices in zip(new_deviances, folds[len(deviances) :], strict=False):
            row[candidates] = _compute_held_out_deviance(
                full_path.create_fold_paths(fold_indices), fit.penalties[candidates], full_path
            )[0]
        deviances = np.vstack((deviances, new_deviances))
    # An eliminated penalty gets the minimum deviance plus its mean difference from it in the repeats that it had.
    best_index = candidates[deviances[:, candidates].mean(axis=0).argmin()]
    distance = np.abs(np.nanmean(deviances - deviances[:, [best_index]], axis=0))
    return replace(fit, deviance=deviances[:, best_index].mean() + distance)


def _find_contenders(deviances: np.ndarray) -> np.ndarray:
    differences = deviances - deviances[:, [deviances.mean(axis=0).argmin()]]
    return differences.mean(axis=0) <= ELIMINATION_STANDARD_ERRORS * differences.std(axis=0, ddof=1) / np.sqrt(
        len(differences)
    )


def _compute_penalties(x: np.ndarray, risk_sets: RiskSets, unpenalised_count: int) -> np.ndarray:
    feature_count, patient_count = x.shape
    standardised = _standardise_features(x, np.arange(patient_count))[0]
    unpenalised = standardised[:unpenalised_count]
    null_state = evaluate_coefficients(
        unpenalised, solve_lasso_path(unpenalised, risk_sets, np.zeros(1), np.zeros(unpenalised_count))[0], risk_sets
    )
    max_penalty = (
        np.abs(compute_gradient(standardised, null_state, risk_sets))[unpenalised_count:].max() / patient_count
    )
    if not max_penalty > 0:
        raise NotEstimableError("no candidate varies among the patients at risk")
    return max_penalty * np.geomspace(1, 0.01 if patient_count < feature_count else 1e-4, PENALTY_COUNT)


def _compute_held_out_deviance(
    folds: list[_TrainingPath], penalties: np.ndarray, full_path: _TrainingPath
) -> np.ndarray:
    """Return the mean and standard error, per event, of the deviance that each fold adds to its training set's."""
    event_counts = full_path.risk_sets.event.sum() - np.array([fold.risk_sets.event.sum() for fold in folds])
    added_deviances = np.empty((len(folds), len(penalties)))
    for row, fold in enumerate(folds):
        path, training_deviance = fold.extend_path(penalties)
        added_deviances[row] = (full_path.compute_deviance(full_path.x, path) - training_deviance) / event_counts[row]
    # A penalty whose deviance overflows must not be selected.
    added_deviances = np.nan_to_num(added_deviances, nan=1e100, posinf=1e100, neginf=1e100)
    mean = np.average(added_deviances, axis=0, weights=event_counts)
    variance = np.average((added_deviances - mean) ** 2, axis=0, weights=event_counts) / (len(folds) - 1)
    return np.array([mean, np.sqrt(variance)])


def _find_path_end(deviance: np.ndarray) -> int | None:
    """Return the length at which glmnet ends a Cox path (saturation, or no gain over four penalties), or None."""
    explained = 1 - deviance / deviance[0]
    has_converged = (explained[4:] - explained[:-4] < 1e-3 * explained[4:]) | (explained[4:] > 0.99)
    return int(np.argmax(has_converged)) + 5 if has_converged.any() else None


def _is_past_minimum(fit: LassoFit) -> bool:
    best_index = fit.min_deviance_index
    exceeds_one_standard_error = fit.deviance[-1] > fit.deviance[best_index] + fit.deviance_error[best_index]
    return len(fit.deviance) - best_index > EARLY_STOPPING_STEPS and exceeds_one_standard_error


@njit(cache=True, fastmath={"reassoc", "contract"})
def _standardise_features(x: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `columns` of `x` at zero mean and unit variance, and 1 / SD, which is zero for a constant feature."""
    result = np.empty((len(x), len(columns)))
    inverse_scale = np.zeros(len(x))
    for feature in range(len(x)):
        row = result[feature]
        first = x[feature, columns[0]]
        total = 0.0
        squares = 0.0
        for i in range(len(row)):
            row[i] = x[feature, columns[i]] - first
        for i in range(len(row)):
            total += row[i]
            squares += row[i] ** 2
        mean = total / len(row)
        variance = squares / len(row) - mean**2
        factor = inverse_scale[feature] = 1 / np.sqrt(variance) if variance > 0 else 0.0
        for i in range(len(row)):
            row[i] = (row[i] - mean) * factor
    return result, inverse_scale
