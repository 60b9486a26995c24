"""`methprog evaluate`: validate any score in a table, and write the result tables and the report."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from methprog.errors import InputError
from methprog.io.yaml_files import read_yaml
from methprog.project.evaluate import analyse_table
from methprog.project.outputs import publish_report, write_tables
from methprog.project.publishing import REPORT

MARKER_FILE = ".methprog-evaluate"  # identifies an output directory of an earlier evaluation


def run_command(options: Namespace) -> None:
    config_content = _merge_config_options(options)
    _require_output_directory(options.out)
    result_set = analyse_table(options.table, options.score, config_content, options.cutoff)
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / MARKER_FILE).touch()
    write_tables(options.out, result_set)
    publish_report(options.out, result_set)
    print(f"The report is {(options.out / REPORT).resolve()}")


def _merge_config_options(options: Namespace) -> dict[str, Any]:
    """Return the unvalidated content of the --config file, overridden by the other options."""
    content = read_yaml(options.config) if options.config else {}
    if not isinstance(content, dict) or not isinstance(content.get("outcome", {}), dict):
        raise InputError(f"{options.config}: this should be a mapping of keys, as in a project's config.")
    outcome_options = {"time": options.time, "event": options.event, "unit": options.unit}
    content["outcome"] = content.get("outcome", {}) | outcome_options
    if options.covariates:
        content["covariates"] = options.covariates
    if options.discovery:
        content["discovery"] = options.discovery
    return content


def _require_output_directory(output_directory: Path) -> None:
    if output_directory.exists() and any(output_directory.iterdir()) and not (output_directory / MARKER_FILE).exists():
        raise InputError(f"{output_directory} contains other files. Give --out a new or empty directory.")
