"""External C-index and calibration of every recipe, beside peers in R, on real and simulated cohorts.

Usage: python scripts/benchmark_recipes.py RESULTS.tsv [SUITE...] [--only METHOD...]
Each result is appended to the table, and results that it already has are not run again. The real suites need
METHPROG_TEST_DATA. RSCRIPT lists Rscript programs, separated by colons; the first that has a peer runs it.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import in_process
import numpy as np
import pandas as pd
import yaml
from scipy import stats

from methprog.cohort.outcomes import get_outcome
from methprog.commands.scaffold import simulate_project
from methprog.config.loading import CONFIG_FILE, RECIPE_DIRECTORY
from methprog.errors import NotEstimableError
from methprog.expression.profiles import read_profile
from methprog.io.yaml_files import read_yaml
from methprog.jobs.work_files import read_features, read_manifests
from methprog.methylation.levels import LevelRule, compute_feature_levels, expand_spans
from methprog.methylation.methylome import Methylome
from methprog.planning.plan import OTHERS, TRAINING
from methprog.project.inputs import load_project
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import Design
from methprog.survival.concordance import concordance
from methprog.survival.cox import fit_cox
from methprog.survival.ridge import standardise_features

PEERS = ("screen-lasso", "ridge", "elastic-net", "forest", "boosting")
COHORT_PAIRS = [
    *(("lenz_chop", "lenz_rchop"), ("lenz_rchop", "lenz_chop"), ("vdx", "nki"), ("nki", "vdx")),
    *(("freije", "phillips"), ("phillips", "freije"), ("freije", "nutt"), ("tcga_lihc_zscore", "gse27150")),
    *(("gse51088", "gse8842"), ("gse51088", "gse30009"), ("gse51088", "gse19829")),
]
WGBS = Design(validation=400, cpgs=60_000)
SCENARIOS = {
    "sparse": replace(WGBS, regions=10, factors=2, signal=1.0),
    "diffuse": replace(WGBS, regions=200, factors=8, signal=1.1),
    "centres": replace(WGBS, regions=60, factors=4, signal=1.0, centres=4, centre_effect=0.6, centre_hazard=0.6),
    "noise": replace(WGBS, signal=0),
}
SEEDS = range(1, 6)
SINGLE_FIT = {"resampling": {"folds": 0, "permutations": 0}}
# Every test patient is scored, as the peers score them, however many values they lack.
LENIENT_STEPS = {"cutoff": {"max_missing_weight": 0.999}}
# These cohorts have no normal tissue or mutations, and a split would only reduce the training set.
SKIPPED_STEPS = {"differential", "split", "subtypes"}

Method = Callable[[], pd.Series]  # trains in discovery, and returns the scores of the other patients
ValueLoader = Callable[[], pd.DataFrame]  # returns (patients, features) values, none of them missing


class Case(NamedTuple):
    patients: pd.DataFrame
    methods: dict[str, Method]


def run_recipe(name: str, config: dict, **step_changes: dict) -> pd.Series:
    """Fit the bundled recipe `name` under `config`, and return the scores of the validation samples."""
    recipe = read_yaml(RECIPE_DIRECTORY / f"{name}.yaml")
    recipe["steps"] = [step for step in recipe["steps"] if not step.keys() & SKIPPED_STEPS]
    Path("recipe.yaml").write_text(yaml.safe_dump(recipe))
    changes = SINGLE_FIT | {"recipe": "recipe.yaml", "steps": LENIENT_STEPS | step_changes}
    plan, _ = in_process.run_fits(config | changes)
    return in_process.compute_frozen_scores(plan, OTHERS)


def run_peer(name: str, patients: pd.DataFrame, load_values: ValueLoader) -> pd.Series:
    """Fit the R peer `name` in the discovery `patients`, and return the scores of the others."""
    training = patients[patients["discovery"]]
    test = patients[~patients["discovery"]]
    values = load_values()
    if not values.size:
        return pd.Series(np.nan, test.index)
    training_matrix = np.column_stack((training["years"], training["event"], values.loc[training.index]))
    for file_name, matrix in (("training.bin", training_matrix), ("test.bin", values.loc[test.index].to_numpy())):
        np.append(len(matrix), matrix.T).tofile(file_name)
    for rscript in filter(shutil.which, os.environ.get("RSCRIPT", "Rscript").split(":")):
        command = [rscript, Path(__file__).with_suffix(".R"), name, "."]
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            return pd.Series(np.fromfile("scores.bin"), test.index)
    raise SystemExit(f"No Rscript could run {name}.")


def load_patients(config: dict) -> pd.DataFrame:
    """Return the clinical rows of `config`, indexed by sample."""
    return load_project(config | {"recipe": "robust"}, Path(), check_files=False).clinical.samples.set_index("sample")


def build_case(patients: pd.DataFrame, load_values: ValueLoader, methods: dict[str, Method]) -> Case:
    """Return the case of `methods` and every peer. The peers are fitted to `load_values()`."""
    return Case(patients, methods | {name: partial(run_peer, name, patients, load_values) for name in PEERS})


def standardise_values(values: pd.DataFrame, patients: pd.DataFrame) -> pd.DataFrame:
    """Return (patients, features) `values` as z-scores by discovery's mean and SD, with missing values as 0."""
    training = values.loc[patients.index[patients["discovery"]]]
    return ((values - training.mean()) / training.std()).fillna(0)


