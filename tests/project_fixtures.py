"""Fixtures that run a project through its command line."""

import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from methprog.commands.scaffold import simulate_project
from methprog.files import BUNDLED
from methprog.simulate.design import Design

QUICK_CONFIG = {
    "steps": {"forest": {"trees": 60}, "lasso": {"repeats": 3}},
    "resampling": {"folds": 2, "permutations": 5, "splits": 1},
    "covariates": ["age"],
}
FIT_TARGETS = ["results/work/fits/full/fit.json", "results/pmcs.tsv.gz", "results/pmrs.tsv"]


@dataclass
class ProjectRunner:
    """Runs commands in subprocesses, with the project directory `root` as working directory."""

    root: Path
    snakefile = BUNDLED / "workflow/Snakefile"

    def __truediv__(self, name):
        return self.root / name

    def update_config(self, **changes):
        path = self / "config/config.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes))

    def edit_file(self, name, transform):
        (self / name).write_text(transform((self / name).read_text()))

    def run_command(self, *arguments, module="methprog", status=0):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        process = subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)
        assert status in (process.returncode, None), process.stderr[-2500:]
        assert "Traceback" not in process.stderr
        return process

    def run(self, *options):
        return self.run_command("run", ".", *options, "--cores", "2")

    def build_tables(self, *options):
        """Build every result except the figures and the report."""
        return self.run("results/metrics.tsv", "results/work/published.json", *FIT_TARGETS, *options)

    def count_pending_jobs(self, *options):
        """Return the number of jobs of each rule in a dry run of `snakemake`."""
        lines = self.run_command("-n", *options, module="snakemake").stdout.splitlines()
        return Counter(line.split()[1].rstrip(":") for line in lines if line.split()[:1] in (["rule"], ["localrule"]))


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory):
    runner = ProjectRunner(tmp_path_factory.mktemp("finished") / "my project")
    simulate_project(runner.root, Design(discovery=90, validation=45, cpgs=4000, regions=16, signal=1.8))
    runner.update_config(**QUICK_CONFIG)
    runner.run()
    return runner


@pytest.fixture
def project(finished_project, tmp_path):
    """A copy of `finished_project` that a test may modify."""
    return ProjectRunner(shutil.copytree(finished_project.root, tmp_path / "copy"))


@pytest.fixture
def empty_project(tmp_path):
    return ProjectRunner(tmp_path)
