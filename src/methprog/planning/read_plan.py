"""The jobs of samples that are given as FASTQ or BAM.

A sample's work directory is named by a digest of its files and settings, so a change to either creates new jobs.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from methprog import __version__
from methprog.cohort.samples import SampleSource
from methprog.config.assay_types import CountingConfig
from methprog.io.files import compute_digest, read_json
from methprog.project.inputs import Project, get_file_fingerprint, resolve_reads_config
from methprog.reads import tools
from methprog.reads.alignments import is_paired
from methprog.reads.kits import load_configured_kit
from methprog.reads.mates import has_mate_specific_masking

SOURCE_RECORD_DIRECTORY = "sources"
EXTRACTOR_OUTPUTS = {"builtin": [], "methyldackel": ["calls_CpG.bedGraph"], "bismark": ["calls.bismark.cov.gz"]}


@dataclass(frozen=True)
class ReadSample:
    name: str
    source: SampleSource
    counting: CountingConfig
    directory: Path
    source_record: Path  # in the store: names the sample array that these files and settings gave
    part_counts: list[int]  # by lane

    @property
    def import_record(self) -> Path:
        return self.directory / "receipt.json"

    @property
    def mate_count(self) -> int:
        return len(self.source.lanes[0])

    @property
    def uses_bismark(self) -> bool:
        return self.source.kind == "fastq" and self.counting.aligner == "bismark"

    @property
    def is_deduplicated_by_bismark(self) -> bool:
        return self.uses_bismark and self.counting.deduplicate

    def find_stored_array(self) -> str | None:
        """Return the sample array that another project or results directory has stored for this sample, if any."""
        return None if self.import_record.exists() else self.find_recorded_array()

    def find_recorded_array(self) -> str | None:
        """Return the sample array that `source_record` names, if both exist."""
        if not self.source_record.exists():
            return None
        path = self.source_record.parents[1] / read_json(self.source_record)["unit"]
        return str(path) if path.exists() else None


def get_counting_revision(source: SampleSource, counting: CountingConfig) -> list[str]:
    """Return the part of a sample's key that prevents the reuse of counts from an earlier, faulty route.

    It is empty for the other routes, whose samples must not be aligned again.
    """
    kit = load_configured_kit(counting)
    revisions = {"methyldackel_input": counting.extractor == "methyldackel"}
    if source.kind == "bam":  # its header is not read, since every cluster job builds this plan
        depends_on_mate = has_mate_specific_masking(counting.ignore) or counting.extractor == "bismark"
        revisions["mate_flags"] = depends_on_mate or kit.strands != "directional"
    else:
        mate_count = len(source.lanes[0])
        revisions["mate_flags"] = mate_count == 2 and kit.strands != "directional"
        ignored_end_bases = (counting.ignore.read1_end, counting.ignore.read2_end)
        unclipped_mates = kit.find_unclipped_complementary_mates(mate_count)
        revisions["last_cycle"] = any(ignored_end_bases[mate] == 0 for mate in unclipped_mates)
    return [name for name, applies in revisions.items() if applies]


class ReadPlan:
    """The inputs and options of the rules on reads. The wildcard `sample` is the name of a sample's directory."""

    def __init__(self, project: Project, work_directory: Path) -> None:
        self.config = project.settings
        self.work_directory = work_directory
        self.by_name = {
            name: self._plan_sample(name, source) for name, source in project.sources.items() if source.is_reads
        }
        self._by_directory_name = {sample.directory.name: sample for sample in self.by_name.values()}

    def _plan_sample(self, name: str, source: SampleSource) -> ReadSample:
        counting = resolve_reads_config(self.config.reads, source.kit).counting
        counting_json = counting.to_dict()
        revision = get_counting_revision(source, counting)
        paths = [*source.files, *(path for path in (self.config.reference, self.config.mask) if path is not None)]
        files = [(path, get_file_fingerprint(path)) for path in paths]
        resolved_files = [(str(Path(path).resolve()), fingerprint) for path, fingerprint in files]
        source_key = compute_digest([counting_json, resolved_files, *revision])
        # The paths are not resolved here, so that a project that is moved is not aligned again.
        directory_key = compute_digest([name, counting_json, files, *revision])[:10]
        part_bytes = self.config.reads.split_gb * 1e9
        return ReadSample(
            name=name,
            source=source,
            counting=counting,
            directory=self.work_directory / "reads" / f"{re.sub('[^A-Za-z0-9_]', '_', name)[:40]}-{directory_key}",
            source_record=Path(self.config.store, SOURCE_RECORD_DIRECTORY, f"{source_key}.json"),
            part_counts=[max(math.ceil(_sum_file_bytes(lane) / part_bytes), 1) for lane in source.lanes],
        )

    def __bool__(self) -> bool:
        return bool(self.by_name)

    def __getitem__(self, wildcards: Any) -> ReadSample:
        return self._by_directory_name[wildcards.sample]

    def remove_outdated_import_records(self) -> None:
        """Remove the import records that another version wrote, so that their samples are imported from the store.

        Otherwise Snakemake would align a sample again whenever an upgrade changes the text of a rule.
        """
        for sample in self.by_name.values():
            record = sample.import_record
            if record.exists() and read_json(record).get("version") != __version__ and sample.find_recorded_array():
                record.unlink()

    def estimate_input_mb(self, wildcards: Any) -> float:
        """Return the size in MB of the sample, lane or part of a lane that `wildcards` identify."""
        sample = self[wildcards]
        lane = wildcards.get("lane")
        input_mb = _sum_file_bytes(sample.source.files if lane is None else self.list_lane_files(wildcards)) / 1e6
        return input_mb / sample.part_counts[int(lane)] if wildcards.get("part") else input_mb

    def list_lane_files(self, wildcards: Any) -> list[str]:
        return list(self[wildcards].source.lanes[int(wildcards.lane)])

    def get_trimmed_directory(self, wildcards: Any) -> Path:
        return self[wildcards].directory / f"lane{wildcards.lane}-trimmed"

    def get_aligner_input(self, wildcards: Any) -> Path:
        """Return the directory of a part's reads, or that of the trimmed lane if the lane is not split."""
        sample = self[wildcards]
        if self.get_part_count(wildcards) > 1:
            return sample.directory / f"lane{wildcards.lane}-part{wildcards.part}"
        return self.get_trimmed_directory(wildcards)

    def list_aligned_parts(self, wildcards: Any) -> list[Path]:
        sample = self[wildcards]
        return [
            sample.directory / f"lane{lane}-part{part}.{sample.counting.aligner}.bam"
            for lane, part_count in enumerate(sample.part_counts)
            for part in range(part_count)
        ]

    def list_alignments(self, wildcards: Any) -> list[Path] | list[str]:
        sample = self[wildcards]
        if sample.source.kind == "bam":
            return sample.source.files
        if sample.is_deduplicated_by_bismark:
            return [sample.directory / "deduplicated.bam"]
        return self.list_aligned_parts(wildcards)

    def list_trimming_reports(self, wildcards: Any) -> list[Path]:
        sample = self[wildcards]
        if sample.source.kind != "fastq":
            return []
        return [sample.directory / f"lane{lane}-trimming.json" for lane in range(len(sample.part_counts))]

    def list_deduplication_reports(self, wildcards: Any) -> list[Path]:
        sample = self[wildcards]
        return [sample.directory / "deduplication_report.txt"] if sample.is_deduplicated_by_bismark else []

    def list_extractor_calls(self, wildcards: Any) -> list[Path]:
        return [self[wildcards].directory / name for name in EXTRACTOR_OUTPUTS[self.config.reads.extractor]]

    def list_mbias_tables(self, wildcards: Any) -> list[Path]:
        return [self[wildcards].directory / "mbias.tsv"] if self.config.reads.extractor == "methyldackel" else []

    def get_part_count(self, wildcards: Any) -> int:
        return self[wildcards].part_counts[int(wildcards.lane)]

    def build_bismark_read_arguments(self, wildcards: Any) -> list[str]:
        first_mate, second_mate = (str(self.get_aligner_input(wildcards) / f"{mate}.fq.gz") for mate in (1, 2))
        return ["-1", first_mate, "-2", second_mate] if self[wildcards].mate_count == 2 else [first_mate]

    def build_bismark_align_options(self, wildcards: Any, threads: int) -> list[str]:
        sample = self[wildcards]
        return [
            *tools.build_bismark_align_options(sample.counting.kit, paired=sample.mate_count == 2),
            *tools.build_bismark_thread_options(sample.counting.kit, threads),
        ]

    def build_bismark_deduplicate_options(self, wildcards: Any) -> list[str]:
        options = ["--paired" if self[wildcards].mate_count == 2 else "--single"]
        if len(self.list_aligned_parts(wildcards)) > 1:
            options.append("--multiple")
        return options

    def build_bismark_extract_options(self, wildcards: Any) -> list[str]:
        sample = self[wildcards]
        paired = is_paired(Path(sample.source.files[0])) if sample.source.kind == "bam" else sample.mate_count == 2
        return tools.build_bismark_extract_options(sample.counting, paired=paired)

    def build_methyldackel_filters(self, wildcards: Any) -> list[str]:
        return tools.build_methyldackel_filters(self[wildcards].counting)

    def build_methyldackel_extract_options(self, wildcards: Any) -> list[str]:
        return tools.build_methyldackel_extract_options(self[wildcards].counting)


def _sum_file_bytes(paths: Iterable[str]) -> int:
    return sum(get_file_fingerprint(path)[0] for path in paths)
