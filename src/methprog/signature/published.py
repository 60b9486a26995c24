"""Frozen models by name or path: a model.json, a published signature, or any table of coefficients."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from methprog.errors import InputError, NotEstimableError, raise_problems, suggest_choice
from methprog.expression.genes import SYMBOL_COLUMNS, normalise_gene_name
from methprog.features.spec import Feature
from methprog.files import BUNDLED
from methprog.io.sheets import read_sheet
from methprog.io.yaml_files import read_yaml
from methprog.signature.model import Model, Scorer

if TYPE_CHECKING:
    from methprog.expression.profiles import Profiles

GENE_COLUMNS = ("gene", "feature", "pair", "gene_pair", *SYMBOL_COLUMNS)
WEIGHT_COLUMNS = ("weight", "coef", "coefficient", "coefficients", "beta")
TABLE_SUFFIXES = frozenset({".tsv", ".csv", ".txt", ".xlsx"})


def load_published_signatures() -> dict[str, dict]:
    """Return the source, weights and any cutoff of each bundled signature, by name."""
    return read_yaml(BUNDLED / "resources" / "signatures.yaml")


def open_model(name: str | Path, project_directory: Path = Path()) -> Model:
    """Return the published signature `name`, or the model in the file `name` under `project_directory`."""
    signatures = load_published_signatures()
    if signature := signatures.get(str(name)):
        return _build_gene_model(signature["weights"], signature["source"], signature.get("cutoff", np.nan))
    path = project_directory / name
    if not path.exists() and not path.suffix:
        raise InputError(f"{name} is neither a file nor a published model. {suggest_choice(str(name), signatures)}")
    if TABLE_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes):
        return Model.load(path)
    return _build_gene_model(_read_weights(path), path.name, np.nan)


def compute_frozen_score(model: Model, profiles: "Profiles", cohorts: pd.Series) -> pd.Series:
    """Return the score of a gene `model` by sample id, with no QC. Raise NotEstimableError if no sample has one."""
    from methprog.features.expression import measure_genes, measure_unscaled_genes

    values = measure_genes(model, profiles, cohorts)
    scores = model.scorer.score_samples(values.to_numpy())["score"].set_axis(values.index)
    if scores.isna().all():
        is_missing = measure_unscaled_genes(model, profiles).isna().all()
        raise NotEstimableError(f"the matrices lack {is_missing.sum()} of its {len(is_missing)} genes")
    return scores


def _read_weights(path: Path) -> dict[str, float]:
    hint = "A table of weights needs the columns gene and weight. A pair is written A|B."
    sheet = read_sheet(path, ["gene", "weight"], hint=hint, synonyms=(GENE_COLUMNS, WEIGHT_COLUMNS))
    names = sheet.cells["gene"].map(lambda name: "|".join(map(normalise_gene_name, name.split("|"))))
    weights = sheet.parse_numbers("weight", "remove the row")
    row_masks_by_problem = {
        "is listed twice": names.duplicated(),
        "is not a gene": names.str.fullmatch(r"\(?(INTERCEPT|CONSTANT|TOTAL|SUM)\)?"),
        "has no weight": weights.isna(),
        "is neither a gene nor a pair A|B": ~names.str.fullmatch(r"[^|]+(\|[^|]+)?"),
    }
    raise_problems(
        f"{sheet.format_location(line_number)}: {name!r} {problem}. Correct it, or remove the row."
        for problem, row_mask in row_masks_by_problem.items()
        for line_number, name in names[row_mask].items()
    )
    if not weights.any():
        raise InputError(f"{path}: every weight is zero, so it gives no score.")
    return dict(zip(names, weights, strict=True))


def _build_gene_model(weights: dict[str, float], source: str, cutoff: float) -> Model:
    """Return a model that requires every gene, since it has no training means to impute a missing one with."""
    features = [
        Feature.from_parts([Feature("gene", normalise_gene_name(gene)) for gene in name.split("|")]) for name in weights
    ]
    scorer = Scorer(np.array(list(weights.values())), np.zeros(len(weights)), 0.0, cutoff)
    return Model("expression", {"build": "unknown", "windows": []}, {}, features, scorer, {"source": source})
