"""A run deletes only what a run wrote, and never leaves mixed results unmarked."""

import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write_file

from methprog.io.files import compute_file_digest, write_json
from methprog.jobs.optional_results import compute_samples_digest, remove_stale_optional_results
from methprog.jobs.publish import publish_model
from methprog.project import publishing
from methprog.project.publishing import is_intact, publish_directory


def publish_texts(output_directory, files):
    with publish_directory(output_directory) as staging_directory:
        for name, text in files.items():
            write_file(staging_directory / name, text)


def read_files(directory):
    paths = (path for path in directory.rglob("[!.]*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


def test_stale_results_are_deleted_and_user_files_retained(tmp_path):
    publish_texts(tmp_path / "figures", {"roc.png": "1", "cox.png": "1"})
    write_file(tmp_path / "figures/figure_2.png", "user")
    write_file(tmp_path / "figures/paper/cox.png", "user")
    publish_texts(tmp_path / "figures", {"roc.png": "2"})
    assert read_files(tmp_path / "figures") == {"roc.png": "2", "figure_2.png": "user", "paper/cox.png": "user"}
    assert not (tmp_path / "replaced").exists()


def test_untracked_results_of_released_version_are_moved(tmp_path):
    for name in ("therapy.tsv", "cox.tsv", "notes.tsv"):
        write_file(tmp_path / "tables" / name, "old")
    publish_texts(tmp_path / "tables", {"cox.tsv": "new"})
    assert read_files(tmp_path / "tables") == {"cox.tsv": "new", "notes.tsv": "old"}
    assert read_files(tmp_path / "replaced/tables") == {"cox.tsv": "old", "therapy.tsv": "old"}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from(["cox.tsv", "a.tsv", "sub/b.tsv"]))), max_size=6))
def test_no_sequence_of_runs_loses_user_content(tmp_path_factory, steps):
    results_directory = tmp_path_factory.mktemp("results")
    for index, (is_run, names) in enumerate(steps):
        if not is_run:
            for name in names:
                write_file(results_directory / "tables" / name, f"user {index} {name}")
            continue
        user_texts = {text for text in read_files(results_directory).values() if text.startswith("user")}
        expected = dict.fromkeys(names, f"run {index}")
        publish_texts(results_directory / "tables", expected)
        actual = read_files(results_directory)
        assert user_texts <= set(actual.values())
        assert {name[len("tables/") :]: text for name, text in actual.items() if text.startswith("run")} == expected


def test_interrupted_publication_is_marked_and_repaired(tmp_path, monkeypatch):
    publish_texts(tmp_path / "tables", {"a.tsv": "1", "b.tsv": "1"})
    publishing.mark_complete(tmp_path)
    write_file(tmp_path / "report.html", "1")
    replace = os.replace

    def fail_on_second_table(source, destination):
        if str(destination).endswith("tables/b.tsv"):
            raise OSError
        replace(source, destination)

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(os, "replace", fail_on_second_table)
        publish_texts(tmp_path / "tables", {"a.tsv": "2", "b.tsv": "2"})
    assert set(read_files(tmp_path)) == {"INCOMPLETE.txt", "report.outdated.html", "tables/a.tsv", "tables/b.tsv"}
    publish_texts(tmp_path / "tables", {"c.tsv": "3"})
    publishing.mark_complete(tmp_path)
    assert read_files(tmp_path) == {"tables/c.tsv": "3"}


def test_deleted_result_is_detected(tmp_path):
    publish_texts(tmp_path / "tables", {"a.tsv": "1"})
    assert is_intact(tmp_path / "tables")
    (tmp_path / "tables/a.tsv").unlink()
    assert not is_intact(tmp_path / "tables")


@pytest.mark.parametrize(("is_input", "expected_path"), [(True, "model.json"), (False, "replaced/model.json")])
def test_user_model_and_panel_survive_run_without_model(tmp_path, is_input, expected_path):
    write_file(tmp_path / "model.json", "user model")
    write_file(tmp_path / "panel.bed", "user panel")
    fit = write_file(tmp_path / "work/fit.json", json.dumps({"model": None, "reason": "No feature passed."}))
    publish_model(fit, [tmp_path / "model.json"] if is_input else [], tmp_path / "work/published.json")
    assert (tmp_path / expected_path).read_text() == "user model"
    assert (tmp_path / "model.json").exists() == is_input
    assert (tmp_path / "panel.bed").read_text() == "user panel"


def test_stale_matrices_and_multiqc_report_are_removed(tmp_path):
    manifest = tmp_path / "work/training/manifest.json"
    write_json(manifest, {"units": {"S1": "a"}})
    matrix = write_file(tmp_path / "matrices/chr1.txt", "levels").rename(tmp_path / "matrices/chr1.tsv.gz")
    write_json(
        tmp_path / "work/matrices/chr1.json",
        {"samples": compute_samples_digest([manifest]), "digest": compute_file_digest(matrix)},
    )
    publish_texts(tmp_path / "multiqc", {"multiqc_report.html": "1", "multiqc_report_data/data.json": "1"})
    for name in ("matrices/notes.txt", "multiqc/multiqc_report_data/notes.txt"):
        write_file(tmp_path / name, "user")
    remove_stale_optional_results(tmp_path, [manifest], has_reads=True)
    assert matrix.exists()
    assert (tmp_path / "multiqc/multiqc_report.html").exists()
    write_json(manifest, {"units": {"S1": "b"}})
    remove_stale_optional_results(tmp_path, [manifest], has_reads=False)
    assert read_files(tmp_path / "matrices") == {"notes.txt": "user"}
    assert read_files(tmp_path / "multiqc") == {"multiqc_report_data/notes.txt": "user"}
