"""`methprog init`: create a project directory."""

from argparse import Namespace

from methprog.commands.methylseq import build_project_files
from methprog.commands.scaffold import initialise_project
from methprog.errors import InputError


def run_command(options: Namespace) -> None:
    if options.methylseq:
        custom_files = build_project_files(options.methylseq, options.reference, options.kit)
        initialise_project(options.directory, options.recipe, custom_files)
        hint = "Fill in time and event, and state the unit."
    elif options.reference or options.kit:
        raise InputError("--reference and --kit require --methylseq. Without it, set them in the config.")
    else:
        initialise_project(options.directory, options.recipe)
        hint = "Unedited, they run a small simulated example."
    print(f"Edit the files in {options.directory / 'config'}. {hint}")
