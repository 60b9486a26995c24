"""Per-sample quality metrics, from the attributes of each sample array, and the QC thresholds on them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from methprog.config.assay_types import QcConfig
from methprog.errors import format_items, raise_problems
from methprog.intervals.contigs import is_autosome, normalise_contig_name
from methprog.methylation.identity import infer_sex

Summary = dict[str, Any]

FILE_TALLIES = ("calls", "off_cpg", "off_contig", "other_context")
MIN_CHROMOSOME_FRACTION = 0.05  # of the cohort's median coverage; below it a chromosome is missing
MIN_CALLS_PER_RATE = 500
MIN_CALLS_PER_CYCLE = 20
INSERT_BIN = 10
# column: (its threshold's field in QcConfig, whether that is a minimum, its name in messages)
QC_THRESHOLDS = {
    "mean_depth": ("min_depth", True, "mean depth"),
    "mapping_rate": ("min_mapping", True, "mapping rate"),
    "duplicate_rate": ("max_duplicates", False, "duplicate rate"),
    "conversion": ("min_conversion", True, "conversion"),
    "methylated_control": ("min_control_methylation", True, "methylation of the methylated control"),
    "undetected_fraction": ("max_undetected", False, "proportion of probes that fail detection"),
}


def assess_samples(
    summaries: Mapping[str, Summary], cohorts: Mapping[str, str], qc_config: QcConfig, has_read_counts: bool
) -> pd.DataFrame:
    """Return a row of metrics for each sample in `summaries`. `failure` is empty for a sample that passes.

    Samples are compared only within their cohort, so that validation samples never affect the training set. Metrics of
    depth are NaN unless `has_read_counts`.
    """
    table = pd.DataFrame(
        [
            _describe_counts(summary, qc_config) | describe_alignment(summary.get("alignment"))
            for summary in summaries.values()
        ]
    )
    table.insert(0, "sample", list(summaries))
    table.insert(1, "cohort", [cohorts[sample] for sample in summaries])
    if not has_read_counts:
        table[["mean_depth", "cpgs_depth_5", "cpgs_depth_10", *FILE_TALLIES]] = np.nan
        table["inferred_sex"] = ""
    table["missing_chromosomes"] = _find_missing_chromosomes(summaries, table["cohort"])
    table_with_medians = table.assign(median_covered=table.groupby("cohort")["cpgs_covered"].transform("median"))
    table["failure"] = ["; ".join(_iter_failures(row, qc_config)) for row in table_with_medians.to_dict("records")]
    table["excluded"] = (table["failure"] != "") & qc_config.exclude
    return table


def find_threshold_failures(metrics: Mapping[Any, Any], qc_config: QcConfig) -> Iterator[str]:
    """Yield a reason for each of one sample's `metrics` that is beyond its threshold. A missing metric passes."""
    # Some tissues do methylate cytosines outside CpGs, so a spike-in takes precedence.
    conversion = metrics.get("conversion_control", np.nan)
    metrics = {
        **metrics,
        "conversion": metrics.get("conversion_non_cpg", np.nan) if np.isnan(conversion) else conversion,
    }
    for column, (key, is_minimum, name) in QC_THRESHOLDS.items():
        value = metrics.get(column, np.nan)
        threshold = getattr(qc_config, key)
        if is_minimum and value < threshold:
            yield f"{name} {value:.3g} is under {threshold:g}"
        elif not is_minimum and value > threshold:
            yield f"{name} {value:.3g} is over {threshold:g}"


def measure_controls(contig_totals: Mapping[str, Sequence[int]], qc_config: QcConfig) -> dict[str, float]:
    """Return the metrics of the spike-ins, from (methylated reads, all reads) by contig name."""

    def get_level(names: Iterable[str]) -> float:
        controls = set(map(normalise_contig_name, names))
        totals = [total for name, total in contig_totals.items() if normalise_contig_name(name) in controls]
        return _compute_rate(sum(total[0] for total in totals), sum(total[1] for total in totals), MIN_CALLS_PER_RATE)

    return {
        "conversion_control": 1 - get_level(qc_config.unmethylated_control),
        "methylated_control": get_level(qc_config.methylated_control),
    }


def concatenate_tables(manifests: Iterable[Mapping[str, Any]], table: str) -> pd.DataFrame:
    """Return the `table` ("qc" or "curves") of all `manifests`, sorted by sample."""
    parts = [pd.DataFrame(manifest[table]) for manifest in manifests]
    nonempty_parts = [part for part in parts if len(part)]
    return pd.concat(nonempty_parts or parts).sort_values("sample", kind="stable", ignore_index=True)


def get_passing_samples(manifests: Iterable[Mapping[str, Any]]) -> set[str]:
    return set(concatenate_tables(manifests, "qc").query("not excluded")["sample"])


def require_distinct_samples(array_names: Mapping[str, str]) -> None:
    """Raise InputError if two samples have the same array, which could leak from training into validation."""
    samples = pd.Series(array_names, dtype=str)
    raise_problems(
        f"Samples {format_items(duplicates.index)} have identical data. Correct the files, or keep one."
        for _, duplicates in samples[samples.duplicated(keep=False)].groupby(samples)
    )


