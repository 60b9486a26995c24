"""The clinical data that a fit uses besides outcomes: the groups of a contrast, and the covariates to adjust for."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
import pandas as pd

from methprog.cohort.mutations import MUTATION_COLUMN_SUFFIX, read_mutation_status, read_mutations
from methprog.cohort.variables import ClinicalVariables
from methprog.config.clinical_types import MutationsConfig
from methprog.config.types import ProjectConfig
from methprog.errors import InputError, NotEstimableError, format_items
from methprog.expression.differential import MIN_GROUP_SIZE
from methprog.validate.design_matrix import DesignMatrixEncoder, get_category_levels

TUMOUR_SPELLINGS = ("tumour", "tumor")
CONTRAST_HINT = "Or compare other groups, as steps: {differential: {by: COLUMN}}."


class TrainingCovariates(TypedDict, total=False):
    """Values are in the order of the discovery samples' sorted ids. A key is absent if the fit does not use it."""

    contrast: str  # the label of the differential step's comparison
    groups: str  # one character per sample: "1" or "0" for its group, or "." if that is missing
    uses_normals: bool
    adjust_for: list[str]
    terms: list[list[float]]  # terms by samples


def build_contrast(
    group_by: str,
    config: ProjectConfig,
    project_directory: Path,
    variables: ClinicalVariables,
    sample_ids: Sequence[str],
    normal_samples: Collection[str],
) -> TrainingCovariates:
    """Return `contrast`, `groups` and `uses_normals` for `sample_ids`. `group_by` is the differential step's `by`."""
    if group_by.casefold() in TUMOUR_SPELLINGS:
        if len(normal_samples) < MIN_GROUP_SIZE:
            raise InputError(
                f"The recipe compares tumours with normal tissue, but discovery has {len(normal_samples)} such "
                f"samples. Mark them as normal in the clinical column {config.expression.tissue_column!r}. "
                f"{CONTRAST_HINT}"
            )
        return {"contrast": "tumour against normal tissue", "groups": "1" * len(sample_ids), "uses_normals": True}
    if group_by in variables and not group_by.endswith(MUTATION_COLUMN_SUFFIX):
        groups, label = _encode_binary_column(group_by, variables, sample_ids)
    else:
        groups = _read_mutation_groups(group_by, config.mutations, project_directory, variables, sample_ids)
        label = f"{group_by.removesuffix(MUTATION_COLUMN_SUFFIX)} mutated against not"
    if min((groups == 0).sum(), (groups == 1).sum()) < MIN_GROUP_SIZE:
        raise InputError(f"Comparing {label} needs {MIN_GROUP_SIZE} discovery samples of each. {CONTRAST_HINT}")
    return {"contrast": label, "groups": "".join(groups.map({0: "0", 1: "1"}).fillna(".")), "uses_normals": False}


def build_adjustment_terms(
    column_names: Sequence[str], variables: ClinicalVariables, sample_ids: Sequence[str]
) -> list[list[float]]:
    """Return the design matrix of `column_names`, as terms by `sample_ids`.

    A missing value is NaN, and each fit imputes it with the mean of its training set.
    """
    terms = []
    for name in column_names:
        try:
            values = variables.get_categories(name) if variables.is_categorical(name) else variables[name]
            values = values.reindex(sample_ids)
            encoder = DesignMatrixEncoder.from_columns(values.dropna().to_frame(name))
            terms.append(encoder.encode_column(name, values))
        except NotEstimableError as error:
            raise InputError(f"config: adjust_for: {name}: {error}.") from None
    return np.hstack(terms).T.tolist() if terms else []


def _encode_binary_column(name: str, variables: ClinicalVariables, sample_ids: Sequence[str]) -> tuple[pd.Series, str]:
    """Return the group (0, 1 or NaN) of each sample, and the label of the contrast."""
    categories = variables.get_categories(name).reindex(sample_ids)
    levels = get_category_levels(categories)
    if len(levels) != 2:
        raise InputError(
            f"config: steps: differential.by: {name!r} has the values {format_items(levels)} in discovery. "
            "Define a binary column under `derived`."
        )
    return categories.map({levels[0]: 0.0, levels[1]: 1.0}), f"{name} {levels[1]} against {levels[0]}"


def _read_mutation_groups(
    gene: str,
    mutations_config: MutationsConfig | None,
    project_directory: Path,
    variables: ClinicalVariables,
    sample_ids: Sequence[str],
) -> pd.Series:
    """Return the mutation status of `gene` by sample, from its clinical column or else from the mutation table."""
    column_name = gene.removesuffix(MUTATION_COLUMN_SUFFIX) + MUTATION_COLUMN_SUFFIX
    if column_name in variables:
        return read_mutation_status(variables, column_name).reindex(sample_ids)
    if mutations_config is not None:
        mutations = read_mutations(mutations_config, project_directory, sample_ids, [gene])
        if gene.upper() in mutations:
            return mutations[gene.upper()]
    raise InputError(
        f"The recipe compares samples by {gene}, but there is no column {gene} or {column_name}, and no such gene "
        f"under `mutations`. Add one. {CONTRAST_HINT}"
    )
