"""Jobs that go from the store to each fit's table of features."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from methprog.config.job_types import PlanFitsJobConfig
from methprog.config.screen_job_types import (
    MeasureShardJobConfig,
    MergeHitsJobConfig,
    ScreenShardJobConfig,
    ShardJobConfig,
    TabulateScreenJobConfig,
)
from methprog.config.steps import Contigs
from methprog.errors import InputError
from methprog.intervals.merge import MERGERS
from methprog.io.files import read_json, write_arrays, write_json, write_table
from methprog.jobs.work_files import read_array, read_features, read_hits, read_manifests, select_passing_outcomes
from methprog.methylation import regions
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import LevelRule
from methprog.methylation.methylome import Methylome
from methprog.methylation.permutation_hits import keep_strongest_hits, select_strongest_indices
from methprog.methylation.qc import get_passing_samples, require_distinct_samples
from methprog.methylation.screen import C_BINS, get_shard_sites, screen_sites
from methprog.methylation.store import Store
from methprog.signature import resampling
from methprog.signature.resampling import FitPlan
from methprog.survival.pair_screen import PairScreen, is_above_threshold, rank_keys

PLOT_WIDTH = 1000  # the resolution of the genome-wide plot, in cells
PLOT_HEIGHT = 300
PMC_COLUMNS = ["chrom", "start", "end", "c_index"]
PMR_COLUMNS = ["chrom", "start", "end", "n_pmcs", "c_index"]


def plan_fits(config: PlanFitsJobConfig, manifest: Path, plan: Path) -> None:
    """Write the `plan` of the full fit, folds and permutations, over the training samples that pass QC."""
    manifest_content = read_json(manifest)
    if not (passing_samples := get_passing_samples([manifest_content])):
        raise InputError("Every discovery sample fails QC. Relax the thresholds under `qc` in the config.")
    require_distinct_samples({sample: manifest_content["units"][sample] for sample in sorted(passing_samples)})
    fit_plan = resampling.plan_fits(
        select_passing_outcomes(config.samples, passing_samples),
        folds=config.fold_count,
        centre_fits=config.centre_fit_count,
        permutations=config.permutation_count,
        seed=config.seed,
        min_follow_up_months=config.min_follow_up_months,
    )
    fit_plan.write_file(plan)


def screen_shard(config: ScreenShardJobConfig, manifests: list[Path], plan: Path, hits: Path) -> None:
    """Screen one shard's CpGs for every fit in `plan`, and write the PMCs to `hits`."""
    fit_plan, methylome, site_ranges = open_shard(config, config.screen.contigs, manifests, plan)
    pmcs, screened_counts, histogram = screen_sites(
        methylome, site_ranges, fit_plan.build_training_sets(), config.screen
    )
    order = np.argsort(pmcs.fit, kind="stable")
    rows_by_fit = np.split(order, np.searchsorted(pmcs.fit[order], np.arange(1, len(fit_plan.fits))))
    # C is stored for the first fit, and for each other's strongest hits. The sign of a site gives the direction.
    signed_sites = np.where(pmcs.c_index > 0.5, 1, -1).astype(np.int32) * (pmcs.site.astype(np.int32) + 1)
    strongest_rows = np.concatenate([rows[select_strongest_indices(pmcs.c_index[rows])] for rows in rows_by_fit])
    write_arrays(
        hits,
        c_index=pmcs.c_index[rows_by_fit[0]],
        n_screened=screened_counts,
        histogram=histogram,
        **{f"sites_{fit_index}": signed_sites[rows] for fit_index, rows in enumerate(rows_by_fit)},
        strongest_fit=pmcs.fit[strongest_rows],
        strongest_site=pmcs.site[strongest_rows],
        strongest_c_index=pmcs.c_index[strongest_rows],
    )


