import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from support import seeds

from methprog.config.steps import TilesStep
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.screen import get_shard_sites
from methprog.methylation.tiles import build_tiles, find_variable_tiles, select_most_variable

TILES = TilesStep(cpgs=5, min_cpgs=2, max_distance=60, min_depth=4, min_present=0.7, max_features=25)


class InMemoryMethylome:
    """A methylome whose blocks end inside tiles."""

    def __init__(self, rng):
        self.index = CpgIndex.from_unsorted(
            [(name, rng.integers(2, 80, 150).cumsum()) for name in ("chr1", "chr2")], ""
        )
        self.counts = rng.poisson(1.0, (12, 2, 300)).astype(np.uint16)
        self.samples = range(12)

    def iter_blocks(self, sites, _):
        return ((start, self.counts[:, :, start : min(start + 37, sites.stop)]) for start in sites[::37])


@settings(max_examples=15)
@given(seeds)
def test_tile_variance_matches_numpy_for_any_shard_count(seed):
    methylome = InMemoryMethylome(np.random.default_rng(seed))
    training = [np.arange(12), np.arange(3, 12)]
    unsharded = find_variable_tiles(methylome, get_shard_sites(methylome.index, []), training, TILES)[0].query(
        "fit == 1"
    )
    shard_tiles = [
        find_variable_tiles(methylome, get_shard_sites(methylome.index, [], shard, 7), training, TILES)[0]
        for shard in range(7)
    ]
    assert (select_most_variable(pd.concat(shard_tiles).query("fit == 1"), 25).to_numpy() == unsharded.to_numpy()).all()
    assert len(unsharded) > 5
    for tile in unsharded.itertuples():
        sites = slice(tile.site, tile.site + tile.n_sites)
        methylated, unmethylated = methylome.counts[3:, :, sites].sum(axis=2).T
        has_level = methylated + unmethylated >= 4
        depth = (methylated + unmethylated)[has_level]
        level = methylated[has_level] / depth
        assert tile.variance == pytest.approx(level.var(ddof=1) - np.mean(level * (1 - level) / (depth - 1)), abs=1e-6)
        assert has_level.mean() >= 0.7
        assert (np.diff(methylome.index.positions[sites].astype(int)) < 60).all()


def test_run_of_cpgs_is_divided_into_equal_tiles():
    index = CpgIndex.from_unsorted([("chr1", np.array([*range(0, 70, 10), 500, 900, 910]))], "")
    assert np.array(build_tiles(index, range(10), TILES)).T.tolist() == [[0, 3], [3, 4], [8, 2]]


@pytest.mark.config_key("steps.tiles.cpgs", "steps.tiles.min_cpgs", "steps.tiles.max_distance")
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"cpgs": 7}, [[0, 7], [8, 2]]),
        ({"min_cpgs": 1}, [[0, 3], [3, 4], [7, 1], [8, 2]]),
        ({"max_distance": 401}, [[0, 3], [3, 4], [7, 3]]),
    ],
)
def test_tiles_setting_changes_tile_boundaries(changes, expected):
    index = CpgIndex.from_unsorted([("chr1", np.array([*range(0, 70, 10), 500, 900, 910]))], "")
    assert np.array(build_tiles(index, range(10), TILES.replace(**changes))).T.tolist() == expected


@pytest.mark.config_key("steps.tiles.min_depth", "steps.tiles.min_present", "steps.tiles.max_features")
def test_stricter_tiles_settings_retain_fewer_tiles():
    methylome = InMemoryMethylome(np.random.default_rng(1))

    def find_tiles(**changes):
        ranges = get_shard_sites(methylome.index, [])
        return find_variable_tiles(methylome, ranges, [np.arange(12)], TILES.replace(**changes))

    tiles, tile_counts = find_tiles()
    assert 0 < find_tiles(min_depth=7)[1]["n_present"] < tile_counts["n_present"]
    assert 0 < find_tiles(min_present=1)[1]["n_present"] < tile_counts["n_present"]
    assert set(find_tiles(max_features=3)[0]["site"]) == set(tiles.nlargest(3, "variance")["site"])
