"""Jobs that go from the store to each fit's most variable tiles. Each replaces the screen's job of the same name."""

from pathlib import Path

import numpy as np
import pandas as pd

from methprog.config.screen_job_types import MergeTilesJobConfig, TabulateTilesJobConfig, TileShardJobConfig
from methprog.io.files import read_json, write_arrays, write_json, write_table
from methprog.jobs.screen import PMC_COLUMNS, PMR_COLUMNS, build_funnel_rows, open_shard, read_cpg_index
from methprog.jobs.work_files import read_features
from methprog.methylation import regions
from methprog.methylation.tiles import find_variable_tiles, select_most_variable
from methprog.survival.pair_screen import is_above_threshold


def screen_shard(config: TileShardJobConfig, manifests: list[Path], plan: Path, hits: Path) -> None:
    """Write one shard's most variable tiles to `hits`, for each fit in `plan` that builds a model."""
    fit_plan, methylome, site_ranges = open_shard(config, config.tiles.contigs, manifests, plan)
    training_rows = [training_set.rows for training_set in fit_plan.build_training_sets()[: fit_plan.model_count]]
    tiles, tile_counts = find_variable_tiles(methylome, site_ranges, training_rows, config.tiles)
    write_arrays(hits, **tiles, **tile_counts)


def merge_hits(
    config: MergeTilesJobConfig,
    manifest: Path,
    plan: Path,
    hits: list[Path],
    candidates: Path,
    counts: Path,
    pmcs: Path,
) -> None:
    """Write each fit's most variable tiles over all shards to `candidates`. The table `pmcs` is empty."""
    shard_tables = []
    total_counts = {"n_tiles": 0, "n_present": 0}
    for path in hits:
        with np.load(path) as arrays:
            shard_tables.append(pd.DataFrame({name: arrays[name] for name in ("fit", "site", "n_sites", "variance")}))
            total_counts = {name: total + int(arrays[name]) for name, total in total_counts.items()}
    tiles = pd.concat(shard_tables)
    tiles_by_fit = [select_most_variable(fit_tiles, config.max_features) for _, fit_tiles in tiles.groupby("fit")]
    selected_tiles = pd.concat([tiles.head(0), *tiles_by_fit])  # the first gives the columns if there is no tile
    write_arrays(candidates, **selected_tiles.drop(columns="variance").assign(n_pmcs=0, direction=0).astype(np.int32))
    write_table(pmcs, pd.DataFrame(columns=PMC_COLUMNS))
    write_json(counts, total_counts)


def tabulate_screen(
    config: TabulateTilesJobConfig,
    manifest: Path,
    plan: Path,
    counts: Path,
    features: list[Path],
    pmrs: Path,
    summary: Path,
) -> None:
    """Write the full fit's tiles that exceed `min_c` to `pmrs`, and its funnel to `summary`."""
    step = config.tiles
    index = read_cpg_index(manifest)
    tile_counts = read_json(counts)
    tiles, _ = read_features(features, 0, with_levels=False)
    coordinates = regions.locate_spans(index, tiles["site"].to_numpy(), tiles["n_sites"].to_numpy())
    is_hit = is_above_threshold(tiles["c_index"].to_numpy(), step.min_c)
    write_table(pmrs, coordinates.assign(n_pmcs=np.nan, c_index=tiles["c_index"]).loc[is_hit, PMR_COLUMNS])
    tile_criterion = f"tiles of up to {step.cpgs} CpGs" if step.cpgs > 1 else "on a screened chromosome"
    funnel = build_funnel_rows(
        ("input", "CpGs in the reference or matrices", len(index)),
        ("tiles", tile_criterion, tile_counts["n_tiles"]),
        ("tiles", f"a level in {step.min_present:.0%} of samples", tile_counts["n_present"]),
        ("tiles", f"among the {step.max_features:,} most variable", len(tiles)),
    )
    write_json(summary, {"funnel": funnel})
