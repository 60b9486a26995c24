"""Transcription-factor motifs, from a JASPAR release or from a file in JASPAR's format."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from methprog.errors import InputError, suggest_choice
from methprog.io.files import open_input
from methprog.io.sheets import read_lines

BASES = "ACGT"
COUNT_ROW_PATTERN = re.compile(r"[ACGT]?[\s\[]*\d[\d.\s\]]*")
FORMAT_HINT = "Give a release such as JASPAR2024, or a file in JASPAR's format: a line with >, and one for each base."


class Motif(NamedTuple):
    """A position frequency matrix. `counts` has shape (positions, BASES)."""

    id: str
    factor: str
    counts: np.ndarray

    @property
    def consensus(self) -> str:
        frequencies = self.counts / self.counts.sum(axis=1, keepdims=True)
        return "".join(BASES[row.argmax()] if row.max() > 0.5 else "n" for row in frequencies)


def load_jaspar_motifs(release: str) -> list[Motif]:
    """Return the vertebrate CORE collection of `release`, such as JASPAR2024, which pyjaspar bundles."""
    import pyjaspar

    if release.upper() not in pyjaspar.jaspar_releases:
        raise InputError(f"There is no motif release {release!r}. {suggest_choice(release, pyjaspar.jaspar_releases)}")
    database = pyjaspar.jaspardb(release.upper())
    return _convert_motifs(database.fetch_motifs(collection="CORE", tax_group=["vertebrates"]))


def read_motifs(path: Path) -> list[Motif]:
    """Return the distinct motifs in `path`. A duplicate would count as two tests."""
    records: dict[int, list[str]] = {}  # by the line number of the header
    with open_input(path) as stream:
        for line_number, line in enumerate(map(str.strip, read_lines(stream, path)), 1):
            if line.startswith(">") or (not records and COUNT_ROW_PATTERN.fullmatch(line)):
                records[line_number] = [line]
            elif records and line and not line.startswith("#"):
                records[next(reversed(records))].append(line.upper())
    if not records:
        raise InputError(f"{path}: it has no motifs. {FORMAT_HINT}")
    motifs = (_parse_motif(lines, f"{path}, line {line_number}") for line_number, lines in records.items())
    return list({(motif.id, motif.counts.tobytes()): motif for motif in motifs}.values())


def _parse_motif(lines: list[str], location: str) -> Motif:
    from Bio import motifs

    subject = f"{location}: motif {lines[0]!r:.40}"
    if len(lines) != 1 + len(BASES) or not lines[0].startswith(">"):
        raise InputError(f"{subject} is incomplete, or has extra lines. {FORMAT_HINT}")
    try:
        (motif,) = _convert_motifs(motifs.parse(io.StringIO("\n".join(lines)), "jaspar"))
    except Exception as error:  # Biopython raises the base class for rows of unequal length
        raise InputError(f"{subject} cannot be read ({error!s:.80}). {FORMAT_HINT}") from None
    counts = motif.counts
    if not (counts.size and ((counts >= 0) & (counts < np.inf)).all() and counts.sum(axis=1).min() > len(BASES) / 2):
        raise InputError(f"{subject} does not hold counts of sites at every position. {FORMAT_HINT}")
    return motif


def _convert_motifs(biopython_motifs: Iterable[Any]) -> list[Motif]:
    return [
        Motif(motif.matrix_id, motif.name, np.array([motif.counts[base] for base in BASES], float).T)
        for motif in biopython_motifs
    ]
