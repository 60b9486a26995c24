from support import read_tsv, write_file

from methprog.cli.main import main

OPTIONS = ["--score=true_risk", "--time=time", "--event=event", "--unit=months"]


def test_user_text_is_escaped_and_only_stale_results_are_removed(simulated_directory, empty_project):
    table = read_tsv(simulated_directory / "config/clinical.tsv")
    table["cohort"] = table["cohort"].replace({"validation_a": "<script>$\\x$ 病院", "validation_b": "=1+1"})
    table.to_csv(empty_project / "table.csv", index=False)
    write_file(empty_project / "out/.methprog-evaluate", "")
    user_path = write_file(empty_project / "out/tables/notes.tsv", "user")
    stale_path = write_file(empty_project / "out/figures/gsea.png", "earlier evaluation")
    empty_project.run_command("evaluate", "table.csv", *OPTIONS, "--out=out")
    assert user_path.exists()
    assert not stale_path.exists()
    assert not (empty_project / "out/INCOMPLETE.txt").exists()
    page = (empty_project / "out/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;$\\x$ 病院" in page
    assert "'=1+1" in set(read_tsv(empty_project / "out/metrics.tsv")["cohort"])


def test_output_directory_with_other_files_is_rejected(tmp_path, capsys):
    write_file(tmp_path / "out/notes.txt", "user")
    assert main(["evaluate", "table.csv", *OPTIONS, f"--out={tmp_path / 'out'}"]) == 1
    assert "contains other files" in capsys.readouterr().err
