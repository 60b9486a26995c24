import numpy as np
import pytest
from support import build_config

from methprog.config.assay_types import QcConfig
from methprog.errors import InputError
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import summarise_counts
from methprog.methylation.qc import assess_samples, measure_controls, require_distinct_samples

SMALL_INDEX = CpgIndex.from_positions({"chr1": np.array([4, 10]), "chr2": np.array([0])})


def test_qc_flags_missing_chromosome_and_fails_shallow_sample():
    depths = {"a": [9, 9, 9], "b": [9, 9, 9], "gap": [9, 9, 0], "shallow": [1, 2, 1], "bare": [0, 0, 0]}
    summaries = {
        name: summarise_counts(np.array([sample_depths, [0] * 3], np.uint32), SMALL_INDEX)
        | {"files": [], "masked_cpgs": 0}
        for name, sample_depths in depths.items()
    }
    table = assess_samples(summaries, dict.fromkeys(depths, "one"), build_config().qc, has_read_counts=True).set_index(
        "sample"
    )
    assert table["missing_chromosomes"].tolist() == ["", "", "chr2", "", "chr1 chr2"]
    assert table["excluded"].tolist() == [False, False, False, True, True]
    assert table.loc["shallow", "failure"] == "mean depth 1.33 is under 3"


def test_identical_data_under_two_ids_raises_input_error():
    with pytest.raises(InputError, match="Samples a, c have identical"):
        require_distinct_samples({"a": "x", "b": "y", "c": "x"})


def build_summary(**changes):
    """Return the attributes of a sample that passes every default threshold."""
    contig = {"covered": 100, "methylated": 600, "reads": 1000}
    alignment = {"reads": 1000, "mapped": 500, "duplicates": 250, "non_cpg": [20, 980], "inserts": []}
    summary = {
        "cpgs_at_depth": {"1": 100, "5": 100, "10": 100},
        "contigs": {"chr1": contig, "pUC19": contig | {"methylated": 950}},
        "files": [],
        "masked_cpgs": 0,
        "relative_depth": {},
        "undetected_fraction": 0.1,
        "alignment": alignment | {"settings": {"deduplicate": True}},
    }
    return summary | changes


def assess_last_sample(summaries, **qc_changes):
    cohorts = dict.fromkeys(range(len(summaries)), "discovery")
    return assess_samples(dict(enumerate(summaries)), cohorts, QcConfig(**qc_changes), has_read_counts=True).iloc[-1]


@pytest.mark.config_key(
    "qc.min_depth",
    "qc.min_mapping",
    "qc.max_duplicates",
    "qc.min_conversion",
    "qc.min_control_methylation",
    "qc.max_undetected",
)
@pytest.mark.parametrize(
    ("key", "threshold", "expected_failure"),
    [
        ("min_depth", 21, "mean depth 20 is under 21"),
        ("min_mapping", 0.6, "mapping rate 0.5 is under 0.6"),
        ("max_duplicates", 0.4, "duplicate rate 0.5 is over 0.4"),
        ("min_conversion", 0.99, "conversion 0.98 is under 0.99"),
        ("min_control_methylation", 0.96, "methylation of the methylated control 0.95 is under 0.96"),
        ("max_undetected", 0.05, "proportion of probes that fail detection 0.1 is over 0.05"),
    ],
)
def test_stricter_threshold_fails_sample(key, threshold, expected_failure):
    assert assess_last_sample([build_summary()])["failure"] == ""
    assert assess_last_sample([build_summary()], **{key: threshold})["failure"] == expected_failure


@pytest.mark.config_key("qc.min_coverage")
def test_min_coverage_is_relative_to_cohort_median():
    summaries = [build_summary(), build_summary(), build_summary(cpgs_at_depth={"1": 60, "5": 60, "10": 60})]
    assert not assess_last_sample(summaries)["excluded"]
    assert "60 CpGs are covered, under 70%" in assess_last_sample(summaries, min_coverage=0.7)["failure"]


@pytest.mark.config_key("qc.exclude")
@pytest.mark.parametrize("exclude", [False, True])
def test_failing_sample_is_excluded_only_if_configured(exclude):
    row = assess_last_sample([build_summary()], min_depth=21, exclude=exclude)
    assert row["failure"]
    assert row["excluded"] == exclude


@pytest.mark.config_key("qc.unmethylated_control", "qc.methylated_control")
def test_controls_are_measured_on_configured_contigs():
    contig_totals = {"lambda": (10, 1000), "pUC19": (950, 1000), "low": (200, 1000), "high": (700, 1000)}
    default_metrics = measure_controls(contig_totals, QcConfig())
    metrics = measure_controls(contig_totals, QcConfig(unmethylated_control=["low"], methylated_control=["high"]))
    assert default_metrics == pytest.approx({"conversion_control": 0.99, "methylated_control": 0.95})
    assert metrics == pytest.approx({"conversion_control": 0.8, "methylated_control": 0.7})
