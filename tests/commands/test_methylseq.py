"""Starting a project from nf-core/methylseq. The file names are as in that pipeline's tests."""

import json

import pytest
from support import write_file

from methprog.cli.main import main
from methprog.errors import InputError
from methprog.project.inputs import open_project

CALLS = "chr1\t2\t2\t50\t1\t1\n"
FASTQ = "@r\nATGT\n+\nIIII\n"
COVERAGE_DIRECTORY = "bismark/methylation_calls/methylation_coverage"


def run_init(tmp_path, source, *options):
    write_file(tmp_path / "genome.fa", ">chr1\nACGT\n")
    return main(["init", str(tmp_path / "study"), "--methylseq", str(tmp_path / source), *options])


def complete_project(tmp_path):
    """Fill in the outcomes and their unit, which the pipeline does not record, and return the project."""
    with pytest.raises(InputError, match="state the unit"):
        open_project(tmp_path / "study")
    for name, old, new in (("config.yaml", "# unit", "unit"), ("clinical.tsv", "\t\t\n", "\t12\t1\n")):
        path = tmp_path / "study/config" / name
        path.write_text(path.read_text().replace(old, new))
    return open_project(tmp_path / "study")


@pytest.mark.parametrize(
    "names",
    [
        {
            "A_1": f"{COVERAGE_DIRECTORY}/A_1_1_val_1_bismark_bt2_pe.deduplicated.bismark.cov.gz",
            "A": f"{COVERAGE_DIRECTORY}/A_trimmed_bismark_hisat2.bismark.cov.gz",
            "B": f"{COVERAGE_DIRECTORY}/B_R1_bismark_bt2_pe.bismark.cov.gz",
            "=C_R1": f"{COVERAGE_DIRECTORY}/=C_R1_trimmed_bismark_bt2.deduplicated.bismark.cov.gz",
            "D": f"{COVERAGE_DIRECTORY}/D.merged_bismark_bt2.bismark.cov.gz",
        },
        {
            "S": f"{COVERAGE_DIRECTORY}/S_1.merged_bismark_bt2_pe.deduplicated.bismark.cov.gz",
            "S_1": f"{COVERAGE_DIRECTORY}/S_1_1.merged_bismark_hisat2_pe.bismark.cov.gz",
            "T_1": f"{COVERAGE_DIRECTORY}/T_1.merged_bismark_bt2.bismark.cov.gz",
            "U": f"{COVERAGE_DIRECTORY}/U_1_bismark_bt2_pe.bismark.cov.gz",
            "V": f"{COVERAGE_DIRECTORY}/V_R1_001_bismark_bt2_pe.bismark.cov.gz",
        },
        {"A_1": "methyldackel/A_1.markdup.sorted_CpG.bedGraph", "B.2": "methyldackel/B.2.sorted_CpG.bedGraph"},
    ],
)
def test_results_directory_gives_calls_files_by_sample(tmp_path, names):
    ignored_names = [
        "methyldackel/A_1.markdup.sorted_CHH.bedGraph",
        "bismark/coverage2cytosine/coverage/A.NOMe.GpC.cov.gz",
    ]
    for name in (*names.values(), *ignored_names, "work/ab/cd/A_1.sorted_CpG.bedGraph"):
        write_file(tmp_path / "out" / name, CALLS)
    write_file(tmp_path / "out/pipeline_info/params_2025.json", json.dumps({"fasta": str(tmp_path / "genome.fa")}))
    assert run_init(tmp_path, "out") == 0
    sources = complete_project(tmp_path).sources
    assert {sample: source.files for sample, source in sources.items()} == {
        sample: [str(tmp_path / "out" / name)] for sample, name in names.items()
    }


def test_sample_sheet_gives_lanes_and_requires_kit(tmp_path, capsys):
    for name in "abcd":
        write_file(tmp_path / f"run/{name}.fq", FASTQ)
    write_file(tmp_path / "run/sheet.csv", "sample,fastq_1,fastq_2,genome\n007,a.fq,,\n007,b.fq,,\nx,c.fq,d.fq,\n")
    reference = f"--reference={tmp_path / 'genome.fa'}"
    assert run_init(tmp_path, "run/sheet.csv", reference) == 1
    assert "Add --kit" in capsys.readouterr().err
    assert run_init(tmp_path, "run/sheet.csv", reference, "--kit=rrbs") == 0
    sources = complete_project(tmp_path).sources
    assert {sample: (source.kit, list(map(len, source.lanes))) for sample, source in sources.items()} == {
        "007": ("rrbs", [1, 1]),
        "x": ("rrbs", [2]),
    }


@pytest.mark.parametrize(
    ("files", "source", "message"),
    [
        (["out/multiqc/report.html"], "out", "contains no"),
        (["out/1/A_CpG.bedGraph", "out/2/A_CpG.bedGraph"], "out", "'A' has several files"),
        (["out/A_CpG.bedGraph"], "out", "--reference"),
        (["sheet.csv"], "sheet.csv", "line 2: there is no file 'lost.fq'"),
    ],
)
def test_invalid_source_fails_and_writes_nothing(tmp_path, capsys, files, source, message):
    for name in files:
        write_file(tmp_path / name, "sample,fastq_1\na,lost.fq\n")
    assert run_init(tmp_path, source) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "study").exists()
