"""Checks of sample identity: inferred sex, and near-duplicate pairs."""

from collections.abc import Mapping

import numpy as np

NEIGHBOUR_RANK = 4  # of the neighbour that represents an unrelated sample, so that triplicates are found too
MAX_DISTANCE_RATIO = 0.7
MIN_CPGS = 200


def infer_sex(relative_depth: Mapping[str, float]) -> str:
    """Return "male", "female" or "" from the depth of X and Y relative to the autosomes.

    Tumours gain and lose both chromosomes, so the result is only indicative.
    """
    x_depth = relative_depth.get("X", np.nan)
    y_depth = relative_depth.get("Y", np.nan)
    if y_depth > 0.15 or (np.isnan(y_depth) and 0.3 < x_depth < 0.65):
        return "male"
    return "female" if x_depth > 0.8 and not y_depth > 0.08 else ""


def find_near_duplicates(levels: np.ndarray) -> list[tuple[int, int, float]]:
    """Return (row, row, correlation) for pairs in `levels` (samples, CpGs) far closer than to any other sample.

    The leading principal components, which patients of one subtype have in common, are removed first.
    """
    if len(levels) < 4 * NEIGHBOUR_RANK or levels.shape[1] < MIN_CPGS:
        return []
    centred = np.nan_to_num(levels - np.nanmean(levels, axis=0))
    eigenvectors = np.linalg.eigh(centred @ centred.T)[1]
    components = eigenvectors[:, -min(len(levels) // 30, 10) - 1 :]
    # A component that loads on a single pair is that pair's similarity, and must not be removed.
    components = components[:, (components**4).sum(axis=0) < 0.15]
    residual = centred - components @ (components.T @ centred)
    residual /= np.maximum(np.linalg.norm(residual, axis=1, keepdims=True), 1e-12)
    distance = 1 - residual @ residual.T
    reference_distance = np.sort(distance, axis=1)[:, NEIGHBOUR_RANK]
    is_near_duplicate = np.triu(
        distance < MAX_DISTANCE_RATIO * np.minimum(reference_distance, reference_distance[:, None]), 1
    )
    return [
        (int(first_row), int(second_row), float(1 - distance[first_row, second_row]))
        for first_row, second_row in np.argwhere(is_near_duplicate)
    ]
