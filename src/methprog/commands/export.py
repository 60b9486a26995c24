"""`methprog export`: write a matrix of CpGs by samples."""

import contextlib
from argparse import Namespace
from pathlib import Path

from methprog.assays import get_assay
from methprog.commands.run import run_snakemake
from methprog.errors import InputError
from methprog.jobs.export import export_matrix
from methprog.planning.plan import Plan
from methprog.project.inputs import open_project


def run_command(options: Namespace) -> int:
    project = open_project(options.directory)
    plan = Plan(project)
    capabilities = get_assay(project.settings.assay).capabilities
    if not capabilities.has_coordinates:
        raise InputError("export writes CpGs, and this project is on gene expression.")
    if options.value != "level" and not capabilities.has_read_counts:
        raise InputError(f"Arrays have no read counts, so --value {options.value} does not apply.")
    if exit_status := run_snakemake(options.directory, ["store"], project):
        return exit_status
    # The user's paths are relative to the current directory, and those of the manifests to the project directory.
    regions = [str(Path(region).resolve()) if Path(region).is_file() else region for region in options.regions or []]
    output_path = options.out.resolve() if options.out else None
    with contextlib.chdir(options.directory):
        export_matrix(plan.list_manifests(), regions, options.samples, output_path, options.value, options.min_depth)
    return 0
