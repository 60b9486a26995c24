"""`methprog download`: list the catalogue of references, or download its entries into the cache."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from methprog.config.loading import CONFIG_FILE
from methprog.config.types import ProjectConfig
from methprog.errors import InputError
from methprog.explain.catalogue import Catalogue
from methprog.io.yaml_files import read_yaml
from methprog.project.config import parse_project_config
from methprog.project.references import list_references

CATALOGUE_COLUMNS: Final = ("use", "build", "licence", "about")


def run_command(options: Namespace) -> None:
    config = _load_config(options.project, options.cache)
    catalogue = Catalogue.from_config(config.downloads, options.project)
    if options.list:
        print(*_format_catalogue(catalogue, options.project), sep="\n")
        return
    entry_names = options.names or _list_configured_entries(config, options.project)
    if not entry_names:
        raise InputError(
            f"{options.project / CONFIG_FILE} is missing, or names nothing from the catalogue. "
            "Name what to download; `methprog download --list` shows the choices."
        )
    catalogue.download_entries(entry_names, options.project)


def _load_config(project_directory: Path, cache_directory: Path | None) -> ProjectConfig:
    """Return the project's config, or the defaults outside a project. `cache_directory` overrides downloads.cache."""
    config_path = project_directory / CONFIG_FILE
    if config_path.is_file():
        config = parse_project_config(read_yaml(config_path), config_path)
    else:
        config = ProjectConfig(clinical="")
    if cache_directory is None:
        return config
    return config.replace(downloads=config.downloads.replace(cache=str(cache_directory.resolve())))


def _list_configured_entries(config: ProjectConfig, project_directory: Path) -> list[str]:
    references = list_references(config, project_directory)
    return list(dict.fromkeys(reference.entry for reference in references if reference.entry))


def _format_catalogue(catalogue: Catalogue, project_directory: Path) -> Iterator[str]:
    yield "\t".join(["name", *CATALOGUE_COLUMNS, "downloaded"])
    for name, entry in catalogue.entries.items():
        download_status = "yes" if catalogue.is_intact(name, project_directory) else "no"
        yield "\t".join([name, *(entry[column] for column in CATALOGUE_COLUMNS), download_status])
