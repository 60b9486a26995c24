"""From bisulfite sequencing to a validated prognostic score."""

from methprog.caches import configure_library_caches

__version__ = "0.2.0"

configure_library_caches()  # numba chooses a cache directory as each kernel's module is imported
