"""The table of baseline characteristics by cohort."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import stats

from methprog.cohort.outcomes import get_outcome
from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.validate.description import compute_association
from methprog.validate.design_matrix import get_category_levels, is_continuous
from methprog.validate.estimates import Inference, try_estimate
from methprog.validate.groups import estimate_median_follow_up
from methprog.validate.study import Study

MIN_EXPECTED_COUNT = 1


def iter_baseline_rows(study: Study) -> Iterator[Row]:
    """Yield a row for each variable, level and cohort. The p-value is for any difference between cohorts."""
    cohorts = study.patients.sort_values(["discovery", "cohort"], ascending=[False, True]).groupby("cohort", sort=False)
    for cohort, patients in cohorts:
        follow_up = try_estimate(estimate_median_follow_up, get_outcome(patients))["estimate"]
        for variable, value in (
            ("patients", f"{len(patients)}"),
            ("events", _format_count(patients["event"])),
            ("median follow-up, years", "not reached" if np.isnan(follow_up) else f"{follow_up:.2f}"),
        ):
            yield {"variable": variable, "level": "", "cohort": cohort, "value": value, "p_value": np.nan}
    for name in study.variables.covariates:
        with suppress(NotEstimableError):
            column = study.get_variable(name, study.patients)
            p_value = try_estimate(_compare_cohorts, column, study.patients["cohort"])["p_value"]
            for cohort, patients in cohorts:
                for level, value in _summarise_column(column, patients.index).items():
                    yield {"variable": name, "level": level, "cohort": cohort, "value": value, "p_value": p_value}


def _summarise_column(column: pd.Series, sample_ids: pd.Index) -> dict[str, str]:
    values = column[sample_ids].dropna()
    if is_continuous(column):
        cells = {"median (IQR)": _format_quartiles(values)}
    else:
        cells = {level: _format_count(values == level) for level in get_category_levels(column)}
    if column.isna().any():
        cells["missing"] = f"{len(sample_ids) - len(values)}"
    return cells


def _format_quartiles(values: pd.Series) -> str:
    return "{:.4g} ({:.4g} to {:.4g})".format(*values.quantile([0.5, 0.25, 0.75])) if len(values) else ""


def _format_count(mask: pd.Series) -> str:
    return f"{mask.sum()} ({mask.mean():.0%})" if len(mask) else ""


def _compare_cohorts(column: pd.Series, cohorts: pd.Series) -> Inference:
    if is_continuous(column):
        return compute_association(column, cohorts)
    counts = pd.crosstab(column, cohorts).to_numpy()
    if min(counts.shape) < 2 or stats.contingency.expected_freq(counts).min() < MIN_EXPECTED_COUNT:
        raise NotEstimableError("too few patients in a category")
    return Inference(np.nan, p_value=stats.chi2_contingency(counts).pvalue)
