"""Error rates of the validation statistics, on simulated cohorts with correlated features.

Usage: python scripts/calibration_statistics.py [STUDY...]
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import takewhile

import numpy as np
import pandas as pd

from methprog.cohort.outcomes import get_outcome
from methprog.config.loading import parse_config
from methprog.features.spec import Feature
from methprog.signature.model import Model, Scorer, compute_monthly_survival
from methprog.survival.concordance import concordance
from methprog.survival.cox import fit_cox
from methprog.survival.cutpoint import find_cutpoint
from methprog.survival.outcome import Z_95
from methprog.validate import calibration, contingency, description, groups
from methprog.validate.assembly import build_study
from methprog.validate.discrimination import assess_metric, compare_scores, compute_auc, compute_c_index
from methprog.validate.estimates import try_estimate
from methprog.validate.metrics import iter_signature_metrics
from methprog.validate.population import Population
from methprog.validate.study import Study, get_survival_column

FEATURE_COUNT = 60
FACTOR_COUNT = 6
FOLD_COUNT = 10
HORIZON_YEARS = 3
HORIZONS = {name: [HORIZON_YEARS] for name in ("auc", "survival", "comparison")}
CONFIG = parse_config({"clinical": "clinical.tsv", "outcome": {"unit": "years"}, "horizons": HORIZONS})
HORIZON_AUC = partial(compute_auc, years=HORIZON_YEARS)

Trial = Callable[[np.random.Generator], dict[str, float]]


def simulate_features(rng: np.random.Generator, patient_count: int) -> np.ndarray:
    """Return (patients, features) standard normal values, with correlation 0.5 within each of FACTOR_COUNT blocks."""
    factors = np.repeat(rng.normal(size=(patient_count, FACTOR_COUNT)), FEATURE_COUNT // FACTOR_COUNT, axis=1)
    return (factors + rng.normal(size=factors.shape)) / np.sqrt(2)


def compute_block_score(features: np.ndarray, block_index: int = 0) -> np.ndarray:
    """Return the mean of one block of features, scaled to unit variance."""
    block = np.split(features, FACTOR_COUNT, axis=1)[block_index]
    return block.mean(axis=1) / np.sqrt(0.5 + 0.5 / block.shape[1])


def simulate_patients(rng: np.random.Generator, log_hazard: np.ndarray, event_count: int | None = None) -> pd.DataFrame:
    """Return one external cohort. With `event_count`, follow-up closes at that event."""
    event_time = rng.exponential(4 / np.exp(log_hazard))
    censoring_time = rng.uniform(1, 10, len(log_hazard))
    if event_count:
        closing_time = np.sort(event_time[event_time <= censoring_time])[event_count - 1]
        censoring_time = np.minimum(censoring_time, closing_time + 1e-6)
    names = [f"s{index:05}" for index in range(len(log_hazard))]
    outcome = {"years": np.minimum(event_time, censoring_time), "event": event_time <= censoring_time}
    labels = {"cohort": "a", "centre": "", "discovery": False, "fold": None}
    return pd.DataFrame({"sample": names, "patient": names} | outcome | labels)


def fit_model(features: np.ndarray, patients: pd.DataFrame, threshold: float) -> Model | None:
    """Soft-threshold each feature's score statistic. Like the LASSO, this varies in scale and can select nothing."""
    outcome = get_outcome(patients)
    residuals = outcome.event - outcome.time * outcome.event_count / outcome.time.sum()
    z_scores = residuals @ features / np.linalg.norm(residuals)
    weights = np.sign(z_scores) * np.maximum(np.abs(z_scores) - threshold, 0) / np.sqrt(outcome.event_count)
    if not weights.any():
        return None
    score = features @ weights
    cutpoint = find_cutpoint(score, outcome)
    quartiles = tuple(np.quantile(score, [0.25, 0.5, 0.75]))
    baseline = compute_monthly_survival(score - score.mean(), outcome)
    scorer = Scorer(
        weights, np.zeros_like(weights), 0.25, cutpoint.cutoff, score.mean(), score.std(ddof=1), quartiles, baseline
    )
    genes = [Feature("gene", f"g{index}") for index in range(FEATURE_COUNT)]
    return Model("expression", {}, {}, genes, scorer, {})


