"""Scoring new samples with a frozen model, with no cohort and no reference."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from methprog.assays import get_assay
from methprog.assays.base import FileOptions
from methprog.errors import InputError, format_items
from methprog.signature.model import Model
from methprog.signature.scoring import score_measurements


def predict(
    model: Model,
    paths: Sequence[Path],
    *,
    sample: str | None = None,
    manifest: Path | None = None,
    kit: str | None = None,
    fasta: Path | None = None,
    years: Sequence[float] = (1, 3, 5),
    calls_format: str = "",
    scale: str = "auto",
    annotation: Sequence[Path] = (),
    any_scale: bool = False,
) -> pd.DataFrame:
    """Return sample, score, group, coverage, survival at each of `years`, and qc, which is "pass" or a reason.

    A sample that fails QC has no score. One from another assay, or scored with `any_scale`, has no group or survival.
    Each BAM or file of calls is a sample named after it, unless `sample` is given: they are then its lanes.
    """
    options = FileOptions(
        sample_id=sample,
        probe_manifest=manifest,
        kit=kit,
        fasta=fasta,
        calls_format=calls_format,
        scale=scale,
        annotation=annotation,
        any_scale=any_scale,
    )
    tables = [
        score_measurements(model, measurements).assign(
            sample=list(measurements.sample_ids), is_calibrated=measurements.is_calibrated
        )
        for measurements in get_assay(model.assay).measure_files(model, model.scorer, paths, options)
    ]
    table = pd.concat(tables, ignore_index=True)
    repeated_ids = table["sample"][table["sample"].duplicated()]
    if len(repeated_ids):
        raise InputError(
            f"Two inputs give the sample name {format_items(repeated_ids)}. Score them separately, or rename one."
        )
    calibrated_scores = table["score"].where(table["is_calibrated"]).to_numpy()
    survival = {f"survival_{year:g}y": model.scorer.predict_survival(calibrated_scores, year) for year in years}
    table = table.assign(group=table["group"].where(table["is_calibrated"]), **survival)
    return table[["sample", "score", "group", "coverage", *survival, "qc"]]
