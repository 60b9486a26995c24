import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import pytest

from methprog.cli.main import main, parse_arguments
from methprog.cli.parser import SUBCOMMANDS
from methprog.commands import simulate
from methprog.simulate.design import Design


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "methprog", "--help"]
    import_log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    module_names = {line.rpartition("|")[2].strip() for line in import_log.splitlines()}
    assert "methprog.cli.parser" in module_names
    assert module_names.isdisjoint({"pydantic", "numpy", "pandas"})


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_subcommand_resolves_to_function(name):
    assert callable(import_module(SUBCOMMANDS[name].module_name).run_command)


@pytest.mark.parametrize(
    ("arguments", "expected_directory", "expected_options"),
    [
        ([], ".", []),
        (["study"], "study", []),
        (["--cores", "4"], ".", ["--cores", "4"]),
        (["study", "matrices", "-n", "--help"], "study", ["matrices", "-n", "--help"]),
    ],
)
def test_run_passes_options_to_snakemake(arguments, expected_directory, expected_options):
    options = parse_arguments(["run", *arguments])
    assert options.directory == Path(expected_directory)
    assert options.options == expected_options


def test_simulate_options_set_every_design_field(monkeypatch):
    simulate_project = Mock()
    monkeypatch.setattr(simulate, "simulate_project", simulate_project)
    values = {field.name: field.default + 1 for field in fields(Design)}
    assert main(["simulate", "study", *(f"--{name.replace('_', '-')}={value}" for name, value in values.items())]) == 0
    simulate_project.assert_called_once_with(Path("study"), Design(**values), "calls")
