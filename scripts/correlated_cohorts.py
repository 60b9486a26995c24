"""Simulated cohorts whose features are correlated within classes, with references that name those classes.

Each function writes into the current directory, and returns the config and each patient's first latent factor.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import planted
from scipy.special import expit

from methprog.explain.annotation import build_spans
from methprog.io.files import write_table
from methprog.methylation.levels import expand_spans
from methprog.methylation.regions import locate_spans
from methprog.simulate.genome import draw_autocorrelated_noise, draw_genome

PATIENT_COUNT, CLASS_COUNT, LOADING = 100, 4, 0.7
REGION_COUNT, CLASS_REGIONS, REGION_CPGS = 400, 30, 8
MODULE_COUNT, MODULE_GENES = 40, 15
SAMPLES = [f"S{index:03}" for index in range(PATIENT_COUNT)]
TRUE_SET = "class 0"  # the track, gene set and motif of the first factor
CONFIG = {"matrices": ["matrix.tsv"], "clinical": "clinical.tsv", "outcome": {"unit": "months"}}


def write_outcomes(log_hazard: np.ndarray, rng: np.random.Generator) -> None:
    """Write clinical.tsv, with exponential survival at each patient's `log_hazard` and about 65% events."""
    death = 2 + rng.exponential(40, PATIENT_COUNT) / np.exp(log_hazard)
    censoring = rng.uniform(12, 100, PATIENT_COUNT)
    table = {"sample": SAMPLES, "time": np.minimum(death, censoring), "event": (death <= censoring).astype(int)}
    write_table(Path("clinical.tsv"), pd.DataFrame(table))


def write_gene_sets(sets: dict[str, list[str]]) -> dict[str, str]:
    """Write `sets` as a GMT file, and return the config's `references.gene_sets`."""
    Path("sets.gmt").write_text("".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()))
    return {"sets": "sets.gmt"}


def write_methylation_cohort(rng: np.random.Generator) -> tuple[dict, np.ndarray]:
    """The regions of each class share a latent factor, a track and a gene set. Those of the first share a motif."""
    index = draw_genome(2 * REGION_CPGS * REGION_COUNT, 5, rng).index
    first_sites = rng.permutation(np.arange(0, index.between("chrX").start, 2 * REGION_CPGS))
    regions = locate_spans(index, first_sites, REGION_CPGS)
    regions = regions.assign(gene_name=[f"GENE{row}" for row in regions.index], strand="+")
    classes = {
        f"class {set_index}": regions[set_index * CLASS_REGIONS :][:CLASS_REGIONS] for set_index in range(CLASS_COUNT)
    }
    factors = rng.standard_normal((CLASS_COUNT, PATIENT_COUNT))
    logits = np.column_stack([draw_autocorrelated_noise(len(index), 0.85, rng) for _ in SAMPLES])
    for factor, members in zip(factors, classes.values(), strict=True):
        sites = expand_spans(first_sites[members.index], np.full(CLASS_REGIONS, REGION_CPGS))
        logits[sites] = np.sqrt(1 - LOADING**2) * logits[sites] + LOADING * factor
    probes = locate_spans(index, np.arange(len(index)))
    matrix = pd.DataFrame(expit(logits).round(3), columns=SAMPLES)
    write_table(Path("matrix.tsv"), pd.concat([probes["chrom"], (probes["start"] + 1).rename("pos"), matrix], axis=1))

    tracks = classes | {
        f"unrelated {set_index}": regions.sample(CLASS_REGIONS, random_state=rng) for set_index in range(8)
    }
    for name, track in tracks.items():
        track[["chrom", "start", "end"]].to_csv(f"{name}.bed", sep="\t", header=False, index=False)
    write_table(Path("genes.tsv"), regions.assign(start=regions["start"] + 1))
    sets = classes | {f"unrelated {set_index}": regions.sample(20, random_state=rng) for set_index in range(200)}
    motif_spans = build_spans(classes[TRUE_SET], index)
    planted.write_genome(Path("genome.fa"), index, motif_spans[:0], motif_spans, rng)
    motifs = {f"unrelated{set_index}": rng.choice(list("ACGT"), 7) for set_index in range(19)} | {
        "class0": planted.MOTIF
    }
    Path("motifs.jaspar").write_text("".join(_format_motif(name, bases) for name, bases in motifs.items()))
    references = {
        "genes": "genes.tsv",
        "tracks": {name: f"{name}.bed" for name in tracks},
        "gene_sets": write_gene_sets({name: list(members["gene_name"]) for name, members in sets.items()}),
        "genome": "genome.fa",
        "motifs": "motifs.jaspar",
    }
    biology = {"promoter": {"upstream": 1, "downstream": 0}, "loci": 1}
    return CONFIG | {"assay": "array", "references": references, "biology": biology}, factors[0]


def _format_motif(name: str, bases: object) -> str:
    rows = (" ".join("50" if letter == base else "0" for letter in bases) for base in "ACGT")
    return "\n".join([f">{name} {name}", *rows, ""])


def write_expression_cohort(rng: np.random.Generator) -> tuple[dict, np.ndarray]:
    """The genes of each module share a latent factor and a gene set. The first ten modules mark cell types."""
    factors = rng.standard_normal((MODULE_COUNT, PATIENT_COUNT))
    noise = rng.standard_normal((MODULE_COUNT * MODULE_GENES, PATIENT_COUNT))
    values = 8 + LOADING * factors.repeat(MODULE_GENES, axis=0) + np.sqrt(1 - LOADING**2) * noise
    genes = pd.Index([f"GENE{row}" for row in range(len(values))], name="gene")
    write_table(Path("matrix.tsv"), pd.DataFrame(values.round(3), genes, SAMPLES).reset_index())
    modules = pd.Series([f"class {row // MODULE_GENES}" for row in range(len(genes))])
    markers = pd.DataFrame({"HUGO symbols": genes, "Cell population": modules})
    write_table(Path("markers.txt"), markers.head(10 * MODULE_GENES))
    sets = write_gene_sets({name: list(genes[rows]) for name, rows in modules.groupby(modules).indices.items()})
    settings = {
        "assay": "expression",
        "expression": {"scale": "log"},
        "references": {"gene_sets": sets, "mcp_counter": "markers.txt"},
        "biology": {"genes": ["GENE0"], "gene_sets": {"permutations": 200}},
    }
    return CONFIG | settings, factors[0]
