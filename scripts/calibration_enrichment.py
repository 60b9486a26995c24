"""False-positive rates and power of the biology sections, on correlated data with outcomes that are noise or signal.

Usage: python scripts/calibration_enrichment.py [SCENARIO...]

Each run calls the workflow's jobs, with 100 outcome permutations. `breast` needs METHPROG_TEST_DATA.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import correlated_cohorts
import in_process
import numpy as np
import pandas as pd
import planted

from methprog.cohort.variables import ClinicalVariables
from methprog.config.biology_types import GeneSetsConfig
from methprog.explain import associations, enrichment, pathways
from methprog.io.files import write_json, write_table
from methprog.io.gmt import read_gene_sets
from methprog.jobs import dmrs, explain_expression, explain_methylation, risk_groups
from methprog.jobs.registry import load_job
from methprog.planning.biology_plan import BiologyPlan
from methprog.planning.job_settings import build_job_config
from methprog.planning.plan import TRAINING, Plan
from methprog.results import BiologyResultSet
from methprog.simulate.design import Design
from methprog.validate.assembly import build_study
from methprog.validate.conclusion import assess_evidence
from methprog.validate.description import compute_association
from methprog.validate.estimates import try_estimate

DATA_DIRECTORY = os.environ.get("METHPROG_TEST_DATA")
ALPHA = 0.05
LOG_HAZARD_RATIO = 0.8  # per SD of the first latent factor
BACKGROUND_DRAWS = 30  # per hit, in place of up to 1,000, which would be most of the time
FIT = Path("full")
GROUPS = Path("groups.json")
VALIDATION = Path("validation.json")
RESULT_SET = Path("biology.json")
PMRS = Path("pmrs.tsv")
OUTPUTS = {"result_set": RESULT_SET, "table": Path("enrichment.tsv"), "output_directory": Path("biology")}
WILDCARDS = SimpleNamespace(shard=0)
# The screen alone decides the hits, so these scenarios stop the recipe right after it.
NO_MODEL = {"resampling": {"folds": 0}, "steps": {"filter": {"min_sd": 0.49}, "forest": {"trees": 10}}}
WITH_MODEL = {"recipe": "robust", "resampling": {"folds": 5}}

Tables = dict[str, pd.DataFrame]


def write_breast_cohort(_: np.random.Generator) -> tuple[dict, None]:
    """Write the references of 300 TCGA breast tumours at 6,004 CpGs of chromosome 1."""
    data = Path(DATA_DIRECTORY or "")
    for name, source in (("genes.tsv", "genes_gencode_v36_hg38"), ("islands.tsv", "hmm_cpg_islands_hg38")):
        write_table(Path(name), pd.read_csv(data / f"annotation/{source}.tsv.gz", sep="\t").query("chrom == 'chr1'"))
    references = {
        "genes": "genes.tsv",
        "tracks": {"islands": "islands.tsv"},
        "gene_sets": {"Reactome": str(data / "references/ReactomePathways.gmt")},
    }
    matrices = [str(data / "methylation/tcga_brca_chr1/beta_hg38.tsv.gz")]
    return correlated_cohorts.CONFIG | {"assay": "array", "matrices": matrices, "references": references}, None


def permute_breast_outcomes(rng: np.random.Generator) -> None:
    """Write clinical.tsv, with the real outcomes in random order."""
    clinical = pd.read_csv(Path(DATA_DIRECTORY or "", "methylation/tcga_brca_chr1/clinical.tsv.gz"), sep="\t")
    columns = {"sample": rng.permutation(clinical["sample"]), "time": clinical["os_days"] / 30.4375}
    write_table(Path("clinical.tsv"), pd.DataFrame(columns | {"event": clinical["os_event"]}))


class Scenario(NamedTuple):
    write_cohort: Callable[[np.random.Generator], tuple[dict, np.ndarray | None]]
    config_changes: dict
    null_runs: int
    signal_runs: int
    has_motifs: bool = False


SCENARIOS = {
    "pmrs": Scenario(correlated_cohorts.write_methylation_cohort, NO_MODEL, 20, 5, has_motifs=True),
    "cpgs": Scenario(correlated_cohorts.write_methylation_cohort, NO_MODEL | {"features": "cpgs"}, 20, 5),
    "tiles": Scenario(correlated_cohorts.write_methylation_cohort, WITH_MODEL, 20, 5),
    "expression": Scenario(correlated_cohorts.write_expression_cohort, WITH_MODEL, 20, 5),
    "breast": Scenario(write_breast_cohort, NO_MODEL | {"features": "cpgs"}, 20, 0),
}


def run_biology(config: dict, *, has_motifs: bool = False) -> Tables:
    """Fit `config` in the current directory, run its biology jobs, and return their tables."""
    return run_biology_jobs(fit_and_validate(config), has_motifs=has_motifs)


def fit_and_validate(config: dict) -> Plan:
    """Fit `config` in the current directory, and write the inputs of the biology jobs."""
    plan, fits = in_process.run_fits(config)
    scores = in_process.compute_frozen_scores(plan, TRAINING)
    samples = plan.training_samples.assign(score=plan.training_samples["sample"].map(scores))
    study = build_study(samples, fits, ClinicalVariables(plan.project.clinical.sheets, plan.config), plan.config)
    write_json(VALIDATION, {"summary": {"conclusion": assess_evidence(study)}})
    if plan.capabilities.has_coordinates:
        tabulate_screen = load_job(plan.get_screen_job_name("tabulate_screen", WILDCARDS))
        inputs = in_process.get_manifest_path(), in_process.PLAN, Path("counts.json"), [in_process.FEATURES]
        tabulate_screen(build_job_config(plan, "tabulate_screen", WILDCARDS), *inputs, PMRS, Path("summary"))
    return plan


def run_biology_jobs(plan: Plan, *, has_motifs: bool = False) -> Tables:
    """Run the biology jobs of `plan` on the outputs of `fit_and_validate`, and return their tables."""
    build_config = partial(BiologyPlan(plan).build_job_config, wildcards=WILDCARDS)
    manifests = [in_process.get_manifest_path()]
    risk_groups.group_patients(build_config("group_patients"), manifests, [Path("levels.npz")], FIT, GROUPS)
    if plan.capabilities.has_coordinates:
        _run_methylation_jobs(build_config, manifests, has_motifs=has_motifs)
    else:
        _run_expression_jobs(build_config, manifests)
    return BiologyResultSet.from_file(RESULT_SET).tables


def _run_expression_jobs(build_config: Callable, manifests: list[Path]) -> None:
    cells = Path("cells.json")
    gsea = Path("gsea.json")
    explain_expression.score_microenvironment(build_config("score_microenvironment"), manifests, cells)
    explain_expression.run_gsea(build_config("run_gsea"), manifests, GROUPS, gsea, 1)
    inputs = {"plan": [in_process.PLAN], "validation": VALIDATION, "subtypes": [], "partial_results": [cells, gsea]}
    explain_expression.explain_expression(
        build_config("explain_expression"), manifests, GROUPS, FIT, **inputs, **OUTPUTS
    )


def _run_methylation_jobs(build_config: Callable, manifests: list[Path], *, has_motifs: bool) -> None:
    summary = Path("shard_summary.npz")
    annotation = Path("annotation.parquet")
    regions = {"regions": Path("regions.json"), "cpgs": Path("cpgs.npz")}
    if not annotation.exists():
        explain_methylation.build_annotation(build_config("place_references"), manifests, annotation)
    dmrs.compare_shard(build_config("compare_shard"), manifests, GROUPS, summary)
    arguments = (manifests, GROUPS, FIT, [summary], Path("pmcs.tsv"), PMRS, manifests, [in_process.FEATURES])
    dmrs.list_regions(build_config("list_regions"), *arguments, **regions)
    partial_results = []
    if has_motifs:
        motifs = Path("motifs.json")
        explain_methylation.find_motifs(build_config("find_motifs"), manifests, **regions, result_set=motifs)
        partial_results.append(motifs)
    inputs = {"validation": VALIDATION, "annotation": annotation, "partial_results": partial_results} | regions
    with mock.patch.object(enrichment, "MAX_DRAWS", BACKGROUND_DRAWS):
        explain_methylation.explain_methylation(
            build_config("explain_methylation"), manifests, GROUPS, FIT, **inputs, **OUTPUTS
        )


def split_families(tables: Tables) -> Tables:
    """Return each family of tests in `tables`, with the columns set, p_value and q_value."""
    families = {}
    for name, label_column, group_columns in (
        ("enrichment", "set", ["regions", "kind"]),
        ("dmr_enrichment", "set", ["kind"]),
        ("motifs", "factor", ["regions"]),
        ("gsea", "set", []),
        ("immune_associations", "measure", ["variable"]),
        ("dmrs", "tracks", []),
    ):
        if name in tables:
            table = tables[name].assign(table=name, set=tables[name][label_column].replace("class0", "class 0"))
            for key, rows in table.groupby(["table", *group_columns]):
                families[", ".join(key)] = rows[["set", "p_value", "q_value"]].astype(
                    {"p_value": float, "q_value": float}
                )
    return families


def print_rates(runs: list[Tables], *, has_signal: bool) -> None:
    """Print the rates of each family. A run in which a family has no table counts as one with no discovery."""
    for family in sorted({name for run in runs for name in run}):
        tables = [run[family] for run in runs if family in run]
        rows = pd.concat(tables)
        if rows["p_value"].isna().all():
            print(f"  {family}: no p-values in {len(runs)} runs")
        elif has_signal:
            true_rows = [table[table["set"].str.contains(correlated_cohorts.TRUE_SET)] for table in tables]
            counts = [sum((table[name] <= ALPHA).any() for table in true_rows) for name in ("p_value", "q_value")]
            print(f"  {family}: true set: p <= 0.05 in {counts[0]}, q <= 0.05 in {counts[1]} of {len(runs)} runs")
        else:
            discovery_count = sum((table["q_value"] <= ALPHA).any() for table in tables)
            correlated_p_values = rows["p_value"][rows["set"].str.match("class|islands")]
            print(
                f"  {family}: any q <= 0.05 in {discovery_count} of {len(runs)} runs; p <= 0.05 in "
                f"{(rows['p_value'] <= ALPHA).mean():.1%} of {len(rows):,} rows, and in "
                f"{(correlated_p_values <= ALPHA).sum()} of the {len(correlated_p_values)} of classes or islands"
            )


def run_scenario(name: str, scenario: Scenario) -> None:
    """Print the error rates and the power of `scenario`."""
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        config, factor = scenario.write_cohort(rng)
        for effect, run_count in ((0, scenario.null_runs), (LOG_HAZARD_RATIO, scenario.signal_runs)):
            runs = []
            for seed in range(run_count):
                if factor is None:
                    permute_breast_outcomes(rng)
                else:
                    correlated_cohorts.write_outcomes(effect * factor, rng)
                tables = run_biology(config | scenario.config_changes | {"seed": seed}, has_motifs=scenario.has_motifs)
                runs.append(split_families(tables))
            if runs:
                print(f"{name}, log hazard ratio {effect}")
                print_rates(runs, has_signal=effect > 0)
                sys.stdout.flush()


def run_independent_groups() -> None:
    """Test the comparisons of groups under their null hypothesis: groups that are independent of the data."""
    rng = np.random.default_rng(1)
    methylome = planted.simulate_two_groups(Design(60, 0, cpgs=8000, regions=80))[0]
    runs = [{"dmrs": planted.call_dmrs(methylome, rng.permutation(60) < 30).assign(set="")} for _ in range(400)]
    print("groups that are independent of the data")
    print_rates(runs, has_signal=False)
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        correlated_cohorts.write_expression_cohort(rng)
        values = pd.read_csv("matrix.tsv", sep="\t", index_col=0)
        sets = read_gene_sets(Path("sets.gmt"))
    measures = values.head(20).T
    cohorts = pd.Series("cohort", values.columns)
    runs = []
    for seed in range(100):
        is_high = pd.Series(rng.permutation(len(cohorts)) < 40, cohorts.index)
        tables = {
            "gsea": pathways.run_gsea_test(values, is_high, sets, GeneSetsConfig(permutations=200), seed),
            "immune_associations": associations.compute_associations(
                measures,
                is_high.to_frame("high risk").astype(float),
                cohorts,
                partial(try_estimate, compute_association),
            ),
        }
        runs.append(split_families(tables))
    print_rates(runs, has_signal=False)


if __name__ == "__main__":
    studies = {name: partial(run_scenario, name, scenario) for name, scenario in SCENARIOS.items()}
    studies["groups"] = run_independent_groups
    for study_name in sys.argv[1:] or [name for name in studies if name != "breast" or DATA_DIRECTORY]:
        studies[study_name]()
