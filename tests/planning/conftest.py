import os
from pathlib import Path

import pytest
from support import write_file

from methprog.planning.plan import Plan
from methprog.project.inputs import load_project

SAMPLE_IDS = [f"s{index}" for index in range(12)]
BASE_CONFIG = {
    "reference": "genome.fa",
    "samples": "samples.tsv",
    "clinical": "clinical.tsv",
    "outcome": {"unit": "months"},
    "resampling": {"folds": 2},
}


@pytest.fixture
def build_plan(tmp_path, monkeypatch):
    """A function that plans a project with changes to BASE_CONFIG. Sample s0 has FASTQ, and the others have calls."""
    monkeypatch.chdir(tmp_path)
    files = {"genome.fa": ">chr1\nACGT\n", "s0.fq": "@r\nTTGA\n+\nIIII\n" * 100}
    files |= {f"{sample}.cov": "chr1\t2\t2\t50\t1\t1\n" for sample in SAMPLE_IDS[1:]}
    files["samples.tsv"] = "sample,fastq_1,calls\ns0,s0.fq,\n" + "".join(f"{s},,{s}.cov\n" for s in SAMPLE_IDS[1:])
    files["clinical.tsv"] = "sample,time,event,age\n" + "".join(
        f"{sample},{10 + index},1,{50 + index}\n" for index, sample in enumerate(SAMPLE_IDS)
    )
    for name, text in files.items():
        os.utime(write_file(tmp_path / name, text), (1, 1))  # the mtime is part of the keys
    return lambda **changes: Plan(load_project(BASE_CONFIG | changes, Path(), check_files=False))
