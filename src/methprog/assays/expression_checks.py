"""Checks of expression matrices: their scales, their genes, and their comparability between cohorts."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from methprog.assays.common_checks import AssayInputs, CohortCheck, build_matrix_sources, group_samples_by_file
from methprog.assays.expression import read_configured_profiles, read_optional_gene_list
from methprog.cohort.clinical import ClinicalData
from methprog.cohort.samples import SampleSource
from methprog.config.steps import GenesStep, PairsStep
from methprog.config.types import ProjectConfig
from methprog.errors import InputError, format_items, raise_problems
from methprog.expression.profiles import CountReference, Profiles, open_matrix
from methprog.expression.scales import MIN_COHORT_SIZE, SCALE_DESCRIPTIONS, compute_moments, describe_scale_mismatch
from methprog.features.expression import apply_training_lengths, find_scale_problem, get_count_reference, get_pair_hint
from methprog.features.spec import MeasurementSpec

MIN_CANDIDATE_FRACTION = 0.8  # of the candidate genes, in each cohort
TRAINING_SCALE_HINT = (
    "A cutoff from training would not be valid there. Set `scaling: cohort` to use z-scores within each cohort, or "
    "`scaling: none` to continue without scaling."
)
FROZEN_MODEL_SCALE_HINT = "This model was trained with no scaling. Set `scaling: none` to continue without scaling."


def find_samples(config: ProjectConfig, project_directory: Path) -> dict[str, SampleSource]:
    """Return the source of each sample in the headers of `config.matrices`, by sample id."""
    return build_matrix_sources({path: open_matrix(project_directory / path).samples for path in config.matrices or ()})


def check_inputs(inputs: AssayInputs) -> Iterator[str]:
    """Yield a problem if `expression.scale` names an unlisted matrix. `check_cohort` reads the matrices."""
    scale = inputs.config.expression.scale
    if isinstance(scale, dict) and (unknown_paths := scale.keys() - set(inputs.config.matrices or ())):
        yield f"config: expression.scale: {format_items(unknown_paths)} is not under `matrices`."


def check_cohort(inputs: AssayInputs, clinical: ClinicalData, spec: MeasurementSpec | None) -> CohortCheck:
    """Raise InputError if the matrices would give an invalid result with the recipes, or with a frozen `spec`."""
    config = inputs.config
    samples_by_file = group_samples_by_file(inputs.sources, inputs.sources)
    profiles, symbols = read_configured_profiles(config.expression, inputs.project_directory, samples_by_file)
    analysed_profiles = profiles.select_samples(clinical.samples["sample"])
    cohorts = {name: profiles.select_samples(rows["sample"]) for name, rows in clinical.samples.groupby("cohort")}
    notes = [
        f"{profile.name} has {profile.values.shape[1]:,} genes, as {SCALE_DESCRIPTIONS[profile.scale]}."
        for profile in analysed_profiles.parts
    ]
    if spec is not None:
        analysed_profiles = apply_training_lengths(spec, analysed_profiles)
        if spec.has_pairs:
            _require_pair_comparable(analysed_profiles)
        else:
            _require_library_sizes(analysed_profiles, get_count_reference(spec))
        mismatches = {name: find_scale_problem(spec, cohort) for name, cohort in cohorts.items()}
    else:
        training_profiles = profiles.select_samples(clinical.samples.query("discovery")["sample"])
        has_pairs = any(recipe.has_step(PairsStep) for recipe in inputs.recipes)
        if has_pairs:
            _require_pair_comparable(analysed_profiles)
        else:
            _require_library_sizes(analysed_profiles, training_profiles.compute_count_reference())
        has_genes_step = any(recipe.has_step(GenesStep) for recipe in inputs.recipes)
        candidates = _select_candidates(inputs, training_profiles.genes, symbols, has_genes_step)
        notes += _iter_candidate_notes(candidates, cohorts, has_genes_step and config.gene_list is None)
        mismatches = (
            {} if has_pairs else _find_scale_mismatches(training_profiles, candidates, cohorts, config.discovery)
        )
    return CohortCheck(notes + _check_scaling(config, spec, cohorts, mismatches))


def _require_pair_comparable(profiles: Profiles) -> None:
    raise_problems(
        f"{profile.pair_problem}. {get_pair_hint(profile)}" for profile in profiles.parts if profile.pair_problem
    )


def _require_library_sizes(profiles: Profiles, count_reference: CountReference | None) -> None:
    raise_problems(filter(None, (profile.find_library_size_problem(count_reference) for profile in profiles.parts)))


def _select_candidates(
    inputs: AssayInputs, training_genes: pd.Index, symbols: Mapping[str, str], has_genes_step: bool
) -> pd.Index:
    """Return the `training_genes` that are in `restrict_to` and, with a genes step, in `gene_list`."""
    gene_list = read_optional_gene_list(inputs.config.gene_list, inputs.project_directory, symbols)
    restrict_to = read_optional_gene_list(inputs.config.restrict_to, inputs.project_directory, symbols)
    candidates = training_genes
    for key, gene_names in (("gene_list", gene_list if has_genes_step else None), ("restrict_to", restrict_to)):
        if not gene_names:
            continue
        if not candidates.isin(gene_names).any():
            raise InputError(
                f"config: {key}: none of its genes ({format_items(gene_names, 3)}) is a candidate in discovery "
                f"({format_items(candidates, 3)}). If the matrix has ids or probes, give expression.annotation."
            )
        candidates = candidates[candidates.isin(gene_names)]
    return candidates


def _iter_candidate_notes(
    candidates: pd.Index, cohorts: Mapping[str, Profiles], is_gene_list_missing: bool
) -> Iterator[str]:
    reason = ", since there is no gene_list" if is_gene_list_missing else ""
    yield f"{len(candidates):,} genes are candidates{reason}."
    for name, cohort in cohorts.items():
        present_fraction = candidates.isin(cohort.genes).mean()
        if present_fraction < MIN_CANDIDATE_FRACTION:
            yield (
                f"Cohort {name} lacks {1 - present_fraction:.0%} of the candidates, so the model may not score it. To "
                f"use only its genes, give its matrix, {cohort.parts[0].name}, as `restrict_to`."
            )


def _find_scale_mismatches(
    training_profiles: Profiles, candidates: pd.Index, cohorts: Mapping[str, Profiles], discovery_cohorts: Sequence[str]
) -> dict[str, str | None]:
    """Compare each cohort with the first discovery cohort, which also detects a second one on another platform."""
    count_reference = training_profiles.compute_count_reference()
    baseline_profiles = cohorts.get(discovery_cohorts[0], training_profiles)
    expected_moments = compute_moments(baseline_profiles.to_log2(candidates, count_reference))
    return {
        name: describe_scale_mismatch(cohort.to_log2(candidates, count_reference), expected_moments)
        for name, cohort in cohorts.items()
    }


def _check_scaling(
    config: ProjectConfig,
    spec: MeasurementSpec | None,
    cohorts: Mapping[str, Profiles],
    mismatches: Mapping[str, str | None],
) -> list[str]:
    """Raise InputError if the scaling does not suit `cohorts`. Return the mismatches that `scaling: none` accepts."""
    scaling = config.scaling if spec is None else spec.scaling
    if scaling == "cohort":
        raise_problems(
            f"Cohort {name} has {len(cohort.samples)} samples, and scaling within a cohort needs {MIN_COHORT_SIZE}."
            for name, cohort in cohorts.items()
            if len(cohort.samples) < MIN_COHORT_SIZE
        )
        return []
    problems = [f"Cohort {name} is on another scale: {reason}." for name, reason in mismatches.items() if reason]
    if config.scaling != "none":
        hint = TRAINING_SCALE_HINT if spec is None else FROZEN_MODEL_SCALE_HINT
        raise_problems(f"{problem} {hint}" for problem in problems)
    return problems
