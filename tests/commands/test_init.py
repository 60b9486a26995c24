import shutil

import pytest
from support import REPOSITORY, write_file

from methprog.cli.main import main


@pytest.mark.slow
def test_snakemake_runs_in_initialised_directory(empty_project):
    empty_project.run_command("init", ".")
    assert empty_project.count_pending_jobs()["select_features"] == 11
    assert not (empty_project / "results").exists()
    write_file(empty_project / "results/report.html", "user")
    empty_project.run_command("store", module="snakemake")
    assert (empty_project / "results/replaced/report.html").read_text() == "user"
    assert len(list(empty_project.root.glob("store/*/*.zarr"))) == 200
    assert "import_calls" not in empty_project.count_pending_jobs()


def test_snakemake_runs_in_checkout(empty_project):
    for name in ("workflow", "config", "envs"):
        shutil.copytree(REPOSITORY / name, empty_project / name)
    assert empty_project.count_pending_jobs()["write_report"] == 1


def test_existing_user_file_is_not_overwritten(empty_project, capsys):
    write_file(empty_project / "config/config.yaml", "user")
    for command in ("init", "simulate"):
        assert main([command, str(empty_project.root)]) == 1
        assert "already has a different config/config.yaml" in capsys.readouterr().err
    assert [path.name for path in empty_project.root.rglob("*.*")] == ["config.yaml"]


def test_recipe_for_genes_gets_expression_example(tmp_path):
    assert main(["init", str(tmp_path / "genes"), "--recipe", "immune-genes"]) == 0
    assert main(["init", str(tmp_path / "cpgs"), "--recipe", "robust"]) == 0
    assert "assay: expression" in (tmp_path / "genes/config/config.yaml").read_text()
    assert (tmp_path / "genes/data/counts.tsv.gz").exists()
    assert (tmp_path / "cpgs/config/samples.tsv").exists()
