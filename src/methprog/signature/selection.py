"""The state of one fit between its steps: the remaining candidates, and the training data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from methprog.errors import NotEstimableError
from methprog.features.expression import GeneContext
from methprog.features.methylation import CpgContext
from methprog.features.pairs import compute_pair_values
from methprog.survival.outcome import Outcome


class FunnelRow(TypedDict):
    """A row of funnel.tsv: the number of `features` that remain after a `criterion` of a `step`."""

    step: str
    criterion: str
    features: int


@dataclass
class Selection:
    """`inputs` is training samples by all measured features, and never changes. Steps reduce `features`.

    The index of `features` holds columns of `inputs`; after the step `pairs`, its columns `first` and `second` do.
    """

    features: pd.DataFrame
    inputs: np.ndarray
    outcome: Outcome
    patient_ids: np.ndarray
    unscaled_inputs: np.ndarray | None = None  # only if `inputs` are scaled
    covariates: np.ndarray | None = None  # samples by terms, which are fitted with no penalty
    permuted_outcomes: Sequence[Outcome] = ()  # for the null distribution of the number of hits
    assay_context: CpgContext | GeneContext | None = None
    applied_steps: frozenset[str] = frozenset()
    lasso_engine: str = "builtin"
    imputed_values: np.ndarray | None = None
    out_of_fold_scores: np.ndarray | None = None  # if a step computed them
    panels: dict[int, pd.DataFrame] = field(default_factory=dict)  # by size: features and their `weight`
    funnel: list[FunnelRow] = field(default_factory=list)
    diagnostics: dict[str, Any] = field(default_factory=dict)

    @property
    def has_pairs(self) -> bool:
        return "first" in self.features

    @property
    def has_genes(self) -> bool:
        return isinstance(self.assay_context, GeneContext)

    @property
    def values(self) -> np.ndarray:
        """Training samples by the remaining features, imputed once the step `fill` has run."""
        if self.imputed_values is not None:
            return self.imputed_values
        return compute_feature_values(self.features, self.inputs)

    @property
    def unscaled_values(self) -> np.ndarray:
        """The values on the assay's scale, to which a threshold on dispersion refers."""
        if self.unscaled_inputs is None:
            return self.values
        return compute_feature_values(self.features, self.unscaled_inputs)

    def keep_features(self, is_retained: ArrayLike, step_name: str, criterion: str, hint: str = "") -> None:
        """Apply the mask `is_retained` and add a funnel row. Raise NotEstimableError, with `hint`, if none remains."""
        mask = np.asarray(is_retained)
        self.features = self.features[mask]
        if self.imputed_values is not None:
            self.imputed_values = self.imputed_values[:, mask]
        self.funnel.append({"step": step_name, "criterion": criterion, "features": len(self.features)})
        if len(self.features) == 0:
            raise NotEstimableError(f"No feature is left after the {step_name} step ({criterion}). {hint}".strip())

    def keep_top_features(self, ranking_scores: ArrayLike, max_count: int, step_name: str, criterion: str) -> None:
        """Keep the `max_count` features with the highest `ranking_scores`, if there are more."""
        if len(self.features) > max_count:
            ranks = np.argsort(np.argsort(-np.asarray(ranking_scores), kind="stable"))
            self.keep_features(ranks < max_count, step_name, f"the {max_count:,} {criterion}")

    def record_null_counts(self, feature_kind: str, observed_count: int, null_counts: Sequence[int]) -> None:
        """Record the number of hits with the real outcome, and with each permuted outcome."""
        self.diagnostics["chance"] = {
            "observed": {feature_kind: observed_count},
            "null": {feature_kind: list(null_counts)},
        }


def compute_feature_values(features: pd.DataFrame, inputs: np.ndarray) -> np.ndarray:
    """Return samples by `features`, a table as in `Selection`, from `inputs`, samples by all measured features."""
    if "first" in features:
        return compute_pair_values(inputs[:, features["first"]], inputs[:, features["second"]])
    return inputs[:, features.index]