def merge_hits(
    config: MergeHitsJobConfig, manifest: Path, plan: Path, hits: list[Path], candidates: Path, counts: Path, pmcs: Path
) -> None:
    """Turn the `hits` of all shards into each fit's `candidates`, and write the full fit's `pmcs` and the `counts`."""
    index = read_cpg_index(manifest)
    fit_plan = FitPlan.from_file(plan)
    candidate_tables = []
    pmc_counts = []
    with ExitStack() as stack:
        shards = [stack.enter_context(np.load(path)) for path in hits]
        for fit_index in range(len(fit_plan.fits)):
            sites, increases_risk = read_hits(shards, fit_index)
            pmc_counts.append(len(sites))
            if fit_index == 0:
                c_index = np.concatenate([shard["c_index"] for shard in shards])
                pmc_table = regions.locate_spans(index, sites).assign(c_index=c_index)
            if config.merge:
                table = regions.join_hits(index, sites, increases_risk, config.merge, MERGERS[config.interval_engine])
                candidate_tables.append(table.assign(fit=fit_index))
            elif fit_index < fit_plan.model_count:
                table = regions.build_single_cpg_candidates(sites, increases_risk)
                candidate_tables.append(table.assign(fit=fit_index))
        if not config.merge:
            candidate_tables.append(_list_permutation_cpgs(shards, fit_plan.model_count))
        screened_counts = sum(shard["n_screened"] for shard in shards)
        histogram = sum(shard["histogram"] for shard in shards)
    write_table(pmcs, pmc_table)
    write_arrays(candidates, **pd.concat(candidate_tables).astype(np.int32))
    contig_sites = get_shard_sites(index, config.contigs)
    last_cpgs = regions.locate_spans(index, np.array([sites[-1] for sites in contig_sites]))
    write_json(
        counts,
        {
            "n_indexed": len(index),
            "n_eligible": sum(map(len, contig_sites)),
            "n_screened": screened_counts,
            "n_pmcs": pmc_counts,
            "n_candidates": [len(table) for table in candidate_tables],
            "histogram": {"c_index": (C_BINS[1:] + C_BINS[:-1]) / 2, "cpgs": histogram},
            "points": _subsample_plot_points(pmc_table, sum(last_cpgs["end"])).to_dict("list"),
            "chromosomes": last_cpgs[["chrom", "end"]].to_dict("list"),
        },
    )


def _list_permutation_cpgs(shards: list[Any], model_count: int) -> pd.DataFrame:
    """Return each permutation's strongest PMCs as candidates. Measuring all of them would repeat the screen."""
    fit, site, c_index = (
        np.concatenate([shard[name] for shard in shards])
        for name in ("strongest_fit", "strongest_site", "strongest_c_index")
    )
    hits = pd.DataFrame({"permutation": fit, "site": site, "n_sites": 1, "c_index": c_index})
    hits = keep_strongest_hits(hits[fit >= model_count])
    candidates = regions.build_single_cpg_candidates(hits["site"].to_numpy(), hits["c_index"].to_numpy() > 0.5)
    return candidates.assign(fit=hits["permutation"])


