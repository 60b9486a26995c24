"""The location of the workflow and of the other files that ship with the package.

The Snakefile that `methprog init` writes into a project imports BUNDLED from this module, so its path is an interface.
"""

from pathlib import Path

BUNDLED = Path(__file__).parent / "bundled"
EXAMPLE_DIRECTORY = "simulated-example"  # the workflow simulates any input that is listed under this directory


def is_example(path: str) -> bool:
    """Return whether `path`, relative to the project directory, is an input that the workflow simulates."""
    return path.startswith(f"{EXAMPLE_DIRECTORY}/")
