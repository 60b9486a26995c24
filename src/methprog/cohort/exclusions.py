"""Detection of exclusions that depend on the outcome, and so bias survival."""

from collections.abc import Iterator
from math import comb

import pandas as pd

from methprog.errors import format_items

MIN_EXCLUDED_COUNT = 5
MIN_EXCLUDED_COUNT_IF_MAJORITY = 3
MAX_MISSING_DIFFERENCE = 0.1
# A time of zero is often real: registries censor at enrolment, and a death can fall on the day of diagnosis.
MAX_UNUSABLE_DIFFERENCE = 0.2
SIGNIFICANCE_LEVEL = 0.025
MAX_MISSING_STATUS_FRACTION = 0.1
GROUP_NAMES = {0: "censored patients", 1: "patients with an event"}
TIME_HINTS = {
    0: "Give their last contact, if necessary in a separate column, outcome.censored_time. For a GDC export, put "
    "its follow_up.tsv beside the clinical table.",
    1: "Give the times of their events.",
}
OVERRIDE_HINT = "To accept the bias, set follow_up: {allow_differential_exclusions: true}."


def find_differential_exclusions(samples: pd.DataFrame) -> Iterator[str]:
    """Yield a problem for each cohort whose missing follow-up falls mostly on one status.

    `samples` has a row for each measured tumour, with patient, cohort, source, years and event (1, 0 or NaN).
    """
    patients = samples.groupby("patient", sort=False).first()
    cohorts = [(f"cohort {name!r}", rows) for name, rows in patients.groupby("cohort")]
    # Many small cohorts can each stay under the thresholds.
    for groups in (cohorts, [("all cohorts", patients)]):
        problems = [
            f"In {label}, {problem} {OVERRIDE_HINT}"
            for label, rows in groups
            if (problem := _describe_missing_times(rows) or _describe_missing_status(rows))
        ]
        if problems:
            yield from problems
            return


def _describe_missing_times(patients: pd.DataFrame) -> str | None:
    years = patients["years"]
    event = patients["event"]
    for is_excluded, max_difference in (
        (~(years >= 0), MAX_MISSING_DIFFERENCE),
        (~(years > 0), MAX_UNUSABLE_DIFFERENCE),
    ):
        for status in GROUP_NAMES:
            group = is_excluded[event == status]
            other = is_excluded[event == 1 - status]
            min_count = MIN_EXCLUDED_COUNT_IF_MAJORITY if group.mean() > 0.5 else MIN_EXCLUDED_COUNT
            if (
                group.sum() >= min_count
                and group.mean() - other.mean() > max_difference
                and _compute_fisher_p(group, other) < SIGNIFICANCE_LEVEL
            ):
                return (
                    f"{group.sum()} of {len(group)} {GROUP_NAMES[status]} have no positive follow-up time "
                    f"({format_items(patients['source'][is_excluded & (event == status)], 2)}), against {other.sum()} "
                    f"of {len(other)} {GROUP_NAMES[1 - status]}. Excluding them biases survival. {TIME_HINTS[status]}"
                )
    return None


def _describe_missing_status(patients: pd.DataFrame) -> str | None:
    """A table that marks one status and leaves the other empty would lose a whole group."""
    is_missing = patients["event"].isna()
    censored_count, event_count = ((patients["event"] == status).sum() for status in GROUP_NAMES)
    has_only_events = censored_count == 0 and event_count > 0
    is_suspect = is_missing if has_only_events else is_missing & patients["years"].notna()
    if (
        is_suspect.sum() < MIN_EXCLUDED_COUNT
        or is_suspect.sum() <= min(censored_count, event_count)
        or is_suspect.mean() <= MAX_MISSING_STATUS_FRACTION
    ):
        return None
    return (
        f"{is_suspect.sum()} patients have no status ({format_items(patients['source'][is_suspect], 2)}), beside "
        f"{event_count} with an event and {censored_count} censored. If an empty cell stands for one status, excluding "
        "their follow-up biases survival. Write that status in those cells."
    )


def _compute_fisher_p(group: pd.Series, other: pd.Series) -> float:
    """Return Fisher's one-sided p-value that `group` has more true values. Importing SciPy would slow start-up."""
    group_count = int(group.sum())
    total_count = group_count + int(other.sum())
    counts = range(group_count, min(len(group), total_count) + 1)
    tail = sum(comb(len(group), count) * comb(len(other), total_count - count) for count in counts)
    return tail / comb(len(group) + len(other), total_count)
