"""Trimming FASTQ files with cutadapt, and reading them in chunks."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import dnaio
from isal import igzip

from methprog.errors import InputError, format_items
from methprog.io.files import open_input, read_json
from methprog.reads.kits import ILLUMINA_ADAPTER, Kit

MIN_QUALITY = 20
MIN_LENGTH = 20
CHUNK_BYTES = 2**20


def trim_fastq(reads: Sequence[Path], trimmed: Sequence[Path], kit: Kit, threads: int = 1) -> dict[str, int]:
    """Write `reads` to `trimmed` without low-quality tails, adapters and the biased ends of `kit`.

    Both hold one path per mate. Returns the counts of reads (or pairs) and of bases.
    """
    adapter_options = _build_adapter_options(kit, len(reads))
    clip_options = _build_clip_options(kit, len(reads))
    inputs = [path.absolute() for path in reads]
    output_options = ["-m", MIN_LENGTH, "-Z", "-o", trimmed[0]]
    pipe_options = []
    if len(reads) == 2:
        output_options += ["-p", trimmed[1]]
        pipe_options.append("--interleaved")
    # cutadapt cuts fixed lengths before it searches for adapters, so clipping after them takes a second pass.
    if clip_options:
        passes = [[*adapter_options, *pipe_options, *inputs], [*clip_options, *pipe_options, *output_options, "-"]]
    else:
        passes = [[*adapter_options, *output_options, *inputs]]
    reports = _run_cutadapt(passes, threads, reads)
    first, last = reports[0], reports[-1]
    return {
        "reads": first["read_counts"]["input"],
        "with_adapter": first["read_counts"]["read1_with_adapter"] or 0,
        "kept": last["read_counts"]["output"],
        "bases": first["basepair_counts"]["input"],
        "poor_bases": first["basepair_counts"]["quality_trimmed"] or 0,
    }


def _build_adapter_options(kit: Kit, mate_count: int) -> list[object]:
    filled_in_bases = "N" * kit.filled_in
    # Even one base of adapter is removed, because it could be counted as a call.
    options: list[object] = ["-q", MIN_QUALITY, "-O", 1 + kit.filled_in, "-a", filled_in_bases + ILLUMINA_ADAPTER]
    if mate_count == 2:
        options += ["-A", filled_in_bases + ILLUMINA_ADAPTER]
    # That removes a final A, which is an unmethylated call in these mates. A final G, the methylated call, must be
    # removed too, or levels would be biased upwards.
    for mate in kit.find_unclipped_complementary_mates(mate_count):
        options += [("-a", "-A")[mate], filled_in_bases + "G$"]
    return options


def _build_clip_options(kit: Kit, mate_count: int) -> list[str]:
    cuts = zip(("-u", "-u", "-U", "-U"), (1, -1, 1, -1), kit.clip[: 2 * mate_count], strict=False)
    return [f"{flag}{sign * base_count}" for flag, sign, base_count in cuts if base_count]


def _run_cutadapt(passes: list[list], threads: int, reads: Sequence[Path]) -> list[dict]:
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile("w+") as stderr_file:
        reports = [Path(directory, f"{pass_index}.json") for pass_index in range(len(passes))]
        processes: list[subprocess.Popen] = []
        for options, report in zip(passes, reports, strict=True):
            command = [sys.executable, "-m", "cutadapt", "--quiet", "--json", report, "-j", threads, *options]
            source = processes[-1].stdout if processes else None
            processes.append(
                subprocess.Popen(list(map(str, command)), stdin=source, stdout=subprocess.PIPE, stderr=stderr_file)
            )
            if source:
                source.close()
        processes[-1].communicate()
        exit_codes = [process.wait() for process in processes]
        if any(exit_codes):
            stderr_file.seek(0)
            lines = stderr_file.read().splitlines() or ["the process was killed"]
            cause = next((line for line in lines if "error" in line.lower()), lines[-1])
            raise InputError(f"{format_items(reads)}: trimming failed ({cause:.300}). Is a file truncated or unpaired?")
        return list(map(read_json, reports))


def iter_chunks(reads: Sequence[Path]) -> Iterator[tuple[bytes, ...]]:
    """Yield chunks of complete records from `reads`, with the same records from each file of a pair."""
    with ExitStack() as stack:
        streams: list = [stack.enter_context(open_input(path)) for path in reads]
        if len(streams) == 2:
            yield from (
                tuple(map(bytes, pair)) for pair in dnaio.read_paired_chunks(streams[0], streams[1], CHUNK_BYTES)
            )
        else:
            yield from ((bytes(chunk),) for chunk in dnaio.read_chunks(streams[0], CHUNK_BYTES))


def write_part(reads: Sequence[Path], parts: Sequence[Path], part: int, part_count: int) -> None:
    """Write every `part_count`-th chunk of `reads`, starting at chunk `part`, to `parts` (one path per mate)."""
    with ExitStack() as stack:
        outputs = [stack.enter_context(igzip.open(path, "wb", 1)) for path in parts]
        for chunk in islice(iter_chunks(reads), part, None, part_count):
            for output, records in zip(outputs, chunk, strict=True):
                output.write(records)
