"""Detection of a reference file that is on a different genome build from the data."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.errors import InputError, format_items
from methprog.intervals.contigs import is_autosome
from methprog.io.files import open_input
from methprog.io.sheets import read_lines
from methprog.methylation.cpg_index import CpgIndex

UNKNOWN = "unknown"
BUILD_PATTERNS = {
    "hg18": "hg18|ncbi36",
    "hg19": "hg19|grch37|hs37d5|b37",
    "hg38": "hg38|grch38",
    "T2T-CHM13v2": r"(?:t2t-)?chm13(?:v2(?:\.0)?)?|hs1",
    "mm9": "mm9|ncbim37",
    "mm10": "mm10|grcm38",
    "mm39": "mm39|grcm39",
}
LIFTOVER_SOURCE_PATTERN = re.compile(
    r".*(?:mapped to|lifted(?: ?over)? to|(?<=\d)[_.-]?(?:lift(?:ed|over)?[_.-]?)?to)", re.IGNORECASE
)
MAX_HEADER_LINES = 50
# An index ends at its last CpG, before the unsequenced end of a chromosome.
END_MARGIN_FRACTION = 0.01
END_MARGIN_BASES = 2000
MIN_CHECKED_POSITIONS = 20
MIN_CPG_FRACTION = 0.5


def find_build_names(text: str) -> set[str]:
    """Return the canonical names of the builds in `text`. Of a liftover, only the target counts."""
    return _match_build_patterns(LIFTOVER_SOURCE_PATTERN.sub("", text)) or _match_build_patterns(text)


def _match_build_patterns(text: str) -> set[str]:
    text = text.replace("lift37", ".grch37").casefold()
    return {
        name for name, pattern in BUILD_PATTERNS.items() if re.search(rf"(?<![a-z\d])(?:{pattern})(?![a-z\d])", text)
    }


def normalise_build_name(build: str) -> str:
    """Return the canonical name of `build`, such as hg38 for GRCh38."""
    return next(iter(find_build_names(build)), build.casefold())


def find_stated_build(path: Path) -> str:
    """Return the single build in the header of `path`, or else in its file name, or else UNKNOWN."""
    with open_input(path) as stream:
        lines = list(islice(read_lines(stream, path), MAX_HEADER_LINES))
    header = [line for line in lines if line.startswith(("#", "track", "browser"))]
    for texts in (header, [path.name]):
        builds = {build for text in texts for build in find_build_names(text)}
        if len(builds) == 1:
            return builds.pop()
    return UNKNOWN


def iter_build_problems(builds: Iterable[tuple[object, str]], data_build: str) -> Iterator[str]:
    """Yield a message for each (path, build) in `builds` that differs from `data_build`.

    If `data_build` is UNKNOWN, the files must still agree with each other.
    """
    stated_builds = [(path, normalise_build_name(build)) for path, build in builds if build != UNKNOWN]
    if not stated_builds:
        return
    source, expected = stated_builds[0] if data_build == UNKNOWN else ("the data", normalise_build_name(data_build))
    for path, build in stated_builds:
        if build != expected:
            yield (
                f"{path}: this is for genome build {build}, unlike {source} ({expected}). "
                "Use the file for the data's build or, if its label is wrong, give it as {path: ..., build: ...}."
            )


def require_on_genome(path: Path, intervals: pd.DataFrame, index: CpgIndex, *, is_whole_genome: bool) -> None:
    """Raise InputError unless `intervals` (chrom, start), read from `path`, lie on the contigs of `index`.

    Positions are checked only if `is_whole_genome`: an array's probes do not show where a chromosome ends.
    """
    last_starts = intervals.groupby("chrom")["start"].max()
    if all(index.find_contig_index(str(chrom)) is None for chrom in last_starts.index):
        raise InputError(
            f"{path}: none of its contigs ({format_items(last_starts.index)}) is in the data "
            f"({format_items(index.contigs)}). Use a file for this genome."
        )
    if not is_whole_genome:
        return
    for chrom, start in last_starts.items():
        cpgs = index.get_positions(str(chrom))
        if is_autosome(str(chrom)) and len(cpgs) and start > cpgs[-1] * (1 + END_MARGIN_FRACTION) + END_MARGIN_BASES:
            raise InputError(
                f"{path}: it reaches {chrom}:{start + 1:,}, but the reference's {chrom} ends near {cpgs[-1]:,}. "
                "It is for another genome build. Use the file for the data's build."
            )


def require_markers_on_cpgs(path: Path, markers: pd.DataFrame, index: CpgIndex) -> None:
    """Raise InputError if too few of `markers` (chrom, start), read from `path`, are CpGs of `index`."""
    contig_ends = markers["chrom"].map(lambda chrom: np.max(index.get_positions(chrom)[-1:], initial=0))
    is_cpg = index.find_row_sites(markers[markers["start"] <= contig_ends]) >= 0
    if _has_too_few_cpgs(is_cpg):
        raise InputError(
            f"{path}: only {is_cpg.mean():.0%} of its markers are CpGs of the reference. It is for another genome "
            "build, or pos is not the 1-based position of the C. Use the file for the data's build."
        )


def require_cpgs_in_sequence(fasta: Path, bases: bytes, index: CpgIndex, contig_index: int) -> None:
    """Raise InputError if too few sites of one contig of `index` are CpGs in `bases`, its sequence in `fasta`."""
    contig = index.contigs[contig_index]
    positions = index.get_positions(contig).astype(np.int64)
    codes = np.frombuffer(bases or b"N", np.uint8)
    is_cpg = (codes.take(positions, mode="clip") == ord("C")) & (codes.take(positions + 1, mode="clip") == ord("G"))
    if _has_too_few_cpgs(is_cpg):
        raise InputError(
            f"{fasta}: only {is_cpg.mean():.0%} of the data's positions on {contig} are CpGs in it. "
            "It is another genome build. Use the FASTA of the data's build."
        )


def _has_too_few_cpgs(is_cpg: np.ndarray) -> bool:
    return len(is_cpg) >= MIN_CHECKED_POSITIONS and is_cpg.mean() < MIN_CPG_FRACTION
