"""Builders of the settings of the jobs that plan fits, screen the genome and confirm hits."""

from typing import Any

from methprog.config.fit_job_types import LevelConfig
from methprog.config.job_types import OutcomeColumns, PlanFitsJobConfig, PlanSplitsJobConfig
from methprog.config.screen_job_types import (
    CountConfirmedJobConfig,
    MatchHitsJobConfig,
    MeasureShardJobConfig,
    MergeHitsJobConfig,
    MergeTilesJobConfig,
    MethylationComponentsJobConfig,
    ScreenShardJobConfig,
    TabulateScreenJobConfig,
    TabulateTilesJobConfig,
    TileShardJobConfig,
)
from methprog.config.steps import MergeStep, Recipe, ScreenStep, TilesStep
from methprog.planning.plan import Plan
from methprog.signature.recipe import get_genome_step
from methprog.signature.resampling import get_min_follow_up_months


def get_outcome_columns(plan: Plan, *, training_only: bool = False) -> OutcomeColumns:
    """Return the outcomes of all samples, or of the training samples, by column."""
    samples = plan.training_samples if training_only else plan.project.clinical.samples
    return samples.to_dict("list")


def resolve_recipe(plan: Plan, wildcards: Any) -> Recipe:
    """Return the recipe of `wildcards`, with its steps adapted to the project's assay and kind of feature."""
    recipe = plan.get_recipe(wildcards)
    uses_single_cpgs = plan.config.features == "cpgs"
    if uses_single_cpgs or not plan.capabilities.has_coordinates:
        recipe = recipe.remove_steps(MergeStep)
    if tiles := recipe.find_step(TilesStep):
        if uses_single_cpgs:
            return recipe.replace_step(tiles.replace(cpgs=1, min_cpgs=1))
        if plan.capabilities.has_coordinates and not plan.capabilities.has_read_counts:
            return recipe.replace_step(tiles.replace(min_cpgs=1))
    return recipe


def get_level_config(recipe: Recipe) -> LevelConfig:
    """Return the rule by which a resolved methylation `recipe` computes a feature's level."""
    if merge := recipe.find_step(MergeStep):
        return LevelConfig(min_depth=merge.min_depth, level=merge.level)
    return LevelConfig(min_depth=get_genome_step(recipe).min_depth)


def build_plan_fits_config(plan: Plan, wildcards: Any) -> PlanFitsJobConfig:
    return PlanFitsJobConfig(
        samples=get_outcome_columns(plan, training_only=True),
        seed=plan.config.seed,
        fold_count=plan.config.resampling.folds,
        centre_fit_count=plan.centre_fit_count,
        permutation_count=plan.config.resampling.permutations,
        min_follow_up_months=get_min_follow_up_months(plan.get_recipe(wildcards)),
    )


def build_plan_splits_config(plan: Plan, wildcards: Any) -> PlanSplitsJobConfig:
    return PlanSplitsJobConfig(
        samples=get_outcome_columns(plan),
        seed=plan.config.seed,
        random_split_count=plan.config.resampling.splits,
        min_follow_up_months=get_min_follow_up_months(plan.get_recipe(wildcards)),
    )


def build_screen_shard_config(plan: Plan, wildcards: Any) -> ScreenShardJobConfig | TileShardJobConfig:
    step = get_genome_step(resolve_recipe(plan, wildcards))
    if isinstance(step, TilesStep):
        return TileShardJobConfig(tiles=step, shard_index=int(wildcards.shard), shard_count=len(plan.shards))
    return ScreenShardJobConfig(screen=step, shard_index=int(wildcards.shard), shard_count=len(plan.shards))


def build_merge_hits_config(plan: Plan, wildcards: Any) -> MergeHitsJobConfig | MergeTilesJobConfig:
    recipe = resolve_recipe(plan, wildcards)
    if tiles := recipe.find_step(TilesStep):
        return MergeTilesJobConfig(max_features=tiles.max_features)
    return MergeHitsJobConfig(
        merge=recipe.find_step(MergeStep),
        contigs=recipe.get_step(ScreenStep).contigs,
        interval_engine=plan.config.engines.intervals,
    )


def build_measure_shard_config(plan: Plan, wildcards: Any) -> MeasureShardJobConfig:
    recipe = resolve_recipe(plan, wildcards)
    genome_step = get_genome_step(recipe)
    level_config = get_level_config(recipe)
    return MeasureShardJobConfig(
        shard_index=int(wildcards.shard),
        shard_count=len(plan.shards),
        contigs=genome_step.contigs,
        min_depth=level_config.min_depth,
        level=level_config.level,
        min_c=(recipe.find_step(MergeStep) or genome_step).min_c,
        is_tiled=isinstance(genome_step, TilesStep),
    )


def build_tabulate_screen_config(plan: Plan, wildcards: Any) -> TabulateScreenJobConfig | TabulateTilesJobConfig:
    recipe = resolve_recipe(plan, wildcards)
    if tiles := recipe.find_step(TilesStep):
        return TabulateTilesJobConfig(tiles=tiles)
    return TabulateScreenJobConfig(screen=recipe.get_step(ScreenStep), merge=recipe.find_step(MergeStep))


def build_match_hits_config(plan: Plan, wildcards: Any) -> MatchHitsJobConfig:
    return MatchHitsJobConfig(merge=resolve_recipe(plan, wildcards).find_step(MergeStep))


def build_count_confirmed_config(plan: Plan, wildcards: Any) -> CountConfirmedJobConfig:
    return CountConfirmedJobConfig(has_regions=resolve_recipe(plan, wildcards).has_step(MergeStep))


def build_methylation_components_config(plan: Plan, _wildcards: Any) -> MethylationComponentsJobConfig:
    step = get_genome_step(plan.get_recipe())
    return MethylationComponentsJobConfig(contigs=step.contigs, min_depth=step.min_depth, min_present=step.min_present)