def cross_validate(features: np.ndarray, patients: pd.DataFrame, threshold: float) -> tuple[Study, list[dict]]:
    """Return the study and its fits (the full fit first), with folds stratified by event."""
    fold_indices = np.argsort(np.argsort(patients["event"].to_numpy(), kind="stable")) % FOLD_COUNT
    model = fit_model(features, patients, threshold)
    fits = [{"name": "full", "kind": "full", "model": model.to_json() if model else None}]
    samples = patients.assign(discovery=True, score=features @ model.scorer.weights if model else np.nan)
    for fold_index in range(FOLD_COUNT):
        is_held_out = fold_indices == fold_index
        training = patients[~is_held_out]
        if model := fit_model(features[~is_held_out], training, threshold):
            score = features[is_held_out] @ model.scorer.weights - model.scorer.training_mean
            baseline = model.scorer.baseline_survival
        else:
            score = np.zeros(is_held_out.sum())
            baseline = compute_monthly_survival(np.zeros(len(training)), get_outcome(training))
        fit = {"name": f"fold{fold_index}", "kind": "fold", "model": model.to_json() if model else None}
        held_out = {"sample": list(patients["sample"][is_held_out]), "score": score}
        fits.append(fit | {"held_out": held_out, "baseline_survival": baseline})
    return build_study(samples.drop(columns="fold"), fits, None, CONFIG), fits


def collect_metrics(study: Study) -> dict[str, dict]:
    """Return the rows of metrics.tsv for the study's first population, by metric."""
    labels = study.populations[0].labels
    rows = takewhile(lambda row: row.items() >= labels.items(), iter_signature_metrics(study))
    return {row["metric"]: row for row in rows}


def simulate_confounded_pool(rng: np.random.Generator, patient_count: int = 300) -> pd.DataFrame:
    """Two cohorts that differ in hazard, score, age and sex. Within each, all four are independent."""
    features = simulate_features(rng, patient_count)
    is_second = np.arange(patient_count) % 2
    score = compute_block_score(features) + 1.5 * is_second
    return simulate_patients(rng, 1.6 * is_second - 0.8).assign(
        cohort=np.where(is_second, "b", "a"),
        score=score,
        high=score > np.median(score),
        other_score=compute_block_score(features, 1),
        age=rng.normal(60 + 8 * is_second, 10),
        sex=np.where(rng.random(patient_count) < 0.3 + 0.4 * is_second, "m", "f"),
        **{get_survival_column(HORIZON_YEARS): np.exp(-HORIZON_YEARS / 4 * np.exp(0.5 * (score - 0.75)))},
    )


def run_pooled_trial(rng: np.random.Generator) -> dict[str, float]:
    study = Study(simulate_confounded_pool(rng).set_index("sample"), None, CONFIG)
    pool = study.external[0]
    metrics = collect_metrics(study)
    first, *_, last = calibration.iter_calibration_curve(pool, HORIZON_YEARS)
    margin = np.hypot(*((row["upper"] - row["lower"]) / 2 for row in (first, last)))
    comparator = Population(pool.name, pool.kind, pool.patients.assign(score=pool.patients["other_score"]))
    (association,) = description.iter_association_rows(pool, {"age": pool.patients["age"]})
    by_sex = next(contingency.iter_risk_group_rows(pool, {"sex": pool.patients["sex"]}))
    decision = pd.DataFrame(calibration.iter_decision_curve(pool, HORIZON_YEARS)).set_index("threshold").loc[0.5]
    return {
        **{f"{name} above 0.5 (0.025)": metrics[name]["lower"] > 0.5 for name in ("c_index", "uno_c_index", "auc")},
        "mean AUC (0.5)": metrics["auc"]["estimate"],
        "years lost above 0 (0.025)": metrics["mean_survival_lost"]["lower"] > 0,
        "mean survival difference (0)": metrics["survival_low"]["estimate"] - metrics["survival_high"]["estimate"],
        "Brier below null Brier (at most 0.025)": metrics["brier"]["upper"] < metrics["brier_null"]["estimate"],
        "calibration curve rises (0.025)": last["estimate"] - first["estimate"] > margin,
        "mean gain in net benefit (at most 0)": decision["net_benefit"] - max(decision["treat_all"], 0),
        "paired AUC p < 0.05 (0.05)": compare_scores(HORIZON_AUC, pool, comparator).p_value < 0.05,
        "association p < 0.05 (0.05)": association["p_value"] < 0.05,
        "contingency p < 0.05 (0.05)": by_sex["p_value"] < 0.05,
    }


