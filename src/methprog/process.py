"""Interpreter settings for methprog's processes. They are not applied in a program that imports the library."""

import atexit
import gc

ALLOCATIONS_PER_COLLECTION = 50_000


def reduce_garbage_collection() -> None:
    """Raise the garbage collection threshold, and skip the collection at exit.

    Scanning the objects of pandas and numba for cycles, on import and at exit, takes a third of a short job's time.
    """
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
