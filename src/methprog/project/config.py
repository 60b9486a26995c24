"""Validation of a project's config against the keys that its assay accepts."""

from collections.abc import Iterator
from typing import Any

from methprog.assays import ASSAY_NAMES, get_assay
from methprog.config.loading import parse_config
from methprog.config.types import ProjectConfig
from methprog.errors import InputError, raise_problems


def parse_project_config(content: Any, source: object = "config") -> ProjectConfig:
    """Return `content`, a config as read from YAML, with its defaults.

    Raises InputError, with messages that start with `source`, if a key is invalid, missing or for another assay.
    """
    config = parse_config(content, source)
    if config.matrices is not None and "assay" not in config.model_fields_set:
        raise InputError(f"{source}: state what `matrices` contain, with `assay: array` or `assay: expression`.")
    raise_problems(f"{source}: {problem}" for problem in _iter_assay_key_problems(config))
    return config


def _iter_assay_key_problems(config: ProjectConfig) -> Iterator[str]:
    for key in get_assay(config.assay).capabilities.required_keys:
        if getattr(config, key) is None:
            yield f"{key!r} is missing: assay {config.assay} needs it."
    assays_by_key: dict[str, list[str]] = {}
    for assay_name in ASSAY_NAMES:
        capabilities = get_assay(assay_name).capabilities
        for key in (*capabilities.required_keys, *capabilities.optional_keys):
            assays_by_key.setdefault(key, []).append(assay_name)
    for key, assay_names in sorted(assays_by_key.items()):
        if getattr(config, key) is not None and config.assay not in assay_names:
            yield f"{key!r} is for assay {' or '.join(assay_names)}, not {config.assay}."
