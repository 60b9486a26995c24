"""Jobs that go from FASTQ or BAM to a sample array in the store."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

from methprog import __version__
from methprog.config.reads_job_types import (
    LanePartJobConfig,
    MethylDackelInputJobConfig,
    OrderByNameJobConfig,
    PrepareAlignmentsJobConfig,
    StoreReadsJobConfig,
    TrimReadsJobConfig,
)
from methprog.errors import InputError
from methprog.io.files import open_input, read_json, replace_atomically, write_json
from methprog.methylation.counting import count_calls
from methprog.methylation.importing import import_counts
from methprog.methylation.store import Store
from methprog.reads import aligner, alignments, extractor, fastq, methyldackel
from methprog.reads.checks import check_alignment_input
from methprog.reads.kits import estimate_index_bytes, load_configured_kit

BISMARK_DUPLICATES_PATTERN = re.compile(r"duplicated alignments removed:\s*(\d+)")


def prepare_genome(source: Path, fasta: Path) -> None:
    """Write an uncompressed, indexed copy of `source` to `fasta`, so that no tool writes beside the user's file."""
    with open_input(source) as original, replace_atomically(fasta) as temporary_path, temporary_path.open("wb") as copy:
        shutil.copyfileobj(original, copy)
    alignments.run_samtools("faidx", fasta, source=source)


def index_builtin(fasta: Path, index: Path, threads: int) -> None:
    """Build the built-in aligner's index of `fasta` in the directory `index`."""
    required_bytes = estimate_index_bytes(fasta.stat().st_size)
    installed_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if required_bytes > installed_bytes:
        raise InputError(
            f"The built-in aligner needs {required_bytes / 1e9:.0f} GB to index this genome, and this machine has "
            f"{installed_bytes / 1e9:.0f} GB. Use Bismark: reads: {{aligner: bismark}}."
        )
    aligner.build_index(fasta, index, threads)


def trim_reads(config: TrimReadsJobConfig, reads: list[Path], trimmed: Path, report: Path, threads: int) -> None:
    """Trim one lane's `reads` into the directory `trimmed`, and write the read counts to `report`."""
    trimmed.mkdir(parents=True, exist_ok=True)
    kit = load_configured_kit(config.counting)
    write_json(report, fastq.trim_fastq(reads, _list_mate_files(trimmed, config.mate_count), kit, threads))


def split_reads(config: LanePartJobConfig, trimmed: Path, part: Path) -> None:
    """Write one part of the reads in the directory `trimmed` to the directory `part`."""
    part.mkdir(parents=True, exist_ok=True)
    fastq.write_part(
        _list_mate_files(trimmed, config.mate_count),
        _list_mate_files(part, config.mate_count),
        config.part_index,
        config.part_count,
    )


def align_builtin(config: LanePartJobConfig, reads: Path, index: Path, bam: Path, threads: int) -> None:
    """Align the reads in the directory `reads`, and write a sorted `bam`."""
    aligner.align_reads(_list_mate_files(reads, config.mate_count), index, bam, threads)


def prepare_alignments(
    config: PrepareAlignmentsJobConfig, lanes: list[Path], fasta: Path, bam: Path, threads: int
) -> None:
    """Check `lanes` against `fasta`, and merge them into a sorted, indexed `bam`."""
    for lane in lanes:
        alignments.require_same_reference(lane, fasta)
        check_alignment_input(lane, fasta=fasta, ignore=config.ignore)
    alignments.prepare_bam(lanes, bam, deduplicate=config.deduplicate, fasta=fasta, threads=threads)


def order_by_name(config: OrderByNameJobConfig, bam: Path, ordered: Path, threads: int) -> None:
    """Write `bam` to `ordered` with mates adjacent, as Bismark's extractor requires."""
    alignments.order_by_name(bam, ordered, drop_duplicates=config.deduplicate, threads=threads)


def prepare_methyldackel_input(config: MethylDackelInputJobConfig, bam: Path, rewritten: Path, threads: int) -> None:
    """Write `bam` to `rewritten` in a form that MethylDackel counts correctly."""
    methyldackel.write_methyldackel_input(bam, rewritten, config.ignore, threads)


def store_reads(
    config: StoreReadsJobConfig,
    index_record: Path,
    fasta: Path,
    bam: Path,
    calls: list[Path],
    trimming_reports: list[Path],
    deduplication_reports: list[Path],
    import_record: Path,
    threads: int,
) -> None:
    """Store the counts of `bam`. QC and variants come from the built-in extractor, even if `calls` give the counts."""
    store = Store(Path(read_json(index_record)["store"]))
    counts, variant_sites, qc = extractor.extract_counts(bam, store.index, config.counting, fasta, threads)
    file_summaries = []
    if calls and counts.any():
        counted_calls = count_calls(calls, store.index)
        counts = counted_calls.counts
        counts[:, variant_sites] = 0
        file_summaries = counted_calls.files
    for report in deduplication_reports:  # Bismark has removed these reads from the BAM
        duplicate_count = config.mate_count * int(BISMARK_DUPLICATES_PATTERN.findall(report.read_text())[0])
        qc |= {"duplicates": duplicate_count, "mapped": qc["mapped"] + duplicate_count}
    if trimming_reports:
        qc["trimming"] = dict(sum((Counter(read_json(report)) for report in trimming_reports), Counter()))
        qc["reads"] = config.mate_count * qc["trimming"].get("kept", 0)
    metadata = {"files": file_summaries, "alignment": qc | {"settings": config.counting.to_dict()}}
    array_name = import_counts(store, counts, metadata).name
    write_json(Path(config.source_record), {"unit": f"{store.directory.name}/{array_name}"})
    write_json(
        import_record, {"store": str(store.directory), "units": {config.sample: array_name}, "version": __version__}
    )


def _list_mate_files(directory: Path, mate_count: int) -> list[Path]:
    return [directory / f"{mate}.fq.gz" for mate in range(1, mate_count + 1)]
