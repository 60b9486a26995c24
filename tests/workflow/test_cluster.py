"""The workflow on a real one-node SLURM, and with Snakemake's reports and modules."""

import os
import subprocess
import sys

import pytest
from support import REPOSITORY, require_programs, write_file

RESULT_FILES = ("model.json", "pmcs.tsv.gz", "pmrs.tsv", "scores.tsv", "metrics.tsv")
# Cancels the first job that is seen running, while the workflow continues.
CANCEL_SCRIPT = """
(until job=$(squeue --noheader --states R --format %i | head -n 1) && [ -n "$job" ]; do sleep 0.2; done
 scancel "$job" && echo "cancelled $job" > cancelled) &
"$0" -m methprog run . --profile slurm --config results=cluster store=cluster-store \\
  --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1
"""
# Kills Snakemake while its job is pending, and reruns it before and after that job is cancelled.
KILL_SCRIPT = """
set -- "$0" -m snakemake results/work/components.json --force --profile slurm \\
  --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1
scontrol update PartitionName=test State=DOWN
"$@" & pid=$!
until [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
kill -9 $pid; wait $pid
"$@" && exit 98
scancel $(squeue --noheader --format %i)
scontrol update PartitionName=test State=UP
"$@"
"""


def run_with_slurm(project, script):
    require_programs("slurmctld", "munged", "ip")
    if os.geteuid() or subprocess.run(["unshare", "--net", "--mount", "true"], check=False).returncode:
        pytest.skip("the test cluster needs root, and namespaces")
    command = [REPOSITORY / "scripts/slurm_node.sh", "bash", "-c", script, sys.executable]
    process = subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=800, check=False)
    assert process.returncode == 0, process.stderr[-3000:]
    return process


@pytest.mark.slow
def test_lock_is_retained_while_slurm_job_outlives_snakemake(project):
    messages = run_with_slurm(project, KILL_SCRIPT).stderr
    assert messages.index("its SLURM jobs have not") < messages.index("Removed the lock")


@pytest.mark.slow
def test_slurm_results_are_identical_after_cancelled_job(finished_project, project):
    process = run_with_slurm(project, CANCEL_SCRIPT)
    assert (project / "cancelled").exists()
    assert process.stderr.count("submitted with SLURM jobid") > 10
    for name in RESULT_FILES:
        assert (project / "cluster" / name).read_bytes() == (finished_project / "results" / name).read_bytes(), name


@pytest.mark.slow
def test_dry_run_of_1000_fastq_samples_writes_no_results(empty_project):
    for sample_index in range(1000):
        write_file(empty_project / f"reads/{sample_index}.fq", "@r\nTTGA\n+\nIIII\n")
    write_file(empty_project / "genome.fa", ">chr1\nACGT\n")
    write_file(empty_project / "samples.tsv", "sample,fastq_1\n" + "".join(f"s{n},reads/{n}.fq\n" for n in range(1000)))
    write_file(
        empty_project / "clinical.tsv", "sample,time,event\n" + "".join(f"s{n},{n % 90 + 2},1\n" for n in range(1000))
    )
    write_file(
        empty_project / "config/config.yaml",
        "{reference: genome.fa, samples: samples.tsv, clinical: clinical.tsv, outcome: {unit: months}}",
    )
    assert empty_project.count_pending_jobs("--snakefile", empty_project.snakefile)["align_builtin"] == 1000
    assert not (empty_project / "results").exists()
    assert not (empty_project / "store").exists()


@pytest.mark.slow
def test_snakemake_writes_rule_graph_and_report(project):
    assert "screen_shard" in project.run_command("--rulegraph", module="snakemake").stdout
    project.run_command("--report", "snakemake.zip", module="snakemake")
    assert (project / "snakemake.zip").stat().st_size > 100_000


@pytest.mark.slow
def test_workflow_runs_as_snakemake_module(project):
    lines = ["import yaml", "from methprog.files import BUNDLED", "module methprog:"]
    lines += ["    snakefile: BUNDLED / 'workflow/Snakefile'"]
    lines += ["    config: yaml.safe_load(open('config/config.yaml')) | {'results': 'inner'}"]
    write_file(project / "Snakefile", "\n".join([*lines, "use rule * from methprog as methprog_*", ""]))
    project.run_command("inner/pmrs.tsv", module="snakemake")
    assert (project / "inner/pmrs.tsv").read_bytes() == (project / "results/pmrs.tsv").read_bytes()
