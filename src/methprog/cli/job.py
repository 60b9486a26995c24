"""`methprog job NAME`: the command that the workflow's rules call. It is not for users.

A job's settings arrive as JSON on standard input, since those of a large cohort exceed the size limit of an argument.
"""

import argparse
import inspect
import json
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from methprog.jobs.registry import load_job
from methprog.project.publishing import mark_incomplete

CONFIG_PARAMETER = "config"
OPTION_TYPES: dict[Any, dict[str, Any]] = {
    Path: {"type": Path},
    list[Path]: {"type": Path, "nargs": "*"},
    str: {},
    int: {"type": int},
}


def run_job(arguments: list[str]) -> int:
    """Run the job named `arguments[0]` with the options that follow it, and return the exit status."""
    # Snakemake passes a job's thread count to every library but numba, which would use all cores of a shared node.
    os.environ.setdefault("NUMBA_NUM_THREADS", os.environ.get("OMP_NUM_THREADS", "1"))
    # pydantic would read the metadata of every installed package to find plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    job_name, *option_arguments = arguments
    job = load_job(job_name)
    options = vars(build_job_parser(job_name, job).parse_args(option_arguments))
    log_path = options.pop("log")
    handler = logging.FileHandler(log_path, "w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logging.getLogger("methprog").addHandler(handler)
    if results_directory := _find_results_directory(options, log_path):
        mark_incomplete(results_directory)
    if CONFIG_PARAMETER in inspect.signature(job).parameters:
        options[CONFIG_PARAMETER] = parse_job_config(job, sys.stdin.read())
    job(**options)
    return 0


def build_job_parser(job_name: str, job: Callable[..., None]) -> argparse.ArgumentParser:
    """Return a parser with `--log` and a required option for each parameter of `job` except `config`."""
    parser = argparse.ArgumentParser(f"methprog job {job_name}", allow_abbrev=False)
    parser.add_argument("--log", type=Path, required=True)
    for parameter in inspect.signature(job).parameters.values():
        if parameter.name != CONFIG_PARAMETER:
            parser.add_argument(f"--{parameter.name}", required=True, **OPTION_TYPES[parameter.annotation])
    return parser


def parse_job_config(job: Callable[..., None], serialised_config: str) -> Any:
    """Parse JSON into the `JobConfig` subclass that annotates the `config` parameter of `job`."""
    config_type = inspect.signature(job).parameters[CONFIG_PARAMETER].annotation
    return config_type.model_validate(json.loads(serialised_config), strict=False)  # JSON has no tuples or paths


def _find_results_directory(options: dict[str, Any], log_path: Path) -> Path | None:
    """Return the results directory, which holds `logs`, if the job takes a path directly in it."""
    values = (item for value in options.values() for item in (value if isinstance(value, list) else [value]))
    directories = {value.parent for value in values if isinstance(value, Path)}
    return next((directory for directory in directories if log_path.is_relative_to(directory / "logs")), None)