def get_data_directory() -> Path:
    """Return the directory of public test data."""
    return Path(os.environ["METHPROG_TEST_DATA"])


def build_expression_case(cohort_names: tuple[str, str]) -> Case:
    """Return the case that trains in the first of `cohort_names` and validates in the second."""
    directories = [next(get_data_directory().glob(f"expression/*/{name}")) for name in cohort_names]
    clinical = {}
    for name, directory in zip(cohort_names, directories, strict=True):
        _, time, event = pd.read_csv(directory / "clinical.tsv.gz", sep="\t", nrows=0).columns[:3]
        outcome = {"time": time, "event": event, "unit": time.partition("_")[2]}
        clinical[name] = {"path": str(directory / "clinical.tsv.gz"), "outcome": outcome}
    matrices = [str(directory / "expr.tsv.gz") for directory in directories]
    config = {"assay": "expression", "matrices": matrices, "clinical": clinical, "discovery": [cohort_names[0]]}
    config["restrict_to"] = matrices[1]
    patients = load_patients(config)
    profiles = [read_profile(Path(path)) for path in matrices]

    def load_z_scores() -> pd.DataFrame:
        tables = [profile.values[profile.values.index.isin(patients.index)] for profile in profiles]
        genes = tables[0].columns[tables[0].std() > 0].intersection(tables[1].columns)
        return pd.concat(
            pd.DataFrame(standardise_features(table[genes].to_numpy())[0], table.index) for table in tables
        )

    scaled_config = config | {"scaling": "cohort"}
    methods = {
        name: partial(run_recipe, name, scaled_config) for name in ("robust", "pms", "immune-genes", "subtype-genes")
    }
    methods |= {
        "robust, unscaled": partial(run_recipe, "robust", config),
        "robust, 20": partial(run_recipe, "robust", scaled_config, ridge={"max_features": 20}),
        "robust, blind to spread": partial(run_recipe, "robust", scaled_config, ridge={"spread_powers": [0]}),
    }
    if not any(profile.pair_problem for profile in profiles):
        methods |= {name: partial(run_recipe, name, config) for name in ("mutation-pairs", "pathway-pairs")}
    return build_case(patients, load_z_scores, methods)


def build_glioma_case(seed: int) -> Case:
    """Return the case that trains in a random half of TCGA's glioma sites and validates in the others."""
    directory = get_data_directory() / "methylation" / "tcga_glioma"
    table = pd.read_csv(directory / "clinical.tsv.gz", sep="\t", dtype=str)
    training_sites = np.random.default_rng(seed).permutation(table["site"].unique().tolist())[::2]
    table["cohort"] = np.where(table["site"].isin(training_sites), "discovery", "others")
    table.to_csv("clinical.tsv", sep="\t")
    config = {"assay": "array", "features": "cpgs", "matrices": [str(directory / "beta_all_hg19.tsv.gz")]}
    config |= {"clinical": "clinical.tsv", "outcome": {"time": "os_months", "event": "os_event", "unit": "months"}}
    patients = load_patients(config)

    def load_betas() -> pd.DataFrame:
        return standardise_values(pd.read_csv(config["matrices"][0], sep="\t")[patients.index].T, patients)

    return build_case(patients, load_betas, build_methylation_methods(config))


def build_methylation_methods(config: dict) -> dict[str, Method]:
    """Return the recipes that apply to methylation, under `config`."""
    methods = {name: partial(run_recipe, name, config) for name in ("robust", "pms", "region-pairs")}
    return methods | {"robust, 20": partial(run_recipe, "robust", config, ridge={"max_features": 20})}


def build_simulated_case(design: Design) -> Case:
    """Return the case of a cohort simulated from `design`. The peers get all PMRs."""
    simulate_project(Path(), design, "store")
    config = read_yaml(CONFIG_FILE)
    cohort = Cohort(design)
    patients = load_patients(config)
    true_risk = cohort.clinical.set_index("sample")["true_risk"]

    def load_pmr_levels() -> pd.DataFrame:
        cache_path = Path("pmrs.pickle")
        if not cache_path.exists():
            standardise_values(measure_pmrs(config, patients.index), patients).to_pickle(cache_path)
        return pd.read_pickle(cache_path)

    molecular_risk = pd.Series(design.signal * cohort.factors.sum(axis=1) / np.sqrt(design.factors), true_risk.index)
    oracles = {"true risk": lambda: true_risk, "true risk, less age and stage": lambda: molecular_risk}
    return build_case(patients, load_pmr_levels, build_methylation_methods(config) | oracles)


