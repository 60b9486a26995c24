"""The job that selects one of several recipes, by cross-validation alone."""

import shutil
from pathlib import Path

from methprog.config.fit_job_types import RecipeChoiceJobConfig
from methprog.io.files import read_json, replace_atomically, write_json
from methprog.signature.resampling import FitPlan
from methprog.validate.choices import compare_recipes


def choose_recipe(
    config: RecipeChoiceJobConfig,
    plan: Path,
    fitted: list[Path],
    screened: list[Path],
    fits: list[Path],
    screens: list[Path],
) -> None:
    """Copy the best recipe's files to `fits` and `screens`. `fitted` and `screened` list each recipe's in turn."""
    fits_by_recipe = {
        name: list(map(read_json, fitted[index * len(fits) : (index + 1) * len(fits)]))
        for index, name in enumerate(config.recipe_names)
    }
    comparison = compare_recipes(FitPlan.from_file(plan).samples, fits_by_recipe)
    best_recipe = next(row["recipe"] for row in comparison if row["chosen"])
    best_fits = fits_by_recipe[best_recipe]
    best_fits[0]["comparison"] = comparison
    for path, content in zip(fits, best_fits, strict=True):
        write_json(path, content)
    first_screen_index = config.recipe_names.index(best_recipe) * len(screens)
    for path, source_path in zip(screens, screened[first_screen_index:], strict=False):
        with replace_atomically(path) as temporary_path:
            shutil.copyfile(source_path, temporary_path)
