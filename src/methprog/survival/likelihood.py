"""Cox's partial likelihood and the kernels that maximise it, with or without an L1 penalty.

The kernels share one file because numba's cache notices a change only in the file it compiled.
Features are rows, and patients are columns in the order of `RiskSets.order`.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from methprog.survival.outcome import Outcome, encode_strata

REORDER_SUMS = {"reassoc", "contract"}
MAX_NEWTON_STEPS = 50
MAX_HALVINGS = 25
MAX_PASSES = 2000
TOLERANCE = 1e-10
MAX_VIOLATION_RATIO = 0.1  # the information is recomputed if a step leaves more than this fraction of the KKT violation
NEARLY_ACTIVE_FRACTION = (
    0.85  # a feature is likely to become active if its gradient exceeds this fraction of the penalty
)
MIN_SPARE_CAPACITY = 20  # the working set's minimum capacity for such features


class RiskSets(NamedTuple):
    """Patients ordered by stratum and descending follow-up, in blocks of tied times."""

    order: np.ndarray
    event: np.ndarray
    block_ends: np.ndarray
    block_events: np.ndarray
    opens_stratum: np.ndarray
    efron: bool

    @classmethod
    def from_outcome(cls, outcome: Outcome, strata: np.ndarray | None = None, *, efron: bool) -> "RiskSets":
        codes = encode_strata(strata, len(outcome))
        order = np.lexsort((-outcome.time, codes))
        event = outcome.event[order].astype(np.float64)
        new_stratum = np.diff(codes[order], prepend=-1) != 0
        starts = np.flatnonzero(new_stratum | (np.diff(outcome.time[order], prepend=np.inf) != 0))
        events = np.add.reduceat(event, starts).astype(np.int64)
        return cls(order, event, np.append(starts[1:], len(order)), events, new_stratum[starts], efron)

    def select_patients(self, indices: np.ndarray) -> "RiskSets":
        """Return the risk sets of the patients at the ascending `indices` of `order`. There must be one stratum."""
        event = self.event[indices]
        counts = np.searchsorted(indices, self.block_ends)
        ends = counts[counts > np.append(0, counts[:-1])]
        events = np.add.reduceat(event, np.append(0, ends[:-1])).astype(np.int64)
        return RiskSets(self.order[indices], event, ends, events, np.arange(len(ends)) == 0, self.efron)

    def arrange_values(self, values: np.ndarray) -> np.ndarray:
        """Convert `values` (patients, features) to the kernels' layout: (features, patients in `order`), contiguous."""
        return np.array(values[self.order].T, dtype=np.float64, order="C")

    def compute_saturated_likelihood(self) -> float:
        """Return the log likelihood of the saturated model, with Breslow's ties."""
        events = self.block_events[self.block_events > 0]
        return float(-(events * np.log(events)).sum())


class LikelihoodState(NamedTuple):
    log_likelihood: float
    hazard_ratio: np.ndarray
    expected: np.ndarray  # events expected of each patient
    risk_totals: np.ndarray  # the likelihood's denominator for each event


@njit(cache=True, error_model="numpy")
def evaluate_likelihood(predictor: np.ndarray, risk_sets: RiskSets) -> LikelihoodState:
    """Evaluate the partial likelihood at the linear `predictor` (patients,)."""
    block_count = len(risk_sets.block_ends)
    shift = predictor.max()
    hazard_ratio = np.empty(len(predictor))
    risk_totals = np.empty(risk_sets.block_events.sum())
    hazard = np.zeros(block_count)
    tie_correction = np.zeros(block_count)
    log_likelihood = 0.0
    risk_sum = 0.0
    start = 0
    event_index = 0
    for block in range(block_count):
        if risk_sets.opens_stratum[block]:
            risk_sum = 0.0
        event_risk_sum = 0.0
        for i in range(start, risk_sets.block_ends[block]):
            hazard_ratio[i] = np.exp(predictor[i] - shift)
            risk_sum += hazard_ratio[i]
            event_risk_sum += hazard_ratio[i] * risk_sets.event[i]
            log_likelihood += (predictor[i] - shift) * risk_sets.event[i]
        for tie in range(risk_sets.block_events[block]):
            efron_fraction = risk_sets.efron * tie / risk_sets.block_events[block]
            risk_totals[event_index] = risk_sum - efron_fraction * event_risk_sum
            log_likelihood -= np.log(risk_totals[event_index])
            hazard[block] += 1 / risk_totals[event_index]
            tie_correction[block] += efron_fraction / risk_totals[event_index]
            event_index += 1
        start = risk_sets.block_ends[block]
    expected = np.empty(len(predictor))
    cumulative_hazard = 0.0
    for block in range(block_count - 1, -1, -1):
        cumulative_hazard += hazard[block]
        for i in range(risk_sets.block_ends[block - 1] if block else 0, risk_sets.block_ends[block]):
            expected[i] = hazard_ratio[i] * (cumulative_hazard - risk_sets.event[i] * tie_correction[block])
        if risk_sets.opens_stratum[block]:
            cumulative_hazard = 0.0
    return LikelihoodState(log_likelihood, hazard_ratio, expected, risk_totals)


