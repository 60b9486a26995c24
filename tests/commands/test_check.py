import shutil

import yaml
from support import read_tsv, write_file

from methprog.cli.main import main


def test_check_prints_event_count_and_expected_false_positives(simulated_directory, capsys):
    assert main(["check", str(simulated_directory)]) == 0
    messages = capsys.readouterr().err
    clinical = read_tsv(simulated_directory / "config/clinical.tsv")
    event_count = clinical.query("cohort == 'discovery' and time > 0")["event"].sum()
    assert f"{event_count} events" in messages
    assert "Under the null hypothesis, expect about" in messages


def test_check_lists_every_problem_at_once(simulated_directory, tmp_path, capsys):
    directory = shutil.copytree(simulated_directory, tmp_path / "copy")
    (directory / "data/calls/S0001.bismark.cov.gz").unlink()
    write_file(directory / "data/calls/S0004.bismark.cov.gz", "")
    clinical_path = directory / "config/clinical.tsv"
    clinical_path.write_text(clinical_path.read_text().replace("S0003", "S0002"))
    config_path = directory / "config/config.yaml"
    config_path.write_text(yaml.safe_dump(yaml.safe_load(config_path.read_text()) | {"steps": {"lasso": {"fold": 3}}}))
    assert main(["run", str(directory)]) == 1
    messages = capsys.readouterr().err
    for problem in (
        "S0001.bismark.cov.gz: cannot be read",
        "S0004.bismark.cov.gz: there are no calls",
        "'S0002' is listed twice",
        "Did you mean 'folds'",
    ):
        assert problem in messages
