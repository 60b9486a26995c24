"""The assays. No code outside this package compares assay names: it tests `get_assay(name).capabilities`."""

import importlib
from functools import cache

from methprog.assays.base import Assay, AssayCapabilities

__all__ = ["ASSAY_NAMES", "Assay", "AssayCapabilities", "get_assay"]

# assay name, which is also its module: class name
ASSAY_CLASSES = {"bisulfite": "BisulfiteAssay", "array": "ArrayAssay", "expression": "ExpressionAssay"}
ASSAY_NAMES = tuple(ASSAY_CLASSES)


@cache
def get_assay(name: str) -> Assay:
    """Return the assay `name`. Its module is imported on demand, so that a job loads no other assay."""
    class_name = ASSAY_CLASSES[name]
    return getattr(importlib.import_module(f"{__name__}.{name}"), class_name)()
