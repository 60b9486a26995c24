"""`check` finds what a job would fail on, from a bounded part of the data. All data are simulated."""

import re
import shutil
import textwrap
from types import SimpleNamespace
from unittest.mock import Mock, call

import numpy as np
import pysam
import pytest
from support import write_file

from methprog.assays import bisulfite_checks, bisulfite_previews, reference_preview
from methprog.assays.common_checks import AssayInputs
from methprog.errors import InputError
from methprog.features.spec import Feature
from methprog.methylation import reference
from methprog.project.inputs import load_project

CONFIG = {"recipe": "robust", "clinical": "clinical.tsv", "outcome": {"unit": "months"}}
CONTIG_BASES = 40_000


def build_spec(genome_build, cpg_positions):
    """Return the fields of a MeasurementSpec that the check of its genome reads."""
    features = [Feature(type="region", name="region", chrom="chr1", start=0, end=1, cpgs=cpg_positions)]
    return SimpleNamespace(assay="bisulfite", genome={"build": genome_build}, features=features, inputs=features)


@pytest.fixture
def cpgs(tmp_path):
    """Write a project of two samples, and return the 1-based positions of each contig's CpGs."""
    rng = np.random.default_rng(1)
    genome = {name: "".join(rng.choice(list("ACGT"), CONTIG_BASES)) for name in ("chr1", "chr2")}
    write_file(
        tmp_path / "genome.fa", "".join(f">{name}\n{textwrap.fill(bases, 80)}\n" for name, bases in genome.items())
    )
    write_file(tmp_path / "clinical.tsv", "sample,time,event\na,12,1\nb,24,0\n")
    write_file(tmp_path / "samples.tsv", "sample,calls\na,a.cov\nb,b.cov\n")
    positions = {
        name: np.array([hit.start() + 1 for hit in re.finditer("CG", bases)]) for name, bases in genome.items()
    }
    write_calls(tmp_path / "a.cov", positions, depth=7)
    write_calls(tmp_path / "b.cov", positions)
    return positions


@pytest.fixture(params=["complete", "streamed", "indexed"])
def preview_kind(request, tmp_path, cpgs, monkeypatch):
    if request.param != "complete":
        monkeypatch.setattr(reference, "BLOCK_BYTES", 2000)
        monkeypatch.setattr(reference_preview, "MAX_STREAMED_BASES", 5000)
        monkeypatch.setattr(reference_preview, "INDEXED_CONTIG_BASES", 5000)
        monkeypatch.setattr(bisulfite_previews, "TOTAL_PREVIEW_BYTES", 0)
        monkeypatch.setattr(bisulfite_previews, "MIN_PREVIEW_BYTES", 20_000)
    if request.param == "indexed":
        pysam.faidx(str(tmp_path / "genome.fa"))
    return request.param


def write_calls(path, positions, depth=5):
    lines = (
        f"{contig}\t{position}\t{position}\t50\t{depth}\t{depth}\n"
        for contig, contig_positions in positions.items()
        for position in contig_positions
    )
    write_file(path, "".join(lines))


def check_bisulfite_project(project_directory, **changes):
    return load_project(CONFIG | {"reference": "genome.fa", "samples": "samples.tsv"} | changes, project_directory)


def test_valid_project_passes_without_indexing_complete_reference(tmp_path, preview_kind, monkeypatch):
    index_reference = Mock(wraps=reference.index_reference)
    monkeypatch.setattr(reference, "index_reference", index_reference)
    files_before = set(tmp_path.iterdir())
    assert list(check_bisulfite_project(tmp_path).sources) == ["a", "b"]
    assert call(tmp_path / "genome.fa") not in index_reference.call_args_list
    assert set(tmp_path.iterdir()) == files_before


@pytest.mark.parametrize(("shift", "message"), [(37, "another genome build"), (-1, "one too low")])
def test_shifted_calls_raise(tmp_path, cpgs, preview_kind, shift, message):
    write_calls(tmp_path / "b.cov", {name: positions[1:] + shift for name, positions in cpgs.items()})
    with pytest.raises(InputError, match=rf"b\.cov.*{message}"):
        check_bisulfite_project(tmp_path)


def test_mismatch_confined_to_first_rows_passes(tmp_path, cpgs, preview_kind):
    off_cpg = np.setdiff1d(np.arange(1, 300), [cpgs["chr1"], cpgs["chr1"] + 1])
    write_calls(tmp_path / "b.cov", cpgs | {"chr1": np.union1d(cpgs["chr1"], off_cpg)})
    assert len(check_bisulfite_project(tmp_path).sources) == 2


@pytest.mark.parametrize("preview_kind", ["complete", "indexed"], indirect=True)
def test_other_contig_names_and_lengths_raise(tmp_path, cpgs, preview_kind):
    write_calls(tmp_path / "a.cov", {"scaffold_9": cpgs["chr1"]})
    write_file(tmp_path / "samples.tsv", "sample,calls,bam\na,a.cov,\nb,,b.bam\n")
    pysam.AlignmentFile(tmp_path / "b.bam", "wb", reference_names=["chr1"], reference_lengths=[999]).close()
    with pytest.raises(InputError, match=r"a\.cov.*scaffold_9.*\n.*b\.bam.*another genome build"):
        check_bisulfite_project(tmp_path)


def test_model_for_other_build_raises(tmp_path, cpgs, preview_kind, monkeypatch):
    monkeypatch.setitem(reference.BUILDS_BY_CHR1_LENGTH, CONTIG_BASES, "hg38")
    project = check_bisulfite_project(tmp_path)
    inputs = AssayInputs(project.settings.replace(model="model.json"), [], tmp_path, project.sources)
    model_cpgs = (cpgs["chr1"][-5:] - 1).tolist()
    assert (
        bisulfite_checks.check_cohort(inputs, project.clinical, build_spec("hg38", model_cpgs)).genome_build == "hg38"
    )
    with pytest.raises(InputError, match="build hg19, but these data are hg38"):
        bisulfite_checks.check_cohort(inputs, project.clinical, build_spec("hg19", model_cpgs))


def test_copied_file_raises(tmp_path, cpgs):
    shutil.copy(tmp_path / "a.cov", tmp_path / "b.cov")
    with pytest.raises(InputError, match="Samples a, b have identical data"):
        check_bisulfite_project(tmp_path)


def test_identical_placeholder_files_pass(tmp_path, cpgs):
    for name in ("a.cov", "b.cov"):
        write_calls(tmp_path / name, {"chr1": cpgs["chr1"][:3]})
    assert len(check_bisulfite_project(tmp_path).sources) == 2


@pytest.mark.config_key("reference")
def test_calls_are_checked_against_configured_reference(tmp_path, cpgs):
    shifted_genome = re.sub(r"(>\w+\n)", r"\1" + "A" * 37, (tmp_path / "genome.fa").read_text())
    write_file(tmp_path / "shifted.fa", shifted_genome)
    assert len(check_bisulfite_project(tmp_path).sources) == 2
    with pytest.raises(InputError, match="another genome build"):
        check_bisulfite_project(tmp_path, reference="shifted.fa")


@pytest.mark.config_key("samples")
def test_sample_sheet_selects_samples_and_files(tmp_path, cpgs):
    write_file(tmp_path / "subset.tsv", "sample,calls\na,b.cov\n")
    sources = check_bisulfite_project(tmp_path, samples="subset.tsv").sources
    assert {sample_id: source.files for sample_id, source in sources.items()} == {"a": ["b.cov"]}
