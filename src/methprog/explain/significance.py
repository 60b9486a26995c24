"""Tests of hit counts against each unit's null probability, and false discovery rates."""

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

# With all or no units hit, the likelihood has no maximum. This correction brings p close to the exact mid-p.
BOUNDARY_CORRECTION = 1 / 3
MAX_LOG_ODDS = 60


def compute_likelihood_ratio_z(is_hit: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the signed root of the likelihood ratio, for a common odds ratio over each unit's null probability."""
    is_informative = (probabilities > 0) & (probabilities < 1)
    if not is_informative.any():
        return 0.0
    is_hit = is_hit[is_informative]
    probabilities = probabilities[is_informative]
    unique_probabilities, counts = np.unique(probabilities, return_counts=True)
    log_odds = special.logit(unique_probabilities)
    observed = np.clip(is_hit.sum(), BOUNDARY_CORRECTION, len(is_hit) - BOUNDARY_CORRECTION)
    bound = np.abs(log_odds).max() + MAX_LOG_ODDS
    log_odds_ratio = optimize.brentq(lambda shift: counts @ special.expit(log_odds + shift) - observed, -bound, bound)
    if log_odds_ratio * (is_hit.sum() - probabilities.sum()) <= 0:
        return 0.0
    normaliser_change = counts @ (np.logaddexp(0, log_odds + log_odds_ratio) - np.logaddexp(0, log_odds))
    deviance = 2 * (log_odds_ratio * observed - normaliser_change)
    return float(np.sign(log_odds_ratio) * np.sqrt(max(deviance, 0)))


def estimate_design_effect(residuals: np.ndarray, blocks: np.ndarray) -> float:
    """Return the variance inflation (at least 1) from the correlation of `residuals` within `blocks`."""
    block_sums = np.bincount(pd.factorize(blocks)[0], residuals)
    return max(float(block_sums @ block_sums / (residuals @ residuals or 1)), 1.0)


def compare_with_draws(hits: np.ndarray, blocks: np.ndarray) -> dict[str, float]:
    """Return observed, expected, fold and z. `hits` and `blocks` have shape (regions, 1 + draws).

    Column 0 is the region itself, which under the null hypothesis is exchangeable with its draws.
    """
    is_hit = hits[:, 0]
    draw_count = hits.shape[1] - 1
    probabilities = hits.mean(axis=1)
    expected = hits[:, 1:].sum() / draw_count
    # A block's draws are subtracted from its regions: a block that is merely rich in the feature is not a cluster.
    residuals = (hits - probabilities[:, None]) * np.append(1, np.full(draw_count, -1 / draw_count))
    design_effect = estimate_design_effect(residuals.ravel(), blocks.ravel())
    return {
        "observed": int(is_hit.sum()),
        "expected": expected,
        # If no draw is a hit, a pseudocount of half a draw keeps the fold finite.
        "fold": is_hit.sum() / max(expected, 0.5 / draw_count) if is_hit.any() or expected else np.nan,
        "z": compute_likelihood_ratio_z(is_hit, probabilities) / np.sqrt(design_effect),
    }


def add_p_values(rows: pd.DataFrame, *, two_sided: bool) -> pd.DataFrame:
    """Replace the column z of `rows` by p_value and q_value, strongest first. They assume independent blocks."""
    strength = rows["z"].abs() if two_sided else rows["z"]
    tail_count = 2 if two_sided else 1
    rows = rows.assign(p_value=special.ndtr(-strength) * tail_count).drop(columns="z")
    return add_q_values(rows.loc[strength.sort_values(ascending=False, kind="stable").index])


def estimate_permutation_fdr(observed: np.ndarray, null: np.ndarray, permutation_count: int) -> np.ndarray:
    """Return a q-value for each `observed` statistic, from the `null` statistics of all permutations, pooled.

    It is the mean number per permutation that are at least as large, over the observed number.
    """
    order = np.argsort(observed)
    null_count, observed_count = (
        len(values) - np.searchsorted(np.sort(values), observed[order]) for values in (null, observed)
    )
    q_values = np.empty(len(observed))
    q_values[order] = np.minimum.accumulate(np.minimum((1 + null_count) / permutation_count / observed_count, 1))
    return q_values


def add_q_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the Benjamini-Hochberg q_value, over those of `rows` that have a p_value."""
    p_values = rows["p_value"].dropna()
    return rows.assign(q_value=pd.Series(stats.false_discovery_control(p_values), p_values.index, float))
