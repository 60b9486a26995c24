"""What bisulfite sequencing and methylation arrays have in common.

Each method imports its libraries itself: the jobs that import calls load this module, and must not load pandas.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from methprog.assays.base import Assay, FileOptions, FitInputs, Manifest, TrainingReference
from methprog.errors import NotEstimableError

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    import numpy as np

    from methprog.config.fit_job_types import FitJobConfig
    from methprog.features.matrix import FeatureMatrix
    from methprog.features.measurements import Measurements
    from methprog.features.methylation import CpgContext
    from methprog.features.spec import Coefficients, MeasurementSpec

REFERENCE_KEYS = ("genes", "tracks", "gene_sets", "motifs", "cell_signature")
# The workflow runs these steps, or the tiling that replaces them, in one pass over the genome for all fits.
GENOME_WIDE_STEPS = frozenset({"screen", "merge"})
EMPTY_SCREEN_MESSAGES = {
    "region": "No region passed the screen. If the CpGs are sparse, as on arrays, set features: cpgs.",
    "cpg": "No CpG passed the screen.",
}
EMPTY_SCREEN_HINT = "More patients with events would help. Looser thresholds would mostly add false positives."


class MethylationAssay(Assay):
    """An assay whose samples are counts on a CpG index, in the store."""

    def load_features(self, config: FitJobConfig, inputs: FitInputs) -> FeatureMatrix:
        from methprog.features.matrix import FeatureMatrix
        from methprog.features.methylation import CpgContext
        from methprog.methylation.store import Store

        assert inputs.screened_features and config.levels
        feature_table, levels = inputs.screened_features
        context = CpgContext(
            index=Store(Path(inputs.manifest["store"])).index,
            feature_type=config.features.removesuffix("s"),
            levels=config.levels.to_dict(),
            genome_build=config.genome_build,
            reads=config.reads.to_dict() if config.reads else None,
            is_index_complete=self.capabilities.has_read_counts,
        )
        return FeatureMatrix(self.name, inputs.samples.index, feature_table, levels, context, GENOME_WIDE_STEPS)

    def list_entry_criteria(self, features: FeatureMatrix) -> list[tuple[str, np.ndarray]]:
        if features.feature_table.empty:
            raise NotEstimableError(f"{EMPTY_SCREEN_MESSAGES[_get_context(features).feature_type]} {EMPTY_SCREEN_HINT}")
        return []

    def describe_features(self, features: FeatureMatrix, column_indices: np.ndarray) -> MeasurementSpec:
        from methprog.features.methylation import describe_genome, describe_spans
        from methprog.features.spec import MeasurementSpec

        context = _get_context(features)
        inputs = describe_spans(context, features.feature_table.iloc[column_indices])
        return MeasurementSpec(self.name, describe_genome(context, inputs), context.levels, inputs, reads=context.reads)

    def describe_training_samples(
        self, spec: MeasurementSpec, coefficients: Coefficients, features: FeatureMatrix, manifest: Manifest
    ) -> TrainingReference:
        import numpy as np

        from methprog.features import methylation
        from methprog.methylation.methylome import Methylome

        methylome = Methylome.from_manifest(manifest, features.sample_ids)
        index = methylome.index
        levels = methylation.measure_levels(spec, index, methylome.counts_at)
        coverage = methylation.measure_coverage(spec, coefficients.weights, index, methylome.counts_at, levels)
        input_cpgs = methylation.subsample_input_cpgs(spec)
        if panel := manifest.get("qc_panel"):
            other_cpgs = [f"{site['chrom']}:{site['start']}" for site in panel["sites"]]
        else:  # there are few sites or few samples, and any sites are suitable
            other_cpgs = methylation.subsample_index_cpgs(index)
        cpgs = list(dict.fromkeys([*input_cpgs, *other_cpgs]))
        qc = {
            "thresholds": manifest["qc_thresholds"],
            "training_coverage": round(float(np.median(coverage)), 2),
            "panel": panel,
        }
        return TrainingReference(qc, methylation.read_raw_values(cpgs, index, methylome.counts_at), input_cpgs)

    def measure_samples(
        self, spec: MeasurementSpec, coefficients: Coefficients, manifest: Manifest, genome_build: str | None
    ) -> Measurements:
        from methprog.features import methylation
        from methprog.methylation.methylome import Methylome

        methylome = Methylome.from_manifest(manifest)
        index = methylome.index
        methylation.require_same_genome(spec, index, self.capabilities.has_read_counts, genome_build)
        measurements = methylation.measure_counts(spec, coefficients, methylome.samples, index, methylome.counts_at)
        raw_values = methylation.read_raw_values(spec.hashed_names, index, methylome.counts_at)
        return replace(measurements, raw_values=raw_values)

    def measure_files(
        self, spec: MeasurementSpec, coefficients: Coefficients, paths: Sequence[Path], options: FileOptions
    ) -> Iterator[Measurements]:
        from methprog.assays.methylation_files import measure_files

        return measure_files(spec, coefficients, paths, options)


def build_import_record(store_directory: Path, array_paths: Mapping[str, Path]) -> dict[str, Any]:
    """Return the record of an import job: the store's directory, and the name of each sample's array in it."""
    return {"store": str(store_directory), "units": {sample_id: path.name for sample_id, path in array_paths.items()}}


def _get_context(features: FeatureMatrix) -> CpgContext:
    from methprog.features.methylation import CpgContext

    assert isinstance(features.assay_context, CpgContext)
    return features.assay_context
