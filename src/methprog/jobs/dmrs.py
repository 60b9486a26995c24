"""The jobs that compare the risk groups across the store, list the regions to explain, and write browser tracks."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.config.biology_job_types import CompareShardJobConfig, ListRegionsJobConfig
from methprog.errors import NotEstimableError
from methprog.explain.annotation import build_spans
from methprog.explain.browser import write_bed, write_bigwig
from methprog.explain.dmrs import build_risk_group_contrast
from methprog.explain.model_regions import tabulate_model_regions
from methprog.explain.shard_summary import SampleRows, ShardSummary, summarise_shard
from methprog.intervals.overlap import has_overlap
from methprog.io.files import read_json, write_arrays
from methprog.jobs.biology_results import BiologyResults
from methprog.jobs.risk_groups import RiskGroups, read_fitted_model
from methprog.jobs.work_files import read_features, read_manifests, read_strongest_hits
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import expand_spans
from methprog.methylation.methylome import Methylome
from methprog.methylation.regions import locate_spans
from methprog.methylation.screen import get_shard_sites
from methprog.project.publishing import publish_directory
from methprog.result_schemas.base import Column, TableSchema
from methprog.result_schemas.biology import DMRS, INTERVAL, REGIONS

MAX_QUERY_REGIONS = 200_000
QUERIES = TableSchema(
    "queries",
    None,
    "An intermediate table: each set of regions to explain, strongest first.",
    (*INTERVAL, REGIONS, Column("background", "text", "The array in cpgs.npz of the sites that were searched.")),
)


def open_methylome(manifests: list[Path], samples: list[str]) -> Methylome:
    """Open the counts of `samples`, which the `manifests` list."""
    return Methylome.from_manifests(read_manifests(manifests), samples)


def load_cpg_index(manifests: list[Path]) -> CpgIndex:
    """Return the CpG index that covers all `manifests`."""
    return open_methylome(manifests, []).index


def compare_shard(config: CompareShardJobConfig, manifests: list[Path], groups: Path, summary: Path) -> None:
    """Write the ShardSummary of one shard."""
    risk_groups = RiskGroups.from_file(groups)
    patients = risk_groups.patients
    screen = risk_groups.get_screen()
    samples = pd.Index(dict.fromkeys([*patients.index, *risk_groups.training_samples]))
    methylome = open_methylome(manifests, list(samples))
    contrast = None
    with suppress(NotEstimableError):  # list_regions reports the reason
        contrast = build_risk_group_contrast(patients, config.dmrs, config.seed)
    sample_rows = SampleRows(
        training=samples.get_indexer(risk_groups.training_samples),
        high=np.flatnonzero(patients["high"]),
        low=np.flatnonzero(~patients["high"]),
    )
    ranges = get_shard_sites(methylome.index, screen.contigs, config.shard_index, config.shard_count)
    shard_summary = summarise_shard(
        methylome,
        ranges,
        sample_rows,
        contrast,
        config.dmrs,
        min_depth=screen.min_depth,
        min_present=screen.min_present,
    )
    write_arrays(summary, **shard_summary._asdict())


def list_regions(
    config: ListRegionsJobConfig,
    manifests: list[Path],
    groups: Path,
    fit: Path,
    summaries: list[Path],
    pmcs: Path,
    pmrs: Path,
    training: list[Path],
    features: list[Path],
    regions: Path,
    cpgs: Path,
) -> None:
    """Write the DMRs and QUERIES to `regions`, and each query's background sites to `cpgs`.

    `cpgs` also gets the strongest hits of the observed and permuted outcomes, for the selected recipe.
    """
    results = BiologyResults()
    index = load_cpg_index(manifests)
    genome_summary = _read_shard_summaries(summaries)
    recipe_name = read_json(fit).get("recipe")
    is_tiled = recipe_name in config.tiled_recipe_names
    arrays = {
        "screened": genome_summary.site[genome_summary.is_screened],
        "tested": genome_summary.site[genome_summary.is_tested],
    }
    if features:
        shard_count = len(summaries)
        feature_files = features[config.recipe_names.index(recipe_name) * shard_count :][:shard_count]
        training_index = load_cpg_index(training)
        if is_tiled:
            arrays["screened"] = _find_tile_sites(feature_files, training_index, index)
        outcome_hits, permutation_count = read_strongest_hits(feature_files)
        intervals = locate_spans(training_index, outcome_hits["site"].to_numpy(), outcome_hits["n_sites"].to_numpy())
        spans = build_spans(intervals, index)
        arrays |= {"start": spans.start, "end": spans.end, "permutation": outcome_hits["permutation"].to_numpy()}
        results.summary.enrichment = {"permutations": permutation_count, "recipes": len(config.recipe_names)}

    hits = _read_hit_table(pmcs if config.has_single_cpg_features and not is_tiled else pmrs)
    hits = hits.iloc[np.argsort(-(hits["c_index"] - 0.5).abs(), kind="stable")]
    queries = {"PMCs" if config.has_single_cpg_features else "PMRs": ("screened", hits)}
    with results.catch_not_estimable("dmrs", "DMRs"):
        _add_dmrs(results, config, genome_summary, index, groups, fit)
        dmrs = results[DMRS]
        queries["hypermethylated DMRs"] = "tested", dmrs[dmrs["difference"] > 0]
        queries["hypomethylated DMRs"] = "tested", dmrs[dmrs["difference"] < 0]
    for name, (background, table) in queries.items():
        rows = table.head(MAX_QUERY_REGIONS).assign(regions=name, background=background)
        results.append_table(QUERIES, rows[QUERIES.column_names])
        if len(table) > MAX_QUERY_REGIONS:
            results.add_note("enrichment", name, f"folds are of the strongest {MAX_QUERY_REGIONS:,} of {len(table):,}")
    results.write_file(regions)
    write_arrays(cpgs, **arrays)


def _add_dmrs(
    results: BiologyResults,
    config: ListRegionsJobConfig,
    genome_summary: ShardSummary,
    index: CpgIndex,
    groups: Path,
    fit: Path,
) -> None:
    contrast = build_risk_group_contrast(RiskGroups.from_file(groups).patients, config.dmrs, config.seed)
    candidates = genome_summary.rank_candidates(config.dmrs.permutations)
    dmrs = candidates[candidates["q_value"] <= config.dmrs.max_q].reset_index(drop=True)
    intervals = locate_spans(index, dmrs.pop("site").to_numpy(), dmrs.pop("n_sites").to_numpy())
    model_regions = tabulate_model_regions(read_fitted_model(fit))
    in_model = has_overlap(build_spans(intervals, index), build_spans(model_regions, index))
    results.set_table(DMRS, pd.concat([intervals, dmrs], axis=1).assign(in_model=in_model))
    high_count = int(contrast.is_high[0].sum())
    results.summary.dmrs = {
        "cpgs": int(genome_summary.is_tested.sum()),
        "candidates": len(candidates),
        "high": high_count,
        "low": len(contrast.rows) - high_count,
    }


def _find_tile_sites(feature_files: list[Path], training_index: CpgIndex, index: CpgIndex) -> np.ndarray:
    """Return the sites in `index` of the full fit's tiles, the only ones screened. The files use `training_index`."""
    tiles = read_features(feature_files, 0, with_levels=False)[0]
    training_sites = expand_spans(tiles["site"].to_numpy(), tiles["n_sites"].to_numpy())
    return np.sort(index.find_row_sites(locate_spans(training_index, training_sites)))


