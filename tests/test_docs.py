"""The commands, config examples and links in the docs."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import REPOSITORY

from methprog import __version__
from methprog.cli.main import main
from methprog.cli.parser import build_parser
from methprog.io.json_schema import iter_schema_problems

PAGES = [REPOSITORY / "README.md", REPOSITORY / "config/README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


def find_code_blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def run_command(command, directory):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    process = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr[-2500:]
    return process.stdout


@for_each_page
def test_documented_commands_parse(page):
    script = "".join(find_code_blocks(page, "sh")).replace("\\\n", "")
    for command in re.findall(r"(?m)^methprog ((?!run)[^>|#\n]*)", script):
        assert build_parser().parse_args(shlex.split(command)).command
    for target in re.findall(r"(?m)^make (\S+)", script):
        assert f"\n{target}:" in (REPOSITORY / "Makefile").read_text()


@for_each_page
def test_documented_config_examples_are_valid(page):
    for block in find_code_blocks(page, "yaml"):
        content = yaml.safe_load(block)
        is_recipe = isinstance(content.get("steps"), list)
        assert not list(
            iter_schema_problems(*((content, "recipe") if is_recipe else ({"clinical": ""} | content, "config")), page)
        )


@for_each_page
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_citation_has_current_version():
    assert yaml.safe_load((REPOSITORY / "CITATION.cff").read_text())["version"] == __version__


def test_bash_completes_commands_and_options(tmp_path, capsys):
    assert main(["completion", "bash"]) == 0
    query_template = 'COMP_WORDS=({}); COMP_CWORD={}; _shtab_methprog; echo "${{COMPREPLY[@]}}"\n'
    script = (
        capsys.readouterr().out
        + query_template.format("methprog pre", 1)
        + query_template.format("methprog predict --ye", 2)
    )
    assert run_command(["bash", "-c", script], tmp_path).split() == ["predict", "--years"]


@pytest.mark.slow
def test_tutorial_and_api_examples_run(tmp_path):
    output = run_command(["bash", "-euc", "".join(find_code_blocks(REPOSITORY / "docs/tutorial.md", "sh"))], tmp_path)
    assert re.search(r"(?m)^S0160\t\S+\t(high|low)\t", output)
    assert "east" in (tmp_path / "my-study/results/report.html").read_text()
    output = run_command(
        [sys.executable, "-c", "".join(find_code_blocks(REPOSITORY / "docs/api.md", "python"))], tmp_path / "my-study"
    )
    assert "c_index" in output
