from types import SimpleNamespace

import pytest

from methprog import __version__
from methprog.io.files import write_json


def build_wildcards(plan):
    return SimpleNamespace(role="training", sample=plan.reads.by_name["s0"].directory.name, lane="0", part="0")


def list_alignment_names(plan):
    return [path.name for path in plan.reads.list_alignments(build_wildcards(plan))]


def test_work_file_names_are_stable(build_plan):
    plan = build_plan()
    assert plan.reads.by_name["s0"].directory.name == "s0-4e0a66afd5"
    assert list(plan.import_batches["training"]) == ["4016275d9cf2"]
    assert plan.index_record.stem == "68d9786e813b"


@pytest.mark.config_key("reads.aligner")
def test_aligner_selects_alignment_files(build_plan):
    assert list_alignment_names(build_plan()) == ["lane0-part0.builtin.bam"]
    assert list_alignment_names(build_plan(reads={"aligner": "bismark"})) == ["deduplicated.bam"]


@pytest.mark.config_key("reads.extractor")
@pytest.mark.parametrize(
    ("extractor", "expected_names"),
    [("builtin", []), ("methyldackel", ["calls_CpG.bedGraph"]), ("bismark", ["calls.bismark.cov.gz"])],
)
def test_extractor_selects_call_files(build_plan, extractor, expected_names):
    plan = build_plan(reads={"extractor": extractor})
    assert [path.name for path in plan.reads.list_extractor_calls(build_wildcards(plan))] == expected_names


@pytest.mark.config_key("reads.split_gb")
def test_split_gb_divides_lane_without_changing_store_key(build_plan):
    plan = build_plan(reads={"split_gb": 1e-6})
    assert list_alignment_names(plan) == ["lane0-part0.builtin.bam", "lane0-part1.builtin.bam"]
    assert plan.reads.by_name["s0"].source_record == build_plan().reads.by_name["s0"].source_record


@pytest.mark.parametrize(
    ("version", "is_stored", "is_reused"), [(__version__, True, False), ("0.0", True, True), ("0.0", False, False)]
)
def test_sample_aligned_by_other_version_is_imported_from_store(build_plan, version, is_stored, is_reused):
    plan = build_plan()
    sample = plan.reads.by_name["s0"]
    write_json(sample.import_record, {"version": version})
    write_json(sample.source_record, {"unit": "genome/s0.zarr"})
    if is_stored:
        (sample.source_record.parents[1] / "genome/s0.zarr").mkdir(parents=True)
    plan.reads.remove_outdated_import_records()
    assert (sample.import_record not in plan.list_import_records(build_wildcards(plan))) == is_reused
    assert sample.import_record.exists() != is_reused
