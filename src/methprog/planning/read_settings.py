"""Builders of the settings of the jobs on FASTQ and BAM files."""

from typing import Any

from methprog.config.reads_job_types import (
    LanePartJobConfig,
    MethylDackelInputJobConfig,
    OrderByNameJobConfig,
    PrepareAlignmentsJobConfig,
    StoreReadsJobConfig,
    TrimReadsJobConfig,
)
from methprog.planning.plan import Plan


def build_trim_reads_config(plan: Plan, wildcards: Any) -> TrimReadsJobConfig:
    sample = plan.reads[wildcards]
    return TrimReadsJobConfig(counting=sample.counting, mate_count=sample.mate_count)


def build_lane_part_config(plan: Plan, wildcards: Any) -> LanePartJobConfig:
    sample = plan.reads[wildcards]
    return LanePartJobConfig(
        mate_count=sample.mate_count, part_index=int(wildcards.part), part_count=plan.reads.get_part_count(wildcards)
    )


def build_prepare_alignments_config(plan: Plan, wildcards: Any) -> PrepareAlignmentsJobConfig:
    sample = plan.reads[wildcards]
    deduplicate = sample.counting.deduplicate and not sample.uses_bismark
    return PrepareAlignmentsJobConfig(ignore=sample.counting.ignore, deduplicate=deduplicate)


def build_order_by_name_config(plan: Plan, wildcards: Any) -> OrderByNameJobConfig:
    return OrderByNameJobConfig(deduplicate=plan.reads[wildcards].counting.deduplicate)


def build_methyldackel_input_config(plan: Plan, wildcards: Any) -> MethylDackelInputJobConfig:
    return MethylDackelInputJobConfig(ignore=plan.reads[wildcards].counting.ignore)


def build_store_reads_config(plan: Plan, wildcards: Any) -> StoreReadsJobConfig:
    sample = plan.reads[wildcards]
    return StoreReadsJobConfig(
        sample=sample.name,
        counting=sample.counting,
        mate_count=sample.mate_count,
        source_record=str(sample.source_record),
    )
