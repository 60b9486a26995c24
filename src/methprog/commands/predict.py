"""`methprog predict`: score new samples with a model."""

import sys
from argparse import Namespace

import pandas as pd

from methprog.assays import get_assay
from methprog.errors import InputError, format_items
from methprog.io.files import format_table
from methprog.signature.model import Model
from methprog.signature.predict import predict
from methprog.signature.published import open_model

MAX_DISPLAYED_REASONS = 3


def run_command(options: Namespace) -> None:
    model = open_model(options.model)
    predictions = predict(
        model,
        options.files,
        sample=options.sample,
        manifest=options.manifest,
        kit=options.kit,
        fasta=options.reference,
        years=options.years,
        scale=options.scale,
        annotation=options.annotation,
        any_scale=options.any_scale,
        calls_format=options.calls_format,
    )
    sys.stdout.write(format_table(predictions))
    failures = predictions[predictions["qc"] != "pass"]
    if not failures.empty:
        raise InputError(_describe_failures(failures, model))


def _describe_failures(failures: pd.DataFrame, model: Model) -> str:
    sentences = [f"No score for {format_items(failures['sample'])}; the column qc has each reason."]
    for row in failures.drop_duplicates("qc").head(MAX_DISPLAYED_REASONS).itertuples():
        sentences.append(f"{row.sample}: {str(row.qc).rstrip('.')}.")
    if failures["qc"].str.startswith("low coverage").any():
        if get_assay(model.assay).capabilities.has_coordinates:
            sentences.append(f"Check the depth, and that the genome build is the model's ({model.genome['build']}).")
        else:
            sentences.append("If the matrix has ids or probes, give --annotation.")
    return " ".join(sentences)
