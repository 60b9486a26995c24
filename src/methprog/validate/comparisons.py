"""Paired comparisons of scores, and survival across each score's strata."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from methprog.errors import NotEstimableError
from methprog.results import Row
from methprog.validate import groups
from methprog.validate.comparators import CLINICAL_MODEL, build_combined_score
from methprog.validate.discrimination import assess_metric, compare_scores, compute_c_index, list_ranking_metrics
from methprog.validate.estimates import Inference, try_estimate
from methprog.validate.population import Population
from methprog.validate.scores import Score
from methprog.validate.study import Study


def iter_comparison_rows(study: Study, population: Population, comparator: Score) -> Iterator[Row]:
    """Yield the signature's C-index and AUCs minus those of `comparator`, in the patients who have both scores."""
    signature_population, comparator_population = _select_paired_patients(population, study.signature, comparator)
    for name, years, metric in list_ranking_metrics(study.config.horizons.comparison):
        yield (
            population.labels
            | {"comparator": comparator.name, "metric": name, "horizon_years": years}
            | signature_population.sample_size
            | {
                "signature_value": try_estimate(assess_metric, metric, signature_population)["estimate"],
                "comparator_value": try_estimate(assess_metric, metric, comparator_population)["estimate"],
            }
            | try_estimate(compare_scores, metric, signature_population, comparator_population)
        )


def iter_c_index_gain_rows(study: Study, comparators: list[Score]) -> Iterator[Row]:
    """Yield, in validation, the C-index of covariates and score minus that of covariates; both frozen in discovery."""
    clinical_score = next((score for score in comparators if score.name == CLINICAL_MODEL), None)
    if study.external and clinical_score:
        population = study.external[0]
        gain = try_estimate(_compute_c_index_gain, study, population, clinical_score)
        yield population.labels | {"metric": "c_index_gain"} | gain


def split_strata(population: Population, score: Score) -> tuple[Population, dict[str, np.ndarray]]:
    """Return the patients of `population` who have `score`, and a boolean mask over them for each of its strata."""
    scored = population.replace_score(score)
    stratum_indices = score.assign_strata(scored.patients)
    return scored, {name: stratum_indices == index for index, name in enumerate(score.strata)}


def iter_strata_rows(population: Population, score: Score) -> Iterator[Row]:
    """Yield the log-rank test over all strata of `score`, then the hazard ratio of each against the one below."""
    scored, masks = split_strata(population, score)
    labels = scored.labels | {"score": score.name}
    log_rank = try_estimate(groups.compare_survival, scored, score.assign_strata(scored.patients))
    yield labels | {"contrast": "all strata"} | scored.sample_size | log_rank
    for lower, upper in pairwise(masks):
        in_pair = masks[lower] | masks[upper]
        pair = scored.select_patients(in_pair)
        hazard_ratio = try_estimate(_compare_adjacent_strata, pair, masks[upper][in_pair])
        yield labels | {"contrast": f"{upper} vs {lower}"} | pair.sample_size | hazard_ratio


def iter_strata_curves(population: Population, score: Score) -> Iterator[Row]:
    """Yield the steps of the survival curve in each stratum of `score`."""
    return groups.iter_survival_curves(*split_strata(population, score), score=score.name)


def _select_paired_patients(population: Population, first: Score, second: Score) -> tuple[Population, Population]:
    """Return the patients who have both scores, once with `first` and once with `second`."""
    paired = population.replace_score(first, keep_unfitted=True).replace_score(second, keep_unfitted=True)
    return paired.replace_score(first, keep_unfitted=True), paired


def _compute_c_index_gain(study: Study, population: Population, clinical_score: Score) -> Inference:
    combined_score = build_combined_score(study)
    return compare_scores(compute_c_index, *_select_paired_patients(population, combined_score, clinical_score))


def _compare_adjacent_strata(population: Population, is_upper: np.ndarray) -> Inference:
    if is_upper.all() or not is_upper.any():
        raise NotEstimableError("a stratum is empty")
    return groups.estimate_hazard_ratio(population, is_upper)
