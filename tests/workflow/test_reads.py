"""FASTQ and BAM through the workflow, by each route."""

import gzip
import io
import json
import os
import shutil

import numpy as np
import pandas as pd
import pysam
import pytest
from project_fixtures import ProjectRunner
from pytest import approx
from support import read_tsv, require_programs, write_file

from methprog.commands.scaffold import simulate_project
from methprog.io.files import read_json
from methprog.methylation.methylome import Methylome
from methprog.reads import aligner, fastq, tools
from methprog.reads.kits import load_kit
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import Design
from methprog.simulate.writing import write_fastqs

DESIGN = Design(discovery=50, validation=6, cpgs=1000, chromosomes=2, regions=8, factors=1, signal=2, depth=16, seed=3)


def read_counts(project, results="results"):
    manifests = [read_json(path) for path in (project / results).glob("work/*/manifest.json")]
    samples = sorted(name for manifest in manifests for name in manifest["units"])
    methylome = Methylome.from_manifests(
        [manifest | {"store": project / manifest["store"]} for manifest in manifests], samples
    )
    return dict(zip(samples, methylome.counts_at(np.arange(len(methylome.index))), strict=True))


def write_project(project, reference, sheet, **reads):
    write_file(project / "config/samples.tsv", pd.DataFrame(sheet).to_csv(sep="\t", index=False))
    samples = dict.fromkeys(row["sample"] for row in sheet)
    write_file(project / "config/clinical.tsv", "sample,time,event\n" + "".join(f"{name},9,1\n" for name in samples))
    write_file(
        project / "config/config.yaml",
        "{samples: config/samples.tsv, clinical: config/clinical.tsv, outcome: {unit: months}}",
    )
    project.update_config(reference=str(reference), reads=reads)


@pytest.fixture(scope="module")
def mixed_project(tmp_path_factory):
    """Most samples have calls. The other four have two lanes, single-end reads, a BAM, and unmappable reads."""
    project = ProjectRunner(tmp_path_factory.mktemp("mixed"))
    simulate_project(project.root, DESIGN)
    reads = write_fastqs(Cohort(DESIGN), project.root, "data").set_index("sample")
    sheet = read_tsv(project / "config/samples.tsv").set_index("sample").drop(["S0001", "S0051", "S0052", "S0053"])
    for mate, path in enumerate(reads.loc["S0001"], 1):
        lines = gzip.decompress((project / path).read_bytes()).splitlines(keepends=True)
        write_file(project / f"lane a_{mate}.fq", b"".join(lines[:4000]))
        write_file(project / f"lane b_{mate}.fq", b"".join(lines[4000:]))
    write_file(project / "genome.fa", gzip.decompress((project / "data/genome.fa.gz").read_bytes()))
    aligner.build_index(project / "genome.fa", project / "index")
    trimmed = [project / "1.fq.gz", project / "2.fq.gz"]
    fastq.trim_fastq([project / path for path in reads.loc["S0052"]], trimmed, load_kit("wgbs"))
    aligner.align_reads(trimmed, project / "index", project / "S0052.bam")
    rng = np.random.default_rng(1)
    write_file(
        project / "unmappable.fq",
        "".join(f"@{n}\n{''.join(rng.choice(list('ATG'), 80))}\n+\n{'I' * 80}\n" for n in range(200)),
    )
    rows = [{"sample": "S0001", "fastq_1": f"lane {lane}_1.fq", "fastq_2": f"lane {lane}_2.fq"} for lane in "ab"]
    rows += [
        {"sample": "S0051", "fastq_1": reads.loc["S0051", "fastq_1"], "kit": "RRBS"},
        {"sample": "S0052", "bam": "S0052.bam"},
    ]
    rows += [{"sample": "S0053", "fastq_1": "unmappable.fq"}]
    pd.concat([sheet.reset_index(), pd.DataFrame(rows)]).to_csv(project / "config/samples.tsv", sep="\t", index=False)
    project.update_config(
        resampling={"folds": 0, "permutations": 0}, steps={"forest": {"trees": 50}, "lasso": {"repeats": 2}}
    )
    project.run()
    return project


