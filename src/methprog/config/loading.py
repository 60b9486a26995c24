"""Loading of a project's config and recipes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from methprog.config.steps import STEP_TYPES, EligibilityStep, Recipe, RecipeFile, StepConfig
from methprog.config.types import ProjectConfig
from methprog.config.validation import parse_section
from methprog.errors import InputError, raise_problems, suggest_choice
from methprog.files import BUNDLED
from methprog.io.yaml_files import read_yaml

CONFIG_FILE = Path("config/config.yaml")
RECIPE_DIRECTORY = BUNDLED / "config" / "recipes"


def parse_config(content: Any, source: object = "config") -> ProjectConfig:
    """Return `content`, a config as read from YAML, with its defaults. Error messages start with `source`."""
    return parse_section(ProjectConfig, content, source)


def to_list(value: Any) -> list:
    """Return the value of a key that takes one item or several as a list."""
    return value if isinstance(value, list) else [value]


def load_recipe(name: str, project_directory: Path = Path()) -> Recipe:
    """Return the bundled recipe `name`, or the recipe in the file `name` under `project_directory`."""
    path = _find_recipe_file(name, project_directory)
    recipe_file = parse_section(RecipeFile, read_yaml(path), path)
    step_values = {step_name: values for step in recipe_file.steps for step_name, values in step.items()}
    if len(step_values) < len(recipe_file.steps):
        raise InputError(f"{path}: a step is listed twice. Keep one.")
    return Recipe(name=path.stem, source=recipe_file.source, steps=_parse_steps(step_values, path))


def load_recipes(config: ProjectConfig, project_directory: Path = Path()) -> list[Recipe]:
    """Return the recipes of `config`. A change under `config.steps` applies to each recipe that has the step."""
    recipes = [load_recipe(name, project_directory) for name in to_list(config.recipe)]
    step_names = [name for recipe in recipes for name in recipe.step_names]
    raise_problems(
        f"config: steps: the recipe has no step {name!r}. {suggest_choice(name, step_names)}"
        for name in config.steps
        if name not in step_names
    )
    if len({recipe.name for recipe in recipes}) < len(recipes):
        raise InputError("config: recipe: two recipes have the same name. Rename a file.")
    return [_apply_overrides(recipe, config) for recipe in recipes]


def _find_recipe_file(name: str, project_directory: Path) -> Path:
    bundled_paths = {path.stem: path for path in sorted(RECIPE_DIRECTORY.glob("*.yaml"))}
    if name in bundled_paths:
        return bundled_paths[name]
    if not (project_directory / name).is_file():
        raise InputError(f"recipe: {name!r} is neither a recipe nor a file. {suggest_choice(name, bundled_paths)}")
    return project_directory / name


def _apply_overrides(recipe: Recipe, config: ProjectConfig) -> Recipe:
    step_values = {step.name: step.to_dict() | config.steps.get(step.name, {}) for step in recipe.steps}
    recipe = recipe.replace(steps=_parse_steps(step_values, "config: steps"), lasso_engine=config.engines.lasso)
    if config.follow_up.min_months is None:
        return recipe
    eligibility = EligibilityStep(min_follow_up_months=config.follow_up.min_months)
    return recipe.replace(steps=(eligibility, *recipe.remove_steps(EligibilityStep).steps))


def _parse_steps(step_values: Mapping[str, Any], source: object) -> tuple[StepConfig, ...]:
    steps = []
    problems = []
    for name, values in step_values.items():
        if name not in STEP_TYPES:
            problems.append(f"{source}: unknown key {name!r}. {suggest_choice(name, STEP_TYPES)}")
            continue
        try:
            steps.append(parse_section(STEP_TYPES[name], values, source, [name]))
        except InputError as error:
            problems += error.problems
    raise_problems(problems)
    return tuple(steps)
