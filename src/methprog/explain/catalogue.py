"""The catalogue of downloadable references, and their cache."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypedDict

from methprog.config.biology_types import DownloadsConfig
from methprog.errors import InputError, raise_problems, suggest_choice
from methprog.files import BUNDLED
from methprog.io.files import compute_file_digest
from methprog.io.json_schema import iter_schema_problems
from methprog.io.yaml_files import read_yaml

CATALOGUE = BUNDLED / "resources" / "references.yaml"
TIMEOUT_SECONDS = 60

log = logging.getLogger(__name__)


class CatalogueEntry(TypedDict):
    """One reference, as catalogue.schema.yaml defines it."""

    use: str
    about: str
    source: str
    licence: str
    build: str
    url: str
    checksum: str


@dataclass(frozen=True)
class Catalogue:
    """`entries` are keyed by name. `cache` is a directory, relative to the project directory unless absolute."""

    entries: dict[str, CatalogueEntry]
    cache: Path

    @classmethod
    def from_config(cls, downloads: DownloadsConfig, project_directory: Path) -> Self:
        """Load the bundled catalogue, extended and overridden by `downloads.catalogue`."""
        entries = _read_entries(CATALOGUE)
        if downloads.catalogue is not None:
            entries |= _read_entries(project_directory / downloads.catalogue)
        return cls(entries, Path(downloads.cache).expanduser())

    def get_path(self, name: str) -> Path:
        """Return the cache path of entry `name`. It has the checksum, so a changed entry gets no stale file."""
        entry = self.entries[name]
        return self.cache / f"{entry['checksum'][-16:]}-{entry['url'].rpartition('/')[2]}"

    def is_intact(self, name: str, project_directory: Path) -> bool:
        """Return whether entry `name` is cached and has its checksum."""
        path = project_directory / self.get_path(name)
        algorithm, _, expected_digest = self.entries[name]["checksum"].partition(":")
        return path.is_file() and compute_file_digest(path, algorithm) == expected_digest

    def download_entries(self, names: Sequence[str], project_directory: Path) -> None:
        """Download the entries `names` into the cache. Raise one InputError for all that fail."""
        raise_problems(
            f"The catalogue has no {name!r}. {suggest_choice(name, self.entries)}"
            for name in names
            if name not in self.entries
        )
        raise_problems(
            problem for name in names for problem in self._download_entry(name, project_directory / self.get_path(name))
        )

    def _download_entry(self, name: str, path: Path) -> Iterator[str]:
        import pooch

        entry = self.entries[name]
        log.info("%s (%s) from %s", name, entry["licence"], entry["url"])
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
            pooch.retrieve(entry["url"], entry["checksum"], path.name, path.parent, downloader=downloader)
        except ValueError:
            yield f"{name}: the file from {entry['url']} fails its checksum, and was discarded. Retry, or give a path."
        except OSError as error:
            yield (
                f"{name}: {entry['url']} could not be fetched ({error!s:.120}). "
                "Download on a machine that is online, or give the path of a copy."
            )
        else:
            log.info("  is at %s", path)


def _read_entries(path: Path) -> dict[str, CatalogueEntry]:
    entries = read_yaml(path)
    raise_problems(iter_schema_problems(entries, "catalogue", path))
    return dict(entries)


def require_downloaded(catalogue: Catalogue, name: str, project_directory: Path) -> None:
    """Raise InputError unless the entry `name` of `catalogue` is cached and intact."""
    if not catalogue.is_intact(name, project_directory):
        raise InputError(
            f"The reference {name!r} is not in the cache ({catalogue.cache}), or is corrupt. "
            "Run `methprog download` in the project directory, or give the path of a copy."
        )
