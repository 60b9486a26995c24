"""Jobs that describe the structure of an expression cohort: its principal components and its subtypes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from methprog.assays.expression import open_profiles
from methprog.config.fit_job_types import GeneComponentsJobConfig, SubtypesJobConfig
from methprog.config.steps import SubtypesStep
from methprog.errors import NotEstimableError
from methprog.expression.scales import standardise_within_cohorts
from methprog.expression.subtypes import assign_nearest_subtype, choose_rank, evaluate_ranks
from methprog.io.files import read_json, write_json
from methprog.jobs.work_files import read_manifests
from methprog.seeding import create_rng
from methprog.signature.resampling import FitPlan

COMPONENT_GENE_COUNT = 2000
MIN_COMPONENT_PRESENT_FRACTION = 0.9
# Two tumours of a rare type are more correlated in expression than in methylation.
MIN_DUPLICATE_CORRELATION = 0.8
MIN_SUBTYPE_PRESENT_FRACTION = 0.5
MAX_CONSENSUS_SAMPLES = 300  # in the plotted consensus matrix


def find_components(config: GeneComponentsJobConfig, manifests: list[Path], components: Path) -> None:
    """Write the principal components and near-duplicate samples, from the most variable genes."""
    from methprog.jobs.confirm import describe_components

    profiles, cohorts = open_profiles(read_manifests(manifests))
    profiles = profiles.select_samples(cohorts.index[cohorts != ""])
    values = profiles.to_log2(profiles.genes, profiles.compute_count_reference())
    values = values.loc[:, values.notna().mean() >= MIN_COMPONENT_PRESENT_FRACTION]
    if config.scaling == "cohort":
        variable_genes = values.groupby(cohorts).std().min().nlargest(COMPONENT_GENE_COUNT).index
        values = standardise_within_cohorts(values[variable_genes], cohorts[values.index])
    values = values[values.std().nlargest(COMPONENT_GENE_COUNT).index]
    content = describe_components(list(values.index), values.to_numpy())
    near_duplicates = [pair for pair in content["alike"] if pair[2] > MIN_DUPLICATE_CORRELATION]
    write_json(components, content | {"alike": near_duplicates})


def find_subtypes(config: SubtypesJobConfig, manifests: list[Path], plan: Path, fit: Path, subtypes: Path) -> None:
    """Write consensus clusters of the training samples, and assign every other sample to the nearest."""
    full_fit = read_json(fit)
    step = config.steps_by_recipe.get(full_fit["recipe"])
    if step is None:
        write_json(subtypes, None)
        return
    profiles, cohorts = open_profiles(read_manifests(manifests))
    training_ids = FitPlan.from_file(plan).samples["sample"]
    genes = full_fit.get("prognostic_genes", [])[: step.max_genes]
    values = profiles.to_log2(genes, profiles.select_samples(training_ids).compute_count_reference())
    values = values.loc[cohorts.index[cohorts != ""]]
    write_json(subtypes, _cluster_samples(config, step, values, cohorts, training_ids))


def _cluster_samples(
    config: SubtypesJobConfig, step: SubtypesStep, values: pd.DataFrame, cohorts: pd.Series, training_ids: pd.Series
) -> dict[str, Any]:
    """Return the subtypes of `values`, samples by genes in log2, or the reason why there are none."""
    training_values = values.loc[training_ids].fillna(values.loc[training_ids].mean())
    rng = create_rng(config.seed, "subtypes")
    try:
        clusterings = evaluate_ranks(training_values.to_numpy(), step.ranks, step.runs, rng)
    except NotEstimableError as error:
        return {"reason": str(error)}
    best_clustering = choose_rank(clusterings)
    if config.scaling == "cohort":
        values = standardise_within_cohorts(values, cohorts[values.index])
        training_values = values.loc[training_ids].fillna(0)
    other_values = values.drop(training_ids)
    other_values = other_values[other_values.notna().mean(axis=1) >= MIN_SUBTYPE_PRESENT_FRACTION]
    other_labels = assign_nearest_subtype(training_values.to_numpy(), best_clustering.labels, other_values.to_numpy())
    labels = zip([*training_ids, *other_values.index], [*best_clustering.labels, *other_labels], strict=True)
    plotted_rows = best_clustering.order[:: len(best_clustering.order) // MAX_CONSENSUS_SAMPLES + 1]
    return {
        "genes": training_values.shape[1],
        "rank": best_clustering.rank,
        "cophenetic": {clustering.rank: clustering.cophenetic for clustering in clusterings},
        "agreement": best_clustering.agreement[np.ix_(plotted_rows, plotted_rows)].round(2),
        "labels": {sample_id: f"C{label + 1}" for sample_id, label in labels},
        "compare_with": step.compare_with,
    }
