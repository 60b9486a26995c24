"""Lists the config keys and step settings that no test marks with `config_key`."""

import ast
from pathlib import Path

from config_reference import build_schemas, iter_keys

TEST_DIRECTORY = Path(__file__).parents[1] / "tests"


def list_config_keys() -> set[str]:
    """Return the dotted name of every setting that has no settings under it."""
    schemas = build_schemas()
    keys = {
        key
        for name, prefix in (("config", ""), ("steps", "steps."))
        for key, _ in iter_keys(schemas[name], schemas[name]["$defs"], prefix)
    }
    return keys - {key.rpartition(".")[0] for key in keys}


def list_marked_keys() -> set[str]:
    """Return the arguments of every `pytest.mark.config_key` in the tests."""
    return {
        argument.value
        for path in TEST_DIRECTORY.rglob("test_*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.config_key"
        for argument in node.args
        if isinstance(argument, ast.Constant)
    }


if __name__ == "__main__":
    print(*sorted(list_config_keys() - list_marked_keys()), sep="\n")
