"""Methylation arrays."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from methprog.assays.base import COMMON_STEPS, AssayCapabilities
from methprog.assays.methylation import REFERENCE_KEYS, MethylationAssay, build_import_record

if TYPE_CHECKING:
    from methprog.config.fit_job_types import ImportJobConfig

log = logging.getLogger(__name__)


class ArrayAssay(MethylationAssay):
    name = "array"
    capabilities = AssayCapabilities(
        has_coordinates=True,
        has_read_counts=False,
        uses_store=True,
        measurement_unit="CpGs",
        supported_steps=COMMON_STEPS,
        required_keys=("matrices",),
        optional_keys=("manifest",),
        reference_keys=(*REFERENCE_KEYS, "genome"),
    )

    def import_samples(self, config: ImportJobConfig, destination: Path) -> dict[str, Any]:
        """Import beta matrices into the store `destination`, under one index of all their probes."""
        from methprog.io.matrices import Matrix, read_manifest
        from methprog.methylation.arrays import index_probes, read_betas
        from methprog.methylation.importing import import_counts
        from methprog.methylation.store import Store

        probe_manifest = read_manifest(Path(config.manifest)) if config.manifest else None
        betas_by_file = {
            path: read_betas(Matrix.from_file(Path(path)), sample_ids, probe_manifest)
            for path, sample_ids in config.samples_by_file.items()
        }
        store = Store.from_index(destination, index_probes(list(betas_by_file.values())))
        array_paths = {}
        for path, betas in betas_by_file.items():
            if betas.unmapped_probe_count:
                log.warning("%s: %d probes have no position and are excluded.", path, betas.unmapped_probe_count)
            sites = betas.find_sites(store.index)
            for sample_id in betas.scaled_betas:
                fraction = betas.undetected_fraction.get(sample_id)
                summary = None if fraction is None else {"files": [], "undetected_fraction": fraction}
                counts = betas.to_counts(sample_id, sites, len(store.index))
                array_paths[sample_id] = import_counts(store, counts, summary)
            log.info("Imported %d samples from %s", len(betas.scaled_betas), path)
        return build_import_record(store.directory, array_paths)
