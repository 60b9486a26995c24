"""Measuring a methylation model's features in calls, alignments or beta matrices, with no store and no reference."""

import logging
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from methprog.assays import get_assay
from methprog.assays.base import FileOptions, get_assay_warning
from methprog.assays.model_settings import parse_qc_config, parse_reads_config
from methprog.config.assay_types import QcConfig
from methprog.errors import InputError, format_items
from methprog.features.measurements import Measurements
from methprog.features.methylation import measure_counts
from methprog.features.spec import Coefficients, MeasurementSpec
from methprog.intervals.contigs import normalise_contig_name
from methprog.io.matrices import Matrix, is_matrix_file, read_manifest
from methprog.methylation.arrays import read_betas
from methprog.methylation.counting import count_calls
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.formats import is_calls_file, parse_declared_format
from methprog.methylation.qc import describe_alignment, find_threshold_failures, measure_controls
from methprog.reads.alignments import ALIGNMENT_ENDINGS, extract_spans, prepare_bam
from methprog.reads.chemistry import find_chemistry_problem
from methprog.reads.extractor import extract_counts
from methprog.reads.kits import load_kit

MATE_MARGIN = 4000  # in bp; includes the mates and the duplicates of every read on a feature
PANEL_MARGIN = 500  # in bp; includes a mate that overlaps a read on a CpG of the QC panel
FILE_SUFFIX_PATTERN = re.compile(
    r"([._](gz|bismark|cov|bedgraph|cpg|report|txt|tsv|csv|bed|bedmethyl|cgmap|methylkit|bam|cram|sam))+$",
    re.IGNORECASE,
)

log = logging.getLogger(__name__)


class SampleCounts(NamedTuple):
    """`counts` is samples by (methylated, unmethylated) by the model's sites. `metrics` has each sample's, for QC."""

    sample_ids: list[str]
    counts: np.ndarray
    metrics: list[dict[str, float]]
    chemistry_problem: str = ""


def measure_files(
    spec: MeasurementSpec, coefficients: Coefficients, paths: Sequence[Path], options: FileOptions
) -> Iterator[Measurements]:
    """Yield the measurements of each of `paths` or, with `options.sample_id`, of all of them as one sample."""
    index = _build_model_index(spec)
    qc_config = parse_qc_config(spec)
    lane_groups = [paths] if options.sample_id else [[path] for path in paths]
    for lanes in lane_groups:
        first_path = lanes[0]
        sample_id = options.sample_id or FILE_SUFFIX_PATTERN.sub("", first_path.name)
        is_alignment = first_path.suffix.lower() in ALIGNMENT_ENDINGS
        is_matrix = not is_alignment and _is_beta_matrix(first_path, options)
        if warning := get_assay_warning(spec, "array" if is_matrix else "bisulfite"):
            log.warning("%s: %s", first_path, warning)
        if is_matrix:
            sample_counts = _read_beta_matrix(index, first_path, options.probe_manifest)
        elif is_alignment:
            sample_counts = _count_reads(spec, index, sample_id, lanes, options)
        else:
            sample_counts = _count_calls(spec, index, sample_id, lanes, options.calls_format, qc_config)
        measurements = _assess_counts(spec, coefficients, index, sample_counts, qc_config)
        yield replace(measurements, is_calibrated=not warning)


def _is_beta_matrix(path: Path, options: FileOptions) -> bool:
    if options.sample_id or parse_declared_format(options.calls_format):
        return False
    return is_matrix_file(path, require_probes=is_calls_file(path))


def _assess_counts(
    spec: MeasurementSpec, coefficients: Coefficients, index: CpgIndex, sample_counts: SampleCounts, qc_config: QcConfig
) -> Measurements:
    sample_ids, counts, sample_metrics, chemistry_problem = sample_counts
    if chemistry_problem:
        return Measurements.from_failure(spec, sample_ids[0], chemistry_problem)
    failures = []
    for depths, metrics in zip(counts.sum(axis=1, dtype=np.int64), sample_metrics, strict=True):
        mean_depth = depths[depths > 0].mean() if depths.any() else np.nan
        failures.append("; ".join(find_threshold_failures(metrics | {"mean_depth": mean_depth}, qc_config)))
    measurements = measure_counts(spec, coefficients, sample_ids, index, lambda sites: counts[:, :, sites])
    return measurements.add_failures(failures)


def _list_panel_sites(spec: MeasurementSpec) -> list[tuple[str, int]]:
    return [(site["chrom"], site["start"]) for site in (spec.qc.get("panel") or {}).get("sites", ())]


def _build_model_index(spec: MeasurementSpec) -> CpgIndex:
    """Return an index of every CpG that the model lists: in its inputs, its genome windows and its QC panel."""
    pieces = [(feature.chrom, np.array(feature.cpgs)) for feature in spec.inputs]
    pieces += [(window["chrom"], np.array(window["cpgs"])) for window in spec.genome["windows"]]
    pieces += [(chrom, np.array([start])) for chrom, start in _list_panel_sites(spec)]
    return CpgIndex.from_unsorted(pieces, spec.genome["build"])


