import numpy as np
import pytest

from methprog.explain.background import Background, get_linear_positions
from methprog.simulate.genome import draw_genome


@pytest.fixture(scope="session")
def index():
    return draw_genome(60_000, 4, np.random.default_rng(1)).index


@pytest.fixture(scope="session")
def background(index):
    return Background(get_linear_positions(index))


@pytest.fixture
def rng():
    return np.random.default_rng(2)
