"""The effect of the screen, merge and tiles settings, on a simulated cohort in which every C is known."""

import numpy as np
import pandas as pd
import pytest

from methprog.config.screen_job_types import (
    MeasureShardJobConfig,
    MergeTilesJobConfig,
    TabulateTilesJobConfig,
    TileShardJobConfig,
)
from methprog.config.steps import MergeStep, ScreenStep, TilesStep
from methprog.io.files import write_json
from methprog.jobs import screen as screen_jobs
from methprog.jobs import tiles as tile_jobs
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import import_counts
from methprog.methylation.levels import LevelRule
from methprog.methylation.methylome import Methylome
from methprog.methylation.regions import measure_candidates
from methprog.methylation.screen import get_shard_sites, screen_sites
from methprog.methylation.store import Store
from methprog.signature.resampling import plan_fits
from methprog.survival.outcome import Outcome
from methprog.survival.pair_screen import TrainingSet

SAMPLE_COUNT = 20
SAMPLES = [f"s{index:02}" for index in range(SAMPLE_COUNT)]
OUTCOME = Outcome(np.arange(SAMPLE_COUNT, 0, -1), np.ones(SAMPLE_COUNT))  # risk rises with the sample's index
FITS = [TrainingSet(np.arange(SAMPLE_COUNT), OUTCOME)]
INDEX = CpgIndex.from_positions({"chr1": np.arange(4) * 10, "chrX": np.array([0])})
SCREEN = ScreenStep(min_depth=5, min_present=0.8, min_c=0.6)
MERGE = MergeStep(max_distance=300, min_pmcs=1, min_span=0, min_c=0.6, min_depth=5)
TILES = TilesStep(cpgs=1, min_cpgs=1, max_distance=100, min_depth=5, min_present=0.8, max_features=10)


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """C is 1 at sites 0 and 4 (chrX), 0 at site 1 and 0.76 at site 2. Site 3 has a C of 1 in half of the samples."""
    ranks = np.arange(SAMPLE_COUNT)
    methylated = np.column_stack((ranks, 20 - ranks, 10 * (ranks >= 10), ranks, ranks))
    depths = np.tile([20, 20, 10, 20, 20], (SAMPLE_COUNT, 1))
    counts = np.stack((methylated, depths - methylated), axis=1)
    counts[::2, :, 3] = 0
    store = Store.from_index(tmp_path_factory.mktemp("store"), INDEX)
    array_names = [import_counts(store, sample_counts).name for sample_counts in counts]
    return {"store": str(store.directory), "units": dict(zip(SAMPLES, array_names, strict=True))}


@pytest.mark.config_key(
    "steps.screen.min_c",
    "steps.screen.min_depth",
    "steps.screen.min_present",
    "steps.screen.direction",
    "steps.screen.contigs",
)
@pytest.mark.parametrize(
    ("changes", "expected_sites"),
    [
        ({}, [0, 1, 2]),
        ({"min_c": 0.8}, [0, 1]),
        ({"min_depth": 11}, [0, 1]),
        ({"min_present": 0.5}, [0, 1, 2, 3]),
        ({"direction": "more_risk"}, [0, 2]),
        ({"direction": "less_risk"}, [1]),
        ({"contigs": ["X"]}, [4]),
    ],
)
def test_screen_setting_changes_hits(manifest, changes, expected_sites):
    step = SCREEN.replace(**changes)
    result = screen_sites(Methylome.from_manifest(manifest), get_shard_sites(INDEX, step.contigs), FITS, step)
    assert result.hits.site.tolist() == expected_sites


def measure_span(manifest, first_site, site_count, **changes):
    """Return the span's levels (samples, 1), or no column if it fails `min_c`."""
    step = MERGE.replace(**changes)
    candidates = pd.DataFrame({"site": [first_site], "n_sites": site_count, "fit": 0, "direction": 0})
    rule = LevelRule(step.min_depth, step.level)
    return measure_candidates(Methylome.from_manifest(manifest), candidates, FITS, 1, rule, step.min_c)[1]


@pytest.mark.config_key("steps.merge.min_c")
def test_region_must_exceed_min_c(manifest):
    assert measure_span(manifest, 2, 1, min_c=0.75).shape[1] == 1
    assert measure_span(manifest, 2, 1, min_c=0.77).shape[1] == 0


@pytest.mark.config_key("steps.merge.min_depth")
def test_region_level_is_missing_below_min_depth(manifest):
    assert not np.isnan(measure_span(manifest, 2, 2)).any()
    assert np.isnan(measure_span(manifest, 2, 2, min_depth=11)[:, 0]).tolist() == [True, False] * 10


@pytest.mark.config_key("steps.merge.level")
@pytest.mark.parametrize(("level", "expected"), [("pooled", 29 / 30), ("mean", (1 + 19 / 20) / 2)])
def test_region_level_is_pooled_or_mean(manifest, level, expected):
    assert measure_span(manifest, 2, 2, level=level)[-1, 0] == pytest.approx(expected)


def run_tile_jobs(directory, manifest, step):
    """Return the table of PMRs."""
    names = ("manifest.json", "plan.json", "hits.npz", "candidates.npz", "counts.json", "features.npz", "pmrs.tsv")
    manifest_path, plan, hits, candidates, counts, features, pmrs = (directory / name for name in names)
    write_json(manifest_path, manifest)
    samples = pd.DataFrame({"sample": SAMPLES, "patient": SAMPLES, "years": OUTCOME.time, "event": OUTCOME.event})
    plan_fits(samples, folds=0, centre_fits=0, permutations=0, seed=1).write_file(plan)
    shard = {"shard_index": 0, "shard_count": 1}
    tile_jobs.screen_shard(TileShardJobConfig(tiles=step, **shard), [manifest_path], plan, hits)
    merge_config = MergeTilesJobConfig(max_features=step.max_features)
    tile_jobs.merge_hits(merge_config, manifest_path, plan, [hits], candidates, counts, directory / "pmcs.tsv")
    measure_config = MeasureShardJobConfig(
        contigs=step.contigs, min_depth=step.min_depth, level="pooled", min_c=step.min_c, is_tiled=True, **shard
    )
    screen_jobs.measure_shard(measure_config, [manifest_path], plan, candidates, features)
    table_config = TabulateTilesJobConfig(tiles=step)
    tile_jobs.tabulate_screen(table_config, manifest_path, plan, counts, [features], pmrs, directory / "summary.json")
    return pd.read_csv(pmrs, sep="\t")


@pytest.mark.config_key("steps.tiles.min_c", "steps.tiles.contigs")
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [["chr1", 0], ["chr1", 10], ["chr1", 20]]),
        ({"min_c": 0.8}, [["chr1", 0], ["chr1", 10]]),
        ({"contigs": ["X"]}, [["chrX", 0]]),
    ],
)
def test_tiles_setting_changes_reported_regions(tmp_path, manifest, changes, expected):
    pmrs = run_tile_jobs(tmp_path, manifest, TILES.replace(**changes))
    assert pmrs[["chrom", "start"]].to_numpy().tolist() == expected