def test_mixed_sample_sheet_imports_into_one_store_with_alignment_qc(mixed_project):
    qc = read_tsv(mixed_project / "results/qc.tsv").set_index("sample")
    aligned = qc.loc[["S0001", "S0051", "S0052"]]
    assert (aligned[["conversion_control", "conversion_non_cpg"]] > 0.985).all(axis=None)
    assert aligned["methylated_control"].tolist() == approx([0.98] * 3, abs=0.02)
    assert aligned["duplicate_rate"].tolist() == approx([0.05, np.nan, 0.05], abs=0.01, nan_ok=True)
    assert qc.loc["S0001", "mapping_rate"] > 0.99
    inferred_sex = qc["inferred_sex"].dropna()
    assert inferred_sex.equals(
        read_tsv(mixed_project / "config/clinical.tsv").set_index("sample")["sex"][inferred_sex.index]
    )
    assert (
        "mapping rate 0 is under"
        in read_tsv(mixed_project / "results/exclusions.tsv").set_index("sample").loc["S0053", "reason"]
    )
    assert "S0001" in (mixed_project / "results/multiqc/multiqc_report.html").read_text()
    assert (mixed_project / "results/figures/read_curves.pdf").exists()
    assert not [
        path for suffix in ("bam", "gz") for path in (mixed_project / "results/work/reads").rglob(f"*.{suffix}")
    ]
    assert not mixed_project.count_pending_jobs()


def test_predict_on_bam_matches_workflow_score(mixed_project):
    predicted = read_tsv(io.StringIO(mixed_project.run_command("predict", "results/model.json", "S0052.bam").stdout))
    assert (
        predicted["score"].item()
        == read_tsv(mixed_project / "results/scores.tsv").set_index("sample").loc["S0052", "score"]
    )
    assert json.loads((mixed_project / "results/model.json").read_text())["reads"]["min_mapq"] == 10


def test_new_results_directory_reuses_stored_alignments(mixed_project):
    pending = mixed_project.count_pending_jobs("--config", "results=second")
    assert not {"trim_reads", "align_builtin", "store_reads"} & set(pending)


@pytest.mark.config_key("reads.split_gb")
def test_counts_are_independent_of_lanes_and_parts(mixed_project, empty_project):
    pair = {f"fastq_{mate}": str(mixed_project / f"data/reads/S0001_R{mate}.fastq.gz") for mate in (1, 2)}
    write_project(empty_project, mixed_project / "genome.fa", [{"sample": "S0001"} | pair], split_gb=0.0004)
    assert empty_project.count_pending_jobs("--snakefile", empty_project.snakefile, "store")["split_reads"] > 1
    empty_project.run("store")
    assert (read_counts(empty_project)["S0001"] == read_counts(mixed_project)["S0001"]).all()


def test_changed_reference_is_indexed_before_alignment(mixed_project, empty_project):
    genome = write_file(empty_project / "genome.fa", (mixed_project / "genome.fa").read_bytes())
    write_project(empty_project, genome, [{"sample": "a", "fastq_1": str(mixed_project / "lane a_1.fq")}])
    empty_project.run("store")
    before = read_counts(empty_project)["a"]
    write_file(genome, genome.read_bytes().replace(b">chr1\n", b">chr1\n" + b"CG" * 50 + b"\n"))
    os.utime(genome, (1, 1))
    empty_project.run("store")
    assert read_counts(empty_project)["a"][:, 50:].sum(axis=1) == approx(before.sum(axis=1), rel=0.01)
    assert not read_counts(empty_project)["a"][:, :48].any()


@pytest.mark.config_key("mask")
def test_mask_removes_overlapping_cpgs(mixed_project, empty_project):
    write_project(
        empty_project,
        mixed_project / "genome.fa",
        [{"sample": "a", "calls": str(next((mixed_project / "data/calls").glob("S0002*")))}],
    )
    empty_project.update_config(mask=str(write_file(empty_project / "mask.bed", "chr1\t0\t5000\n")))
    empty_project.run("store")
    unmasked = read_counts(mixed_project)["S0002"]
    masked = read_counts(empty_project)["a"]
    is_masked = (unmasked != masked).any(axis=0)
    assert read_json(empty_project / "results/work/training/manifest.json")["qc"]["masked_cpgs"] == [is_masked.sum()]
    assert 30 < is_masked.sum() < 150
    assert not masked[:, is_masked].any()