def _build_scope_test(spec: MeasurementSpec) -> Callable[[str, np.ndarray], np.ndarray]:
    """Return a test of which positions on a contig lie where the model lists every CpG, so calls can be checked."""
    spans = [(window["chrom"], window["start"], window["end"]) for window in spec.genome["windows"]]
    spans += [(feature.chrom, cpg, cpg + 2) for feature in spec.inputs for cpg in feature.cpgs]
    # With read counts, the panel was chosen from CpGs that have no adjacent CpG.
    margin = 1 if get_assay(spec.assay).capabilities.has_read_counts else 0
    spans += [(chrom, start - margin, start + 2 + margin) for chrom, start in _list_panel_sites(spec)]
    spans_by_contig = defaultdict(list)
    for chrom, start, end in spans:
        spans_by_contig[normalise_contig_name(chrom)].append((start, end))
    bounds_by_contig = {contig: np.sort(np.array(bounds), axis=0).T for contig, bounds in spans_by_contig.items()}

    def mask_listed_positions(contig: str, positions: np.ndarray) -> np.ndarray:
        starts, ends = bounds_by_contig.get(normalise_contig_name(contig), np.empty((2, 0)))
        return np.searchsorted(starts, positions, "right") > np.searchsorted(ends, positions, "right")

    return mask_listed_positions


def _count_calls(
    spec: MeasurementSpec,
    index: CpgIndex,
    sample_id: str,
    lanes: Sequence[Path],
    calls_format: str,
    qc_config: QcConfig,
) -> SampleCounts:
    call_counts = count_calls(lanes, index, _build_scope_test(spec), calls_format)
    metrics = measure_controls(call_counts.contig_totals, qc_config)
    if any(file["off_cpg"] > file["calls"] for file in call_counts.files) or not spec.genome["windows"]:
        del metrics["methylated_control"]  # its total may include cytosines outside CpGs, which are unmethylated
    return SampleCounts([sample_id], call_counts.counts[None], [metrics])


def _count_reads(
    spec: MeasurementSpec, index: CpgIndex, sample_id: str, lanes: Sequence[Path], options: FileOptions
) -> SampleCounts:
    """Sort, deduplicate and count only the reads near the features, with the read filters of training."""
    config = parse_reads_config(spec)
    kit = load_kit(options.kit or config.kit)
    config = config.replace(deduplicate=config.deduplicate and kit.deduplicate)
    spans = [(feature.chrom, max(feature.start - MATE_MARGIN, 0), feature.end + MATE_MARGIN) for feature in spec.inputs]
    spans += [(chrom, max(start - PANEL_MARGIN, 0), start + PANEL_MARGIN) for chrom, start in _list_panel_sites(spec)]
    with tempfile.TemporaryDirectory() as directory:
        fasta = options.fasta
        if fasta and not Path(f"{fasta}.fai").exists():  # htslib would write its index beside the user's file
            link = Path(directory, fasta.name)
            link.symlink_to(fasta.resolve())
            fasta = link
        subset_paths = [Path(directory, f"{lane_index}.bam") for lane_index in range(len(lanes))]
        for lane, subset_path in zip(lanes, subset_paths, strict=True):
            extract_spans(lane, spans, subset_path, fasta)
            if problem := find_chemistry_problem(subset_path if lane.suffix.lower() == ".cram" else lane):
                return SampleCounts([sample_id], np.zeros((1, 2, len(index)), np.uint32), [{}], problem)
        merged_path = Path(directory, "all.bam")
        prepare_bam(subset_paths, merged_path, deduplicate=config.deduplicate)
        try:
            extraction = extract_counts(merged_path, index, config, fasta)
        except InputError as error:  # name the user's files instead of the temporary one
            raise InputError(f"{format_items(lanes)}: {str(error).partition(': ')[2]}") from None
    metrics = describe_alignment(extraction.qc | {"settings": config.to_dict()})
    return SampleCounts([sample_id], extraction.counts[None], [metrics])


def _read_beta_matrix(index: CpgIndex, path: Path, probe_manifest: Path | None) -> SampleCounts:
    matrix = Matrix.from_file(path)
    sample_ids = list(matrix.samples)
    betas = read_betas(
        matrix, sample_ids, read_manifest(probe_manifest) if probe_manifest else None, restrict_to_index=index
    )
    sites = betas.find_sites(index)
    counts = np.array([betas.to_counts(sample_id, sites, len(index)) for sample_id in sample_ids])
    metrics = [{"undetected_fraction": betas.undetected_fraction.get(sample_id, np.nan)} for sample_id in sample_ids]
    return SampleCounts(sample_ids, counts, metrics)
