"""Bisulfite sequencing."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from methprog.assays.base import COMMON_STEPS, AssayCapabilities
from methprog.assays.methylation import REFERENCE_KEYS, MethylationAssay, build_import_record

if TYPE_CHECKING:
    from methprog.config.fit_job_types import ImportJobConfig

log = logging.getLogger(__name__)


class BisulfiteAssay(MethylationAssay):
    name = "bisulfite"
    capabilities = AssayCapabilities(
        has_coordinates=True,
        has_read_counts=True,
        uses_store=True,
        measurement_unit="CpGs",
        supported_steps=COMMON_STEPS,
        required_keys=("reference", "samples"),
        optional_keys=("mask",),
        reference_keys=REFERENCE_KEYS,
    )

    def import_samples(self, config: ImportJobConfig, destination: Path) -> dict[str, Any]:
        """Import files of calls into `destination`, the store directory of the reference's index."""
        from methprog.methylation.importing import import_calls
        from methprog.methylation.store import Store

        store = Store(destination)
        lanes_by_sample: dict[str, list[Path]] = {}
        for path, (sample_id,) in config.samples_by_file.items():
            lanes_by_sample.setdefault(sample_id, []).append(Path(path))
        array_paths = {}
        for sample_id, lanes in lanes_by_sample.items():
            array_paths[sample_id] = import_calls(store, lanes, config.calls_formats.get(sample_id, ""))
            log.info("Imported %s (%d of %d)", sample_id, len(array_paths), len(lanes_by_sample))
        return build_import_record(store.directory, array_paths)
