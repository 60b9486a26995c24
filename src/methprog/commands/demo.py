"""`methprog demo`: simulate a cohort and run the workflow on it."""

from argparse import Namespace

from methprog.commands.run import run_project
from methprog.commands.scaffold import simulate_project
from methprog.project.publishing import REPORT
from methprog.simulate.design import FROM_READS, Design


def run_command(options: Namespace) -> int:
    if options.fastq:
        simulate_project(options.directory, FROM_READS, "fastq")
    else:
        simulate_project(options.directory, Design(), "calls")
    exit_status = run_project(options.directory, log_report_path=False)
    if exit_status == 0:
        print(f"The report on this simulated cohort is {(options.directory / 'results' / REPORT).resolve()}")
    return exit_status
