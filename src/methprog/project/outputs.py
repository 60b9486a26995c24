"""Publication of the result tables, the figures and the report."""

import platform
import shutil
from importlib.metadata import version
from pathlib import Path

from methprog.io.files import write_table
from methprog.project.publishing import REPORT, mark_complete, mark_incomplete, publish_directory, stage_files
from methprog.results import MAIN_TABLES, ResultSet

TABLES_DIRECTORY = "tables"  # for those that are not in MAIN_TABLES
FIGURES_DIRECTORY = "figures"
CITED_PACKAGES = (
    "methprog",
    "snakemake",
    "numpy",
    "numba",
    "scipy",
    "pandas",
    "matplotlib",
    "cutadapt",
    "minibwa",
    "pysam",
)


def write_tables(results_directory: Path, result_set: ResultSet) -> None:
    """Write each table of `result_set` as TSV, and mark `results_directory` incomplete until the report follows."""
    mark_incomplete(results_directory)
    with publish_directory(results_directory / TABLES_DIRECTORY) as staging_directory:
        for name, table in result_set.tables.items():
            output_directory = results_directory if name in MAIN_TABLES else staging_directory
            write_table(output_directory / f"{name}.tsv", table)


def publish_report(results_directory: Path, result_set: ResultSet, worker_count: int = 1) -> None:
    """Write the figures and the report, and mark `results_directory` complete. Call it after every other writer."""
    from methprog.report.page import write_report

    with stage_files(results_directory) as report_directory:
        write_report(result_set, report_directory, worker_count)
        with publish_directory(results_directory / FIGURES_DIRECTORY) as staging_directory:
            for path in (report_directory / FIGURES_DIRECTORY).iterdir():
                shutil.move(path, staging_directory)
        (report_directory / REPORT).replace(results_directory / REPORT)
    mark_complete(results_directory)


def get_software_versions() -> dict[str, str]:
    """Return the version of Python and of each package that the report cites."""
    return {"Python": platform.python_version()} | {name: version(name) for name in CITED_PACKAGES}
