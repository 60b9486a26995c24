"""Converting any BAM or CRAM to the extractor's input: a sorted, indexed BAM with duplicates marked."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

import pysam

from methprog.config.assay_types import IgnoredBasesConfig
from methprog.errors import InputError, format_items
from methprog.intervals.contigs import normalise_contig_name
from methprog.reads import mates
from methprog.reads.flags import DUPLICATE, FAILED, NOT_PRIMARY, UNMAPPED

ALIGNMENT_ENDINGS = (".bam", ".cram", ".sam")
CRAM_TAGS_ONLY = ["required_fields=0x80e", "decode_md=0"]  # FLAG, RNAME, POS and tags decode without the FASTA
DUPLICATE_MARKERS = re.compile("markdup|dupsifter|samblaster|deduplicate_bismark|bamsormadup", re.IGNORECASE)

pysam.set_verbosity(0)  # htslib's failures arrive as exceptions, which name the file


@dataclass(frozen=True)
class _AlignmentState:
    """The properties of an input that decide which steps of `prepare_bam` it needs."""

    is_bam: bool
    is_sorted: bool
    has_marked_duplicates: bool
    has_swapped_mates: bool
    has_mate_tags: bool


def run_samtools(command: str, *arguments: object, source: object) -> None:
    """Run the samtools `command`. On failure, raise an InputError that names `source`."""
    try:
        getattr(pysam, command)(*map(str, arguments), catch_stdout=False)
    except pysam.SamtoolsError as error:
        cause = " ".join(str(error.value).partition("stderr=")[2].split())
        raise InputError(
            f"{source}: samtools {command} failed ({cause:.200}). The file may be truncated or made with "
            "another reference, or the disk may be full."
        ) from None


@contextmanager
def open_alignments(
    path: Path, fasta: Path | None = None, format_options: Sequence[str] = ()
) -> Iterator[pysam.AlignmentFile]:
    """Open the BAM, SAM or CRAM at `path`. `fasta` and htslib's `format_options` are for decoding a CRAM."""
    options: Any = [option.encode() for option in format_options]
    try:
        with pysam.AlignmentFile(
            str(path), reference_filename=str(fasta) if fasta else None, format_options=options
        ) as alignments:
            if alignments.is_cram and not _has_cram_end(path):
                raise OSError("no end-of-file marker")
            yield alignments
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path}: this is not a complete BAM or CRAM of aligned reads ({error}). Copy it again."
        ) from None


