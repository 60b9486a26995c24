"""Features on the genome: describing them at training, and measuring them in new data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from methprog.errors import InputError
from methprog.features.measurements import Measurements
from methprog.features.spec import Coefficients, Feature, MeasurementSpec
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.distribution import Panel, find_feature_failure
from methprog.methylation.levels import CountReader, LevelRule, compute_feature_levels
from methprog.methylation.regions import locate_spans
from methprog.methylation.store import CHUNK_SITES

WINDOW_MARGIN = 1000
MAX_WINDOWS = 100  # enough to detect a wrong genome build
MIN_MATCHING_CPG_FRACTION = 0.9
MAX_HASH_CANDIDATES = 256


@dataclass(frozen=True)
class CpgContext:
    """The meaning of a methylation matrix's columns, whose `site` and `n_sites` are a span of `index`."""

    index: CpgIndex
    feature_type: str  # "region" or "cpg"
    levels: dict[str, Any]  # as in model.json
    genome_build: str | None = None  # overrides that of `index`
    reads: dict[str, Any] | None = None  # as in model.json
    is_index_complete: bool = False  # whether `index` lists every CpG of the reference; an array's does not


def describe_spans(context: CpgContext, spans: pd.DataFrame) -> list[Feature]:
    """Return a feature for each row of `spans`, which has site and n_sites. Names are 1-based, as in IGV."""
    index = context.index
    coordinates = locate_spans(index, spans["site"].to_numpy(), spans["n_sites"].to_numpy())
    is_unmasked = np.ones(len(index), bool)
    is_unmasked[index.masked] = False
    features = []
    for (chrom, start, end), site, site_count in zip(
        coordinates.itertuples(index=False), spans["site"], spans["n_sites"], strict=True
    ):
        name = format_cpg_name(chrom, start) if context.feature_type == "cpg" else f"{chrom}:{start + 1}-{end}"
        sites = slice(site, site + site_count)
        cpgs = index.positions[sites][is_unmasked[sites]].tolist()
        features.append(Feature(context.feature_type, name, chrom, start, end, cpgs))
    return features


def format_cpg_name(chrom: str, start: int) -> str:
    """Return the feature name of the CpG at the 0-based position `start`."""
    return f"{chrom}:{start + 1}"