def run_pooled_auc_trial(rng: np.random.Generator) -> dict[str, float]:
    pool = Population("pool", "external", simulate_confounded_pool(rng))
    return {"AUC above 0.5 (0.025)": assess_metric(HORIZON_AUC, pool).lower > 0.5}


@cache
def compute_true_c_index(log_hazard_ratio: float, event_fraction: float) -> float:
    rng = np.random.default_rng(0)
    score = rng.normal(size=20_000)
    patients = simulate_patients(rng, log_hazard_ratio * score, round(event_fraction * len(score)))
    return concordance(score, get_outcome(patients)).value


def run_external_trial(rng: np.random.Generator, event_counts: range, patient_count: int = 200) -> dict[str, float]:
    features = simulate_features(rng, patient_count)
    score = compute_block_score(features)
    event_count = int(rng.choice(event_counts))
    patients = simulate_patients(rng, np.zeros(patient_count), event_count)
    null = Population("a", "external", patients.assign(score=score))
    comparator = Population("a", "external", patients.assign(score=compute_block_score(features, 1)))
    binary = Population("a", "external", patients.assign(score=1.0 * (score > 1)))
    signal = Population("a", "external", simulate_patients(rng, 0.8 * score, event_count).assign(score=score))
    result = assess_metric(compute_c_index, signal)
    auc_at_last_event = partial(compute_auc, years=patients["years"][patients["event"]].max())
    true_c_index = compute_true_c_index(0.8, np.mean(event_counts) / patient_count)
    return {
        "C above 0.5 (0.025)": assess_metric(compute_c_index, null).lower > 0.5,
        "AUC above 0.5 (0.025)": assess_metric(auc_at_last_event, null).lower > 0.5,
        "binary score's C above 0.5 (0.025)": assess_metric(compute_c_index, binary).lower > 0.5,
        "paired C p < 0.05 (0.05)": compare_scores(compute_c_index, null, comparator).p_value < 0.05,
        "with signal: power": result.lower > 0.5,
        "with signal: coverage (0.95)": result.lower <= true_c_index <= result.upper,
    }


def run_null_fold_trial(rng: np.random.Generator, event_counts: range, threshold: float) -> dict[str, float]:
    patients = simulate_patients(rng, np.zeros(150), int(rng.choice(event_counts)))
    study, fits = cross_validate(simulate_features(rng, len(patients)), patients, threshold)
    population = study.cross_validated[0]
    metrics = collect_metrics(study)
    unfitted_folds = [fit["name"] for fit in fits if not fit["model"]]
    low_risk = population.patients[groups.get_risk_group_masks(population)["low"]]
    horizon = patients["years"][patients["event"]].max()
    return {
        "C above 0.5 (0.025)": metrics["c_index"]["lower"] > 0.5,
        "AUC above 0.5 (0.025)": try_estimate(assess_metric, partial(compute_auc, years=horizon), population)["lower"]
        > 0.5,
        "hazard ratio per SD above 1 (0.025)": metrics["hazard_ratio_per_sd"]["lower"] > 1,
        "hazard ratio of groups above 1 (0.025)": metrics["hazard_ratio"]["lower"] > 1,
        "fraction of low risk with no model (0)": low_risk["fold"].isin(unfitted_folds).mean(),
    }


