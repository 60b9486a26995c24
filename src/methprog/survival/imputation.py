"""Imputation from the nearest neighbours, as scikit-learn's KNNImputer."""

import numpy as np
from numba import njit


def impute_from_neighbours(values: np.ndarray, neighbour_count: int) -> np.ndarray:
    """Return `values` (patients, features) with each NaN replaced by the mean of the nearest patients with a value."""
    imputed = np.array(values, np.float64, order="C")
    is_present = ~np.isnan(imputed)
    if not is_present.all():
        observed = np.where(is_present, imputed, 0.0)
        nearest = np.argsort(_compute_mean_squared_distances(observed, is_present), axis=1, kind="stable")
        _impute_missing_values(imputed, is_present, nearest, neighbour_count)
    return imputed


@njit(cache=True, fastmath={"reassoc", "contract"})
def _compute_mean_squared_distances(values: np.ndarray, is_present: np.ndarray) -> np.ndarray:
    distances = np.full((len(values), len(values)), np.inf)
    for i in range(len(values)):
        for j in range(i):
            total = 0.0
            common_count = 0.0
            for feature in range(values.shape[1]):
                is_common = 1.0 if is_present[i, feature] & is_present[j, feature] else 0.0
                total += is_common * (values[i, feature] - values[j, feature]) ** 2
                common_count += is_common
            if common_count:
                distances[i, j] = distances[j, i] = total / common_count
    return distances


@njit(cache=True, error_model="numpy")
def _impute_missing_values(
    values: np.ndarray, is_present: np.ndarray, nearest: np.ndarray, neighbour_count: int
) -> None:
    for patient in range(len(values)):
        for feature in range(values.shape[1]):
            if is_present[patient, feature]:
                continue
            total = 0.0
            donor_count = 0
            for donor in nearest[patient]:
                if is_present[donor, feature]:
                    total += values[donor, feature]
                    donor_count += 1
                    if donor_count == neighbour_count:
                        break
            values[patient, feature] = total / donor_count
