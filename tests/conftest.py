import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["project_fixtures"]

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("METHPROG_TEST_DATA"):
        pytest.skip("METHPROG_TEST_DATA does not name the directory of public test data")
    return Path(os.environ["METHPROG_TEST_DATA"]).resolve()


def pytest_make_parametrize_id(val, argname):
    """Name a bytes parameter by its argument. Compressed bytes can hold a timestamp, which differs between workers."""
    return argname if isinstance(val, bytes) else None
