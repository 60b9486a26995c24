import numpy as np
import pytest
from hypothesis import given
from pytest import approx
from support import draw_tied_outcome, seeds

from methprog.config.steps import ScreenStep
from methprog.errors import InputError
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import import_counts
from methprog.methylation.levels import compute_site_levels
from methprog.methylation.methylome import Methylome
from methprog.methylation.screen import compute_level_keys, get_shard_sites, screen_sites
from methprog.methylation.store import Store
from methprog.survival.concordance import concordance
from methprog.survival.pair_screen import TrainingSet, rank_keys

SCREEN = ScreenStep(min_depth=5, min_present=0.8, min_c=0.6)


def test_keys_order_and_tie_every_fraction_up_to_depth_255():
    depth, methylated = np.tril_indices(256)
    counts = np.stack((methylated, depth - methylated), axis=1)[1:, :, None].astype(np.uint16)
    keys = compute_level_keys(counts, 1)[:, 0]
    levels = compute_site_levels(counts, 1)[:, 0]
    assert (np.unique(keys, return_inverse=True)[1] == np.unique(levels, return_inverse=True)[1]).all()


@given(seeds)
def test_keys_are_exact_at_any_depth(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 10 ** rng.integers(1, 10, 20), (30, 2, 20)).astype(np.uint32)
    counts[0] = counts[1] * 2
    keys = compute_level_keys(counts, 5).astype(float)
    keys[keys == -32768] = np.nan
    assert (rank_keys(keys) == rank_keys(compute_site_levels(counts, 5))).all()


def test_screen_applies_depth_presence_and_c_index_thresholds(tmp_path):
    rng = np.random.default_rng(1)
    index = CpgIndex.from_positions({"chr1": np.arange(300) * 2, "chrX": np.arange(50) * 2})
    counts = rng.poisson(3.3, (40, 2, 350))
    outcome = draw_tied_outcome(rng, 40)
    store = Store.from_index(tmp_path, index)
    methylome = Methylome(index, {str(row): import_counts(store, values) for row, values in enumerate(counts)})

    hits, screened_counts, _ = screen_sites(
        methylome, get_shard_sites(index, []), [TrainingSet(np.arange(40), outcome)], SCREEN
    )
    levels = compute_site_levels(counts[:, :, :300], 5)
    c_index = np.array([concordance(values, outcome).value for values in levels.T])
    is_usable = np.isfinite(levels).sum(axis=0) >= 32
    assert 50 < screened_counts[0] == is_usable.sum() < 300
    assert hits.site.tolist() == np.flatnonzero(is_usable & (abs(c_index - 0.5) > 0.1 + 1e-9)).tolist()
    assert hits.c_index == approx(c_index[hits.site])


@pytest.mark.parametrize("shard_count", [1, 3, 50])
def test_shards_partition_numbered_chromosomes(shard_count):
    index = CpgIndex.from_positions(
        {name: np.arange(7) * 2 for name in ("chrX", "chr10", "chr2", "chr2_random", "lambda", "MT")}
    )
    assert [
        site
        for shard in range(shard_count)
        for site_range in get_shard_sites(index, [], shard, shard_count)
        for site in site_range
    ] == [*range(14)]
    with pytest.raises(InputError, match="no CpGs on 7"):
        get_shard_sites(index, [7])
