"""Builders of the settings of the jobs that import samples and apply QC."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from methprog.config.clinical_types import GeneListFile
from methprog.config.fit_job_types import ImportJobConfig, IndexJobConfig, QualityJobConfig
from methprog.config.job_types import ExampleJobConfig, FileFingerprint
from methprog.config.loading import to_list
from methprog.files import EXAMPLE_DIRECTORY
from methprog.planning.plan import TRAINING, Plan
from methprog.project.inputs import get_file_fingerprint

FileSetting = str | list[str] | GeneListFile | None


def list_file_fingerprints(*values: FileSetting) -> list[FileFingerprint]:
    """Return the fingerprint of each file that the config `values` name. Gene symbols and model names are skipped."""
    return [get_file_fingerprint(path) for path in _iter_possible_paths(values) if Path(path).is_file()]


def _iter_possible_paths(values: tuple[FileSetting, ...]) -> Iterator[str]:
    for value in values:
        if isinstance(value, GeneListFile):
            yield value.path
        elif value:
            yield from to_list(value)


def build_example_config(_plan: Plan, _wildcards: Any) -> ExampleJobConfig:
    return ExampleJobConfig(output_directory=EXAMPLE_DIRECTORY)


def build_index_config(plan: Plan, _wildcards: Any) -> IndexJobConfig:
    reference = cast(str, plan.config.reference)  # the rule exists only for an assay that requires the key
    return IndexJobConfig(store=plan.config.store, reference=reference, mask=plan.config.mask)


def build_batch_import_config(plan: Plan, wildcards: Any) -> ImportJobConfig:
    batch = plan.get_import_batch(wildcards)
    samples_by_file: dict[str, list[str]] = {}
    for sample, *paths in batch:
        for path in paths:
            samples_by_file.setdefault(path, []).append(sample)
    return ImportJobConfig(
        assay=plan.config.assay,
        samples_by_file=samples_by_file,
        file_fingerprints=list_file_fingerprints(plan.config.manifest),  # those of the samples are in the batch's name
        store=plan.config.store,
        manifest=plan.config.manifest,
        calls_formats=plan.get_declared_formats(batch),
    )


def build_expression_import_config(plan: Plan, wildcards: Any) -> ImportJobConfig:
    samples_by_file = plan.project.group_samples_by_file(plan.list_role_samples(wildcards.role))
    return ImportJobConfig(
        assay=plan.config.assay,
        samples_by_file=samples_by_file,
        file_fingerprints=list_file_fingerprints(*samples_by_file, plan.config.expression.annotation),
        expression=plan.config.expression,
        qc=plan.config.qc,
        samples_by_cohort=_group_samples_by_cohort(plan, wildcards.role),
        normals=plan.project.normals if wildcards.role == TRAINING else {},
    )


def build_quality_config(plan: Plan, wildcards: Any) -> QualityJobConfig:
    return QualityJobConfig(
        assay=plan.config.assay,
        qc=plan.config.qc,
        samples_by_cohort=_group_samples_by_cohort(plan, wildcards.role),
        is_training=wildcards.role == TRAINING,
    )


def _group_samples_by_cohort(plan: Plan, role: str) -> dict[str, list[str]]:
    samples_by_cohort: dict[str, list[str]] = {}
    for sample, cohort in plan.cohorts_by_role[role].items():
        samples_by_cohort.setdefault(cohort, []).append(sample)
    return samples_by_cohort
