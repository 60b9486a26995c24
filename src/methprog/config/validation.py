"""Parsing of user input into settings classes, with messages that name the key at fault."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from methprog.config.base import TYPE_DESCRIPTIONS, UNION_TAG_PREFIX, USER_INPUT, ConfigSection
from methprog.errors import InputError, suggest_choice

Section = TypeVar("Section", bound=ConfigSection)
EXPECTED_TYPES: dict[str, type] = {
    "string_type": str,
    "list_type": list,
    "dict_type": dict,
    "model_type": dict,
    "int_type": int,
    "float_type": float,
    "finite_number": float,
    "bool_type": bool,
}
# Filled in from the error's context and its input, `value`.
MESSAGE_TEMPLATES = {
    "greater_than_equal": "{value!r} is less than the minimum of {ge:g}.",
    "greater_than": "{value!r} is less than or equal to the minimum of {gt:g}.",
    "less_than_equal": "{value!r} is greater than the maximum of {le:g}.",
    "less_than": "{value!r} is greater than or equal to the maximum of {lt:g}.",
    "too_short": "{value!r:.60} is too short: the minimum length is {min_length}.",
    "too_long": "{value!r:.60} is too long: the maximum length is {max_length}.",
    "string_too_long": "{value!r:.60} is too long: the maximum length is {max_length}.",
    "string_pattern_mismatch": "{value!r} is not allowed here.",
    "value_error": "{error}",
}


def parse_section(section_type: type[Section], value: Any, source: object, key_path: Sequence[str] = ()) -> Section:
    """Return `value`, as read from YAML, as a `section_type` with its defaults.

    Raises one InputError with every problem. Each message starts with `source`, such as the file's path, and then the
    key at fault, under `key_path`.
    """
    try:
        return section_type.model_validate(value, context=USER_INPUT)
    except ValidationError as error:
        raise InputError(
            *(f"{source}: {_describe_error(section_type, details, key_path)}" for details in error.errors())
        ) from None


def _describe_error(section_type: type[ConfigSection], error: ErrorDetails, key_path: Sequence[str]) -> str:
    keys = [str(key) for key in error["loc"] if key != "[key]" and not str(key).startswith(UNION_TAG_PREFIX)]
    value, error_type = error["input"], error["type"]
    if error_type in ("extra_forbidden", "invalid_key"):
        key = keys.pop()
        problem = f"unknown key {key!r}. {suggest_choice(key, _find_section_type(section_type, keys).model_fields)}"
    elif error_type == "missing":
        problem = f"{keys.pop()!r} is missing. Add it."
    elif error_type == "literal_error":
        choices = error["ctx"]["expected"].split("'")[1::2]
        problem = f"{value!r} is not known. {suggest_choice(str(value), choices)}"
    elif error_type == "union_type":
        problem = f"{value!r:.60} should be {error['msg']}."
    elif error_type in EXPECTED_TYPES:
        problem = f"{value!r:.60} should be {TYPE_DESCRIPTIONS[EXPECTED_TYPES[error_type]]}."
    elif error_type in MESSAGE_TEMPLATES:
        problem = MESSAGE_TEMPLATES[error_type].format(value=value, **error["ctx"])
    else:
        problem = error["msg"]
    location = ".".join([*key_path, *keys])
    return f"{location}: {problem}" if location else problem


def _find_section_type(section_type: type[ConfigSection], keys: Sequence[str]) -> type[ConfigSection]:
    """Return the class of the section that `keys` lead to. A key that is no field is a name in a mapping."""
    remaining_keys = iter(keys)
    for key in remaining_keys:
        section_type, is_in_mapping = next(_iter_section_types(section_type.model_fields[key].annotation))
        if is_in_mapping:
            next(remaining_keys)
    return section_type


def _iter_section_types(annotation: Any, is_in_mapping: bool = False) -> Iterator[tuple[type[ConfigSection], bool]]:
    if isinstance(annotation, type) and issubclass(annotation, ConfigSection):
        yield annotation, is_in_mapping
    for argument in get_args(annotation):
        yield from _iter_section_types(argument, is_in_mapping or getattr(annotation, "__origin__", None) is dict)
