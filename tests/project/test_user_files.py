"""A complete run on unusual but valid input files gives the same scores as on clean ones. The cohort is simulated."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import read_tsv, write_file

from methprog.errors import InputError
from methprog.methylation.formats import detect_layout
from methprog.methylation.parser import read_calls
from methprog.project.inputs import open_project

pytestmark = pytest.mark.slow

SPECIAL_CHARACTER_IDS = [
    "a b",
    "it's",
    'say "x"',
    "$(touch ran)",
    "`touch ran`",
    "../../up",
    "<script>x</script>",
    "=1+1",
    "患者",
    "{x}",
]
CALLS_FORMAT = "skip chrom pos depth methylated"


def read_calls_table(path):
    blocks = [
        pd.DataFrame(
            {"chr": np.array(names)[contig], "pos": start + 1, "N": methylated + unmethylated, "X": methylated}
        )
        for names, contig, start, methylated, unmethylated, *_ in read_calls(path, detect_layout(path))
    ]
    return pd.concat(blocks)


def read_scores(runner):
    return read_tsv(runner / "results/scores.tsv").set_index("sample")["score"]


def write_untrusted_model(finished_project, path):
    text = "<script>{{ 7 * 191 }}$(touch ran)"
    model = json.loads((finished_project / "results/model.json").read_text())
    model["provenance"] = dict.fromkeys(model["provenance"], text)
    for index, feature in enumerate(model["features"]):
        feature["name"] = f"={text}{index}"
    return write_file(path, json.dumps(model)).name


def test_special_ids_workbook_declared_format_and_untrusted_model_preserve_scores(finished_project, project):
    samples = read_tsv(project / "config/samples.tsv")
    clinical = read_tsv(project / "config/clinical.tsv")
    validation_ids = clinical["sample"][clinical["cohort"] != "discovery"]
    new_ids = dict(zip(validation_ids, SPECIAL_CHARACTER_IDS, strict=False))
    samples["calls_format"] = ""
    for row_index, sample in samples["sample"][samples["sample"].isin(new_ids)].items():
        name = re.sub("[/{<]", "", f"{new_ids[sample]}.csv")
        read_calls_table(project / samples["calls"][row_index]).to_csv(project / name, lineterminator="\r")
        samples.loc[row_index, ["calls", "calls_format"]] = [name, CALLS_FORMAT]
    samples.replace({"sample": new_ids}).to_csv(project / "config/samples.tsv", sep=";", index=False)
    clinical = clinical.replace({"sample": new_ids, "cohort": {"validation_a": "<script>$(touch ran) 病院"}})
    with pd.ExcelWriter(project / "config/clinical.xlsx", engine="openpyxl") as writer:
        clinical.to_excel(writer, index=False, startrow=2)
        for (cell,) in writer.book.active.iter_rows(max_col=1):
            cell.data_type = "s"  # or =1+1 would be saved as a formula
    project.update_config(
        clinical="config/clinical.xlsx",
        title="<script>title",
        model=write_untrusted_model(finished_project, project / "untrusted.json"),
    )
    project.run()

    expected_scores = read_scores(finished_project)
    actual_scores = read_scores(project)
    assert actual_scores.sort_index().equals(expected_scores.rename(new_ids).rename({"=1+1": "'=1+1"}).sort_index())
    page = (project / "results/report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;{{ 7 * 191 }}" in page
    assert not [path for path in project.root.glob("results/**/*.tsv") if re.search(r"(?m)(^|\t)=", path.read_text())]
    assert not [path for name in ("ran", "up*") for path in project.root.parent.rglob(name)]
    output = project.run_command("predict", "untrusted.json", "a b.csv", "--calls-format", CALLS_FORMAT).stdout
    assert float(output.splitlines()[1].split("\t")[1]) == actual_scores["a b"]

    project.edit_file(
        "config/samples.tsv", lambda text: text.replace(CALLS_FORMAT, "skip chrom pos depth unmethylated")
    )
    assert project.count_pending_jobs()["import_calls"] > 0


@pytest.mark.parametrize("name", ["<lane>.cov.gz", "{lane}.cov.gz"])
def test_path_with_snakemake_placeholder_raises_input_error(project, name):
    calls_path = read_tsv(project / "config/samples.tsv")["calls"][0]
    (project / calls_path).rename(project / name)
    project.edit_file("config/samples.tsv", lambda text: text.replace(calls_path, name))
    with pytest.raises(InputError, match="placeholder"):
        open_project(project.root)


def test_predict_reads_dss_file_as_calls_despite_matrix_like_header(finished_project, empty_project):
    first_sample = read_tsv(finished_project / "config/samples.tsv").iloc[0]
    read_calls_table(finished_project / first_sample["calls"]).to_csv(empty_project / "x.txt", sep="\t", index=False)
    row = (
        empty_project.run_command("predict", finished_project / "results/model.json", "x.txt")
        .stdout.splitlines()[1]
        .split("\t")
    )
    assert float(row[1]) == approx(read_scores(finished_project)[first_sample["sample"]])
