"""CPU time on one core, beside each peer, on a simulated cohort of the paper's 164 patients.

Usage: python scripts/benchmark.py [ROW...]
RSCRIPT lists the Rscript programs to try, separated by colons. The fastest that has the peer counts.
Bismark, Bowtie 2 and MethylDackel are taken from the PATH.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import benchmark_reads
import numpy as np
import pandas as pd

from methprog.cohort.outcomes import get_outcome
from methprog.config.steps import CoxStep, PairsStep, ScreenStep
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import import_calls, import_counts
from methprog.methylation.levels import LevelRule, compute_feature_levels, compute_site_levels, expand_spans
from methprog.methylation.methylome import Methylome
from methprog.methylation.screen import screen_sites
from methprog.methylation.store import Store
from methprog.signature import steps
from methprog.signature.resampling import FitPlan, assign_folds, plan_fits
from methprog.signature.selection import Selection
from methprog.simulate.cohort import REGION_CPGS, Cohort
from methprog.simulate.design import Design
from methprog.simulate.writing import write_calls
from methprog.survival.forest import fit_forest
from methprog.survival.imputation import impute_from_neighbours
from methprog.survival.lasso import fit_lasso
from methprog.survival.outcome import Outcome
from methprog.survival.univariate import fit_univariate_cox

PATIENT_COUNT = 164
FOREST_FEATURES = 35_023
LASSO_FEATURES = 362
PEER_CPGS = 20_000
IMPORT_CPGS = 4_000_000
SCREEN_CPGS = 2**19
PAIRED_FEATURES = 1415  # a million pairs
SCREEN_STEP = ScreenStep(min_depth=5, min_present=0.8, min_c=0.6)
CALLS_FILE = "calls.bismark.cov.gz"


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Return the median CPU time of three runs, after one that loads the compiled kernels."""
    seconds = []
    for _ in range(4):
        start = time.process_time()
        function()
        seconds.append(time.process_time() - start)
    return float(np.median(seconds[1:]))


def prepare_inputs(directory: Path) -> None:
    rng = np.random.default_rng(1)
    import_cohort = Cohort(Design(discovery=1, validation=0, cpgs=IMPORT_CPGS))
    write_calls(directory / CALLS_FILE, import_cohort.genome.index, import_cohort.draw_counts(0), rng)
    import_cohort.genome.index.write_files(directory / "index")

    cohort = Cohort(Design(discovery=PATIENT_COUNT, validation=0, cpgs=SCREEN_CPGS, regions=LASSO_FEATURES, factors=4))
    store = Store.from_index(directory / "store", cohort.genome.index)
    array_paths = {
        name: import_counts(store, cohort.draw_counts(row)) for row, name in enumerate(cohort.clinical["sample"])
    }
    samples = cohort.clinical.assign(
        patient=list(array_paths), years=cohort.clinical["time"] / 12, unit=list(map(str, array_paths.values()))
    )
    plan_fits(samples, folds=10, centre_fits=0, permutations=100, seed=1).write_file(directory / "plan.json")

    methylome = Methylome(store.index, array_paths)

    def compute_region_levels(first_sites: np.ndarray) -> np.ndarray:
        sizes = np.full(len(first_sites), REGION_CPGS)
        levels = compute_feature_levels(methylome.counts_at, expand_spans(first_sites, sizes), sizes, LevelRule(5))
        return impute_from_neighbours(levels, 10)

    folds = assign_folds(np.arange(PATIENT_COUNT), samples["event"].to_numpy(), 10, rng) + 1
    for peer, features in (
        ("Hmisc", compute_site_levels(methylome.counts_at(np.arange(PEER_CPGS)), 1)),
        ("survival", compute_region_levels(np.arange(PEER_CPGS) * REGION_CPGS)),
        ("glmnet", compute_region_levels(cohort.true_regions["site"].to_numpy())),
        ("randomForestSRC", compute_region_levels(np.arange(FOREST_FEATURES) * REGION_CPGS)),
    ):
        columns = np.column_stack(
            (samples["years"], samples["event"], folds, features[:, np.isfinite(features).sum(axis=0) > 20])
        )
        np.append(PATIENT_COUNT, columns.T).tofile(directory / peer)


def measure_import(directory: Path) -> float:
    store = Store.from_index(directory / "imported", CpgIndex.from_directory(directory / "index"))
    seconds = measure_cpu_seconds(lambda: shutil.rmtree(import_calls(store, [directory / CALLS_FILE])))
    return seconds / len(pd.read_csv(directory / CALLS_FILE, sep="\t", header=None, usecols=[4], dtype=np.int32))


def measure_screen(directory: Path, fit_count: int = 1) -> float:
    plan = FitPlan.from_file(directory / "plan.json")
    array_paths = dict(zip(plan.samples["sample"], map(Path, plan.samples["unit"]), strict=True))
    index = Store(next(iter(array_paths.values())).parent).index
    fits = plan.build_training_sets()[:fit_count]
    return measure_cpu_seconds(
        lambda: screen_sites(Methylome(index, array_paths), [range(len(index))], fits, SCREEN_STEP)
    ) / len(index)


def measure_screen_of_all_fits(directory: Path) -> float:
    return measure_screen(directory, 111)


