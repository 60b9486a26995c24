"""Checks of a bisulfite project's reference, calls, reads and external tools."""

import re
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from methprog.assays.common_checks import AssayInputs, CohortCheck
from methprog.cohort.clinical import ClinicalData
from methprog.cohort.samples import SampleSource, read_samples
from methprog.config.types import ProjectConfig
from methprog.errors import collect_problems, format_items, raise_problems
from methprog.features.spec import MeasurementSpec
from methprog.files import is_example
from methprog.io.bed import read_track
from methprog.methylation.formats import detect_layout
from methprog.methylation.reference import require_fasta
from methprog.methylation.store import SampleArray
from methprog.reads import tools
from methprog.reads.checks import check_alignment_input
from methprog.reads.kits import check_fastq, load_kit

SHELL_UNSAFE_PATTERN = re.compile(r"[^\w./+-]")

FileCheck = tuple[str, Callable[[Path], object]]  # a path, and a function that raises InputError if it is invalid


def find_samples(config: ProjectConfig, project_directory: Path) -> dict[str, SampleSource]:
    """Return the source of each sample in the sheet `config.samples`, by sample id."""
    assert config.samples is not None
    return read_samples(
        project_directory / config.samples,
        project_directory,
        default_kit=config.reads.kit,
        default_calls_format=config.calls_format,
    )


def check_inputs(inputs: AssayInputs) -> Iterator[str]:
    """Yield each problem in the first records of the input files, and each missing or unsuitable tool."""
    problems: list[str] = []
    for path, check_file in _iter_file_checks(inputs):
        if not is_example(path):
            with collect_problems(problems):
                check_file(inputs.project_directory / path)
    with collect_problems(problems):
        raise_problems(_iter_tool_problems(inputs))
    yield from problems


def check_cohort(inputs: AssayInputs, clinical: ClinicalData, spec: MeasurementSpec | None) -> CohortCheck:
    """Raise InputError if the files, recipes or `spec` do not match the reference, or if two samples are copies."""
    from methprog.assays import bisulfite_previews  # loads kernels that listing the samples does not need

    genome_build = bisulfite_previews.check_against_reference(inputs, _get_fasta_path(inputs), spec)
    bisulfite_previews.require_distinct_files(inputs, set(clinical.samples["sample"]))
    return CohortCheck(genome_build=None if genome_build == "unknown" else genome_build)


def _get_fasta_path(inputs: AssayInputs) -> Path:
    assert inputs.config.reference is not None
    return inputs.project_directory / inputs.config.reference


def _iter_file_checks(inputs: AssayInputs) -> Iterator[FileCheck]:
    config = inputs.config
    if config.reference is not None:
        yield config.reference, require_fasta
    if config.mask is not None:
        yield config.mask, partial(read_track, max_rows=1)
    check_alignments = partial(
        check_alignment_input,
        extractor=config.reads.extractor,
        fasta=_get_fasta_path(inputs),
        ignore=config.reads.ignore,
    )
    for source in inputs.sources.values():
        for path, *mate_paths in source.lanes:
            if source.kind == "calls" and path.endswith(".zarr"):
                yield path, SampleArray
            elif source.kind == "calls":
                yield path, partial(detect_layout, declared=source.calls_format)
            elif source.kind == "bam":
                yield path, check_alignments
            elif source.kind == "fastq":
                yield path, partial(check_fastq, kit=source.kit)
                yield from ((mate_path, check_fastq) for mate_path in mate_paths)


def _iter_tool_problems(inputs: AssayInputs) -> Iterator[str]:
    reads_config = inputs.config.reads
    required_tools: set[str] = set()
    for kind, kit in sorted({(source.kind, source.kit) for source in inputs.sources.values() if source.is_reads}):
        is_directional = load_kit(kit).strands == "directional"
        required_tools.add(reads_config.extractor)
        if kind != "fastq":
            continue
        required_tools.add(reads_config.aligner)
        if reads_config.aligner == "builtin" and (not is_directional or reads_config.extractor == "bismark"):
            cause = "extractor bismark" if is_directional else f"kit {kit}, which is not directional,"
            yield f"config: reads: {cause} needs Bismark to align. Set reads: {{aligner: bismark}}."
    for tool in sorted(required_tools - {"builtin"}):
        missing_programs = [program for program in tools.PROGRAMS[tool] if not shutil.which(program)]
        if missing_programs and not shutil.which("conda"):
            yield (
                f"config: reads: {tool} needs {format_items(missing_programs)}. "
                "Put that on the PATH, or run with --sdm conda."
            )
    results_path = str((inputs.project_directory / inputs.config.results).resolve())
    if "bismark" in required_tools and SHELL_UNSAFE_PATTERN.search(results_path):
        yield f"Bismark puts paths into shell commands unquoted, and cannot work in {results_path!r}. Move `results`."
