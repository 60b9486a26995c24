"""The job that writes the model's files."""

import logging
from pathlib import Path

import pandas as pd

from methprog.errors import InputError
from methprog.io.files import format_table, read_json, to_json, write_json, write_text
from methprog.project.publishing import publish_files, stage_files
from methprog.signature.model import Model

MODEL_FILE = "model.json"
PANEL_FILE = "panel.bed"

log = logging.getLogger(__name__)


def publish_model(fit: Path, source: list[Path], record: Path) -> None:
    """Write model.json and panel.bed beside the work directory, or remove those of an earlier run.

    `source` holds the config's `model`, if any, which is never modified.
    """
    content = read_json(fit)
    results_directory = record.parents[1]
    model_content = content.get("source_model") or content["model"]  # a model of another assay is adapted for scoring
    model = Model.from_json(model_content) if model_content else None
    model_path = results_directory / MODEL_FILE
    is_input = any(path.resolve() == model_path.resolve() for path in source)
    with stage_files(results_directory) as staging_directory:
        if model and model.is_trained:
            write_text(staging_directory / MODEL_FILE, to_json(model_content, indent=1))
            if panel := _format_panel(model):
                write_text(staging_directory / PANEL_FILE, panel)
        publish_files(
            staging_directory,
            results_directory,
            results_directory,
            reserved_names=[MODEL_FILE, *([PANEL_FILE] if _has_matching_panel(results_directory) else [])],
            input_names=[MODEL_FILE] if is_input else [],
        )
    if not model:
        log.warning("There is no model. %s", content["reason"])
    write_json(record, {"has_model": model_path.exists()})


def _has_matching_panel(results_directory: Path) -> bool:
    """Return whether panel.bed is that of the existing model.json, so that it becomes stale with it."""
    try:
        panel_bytes = (results_directory / PANEL_FILE).read_bytes()
        return panel_bytes == _format_panel(Model.load(results_directory / MODEL_FILE)).encode()
    except (InputError, FileNotFoundError):
        return False


def _format_panel(model: Model) -> str:
    """Return, as BED, the regions that a targeted assay has to cover."""
    regions = [(feature.chrom, feature.start, feature.end, feature.name) for feature in model.inputs if feature.chrom]
    return format_table(pd.DataFrame(sorted(regions), columns=["chrom", "start", "end", "name"])).partition("\n")[2]
