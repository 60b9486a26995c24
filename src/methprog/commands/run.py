"""`methprog run`: check a project and run Snakemake in its directory."""

import logging
import os
import signal
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from subprocess import PIPE, STDOUT

from methprog.caches import configure_snakemake_cache
from methprog.commands.check import check_project
from methprog.commands.progress import can_condense_output, condense_messages
from methprog.errors import InputError
from methprog.files import BUNDLED
from methprog.planning.plan import CHECKED_VARIABLE, compute_checked_token
from methprog.project.inputs import Project
from methprog.project.publishing import REPORT

CONFIG_OPTION_PREFIXES = ("--config", "-C")  # the first also matches --configfile

log = logging.getLogger(__name__)


def run_command(options: Namespace) -> int:
    return run_project(options.directory, options.options)


def run_project(project_directory: Path, snakemake_options: Sequence[str] = (), *, log_report_path: bool = True) -> int:
    """Check the project in `project_directory`, run Snakemake there, and return Snakemake's exit status."""
    start_time = time.time()
    if not project_directory.is_dir():
        raise InputError(
            f"There is no directory {project_directory}. Start a project with: methprog init {project_directory}"
        )
    # If the options override the config, the workflow checks the merged config instead.
    overrides_config = any(option.startswith(CONFIG_OPTION_PREFIXES) for option in snakemake_options)
    project = None if overrides_config else check_project(project_directory)
    if not (project_directory / "slurm").exists():
        snakemake_options = _select_bundled_profile(snakemake_options)
    exit_status = run_snakemake(project_directory, snakemake_options, project)
    if log_report_path and project and exit_status == 0 and can_condense_output(snakemake_options):
        report_path = project_directory / project.settings.results / REPORT
        if report_path.exists() and report_path.stat().st_mtime >= start_time:
            log.info("The report is %s", report_path.resolve())
    return exit_status


def run_snakemake(project_directory: Path, snakemake_options: Sequence[str], checked_project: Project | None) -> int:
    """Run the bundled workflow and return its exit status. It does not repeat the file checks of `checked_project`."""
    configure_snakemake_cache(project_directory)
    token = compute_checked_token(checked_project.settings, project_directory) if checked_project else ""
    environment = os.environ | {CHECKED_VARIABLE: token}
    snakefile = BUNDLED / "workflow" / "Snakefile"
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), *snakemake_options]
    if not can_condense_output(snakemake_options):
        return subprocess.run(command, cwd=project_directory, env=environment, check=False).returncode
    command += ["--quiet", "rules", "host"]
    with subprocess.Popen(
        command, cwd=project_directory, env=environment, stdout=PIPE, stderr=STDOUT, text=True
    ) as process:
        # Snakemake receives Ctrl-C too, and cancels its jobs.
        previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            for line in condense_messages(process.stdout or []):
                log.info("%s", line)
        finally:
            signal.signal(signal.SIGINT, previous_handler)
    return process.returncode


def _select_bundled_profile(snakemake_options: Sequence[str]) -> list[str]:
    """Point `--profile slurm` at the bundled profile, for a project directory that has only a config."""
    return [
        str(BUNDLED / "slurm") if (previous_option, option) == ("--profile", "slurm") else option
        for previous_option, option in pairwise(["", *snakemake_options])
    ]
