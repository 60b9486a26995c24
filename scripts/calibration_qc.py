"""How often QC fails a good sample or passes a corrupt one, and how often a model is validated on its training data.

The first two tables need the public cohorts, in the directory that METHPROG_TEST_DATA names. Each model is trained by
recipe `robust`, and `predict` scores the validation samples as they are and after each kind of corruption.
"""

import contextlib
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import in_process
import numpy as np
import pandas as pd

from methprog.cohort.barcodes import is_normal_barcode
from methprog.commands.scaffold import simulate_project
from methprog.config.loading import CONFIG_FILE
from methprog.errors import InputError
from methprog.expression.profiles import Profiles, read_profile
from methprog.features.expression import find_expression_failures, find_scale_problem
from methprog.features.methylation import measure_counts
from methprog.io.yaml_files import read_yaml
from methprog.signature import hashing
from methprog.signature.model import Model
from methprog.signature.predict import predict
from methprog.signature.scoring import score_measurements
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import Design
from methprog.survival.concordance import concordance
from methprog.survival.outcome import Outcome

Corruption = Callable[[np.ndarray, np.random.Generator], np.ndarray]  # of values, features by samples

ARRAY_CORRUPTIONS: dict[str, Corruption] = {
    "random": lambda betas, rng: rng.random(betas.shape),
    "permuted": lambda betas, rng: rng.permuted(betas, axis=0),
    "swapped": lambda betas, _: 1 - betas,
    "unconverted_95": lambda betas, _: 0.95 + 0.05 * betas,
    "unconverted_30": lambda betas, _: 0.3 + 0.7 * betas,
}
ARRAY_COHORTS = ("blca", "brca_574", "brca_chr1", "coad", "glioma", "kirc", "meso", "paad")
# training cohort: the other cohorts of its cancer
EXPRESSION_COHORTS = {
    "bladder/imvigor210": ["gse1827", "gse5287"],
    "breast/vdx": ["nki"],
    "colorectal/gse17536": ["tcga_crc"],
    "dlbcl/lenz_chop": ["lenz_rchop"],
    "gastric/gse62254": ["gse26901"],
    "glioma/freije": ["nutt", "phillips"],
    "hcc/tcga_lihc_counts": ["gse14520_gpl571", "gse27150", "tcga_lihc_zscore"],
    "melanoma/liu": ["gide", "hugo", "nathanson", "riaz", "tcga_skcm", "van_allen"],
    "ovarian/gse51088": ["gse19829", "gse30009", "gse8842"],
    "pancreas/pcsi": ["padron"],
}
CORRUPTED_SAMPLES = 40
SIMULATED_SAMPLES = 200
NULL_COHORTS = 20
NULL_PATIENTS = 80
NULL_GENES = 150


def read_clinical(directory: Path) -> pd.DataFrame:
    """Return the clinical table, with its first time and event columns as `time`, in months, and `event`."""
    table = pd.read_csv(directory / "clinical.tsv.gz", sep="\t", dtype={"site": str})
    time_column, event_column = table.columns[1:3]
    months = {"days": 1 / 30.44, "months": 1, "years": 12}[time_column.split("_")[1]]
    return table.assign(time=table[time_column] * months, event=table[event_column])


def train_robust_model(matrix: pd.DataFrame, clinical: pd.DataFrame, **config_changes: object) -> Model:
    """Return the model of recipe `robust` on the samples of `clinical`, from a project in the current directory."""
    matrix.to_csv("training.tsv", sep="\t")
    clinical[["sample", "time", "event"]].to_csv("clinical.tsv", sep="\t", index=False)
    config = {"recipe": "robust", "matrices": ["training.tsv"], "clinical": "clinical.tsv"}
    config |= {"outcome": {"unit": "months"}, "resampling": {"folds": 0, "permutations": 0}}
    return Model.from_json(in_process.run_fits(config | config_changes)[1][0]["model"])


def find_failed_samples(model: Model, matrix: pd.DataFrame, **options: str) -> pd.Series:
    """Return whether `predict` fails each column of `matrix` for any reason but coverage."""
    matrix.to_csv("new.tsv", sep="\t", float_format="%.5g")
    reasons = predict(model, [Path("new.tsv")], **options).set_index("sample")["qc"]  # type: ignore[arg-type]
    return (reasons != "pass") & ~reasons.str.startswith("low coverage")


def iter_array_splits(data: Path) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, pd.Series]]:
    """Yield a name, betas by position, the clinical table, and a mask of its training rows."""
    probes = pd.read_csv(data / "annotation/hm450_probes_hg19.tsv.gz", sep="\t", usecols=[0, 1, 2])
    for name in ARRAY_COHORTS:
        directory = data / "methylation" / f"tcga_{name}"
        betas = pd.read_csv(next(directory.glob("beta*")), sep="\t")
        clinical = read_clinical(directory)
        betas = betas if "chrom" in betas else probes.merge(betas)
        betas = betas.drop(columns="probe", errors="ignore").set_index(["chrom", "pos"])
        clinical = clinical[clinical["sample"].isin(betas.columns)]
        yield (
            f"{name}, by site",
            betas,
            clinical,
            clinical["site"].isin(sorted(clinical["site"].dropna().unique())[::2]),
        )
        if name == "glioma":
            yield "glioma, 450k to 27k", betas, clinical, clinical["hm450"] == "Yes"
            yield "glioma, 27k to 450k", betas, clinical, clinical["hm450"] != "Yes"
            yield "glioma, LGG to GBM", betas, clinical, clinical["study"] == "LGG"
            yield "glioma, IDH mutant to others", betas, clinical, clinical["idh"] == "Mutant"