def test_builtin_aligner_rejects_pbat_reads(mixed_project, empty_project):
    write_project(
        empty_project,
        mixed_project / "genome.fa",
        [{"sample": "a", "fastq_1": str(mixed_project / "lane a_2.fq")}],
        kit="pbat",
    )
    assert "needs Bismark to align" in empty_project.run_command("check", status=1).stderr


def test_bismark_accepts_pbat_lanes_and_position_sorted_bam(mixed_project, empty_project):
    require_programs(*tools.PROGRAMS["bismark"])
    lanes = [
        {
            "sample": "a",
            "fastq_1": str(mixed_project / f"lane {lane}_2.fq"),
            "fastq_2": str(mixed_project / f"lane {lane}_1.fq"),
        }
        for lane in "ab"
    ]
    write_project(
        empty_project,
        mixed_project / "genome.fa",
        lanes,
        kit="pbat",
        clip=[0] * 4,
        aligner="bismark",
        extractor="bismark",
    )
    empty_project.run("store", "--notemp")
    expected = read_counts(mixed_project)["S0001"]
    actual = read_counts(empty_project)["a"]
    assert actual.sum(axis=1) == approx(expected.sum(axis=1), rel=0.03)

    pysam.sort(
        "-o",
        str(empty_project / "sorted.bam"),
        str(next(empty_project.root.glob("results/work/reads/*/deduplicated.bam"))),
    )
    write_project(
        empty_project,
        mixed_project / "genome.fa",
        [{"sample": "a", "bam": "sorted.bam"}],
        extractor="bismark",
        deduplicate=False,
    )
    empty_project.run("store")
    assert (read_counts(empty_project)["a"] == actual).all()


@pytest.mark.config_key("reads.aligner", "reads.extractor")
def test_aligners_and_extractors_agree_on_real_reads(real_data, empty_project):
    require_programs(*tools.PROGRAMS["bismark"], "MethylDackel")
    example = real_data / "reads/bwameth_example"
    sheet = [{"sample": "a"} | {f"fastq_{mate}": str(example / f"t_R{mate}.fastq.gz") for mate in (1, 2)}]
    counts = {}
    for route in (("builtin", "builtin"), ("builtin", "methyldackel"), ("bismark", "bismark")):
        write_project(empty_project, example / "ref.fa", sheet, aligner=route[0], extractor=route[1])
        empty_project.run("store")
        counts[route] = read_counts(empty_project)["a"]
    builtin_counts, methyldackel_counts, bismark_counts = counts.values()
    assert (builtin_counts == methyldackel_counts).all()
    assert "Strand\tRead" in next(empty_project.root.glob("results/work/reads/*/mbias.tsv")).read_text()
    is_deep = (builtin_counts.sum(axis=0) >= 10) & (bismark_counts.sum(axis=0) >= 10)
    levels = [
        route_counts[0, is_deep] / route_counts[:, is_deep].sum(axis=0)
        for route_counts in (builtin_counts, bismark_counts)
    ]
    correlation = np.corrcoef(levels)[0, 1]
    difference = levels[0] - levels[1]
    print(
        f"{is_deep.sum()} CpGs: r {correlation:.4f}, "
        f"difference {difference.mean():.4f}, size {abs(difference).mean():.4f}"
    )
    assert correlation > 0.98
    assert abs(difference.mean()) < 0.01


def test_rules_run_in_conda_environments(mixed_project, empty_project):
    if not shutil.which("conda"):
        pytest.skip("conda is not on the PATH")
    write_project(
        empty_project,
        mixed_project / "genome.fa",
        [{"sample": "a", "calls": str(next((mixed_project / "data/calls").glob("S0002*")))}],
    )
    assert "Activating conda environment" in empty_project.run_command("run", ".", "store", "--sdm", "conda").stderr
    assert (read_counts(empty_project)["a"] == read_counts(mixed_project)["S0002"]).all()
