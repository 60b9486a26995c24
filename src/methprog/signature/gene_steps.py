"""The recipe steps that apply only to genes."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from methprog.config.steps import DifferentialStep, GenesStep
from methprog.errors import InputError
from methprog.expression.differential import run_moderated_t_test, run_negative_binomial_test
from methprog.features.expression import GeneContext
from methprog.signature.selection import Selection

HEATMAP_GENE_COUNT = 40


def select_listed_genes(selection: Selection, step: GenesStep, _rng: Generator) -> None:
    """Keep the genes of the gene list, or all if there is none."""
    genes = selection.features["name"]
    gene_list = _get_context(selection).gene_list
    criterion = "in the gene list" if gene_list else "no gene_list was given, so all are kept"
    hint = "Check that the list uses the same gene identifiers as the matrix."
    selection.keep_features(genes.isin(gene_list or genes), step.name, criterion, hint)


def select_differential_genes(selection: Selection, step: DifferentialStep, _rng: Generator) -> None:
    """Keep the genes that are differentially expressed between the two groups. Each matrix is a batch."""
    context = _get_context(selection)
    if context.groups is None:
        raise InputError("The step differential needs two groups. Give `groups` to FeatureMatrix.from_genes.")
    profiles = context.profiles.select_samples(context.groups.index)
    genes = pd.Index(selection.features["name"])
    values = profiles.to_log2(genes, context.count_reference)
    is_in_group = context.groups[values.index].to_numpy(bool)
    batches = np.repeat(np.arange(len(profiles.parts)), [len(profile.values) for profile in profiles.parts])
    if step.test == "negative_binomial" and profiles.are_counts:
        test_name = "negative binomial test"
        table = run_negative_binomial_test(profiles.get_counts(), genes, is_in_group, batches)
    else:
        test_name = "moderated t-test"
        table = run_moderated_t_test(values, is_in_group, batches)
    table["passes"] = (table["fdr"] < step.max_fdr) & (table["log2_fold_change"].abs() > step.min_log2_change)
    top_genes = table.nsmallest(HEATMAP_GENE_COUNT, "p_value").sort_values("log2_fold_change").index
    selection.diagnostics["differential"] = {
        "test": test_name,
        "contrast": context.contrast,
        "genes": table.rename_axis("gene").reset_index().to_dict("list"),
        "heatmap": {"genes": list(top_genes), "in_group": is_in_group, "values": values[top_genes].to_numpy().round(3)},
    }
    criterion = f"{test_name}: FDR < {step.max_fdr:g}"
    if step.min_log2_change:
        criterion += f", |log2 change| > {step.min_log2_change:g}"
    hint = f"No gene is differentially expressed at these thresholds ({context.contrast})."
    selection.keep_features(table["passes"].reindex(genes, fill_value=False), step.name, criterion, hint)


def _get_context(selection: Selection) -> GeneContext:
    assert isinstance(selection.assay_context, GeneContext)
    return selection.assay_context
