"""The job that simulates the data of the example config."""

from pathlib import Path

from methprog.config.job_types import ExampleJobConfig
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import EXAMPLE
from methprog.simulate.writing import write_data


def simulate_example(config: ExampleJobConfig) -> None:
    """Write the example cohort's reference and calls to `config.output_directory`."""
    write_data(Cohort(EXAMPLE), Path(config.output_directory))
