"""Recognition of a matrix's scale, and comparison of scales between cohorts."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.errors import InputError, format_items

SCALE_DESCRIPTIONS = {
    "counts": "read counts",
    "log-counts": "log2(count + 1)",
    "linear": "linear values, such as FPKM, TPM or intensities",
    "log": "log values",
    "centred": "values centred for each gene, such as z-scores or log ratios",
}
MAX_LOG = 30  # no assay spans more doublings
MAX_OUTLYING_LOG = 50  # but for a few genes of log2(FPKM-UQ + 1)
MAX_LOG_VARIATION = 0.25  # SD over mean, of the best expressed genes
MAX_HIGH_GENES = 10
MIN_GENOME_GENES = 100  # linear values of so many genes exceed MAX_LOG
MAX_BACKGROUND_FRACTION = 0.4  # of linear values that background subtraction or batch correction can make negative
MIN_LATTICE_VALUES = 10
MIN_INSPECTED_VALUES = 20
MAX_INSPECTED_VALUES = 10**6
MIN_DEVIANCE_GAP = 10
MISSING_CODES = (-1, -9, -99, -999, -9999)
MAX_TPM_SUM = 2e6
MIN_COHORT_SIZE = 10  # samples that a gene's mean and SD need
MIN_GENES = 5  # a gene that is expressed in few tumours has an unstable SD
MAX_SHIFT = 0.5
MAX_SPREAD_RATIO = 2.0


def recognise_scale(values: np.ndarray, path: Path, resolve_panel: Callable[[], str | None] = lambda: None) -> str:
    """Return the key of SCALE_DESCRIPTIONS for `values` (samples by genes), or raise InputError if they do not show it.

    `resolve_panel` is asked, for a few genes of small values, whether they are "log" or "linear".
    """
    non_missing = values[~np.isnan(values)]
    if not non_missing.size:
        raise InputError(f"{path}: there are no values in this matrix.")
    negative_fraction = (non_missing < 0).mean()
    maximum = non_missing.max()
    is_large = (non_missing > MAX_LOG).mean() > 0.01
    if negative_fraction > 0.05:
        is_centred = _is_centred(values, non_missing)
        if not is_large or (is_centred and negative_fraction > MAX_BACKGROUND_FRACTION):
            return "centred" if is_centred else "log"
        if negative_fraction > (0.25 if is_centred else MAX_BACKGROUND_FRACTION):
            raise _build_scale_error(path, f"{negative_fraction:.0%} of its values are negative", "linear", "centred")
        return "linear"
    is_integer = (non_missing == np.rint(non_missing)).mean() > 0.99
    if is_per_million(values) and (len(values) > 1 or not is_integer):
        return "linear"
    if is_integer and maximum <= MAX_LOG:
        raise _build_scale_error(path, f"it holds whole numbers up to {maximum:g}", "counts", "linear", "log")
    if maximum <= MAX_OUTLYING_LOG and not is_integer:
        return _recognise_small_values(values, non_missing, path, resolve_panel)
    if negative_fraction:
        return "linear"
    zero_fraction = (non_missing == 0).mean()
    if is_integer or _are_estimated_counts(non_missing):
        if not zero_fraction:
            reason = "whole numbers with no zeros may be read counts or rounded intensities"
            raise _build_scale_error(path, reason, "counts", "linear")
        return "counts"
    if zero_fraction > 0.01 and (total := np.median(np.nansum(values, axis=1))) > MAX_TPM_SUM:
        reason = (
            f"fractions that sum to {total:.2g} in a sample may be estimated counts, or values that are already "
            "normalised for library size (linear), such as FPKM-UQ or TCGA's normalised RSEM"
        )
        raise _build_scale_error(path, reason, "counts", "linear")
    return "linear"


def is_per_million(values: np.ndarray) -> bool:
    """Whether each sample of `values` (samples by genes, linear) that has values sums to a million, as TPM does."""
    totals = np.nansum(values, axis=1)
    return bool(totals.any() and np.allclose(totals[totals > 0], 1e6, rtol=0.002))


def match_training_scale(values: pd.DataFrame, training_moments: pd.DataFrame) -> str | None:
    """Return "log" or "linear" if that reading of `values` (samples by genes) alone fits `training_moments`."""
    training = training_moments[training_moments["sd"] > 0]
    values = values.loc[:, values.columns.isin(training.index)]
    training = training.loc[values.columns]
    readings = {"log": values.to_numpy(), "linear": np.log2(values.clip(lower=0).to_numpy() + 1)}
    deviances = {
        scale: np.nansum(((logs - training["mean"].to_numpy()) / training["sd"].to_numpy()) ** 2)
        for scale, logs in readings.items()
    }
    better, worse = sorted(deviances, key=deviances.__getitem__)
    return better if deviances[worse] > 2 * deviances[better] + MIN_DEVIANCE_GAP else None


def _build_scale_error(path: Path, reason: str, *scales: str) -> InputError:
    return InputError(
        f"{path}: its scale is unclear: {reason}. State it as {' or '.join(scales)}: "
        f"expression: {{scale: {scales[0]}}} in a config, or --scale {scales[0]} to predict."
    )


def _recognise_small_values(
    values: np.ndarray, non_missing: np.ndarray, path: Path, resolve_panel: Callable[[], str | None]
) -> str:
    """Return a log scale, unless so few genes were measured that linear values could all be this small."""
    if _are_log_counts(non_missing):
        if (non_missing == 0).any():
            return "log-counts"
        reason = "it holds log2 of whole numbers with no zeros, which may be read counts or rounded intensities"
        raise _build_scale_error(path, reason, "log-counts", "log")
    # A well-expressed gene varies by a small fraction of its mean in logs, and by a large one in linear values.
    table = pd.DataFrame(values)
    means = table.mean()
    is_panel = values.shape[1] < MIN_GENOME_GENES
    is_high = means.rank(ascending=False, method="first") <= min(-(-len(means) // 4), MAX_HIGH_GENES)
    variation = (table.loc[:, is_high].std() / means[is_high]).median() if len(values) > 2 else np.nan
    has_low_variation = variation < MAX_LOG_VARIATION
    if non_missing.max() > MAX_LOG:
        if not has_low_variation:
            return "linear"
        if (non_missing > MAX_LOG).mean() <= 0.01:
            return "log"
    elif has_low_variation or non_missing.min() < -1 or not (is_panel or variation > 2 * MAX_LOG_VARIATION):
        return "log"
    if scale := resolve_panel():
        return scale
    reason = f"values up to {non_missing.max():.3g}, in {values.shape[1]} genes, may be logs or linear"
    raise _build_scale_error(path, reason, "log", "linear")


def _are_log_counts(non_missing: np.ndarray) -> bool:
    """Whether the values are log2(count + 1), at any rounding. Xena averages repeats, so a few may not be."""
    positive = non_missing[non_missing > 0]
    positive = positive[:: len(positive) // MAX_INSPECTED_VALUES + 1]
    errors = np.abs(np.log2(np.maximum(np.rint(2**positive), 2)) - positive)
    for decimals in (1, 2, 3, 4, 5):
        tolerance = 0.51 * 10.0**-decimals
        # Only where log2(count + 1) and log2(count + 2) lie so far apart that few other values would match
        is_informative = 2**positive < 1 / (8 * tolerance * np.log(2))
        matches = positive[is_informative & (errors <= tolerance)]
        if (matches % 1 > 0).sum() >= MIN_LATTICE_VALUES and len(matches) > 0.8 * is_informative.sum():
            return True
    return False


def _are_estimated_counts(non_missing: np.ndarray) -> bool:
    """RSEM and Salmon divide only ambiguous reads, so many counts are whole. Large values may merely be rounded."""
    positive = non_missing[non_missing > 0]
    positive = positive[positive > positive.min(initial=np.inf)]  # the minimum may be a floor
    small = positive[positive < 100]
    inspected = small if len(small) >= MIN_INSPECTED_VALUES else positive
    return bool(len(inspected) >= MIN_INSPECTED_VALUES and (inspected == np.rint(inspected)).mean() > 0.3)


def convert_values(values: np.ndarray, scale: str, genes: pd.Series, path: Path) -> tuple[np.ndarray, str]:
    """Return `values` (genes by samples) and their scale, with log counts as counts and background set to zero."""
    negatives = values[values < 0]
    if len(negatives):
        examples = format_items(genes[(values < 0).any(axis=1)], 3)
        minimum = negatives.min()
        is_isolated = negatives.max() == minimum if scale == "linear" else minimum < -MAX_LOG
        if minimum in MISSING_CODES and is_isolated:
            examples = format_items(genes[(values == minimum).any(axis=1)], 3)
            raise InputError(f"{path}: {minimum:g}, as in {examples}, may code a missing value. Write NA.")
        is_background = scale == "linear" and len(negatives) <= MAX_BACKGROUND_FRACTION * values.size
        if scale in ("counts", "log-counts", "linear") and not (is_background and -negatives.min() < np.nanmax(values)):
            raise InputError(
                f"{path}: {examples} is negative, which {SCALE_DESCRIPTIONS[scale]} cannot be. "
                "Correct it, or state another scale."
            )
    if scale == "log-counts":
        if np.nanmax(values) > MAX_OUTLYING_LOG:
            raise InputError(f"{path}: {np.nanmax(values):g} is too large for log2(count + 1). State another scale.")
        return np.rint(2**values - 1), "counts"
    return (np.maximum(values, 0) if scale == "linear" else values), scale


def _is_centred(values: np.ndarray, non_missing: np.ndarray) -> bool:
    """Return whether each gene is centred. Otherwise, variation between genes far exceeds that between samples."""
    if len(values) < MIN_COHORT_SIZE:
        low, middle, high = np.quantile(non_missing, [0.25, 0.5, 0.75])
        return bool(low < 0 and abs(middle) < 1 and high - low < 2.5)
    table = pd.DataFrame(values)
    return bool(table.median().abs().median() < table.std().median())


def compute_moments(values: pd.DataFrame) -> pd.DataFrame:
    """Return the mean and sd of each gene in `values` (samples by genes)."""
    return pd.DataFrame({"mean": values.mean(), "sd": values.std()})


def standardise_within_cohorts(
    values: pd.DataFrame, cohorts: pd.Series, reference_samples: pd.Index | None = None
) -> pd.DataFrame:
    """Return `values` (samples by genes) as z-scores within `cohorts`; NaN in a cohort under MIN_COHORT_SIZE samples.

    A cohort's mean and SD come from its `typical` samples if it has enough of them, and otherwise from all.
    """
    scaled = np.full(values.shape, np.nan)
    for rows in cohorts.groupby(cohorts).indices.values():
        cohort_values = values.iloc[rows]
        reference_values = cohort_values
        if reference_samples is not None and cohort_values.index.isin(reference_samples).sum() >= MIN_COHORT_SIZE:
            reference_values = cohort_values[cohort_values.index.isin(reference_samples)]
        if len(reference_values) >= MIN_COHORT_SIZE:
            mean, sd = compute_moments(reference_values).to_numpy().T
            scaled[rows] = (cohort_values.to_numpy() - mean) / np.where(sd > 0, sd, np.inf)
    return pd.DataFrame(scaled, values.index, values.columns)


def describe_scale_mismatch(values: pd.DataFrame, training: pd.DataFrame) -> str | None:
    """Describe how `values` (samples by genes) differ from the `training` moments, if case mix cannot explain it."""
    moments = compute_moments(values).reindex(training.index)[training["sd"] > 0].dropna(subset="mean")
    if moments.empty:
        return None
    training = training.loc[moments.index]
    shifts = (moments["mean"] - training["mean"]) / training["sd"]
    spread = (moments["sd"] / training["sd"]).median()
    # Sampling error shifts genes in both directions, so a shift in one direction has a lower threshold.
    for shift, sampling_error in ((shifts.abs().median(), 1), (abs(shifts.median()), 0.5)):
        if shift > MAX_SHIFT + (sampling_error + 3 / np.sqrt(len(moments))) / np.sqrt(len(values)):
            return f"the typical gene lies {shift:.1f} SD from its mean in training"
    if (
        len(values) >= MIN_COHORT_SIZE
        and len(moments) >= MIN_GENES
        and not 1 / MAX_SPREAD_RATIO < spread < MAX_SPREAD_RATIO
    ):
        return f"the typical gene's SD is {spread:.2g} times that in training"
    return None