def describe_genome(context: CpgContext, features: Sequence[Feature]) -> dict[str, Any]:
    """Return `genome` of model.json: the build, and the reference CpGs around at most MAX_WINDOWS of `features`."""
    index = context.index
    windows = []
    if context.is_index_complete:
        for feature in features[:: -(-len(features) // MAX_WINDOWS)]:
            start = max(feature.start - WINDOW_MARGIN, 0)
            end = feature.end + WINDOW_MARGIN
            sites = index.between(feature.chrom, start - 1, end)
            cpgs = index.positions[sites.start : sites.stop].tolist()
            windows.append({"chrom": feature.chrom, "start": start, "end": end, "cpgs": cpgs})
    return {"build": context.genome_build or index.build, "windows": windows}


def require_same_genome(
    spec: MeasurementSpec, index: CpgIndex, has_read_counts: bool, genome_build: str | None
) -> None:
    """Raise InputError if `index` is of another build than `spec`. With `has_read_counts` it lists every CpG."""
    data_build = genome_build or index.build
    builds = {spec.genome["build"], data_build} - {"unknown"}
    if len({build.casefold() for build in builds}) > 1:
        raise InputError(
            f"The model is for genome build {spec.genome['build']}, but these data are {data_build}. "
            "Use data on the model's build or, if the two are the same, set genome_build to the model's name."
        )
    if not has_read_counts:
        return
    matching_fraction = (_find_input_sites(spec, index) >= 0).mean()
    if matching_fraction < MIN_MATCHING_CPG_FRACTION:
        raise InputError(
            f"Only {matching_fraction:.0%} of the model's CpGs are in the reference. It is another genome build."
        )


def measure_levels(spec: MeasurementSpec, index: CpgIndex, read_counts: CountReader) -> np.ndarray:
    """Return samples by `spec.inputs`. A level uses only the CpGs that its feature lists."""
    sites = _find_input_sites(spec, index)
    return compute_feature_levels(read_counts, sites, _count_input_cpgs(spec), _get_level_rule(spec))


def measure_coverage(
    spec: MeasurementSpec, weights: np.ndarray, index: CpgIndex, read_counts: CountReader, input_levels: np.ndarray
) -> np.ndarray:
    """Return each sample's fraction of the features' CpGs that were measured, weighted by absolute coefficient.

    `input_levels` is samples by `spec.inputs`. A feature with no level counts as 0, and a pair as its lesser part.
    """
    min_depth = spec.levels["min_depth"] if spec.levels["level"] == "mean" else 1

    def read_measured_mask(sites: np.ndarray) -> np.ndarray:
        is_measured = read_counts(sites).sum(axis=1, dtype=np.int64) >= min_depth
        return np.stack([is_measured, ~is_measured], axis=1)

    sites = _find_input_sites(spec, index)
    fractions = compute_feature_levels(read_measured_mask, sites, _count_input_cpgs(spec), LevelRule(1))
    fractions = np.where(np.isnan(input_levels), 0, fractions)
    if spec.has_pairs:
        columns = {name: column for column, name in enumerate(spec.input_names)}
        part_columns = [[columns[part.name] for part in feature.parts or [feature]] for feature in spec.features]
        fractions = np.column_stack([fractions[:, pair].min(axis=1) for pair in part_columns])
    absolute_weights = np.abs(weights)
    return ((fractions * absolute_weights).sum(axis=1) / absolute_weights.sum()).round(10)


def measure_counts(
    spec: MeasurementSpec,
    coefficients: Coefficients,
    sample_ids: Sequence[str],
    index: CpgIndex,
    read_counts: CountReader,
) -> Measurements:
    """Measure the samples whose counts on `index` come from `read_counts`, and compare each with training."""
    input_levels = measure_levels(spec, index, read_counts)
    panel_failures: list[str | None] = [None] * len(input_levels)  # None: the panel cannot assess the sample
    if spec.qc.get("panel"):
        panel = Panel.from_json(spec.qc["panel"])
        panel_failures = list(map(panel.find_failure, panel.read_levels(index, read_counts)))
    if spec.has_pairs:  # a model has no mean or coefficient for the parts of a pair
        means = weights = np.full(input_levels.shape[1], np.nan)
    else:
        means = coefficients.imputation_values
        weights = coefficients.weights
    failures = [
        find_feature_failure(levels, means, weights) if failure is None else failure
        for failure, levels in zip(panel_failures, input_levels, strict=True)
    ]
    coverage = measure_coverage(spec, coefficients.weights, index, read_counts, input_levels)
    return Measurements(sample_ids, spec.combine_inputs(input_levels), coverage, failures, input_levels)


def read_raw_values(names: Sequence[str], index: CpgIndex, read_counts: CountReader) -> pd.DataFrame:
    """Return samples by `names`, each `chrom:start`: one number for each pair of counts, and 0 where there are none."""
    name_parts = [name.rpartition(":") for name in names]
    coordinates = pd.DataFrame(
        {"chrom": [parts[0] for parts in name_parts], "start": [int(parts[2]) for parts in name_parts]}
    )
    counts = read_counts(index.find_row_sites(coordinates)).astype(float)
    depths = counts.sum(axis=1)
    return pd.DataFrame(depths % 10**6 + counts[:, 0] / (depths + 1), columns=list(names))


def subsample_input_cpgs(spec: MeasurementSpec) -> list[str]:
    """Return `chrom:start` of at most MAX_HASH_CANDIDATES of the inputs' CpGs, evenly spaced and distinct."""
    names = [f"{feature.chrom}:{cpg}" for feature in spec.inputs for cpg in feature.cpgs]
    return list(dict.fromkeys(names[:: len(names) // MAX_HASH_CANDIDATES + 1]))


def subsample_index_cpgs(index: CpgIndex) -> list[str]:
    """Return `chrom:start` of at most MAX_HASH_CANDIDATES sites, evenly spaced over the first chunk of a store."""
    sites = np.arange(min(len(index), CHUNK_SITES))
    sites = sites[:: len(sites) // MAX_HASH_CANDIDATES + 1]
    contigs = np.array(index.contigs)[index.get_contig_indices(sites)]
    return [f"{contig}:{start}" for contig, start in zip(contigs, index.positions[sites], strict=True)]


def _find_input_sites(spec: MeasurementSpec, index: CpgIndex) -> np.ndarray:
    return np.concatenate([index.find_sites(feature.chrom, np.array(feature.cpgs)) for feature in spec.inputs])


def _count_input_cpgs(spec: MeasurementSpec) -> np.ndarray:
    return np.array([len(feature.cpgs) for feature in spec.inputs])


def _get_level_rule(spec: MeasurementSpec) -> LevelRule:
    return LevelRule(spec.levels["min_depth"], spec.levels["level"])
