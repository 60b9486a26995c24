"""YAML files."""

import pytest
import yaml
from support import write_file

from methprog.errors import InputError
from methprog.io.yaml_files import read_yaml


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("discovery: [a]\nseed: 1\n'discovery': [b]\n", "'discovery' is repeated, on lines 1 and 3"),
        ("steps:\n  - screen: {min_depth: 5, min_depth: 1}\n", "'min_depth' is repeated"),
        ("rows: {1: a, 0x1: b}\n", "'0x1' is repeated"),
    ],
)
def test_repeated_yaml_key_raises(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_yaml(write_file(tmp_path / "config.yaml", text))


def test_yaml_mapping_may_override_merged_key(tmp_path):
    text = "a: &a {unit: days}\nb: {c: &c {<<: *a, unit: months}}\nd: {<<: *c, unit: years}\n"
    assert read_yaml(write_file(tmp_path / "config.yaml", text)) == yaml.safe_load(text)
