"""Jobs that import samples. Each writes a JSON record of where their data are."""

from dataclasses import replace
from pathlib import Path

from methprog.assays import get_assay
from methprog.assays.methylation import build_import_record
from methprog.config.fit_job_types import ImportJobConfig, IndexJobConfig
from methprog.io.files import read_json, write_json


def index_reference(config: IndexJobConfig, record: Path) -> None:
    """Write the index of the reference's CpGs to the store, and its directory to `record`."""
    from methprog.methylation import reference
    from methprog.methylation.store import Store

    index = reference.index_reference(Path(config.reference))
    if config.mask:
        from methprog.methylation.mask import find_masked_sites

        index = replace(index, masked=find_masked_sites(Path(config.mask), index))
    store = Store.from_index(Path(config.store), index)
    write_json(record, build_import_record(store.directory, {}))


def import_calls(config: ImportJobConfig, index: Path, record: Path) -> None:
    """Import a batch of samples into the store directory that `index`, the record of `index_reference`, names."""
    write_json(record, get_assay(config.assay).import_samples(config, Path(read_json(index)["store"])))


def import_matrices(config: ImportJobConfig, record: Path) -> None:
    """Import the samples of matrices into the store, under an index of their probes."""
    write_json(record, get_assay(config.assay).import_samples(config, Path(config.store)))


def import_profiles(config: ImportJobConfig, profiles: Path, manifest: Path) -> None:
    """Import a role's samples into the file `profiles`, for an assay that does not use the store."""
    write_json(manifest, get_assay(config.assay).import_samples(config, profiles))
