"""The commands of the reference pages, run as they are written on substitute files. The tutorial has its own test."""

import re
import shlex
import shutil

import pandas as pd
import pytest
from support import REPOSITORY, read_tsv, write_file

from methprog.cli.main import main
from methprog.signature.published import open_model

# page, its command's prefix, and a word that it prints or a file that it writes
COMMANDS = [
    ("README.md", "predict", "new-sample"),
    ("docs/clinical.md", "evaluate", "evaluation/metrics.tsv"),
    ("docs/outputs.md", "export", "levels.tsv.gz"),
    ("docs/expression.md", "predict hcc", "tumour"),
    ("docs/biology.md", "download --list", "hallmark"),
]


@pytest.mark.slow
def test_documented_commands_run_as_written(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    calls = read_tsv("config/samples.tsv")["calls"]
    shutil.copy(calls[calls.str.endswith(".cov.gz")].iloc[0], "new-sample.bismark.cov.gz")
    shutil.copy("results/panel.bed", "panel.bed")
    (project / "my-study").symlink_to(".")
    clinical = read_tsv("config/clinical.tsv").rename(
        columns={"true_risk": "risk", "time": "months", "event": "status"}
    )
    clinical.to_csv("table.csv", index=False)
    genes = [gene.name for gene in open_model("hcc-45-pairs").inputs]
    write_file(project / "fpkm.tsv", pd.DataFrame({"tumour": [1.537 * n for n in range(64)]}, genes).to_csv(sep="\t"))
    for page, command_prefix, expected_output in COMMANDS:
        command = re.search(rf"(?m)^methprog ({command_prefix}[^#\n]*)", (REPOSITORY / page).read_text())[1]
        assert main(shlex.split(command)) == 0
        assert expected_output in capsys.readouterr().out or (project / expected_output).exists()
