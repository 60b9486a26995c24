"""Random number generators that depend only on the seed and on their purpose."""

import zlib

import numpy as np


def create_rng(seed: int, *purpose: str) -> np.random.Generator:
    """Return an independent generator for `seed` and `purpose`, so that no draw depends on what else is run."""
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])
