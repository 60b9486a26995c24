"""The genomic regions of a methylation model."""

from collections import defaultdict

import pandas as pd

from methprog.signature.model import Model


def tabulate_model_regions(model: Model | None) -> pd.DataFrame:
    """Return the name, chrom, start, end and weight of each region of `model`, largest absolute weight first.

    A region in pairs has the sum of their coefficients, negated where it is the second member.
    """
    weights: dict[tuple[str, str, int, int], float] = defaultdict(float)
    if model is not None:
        for feature, weight in zip(model.features, model.scorer.weights, strict=True):
            for region, sign in zip(feature.parts or [feature], (1, -1), strict=False):
                weights[region.name, region.chrom, region.start, region.end] += sign * weight
    rows = [(*key, weight) for key, weight in weights.items()]
    table = pd.DataFrame(rows, columns=["name", "chrom", "start", "end", "weight"])
    table = table.astype({"name": str, "weight": float})
    return table.sort_values("weight", key=abs, ascending=False, kind="stable", ignore_index=True)
