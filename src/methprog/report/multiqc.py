"""Alignment QC as MultiQC's custom content."""

import subprocess
import sys
import tempfile
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from methprog.errors import InputError
from methprog.io.files import write_json
from methprog.report.read_qc import ALIGNMENT_MEASURES, READ_CURVES

MULTIQC_OPTIONS = ("--force", "--quiet", "--no-version-check", "--no-ai", "--fullnames")


def write_multiqc(qc: pd.DataFrame, curves: pd.DataFrame, page_path: Path) -> None:
    """Run MultiQC on `qc` (a row per sample) and `curves` (sample, curve, x, y), and write its page to `page_path`."""
    sections = [_build_table_section(qc)]
    sections += [_build_curve_section(str(name), points) for name, points in curves.groupby("curve")]
    with tempfile.TemporaryDirectory() as input_directory:
        for section in sections:
            write_json(Path(input_directory, f"{section['id']}_mqc.json"), section)
        output_options = ["--filename", page_path.name, "--outdir", str(page_path.parent)]
        command = [sys.executable, "-m", "multiqc", *MULTIQC_OPTIONS, *output_options, input_directory]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        raise InputError(f"MultiQC failed: {process.stderr[-500:]}")


def _build_table_section(qc: pd.DataFrame) -> dict[str, Any]:
    rows = qc.set_index(qc["sample"].map(escape))[list(ALIGNMENT_MEASURES)]
    headers = {
        column: {"title": measure.title, "format": "{:,.3f}" if measure.is_fraction else "{:,.1f}"}
        for column, measure in ALIGNMENT_MEASURES.items()
    }
    return {
        "id": "alignment",
        "section_name": "Alignment and conversion",
        "plot_type": "table",
        "pconfig": {"id": "alignment_table", "title": "Alignment and conversion"},
        "headers": headers,
        "data": {sample: row.dropna().to_dict() for sample, row in rows.iterrows()},
    }


def _build_curve_section(curve_name: str, points: pd.DataFrame) -> dict[str, Any]:
    title, x_label, y_label = READ_CURVES[curve_name]
    return {
        "id": curve_name,
        "section_name": title,
        "plot_type": "linegraph",
        "pconfig": {"id": f"{curve_name}_plot", "title": title, "xlab": x_label, "ylab": y_label, "ymin": 0},
        "data": {
            escape(str(sample)): sample_points[["x", "y"]].to_numpy().tolist()
            for sample, sample_points in points.groupby("sample")
        },
    }
