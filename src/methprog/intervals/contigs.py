"""Normalisation of contig names, which differ between tools."""

import re

HUMAN_REFSEQ = re.compile(r"NC_0000(0[1-9]|1\d|2[0-4])\.\d+")
ALIASES = {"MT": "M", "NC_012920.1": "M"}


def normalise_contig_name(name: str) -> str:
    """Return the same name for `1`, `chr1` and `NC_000001.11`, and for `MT` and `chrM`."""
    unprefixed_name = name.upper().removeprefix("CHR")
    if accession := HUMAN_REFSEQ.fullmatch(unprefixed_name):
        return {"23": "X", "24": "Y"}.get(accession[1], accession[1].lstrip("0"))
    return ALIASES.get(unprefixed_name, unprefixed_name)


def is_autosome(name: str) -> bool:
    return normalise_contig_name(name).isdecimal()


def get_contig_sort_key(name: str) -> tuple[bool, int, str]:
    """Return a key that sorts numbered chromosomes numerically, then other contigs by name."""
    if is_autosome(name):
        return False, int(normalise_contig_name(name)), ""
    return True, 0, normalise_contig_name(name)
