"""The settings of the jobs that screen the genome, and of those that confirm the screen's hits."""

from methprog.config.job_types import JobConfig
from methprog.config.steps import Contigs, MergeStep, ScreenStep, TilesStep


class ShardJobConfig(JobConfig):
    shard_index: int
    shard_count: int


class ScreenShardJobConfig(ShardJobConfig):
    screen: ScreenStep


class TileShardJobConfig(ShardJobConfig):
    tiles: TilesStep


class MergeHitsJobConfig(JobConfig):
    merge: MergeStep | None = None  # None if features are single CpGs
    contigs: Contigs
    interval_engine: str


class MergeTilesJobConfig(JobConfig):
    max_features: int


class MeasureShardJobConfig(ShardJobConfig):
    contigs: Contigs
    min_depth: int
    level: str
    min_c: float
    is_tiled: bool  # a tile is retained whatever its C, and `min_c` only defines the hits that are reported


class TabulateScreenJobConfig(JobConfig):
    screen: ScreenStep
    merge: MergeStep | None = None


class TabulateTilesJobConfig(JobConfig):
    tiles: TilesStep


class MatchHitsJobConfig(JobConfig):
    merge: MergeStep | None = None


class CountConfirmedJobConfig(JobConfig):
    has_regions: bool


class MethylationComponentsJobConfig(JobConfig):
    contigs: Contigs
    min_depth: int
    min_present: float
