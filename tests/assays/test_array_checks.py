import pytest
from support import write_file

from methprog.errors import InputError
from methprog.project.inputs import load_project

CONFIG = {
    "recipe": "robust",
    "assay": "array",
    "matrices": ["betas.csv"],
    "manifest": "manifest.csv",
    "clinical": "clinical.tsv",
    "outcome": {"unit": "months"},
}


@pytest.fixture(autouse=True)
def array_files(tmp_path):
    write_file(tmp_path / "clinical.tsv", "sample,time,event,cohort\na,12,1,discovery\nb,24,0,discovery\nc,18,1,east\n")
    write_file(tmp_path / "manifest.csv", "probe,chrom,pos\ncg00000001,chr1,100\n")
    write_file(tmp_path / "betas.csv", "probe,a,b\ncg00000001,0.5,0.2\n")
    write_file(tmp_path / "east.csv", "probe,c\ncg00000001,0.4\n")


@pytest.mark.parametrize(
    ("rows", "changes", "message"),
    [
        ("cg00000001,3.7,-2.1\n", {}, "M-values"),
        ("cg00000008,0.5,0.2\ncg00000009,0.5,0.2\n", {}, "manifest"),
        ("cg00000001,0.5,0.2\n", {"recipe": "pms", "steps": {"screen": {"contigs": ["chr7"]}}}, "no CpGs on chr7"),
    ],
)
def test_invalid_matrix_raises_input_error(tmp_path, rows, changes, message):
    write_file(tmp_path / "betas.csv", "probe,a,b\n" + rows)
    with pytest.raises(InputError, match=message):
        load_project(CONFIG | changes, tmp_path)


@pytest.mark.config_key("matrices")
def test_samples_come_from_every_matrix(tmp_path):
    sources = load_project(CONFIG | {"matrices": ["east.csv", "betas.csv"]}, tmp_path).sources
    assert [(sample_id, *source.files) for sample_id, source in sources.items()] == [
        ("a", "betas.csv"),
        ("b", "betas.csv"),
        ("c", "east.csv"),
    ]


def test_sample_in_two_matrices_raises_input_error(tmp_path):
    write_file(tmp_path / "east.csv", "probe,b,c\ncg00000001,0.4,0.1\n")
    with pytest.raises(InputError, match="b: in more than one matrix"):
        load_project(CONFIG | {"matrices": ["betas.csv", "east.csv"]}, tmp_path)


@pytest.mark.config_key("manifest")
def test_manifest_determines_contigs_of_probes(tmp_path):
    write_file(tmp_path / "chr7.csv", "probe,chrom,pos\ncg00000001,chr7,100\n")
    config = CONFIG | {"recipe": "pms", "steps": {"screen": {"contigs": ["chr7"]}}}
    with pytest.raises(InputError, match="no CpGs on chr7"):
        load_project(config, tmp_path)
    assert list(load_project(config | {"manifest": "chr7.csv"}, tmp_path).sources) == ["a", "b"]