def write_tracks(
    manifests: list[Path],
    fit: Path,
    summaries: list[Path],
    pmcs: Path,
    pmrs: Path,
    regions: Path,
    output_directory: Path,
) -> None:
    """Write BED files of the model, PMRs and DMRs, and bigWig files of the PMCs and each risk group's levels."""
    index = load_cpg_index(manifests)
    genome_summary = _read_shard_summaries(summaries)
    model_regions = tabulate_model_regions(read_fitted_model(fit))
    pmr_table = _read_hit_table(pmrs)
    pmc_table = _read_hit_table(pmcs)
    dmrs = BiologyResults.from_file(regions).tables.get(DMRS.name)
    with publish_directory(output_directory) as staging_directory:
        write_bed(staging_directory / "model.bed", model_regions, model_regions["name"], model_regions["weight"])
        pmr_names = pmr_table["c_index"].map("C={:.3f}".format)
        write_bed(staging_directory / "pmrs.bed", pmr_table, pmr_names, pmr_table["c_index"] - 0.5)
        if dmrs is not None:
            dmr_names = dmrs["difference"].map("{:+.2f}".format)
            write_bed(staging_directory / "dmrs.bed", dmrs, dmr_names, dmrs["difference"])
        pmc_effects = pmc_table["c_index"].to_numpy(float) - 0.5
        _write_site_values(staging_directory / "pmcs.bw", index, index.find_row_sites(pmc_table), pmc_effects)
        _write_site_values(staging_directory / "high_risk.bw", index, genome_summary.site, genome_summary.high_level)
        _write_site_values(staging_directory / "low_risk.bw", index, genome_summary.site, genome_summary.low_level)


def _write_site_values(path: Path, index: CpgIndex, sites: np.ndarray, values: np.ndarray) -> None:
    all_values = np.full(len(index), np.nan, np.float32)
    all_values[sites] = values
    write_bigwig(path, index, all_values)


def _read_hit_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", dtype={"chrom": str, "start": np.int64, "end": np.int64, "c_index": float})


def _read_shard_summaries(paths: list[Path]) -> ShardSummary:
    summaries = []
    for path in paths:
        with np.load(path) as arrays:
            summaries.append(ShardSummary(**arrays))
    return ShardSummary.from_shards(summaries)
