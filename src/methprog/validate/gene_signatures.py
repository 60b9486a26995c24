"""Other gene signatures in the same patients: published coefficients, gene lists to refit, and random genes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.cohort.outcomes import get_outcome
from methprog.config.clinical_types import GeneList
from methprog.errors import NotEstimableError, format_items
from methprog.expression.genes import read_gene_list
from methprog.expression.profiles import Profiles
from methprog.expression.scales import standardise_within_cohorts
from methprog.features.pairs import compute_pair_values
from methprog.results import Row
from methprog.seeding import create_rng
from methprog.signature.model import Model
from methprog.signature.published import compute_frozen_score, open_model
from methprog.survival.outcome import Outcome
from methprog.survival.ridge import fit_ridge, standardise_features
from methprog.validate.discrimination import estimate_c_index
from methprog.validate.population import Population
from methprog.validate.study import Study

RANDOM_SIGNATURE_PENALTY = 1.0
CANDIDATES_PER_PAIR = 30
MAX_PAIR_IMBALANCE = 0.3  # the distance from 0.5 of the proportion of patients in whom a pair is 1


def compute_published_score(study: Study, model_name: str) -> pd.Series:
    """Return each patient's score under `model_name`, a published model or the path of a file of coefficients."""
    profiles = _get_profiles(study)
    cohorts = study.patients["cohort"]
    model = open_model(model_name)
    scores = compute_frozen_score(model, profiles.select_samples(cohorts.index), cohorts).reindex(cohorts.index)
    if study.config.scaling == "cohort" and not model.has_pairs:
        # A platform adds an offset to the score, which would dominate any statistic of pooled cohorts.
        return scores - scores.groupby(cohorts).transform("mean")
    return scores


def read_gene_list_values(study: Study, gene_list: GeneList) -> pd.DataFrame:
    """Return the (patients, genes) log2 expression of `gene_list`, all of which discovery must have."""
    values = _get_gene_values(study, _get_profiles(study), pd.Index(read_gene_list(gene_list, Path())))
    missing_genes = values.columns[values.loc[study.discovery.index].isna().all()]
    if len(missing_genes):
        raise NotEstimableError(f"discovery lacks {format_items(missing_genes)}")
    return values


def iter_random_signature_rows(study: Study, population: Population, model: Model) -> Iterator[Row]:
    """Yield the C-index in `population` of random signatures the size of `model`, fitted by ridge Cox in discovery.

    Their genes are drawn from those that both discovery and `population` have, whatever the gene list.
    """
    candidates = _get_candidate_values(study, population)
    if 2 * len(model.inputs) > candidates.shape[1]:
        return
    rng = create_rng(study.config.seed, "random signatures")
    feature_count = len(model.features)
    is_discovery = study.patients["discovery"].to_numpy()
    outcome = get_outcome(study.patients)
    population_rows = study.patients.index.get_indexer(population.patients.index)
    folds = population.iter_folds() if population.has_folds else [population]
    test_sets = [study.patients.index.get_indexer(fold.patients.index) for fold in folds]
    for draw_index in range(study.config.resampling.random_signatures):
        if model.has_pairs:
            values = _draw_pairs(candidates, feature_count, is_discovery, rng)
        else:
            values = candidates[:, rng.choice(candidates.shape[1], feature_count, replace=False)]
        scores = _score_test_sets(values, outcome, is_discovery, test_sets)
        scored = replace(population, patients=population.patients.assign(score=scores[population_rows]))
        yield population.labels | {"draw": draw_index + 1, "c_index": estimate_c_index(scored)["estimate"]}


def _get_profiles(study: Study) -> Profiles:
    if study.profiles is None:
        raise NotEstimableError("it needs gene expression")
    return study.profiles


def _get_gene_values(study: Study, profiles: Profiles, genes: pd.Index) -> pd.DataFrame:
    """Return (patients, genes) log2 expression, normalised and scaled as for the signature."""
    reference = profiles.select_samples(study.discovery.index).compute_count_reference()
    values = profiles.to_log2(genes, reference).loc[study.patients.index]
    if study.config.scaling == "cohort":
        return standardise_within_cohorts(values, study.patients["cohort"])
    return values


def _get_candidate_values(study: Study, population: Population) -> np.ndarray:
    """Return (patients, genes) values of genes that vary in discovery, and are measured in it and `population`."""
    profiles = _get_profiles(study)
    values = _get_gene_values(study, profiles, profiles.select_samples(study.discovery.index).genes)
    is_candidate = values.loc[study.discovery.index].std() > 0
    for sample_ids in (study.discovery.index, population.patients.index):
        is_candidate &= values.loc[sample_ids].notna().mean() >= study.config.expression.min_present
    return values.loc[:, is_candidate].to_numpy()


def _draw_pairs(
    candidates: np.ndarray, pair_count: int, is_training: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Prefer balanced pairs. Most pairs are constant across patients, and would make the baseline too weak."""
    first, second = rng.integers(candidates.shape[1], size=(2, CANDIDATES_PER_PAIR * pair_count))
    values = compute_pair_values(candidates[:, first], candidates[:, second])
    is_balanced = np.abs(np.nanmean(values[is_training], axis=0) - 0.5) <= MAX_PAIR_IMBALANCE
    return values[:, np.argsort(~is_balanced, kind="stable")[:pair_count]]


def _score_test_sets(
    values: np.ndarray, outcome: Outcome, is_discovery: np.ndarray, test_sets: list[np.ndarray]
) -> np.ndarray:
    """Score the rows of each test set by a ridge Cox model of the discovery rows outside it."""
    scores = np.zeros(len(values))
    for test_rows in test_sets:
        training_rows = np.setdiff1d(np.flatnonzero(is_discovery), test_rows)
        standardised, inverse_sd = standardise_features(values[training_rows])
        if inverse_sd.any():
            centred = np.nan_to_num(values[test_rows] - np.nanmean(values[training_rows], axis=0))
            coefficients = inverse_sd * fit_ridge(standardised, outcome[training_rows], RANDOM_SIGNATURE_PENALTY)
            scores[test_rows] = centred @ coefficients
    return scores
