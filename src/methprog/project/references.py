"""The reference files of the biology sections: resolving each in the config, and checking it before any job runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from methprog.assays import AssayCapabilities, get_assay
from methprog.config.biology_types import ReferenceFile, ReferencesConfig
from methprog.config.types import ProjectConfig
from methprog.errors import InputError, collect_problems, raise_problems, suggest_choice
from methprog.explain import builds
from methprog.explain.catalogue import Catalogue, require_downloaded

MARKER_KEYS = ("mcp_counter", "estimate", "estimate_genes", "immunophenoscore", "cell_signature")
KEYS_WITH_COORDINATES = ("genes", "tracks", "cell_signature", "genome")
MAX_CHECKED_ROWS = 20_000  # of a GTF or BED; the job that reads it checks the remainder


@dataclass(frozen=True)
class Reference:
    """A reference under the config's `references.<key>`.

    `path` may be a JASPAR release. `entry` is its name in the catalogue, if it comes from there.
    """

    key: str
    name: str
    path: str
    build: str | None = None
    split: bool = False
    entry: str | None = None

    @property
    def is_file(self) -> bool:
        return not (self.key == "motifs" and self.path.upper().startswith("JASPAR") and self.path[6:].isdecimal())

    def find_build(self, project_directory: Path) -> str:
        """Return the genome build that the config or the catalogue states, or else the one that the file states."""
        return self.build or builds.find_stated_build(project_directory / self.path)


def is_biology_enabled(config: ProjectConfig) -> bool:
    """Return `biology.run` or, if that is absent, whether `config` has any reference."""
    if config.biology.run is not None:
        return config.biology.run
    return any(config.references.to_dict().values())


def list_references(config: ProjectConfig, project_directory: Path) -> list[Reference]:
    """Return the references of `config`, or none if the biology sections do not run.

    A file in `project_directory` takes precedence over a catalogue entry of the same name.
    """
    if not is_biology_enabled(config):
        return []
    catalogue = Catalogue.from_config(config.downloads, project_directory)
    references = []
    for reference in _iter_configured_references(config.references):
        entry_name = reference.path
        if entry_name in catalogue.entries and not (project_directory / entry_name).is_file():
            entry_build = catalogue.entries[entry_name]["build"]
            build = reference.build if entry_build == "any" else entry_build
            reference = replace(reference, path=str(catalogue.get_path(entry_name)), build=build, entry=entry_name)
        references.append(reference)
    return references


def check_references(config: ProjectConfig, project_directory: Path) -> list[str]:
    """Raise InputError for each invalid reference of `config`. Return warnings about analyses that lack an input."""
    references = list_references(config, project_directory)
    if not references:
        return []
    capabilities = get_assay(config.assay).capabilities
    catalogue = Catalogue.from_config(config.downloads, project_directory)
    problems: list[str] = []
    stated_builds = []
    for reference in references:
        with collect_problems(problems):
            _require_applicable(reference, config.assay)
            _require_available(reference, catalogue, project_directory)
            read_reference = _get_reader(reference, config, project_directory)
            read_reference(project_directory / reference.path)
            if reference.key in KEYS_WITH_COORDINATES and capabilities.has_coordinates:
                stated_builds.append((reference.path, reference.find_build(project_directory)))
    data_build = builds.UNKNOWN if config.genome_build is None else config.genome_build
    raise_problems([*problems, *builds.iter_build_problems(stated_builds, data_build)])
    return list(_iter_missing_input_warnings(config, capabilities, has_stated_builds=bool(stated_builds)))


def _iter_configured_references(references_config: ReferencesConfig) -> Iterator[Reference]:
    for key, value in references_config:
        if value is None:
            continue
        sources_by_name = value if isinstance(value, dict) else {key: value}
        for name, source in sources_by_name.items():
            file = ReferenceFile(path=source) if isinstance(source, str) else source
            yield Reference(key, name, file.path, file.build, file.split)


def _require_applicable(reference: Reference, assay_name: str) -> None:
    if reference.key not in get_assay(assay_name).capabilities.reference_keys:
        raise InputError(f"config: references: {reference.key} does not apply to assay {assay_name}. Remove it.")
    if reference.split and reference.key != "tracks":
        raise InputError(f"config: references: {reference.key}: only a track can be split. Remove `split`.")


def _require_available(reference: Reference, catalogue: Catalogue, project_directory: Path) -> None:
    location = f"config: references: {reference.key}"
    if reference.entry:
        expected_key = catalogue.entries[reference.entry]["use"]
        if expected_key != reference.key:
            raise InputError(f"{location}: {reference.entry!r} belongs under {expected_key}. Move it there.")
        require_downloaded(catalogue, reference.entry, project_directory)
    elif reference.is_file and not (project_directory / reference.path).is_file():
        hint = "Give a path relative to the project directory"
        if entry_names := [name for name, entry in catalogue.entries.items() if entry["use"] == reference.key]:
            hint += f", or a name from the catalogue. {suggest_choice(reference.path, entry_names)}"
        else:
            hint += "."
        raise InputError(f"{location}: there is no file {reference.path!r}. {hint}")


def _get_reader(reference: Reference, config: ProjectConfig, project_directory: Path) -> Callable[[Path], object]:
    """Return a function that reads the file of `reference`, and raises InputError if it is invalid."""
    # Imported here, so that a project with no references starts faster.
    from methprog.explain import cell_signatures, genes, markers, motifs
    from methprog.io import bed, gmt
    from methprog.methylation.reference import require_fasta

    if not reference.is_file:
        return lambda _path: motifs.load_jaspar_motifs(reference.path)
    if reference.key == "cell_signature" and not get_assay(config.assay).capabilities.has_coordinates:
        return cell_signatures.read_expression_signature
    manifest_path = None if config.manifest is None else project_directory / config.manifest
    readers: dict[str, Callable[[Path], object]] = {
        "genes": partial(genes.read_genes, promoter=config.biology.promoter, max_rows=MAX_CHECKED_ROWS),
        "tracks": partial(bed.read_track, max_rows=MAX_CHECKED_ROWS),
        "gene_sets": gmt.read_gene_sets,
        "motifs": motifs.read_motifs,
        "genome": require_fasta,
        "cell_signature": partial(cell_signatures.read_methylation_signature, manifest=manifest_path),
        "mcp_counter": markers.read_mcp_markers,
        "estimate": markers.read_estimate_sets,
        "estimate_genes": markers.read_estimate_genes,
        "immunophenoscore": markers.read_ips_genes,
    }
    return readers[reference.key]


def _iter_missing_input_warnings(
    config: ProjectConfig, capabilities: AssayCapabilities, *, has_stated_builds: bool
) -> Iterator[str]:
    if not capabilities.has_coordinates:
        return
    references = config.references
    if references.gene_sets and references.genes is None:
        yield "Gene sets will not be tested: that needs references.genes too."
    if "reference" in capabilities.required_keys:  # that FASTA gives the sequence and the build
        return
    if references.motifs is not None and references.genome is None:
        yield "Motifs will not be tested: with arrays that needs references.genome too."
    if has_stated_builds and config.genome_build is None:
        yield "Set genome_build: without it, the references cannot be checked against the array's build."
