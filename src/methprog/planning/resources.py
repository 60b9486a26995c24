"""Threads, memory and run time of each rule, from the size of its input. Each retry doubles memory and run time.

The coefficients are measured peaks plus a margin; docs/performance.md has the measurements.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from methprog.planning.plan import Plan
from methprog.reads.kits import estimate_index_bytes

BASE_MB = 600
BASE_MINUTES = 10
GTF_MB = 500  # to read GENCODE's
CPGS_PER_BASE = 0.015  # more than in any mammal
MB_PER_THREAD = 100  # of reads; a smaller job does not gain from more threads


class JobSize(NamedTuple):
    sample_count: int
    fit_count: int
    genome_mb: float
    million_cpgs: float
    shard_million_cpgs: float
    input_mb: float  # of the calls, matrices, FASTQ or BAM that this job reads


class Cost(NamedTuple):
    """What a job needs in addition to BASE_MB and BASE_MINUTES."""

    memory_mb: float = 0
    minutes: float = 0
    max_threads: int = 1


def _count_million_pairs(size: JobSize) -> float:
    return size.sample_count**2 * size.fit_count / 1e6


COST_MODELS: dict[str, Callable[[JobSize], Cost]] = {
    "index_reference": lambda size: Cost(16 * size.million_cpgs, size.genome_mb / 500),
    "import_calls": lambda size: Cost(25 * size.million_cpgs, size.input_mb / 200),
    "import_matrices": lambda size: Cost(GTF_MB + 8 * size.input_mb, size.input_mb / 100),
    "screen_shard": lambda size: Cost(
        0.6 * size.sample_count + _count_million_pairs(size) + 200 * size.shard_million_cpgs,
        size.shard_million_cpgs * (0.3 + _count_million_pairs(size) / 10),
    ),
    "merge_hits": lambda size: Cost(20 * size.million_cpgs, size.million_cpgs * size.fit_count / 500),
    "measure_shard": lambda size: Cost(
        size.sample_count + _count_million_pairs(size) + 200 * size.shard_million_cpgs,
        size.shard_million_cpgs * (0.3 + _count_million_pairs(size) / 10),
    ),
    "select_features": lambda size: Cost(
        (1.2 + 0.12 * size.million_cpgs) * size.sample_count + 16 * size.input_mb,
        size.sample_count**1.5 * (1 + size.million_cpgs) / 20_000,
    ),
    "all_samples": lambda size: Cost(
        1.5 * size.sample_count + 10 * size.million_cpgs + 10 * size.input_mb, size.sample_count / 100
    ),
    "compare_shard": lambda size: Cost(
        size.sample_count + 100 * size.shard_million_cpgs, size.shard_million_cpgs * size.sample_count / 500
    ),
    "explain": lambda size: Cost(
        2000 + size.sample_count + 60 * size.million_cpgs + 10 * size.input_mb, 30 + size.sample_count / 20
    ),
    "export_chromosome": lambda size: Cost(size.sample_count, size.million_cpgs * size.sample_count / 1000),
    "prepare_genome": lambda size: Cost(0, size.genome_mb / 300),
    "index_builtin": lambda size: Cost(estimate_index_bytes(size.genome_mb * 1e6) / 1e6, size.genome_mb / 15, 8),
    "trim_reads": lambda size: Cost(500, size.input_mb / 200, 4),
    "align_builtin": lambda size: Cost(8 * size.genome_mb + min(10 * size.input_mb, 7000), size.input_mb / 15, 8),
    "sort": lambda size: Cost(min(10 * size.input_mb, 4000), size.input_mb / 100, 4),
    "store_reads": lambda size: Cost(40 * size.million_cpgs, size.input_mb / 1000, 4),
    "bismark_prepare_genome": lambda size: Cost(5 * size.genome_mb, size.genome_mb / 6, 2),
    "bismark_align": lambda size: Cost(500 + 6 * size.genome_mb, size.input_mb / 3, 8),
    "bismark_deduplicate": lambda size: Cost(size.input_mb, size.input_mb / 100),
    "bismark_extract": lambda size: Cost(min(10 * size.input_mb, 4000), size.input_mb / 20),
    "prepare_methyldackel_input": lambda size: Cost(0, size.input_mb / 100, 4),
    "methyldackel": lambda size: Cost(500, size.input_mb / 300, 4),
}


class ResourceEstimator:
    """Each public method takes a key of COST_MODELS, and returns a function for a rule's `threads` or `resources`."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def estimate_threads(self, cost_name: str) -> Callable[..., int]:
        def get_thread_count(wildcards: Any) -> int:
            size = self._measure_job(wildcards)
            useful_threads = max(math.ceil((size.input_mb or size.genome_mb) / MB_PER_THREAD), 1)
            return min(COST_MODELS[cost_name](size).max_threads, useful_threads)

        return get_thread_count

    def estimate_memory(self, cost_name: str) -> Callable[..., int]:
        def get_memory_mb(wildcards: Any, attempt: int) -> int:
            cost = COST_MODELS[cost_name](self._measure_job(wildcards))
            return math.ceil(BASE_MB + cost.memory_mb) * 2 ** (attempt - 1)

        return get_memory_mb

    def estimate_runtime(self, cost_name: str) -> Callable[..., int]:
        def get_minutes(wildcards: Any, attempt: int) -> int:
            cost = COST_MODELS[cost_name](self._measure_job(wildcards))
            return math.ceil(BASE_MINUTES + cost.minutes) * 2 ** (attempt - 1)

        return get_minutes

    def _measure_job(self, wildcards: Any) -> JobSize:
        plan = self.plan
        is_training_job = wildcards.get("fit") or wildcards.get("screen") == "screen"
        if wildcards.get("screen") == "splits":
            fit_count = 2 * (1 + plan.config.resampling.splits)
        else:
            fit_count = len(plan.fit_names) + plan.config.resampling.permutations
        million_cpgs = CPGS_PER_BASE * plan.genome_mb or 1  # an array has under a million
        is_reads_job = wildcards.get("sample")
        return JobSize(
            sample_count=len(plan.training_samples if is_training_job else plan.project.sources),
            fit_count=fit_count,
            genome_mb=plan.genome_mb,
            million_cpgs=million_cpgs,
            shard_million_cpgs=million_cpgs / len(plan.shards),
            input_mb=plan.reads.estimate_input_mb(wildcards) if is_reads_job else plan.estimate_import_mb(wildcards),
        )
