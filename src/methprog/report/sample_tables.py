"""Aggregates of the per-sample result tables. The page is shared by email, so it has no id and no per-sample row."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from methprog.report.formatting import MISSING_VALUE, format_count, format_number, format_percentage
from methprog.report.layout import Formatter, TextTable, format_table
from methprog.report.read_qc import ALIGNMENT_MEASURES
from methprog.report.view import ResultView

Measures = Mapping[str, tuple[str, Formatter]]

# Matches a whole token only: not the digits of pUC19 or chr7.
NUMBER_PATTERN = re.compile(r"(?<![\w.])(-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)(?!\w)")
EXCLUSION_STEP_LABELS = {
    "clinical": "not eligible",
    "qc": "failed QC",
    "scoring": "not scored",
    "training": "from training only",
}
MIN_SUMMARISED_SAMPLES = 3
# (title, formatter), by column of qc.tsv
QC_MEASURES: Measures = {
    "genes_measured": ("Genes measured", format_count),
    "cpgs_covered": ("CpGs covered", format_count),
    "mean_depth": ("Mean depth", partial(format_number, digits=1)),
    "mean_level": ("Mean methylation level", format_number),
    "undetected_fraction": ("Probes that failed detection", partial(format_percentage, digits=1)),
    "dropped_calls": ("Calls dropped", format_count),
}


def count_reasons(rows: pd.DataFrame, reason_column: str, group_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Return `group_columns`, `reason` and `sample_count`, most frequent first.

    A cell of `reason_column` holds reasons joined by "; ". Reasons that differ only in their numbers are merged, and
    each number becomes a range.
    """
    if rows.empty:
        return pd.DataFrame(columns=[*group_columns, "reason", "sample_count"])
    reasons = rows[list(group_columns)].assign(reason=rows[reason_column].str.split("; ")).explode("reason")
    reasons = reasons[reasons["reason"] != ""]
    reasons["pattern"] = [NUMBER_PATTERN.sub("#", reason) for reason in reasons["reason"]]
    counts = reasons.groupby([*group_columns, "pattern"], dropna=False)["reason"].agg(
        reason=_merge_numbers, sample_count="size"
    )
    return counts.reset_index().drop(columns="pattern").sort_values("sample_count", ascending=False, kind="stable")


def _merge_numbers(reasons: pd.Series) -> str:
    merged_parts = []
    # re.split puts the captured numbers at the odd indices.
    for index, variants in enumerate(zip(*map(NUMBER_PATTERN.split, reasons), strict=True)):
        sorted_variants = sorted(variants, key=lambda text: float(text.replace(",", ""))) if index % 2 else variants
        merged_parts.append(" to ".join(dict.fromkeys((sorted_variants[0], sorted_variants[-1]))))
    return "".join(merged_parts)


def count_exclusions(results: ResultView) -> TextTable:
    """Return the number of excluded samples by cohort, step and reason."""
    counts = count_reasons(results.get_rows("exclusions"), "reason", ["cohort", "step"])
    return format_table(
        counts.sort_values("cohort", kind="stable"),
        {
            "Cohort": ("cohort", lambda cohort: cohort or "no cohort"),
            "Step": ("step", lambda step: EXCLUSION_STEP_LABELS.get(step) or str(step)),
            "Reason": "reason",
            "Samples": ("sample_count", format_count),
        },
    )


def count_scoring_failures(results: ResultView) -> pd.DataFrame:
    """Return `reason` and `sample_count` for the eligible samples that have no score."""
    return count_reasons(pd.concat([results.get_rows("exclusions", step=step) for step in ("qc", "scoring")]), "reason")


def count_qc_flags(results: ResultView) -> TextTable:
    """Return the number of samples with each QC failure or missing chromosomes, excluded or not, by cohort."""
    qc = results.get_rows("qc")
    lacks_chromosomes = qc.reindex(columns=["missing_chromosomes"], fill_value="")["missing_chromosomes"] != ""
    flags = pd.concat([qc, qc[lacks_chromosomes].assign(failure="one or more chromosomes have almost no calls")])
    counts = count_reasons(flags, "failure", ["cohort"]).sort_values("cohort", kind="stable")
    return format_table(counts, {"Cohort": "cohort", "Flag": "reason", "Samples": ("sample_count", format_count)})


def count_identity_warnings(results: ResultView) -> TextTable:
    """Return the number of samples, or pairs of samples, with each kind of identity warning."""
    counts = count_reasons(results.get_rows("identity"), "finding")
    return format_table(counts, {"Finding": "reason", "Samples or pairs": ("sample_count", format_count)})


def summarise_qc(results: ResultView) -> TextTable:
    """Return the median and quartiles of each QC measure, by cohort."""
    qc = results.get_rows("qc")
    dropped_calls = qc.reindex(columns=["off_cpg", "off_contig", "other_context"]).sum(axis=1, min_count=1)
    return _summarise_by_cohort(qc.assign(dropped_calls=dropped_calls), QC_MEASURES)


def summarise_alignment(results: ResultView) -> TextTable:
    """Return the median and quartiles of each alignment measure, by cohort, in the samples that came as reads."""
    measures: Measures = {
        column: (title, partial(format_percentage, digits=1) if is_fraction else format_count)
        for column, (title, is_fraction) in ALIGNMENT_MEASURES.items()
    }
    return _summarise_by_cohort(results.get_rows("qc").dropna(subset="reads_used"), measures)


def _summarise_by_cohort(qc: pd.DataFrame, measures: Measures) -> TextTable:
    cohorts = qc.groupby("cohort")
    rows = [
        [title, *(_format_quartiles(values, formatter) for _, values in cohorts[column])]
        for column, (title, formatter) in measures.items()
        if column in qc and qc[column].notna().any()
    ]
    headings = ["Median (quartiles)", *(str(cohort) or "no cohort" for cohort, _ in cohorts)]
    return TextTable(headings, [["Samples", *map(format_count, cohorts.size())], *rows])


def _format_quartiles(values: pd.Series, formatter: Formatter) -> str:
    if values.count() < MIN_SUMMARISED_SAMPLES:
        return f"under {MIN_SUMMARISED_SAMPLES} samples" if values.count() else MISSING_VALUE
    median, lower_quartile, upper_quartile = map(formatter, values.astype(float).quantile([0.5, 0.25, 0.75]))
    return f"{median} ({lower_quartile} to {upper_quartile})"
