"""The settings of training that a model stores, and that also apply to the files that it scores."""

from methprog.config.assay_types import QcConfig, ReadsConfig
from methprog.config.validation import parse_section
from methprog.features.spec import MeasurementSpec


def parse_qc_config(spec: MeasurementSpec) -> QcConfig:
    """Return the QC thresholds of training, or the defaults if the model has none."""
    return parse_section(QcConfig, spec.qc.get("thresholds", {}), "the model", ["qc"])


def parse_reads_config(spec: MeasurementSpec) -> ReadsConfig:
    """Return the read filters of training, or the defaults if training had no FASTQ or BAM."""
    return parse_section(ReadsConfig, spec.reads or {}, "the model", ["reads"])