def run_recipe_choice_trial(rng: np.random.Generator) -> dict[str, float]:
    """Three recipes with independent features are compared on noise. The best is reported."""
    patients = simulate_patients(rng, np.zeros(100))
    candidates = [cross_validate(simulate_features(rng, len(patients)), patients, threshold=0.5) for _ in range(3)]
    study, fits = max(
        candidates, key=lambda candidate: assess_metric(compute_c_index, candidate[0].cross_validated[0]).estimate
    )
    fits[0]["comparison"] = [{}] * len(candidates)
    study = build_study(study.patients.reset_index().drop(columns="fold"), fits, None, CONFIG)
    return {"C above 0.5 (0.025)": assess_metric(compute_c_index, study.cross_validated[0]).lower > 0.5}


def run_scale_trial(rng: np.random.Generator) -> dict[str, float]:
    """The truth is the final model's hazard ratio per SD in new patients. A trial with no model is skipped."""
    features = simulate_features(rng, 2200)
    patients = simulate_patients(rng, 0.35 * compute_block_score(features))
    study, fits = cross_validate(features[:200], patients[:200], threshold=3.0)
    if not fits[0]["model"]:
        return {}
    row = collect_metrics(study)["hazard_ratio_per_sd"]
    if np.isnan(row["estimate"]):
        return {}
    score = features[200:] @ Model.from_json(fits[0]["model"]).scorer.weights
    true_hazard_ratio = np.exp(fit_cox(score / score.std(), get_outcome(patients[200:])).coefficients[0])
    return {
        "coverage (0.95)": row["lower"] <= true_hazard_ratio <= row["upper"],
        "off by a factor of 2 (0)": abs(np.log(row["estimate"] / true_hazard_ratio)) > np.log(2),
    }


def run_training_sample_trial(rng: np.random.Generator) -> dict[str, float]:
    """A model fitted to noise is applied, frozen, to its 100 training patients and 50 new ones."""
    features = simulate_features(rng, 150)
    patients = simulate_patients(rng, np.zeros(150))
    if not (model := fit_model(features[:100], patients[:100], threshold=1.0)):
        return {}
    samples = patients.assign(score=features @ model.scorer.weights, is_training_sample=patients.index < 100)
    fits = [{"name": "full", "kind": "full", "model": model.to_json()}]
    frozen = build_study(samples, fits, None, CONFIG)
    apparent = collect_metrics(build_study(samples[:100].assign(discovery=True), fits, None, CONFIG))
    return {
        "external C above 0.5 (0.025)": assess_metric(compute_c_index, frozen.external[0]).lower > 0.5,
        "apparent log-rank p < 0.05 (0)": apparent["log_rank"]["p_value"] < 0.05,
    }


# name -> the trial and its number of simulated cohorts
STUDIES: dict[str, tuple[Trial, int]] = {
    "pooled": (run_pooled_trial, 200),
    "pooled-auc": (run_pooled_auc_trial, 2000),
    "external-10-15-events": (partial(run_external_trial, event_counts=range(10, 16)), 2000),
    "external-30-events": (partial(run_external_trial, event_counts=range(30, 31)), 1000),
    "external-60-events": (partial(run_external_trial, event_counts=range(60, 61)), 1000),
    "folds-10-15-events": (partial(run_null_fold_trial, event_counts=range(10, 16), threshold=1.0), 200),
    "folds-without-model": (partial(run_null_fold_trial, event_counts=range(60, 61), threshold=2.2), 200),
    "best-of-three-recipes": (run_recipe_choice_trial, 100),
    "fold-scales": (run_scale_trial, 200),
    "training-samples": (run_training_sample_trial, 200),
}


def run_trials(trial: Trial, cohort_count: int) -> Iterator[dict[str, float]]:
    for seed in range(cohort_count):
        if sys.stderr.isatty():
            print(f"\r{seed + 1} of {cohort_count} cohorts", end="\r", file=sys.stderr)
        if result := trial(np.random.default_rng(seed)):
            yield result


def main(names: list[str]) -> None:
    print("Means over simulated cohorts, with 95% Monte Carlo margins. Nominal values are in parentheses.")
    for name in names or STUDIES:
        trials = pd.DataFrame(run_trials(*STUDIES[name]), dtype=float)
        summary = pd.DataFrame({"mean": trials.mean(), "margin": Z_95 * trials.sem()}).round(3)
        print(f"\n{name}: {len(trials)} cohorts\n{summary}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
