"""Reading YAML, with repeated keys rejected."""

import io
from pathlib import Path
from typing import Any

import yaml

from methprog.errors import InputError
from methprog.io.files import open_input


class _UniqueKeyLoader(yaml.SafeLoader):
    """YAML forbids a repeated key, but PyYAML silently keeps its last value."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        # Checked before `<<` is expanded, since a mapping may override the keys that it merges.
        node = super().compose_mapping_node(anchor)
        first_lines: dict[Any, int] = {}
        for key_node, _ in node.value:
            if isinstance(key_node, yaml.ScalarNode) and key_node.tag in self.yaml_constructors:
                key = self.construct_object(key_node)
                line = key_node.start_mark.line + 1
                if key in first_lines:
                    raise yaml.YAMLError(
                        f"the key {key_node.value!r} is repeated, on lines {first_lines[key]} and {line}. Keep one."
                    )
                first_lines[key] = line
        return node


def read_bundled_yaml(path: Path) -> Any:
    """Return the content of a YAML file that users do not edit. libyaml is faster, but accepts repeated keys."""
    return yaml.load(path.read_bytes(), yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)


def read_yaml(path: Path) -> Any:
    """Return the content of the YAML file at `path`. Invalid syntax or a repeated key raises InputError."""
    with open_input(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        try:
            return yaml.load(text, _UniqueKeyLoader)
        except yaml.YAMLError as error:
            raise InputError(f"{path}: this is not valid YAML: {' '.join(str(error).split())}") from None
