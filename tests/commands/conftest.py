import pytest

from methprog.commands.scaffold import simulate_project
from methprog.simulate.design import Design


@pytest.fixture(scope="session")
def simulated_directory(tmp_path_factory):
    """The directory of a simulated project that has not been run."""
    directory = tmp_path_factory.mktemp("simulated")
    simulate_project(directory, Design(discovery=90, validation=45, cpgs=2000, regions=16, signal=1.8))
    return directory
