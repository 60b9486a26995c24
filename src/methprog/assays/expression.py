"""Gene expression."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from methprog.assays.base import (
    COMMON_STEPS,
    GENE_STEPS,
    Assay,
    AssayCapabilities,
    FileOptions,
    FitInputs,
    Manifest,
    TrainingReference,
)
from methprog.expression.distribution import count_measured_genes, find_cohort_failures
from methprog.expression.genes import map_ids_to_symbols, read_annotations, read_gene_list
from methprog.expression.profiles import Profiles, read_profiles
from methprog.expression.scales import MIN_COHORT_SIZE, standardise_within_cohorts
from methprog.features import expression
from methprog.features.expression import GeneContext
from methprog.features.spec import Coefficients, Feature, MeasurementSpec

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from methprog.config.assay_types import ExpressionConfig
    from methprog.config.clinical_types import GeneList
    from methprog.config.fit_job_types import FitJobConfig, ImportJobConfig
    from methprog.features.matrix import FeatureMatrix
    from methprog.features.measurements import Measurements

MIN_DIGEST_GENES = 20  # with fewer genes, two distinct samples can have equal values


class ExpressionAssay(Assay):
    name = "expression"
    capabilities = AssayCapabilities(
        has_coordinates=False,
        has_read_counts=False,
        uses_store=False,
        measurement_unit="genes",
        supported_steps=COMMON_STEPS | GENE_STEPS,
        required_keys=("matrices",),
        optional_keys=("gene_list", "restrict_to", "scaling"),
        reference_keys=("mcp_counter", "estimate", "estimate_genes", "immunophenoscore", "cell_signature", "gene_sets"),
    )

    def import_samples(self, config: ImportJobConfig, destination: Path) -> dict[str, Any]:
        """Write a role's samples and normal tissue to the file `destination`, and return the role's manifest.

        QC compares each sample with its cohort.
        """
        assert config.expression and config.qc
        profiles, symbols = read_configured_profiles(config.expression, Path(), config.samples_by_file)
        profiles.write_file(destination)
        qc_table, digests = _summarise_samples(profiles, config.samples_by_cohort)
        failures = pd.concat(
            find_cohort_failures(profiles.select_samples(sample_ids), config.qc.min_coverage)
            for sample_ids in config.samples_by_cohort.values()
        )
        qc_table["failure"] = qc_table["sample"].map(failures)
        qc_table["excluded"] = (qc_table["failure"] != "") & config.qc.exclude
        return {
            "profiles": str(destination),
            "units": digests,
            "qc": qc_table.to_dict("list"),
            "curves": {"sample": []},
            "normals": config.normals,
            "symbols": symbols,
            "qc_thresholds": config.qc.to_dict(),
        }

    def load_features(self, config: FitJobConfig, inputs: FitInputs) -> FeatureMatrix:
        from methprog.features.matrix import FeatureMatrix  # imports the methylation store, which only a fit needs

        assert config.expression
        symbols = inputs.manifest["symbols"]
        profiles = Profiles.from_files([Path(inputs.manifest["profiles"])])
        training_profiles = profiles.select_samples(inputs.training_ids)
        context = GeneContext(
            profiles=profiles,
            min_present=config.expression.min_present,
            count_reference=training_profiles.compute_count_reference(),
            gene_list=read_optional_gene_list(config.gene_list, Path(), symbols),
            restrict_to=read_optional_gene_list(config.restrict_to, Path(), symbols),
            groups=_build_groups(config, inputs),
            contrast=config.contrast,
        )
        log2_values = profiles.to_log2(training_profiles.genes, context.count_reference).loc[inputs.samples.index]
        scaling = config.scaling or "none"
        values = log2_values
        if scaling == "cohort":
            values = standardise_within_cohorts(log2_values, inputs.samples["cohort"], inputs.training_ids)
        return FeatureMatrix(
            self.name,
            inputs.samples.index,
            pd.DataFrame({"name": log2_values.columns}),
            values.to_numpy(),
            context,
            scaling=scaling,
            unscaled_values=log2_values,
        )

    def list_entry_criteria(self, features: FeatureMatrix) -> list[tuple[str, np.ndarray]]:
        context, log2_values = _unpack_gene_matrix(features)
        return expression.list_entry_criteria(log2_values, context.min_present, context.restrict_to)

    def describe_features(self, features: FeatureMatrix, column_indices: np.ndarray) -> MeasurementSpec:
        context, log2_values = _unpack_gene_matrix(features)
        genes = log2_values.columns[column_indices]
        return MeasurementSpec(
            assay=self.name,
            genome={"build": "unknown", "windows": []},
            levels={},
            features=[Feature("gene", gene) for gene in genes],
            scaling=features.scaling,
            expression=expression.describe_expression(context, log2_values, genes),
        )

    def describe_training_samples(
        self, spec: MeasurementSpec, coefficients: Coefficients, features: FeatureMatrix, manifest: Manifest
    ) -> TrainingReference:
        assert spec.expression
        context, _ = _unpack_gene_matrix(features)
        training_profiles = context.profiles.select_samples(features.sample_ids)
        raw_values = expression.get_raw_values(training_profiles, list(spec.expression["genes"]))
        return TrainingReference({"thresholds": manifest["qc_thresholds"]}, raw_values, spec.input_names)

    def measure_samples(
        self, spec: MeasurementSpec, coefficients: Coefficients, manifest: Manifest, genome_build: str | None
    ) -> Measurements:
        from methprog.methylation.qc import get_passing_samples

        sample_ids = pd.Index(manifest["qc"]["sample"])
        feature_values = pd.DataFrame(np.nan, sample_ids, range(len(spec.features)))
        input_values = pd.DataFrame(np.nan, sample_ids, range(len(spec.inputs)))
        raw_values = pd.DataFrame()
        failures = pd.Series("", sample_ids)
        if get_passing_samples([manifest]):
            profiles, cohorts = open_profiles([manifest])
            for member_ids in cohorts.groupby(cohorts).groups.values():
                cohort = profiles.select_samples(member_ids)
                # `check` rejects a cohort on another scale, unless the config accepts it with `scaling: none`.
                if len(member_ids) < MIN_COHORT_SIZE or not expression.find_scale_problem(spec, cohort):
                    failures.update(expression.find_expression_failures(spec, cohort))
            matrices = expression.apply_training_lengths(spec, profiles).parts
            if not spec.has_pairs or any(not profile.pair_problem for profile in matrices):
                feature_values = expression.measure_genes(spec, profiles, cohorts).reindex(sample_ids)
            input_values = expression.measure_unscaled_genes(spec, profiles).reindex(sample_ids)
            raw_values = expression.get_raw_values(profiles, spec.hashed_names)
        measurements = expression.build_measurements(coefficients, feature_values, failures)
        return replace(measurements, input_values=input_values.to_numpy(), raw_values=raw_values.reindex(sample_ids))

    def measure_files(
        self, spec: MeasurementSpec, coefficients: Coefficients, paths: Sequence[Path], options: FileOptions
    ) -> Iterator[Measurements]:
        from methprog.assays.expression_files import measure_files

        return measure_files(spec, coefficients, paths, options)


def read_configured_profiles(
    config: ExpressionConfig, project_directory: Path, samples_by_file: Mapping[str, Sequence[str]]
) -> tuple[Profiles, dict[str, str]]:
    """Return the samples of `samples_by_file`, and the annotation's symbols by id, since a GTF is slow to reread."""
    annotation_paths = [config.annotation] if isinstance(config.annotation, str) else config.annotation
    annotation = read_annotations([project_directory / path for path in annotation_paths])
    scales = [
        config.scale.get(path, "auto") if isinstance(config.scale, dict) else config.scale for path in samples_by_file
    ]
    profiles = Profiles(read_profiles([project_directory / path for path in samples_by_file], scales, annotation))
    sample_ids = [sample_id for file_samples in samples_by_file.values() for sample_id in file_samples]
    return profiles.select_samples(sample_ids), map_ids_to_symbols(annotation)