def tabulate_read_curves(summaries: Mapping[str, Summary]) -> pd.DataFrame:
    """Return sample, curve, x and y: methylation by cycle in each read, and the distribution of insert sizes."""
    rows: list[tuple[str, str, float, float]] = []
    for sample, summary in summaries.items():
        if "alignment" not in summary:
            continue
        alignment = summary["alignment"]
        for read, cycles in enumerate(alignment["bias"], 1):
            for cycle, (methylated, unmethylated) in enumerate(cycles, 1):
                if (depth := methylated + unmethylated) >= MIN_CALLS_PER_CYCLE:
                    rows.append((sample, f"bias_read{read}", cycle, methylated / depth))
        if inserts := alignment["inserts"]:
            fractions = np.add.reduceat(inserts, range(0, len(inserts), INSERT_BIN)) / sum(inserts)
            rows += [
                (sample, "inserts", (bin_index + 0.5) * INSERT_BIN, fraction)
                for bin_index, fraction in enumerate(fractions)
            ]
    return pd.DataFrame(rows, columns=["sample", "curve", "x", "y"])


def _compute_rate(numerator: float, denominator: float, min_denominator: int = 1) -> float:
    return numerator / denominator if denominator >= min_denominator else np.nan


def _describe_counts(summary: Summary, qc_config: QcConfig) -> dict[str, Any]:
    covered = summary["cpgs_at_depth"]
    files = summary["files"]
    contigs = summary["contigs"]
    totals = {name: (contig["methylated"], contig["reads"]) for name, contig in contigs.items()}
    methylated, reads = (sum(total[column] for total in totals.values()) for column in (0, 1))
    return {
        "format": ", ".join(sorted({file["format"] for file in files})),
        "cpgs_covered": covered["1"],
        "cpgs_depth_5": covered["5"],
        "cpgs_depth_10": covered["10"],
        "mean_depth": reads / max(covered["1"], 1),
        "mean_level": _compute_rate(methylated, reads, MIN_CALLS_PER_RATE),
        **{name: sum(file[name] for file in files) for name in FILE_TALLIES},
        "masked_cpgs": summary["masked_cpgs"],
        **measure_controls(totals, qc_config),
        "undetected_fraction": summary.get("undetected_fraction", np.nan),
        "inferred_sex": infer_sex(summary["relative_depth"]),
    }


def describe_alignment(alignment: Summary | None) -> dict[str, float]:
    """Return the metrics of the extractor's summary, all NaN for a sample with no reads."""
    statistics = alignment or {"non_cpg": [0, 0], "inserts": []}
    trimming = statistics.get("trimming", {})
    inserts = np.cumsum(statistics["inserts"])
    reads = statistics.get("reads", 0)
    mapped = statistics.get("mapped", 0)
    is_deduplicated = bool(alignment) and statistics["settings"]["deduplicate"]
    return {
        "fastq_reads": trimming.get("reads", np.nan),
        "adapter_rate": _compute_rate(trimming.get("with_adapter", 0), trimming.get("reads", 0)),
        "poor_base_rate": _compute_rate(trimming.get("poor_bases", 0), trimming.get("bases", 0)),
        "kept_rate": _compute_rate(trimming.get("kept", 0), trimming.get("reads", 0)),
        # A BAM with no unmapped read has most likely had them removed.
        "mapping_rate": _compute_rate(mapped, reads) if trimming or mapped < reads else np.nan,
        "duplicate_rate": _compute_rate(statistics["duplicates"], mapped) if is_deduplicated else np.nan,
        "reads_used": statistics.get("used", np.nan),
        "median_insert": float(np.searchsorted(inserts, inserts[-1] / 2)) if len(inserts) else np.nan,
        "conversion_non_cpg": _compute_rate(statistics["non_cpg"][1], sum(statistics["non_cpg"]), MIN_CALLS_PER_RATE),
        "variant_cpgs": statistics.get("variant_cpgs", np.nan),
    }


def _find_missing_chromosomes(summaries: Mapping[str, Summary], cohorts: pd.Series) -> list[str]:
    covered = pd.DataFrame(
        [
            {name: contig["covered"] for name, contig in summary["contigs"].items() if is_autosome(name)}
            for summary in summaries.values()
        ]
    ).fillna(0)
    # The median of all samples is a lower bound, to detect a chromosome that is missing from an entire cohort.
    median_covered = covered.groupby(cohorts).transform("median").clip(lower=covered.median(), axis=1)
    is_missing = (covered < MIN_CHROMOSOME_FRACTION * median_covered).to_numpy(bool)
    return [" ".join(covered.columns[row]) for row in is_missing]


def _iter_failures(row: Mapping[Any, Any], qc_config: QcConfig) -> Iterator[str]:
    yield from find_threshold_failures(row, qc_config)
    if row["cpgs_covered"] < qc_config.min_coverage * row["median_covered"] or not row["cpgs_covered"]:
        yield f"{row['cpgs_covered']:,} CpGs are covered, under {qc_config.min_coverage:.0%} of the cohort's median"
