"""Jobs for the sections that a project disables. They import little, and remove the results of an earlier run."""

from pathlib import Path

from methprog.io.files import write_json, write_text
from methprog.project.publishing import clear_directory
from methprog.result_schemas.biology import ENRICHMENT


def skip_biology(result_set: Path, table: Path, output_directory: Path) -> None:
    """Write an empty `result_set` and enrichment `table`, and remove earlier results from `output_directory`."""
    clear_directory(output_directory)
    write_text(table, "\t".join(ENRICHMENT.column_names) + "\n")
    write_json(result_set, {"summary": {}, "tables": {}})


def skip_tracks(output_directory: Path) -> None:
    """Remove the genome browser tracks of an earlier run from `output_directory`."""
    clear_directory(output_directory)
