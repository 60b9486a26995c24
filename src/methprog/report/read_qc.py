"""Labels of the QC measures and curves of samples that came as reads, for the report and for MultiQC."""

from typing import NamedTuple


class MeasureLabel(NamedTuple):
    title: str
    is_fraction: bool = False


class CurveLabels(NamedTuple):
    title: str
    x_label: str
    y_label: str


# By column of qc.tsv.
ALIGNMENT_MEASURES = {
    "fastq_reads": MeasureLabel("Reads or pairs"),
    "adapter_rate": MeasureLabel("With adapter", is_fraction=True),
    "poor_base_rate": MeasureLabel("Poor bases cut", is_fraction=True),
    "kept_rate": MeasureLabel("Kept after trimming", is_fraction=True),
    "mapping_rate": MeasureLabel("Mapping rate", is_fraction=True),
    "duplicate_rate": MeasureLabel("Duplicate rate", is_fraction=True),
    "median_insert": MeasureLabel("Median insert"),
    "mean_depth": MeasureLabel("Mean depth"),
    "conversion_control": MeasureLabel("Conversion, lambda", is_fraction=True),
    "conversion_non_cpg": MeasureLabel("Conversion outside CpGs", is_fraction=True),
    "methylated_control": MeasureLabel("Methylation of pUC19", is_fraction=True),
    "variant_cpgs": MeasureLabel("CpGs lost to variants"),
    "masked_cpgs": MeasureLabel("CpGs masked"),
}
# By value of the `curve` column of read_curves.tsv.
READ_CURVES = {
    "bias_read1": CurveLabels("M-bias, read 1", "Cycle", "CpG methylation"),
    "bias_read2": CurveLabels("M-bias, read 2", "Cycle", "CpG methylation"),
    "inserts": CurveLabels("Insert size", "Bases", "Share of pairs"),
}
