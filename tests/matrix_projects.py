"""Small simulated matrices, and projects on them that run in process."""

import contextlib
from pathlib import Path

import in_process
import numpy as np
import pandas as pd
from support import draw_outcome

from methprog.io.files import read_json, write_json
from methprog.signature.model import Model
from methprog.signature.predict import predict

SAMPLES = [f"S{index:02}" for index in range(70)]
TRAINING_COUNT = 50


def simulate_betas():
    """Return 300 CpGs by SAMPLES, with no association with any outcome."""
    rng = np.random.default_rng(0)
    logits = rng.choice([-2.5, 2.0], (300, 1)) + 0.5 * rng.standard_normal((300, len(SAMPLES)))
    index = pd.MultiIndex.from_product([["chr1"], 1000 * np.arange(1, 301)], names=["chrom", "pos"])
    return pd.DataFrame(1 / (1 + np.exp(-logits)), index, SAMPLES).round(4)


def simulate_fpkm():
    """Return 200 genes by SAMPLES, with no association with any outcome."""
    rng = np.random.default_rng(0)
    values = 2 ** (rng.uniform(4, 12, (200, 1)) + 1.5 * rng.standard_normal((200, len(SAMPLES))))
    values *= 4e5 / values.sum(axis=0)
    return pd.DataFrame(values, pd.Index([f"G{index}" for index in range(200)], name="gene"), SAMPLES).round(3)


def simulate_prognostic_genes(sample_count=160, gene_count=40):
    """Return samples by genes in log2, and an outcome. G00 to G02 raise the risk, and G03 to G05 lower it."""
    rng = np.random.default_rng(2)
    risk = rng.standard_normal(sample_count)
    values = 8 + rng.standard_normal((sample_count, gene_count))
    values[:, :6] += np.outer(risk, [1, 1, 1, -1, -1, -1])
    sample_ids = [f"S{index:03}" for index in range(sample_count)]
    genes = [f"G{index:02}" for index in range(gene_count)]
    return pd.DataFrame(values, sample_ids, genes).round(4), draw_outcome(1.3 * risk, rng)


def simulate_prognostic_cpgs():
    """Return the values of `simulate_prognostic_genes` as levels of CpGs that are 100 bp apart, and its outcome."""
    values, outcome = simulate_prognostic_genes()
    positions = pd.MultiIndex.from_product([["chr1"], 100 * np.arange(1, values.shape[1] + 1)], names=["chrom", "pos"])
    return (1 / (1 + np.exp(8 - values))).round(4).set_axis(positions, axis=1), outcome


def write_project(values, outcome, assay, training_count=120, **clinical_columns):
    """Write a project on `values`, samples by features, to the current directory, and return its config."""
    values.T.to_csv("matrix.tsv", sep="\t", index_label=values.columns.names if assay == "array" else "gene")
    clinical = pd.DataFrame({"sample": values.index, "time": outcome.time, "event": outcome.event.astype(int)})
    clinical["cohort"] = np.where(clinical.index < training_count, "discovery", "validation")
    clinical.assign(**clinical_columns).to_csv("clinical.tsv", sep="\t", index=False)
    config = {"recipe": "robust", "assay": assay, "matrices": ["matrix.tsv"], "clinical": "clinical.tsv"}
    config |= {"outcome": {"unit": "years"}, "resampling": {"folds": 0, "permutations": 0}}
    return config | ({"features": "cpgs"} if assay == "array" else {"expression": {"scale": "log"}})


def run_project(directory, matrix, assay="array", feature_count=40, **config_changes):
    """Return the full fit's model, and the training manifest. The first TRAINING_COUNT columns of `matrix` train."""
    rng = np.random.default_rng(0)
    clinical = pd.DataFrame({"sample": matrix.columns, "time": rng.uniform(2, 60, matrix.shape[1]), "event": 1})
    clinical["cohort"] = np.where(clinical.index < TRAINING_COUNT, "discovery", "validation")
    config = {"recipe": "robust", "assay": assay, "matrices": ["matrix.tsv"], "clinical": "clinical.tsv"}
    config |= {"discovery": ["discovery"], "outcome": {"unit": "months"}, "resampling": {"folds": 0, "permutations": 0}}
    config |= {"steps": {"ridge": {"max_features": feature_count}}} | ({"features": "cpgs"} if assay == "array" else {})
    directory.mkdir(exist_ok=True)
    with contextlib.chdir(directory):
        matrix.to_csv("matrix.tsv", sep="\t")
        clinical.to_csv("clinical.tsv", sep="\t", index=False)
        plan, fits = in_process.run_fits(config | config_changes)
        in_process.compute_frozen_scores(plan, "others")
        write_json(Path("model.json"), fits[0]["model"])
        return Model.load(Path("model.json")), read_json(in_process.get_manifest_path())


def score_matrix(model, matrix, directory, **options):
    """Return the output of `predict` for `matrix`, features by samples, indexed by sample id."""
    matrix.to_csv(directory / "new.tsv", sep="\t")
    return predict(model, [directory / "new.tsv"], **options).set_index("sample")
