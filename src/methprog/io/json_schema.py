"""Validation against the bundled schemas, with messages that name the key at fault."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from methprog.errors import suggest_choice
from methprog.files import BUNDLED
from methprog.io.yaml_files import read_bundled_yaml

TYPE_NAMES = {
    "string": "text (put it in quotes)",
    "array": "a list, as [a, b]",
    "object": "a mapping, as {key: value}",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "empty",
}


@cache
def load_schema(name: str) -> dict[str, Any]:
    """Return the bundled JSON Schema `name`."""
    return read_bundled_yaml(BUNDLED / "workflow" / "schemas" / f"{name}.schema.yaml")


@cache
def _build_validator(name: str) -> Any:
    from jsonschema import Draft202012Validator, validators  # slow to import, and most jobs validate nothing

    # JSON Schema accepts 10.0 as an integer, and NaN as a number.
    strict_types = Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: type(value) is int,
            "number": lambda _, value: type(value) in (int, float) and abs(value) < 1e300,
        }
    )
    return validators.extend(Draft202012Validator, type_checker=strict_types)(load_schema(name))


def iter_schema_problems(value: Any, name: str, source: object) -> Iterator[str]:
    """Yield each violation of the bundled schema `name` by `value`, prefixed by `source` and the key."""
    for error in _build_validator(name).iter_errors(value):
        key = ".".join(map(str, error.absolute_path))
        location = f"{source}: {key}" if key else source
        for problem in _describe_error(error):
            yield f"{location}: {problem}"


def _describe_error(error: Any) -> list[str]:
    value = error.instance
    expected = error.validator_value
    match error.validator:
        case "additionalProperties":
            properties = error.schema.get("properties", {})
            return [
                f"unknown key {key!r}. {suggest_choice(str(key), properties)}" for key in value if key not in properties
            ]
        case "required":
            return [f"{key!r} is missing. Add it." for key in expected if key not in value]
        case "enum":
            return [f"{value!r} is not known. {suggest_choice(str(value), expected)}"]
        case "type":
            names = [expected] if isinstance(expected, str) else expected
            return [f"{value!r:.60} should be {' or '.join(TYPE_NAMES[name] for name in names)}."]
        case "anyOf":
            return _describe_error(error.context[0])
        case "minLength":
            return ["this is empty. Fill it in."]
        case "not" | "pattern":
            return [f"{value!r} is not allowed here."]
    return [f"{error.message:.200}."]
