import pytest
from matrix_projects import run_project, simulate_betas, simulate_fpkm


@pytest.fixture(scope="session")
def array_model(tmp_path_factory):
    return run_project(tmp_path_factory.mktemp("array"), simulate_betas())[0]


@pytest.fixture(scope="session")
def fpkm_model(tmp_path_factory):
    return run_project(tmp_path_factory.mktemp("fpkm"), simulate_fpkm(), "expression", 10)[0]