def calibrate_arrays(data: Path, rng: np.random.Generator) -> Iterator[dict]:
    """Yield, for each split and model format, the good samples that fail and the detection rate of each corruption."""
    for name, betas, clinical, is_training in iter_array_splits(data):
        training = clinical[is_training]
        validation = betas[clinical["sample"][~is_training]]
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            steps = {"ridge": {"max_features": 40}}
            model = train_robust_model(betas[training["sample"]], training, assay="array", features="cpgs", steps=steps)
            parts = {"good": validation}
            source = validation.iloc[:, :CORRUPTED_SAMPLES]
            for kind, corrupt in ARRAY_CORRUPTIONS.items():
                parts[kind] = pd.DataFrame(corrupt(source.to_numpy(), rng), source.index).add_prefix(kind)
            excluded_count = sum(pd.read_json(in_process.get_manifest_path(), typ="series")["qc"]["excluded"])
            for version, candidate in ((3, model), (1, replace(model, qc={}))):
                is_failed = find_failed_samples(candidate, pd.concat(parts.values(), axis=1))
                yield {
                    "split": name,
                    "format": version,
                    "training_failed": excluded_count,
                    "good": validation.shape[1],
                    "failed": is_failed[validation.columns].sum(),
                } | {kind: is_failed[parts[kind].columns].mean() for kind in ARRAY_CORRUPTIONS}


def read_tumours(directory: Path) -> tuple[pd.DataFrame, str]:
    """Return genes by tumours, and their scale."""
    matrix = pd.read_csv(directory / "expr.tsv.gz", sep="\t", index_col=0)
    matrix = matrix[[sample for sample in matrix if not is_normal_barcode(sample)]]
    return matrix, "counts" if "counts" in directory.name else "log"


