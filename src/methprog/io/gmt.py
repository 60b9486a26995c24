"""GMT files of gene sets. Symbols are in upper case."""

import csv
from collections.abc import Mapping
from pathlib import Path

from methprog.errors import InputError
from methprog.io.files import open_input
from methprog.io.sheets import read_lines

GeneSets = Mapping[str, list[str]]


def read_gene_sets(path: Path) -> GeneSets:
    """Return the sorted genes of each set in the GMT file at `path`, by set name."""
    sets: dict[str, list[str]] = {}
    with open_input(path) as stream:
        for line_number, line in enumerate(read_lines(stream, path), 1):
            if line.isspace() or line.startswith("#"):
                continue
            if line.count("\t") < 2:
                raise InputError(
                    f"{path}, line {line_number}: {line.strip()!r:.60} is not GMT: a name, a description and genes, "
                    "with tabs between."
                )
            name, description, *cells = (cell.strip() for cell in next(csv.reader([line], delimiter="\t")))
            # Enrichr may put a weight after a gene.
            genes = sorted({cell.partition(",")[0].upper() for cell in cells} - {""})
            name = name if sets.get(name, genes) == genes else f"{name} ({description})"
            if sets.setdefault(name, genes) != genes:
                raise InputError(f"{path}, line {line_number}: an earlier set is named {name!r} too. Rename one.")
    if not any(sets.values()):
        raise InputError(f"{path}: this GMT file has no gene sets.")
    return sets
