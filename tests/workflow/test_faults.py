"""After any fault, a rerun gives identical results or a clear error, and no input has been modified."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
import time
from random import Random

import pytest
from project_fixtures import ProjectRunner
from support import read_tsv, write_file

from methprog.io.files import compute_file_digest, read_json
from methprog.planning.memory import get_memory_limit_mb
from methprog.planning.staleness import OUTPUT_DIRECTORIES

RESULT_FILES = ("model.json", "pmcs.tsv.gz", "pmrs.tsv", "scores.tsv", "metrics.tsv")
RUN_COMMAND = [sys.executable, "-m", "methprog", "run", "."]
TABLE_TARGETS = [f"results/{name}" for name in ("work/published.json", *RESULT_FILES[1:])]


def assert_results_unchanged(project, finished_project):
    for name in RESULT_FILES:
        assert (project / "results" / name).read_bytes() == (finished_project / "results" / name).read_bytes(), name
    for path in (finished_project / "data").rglob("*.gz"):
        assert compute_file_digest(project / path.relative_to(finished_project.root)) == compute_file_digest(path)


def delete_outputs(project):
    for name in ("results", "store", ".snakemake"):
        shutil.rmtree(project / name)


def read_array_paths(project, role="training"):
    manifest = read_json(project / f"results/work/{role}/manifest.json")
    return {sample: project / manifest["store"] / array_path for sample, array_path in manifest["units"].items()}


@pytest.mark.slow
def test_results_are_identical_after_twenty_random_kills(finished_project, project):
    rng = Random(1)
    kill_count = 0
    delete_outputs(project)
    while kill_count < 20:
        run = subprocess.Popen(
            [*RUN_COMMAND, "--cores", "2"], cwd=project.root, stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        for line in run.stderr:
            if line.startswith(("Job stats", "Nothing to be done")):
                break
        time.sleep(rng.uniform(0, 4))
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
            kill_count += 1
            run.communicate()
        else:
            assert run.returncode == 0, run.stderr.read()
            assert_results_unchanged(project, finished_project)
            delete_outputs(project)
    project.run()
    assert_results_unchanged(project, finished_project)


@pytest.mark.slow
def test_plain_snakemake_recovers_from_sigkill_but_respects_live_lock(finished_project, project):
    (project / "results/model.json").unlink()
    command = [sys.executable, "-m", "snakemake", "results/model.json"]
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        try:
            assert any("rule publish_model" in line for line in run.stderr)
            os.killpg(run.pid, signal.SIGSTOP)
            assert (
                "it is still running" in project.run_command("results/model.json", module="snakemake", status=1).stderr
            )
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    assert "Removed the lock" in project.run_command("results/model.json", module="snakemake").stderr
    assert_results_unchanged(project, finished_project)


@pytest.mark.slow
def test_partial_run_is_marked_and_user_files_survive(finished_project, project):
    user_paths = [write_file(project / f"results/{name}/user.tsv", "user") for name in OUTPUT_DIRECTORIES]
    project.update_config(
        steps={"lasso": {"repeats": 2}, "forest": {"trees": 20}}, resampling={"folds": 0, "splits": 0}
    )
    project.run("results/model.json")
    assert (project / "results/model.json").read_bytes() != (finished_project / "results/model.json").read_bytes()
    assert (project / "results/INCOMPLETE.txt").exists()
    assert not (project / "results/report.html").exists()
    project.run()
    assert (project / "results/report.html").exists()
    for name in ("INCOMPLETE.txt", "report.outdated.html", "tables/confirmation.tsv", "figures/confirmation.png"):
        assert not (project / "results" / name).exists()
    assert {path.read_text() for path in user_paths} == {"user"}


def test_deleted_results_are_valid_targets_and_are_remade(project):
    targets = [f"results/{name}" for name in ("panel.bed", "tables/cox.tsv", "figures/roc.pdf")]
    for target in targets:
        (project / target).unlink()
    expected = {"publish_model", "validate", "write_report"}
    assert set(project.count_pending_jobs(*targets, "results/biology", "results/browser/")) == expected
    assert set(project.count_pending_jobs()) == expected | {"default"}


@pytest.mark.slow
def test_job_larger_than_memory_limit_still_runs(project):
    options = ("results/work/components.json", "--force", "--set-resources", "find_components:mem_mb=999999999")
    assert f"mem_mb={get_memory_limit_mb()}," in project.run_command(*options, module="snakemake").stderr
    assert "mem_mb=123," in project.run_command(*options, "--resources", "mem_mb=123", module="snakemake").stderr


@pytest.mark.slow
@pytest.mark.parametrize(("directory", "size"), [("store", "400k"), ("results", "300k")])
def test_rerun_recovers_from_full_disk(finished_project, project, directory, size):
    delete_outputs(project)
    (project / directory).mkdir()
    script = (
        f'mount -t tmpfs -o size={size} none {directory} || exit 99; "$@" && exit 98; '
        f"mount -o remount,size=99m {directory}"
    )
    script += f' && "$@" && cp -a {directory} copied'
    process = subprocess.run(
        ["unshare", "--mount", "bash", "-c", script, "-", *RUN_COMMAND, *TABLE_TARGETS],
        cwd=project.root,
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode == 99 or "unshare:" in process.stderr:
        pytest.skip("mounting a small disk needs root")
    assert process.returncode == 0, process.stderr[-3000:]
    assert "No space left on device" in process.stderr
    (project / "copied").replace(project / directory)
    assert_results_unchanged(project, finished_project)


def test_truncated_sample_array_is_reported_and_imported_again_once_deleted(finished_project, project):
    array_path = read_array_paths(project)["S0002"]
    os.truncate(array_path / "c/0/0", 100)
    message = project.run_command("run", ".", "--forcerun", "screen_shard", status=1).stderr
    assert f"{array_path.name}: corrupt sample array" in message
    shutil.rmtree(array_path)
    project.build_tables()
    assert_results_unchanged(project, finished_project)


def test_replaced_reference_does_not_reuse_stored_counts(project):
    genome = gzip.decompress((project / "data/genome.fa.gz").read_bytes())
    write_file(project / "data/genome.fa.gz", gzip.compress(genome.replace(b"\n", b"\nAAAAAAA", 1)))
    os.utime(project / "data/genome.fa.gz", (1, 1))
    assert "on a CpG of the reference" in project.run_command("run", ".", status=1).stderr


@pytest.mark.config_key("store")
@pytest.mark.slow
def test_common_store_distinguishes_different_files_with_same_sample_id(finished_project, project, tmp_path):
    delete_outputs(project)
    project.update_config(store=str(tmp_path / "shared"))
    other = ProjectRunner(shutil.copytree(project.root, tmp_path / "other"))
    sheet = read_tsv(other / "config/samples.tsv")
    sheet.loc[[1, 2], "calls"] = sheet["calls"][[2, 1]].to_numpy()
    sheet.to_csv(other / "config/samples.tsv", sep="\t", index=False)
    runs = [
        subprocess.Popen([*RUN_COMMAND, "store"], cwd=runner.root, stderr=subprocess.DEVNULL)
        for runner in (project, other)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert read_array_paths(project)["S0002"] == read_array_paths(other)["S0003"] != read_array_paths(other)["S0002"]
    assert {array_path.name for array_path in (tmp_path / "shared").glob("*/*.zarr")} == {
        array_path.name for array_path in (finished_project / "store").glob("*/*.zarr")
    }


@pytest.mark.slow
def test_new_validation_sample_is_scored_without_refitting(project):
    lines = gzip.decompress((project / "data/calls/S0001.bismark.cov.gz").read_bytes()).splitlines(keepends=True)
    write_file(project / "new.cov", b"".join(lines[1:]))
    project.edit_file("config/samples.tsv", lambda text: text + "new\tnew.cov\n")
    project.edit_file("config/clinical.tsv", lambda text: text + "new\tvalidation_b\tcentre_3\t20\t1\n")
    project.update_config(resampling={"folds": 2, "permutations": 5, "splits": 0})
    assert project.count_pending_jobs() == dict.fromkeys(
        ("import_calls", "check_quality", "score_samples", "find_components", "validate", "write_report", "default"), 1
    )
    before = set(project.root.glob("store/*/*.zarr"))
    assert "Check the identity of S0001 and new" in project.build_tables().stderr
    exclusion_reasons = read_tsv(project / "results/exclusions.tsv").set_index("sample")["reason"]
    assert exclusion_reasons["new"] == "near-duplicate of a discovery sample"
    assert "new" not in set(read_tsv(project / "results/tables/risk_order.tsv")["sample"])
    assert set(project.root.glob("store/*/*.zarr")) - before == {read_array_paths(project, "others")["new"]}