def _subsample_plot_points(pmcs: pd.DataFrame, genome_length: int) -> pd.DataFrame:
    """Return one PMC for each cell of the genome-wide plot."""
    cells = pmcs.assign(start=pmcs["start"] * PLOT_WIDTH // genome_length, c_index=pmcs["c_index"] * PLOT_HEIGHT // 1)
    return pmcs.loc[~cells.duplicated(["chrom", "start", "c_index"]), ["chrom", "start", "c_index"]]


def measure_shard(
    config: MeasureShardJobConfig, manifests: list[Path], plan: Path, candidates: Path, features: Path
) -> None:
    """Write the levels and C of the `candidates` that start in one shard, even if they end in the next."""
    fit_plan, methylome, site_ranges = open_shard(config, config.contigs, manifests, plan)
    feature_table, levels = regions.measure_candidates(
        methylome,
        _read_shard_candidates(candidates, site_ranges),
        fit_plan.build_training_sets(),
        fit_plan.model_count,
        LevelRule(config.min_depth, config.level),
        None if config.is_tiled else config.min_c,
    )
    permutation_fits = [fit_index for fit_index, fit in enumerate(fit_plan.fits) if fit.kind == "permutation"]
    outcome_fits = pd.Index([0, *permutation_fits])
    if config.is_tiled:
        hits = _screen_tiles(feature_table[feature_table["fit"] == 0], levels, fit_plan, outcome_fits, config.min_c)
    else:
        outcome_indices = outcome_fits.get_indexer(feature_table["fit"])
        hits = feature_table.assign(permutation=outcome_indices).query("permutation >= 0")
    write_arrays(
        features,
        levels=levels,
        n_features=np.bincount(feature_table["fit"], minlength=len(fit_plan.fits)),
        permutation_count=len(permutation_fits),
        **feature_table[~feature_table["fit"].isin(permutation_fits)],
        **keep_strongest_hits(hits).add_prefix("strongest_"),
    )


def _read_shard_candidates(path: Path, site_ranges: Sequence[range]) -> pd.DataFrame:
    start, stop = (site_ranges[0].start, site_ranges[-1].stop) if site_ranges else (0, 0)
    with np.load(path) as arrays:
        first_sites = arrays["site"]
        is_in_shard = (first_sites >= start) & (first_sites < stop)
        return pd.DataFrame({name: arrays[name][is_in_shard].astype(np.int64) for name in arrays})


def _screen_tiles(
    tiles: pd.DataFrame, levels: np.ndarray, fit_plan: FitPlan, outcome_fits: pd.Index, min_c: float
) -> pd.DataFrame:
    """Return the hits of each of `outcome_fits` among the full fit's `tiles`, which are selected without outcomes."""
    training_sets = fit_plan.build_training_sets()
    screen = PairScreen([training_sets[fit_index] for fit_index in outcome_fits], len(levels))
    c_index = screen(rank_keys(levels[:, tiles["column"]])).c_index
    permutation, tile = np.nonzero(is_above_threshold(c_index, min_c))
    return tiles[["site", "n_sites"]].iloc[tile].assign(permutation=permutation, c_index=c_index[permutation, tile])


def tabulate_screen(
    config: TabulateScreenJobConfig,
    manifest: Path,
    plan: Path,
    counts: Path,
    features: list[Path],
    pmrs: Path,
    summary: Path,
) -> None:
    """Write the full fit's `pmrs`, and a `summary` with its funnel and the hit counts of the permutations."""
    model_count = FitPlan.from_file(plan).model_count
    screen_counts = read_json(counts)
    feature_table, _ = read_features(features, 0, with_levels=False)
    coordinates = regions.locate_spans(
        read_cpg_index(manifest), feature_table["site"].to_numpy(), feature_table["n_sites"].to_numpy()
    )
    pmr_table = pd.concat([coordinates, feature_table], axis=1)[PMR_COLUMNS]
    write_table(pmrs, pmr_table if config.merge else pmr_table.head(0))
    funnel = [
        ("input", "CpGs in the reference or matrices", screen_counts["n_indexed"]),
        ("screen", "on a screened chromosome", screen_counts["n_eligible"]),
        ("screen", f"a level in {config.screen.min_present:.0%} of samples", screen_counts["n_screened"][0]),
        ("screen", f"PMCs: C > {config.screen.min_c:g}", screen_counts["n_pmcs"][0]),
    ]
    null_counts = {"pmcs": screen_counts["n_pmcs"][model_count:]}
    if merge := config.merge:
        funnel += [
            ("merge", f"regions of {merge.min_pmcs} PMCs, over {merge.min_span} bp", screen_counts["n_candidates"][0]),
            ("merge", f"PMRs: C > {merge.min_c:g}", len(pmr_table)),
        ]
        null_counts["pmrs"] = np.sum([read_array(path, "n_features") for path in features], axis=0)[model_count:]
    observed_counts = {"pmcs": screen_counts["n_pmcs"][0], "pmrs": len(pmr_table)}
    write_json(
        summary,
        {"funnel": build_funnel_rows(*funnel), "null": null_counts, "observed": observed_counts}
        | {key: screen_counts[key] for key in ("histogram", "points", "chromosomes")},
    )


def skip_screen(pmcs: Path, pmrs: Path, summary: Path) -> None:
    """Write empty tables in place of an earlier screen's. Frozen models and gene expression have no CpG screen."""
    write_table(pmcs, pd.DataFrame(columns=PMC_COLUMNS))
    write_table(pmrs, pd.DataFrame(columns=PMR_COLUMNS))
    write_json(summary, None)


def build_funnel_rows(*rows: tuple[str, str, int]) -> list[dict[str, Any]]:
    """Return a row of funnel.tsv for each (step, criterion, feature count)."""
    return [{"step": step, "criterion": criterion, "features": count} for step, criterion, count in rows]


def read_cpg_index(manifest: Path) -> CpgIndex:
    """Return the CpG index of the store that `manifest` names."""
    return Store(Path(read_json(manifest)["store"])).index


def open_shard(
    config: ShardJobConfig, contigs: Contigs, manifests: list[Path], plan: Path
) -> tuple[FitPlan, Methylome, list[range]]:
    """Return the fit plan, the methylome of its samples, and the shard's ranges of sites on `contigs`."""
    fit_plan = FitPlan.from_file(plan)
    methylome = Methylome.from_manifests(read_manifests(manifests), list(fit_plan.samples["sample"]))
    return fit_plan, methylome, get_shard_sites(methylome.index, contigs, config.shard_index, config.shard_count)