def measure_expression_rates(model: Model, matrix: pd.DataFrame, scale: str, rng: np.random.Generator) -> dict:
    """Return the good samples that fail, and the detection rate when a tenth as many have their genes permuted."""
    source = matrix.iloc[:, : max(2, matrix.shape[1] // 10)]
    permuted = pd.DataFrame(rng.permuted(source.to_numpy(), axis=0), source.index).add_prefix("permuted")
    failed_count = find_failed_samples(model, matrix, scale=scale).sum()
    is_failed = find_failed_samples(model, pd.concat([matrix, permuted], axis=1), scale=scale)
    return {"good": matrix.shape[1], "failed": failed_count, "permuted": is_failed[permuted.columns].mean()}


def count_single_sample_failures(model: Model, matrix: pd.DataFrame, scale: str) -> int:
    """Return how many of the first samples of `matrix` would be rejected if each were scored alone."""
    matrix.iloc[:, :CORRUPTED_SAMPLES].to_csv("new.tsv", sep="\t")
    profiles = Profiles([read_profile(Path("new.tsv"), scale)])
    single_samples = (profiles.select_samples([sample]) for sample in profiles.samples)
    return sum(
        bool(find_expression_failures(model, sample).item() or find_scale_problem(model, sample))
        for sample in single_samples
    )


def calibrate_expression(data: Path, rng: np.random.Generator) -> Iterator[dict]:
    """Yield the rates in the held-out half of each cohort, and under `scaling: cohort` in the other cohorts."""
    for name, other_cohorts in EXPRESSION_COHORTS.items():
        source = data / "expression" / name
        matrix, scale = read_tumours(source)
        clinical = read_clinical(source)
        training = clinical[clinical["sample"].isin(matrix.columns[::2])]
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            changes = {"expression": {"scale": scale}, "steps": {"ridge": {"max_features": 40}}}
            model = train_robust_model(matrix[training["sample"]], training, assay="expression", **changes)
            held_out = matrix.iloc[:, 1::2]
            try:
                rates = measure_expression_rates(model, held_out, scale, rng)
            except InputError as error:
                rates = {"error": str(error)[:120]}
            yield {
                "split": f"{name}, other half",
                **rates,
                "single_failed": count_single_sample_failures(model, held_out, scale),
            }
            for other_cohort in other_cohorts:
                # With this scaling QC uses no field of training, so the coefficients need no refit.
                rates = measure_expression_rates(
                    replace(model, scaling="cohort"), *read_tumours(source.parent / other_cohort), rng
                )
                yield {"split": f"{name} to {other_cohort}", **rates}


def calibrate_bisulfite(rng: np.random.Generator) -> Iterator[dict]:
    """Yield the rates in simulated WGBS at each depth, for a model that was trained at that depth."""
    for depth in (6, 24):
        design = Design(discovery=60, validation=0, cpgs=3000, regions=20, depth=depth)
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            simulate_project(Path(), design, "store")
            changes = {"recipe": "robust", "resampling": {"folds": 0, "permutations": 0}}
            model = Model.from_json(in_process.run_fits(read_yaml(CONFIG_FILE) | changes)[1][0]["model"])
        cohort = Cohort(replace(design, discovery=design.discovery + SIMULATED_SAMPLES))
        counts = np.array([cohort.draw_counts(row) for row in cohort.clinical.index[design.discovery :]])
        sample_ids = list(map(str, range(len(counts))))
        depths = counts.sum(axis=1, dtype=np.int64)
        levels = (counts[:, 0] / np.maximum(depths, 1)).T
        methylated = {kind: rng.binomial(depths, corrupt(levels, rng).T) for kind, corrupt in ARRAY_CORRUPTIONS.items()}
        for version, candidate in ((3, model), (1, replace(model, qc={}))):
            rates = {}
            for kind, values in ({"failed": counts[:, 0]} | methylated).items():
                read_counts = partial(np.take, np.stack([values, depths - values], axis=1), axis=2)
                measurements = measure_counts(candidate, candidate.scorer, sample_ids, cohort.genome.index, read_counts)
                table = score_measurements(candidate, measurements)
                rates[kind] = (table["qc"] != "pass").agg("sum" if kind == "failed" else "mean")
            yield {"split": f"simulated, depth {depth}", "format": version, "good": SIMULATED_SAMPLES, **rates}


def simulate_reuse(rng: np.random.Generator) -> dict[str, float]:
    """Train on noise with correlated genes, then validate on the same patients under new ids, and on new patients."""
    sample_ids = [f"S{index}" for index in range(2 * NULL_PATIENTS)]
    factors = rng.standard_normal((NULL_GENES, 5)) @ rng.standard_normal((5, len(sample_ids)))
    values = rng.uniform(3, 10, (NULL_GENES, 1)) + 0.3 * factors + rng.standard_normal(factors.shape)
    matrix = pd.DataFrame(
        values.round(3), pd.Index([f"G{index}" for index in range(NULL_GENES)], name="gene"), sample_ids
    )
    clinical = pd.DataFrame({"sample": sample_ids, "time": 1 + rng.exponential(30, len(sample_ids))})
    clinical["event"] = (rng.random(len(sample_ids)) < 0.7).astype(int)
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        model = train_robust_model(matrix.iloc[:, :NULL_PATIENTS], clinical[:NULL_PATIENTS], assay="expression")
    inputs = matrix.T[model.input_names].to_numpy()
    is_reused = np.arange(len(sample_ids)) < NULL_PATIENTS
    samples = model.scorer.score_samples(inputs).assign(
        cohort=np.where(is_reused, "a", "b"), years=clinical["time"] / 12
    )
    labels = {
        "no recognition": np.zeros(len(samples), bool),
        "format 3": hashing.match_hashes(model.training_hashes, matrix.T),
        "format 2": hashing.match_aggregates(model, samples, inputs),
    }
    rates = {}
    for name, is_training in labels.items():
        outcome = Outcome(samples["years"][~is_training], clinical["event"][~is_training])
        lower_limit = concordance(samples["score"][~is_training].to_numpy(), outcome).interval()[1]
        rates[f"{name}: external C-index significantly over 0.5"] = lower_limit > 0.5
        rates[f"{name}: training samples recognised"] = is_training[is_reused].mean()
        rates[f"{name}: new samples taken for training"] = is_training[~is_reused].mean()
    return rates


def print_table(rows: Iterator[dict]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.2f}".format, na_rep=""), end="\n\n", flush=True)
    return table


def main(sections: list[str]) -> None:
    logging.disable(logging.WARNING)
    data = Path(os.environ["METHPROG_TEST_DATA"]).resolve() if os.environ.get("METHPROG_TEST_DATA") else None
    if not data:
        print("METHPROG_TEST_DATA is not set, so the real cohorts are skipped.")
    for name, calibrate in (("arrays", calibrate_arrays), ("expression", calibrate_expression)):
        if data and name in sections:
            table = print_table(calibrate(data, np.random.default_rng(1)))
            table = table[table["format"] == 3] if "format" in table else table
            print(f"{name}: {table['failed'].sum():.0f} of {table['good'].sum():.0f} good samples fail.\n", flush=True)
    if "bisulfite" in sections:
        print_table(calibrate_bisulfite(np.random.default_rng(1)))
    if "reuse" in sections:
        print(f"Proportions in {NULL_COHORTS} simulated null cohorts:")
        trials = pd.DataFrame(simulate_reuse(np.random.default_rng(seed)) for seed in range(NULL_COHORTS))
        print(trials.astype(float).mean().round(3).to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or ["arrays", "expression", "bisulfite", "reuse"])
