"""`methprog simulate`: write a project with a simulated cohort."""

from argparse import Namespace

from methprog.commands.scaffold import simulate_project
from methprog.simulate.design import Design


def run_command(options: Namespace) -> None:
    design = Design(
        discovery=options.discovery,
        validation=options.validation,
        cpgs=options.cpgs,
        chromosomes=options.chromosomes,
        regions=options.regions,
        factors=options.factors,
        signal=options.signal,
        depth=options.depth,
        centres=options.centres,
        centre_effect=options.centre_effect,
        centre_hazard=options.centre_hazard,
        missing=options.missing,
        genes=options.genes,
        seed=options.seed,
    )
    simulate_project(options.directory, design, options.data_format)
    print(f"Run it with: methprog run {options.directory}")