@njit(cache=True, error_model="numpy")
def compute_risk_set_means(
    x: np.ndarray, features: np.ndarray, state: LikelihoodState, risk_sets: RiskSets
) -> np.ndarray:
    """Return the hazard-weighted means of the rows `features` of `x` over each risk set, as (features, events)."""
    means = np.empty((len(features), len(state.risk_totals)))
    risk_sum = np.zeros(len(features))
    event_risk_sum = np.zeros(len(features))
    start = 0
    event_index = 0
    for block in range(len(risk_sets.block_ends)):
        if risk_sets.opens_stratum[block]:
            risk_sum[:] = 0
        has_efron_ties = risk_sets.efron and risk_sets.block_events[block] > 1
        for i in range(start, risk_sets.block_ends[block]):
            for k in range(len(features)):
                risk_sum[k] += state.hazard_ratio[i] * x[features[k], i]
            if has_efron_ties and risk_sets.event[i]:
                for k in range(len(features)):
                    event_risk_sum[k] += state.hazard_ratio[i] * x[features[k], i]
        for tie in range(risk_sets.block_events[block]):
            efron_fraction = tie / risk_sets.block_events[block]
            scale = 1 / state.risk_totals[event_index]
            for k in range(len(features)):
                means[k, event_index] = (risk_sum[k] - efron_fraction * event_risk_sum[k]) * scale
            event_index += 1
        if has_efron_ties:
            event_risk_sum[:] = 0
        start = risk_sets.block_ends[block]
    return means


@njit(cache=True, fastmath=REORDER_SUMS)
def compute_information(x: np.ndarray, features: np.ndarray, state: LikelihoodState, risk_sets: RiskSets) -> np.ndarray:
    """Return the observed information (the negative Hessian of the log likelihood) for the rows `features` of `x`."""
    means = compute_risk_set_means(x, features, state, risk_sets)
    result = np.empty((len(features), len(features)))
    weighted = np.empty(x.shape[1])
    for a in range(len(features)):
        for i in range(len(weighted)):
            weighted[i] = x[features[a], i] * state.expected[i]
        for b in range(a + 1):
            total = 0.0
            other = features[b]
            for i in range(len(weighted)):
                total += weighted[i] * x[other, i]
            for i in range(means.shape[1]):
                total -= means[a, i] * means[b, i]
            result[a, b] = result[b, a] = total
    return result


@njit(cache=True, fastmath=REORDER_SUMS)
def compute_gradient(x: np.ndarray, state: LikelihoodState, risk_sets: RiskSets) -> np.ndarray:
    """Return the gradient of the log likelihood for each row of `x`."""
    result = np.empty(len(x))
    residual = np.empty(x.shape[1])
    for i in range(len(residual)):
        residual[i] = risk_sets.event[i] - state.expected[i]
    for feature in range(len(x)):
        total = 0.0
        for i in range(len(residual)):
            total += x[feature, i] * residual[i]
        result[feature] = total
    return result


@njit(cache=True)
def evaluate_coefficients(x: np.ndarray, coefficients: np.ndarray, risk_sets: RiskSets) -> LikelihoodState:
    """Evaluate the partial likelihood at `coefficients` (features,)."""
    predictor = np.zeros(x.shape[1])
    for feature in range(len(x)):
        if coefficients[feature] != 0:
            for i in range(len(predictor)):
                predictor[i] += coefficients[feature] * x[feature, i]
    return evaluate_likelihood(predictor, risk_sets)


@njit(cache=True)
def compute_log_likelihoods(x: np.ndarray, path: np.ndarray, risk_sets: RiskSets) -> np.ndarray:
    """Return the log likelihood at each row of coefficients in `path` (penalties, features)."""
    result = np.empty(len(path))
    for step in range(len(path)):
        result[step] = evaluate_coefficients(x, path[step], risk_sets).log_likelihood
    return result


