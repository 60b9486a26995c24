"""Read counts of genes for a simulated cohort, with normal tissue and a mutation beside them."""

import numpy as np
import pandas as pd

from methprog.seeding import create_rng
from methprog.simulate.cohort import REGION_LOADING, Cohort

NORMAL_SAMPLE_COUNT = 30
NULL_GENE_SD = 0.5
TRUE_GENE_SD = 1.0  # of log2 expression, between tumours
TUMOUR_LOG2_CHANGE = 2.0
MUTATION_LOG2_CHANGE = 0.9
DECOY_FRACTION = 0.05  # the fraction of genes that change in tumours and with the mutation, but carry no risk
DISPERSION = 0.05
READS_PER_GENE = 1000


def draw_expression(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """Return the tables `counts` (genes by samples), `genes` (length, and whether prognostic) and `clinical`."""
    design = cohort.design
    rng = create_rng(cohort.design.seed, "expression")
    patient_count = len(cohort.clinical)
    true_gene_count = design.regions
    order = rng.permutation(design.genes)
    true_genes = order[:true_gene_count]
    differential_genes = order[: true_gene_count + round(DECOY_FRACTION * design.genes)]
    abundance = rng.normal(5, 2, design.genes)
    is_mutated = rng.random(patient_count) < 0.3
    abundance[true_genes] = rng.normal(5, 0.5, true_gene_count)  # similar, so that their order varies by patient
    abundance[order[-design.genes // 10 :]] -= 10  # barely expressed, so that there are zeros
    direction = rng.choice([-1, 1], true_gene_count)
    residuals = np.sqrt(1 - REGION_LOADING**2) * rng.standard_normal((patient_count, true_gene_count))
    true_effects = direction * (
        REGION_LOADING * cohort.factors[:, np.arange(true_gene_count) % design.factors] + residuals
    )
    tumours = abundance + NULL_GENE_SD * rng.standard_normal((patient_count, design.genes))
    tumours[:, true_genes] = abundance[true_genes] + TRUE_GENE_SD * true_effects
    tumours[:, differential_genes] += MUTATION_LOG2_CHANGE * np.outer(
        is_mutated, rng.choice([-1, 1], len(differential_genes))
    )
    for centre, rows in cohort.clinical.groupby("centre").indices.items():
        tumours[rows] += design.centre_effect / 2 * create_rng(design.seed, str(centre)).standard_normal(design.genes)
    donors = cohort.clinical[: min(NORMAL_SAMPLE_COUNT, design.discovery)]
    normals = abundance + NULL_GENE_SD * rng.standard_normal((len(donors), design.genes))
    normals[:, differential_genes] += TUMOUR_LOG2_CHANGE * rng.choice([-1, 1], len(differential_genes))

    lengths = np.rint(rng.lognormal(7.8, 0.6, design.genes))
    read_weights = 2 ** np.vstack((tumours, normals)) * lengths
    expected = read_weights / read_weights.sum(axis=1, keepdims=True) * READS_PER_GENE * design.genes
    expected *= rng.lognormal(0, 0.3, (len(read_weights), 1))
    counts = rng.poisson(expected * rng.gamma(1 / DISPERSION, DISPERSION, expected.shape))

    names = pd.Index([f"GENE{index + 1:05}" for index in range(design.genes)], name="gene")
    clinical = pd.concat(
        [
            cohort.clinical.assign(
                patient=cohort.clinical["sample"], sample_type="primary", CTNNB1_mut=is_mutated.astype(int)
            ),
            donors[["cohort", "centre"]].assign(
                sample=donors["sample"] + "N", patient=donors["sample"], sample_type="normal"
            ),
        ]
    ).convert_dtypes()
    return {
        "counts": pd.DataFrame(counts.T, names, clinical["sample"]).reset_index(),
        "genes": pd.DataFrame(
            {"gene": names, "length": lengths.astype(int), "planted": np.isin(range(len(names)), true_genes)}
        ),
        "clinical": clinical,
    }
