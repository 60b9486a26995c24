"""Readers of the work files that several jobs share. Every job may import this module, so it imports no kernel."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from methprog.io.files import read_json

FEATURE_COLUMNS = ("site", "n_sites", "n_pmcs", "c_index")


def read_manifests(paths: Iterable[Path]) -> list[dict[str, Any]]:
    """Return the content of each role's manifest.json."""
    return [read_json(path) for path in paths]


def read_array(path: Path, name: str) -> np.ndarray:
    """Return the array `name` of the npz file `path`."""
    with np.load(path) as arrays:
        return arrays[name]


def select_passing_outcomes(outcome_columns: dict[str, list[Any]], passing_samples: Collection[str]) -> pd.DataFrame:
    """Return the rows of `outcome_columns` (a job's `config.samples`) whose sample is in `passing_samples`."""
    samples = pd.DataFrame(outcome_columns)
    return samples[samples["sample"].isin(passing_samples)].reset_index(drop=True)


def read_hits(hit_shards: Sequence[Any], fit_index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return one fit's sites in the open hit files `hit_shards`, and whether methylation at each increases risk."""
    signed_sites = np.concatenate([shard[f"sites_{fit_index}"] for shard in hit_shards]).astype(np.int64)
    return np.abs(signed_sites) - 1, signed_sites > 0


def read_features(
    feature_files: Sequence[Path], fit_index: int, *, with_levels: bool = True
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return one fit's features (FEATURE_COLUMNS) in genome order, and their levels (discovery samples x features)."""
    tables = []
    levels = []
    for path in feature_files:
        with np.load(path) as arrays:
            is_in_fit = arrays["fit"] == fit_index
            tables.append(pd.DataFrame({name: arrays[name][is_in_fit] for name in FEATURE_COLUMNS}))
            levels.append(arrays["levels"][:, arrays["column"][is_in_fit]] if with_levels else np.empty((0, 0)))
    return pd.concat(tables, ignore_index=True), np.hstack(levels)


def read_strongest_hits(feature_files: Sequence[Path]) -> tuple[pd.DataFrame, int]:
    """Return each outcome's strongest hits (HIT_COLUMNS) in `feature_files`, and the permutation count."""
    from methprog.methylation.permutation_hits import HIT_COLUMNS, keep_strongest_hits

    tables = [
        pd.DataFrame({name: read_array(path, f"strongest_{name}") for name in HIT_COLUMNS}) for path in feature_files
    ]
    return keep_strongest_hits(pd.concat(tables)), int(read_array(feature_files[0], "permutation_count"))


def read_levels(paths: Sequence[Path], key: str = "levels") -> pd.DataFrame:
    """Return the array `key` of each role's levels.npz, indexed by sample. An unscored sample's levels are NaN."""
    tables = []
    for path in paths:
        with np.load(path) as arrays:
            tables.append(pd.DataFrame(arrays[key], arrays["samples"]))
    return pd.concat(tables)
