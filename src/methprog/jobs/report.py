"""The jobs that write the report and the MultiQC report."""

import csv
import re
from pathlib import Path

import pandas as pd

from methprog.jobs.optional_results import remove_stale_optional_results
from methprog.jobs.work_files import read_manifests
from methprog.methylation.qc import concatenate_tables
from methprog.project.outputs import publish_report
from methprog.project.publishing import publish_directory
from methprog.report import multiqc
from methprog.result_schemas.samples import USAGE
from methprog.results import BiologyResultSet, ResultSet


def write_report(
    validation: Path, biology: Path, manifests: list[Path], multiqc_page: list[Path], page: Path, threads: int
) -> None:
    """Write the report `page` and its figures from the result sets `validation` and `biology`."""
    results_directory = page.parent
    result_set = ResultSet.from_file(validation)
    result_set.merge_biology(BiologyResultSet.from_file(biology))
    result_set.set_table(USAGE, summarise_usage(results_directory / "benchmarks"))
    remove_stale_optional_results(results_directory, manifests, has_reads=bool(multiqc_page))
    publish_report(results_directory, result_set, threads)


def summarise_usage(benchmark_directory: Path) -> pd.DataFrame:
    """Return each rule's job count, run time in seconds and peak memory in MB, from Snakemake's benchmark files."""
    jobs = [
        {"rule": _get_rule_name(path.relative_to(benchmark_directory))} | row
        for path in benchmark_directory.rglob("*.tsv")
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t")
    ]
    table = pd.DataFrame(jobs, columns=["rule", "s", "max_rss"]).set_index("rule").apply(pd.to_numeric, errors="coerce")
    usage = table.groupby("rule").agg(
        jobs=("s", "size"), seconds=("s", "sum"), longest=("s", "max"), mb=("max_rss", "max")
    )
    return usage.sort_values("seconds", ascending=False).reset_index()


def _get_rule_name(benchmark_path: Path) -> str:
    """Parse `[recipes/N/]RULE.tsv` or `[recipes/N/]RULE/WILDCARDS.tsv`."""
    return re.sub(r"^recipes/\d+/", "", benchmark_path.as_posix()).split("/")[0].removesuffix(".tsv")


def write_multiqc(manifests: list[Path], page: Path) -> None:
    """Write the MultiQC `page` for the samples in `manifests` that were given as FASTQ or BAM."""
    manifest_contents = read_manifests(manifests)
    qc = concatenate_tables(manifest_contents, "qc").dropna(subset="reads_used")
    curves = concatenate_tables(manifest_contents, "curves")
    with publish_directory(page.parent) as staging_directory:  # MultiQC deletes an existing data directory
        multiqc.write_multiqc(qc, curves, staging_directory / page.name)