def measure_pmrs(config: dict, sample_ids: pd.Index) -> pd.DataFrame:
    """Screen the project of `config`, and return the (samples, PMRs) levels of `sample_ids`."""
    in_process.run_fits(config | SINGLE_FIT | {"steps": {"forest": {"trees": 10}, "lasso": {"repeats": 1}}})
    first_sites, site_counts = read_features([in_process.FEATURES], 0)[0][["site", "n_sites"]].to_numpy().T
    if not len(first_sites):
        return pd.DataFrame(index=sample_ids)
    manifests = read_manifests(map(in_process.get_manifest_path, (TRAINING, OTHERS)))
    read_counts = Methylome.from_manifests(manifests, list(sample_ids)).counts_at
    levels = compute_feature_levels(read_counts, expand_spans(first_sites, site_counts), site_counts, LevelRule(5))
    return pd.DataFrame(levels, sample_ids)


SUITES: dict[str, dict[str, Callable[[], Case]]] = {
    "expression": {" to ".join(pair): partial(build_expression_case, pair) for pair in COHORT_PAIRS},
    "glioma": {f"split {seed}": partial(build_glioma_case, seed) for seed in SEEDS},
} | {
    name: {f"seed {seed}": partial(build_simulated_case, replace(design, seed=seed)) for seed in SEEDS}
    for name, design in SCENARIOS.items()
}


def assess_scores(scores: pd.Series, patients: pd.DataFrame) -> dict:
    """Return the C-index and calibration slope of `scores` outside discovery. No score gives a C-index of 0.5."""
    test = patients[~patients["discovery"]]
    scores = scores.reindex(test.index)
    if scores.nunique() < 2:
        return {"model": False, "c_index": 0.5, "slope": np.nan}
    imputed_scores = scores.fillna(scores.mean()).to_numpy()
    outcome = get_outcome(test)
    try:
        slope = fit_cox(imputed_scores, outcome).coefficients[0]
    except NotEstimableError:
        slope = np.nan
    return {"model": True, "c_index": concordance(imputed_scores, outcome).value, "slope": slope}


def run_suite(suite: str, previous_results: pd.DataFrame, requested_methods: list[str] | None) -> Iterator[dict]:
    """Yield a row for each case and method of `suite` that `previous_results` lacks."""
    suite_results = previous_results[previous_results["suite"] == suite]
    for case_name, prepare_case in SUITES[suite].items():
        finished_methods = set(suite_results["method"][suite_results["case"] == case_name])
        if finished_methods >= set(requested_methods or [PEERS[-1], "robust"]):
            continue
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            patients, methods = prepare_case()
            for name, run_method in methods.items():
                if name not in finished_methods and name in (requested_methods or methods):
                    print(f"{suite}, {case_name}: {name}", file=sys.stderr)
                    yield {"suite": suite, "case": case_name, "method": name} | assess_scores(run_method(), patients)


def format_mean_difference(differences: pd.Series) -> str:
    """Return the mean of paired `differences`, with its 95% confidence interval."""
    mean = differences.mean()
    margin = stats.t.ppf(0.975, len(differences) - 1) * differences.sem()
    return f"{mean:+.3f} ({mean - margin:+.3f} to {mean + margin:+.3f})"


def summarise_results(results: pd.DataFrame) -> Iterator[str]:
    """Yield the lines of a Markdown table for each suite in `results`."""
    for suite, suite_rows in results.groupby("suite", sort=False):
        c_index = suite_rows.pivot(index="case", columns="method", values="c_index")
        yield f"\n{suite}\n\n| Method | Models | Mean C | Robust minus method | Median slope |\n|---|---|---|---|---|"
        for method, rows in suite_rows.groupby("method", sort=False):
            differences = (c_index["robust"] - c_index[method]).dropna()
            cells = [
                method,
                f"{rows['model'].sum()} of {len(rows)}",
                f"{rows['c_index'].mean():.3f}",
                "" if method == "robust" else format_mean_difference(differences),
                f"{rows['slope'].median():.2f}" if method != "forest" and rows["slope"].count() else "",
            ]
            yield f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=lambda path: Path(path).resolve())
    parser.add_argument("suites", nargs="*")
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    if not options.results.exists():
        options.results.write_text("suite\tcase\tmethod\tmodel\tc_index\tslope\n")
    for suite in options.suites or SUITES:
        for row in run_suite(suite, pd.read_csv(options.results, sep="\t"), options.only):
            pd.DataFrame([row]).to_csv(options.results, sep="\t", mode="a", header=False, index=False)
    print(*summarise_results(pd.read_csv(options.results, sep="\t")), sep="\n")


if __name__ == "__main__":
    main()
