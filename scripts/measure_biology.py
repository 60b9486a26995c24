"""The figures in docs/biology.md. Usage: measure_biology.py [PART...]

`dss` needs R with DSS. `cells` and `expression` need METHPROG_TEST_DATA.
calibration_enrichment.py measures the tests against permuted outcomes.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import planted
from scipy import stats

from methprog.config.biology_types import GeneSetsConfig
from methprog.explain import associations, cell_signatures, deconvolution, pathways
from methprog.io.gmt import read_gene_sets
from methprog.methylation.methylome import Methylome
from methprog.methylation.regions import locate_spans
from methprog.methylation.store import write_sample_array
from methprog.simulate.design import Design
from methprog.validate.description import compute_association
from methprog.validate.estimates import try_estimate

DATA_DIRECTORY = Path(os.environ.get("METHPROG_TEST_DATA", ""))


def print_error_rates(label: str, tables: list[pd.DataFrame]) -> None:
    """Print the false-positive rates of `tables`, one for each null run."""
    p_values = pd.concat(tables)["p_value"].dropna()
    discovery_count = sum((table["q_value"] <= 0.05).any() for table in tables)
    print(
        f"{label}: p < 0.05 in {(p_values < 0.05).mean():.1%} of {len(p_values):,} tests, p < 0.001 in "
        f"{(p_values < 0.001).mean():.2%}; any q <= 0.05 in {discovery_count} of {len(tables)} runs"
    )


def compare_with_dss() -> None:
    """Time DMR calling from a store with 100 permutations, against DSS from counts in memory."""
    for patient_count, depth in ((40, 10), (40, 24), (164, 24)):
        design = Design(patient_count, 0, cpgs=60_000, regions=200, depth=depth)
        methylome, is_high, true_regions = planted.simulate_two_groups(design)
        with tempfile.TemporaryDirectory() as directory:
            dmrs, seconds = _run_dmr_caller(methylome, is_high, Path(directory))
            dss_calls, dss_seconds = _run_dss(methylome, is_high, Path(directory))
        print(
            f"{patient_count} patients, depth {depth}: {seconds:.3f} s against {dss_seconds:.1f} s, "
            f"{dss_seconds / seconds:.0f}x"
        )
        for caller, calls in ({"methprog": dmrs} | dss_calls).items():
            sensitivity, false_fraction = planted.measure_recovery(calls, true_regions, methylome.index)
            print(f"  {caller}: {len(calls)} regions, sensitivity {sensitivity:.0%}, {false_fraction:.1%} false")


def _run_dmr_caller(
    methylome: planted.InMemoryMethylome, is_high: np.ndarray, directory: Path
) -> tuple[pd.DataFrame, float]:
    array_paths = {str(row): directory / f"{row}.zarr" for row in range(len(is_high))}
    for path, counts in zip(array_paths.values(), methylome.counts, strict=True):
        write_sample_array(path, counts, {})
    planted.call_dmrs(Methylome(methylome.index, array_paths), is_high)  # compiles the kernels
    start = time.process_time()
    dmrs = planted.call_dmrs(Methylome(methylome.index, array_paths), is_high).query("q_value <= 0.05")
    return dmrs, time.process_time() - start


def _run_dss(
    methylome: planted.InMemoryMethylome, is_high: np.ndarray, directory: Path
) -> tuple[dict[str, pd.DataFrame], float]:
    sites = np.arange(methylome.index.between("chrX").start)
    inputs = {"sites": locate_spans(methylome.index, sites), "groups": pd.DataFrame({"high": is_high.astype(int)})}
    for name, counts in (("methylated", methylome.counts[:, 0]), ("depth", methylome.counts.sum(axis=1))):
        inputs[name] = pd.DataFrame(counts[:, sites].T).add_prefix("s")
    for name, table in inputs.items():
        table.to_csv(directory / f"{name}.tsv", sep="\t", index=False)
    script = Path(__file__).with_name("benchmark_dss.R")
    output = subprocess.run(["Rscript", script, directory], capture_output=True, check=True).stdout
    calls = {f"DSS, {preset}": pd.read_csv(directory / f"{preset}.tsv", sep="\t") for preset in ("default", "lenient")}
    return calls, float(output.split()[-1])


def measure_false_discoveries() -> None:
    """Measure the FDR when half of the true regions follow another factor, so that false positives are correlated."""
    for patient_count in (40, 164):
        runs = []
        for seed in range(100):
            design = Design(patient_count, 0, cpgs=12_000, regions=60, seed=seed)
            methylome, is_high, true_regions = planted.simulate_two_groups(design)
            dmrs = planted.call_dmrs(methylome, is_high).query("q_value <= 0.05")
            runs.append(planted.measure_recovery(dmrs, true_regions, methylome.index))
        sensitivities, false_fractions = np.transpose(runs)
        print(
            f"{patient_count} patients: sensitivity {sensitivities.mean():.0%}; "
            f"false: mean {false_fractions.mean():.1%}, maximum {false_fractions.max():.0%}"
        )


def measure_null_dmrs() -> None:
    """Measure the false-positive rates of DMRs between random groups."""
    rng = np.random.default_rng(1)
    for patient_count, high_count in ((40, 20), (164, 82), (164, 20)):
        methylome = planted.simulate_two_groups(Design(patient_count, 0, cpgs=20_000, regions=40))[0]
        groupings = [rng.permutation(patient_count) < high_count for _ in range(400)]
        for min_difference in (0, 0.1):
            tables = [planted.call_dmrs(methylome, is_high, min_difference=min_difference) for is_high in groupings]
            print_error_rates(f"DMRs, {high_count} of {patient_count} high, difference over {min_difference}", tables)


def measure_deconvolution() -> None:
    """Measure the error of cell fractions in simulated mixtures of real signatures."""
    rng = np.random.default_rng(1)
    signature_path = DATA_DIRECTORY / "references/methylresolver_signature_hg19.tsv.gz"
    signature = cell_signatures.read_methylation_signature(signature_path, None)
    for tumour_fraction, depth in ((0, 1000), (0, 30), (0.5, 1000), (0.5, 30)):
        levels, true_fractions = planted.simulate_methylation_mixtures(signature, 40, tumour_fraction, depth, rng)
        estimates = deconvolution.estimate_methylation_fractions(signature, levels, 0.5, 1)[signature.columns]
        _print_accuracy(f"Methylation, {tumour_fraction:.0%} tumour, depth {depth}", estimates, true_fractions)
    signature = cell_signatures.read_expression_signature(DATA_DIRECTORY / "references/TIL10_signature.txt")
    true_fractions = rng.dirichlet(np.ones(signature.shape[1]), 40)
    mixtures = pd.DataFrame(
        signature.to_numpy() @ true_fractions.T * rng.lognormal(0, 0.2, (len(signature), 40)), signature.index
    )
    estimates = deconvolution.estimate_expression_fractions(signature, mixtures, 0.5, 200, 1)[signature.columns]
    _print_accuracy("Expression, 20% noise", estimates, true_fractions)
    noise = pd.DataFrame(rng.choice(mixtures.to_numpy().ravel(), (len(signature), 400)), signature.index)
    passes = deconvolution.estimate_expression_fractions(signature, noise, 0.5, 1000, 1)["p_value"] < 0.05
    print(f"Expression, noise: {passes.mean():.1%} of {len(passes)} samples pass the filter")


def _print_accuracy(label: str, estimates: pd.DataFrame, true_fractions: np.ndarray) -> None:
    correlation = stats.pearsonr(estimates.to_numpy().ravel(), true_fractions.ravel()).statistic
    print(f"{label}: mean error {np.abs(estimates.to_numpy() - true_fractions).mean():.3f}, r {correlation:.2f}")


def measure_null_expression() -> None:
    """Measure the false-positive rates of GSEA and of associations, in real gliomas with random groups."""
    rng = np.random.default_rng(1)
    matrix_path = DATA_DIRECTORY / "expression/glioma/phillips/expr.tsv.gz"
    values = pd.read_csv(matrix_path, sep="\t", index_col=0, keep_default_na=False).rename(index=str.upper)
    sets = read_gene_sets(DATA_DIRECTORY / "references/h.all.v6.2.symbols.gmt")
    config = GeneSetsConfig(permutations=200)
    groupings = [pd.Series(rng.permutation(values.shape[1]) < 40, values.columns) for _ in range(30)]
    tables = [pathways.run_gsea_test(values, is_high, sets, config, seed) for seed, is_high in enumerate(groupings)]
    print_error_rates("GSEA", tables)
    measures = values.sample(20, random_state=1).T
    cohorts = pd.Series(np.arange(values.shape[1]) % 2, values.columns)
    test = partial(try_estimate, compute_association)
    tables = [
        associations.compute_associations(measures, is_high.to_frame().astype(float), cohorts, test)
        for is_high in groupings
    ]
    print_error_rates("Measures against groups", [table.query("cohort == 'all patients'") for table in tables])


PARTS = {
    "dss": compare_with_dss,
    "false_discoveries": measure_false_discoveries,
    "shuffled_groups": measure_null_dmrs,
    "cells": measure_deconvolution,
    "expression": measure_null_expression,
}

if __name__ == "__main__":
    for part_name in sys.argv[1:] or PARTS:
        PARTS[part_name]()
