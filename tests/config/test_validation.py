import json

import config_reference
import jsonschema
import pytest
from hypothesis import given, strategies
from pydantic import ValidationError
from support import build_config

from methprog.config.loading import RECIPE_DIRECTORY, load_recipe, load_recipes
from methprog.config.steps import LassoStep, Recipe, ScreenStep
from methprog.config.types import ProjectConfig
from methprog.errors import InputError

RECIPE_NAMES = sorted(path.stem for path in RECIPE_DIRECTORY.glob("*.yaml"))
CONFIG_SCHEMA = config_reference.build_schema(ProjectConfig)
CONFIG_KEYS = [key for key, _ in config_reference.iter_keys(CONFIG_SCHEMA, CONFIG_SCHEMA["$defs"])]
yaml_values = strategies.recursive(
    strategies.none()
    | strategies.booleans()
    | strategies.integers(-2, 2000)
    | strategies.floats()
    | strategies.sampled_from(["", "path", "months", "{a}"]),
    lambda children: (
        strategies.lists(children, max_size=4)
        | strategies.dictionaries(strategies.sampled_from(["path", "time", "x", 1, None]), children, max_size=2)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"asay": "array"}, "config: unknown key 'asay'. Did you mean 'assay'?"),
        ({"assay": "aray"}, "config: assay: 'aray' is not known. Did you mean 'array'?"),
        ({"reads": {"variants": {"max_fractoin": 1}}}, "reads.variants: unknown key 'max_fractoin'. Did you mean"),
        ({"clinical": {"east": {"path": "a", "outcome": {"unt": 1}}}}, "clinical.east.outcome: unknown key 'unt'"),
        ({"references": {"tracks": {"a": {"path": "a", "splt": 1}}}}, "Did you mean 'split'?"),
        ({"endpoints": {"relapse": {"time": "t"}}}, "endpoints.relapse: 'event' is missing"),
        ({"seed": 1.0}, "seed: 1.0 should be a whole number"),
        ({"qc": {"min_depth": float("nan")}}, "qc.min_depth: nan should be a number"),
        ({"qc": {"min_mapping": True}}, "qc.min_mapping: True should be a number"),
        ({"qc": {"min_mapping": 30}}, "qc.min_mapping: 30 is greater than the maximum of 1"),
        ({"recipe": 3}, "recipe: 3 should be text (put it in quotes) or a list"),
        ({"model": None}, "model: this is empty"),
        ({"horizons": {"auc": [1, 1]}}, "horizons.auc: 1 is listed twice"),
        ({"resampling": {"folds": 1}}, "resampling.folds: 1 is not allowed"),
        ({"outcome": {"event_values": [2]}}, "event_values and censored_values are given together"),
        ({"comparators": {"signature": "age"}}, "'signature' is not allowed"),
        ({"steps": {"screen": {"minc": 0.6}}}, "config: steps: screen: unknown key 'minc'. Did you mean 'min_c'?"),
    ],
)
def test_invalid_setting_is_named_with_its_key(changes, expected_message):
    with pytest.raises(InputError) as error:
        load_recipes(build_config(**changes))
    assert expected_message in str(error.value)


def test_all_problems_are_reported_together():
    with pytest.raises(InputError) as error:
        build_config(seed=-1, titel="x", qc={"exclude": "no"})
    assert len(error.value.problems) == 3


@given(strategies.lists(strategies.tuples(strategies.sampled_from(CONFIG_KEYS), yaml_values), min_size=10))
def test_any_value_is_rejected_or_satisfies_published_schema(settings):
    for key, value in settings:
        for name in reversed(key.split(".")):
            value = {name: value}
        try:
            config = build_config(**value)
        except InputError as error:
            assert all(problem.startswith("config: ") for problem in error.problems)
        else:
            jsonschema.Draft202012Validator(CONFIG_SCHEMA).validate({"clinical": ""} | value)
            assert ProjectConfig.model_validate(json.loads(json.dumps(config.to_dict()))) == config


def test_serialised_settings_keep_integers_and_omit_absent_keys():
    content = build_config(reads={"variants": {"max_fraction": 1}}, horizons={"auc": [1, 2.0]}).to_dict()
    assert json.dumps([content["reads"]["variants"]["max_fraction"], content["horizons"]["auc"]]) == "[1, [1, 2.0]]"
    assert "clip" not in content["reads"]


def test_settings_are_immutable():
    with pytest.raises(ValidationError, match="frozen"):
        build_config().qc.min_depth = 0


@pytest.mark.parametrize("name", RECIPE_NAMES)
def test_recipe_survives_serialisation_in_step_order(name):
    recipe = load_recipe(name)
    assert Recipe.model_validate(json.loads(json.dumps(recipe.to_dict()))) == recipe


def test_step_override_applies_only_to_recipes_with_that_step():
    pms, robust = load_recipes(build_config(recipe=["pms", "robust"], steps={"screen": {"min_c": 0.7}}))
    assert pms.get_step(ScreenStep).min_c == 0.7
    assert pms.get_step(LassoStep) == load_recipe("pms").get_step(LassoStep)
    assert robust == load_recipe("robust")
