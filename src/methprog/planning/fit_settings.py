"""Builders of the settings of the jobs that fit, score and validate."""

from typing import Any, cast

from methprog.config.fit_job_types import (
    AdoptJobConfig,
    FitJobConfig,
    GeneComponentsJobConfig,
    RecipeChoiceJobConfig,
    ScoreJobConfig,
    SubtypesJobConfig,
)
from methprog.config.steps import LassoStep, SubtypesStep
from methprog.config.validate_job_types import ValidateJobConfig
from methprog.io.files import compute_digest
from methprog.planning.import_settings import FileSetting, list_file_fingerprints
from methprog.planning.plan import Plan
from methprog.planning.screen_settings import get_level_config, resolve_recipe
from methprog.validate.comparators import iter_comparator_definitions


def build_fit_config(plan: Plan, wildcards: Any) -> FitJobConfig:
    config = plan.config
    recipe = resolve_recipe(plan, wildcards).remove_steps(SubtypesStep)
    if not recipe.has_step(LassoStep):  # a change of `engines.lasso` must not rerun its fits
        recipe = recipe.replace(lasso_engine="builtin")
    fit_config = FitJobConfig(
        assay=config.assay,
        fit_name=wildcards.fit,
        recipe=recipe,
        seed=config.seed,
        **plan.training_covariates[recipe.name],
    )
    if not plan.capabilities.has_coordinates:
        return fit_config.replace(
            expression=config.expression,
            scaling=config.scaling,
            gene_list=config.gene_list,
            restrict_to=config.restrict_to,
            file_fingerprints=list_file_fingerprints(config.gene_list, config.restrict_to),
        )
    trains_on_reads = not plan.reads.by_name.keys().isdisjoint(plan.training_samples["sample"])
    return fit_config.replace(
        features=config.features,
        genome_build=config.genome_build,
        levels=get_level_config(recipe),
        reads=config.reads.counting if trains_on_reads else None,
    )


def build_recipe_choice_config(plan: Plan, _wildcards: Any) -> RecipeChoiceJobConfig:
    return RecipeChoiceJobConfig(recipe_names=list(plan.recipes))


def build_adopt_config(plan: Plan, _wildcards: Any) -> AdoptJobConfig:
    model = cast(str, plan.config.model)  # the rule exists only if the key is set
    return AdoptJobConfig(assay=plan.config.assay, model=model, file_fingerprints=list_file_fingerprints(model))


def build_score_config(plan: Plan, _wildcards: Any) -> ScoreJobConfig:
    return ScoreJobConfig(assay=plan.config.assay, genome_build=plan.config.genome_build)


def build_gene_components_config(plan: Plan, _wildcards: Any) -> GeneComponentsJobConfig:
    return GeneComponentsJobConfig(scaling=plan.config.scaling)


def build_subtypes_config(plan: Plan, _wildcards: Any) -> SubtypesJobConfig:
    steps = {name: step for name, recipe in plan.recipes.items() if (step := recipe.find_step(SubtypesStep))}
    return SubtypesJobConfig(steps_by_recipe=steps, seed=plan.config.seed, scaling=plan.config.scaling)


def build_validate_config(plan: Plan, _wildcards: Any = None) -> ValidateJobConfig:
    config = plan.config
    file_settings: list[FileSetting] = [plan.clinical_files, config.mutations.table if config.mutations else None]
    for _, comparator in iter_comparator_definitions(config.comparators):
        file_settings += [comparator.weights, comparator.genes]
    return ValidateJobConfig(
        project=config,
        recipes=list(plan.project.recipes),
        file_fingerprints=list_file_fingerprints(*file_settings),
        samples_digest=compute_digest(sorted(plan.project.sources)),
    )
