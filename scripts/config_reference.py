"""Writes the JSON Schemas of the config and of recipes, and docs/config.md, from the classes in methprog.config."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from methprog.config.base import ConfigSection
from methprog.config.steps import STEP_TYPES, RecipeFile
from methprog.config.types import ProjectConfig

REPOSITORY = Path(__file__).parents[1]
SCHEMA_HEADER = "# Written by scripts/config_reference.py from the classes in methprog.config.\n"
PAGE_TEMPLATE = """# Configuration

<!-- Written by scripts/config_reference.py from the classes in methprog.config. -->

Paths are relative to the project directory. An unknown key is an error. `--configfile other.yaml` replaces
`config/config.yaml` whole, so nothing is inherited from it.

| Key | Default | Meaning |
|---|---|---|
{config}

## Recipe steps

A recipe is a list of these steps, such as [pms](../config/recipes/pms.yaml). It states the settings that have no
default. Change one for a project under `steps`, or copy the file and give its path as `recipe`.

| Key | Default | Meaning |
|---|---|---|
{steps}
"""


class SchemaGenerator(GenerateJsonSchema):
    """Describes what a user may write: an optional key can be absent, but never null."""

    def nullable_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Any:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def handle_ref_overrides(self, json_schema: Any) -> Any:
        return json_schema  # keeps a key's description where it equals that of its class

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value


def build_schema(section_type: type[BaseModel]) -> dict[str, Any]:
    schema = section_type.model_json_schema(schema_generator=SchemaGenerator)
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    return {"$schema": SchemaGenerator.schema_dialect} | schema | definitions


def build_schemas() -> dict[str, dict[str, Any]]:
    """Return each generated schema by the stem of its file name."""
    step_fields: dict[str, Any] = {
        name: (step_type | None, Field(default=None, description=" ".join(inspect.getdoc(step_type).split())))
        for name, step_type in STEP_TYPES.items()
    }
    steps_type = create_model("Steps", __base__=ConfigSection, __doc__="The settings of each step.", **step_fields)
    return {
        "config": build_schema(ProjectConfig),
        "steps": build_schema(steps_type),
        "recipe": build_schema(RecipeFile),
    }


def iter_keys(schema: dict, definitions: dict, prefix: str = "") -> Iterator[tuple[str, dict]]:
    """Yield the dotted name and the schema of every key under `schema`."""
    for key, key_schema in schema.get("properties", {}).items():
        yield prefix + key, key_schema
        if "$ref" in key_schema:
            yield from iter_keys(definitions[key_schema["$ref"].rpartition("/")[2]], definitions, f"{prefix}{key}.")


def format_rows(schema: dict) -> Iterator[str]:
    for key, key_schema in iter_keys(schema, schema["$defs"]):
        if "description" in key_schema:
            default = key_schema.get("default", {})
            default_cell = "" if default == {} else f"`{json.dumps(default)}`"
            choices = f" One of: {', '.join(key_schema['enum'])}." if "enum" in key_schema else ""
            yield f"| `{key}` | {default_cell} | {key_schema['description']}{choices} |"


def render_files() -> dict[Path, str]:
    """Return the text of each generated file by its path."""
    schemas = build_schemas()
    files = {
        REPOSITORY / f"workflow/schemas/{name}.schema.yaml": SCHEMA_HEADER
        + yaml.safe_dump(json.loads(json.dumps(schema)), sort_keys=False, width=120, default_flow_style=None)
        for name, schema in schemas.items()
    }
    tables = {name: "\n".join(format_rows(schemas[name])) for name in ("config", "steps")}
    return files | {REPOSITORY / "docs/config.md": PAGE_TEMPLATE.format(**tables)}


if __name__ == "__main__":
    for path, text in render_files().items():
        path.write_text(text, encoding="utf-8")