def read_optional_gene_list(
    source: GeneList | None, project_directory: Path, symbols: Mapping[str, str]
) -> list[str] | None:
    """Return the genes of the config's `gene_list` or `restrict_to`, or None if the key is absent."""
    return None if source is None else read_gene_list(source, project_directory, symbols)


def open_profiles(manifests: Sequence[Manifest]) -> tuple[Profiles, pd.Series]:
    """Return the samples of `manifests` that pass QC, and their cohorts: "" for a sample that is not analysed."""
    from methprog.methylation.qc import concatenate_tables, get_passing_samples

    cohorts = concatenate_tables(manifests, "qc").set_index("sample")["cohort"][sorted(get_passing_samples(manifests))]
    profiles = Profiles.from_files(Path(manifest["profiles"]) for manifest in manifests)
    return profiles.select_samples(cohorts.index), cohorts


def _summarise_samples(
    profiles: Profiles, samples_by_cohort: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the QC table, and for each sample a digest that identifies duplicates."""
    cohorts = {sample_id: cohort for cohort, sample_ids in samples_by_cohort.items() for sample_id in sample_ids}
    rows = []
    digests = {}
    for profile in profiles.select_samples(cohorts).parts:
        gene_counts = count_measured_genes(profile).tolist()
        for sample_id, values, gene_count in zip(
            profile.values.index, profile.values.to_numpy(), gene_counts, strict=True
        ):
            cohort = cohorts[sample_id]
            rows.append({"sample": sample_id, "cohort": cohort, "scale": profile.scale, "genes_measured": gene_count})
            has_digest = gene_count >= MIN_DIGEST_GENES
            digests[sample_id] = hashlib.sha256(values.tobytes()).hexdigest() if has_digest else sample_id
    return pd.DataFrame(rows).sort_values("sample"), digests


def _build_groups(config: FitJobConfig, inputs: FitInputs) -> pd.Series | None:
    """Return the groups of differential expression. The normal tissue of a held-out patient is held out too."""
    if config.groups is None:
        return None
    codes = pd.Series(list(config.groups), inputs.manifest["qc"]["sample"])[inputs.training_ids]
    groups = codes[codes != "."] == "1"
    if not config.uses_normals:
        return groups
    held_out_patients = set(inputs.samples.loc[inputs.held_out_ids, "patient"])
    normal_ids = [
        sample_id for sample_id, patient in inputs.manifest["normals"].items() if patient not in held_out_patients
    ]
    return pd.concat([groups, pd.Series(False, normal_ids)])


def _unpack_gene_matrix(features: FeatureMatrix) -> tuple[GeneContext, pd.DataFrame]:
    assert isinstance(features.assay_context, GeneContext) and features.unscaled_values is not None
    return features.assay_context, features.unscaled_values
