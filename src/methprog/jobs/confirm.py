"""Jobs on discovery and validation samples together. No fit depends on their outputs."""

from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from methprog.config.job_types import PlanSplitsJobConfig
from methprog.config.screen_job_types import (
    CountConfirmedJobConfig,
    MatchHitsJobConfig,
    MethylationComponentsJobConfig,
)
from methprog.intervals.merge import merge_builtin
from methprog.io.files import read_json, write_arrays, write_json
from methprog.jobs.work_files import read_features, read_hits, read_manifests, select_passing_outcomes
from methprog.methylation import regions
from methprog.methylation.identity import find_near_duplicates
from methprog.methylation.levels import compute_site_levels
from methprog.methylation.methylome import Methylome
from methprog.methylation.qc import get_passing_samples
from methprog.methylation.screen import get_shard_sites
from methprog.signature import resampling
from methprog.signature.resampling import FitPlan
from methprog.validate.description import compute_principal_components

SAMPLED_INTERVAL_COUNT = 20
SITES_PER_INTERVAL = 1000


def plan_splits(config: PlanSplitsJobConfig, manifests: list[Path], plan: Path) -> None:
    """Write the `plan` of the actual and the random splits: a training fit and then a test fit for each."""
    samples = select_passing_outcomes(config.samples, get_passing_samples(read_manifests(manifests)))
    fit_plan = resampling.plan_splits(samples, config.random_split_count, config.seed, config.min_follow_up_months)
    fit_plan.write_file(plan)


def match_hits(
    config: MatchHitsJobConfig, manifests: list[Path], plan: Path, hits: list[Path], candidates: Path, counts: Path
) -> None:
    """Count the PMCs common to both halves of each split, and make the training half's regions `candidates` of both."""
    index = Methylome.from_manifests(read_manifests(manifests), []).index
    # An empty table gives the columns if there are no regions.
    candidate_tables = [regions.build_single_cpg_candidates(np.zeros(0, int), np.zeros(0, bool)).assign(fit=0)]
    rows = []
    with ExitStack() as stack:
        shards = [stack.enter_context(np.load(path)) for path in hits]
        for split_index in range(len(FitPlan.from_file(plan).fits) // 2):
            training_fit = 2 * split_index
            test_fit = training_fit + 1
            sites, increases_risk = read_hits(shards, training_fit)
            test_sites, test_increases_risk = read_hits(shards, test_fit)
            is_confirmed = np.isin(2 * sites + increases_risk, 2 * test_sites + test_increases_risk, assume_unique=True)
            rows.append(_build_confirmation_row(split_index, "pmcs", len(sites), int(is_confirmed.sum())))
            if config.merge:
                table = regions.join_hits(index, sites, increases_risk, config.merge, merge_builtin)
                candidate_tables += [table.assign(fit=training_fit), table.assign(fit=test_fit)]
    write_arrays(candidates, **pd.concat(candidate_tables).astype(np.int32))
    write_json(counts, rows)


def count_confirmed(config: CountConfirmedJobConfig, counts: Path, features: list[Path], confirmation: Path) -> None:
    """Write to `confirmation` the proportion of each split's PMCs and PMRs that pass in its test half."""
    rows = read_json(counts)
    if config.has_regions:
        for split_index in range(len(rows)):
            training_pmrs = _read_directed_regions(features, 2 * split_index)
            confirmed_pmrs = training_pmrs.merge(_read_directed_regions(features, 2 * split_index + 1))
            rows.append(_build_confirmation_row(split_index, "pmrs", len(training_pmrs), len(confirmed_pmrs)))
    write_json(confirmation, rows)


def _build_confirmation_row(split_index: int, kind: str, hit_count: int, confirmed_count: int) -> dict[str, Any]:
    return {
        "split": split_index,
        "features": kind,
        "found": hit_count,
        "confirmed": confirmed_count,
        "share": confirmed_count / hit_count if hit_count else np.nan,
    }


def _read_directed_regions(feature_files: list[Path], fit_index: int) -> pd.DataFrame:
    table, _ = read_features(feature_files, fit_index, with_levels=False)
    return table[["site", "n_sites"]].assign(increases_risk=table["c_index"] > 0.5)


def find_components(config: MethylationComponentsJobConfig, manifests: list[Path], components: Path) -> None:
    """Write the principal components and near-duplicate samples, from the CpGs of evenly spaced genomic intervals."""
    manifest_contents = read_manifests(manifests)
    methylome = Methylome.from_manifests(manifest_contents, sorted(get_passing_samples(manifest_contents)))
    intervals = [
        get_shard_sites(methylome.index, config.contigs, interval_index, SAMPLED_INTERVAL_COUNT)
        for interval_index in range(SAMPLED_INTERVAL_COUNT)
    ]
    sites = np.concatenate([np.fromiter(islice(chain(*ranges), SITES_PER_INTERVAL), int) for ranges in intervals])
    levels = compute_site_levels(methylome.counts_at(sites), config.min_depth)
    levels = levels[:, np.isfinite(levels).sum(axis=0) >= max(config.min_present * len(levels), 1)]
    write_json(components, describe_components(methylome.samples, levels))


def describe_components(samples: list[str], levels: np.ndarray) -> dict[str, Any]:
    """Return the content of components.json for `levels`, which is `samples` x features."""
    scores, variance_fractions = compute_principal_components(levels) if levels.size else ([], [])
    near_duplicates = [
        (samples[first], samples[second], correlation) for first, second, correlation in find_near_duplicates(levels)
    ]
    return {
        "samples": samples,
        "cpgs": levels.shape[1],
        "components": scores,
        "shares": variance_fractions,
        "alike": near_duplicates,
    }
