"""Summarise real WGBS counts into resources/wgbs_profile.yaml, which the simulator draws from.

Usage: python scripts/calibrate_simulator.py DATA/methylation/imr90_wgbs_chr22_hg18.tsv.gz
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import ndtri

PROFILE = Path(__file__).parents[1] / "resources" / "wgbs_profile.yaml"
HEADER = """# Quantiles and correlations of real WGBS counts: IMR90, chromosome 22, two replicates
# (Lister et al. 2009, from Bioconductor's bsseq). Written by scripts/calibrate_simulator.py.
"""
PROBABILITIES = np.array([0, 0.01, 0.025, *np.arange(0.05, 0.96, 0.05), 0.975, 0.99, 0.999]).round(3)


def compute_normal_scores(values: pd.Series) -> pd.Series:
    return ndtri(values.rank() / (values.count() + 1))


def summarise_distribution(values: pd.Series) -> dict:
    scores = compute_normal_scores(values)
    return {
        "quantiles": values.quantile(PROBABILITIES).round(3).tolist(),
        "neighbour_correlation": [round(float(scores.autocorr(lag)), 3) for lag in (1, 10)],
    }


def main(path: str) -> None:
    counts = pd.read_csv(path, sep="\t")
    spacing = counts["pos"].diff()
    depth = counts["r1.cov"] + counts["r2.cov"]
    level = ((counts["r1.meth"] + counts["r2.meth"]) / depth).where(depth >= 15)
    profile = {
        "probabilities": PROBABILITIES.tolist(),
        "spacing": summarise_distribution(spacing),
        "relative_depth": summarise_distribution(depth / depth.mean()),
        "level": summarise_distribution(level),
        "level_spacing_correlation": round(float(compute_normal_scores(level).corr(compute_normal_scores(spacing))), 3),
        "mean_depth": round(float(depth.mean() / 2), 2),
    }
    PROFILE.write_text(HEADER + yaml.safe_dump(profile, default_flow_style=None, sort_keys=False, width=100))


if __name__ == "__main__":
    main(sys.argv[1])