def measure_forest(directory: Path) -> float:
    table, _, features = read_features(directory / "randomForestSRC")
    options = {"tree_count": 1000, "mtrys": [int(np.ceil(features.shape[1] ** 0.5))], "node_sizes": [15]}
    return (
        measure_cpu_seconds(lambda: fit_forest(features, get_outcome(table), np.random.default_rng(1), **options))
        / 1000
    )


def measure_lasso(directory: Path) -> float:
    table, folds, features = read_features(directory / "glmnet")
    return measure_cpu_seconds(lambda: fit_lasso(features, get_outcome(table), [folds]))


def measure_cox(directory: Path) -> float:
    table, _, features = read_features(directory / "survival")
    return measure_cpu_seconds(lambda: fit_univariate_cox(features, get_outcome(table))) / features.shape[1]


def measure_pairs(directory: Path) -> float:
    """Return the CPU time per pair for a million pairs in 370 patients, including the Cox screen."""
    rng = np.random.default_rng(1)
    values = rng.standard_normal((370, PAIRED_FEATURES))
    outcome = Outcome(rng.exponential(size=370), rng.random(370) < 0.35)

    def screen_pairs() -> None:
        selection = Selection(pd.DataFrame(index=range(PAIRED_FEATURES)), values, outcome, np.arange(370))
        steps.build_pairs(selection, PairsStep(), rng)
        steps.select_by_cox(selection, CoxStep(max_p=0.001), rng)

    return measure_cpu_seconds(screen_pairs) / (PAIRED_FEATURES * (PAIRED_FEATURES - 1) / 2)


def measure_extraction(directory: Path) -> float:
    return measure_cpu_seconds(benchmark_reads.build_extraction_task(directory)) / benchmark_reads.BAM_READS


def read_features(path: Path) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    columns = np.fromfile(path)[1:].reshape(-1, PATIENT_COUNT).T
    return pd.DataFrame({"years": columns[:, 0], "event": columns[:, 1]}), columns[:, 2], columns[:, 3:].copy()


class Benchmark(NamedTuple):
    unit: str
    measure: Callable[[Path], float]
    peer: str
    target_ratio: int
    peer_run_count: int = 1


BENCHMARKS = {
    "import": Benchmark("a row", measure_import, "bsseq", 12),
    "screen": Benchmark("a CpG", measure_screen, "Hmisc", 120),
    "screen-111-fits": Benchmark("a CpG", measure_screen_of_all_fits, "Hmisc", 2000, 111),
    "forest": Benchmark("a tree", measure_forest, "randomForestSRC", 300),
    "lasso": Benchmark("for 10 folds", measure_lasso, "glmnet", 50),
    "univariate-cox": Benchmark("a feature", measure_cox, "survival", 5),
    "million-pairs": Benchmark("a pair, 370 patients", measure_pairs, "survival", 5),
    "bam-to-calls": Benchmark("a read", measure_extraction, "MethylDackel", 2),
    "fastq-to-calls": Benchmark("a pair", benchmark_reads.measure_builtin_route, "Bismark", 5),
}


def measure_peer(peer: str, directory: Path) -> tuple[float, str] | None:
    if peer in benchmark_reads.PEERS:
        return benchmark_reads.PEERS[peer](directory)
    results = []
    for rscript in filter(shutil.which, os.environ.get("RSCRIPT", "Rscript").split(":")):
        command = [
            rscript,
            Path(__file__).with_name("benchmark_peers.R"),
            peer,
            directory / (CALLS_FILE if peer == "bsseq" else peer),
        ]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode == 0:
            seconds, version = process.stdout.split()[-2:]
            results.append((float(seconds), version))
    return min(results, default=None)


def measure_peak_memory(function: Callable[[Path], float | None], directory: Path) -> tuple[float | None, int]:
    return function(directory), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def run_in_new_process(function: Callable[[Path], float | None], directory: Path) -> tuple:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure_peak_memory, function, directory).result()


def format_duration(seconds: float) -> str:
    unit, factor = ("us", 1e6) if seconds < 1e-3 else ("ms", 1e3) if seconds < 1 else ("s", 1)
    return f"{seconds * factor:.3g} {unit}"


def main(names: list[str]) -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as temporary_directory:
        print("Simulating the inputs...", file=sys.stderr)
        names = names or list(BENCHMARKS)
        for prepare in {
            benchmark_reads.prepare_inputs if BENCHMARKS[name].peer in benchmark_reads.PEERS else prepare_inputs
            for name in names
        }:
            run_in_new_process(prepare, Path(temporary_directory))
        print("| Step | methprog | Peak memory | Peer | Ratio | Target |\n|---|---|---|---|---|---|")
        for name in names:
            row = BENCHMARKS[name]
            seconds, memory_mb = run_in_new_process(row.measure, Path(temporary_directory))
            peer_cell = f"{row.peer} did not run"
            ratio_cell = ""
            if peer := measure_peer(row.peer, Path(temporary_directory)):
                peer_seconds = peer[0] * row.peer_run_count
                ratio = peer_seconds / seconds
                peer_cell = f"{row.peer} {peer[1]}: {format_duration(peer_seconds)}"
                ratio_cell = f"{ratio:.1f}x" if ratio < 10 else f"{ratio:,.0f}x"
            print(
                f"| {name} | {format_duration(seconds)} {row.unit} | {memory_mb} MB | {peer_cell} | {ratio_cell} "
                f"| {row.target_ratio:,}x |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