@njit(cache=True)
def solve_lasso_path(
    x: np.ndarray, risk_sets: RiskSets, penalties: np.ndarray, initial_coefficients: np.ndarray
) -> np.ndarray:
    """Return the coefficients (penalties, features) that maximise log likelihood / n - penalty * L1 norm.

    It takes proximal Newton steps, warm-started from the previous penalty's solution, which is kept if no step improves
    on it. The information matrix is expensive and changes slowly, so it is reused while steps make progress.
    """
    path = np.empty((len(penalties), len(x)))
    coefficients = initial_coefficients.copy()
    state = evaluate_coefficients(x, coefficients, risk_sets)
    gradient = compute_gradient(x, state, risk_sets)
    working_set = np.empty(0, np.int64)
    information = np.empty((0, 0))
    for step in range(len(penalties)):
        penalty = penalties[step] * x.shape[1]
        previous_violation = np.inf
        for _ in range(MAX_NEWTON_STEPS):
            violation, is_covered = _check_optimality(coefficients, gradient, penalty, working_set)
            if violation**2 < TOLERANCE * x.shape[1] ** 2:
                break
            should_refresh = not is_covered or violation > MAX_VIOLATION_RATIO * previous_violation
            if should_refresh:
                working_set = _select_working_set(coefficients, gradient, penalty)
                information = compute_information(x, working_set, state, risk_sets)
            update = _run_coordinate_descent(information, working_set, gradient, coefficients, penalty)
            has_improved, coefficients, state = _search_step_size(x, risk_sets, coefficients, update, state, penalty)
            if should_refresh and not has_improved:
                break
            gradient = compute_gradient(x, state, risk_sets)
            previous_violation = violation
        for feature in range(len(x)):
            path[step, feature] = coefficients[feature]
    return path


@njit(cache=True)
def _select_working_set(coefficients: np.ndarray, gradient: np.ndarray, penalty: float) -> np.ndarray:
    """Return the active features and those most likely to become active, which are few if many are correlated."""
    inactive_gradients = np.abs(gradient) * (coefficients == 0)
    min_gradient = NEARLY_ACTIVE_FRACTION * penalty
    large_gradients = inactive_gradients[inactive_gradients > min_gradient]
    capacity = MIN_SPARE_CAPACITY + np.count_nonzero(coefficients) // 2
    threshold = np.sort(large_gradients)[-capacity] if len(large_gradients) > capacity else min_gradient
    return np.flatnonzero((coefficients != 0) | (inactive_gradients >= threshold))


@njit(cache=True)
def _check_optimality(
    coefficients: np.ndarray, gradient: np.ndarray, penalty: float, working_set: np.ndarray
) -> tuple[float, bool]:
    """Return the largest KKT violation, and whether `working_set` includes every active or violating feature."""
    violation = 0.0
    uncovered_count = 0
    for feature in range(len(coefficients)):
        if coefficients[feature] != 0:
            violation = max(violation, abs(gradient[feature] - np.copysign(penalty, coefficients[feature])))
        else:
            violation = max(violation, abs(gradient[feature]) - penalty)
        uncovered_count += coefficients[feature] != 0 or abs(gradient[feature]) > penalty
    for feature in working_set:
        uncovered_count -= coefficients[feature] != 0 or abs(gradient[feature]) > penalty
    return violation, uncovered_count == 0


@njit(cache=True, error_model="numpy")
def _run_coordinate_descent(
    information: np.ndarray, active: np.ndarray, gradient: np.ndarray, coefficients: np.ndarray, penalty: float
) -> np.ndarray:
    """Return the update of all coefficients, by coordinate descent on the quadratic approximation."""
    update = np.zeros(len(coefficients))
    residual_gradient = np.empty(len(active))
    for k in range(len(active)):
        residual_gradient[k] = gradient[active[k]]
    first_gain = 0.0
    for _ in range(MAX_PASSES):
        gain = 0.0
        for k in range(len(active)):
            if information[k, k] <= 0:
                continue
            feature = active[k]
            current = coefficients[feature] + update[feature]
            unpenalised_term = residual_gradient[k] + information[k, k] * current
            target = np.copysign(max(abs(unpenalised_term) - penalty, 0.0), unpenalised_term) / information[k, k]
            if target != current:
                update[feature] = target - coefficients[feature]
                gain = max(gain, information[k, k] * (target - current) ** 2)
                for other in range(len(active)):
                    residual_gradient[other] -= information[k, other] * (target - current)
        first_gain = max(first_gain, gain)
        if gain <= 1e-5 * first_gain:  # the next Newton step corrects the remainder
            break
    return update


@njit(cache=True)
def _search_step_size(
    x: np.ndarray,
    risk_sets: RiskSets,
    coefficients: np.ndarray,
    update: np.ndarray,
    state: LikelihoodState,
    penalty: float,
) -> tuple[bool, np.ndarray, LikelihoodState]:
    """Halve `update` until the penalised likelihood does not decrease. Return (success, coefficients, state)."""
    trial_coefficients = np.empty(len(coefficients))
    for halvings in range(MAX_HALVINGS):
        fraction = 0.5**halvings
        added_penalty = 0.0
        for feature in range(len(coefficients)):
            trial_coefficients[feature] = coefficients[feature] + fraction * update[feature]
            added_penalty += penalty * (abs(trial_coefficients[feature]) - abs(coefficients[feature]))
        trial_state = evaluate_coefficients(x, trial_coefficients, risk_sets)
        if 0 <= trial_state.log_likelihood - state.log_likelihood - added_penalty < np.inf:
            return True, trial_coefficients, trial_state
    return False, coefficients, state