def _has_cram_end(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(-min(38, path.stat().st_size), 2)
        return b"EOF" in stream.read()


def check_alignments(path: Path, *, from_bismark: bool = False) -> None:
    """Raise InputError if `path` cannot be opened or, with `from_bismark`, was not aligned by Bismark."""
    with open_alignments(path) as alignments:
        if from_bismark and "bismark" not in _describe_programs(alignments).casefold():
            raise InputError(f"{path}: Bismark's extractor reads only Bismark's alignments. Choose another extractor.")


def is_paired(path: Path) -> bool:
    with open_alignments(path, format_options=CRAM_TAGS_ONLY if is_cram(path) else ()) as alignments:
        return any(read.is_paired for read in islice(alignments, 1))


def is_cram(path: Path) -> bool:
    with open_alignments(path) as alignments:
        return alignments.is_cram


def require_identifiable_mates(path: Path, ignore: IgnoredBasesConfig) -> None:
    """Raise InputError if `ignore` (the config's `reads.ignore`) would act on the wrong mate of some pairs."""
    if not mates.has_mate_specific_masking(ignore):
        return
    with open_alignments(path) as alignments:
        header = alignments.header
        is_ambiguous = mates.find_swapped_library(header) is not None and not mates.can_restore_mate_flags(header)
    if is_ambiguous and is_paired(path):
        raise InputError(
            f"{path}: Bismark swaps the mate flags of some pairs of a non-directional library, and sorting has lost "
            "which. Give Bismark's unsorted BAM, or set the same reads.ignore for read 1 and read 2."
        )


def require_same_reference(path: Path, fasta: Path) -> None:
    """Raise InputError unless the contigs in the header of `path` match `fasta` in name and length."""
    with open_alignments(path) as alignments, pysam.FastaFile(str(fasta)) as genome:
        reference_lengths = dict(zip(map(normalise_contig_name, genome.references), genome.lengths, strict=True))
        header_lengths = dict(zip(alignments.references, alignments.lengths, strict=True))
    mismatched_contigs = [
        name
        for name, length in header_lengths.items()
        if reference_lengths.get(normalise_contig_name(name), length) != length
    ]
    if mismatched_contigs or reference_lengths.keys().isdisjoint(map(normalise_contig_name, header_lengths)):
        raise InputError(
            f"{path}: its contigs ({format_items(mismatched_contigs or header_lengths)}) are not the reference's in "
            "name or length. It is probably from another genome build; give the FASTA that it was aligned to."
        )


def prepare_bam(
    paths: Sequence[Path], bam: Path, *, deduplicate: bool, fasta: Path | None = None, threads: int = 1
) -> None:
    """Write the lanes in `paths` to `bam`, sorted and indexed, with duplicates marked if `deduplicate`.

    Lanes are merged first, because duplicates can span lanes. Inputs are never modified; one that needs no step is
    linked.
    """
    file_indices = count()
    options: list[object] = ["-@", threads - 1]
    if fasta:
        options += ["--reference", fasta]
    with tempfile.TemporaryDirectory(dir=bam.parent, prefix=".partial-") as directory:

        def run_step(command: str, *arguments: object, output_flag: str | None = None) -> Path:
            """Run a samtools command into a new file, and delete the intermediate files among its inputs."""
            result = Path(directory, f"{next(file_indices)}.bam")
            ordered_arguments = [output_flag, result, *arguments] if output_flag else [*arguments, result]
            run_samtools(
                command, *options, "--output-fmt", "bam,level=1", *ordered_arguments, source=format_items(paths)
            )
            for argument in arguments:
                if isinstance(argument, Path) and argument.parent == result.parent:
                    argument.unlink()
            return result

        states = list(map(_read_state, paths))
        should_mark_duplicates = deduplicate and not (len(paths) == 1 and states[0].has_marked_duplicates)
        lanes = []
        for path, state in zip(map(Path.absolute, paths), states, strict=True):
            is_bam = state.is_bam
            is_sorted = state.is_sorted
            if state.has_swapped_mates and is_paired(path):
                restored = Path(directory, f"{next(file_indices)}.bam")
                with open_alignments(path, fasta) as alignments:
                    mates.write_restored_mate_flags(alignments, restored, threads)
                path = restored
                is_bam = True
            if should_mark_duplicates and not state.has_mate_tags:
                path = run_step("fixmate", "-m", "-p", run_step("sort", "-n", path, output_flag="-o"))
                is_sorted = False
            lanes.append(path if is_sorted and is_bam else run_step("sort", path, output_flag="-o"))
        result = run_step("merge", "-c", "-p", *lanes, output_flag="-o") if len(lanes) > 1 else lanes[0]
        if should_mark_duplicates:
            result = run_step("markdup", "-c", *_build_barcode_options(result), result)
        _publish_bam(result, bam, is_input=result == paths[0].absolute(), threads=threads)


def _build_barcode_options(bam: Path) -> list[str]:
    """Return markdup options that keep the two strands of a fragment from being marked as duplicates of each other."""
    with open_alignments(bam) as alignments:
        tags = {tag for read in alignments.head(1000) for tag, _, kind in read.get_tags(True) if kind == "Z"}
    return next((["--barcode-tag", tag] for tag in ("XG", "YD") if tag in tags), [])


def _publish_bam(result: Path, bam: Path, *, is_input: bool, threads: int) -> None:
    index = Path(f"{bam}.bai")
    for stale_path in (bam, index):
        stale_path.unlink(missing_ok=True)
    if not is_input:
        result.replace(bam)
    elif result.parent.samefile(bam.parent):  # a temporary file of the workflow, which a symbolic link would outlive
        bam.hardlink_to(result)
    else:
        bam.symlink_to(result)
    run_samtools("index", "-@", threads - 1, "-o", index, bam, source=result if is_input else bam)


def extract_spans(path: Path, spans: Iterable[tuple[str, int, int]], bam: Path, fasta: Path | None) -> None:
    """Write the reads of `path` that overlap `spans` (contig, start, end; 0-based) to `bam`.

    Contig names may follow any convention. The index of `path` is used if there is one.
    """
    with open_alignments(path) as alignments:
        names = {normalise_contig_name(name): name for name in alignments.references}
        options: list[object] = ["-M"] if alignments.has_index() else []
        if alignments.is_cram and not fasta:
            raise InputError(f"{path}: a CRAM cannot be read without its FASTA. Give it with --reference.")
    bed = bam.with_suffix(".bed")
    bed.write_text(
        "".join(f"{names.get(normalise_contig_name(name), name)}\t{start}\t{end}\n" for name, start, end in spans)
    )
    if fasta:
        options += ["-T", fasta]
    run_samtools("view", "-1", *options, "-L", bed, "-o", bam, path.absolute(), source=path)


def order_by_name(bam: Path, ordered: Path, *, drop_duplicates: bool, threads: int = 1) -> None:
    """Write the usable reads of `bam` to `ordered`, sorted by name.

    Bismark's extractor takes adjacent records as read 1 and read 2, and ignores the flags.
    """
    filtered_bam = ordered.with_suffix(".kept.bam")
    excluded_flags = UNMAPPED | NOT_PRIMARY | FAILED
    if drop_duplicates:
        excluded_flags |= DUPLICATE
    try:
        run_samtools("view", "-F", excluded_flags, "-1", "-o", filtered_bam, bam, source=bam)
        run_samtools("sort", "-n", "-l", 1, "-@", threads - 1, "-o", ordered, filtered_bam, source=bam)
    finally:
        filtered_bam.unlink(missing_ok=True)


def _read_state(path: Path) -> _AlignmentState:
    with open_alignments(path) as alignments:
        programs = _describe_programs(alignments)
        return _AlignmentState(
            is_bam=alignments.is_bam,
            is_sorted=alignments.header.to_dict().get("HD", {}).get("SO") == "coordinate",
            has_marked_duplicates=bool(DUPLICATE_MARKERS.search(programs)),
            has_swapped_mates=mates.can_restore_mate_flags(alignments.header),
            has_mate_tags="methprog PN:minibwa" in programs,
        )


def _describe_programs(alignments: pysam.AlignmentFile) -> str:
    """Return the header's programs as text, with their subcommands but no file names."""
    lines = alignments.header.to_dict().get("PG", [])
    return " ".join(
        f"{program.get('ID')} PN:{program.get('PN')} {program.get('CL', '').split()[1:2]}" for program in lines
    )
