"""Associations of cell fractions, immune scores and genes with the score and with other patient traits."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from methprog.explain.significance import add_q_values
from methprog.results import ALL_PATIENTS

TEST_COLUMNS = ["cohort", "measure", "variable", "statistic", "patients", "estimate", "medians", "p_value", "note"]

# (values, a continuous or categorical variable) -> the cells estimate, p_value and note
AssociationTest = Callable[[pd.Series, pd.Series], dict[str, Any]]


def compute_associations(
    measures: pd.DataFrame, traits: pd.DataFrame, cohorts: pd.Series, test: AssociationTest
) -> pd.DataFrame:
    """Test each of `measures` against each of `traits` (both patients by columns), in each cohort and pooled.

    Pooling uses ranks within `cohorts`, so a difference between cohorts adds nothing. A trait is continuous or
    categorical; one with only 0 and 1 defines two groups, and its correlation has a sign.
    """
    measures = measures.reindex(cohorts.index)
    traits = traits.reindex(cohorts.index)
    populations = {str(name): members.index for name, members in cohorts.groupby(cohorts)}
    if len(populations) > 1:
        populations = {ALL_PATIENTS: cohorts.index} | populations
    rows = [
        {"cohort": name} | row
        for name, patients in populations.items()
        for row in _iter_test_rows(measures.loc[patients], traits.loc[patients], cohorts[patients], test)
    ]
    table = pd.DataFrame(rows, columns=TEST_COLUMNS).astype({"p_value": float})
    families = [add_q_values(family) for _, family in table.groupby(["cohort", "variable"], sort=False)]
    return pd.concat(families, ignore_index=True) if families else table.assign(q_value=[])


def _iter_test_rows(
    measures: pd.DataFrame, traits: pd.DataFrame, cohorts: pd.Series, test: AssociationTest
) -> Iterator[dict[str, Any]]:
    for variable, trait in traits.items():
        is_numeric = trait.dtype.kind == "f"
        defines_groups = not is_numeric or trait.dropna().isin([0, 1]).all()
        for measure, all_values in measures.items():
            is_complete = all_values.notna() & trait.notna()
            if measure == variable or not is_complete.any():
                continue
            values = all_values[is_complete]
            trait_values = trait[is_complete]
            tested_trait = trait_values if defines_groups else _rank_within_cohorts(trait_values, cohorts)
            yield test(_rank_within_cohorts(values, cohorts), tested_trait) | {
                "measure": measure,
                "variable": variable,
                "statistic": "Spearman correlation" if is_numeric else "share of rank variance",
                "patients": len(values),
                "medians": _format_medians(values, trait_values) if defines_groups and cohorts.nunique() == 1 else "",
            }


def _rank_within_cohorts(values: pd.Series, cohorts: pd.Series) -> pd.Series:
    by_cohort = values.groupby(cohorts)
    return (by_cohort.rank() - 0.5) / by_cohort.transform("size")


def _format_medians(values: pd.Series, groups: pd.Series) -> str:
    labels = groups.map({0: "no", 1: "yes"}) if groups.dtype.kind == "f" else groups
    return "; ".join(f"{label} {median:.4g}" for label, median in values.groupby(labels).median().items())
