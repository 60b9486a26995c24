"""A score's frozen and out-of-fold values, and its strata."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

SIGNATURE = "signature"
QUARTILE_NAMES = ("Q1", "Q2", "Q3", "Q4")


@dataclass(frozen=True)
class Score:
    """Values by sample. `strata` maps each stratum's name to its minimum value, and is frozen before validation."""

    name: str
    frozen: pd.Series
    out_of_fold: pd.Series
    strata: dict[str, float]
    high_risk_from: float
    unfitted_samples: tuple[str, ...] = ()  # held out by a fold that has no model
    out_of_fold_stratum: pd.Series | None = None  # by the boundaries of each fold, where folds have them

    @classmethod
    def from_quartiles(cls, name: str, frozen: pd.Series, out_of_fold: pd.Series, quartiles: ArrayLike) -> Self:
        """Return a score with four strata, split at the three `quartiles`. The top one is high risk."""
        # A value on a boundary belongs to the quartile below it.
        minima = [-np.inf, *np.nextafter(np.sort(quartiles), np.inf)]
        return cls(name, frozen, out_of_fold, dict(zip(QUARTILE_NAMES, minima, strict=True)), minima[-1])

    def get_values(self, patients: pd.DataFrame, keep_unfitted: bool = False) -> pd.Series:
        """Return each patient's value. A fold with no model gives NaN, or with `keep_unfitted` a constant."""
        out_of_fold = self.out_of_fold.reindex(patients.index)
        out_of_fold = out_of_fold.mask(patients.index.isin(self.unfitted_samples), 0.0 if keep_unfitted else np.nan)
        return self.frozen.reindex(patients.index).where(patients["fold"].isna(), out_of_fold)

    def assign_strata(self, patients: pd.DataFrame) -> np.ndarray:
        """Return each patient's index into `strata`, or NaN for a patient with no value."""
        values = self.get_values(patients)
        indices = pd.Series(self._find_strata(values.to_numpy()), patients.index, dtype=float)
        if self.out_of_fold_stratum is not None:
            indices = indices.where(patients["fold"].isna(), self.out_of_fold_stratum.reindex(patients.index))
        return indices.where(values.notna()).to_numpy()

    def is_high_risk(self, patients: pd.DataFrame) -> np.ndarray:
        """Return whether each patient reaches `high_risk_from`, on the scale of the model that scored them."""
        if self.out_of_fold_stratum is None:
            return (self.get_values(patients) >= self.high_risk_from).to_numpy()
        return self.assign_strata(patients) >= self._find_strata(np.array(self.high_risk_from))

    def _find_strata(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(np.searchsorted(list(self.strata.values()), values, "right") - 1, 0)
