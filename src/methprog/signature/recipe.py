"""The rules for which steps a recipe may have, and in which order."""

from collections.abc import Iterator

from methprog.assays import get_assay
from methprog.config.steps import FilterStep, Recipe, ScreenStep, TilesStep
from methprog.config.types import ProjectConfig

GENOME_STEPS = ("screen", "tiles")
UNORDERED_STEPS = ("eligibility", "split", "subtypes")  # these run outside the sequence of feature selection
REGRESSION_STEPS = ("lasso", "stepwise", "ridge")
PREREQUISITE_STEPS = {"forest": "fill", "lasso": "fill", "stepwise": "lasso"}


def get_genome_step(recipe: Recipe) -> ScreenStep | TilesStep:
    """Return the step that reads the genome, with which a recipe for methylation starts."""
    return recipe.find_step(ScreenStep) or recipe.get_step(TilesStep)


def iter_step_order_problems(recipe: Recipe, config: ProjectConfig) -> Iterator[str]:
    """Yield each reason why the workflow cannot run `recipe` in the project of `config`."""
    capabilities = get_assay(config.assay).capabilities
    is_supported = capabilities.supported_steps.issuperset(recipe.step_names)
    if capabilities.has_coordinates and is_supported and not _has_valid_start(recipe, config.features):
        yield "recipe: it must start with tiles, or with screen and then merge unless features is cpgs."
    yield from iter_recipe_problems(recipe, config.assay, config.scaling)


def iter_recipe_problems(recipe: Recipe, assay_name: str, scaling: str | None) -> Iterator[str]:
    """Yield each reason why `recipe` cannot train on a matrix of `assay_name` with `scaling`."""
    order = _list_ordered_steps(recipe)

    def is_step_before(earlier_step: str, step: str) -> bool:
        return earlier_step in order[: order.index(step)]

    supported_steps = get_assay(assay_name).capabilities.supported_steps
    if unsupported_steps := [step for step in recipe.step_names if step not in supported_steps]:
        yield f"recipe: the step {unsupported_steps[0]} is for genes. Set assay: expression, or choose another recipe."
    if len(order) < 2 or order[-1] != "cutoff" or order[-2] not in REGRESSION_STEPS:
        yield "recipe: it must end with lasso, stepwise or ridge, and then cutoff."
    for step, prerequisite in PREREQUISITE_STEPS.items():
        if step in order and not is_step_before(prerequisite, step):
            yield f"recipe: {step} needs a {prerequisite} step before it."
    if filter_step := recipe.find_step(FilterStep):
        if filter_step.min_importance is not None and not is_step_before("forest", "filter"):
            yield "recipe: filter.min_importance needs a forest step before it."
        has_c_index = any(is_step_before(step, "filter") for step in GENOME_STEPS)
        if filter_step.min_c is not None and (not has_c_index or is_step_before("pairs", "filter")):
            yield "recipe: filter.min_c needs screen or tiles before it, and no pairs."
    if "pairs" in order:
        for step in (*GENOME_STEPS, "genes", "differential"):
            if step in order and is_step_before("pairs", step):
                yield f"recipe: {step} must come before pairs."
        if is_step_before("fill", "pairs"):
            yield "recipe: fill must come after pairs."
    if "subtypes" in recipe.step_names and ("cox" not in order or "pairs" in order):
        yield "recipe: subtypes needs a cox step on genes, and no pairs."
    if "pairs" in order and scaling == "cohort":
        yield "config: scaling: pairs need none, and z-scores cannot be compared between genes. Remove the key."


def _list_ordered_steps(recipe: Recipe) -> list[str]:
    return [step for step in recipe.step_names if step not in UNORDERED_STEPS]


def _has_valid_start(recipe: Recipe, feature_kind: str) -> bool:
    """Return whether the genome-wide steps are a valid sequence, and precede all others."""
    order = _list_ordered_steps(recipe)
    genome_steps = [step for step in order if step in (*GENOME_STEPS, "merge")]
    valid_starts = [["tiles"], ["screen", "merge"]]
    if feature_kind == "cpgs":
        valid_starts.append(["screen"])
    return genome_steps in valid_starts and order[: len(genome_steps)] == genome_steps
