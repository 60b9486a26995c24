"""Measuring an expression model's features in matrices, with no project."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from methprog.assays.base import FileOptions
from methprog.assays.model_settings import parse_qc_config
from methprog.cohort.barcodes import is_normal_barcode
from methprog.errors import InputError, format_items
from methprog.expression.distribution import find_cohort_failures
from methprog.expression.genes import read_annotations
from methprog.expression.profiles import Profile, Profiles, read_profiles
from methprog.expression.scales import MIN_COHORT_SIZE
from methprog.features import expression
from methprog.features.measurements import Measurements
from methprog.features.spec import Coefficients, MeasurementSpec

log = logging.getLogger(__name__)


def measure_files(
    spec: MeasurementSpec, coefficients: Coefficients, paths: Sequence[Path], options: FileOptions
) -> Iterator[Measurements]:
    """Yield the measurements of each matrix in `paths`, which is treated as one cohort."""
    has_moments = spec.expression and spec.scaling != "cohort"
    profiles = read_profiles(
        paths,
        options.scale,
        read_annotations(options.annotation),
        ranks_only=all(feature.parts for feature in spec.features),
        training_moments=expression.get_training_moments(spec) if has_moments else None,
    )
    for profile in profiles:
        yield _measure_profile(spec, coefficients, profile, options.any_scale)


def _measure_profile(
    spec: MeasurementSpec, coefficients: Coefficients, profile: Profile, any_scale: bool
) -> Measurements:
    """Measure one cohort. Its scale is estimated without its normal tissue and its samples that fail QC."""
    profiles = expression.apply_training_lengths(spec, Profiles([profile]))
    profile = profiles.parts[0]
    _require_measurable_features(spec, profile)
    if spec.scaling == "cohort" or any_scale or not spec.expression:
        failures = find_cohort_failures(profiles, parse_qc_config(spec).min_coverage)
    else:
        failures = expression.find_expression_failures(spec, profiles)
    sample_ids = profile.values.index
    passing_ids = sample_ids[failures[sample_ids] == ""]
    tumour_ids = passing_ids[[not is_normal_barcode(sample_id) for sample_id in passing_ids]]
    if spec.scaling == "cohort" and len(passing_ids) < MIN_COHORT_SIZE:
        raise InputError(
            f"{profile.name}: this model takes each gene's z-score within a cohort, which needs {MIN_COHORT_SIZE} "
            f"samples and not {len(passing_ids)}. Score them in one matrix with others from their platform."
        )
    if not any_scale and len(passing_ids):
        _require_training_scale(spec, profiles.select_samples(tumour_ids if len(tumour_ids) else passing_ids))
    if missing_genes := [gene for gene in spec.input_names if gene not in profile.values]:
        log.warning(
            "%s lacks %d of the model's %d genes: %s.",
            profile.name,
            len(missing_genes),
            len(spec.inputs),
            format_items(missing_genes),
        )
    reference_ids = tumour_ids if len(tumour_ids) >= MIN_COHORT_SIZE else passing_ids
    feature_values = expression.measure_genes(spec, profiles, pd.Series("", sample_ids), reference_ids)
    return replace(expression.build_measurements(coefficients, feature_values, failures), is_calibrated=not any_scale)


def _require_measurable_features(spec: MeasurementSpec, profile: Profile) -> None:
    if spec.has_pairs:
        if profile.pair_problem:
            raise InputError(f"{profile.pair_problem}. {expression.get_pair_hint(profile)}")
    elif problem := profile.find_library_size_problem(expression.get_count_reference(spec)):
        raise InputError(problem)


def _require_training_scale(spec: MeasurementSpec, profiles: Profiles) -> None:
    if problem := expression.find_scale_problem(spec, profiles):
        raise InputError(
            f"{profiles.parts[0].name} is not on the model's scale: {problem}. Its risk groups and survival "
            "probabilities would be invalid. Check --scale and --annotation, train with `scaling: cohort`, or give "
            "--any-scale for scores alone."
        )
