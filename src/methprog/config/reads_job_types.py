"""The settings of the jobs on FASTQ and BAM files.

Unlike `JobConfig`, these classes have no `version`: an upgrade must not repeat an alignment.
"""

from methprog.config.assay_types import CountingConfig, IgnoredBasesConfig
from methprog.config.base import ConfigSection


class TrimReadsJobConfig(ConfigSection):
    counting: CountingConfig
    mate_count: int


class LanePartJobConfig(ConfigSection):
    """Identifies a part's reads, so that a part is split and aligned again if `part_count` changes."""

    mate_count: int
    part_index: int
    part_count: int


class PrepareAlignmentsJobConfig(ConfigSection):
    ignore: IgnoredBasesConfig
    deduplicate: bool


class OrderByNameJobConfig(ConfigSection):
    deduplicate: bool


class MethylDackelInputJobConfig(ConfigSection):
    ignore: IgnoredBasesConfig


class StoreReadsJobConfig(ConfigSection):
    sample: str
    counting: CountingConfig
    mate_count: int
    source_record: str  # the path of `ReadSample.source_record`
