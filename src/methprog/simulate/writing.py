"""Writing of a simulated cohort as input files, in a mix of formats."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from isal import igzip

from methprog.io.files import format_columns, replace_atomically, write_table
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import import_counts
from methprog.methylation.store import Store
from methprog.seeding import create_rng
from methprog.simulate.cohort import Cohort
from methprog.simulate.genome import draw_bases, format_fasta_record
from methprog.simulate.reads import Library, draw_pairs

REFERENCE = "genome.fa.gz"
COVERAGE_SUFFIX = ".bismark.cov.gz"
BEDGRAPH_SUFFIX = "_CpG.bedGraph.gz"
REPORT_SUFFIX = ".CpG_report.txt.gz"
CALLS_SUFFIXES = (COVERAGE_SUFFIX, BEDGRAPH_SUFFIX, REPORT_SUFFIX)
CONTROL_LEVELS = {"lambda": 0.0, "pUC19": 0.98}
ROWS_PER_BLOCK = 2**20
SITES_PER_MESSAGE = 5_000_000

log = logging.getLogger(__name__)


def build_sample_sheet(cohort: Cohort, directory: str) -> pd.DataFrame:
    """Return the sample sheet for the files that `write_data` writes to `directory`."""
    samples = cohort.clinical["sample"]
    return pd.DataFrame(
        {"sample": samples, "calls": [f"{directory}/{_get_calls_path(cohort, row)}" for row in samples.index]}
    )


def write_data(cohort: Cohort, directory: Path) -> None:
    """Write the reference, the true regions and each sample's calls to `directory`."""
    _write_genome(cohort, directory)
    for row in _iter_rows_with_progress(cohort):
        strand_rng = create_rng(cohort.design.seed, "strands", str(row))
        write_calls(directory / _get_calls_path(cohort, row), cohort.genome.index, cohort.draw_counts(row), strand_rng)


def write_fastqs(cohort: Cohort, project_directory: Path, directory: str) -> pd.DataFrame:
    """Write paired reads of the genome and two spike-ins to `directory`, and return the sample sheet.

    `directory` and the sheet's paths are relative to `project_directory`.
    """
    design = cohort.design
    index = cohort.genome.index
    library = Library()
    controls = CpgIndex.from_positions(dict.fromkeys(CONTROL_LEVELS, np.arange(100, 2500, 20)))
    sequences = _write_genome(cohort, project_directory / directory, controls)
    sheet = cohort.clinical[["sample"]].copy()
    for mate in (1, 2):
        sheet[f"fastq_{mate}"] = f"{directory}/reads/" + sheet["sample"] + f"_R{mate}.fastq.gz"
    for row in _iter_rows_with_progress(cohort):
        rng = create_rng(design.seed, "reads", str(row))
        levels = cohort.draw_levels(row, rng)
        copies = cohort.get_copy_ratios(row)
        pairs = []
        for contig, bases in sequences.items():
            sites = index.between(contig)  # empty for a spike-in
            positions = (index if sites else controls).get_positions(contig)
            base_levels = np.zeros(len(bases), np.float32)
            base_levels[positions] = base_levels[positions + 1] = levels[sites] if sites else CONTROL_LEVELS[contig]
            copy_ratio = copies[sites.start] if sites else 1
            pair_count = design.depth * copy_ratio * len(bases) / (2 * library.read_length)
            pairs.append(draw_pairs(bases, base_levels, round(pair_count), contig, library, rng))
        for mate, records in enumerate(zip(*pairs, strict=True), 1):
            write_gzip(project_directory / sheet[f"fastq_{mate}"][row], records)
    return sheet


def write_into_store(cohort: Cohort, directory: Path, store_root: Path) -> list[Path]:
    """Write the reference to `directory` and the counts to the store, and return the sample arrays' paths.

    As text, a cohort of full size would not fit on most disks.
    """
    _write_genome(cohort, directory)
    store = Store.from_index(store_root, cohort.genome.index)
    return [import_counts(store, cohort.draw_counts(row)) for row in _iter_rows_with_progress(cohort)]


def _write_genome(cohort: Cohort, directory: Path, *extra_indices: CpgIndex) -> dict[str, np.ndarray]:
    rng = create_rng(cohort.design.seed, "sequence")
    sequences = {
        name: draw_bases(index.get_positions(name), rng)
        for index in (cohort.genome.index, *extra_indices)
        for name in index.contigs
    }
    write_gzip(directory / REFERENCE, starmap(format_fasta_record, sequences.items()))
    write_table(directory / "planted_regions.tsv", cohort.true_regions.drop(columns="site"))
    return sequences


def _iter_rows_with_progress(cohort: Cohort) -> Iterator[int]:
    sample_count = len(cohort.clinical)
    log_interval = np.clip(SITES_PER_MESSAGE // cohort.design.cpgs, 1, 50)
    for row in range(sample_count):
        yield row
        if (row + 1) % log_interval == 0 or row + 1 == sample_count:
            log.info("Simulated %d of %d samples", row + 1, sample_count)


def write_calls(path: Path, index: CpgIndex, counts: np.ndarray, rng: np.random.Generator) -> None:
    """Write `counts` (2 by sites) in the format that the suffix of `path` names. bedGraph has merged strands."""
    header = [b'track type="bedGraph" description="simulated"\n'] if path.name.endswith(BEDGRAPH_SUFFIX) else []
    blocks = np.array_split(np.arange(len(index)), -(-len(index) // ROWS_PER_BLOCK))
    write_gzip(path, chain(header, (_format_calls(path, index, sites, counts[:, sites], rng) for sites in blocks)))


def write_gzip(path: Path, pieces: Iterable[bytes]) -> None:
    """Write `pieces` atomically to `path`, gzipped reproducibly."""
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("wb") as raw,
        igzip.IGzipFile("", "wb", 1, raw, mtime=0) as stream,
    ):
        for piece in pieces:
            stream.write(piece)


def _get_calls_path(cohort: Cohort, row: int) -> str:
    return f"calls/{cohort.clinical['sample'][row]}{CALLS_SUFFIXES[row % len(CALLS_SUFFIXES)]}"


def _format_calls(
    path: Path, index: CpgIndex, sites: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> bytes:
    start = index.positions[sites].astype(np.int64)
    if not path.name.endswith(BEDGRAPH_SUFFIX):
        forward = rng.binomial(counts, 0.5)
        counts = np.stack((forward, counts - forward), axis=2).reshape(2, -1)
        sites = np.repeat(sites, 2)
        start = np.column_stack((start, start + 1)).ravel()
    methylated, unmethylated = counts
    depth = counts.sum(axis=0)
    percent = 100 * methylated / np.maximum(depth, 1)
    if path.name.endswith(COVERAGE_SUFFIX):
        columns = [start + 1, start + 1, percent.round(6), methylated, unmethylated]
    elif path.name.endswith(BEDGRAPH_SUFFIX):
        columns = [start, start + 2, percent.astype(int), methylated, unmethylated]
    else:
        strand = pa.array(["+", "-"]).take(np.arange(len(sites)) % 2)
        columns = [
            start + 1,
            strand,
            methylated,
            unmethylated,
            pa.repeat("CG", len(sites)),
            pa.repeat("CGA", len(sites)),
        ]
    columns.insert(0, pa.array(index.contigs).take(index.get_contig_indices(sites)))
    return format_columns(columns, None if path.name.endswith(REPORT_SUFFIX) else depth > 0)
