"""Helpers that simulate and read expression matrices."""

import numpy as np
import pandas as pd
from support import load_reference_values

from methprog.expression.profiles import read_profile

R_VALUES = load_reference_values("expression")
ANNOTATION = "transcript_id\tgene_id\tgene_name\nENST1.1\tENSG1.4\tALB\nENST2.1\tENSG1.4\tALB\nENST3.2\tENSG2.1\tMYC\n"
CLEAN_MATRIX = "gene\tA\t007\nTP53\t1.5\t2.25\nMYC\t3\tNA\n"


def simulate_logs(sample_count=12, gene_count=300):
    rng = np.random.default_rng(1)
    logs = rng.normal(7, 3, (gene_count, 1)) + rng.normal(0, 0.7, (gene_count, sample_count))
    return pd.DataFrame(logs, [f"G{n}" for n in range(gene_count)], [f"S{n}" for n in range(sample_count)])


def read_labelled_table(tmp_path, table):
    return read_table(tmp_path, table, index_label="gene")


def draw_log_values(seed=1, sample_count=30, gene_count=300):
    rng = np.random.default_rng(seed)
    logs = rng.normal(5, 3, (gene_count, 1)) + rng.normal(0, 0.6, (gene_count, sample_count))
    return pd.DataFrame(logs, [f"G{n}" for n in range(gene_count)], [f"S{n}" for n in range(sample_count)])


def simulate_linear(seed=1, sample_count=12, gene_count=400):
    rng = np.random.default_rng(seed)
    values = 2 ** (rng.normal(5, 4, (gene_count, 1)) + rng.normal(0, 0.8, (gene_count, sample_count)))
    return pd.DataFrame(values, [f"G{n}" for n in range(gene_count)], [f"S{n}" for n in range(sample_count)])


def read_table(tmp_path, table, *arguments, index_label=None, **options):
    table.to_csv(tmp_path / "matrix.tsv", sep="\t", index_label=index_label)
    return read_profile(tmp_path / "matrix.tsv", *arguments, **options)
