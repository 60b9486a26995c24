"""Checks of calls and alignments against the reference, which run the jobs' readers on a prefix of each file.

A prefix may be unrepresentative, so a problem in it is reported only if the complete file confirms it.
"""

import tempfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from methprog.assays.common_checks import AssayInputs, require_screened_contigs
from methprog.assays.reference_preview import ReferencePreview, find_build, preview_reference
from methprog.errors import InputError, collect_problems, format_items, raise_problems
from methprog.features.methylation import require_same_genome
from methprog.features.spec import MeasurementSpec
from methprog.io.files import compute_file_digest, open_input
from methprog.methylation import reference
from methprog.methylation.counting import count_calls
from methprog.methylation.qc import require_distinct_samples
from methprog.reads.alignments import require_same_reference

TOTAL_PREVIEW_BYTES = 2**23  # divided among the files
MIN_PREVIEW_BYTES = 2**18
FINGERPRINT_BYTES = 2**16
MIN_COMPARED_BYTES = 2**10  # smaller files may be identical placeholders, which QC excludes


def check_against_reference(inputs: AssayInputs, fasta_path: Path, spec: MeasurementSpec | None) -> str:
    """Raise InputError if the calls, alignments, recipes or `spec` do not match `fasta_path`. Return its build."""
    problems: list[str] = []
    with tempfile.TemporaryDirectory() as scratch_directory:
        preview = preview_reference(fasta_path, Path(scratch_directory, "reference.fa"))
        index = preview.index
        needs_build = spec is not None or any(inputs.config.references.to_dict().values())
        if needs_build and not preview.is_complete:
            index = replace(index, build=find_build(fasta_path, preview))
        with collect_problems(problems):
            _check_calls(inputs, fasta_path, preview, Path(scratch_directory, "calls"))
        if preview.lengths_fasta:
            for path in _list_alignment_paths(inputs):
                with collect_problems(problems):
                    require_same_reference(path, preview.lengths_fasta)
    with collect_problems(problems):
        if spec is not None:
            # A partial index, like an array's, cannot show that a CpG is absent.
            require_same_genome(spec, index, preview.is_complete, inputs.config.genome_build)
        elif preview.is_complete:
            require_screened_contigs(index, inputs.recipes)
    raise_problems(problems)
    return index.build


def require_distinct_files(inputs: AssayInputs, analysed_samples: Collection[str]) -> None:
    """Raise InputError if two of `analysed_samples` have identical files.

    Only files with equal size and prefix are read completely.
    """
    samples_by_fingerprint = defaultdict(list)
    for sample_id, source in inputs.sources.items():
        path = inputs.project_directory / source.files[0]
        if sample_id in analysed_samples and path.is_file() and path.stat().st_size >= MIN_COMPARED_BYTES:
            with path.open("rb") as stream:
                samples_by_fingerprint[path.stat().st_size, hash(stream.read(FINGERPRINT_BYTES))].append(sample_id)
    digests = {
        sample_id: " ".join(
            compute_file_digest(inputs.project_directory / path) for path in inputs.sources[sample_id].files
        )
        for sample_ids in samples_by_fingerprint.values()
        if len(sample_ids) > 1
        for sample_id in sample_ids
    }
    require_distinct_samples(digests)


def _list_alignment_paths(inputs: AssayInputs) -> list[Path]:
    sources = (source for source in inputs.sources.values() if source.kind == "bam")
    return [inputs.project_directory / path for source in sources for path in source.files]


def _check_calls(inputs: AssayInputs, fasta_path: Path, preview: ReferencePreview, scratch_path: Path) -> None:
    calls_formats = {
        inputs.project_directory / path: source.calls_format
        for source in inputs.sources.values()
        for path in source.files
        if source.kind == "calls" and (inputs.project_directory / path).is_file()
    }
    position_filter = None if preview.is_complete else preview.mask_covered_positions
    failed_paths = []
    for path, calls_format in calls_formats.items():
        _copy_first_lines(path, scratch_path, max(TOTAL_PREVIEW_BYTES // len(calls_formats), MIN_PREVIEW_BYTES))
        try:
            count_calls([scratch_path], preview.index, position_filter, calls_format)
        except InputError:
            failed_paths.append(path)
    if not failed_paths:
        return
    first_path, *other_paths = failed_paths
    complete_index = preview.index if preview.is_complete else reference.index_reference(fasta_path)
    try:
        count_calls([first_path], complete_index, None, calls_formats[first_path])
    except InputError as error:
        problems = list(error.problems)
        if other_paths:
            problems.append(f"The first rows of {format_items(other_paths)} fail too.")
        raise InputError(*problems) from None


def _copy_first_lines(source_path: Path, destination_path: Path, max_bytes: int) -> None:
    """Write the complete lines in the first `max_bytes` of `source_path`, decompressed, to `destination_path`."""
    with open_input(source_path) as stream:
        content = stream.read(max_bytes)
    if len(content) == max_bytes:
        content = content[: max(content.rfind(b"\n"), content.rfind(b"\r")) + 1]
    destination_path.write_bytes(content)
