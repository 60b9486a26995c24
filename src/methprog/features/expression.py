"""Genes as features: the candidates of a fit, describing them at training, and measuring them in new data."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from methprog.expression.distribution import find_failures
from methprog.expression.profiles import CountReference, Profile, Profiles
from methprog.expression.scales import (
    MIN_COHORT_SIZE,
    compute_moments,
    describe_scale_mismatch,
    standardise_within_cohorts,
)
from methprog.features.measurements import Measurements
from methprog.features.spec import Coefficients, MeasurementSpec

MAX_PANEL_GENES = 300
MIN_PANEL_GENES = 50
MIN_TPM_SHIFT = 0.7  # in log2. A tumour's TPM is typically 2 to 4 times its FPKM.


@dataclass(frozen=True)
class GeneContext:
    """What the steps on genes need in addition to a matrix's values."""

    profiles: Profiles  # the samples as they were read, with any normal tissue
    min_present: float  # the fraction of training samples in which a gene needs a value
    count_reference: CountReference | None = None
    gene_list: Collection[str] | None = None
    restrict_to: Collection[str] | None = None
    groups: pd.Series | None = None  # a boolean by sample id: the two groups of differential expression
    contrast: str = ""  # the label of those groups


def list_entry_criteria(
    values: pd.DataFrame, min_present: float, restrict_to: Collection[str] | None
) -> list[tuple[str, np.ndarray]]:
    """Return each criterion for a gene to enter a fit, with a mask over the columns of `values`, samples by genes."""
    criteria = [("genes in the matrices", np.asarray(values.columns.notna()))]
    if restrict_to is not None:
        criteria.append(("in restrict_to", values.columns.isin(list(restrict_to))))
    is_usable = (values.notna().mean().round(9) >= min_present) & (values.std() > 0)
    criteria.append((f"vary, with a value in {min_present:.0%} of samples", is_usable.to_numpy()))
    return criteria


def get_pair_hint(profile: Profile) -> str:
    """Return how to make the genes of `profile` comparable within a sample."""
    if profile.scale == "counts":
        return "Give a GTF, or a table of gene and length, as expression.annotation or --annotation."
    return "Give the values from before centring."


def describe_expression(context: GeneContext, training_values: pd.DataFrame, genes: pd.Index) -> dict[str, Any]:
    """Return `expression` of model.json, for the model's `genes` and a QC panel of other genes.

    With it, new counts are normalised as in training, and another scale is detected even in a single sample.
    """
    varying_genes = training_values.columns[training_values.std() > 0]
    described_genes = genes.union(varying_genes[:: -(-len(varying_genes) // MAX_PANEL_GENES)])
    profiles = context.profiles.parts
    counts = None
    if context.count_reference:
        count_lengths = [profile.lengths for profile in profiles if profile.scale == "counts"]
        lengths = pd.concat(count_lengths).dropna()
        lengths = lengths[lengths.index.isin(described_genes)].groupby(level=0).first()
        counts = {"reference": context.count_reference, "lengths": lengths.to_dict()}
    return {
        "counts": counts,
        "unit": "tpm" if all(profile.unit == "tpm" for profile in profiles) else "",
        "genes": compute_moments(training_values[described_genes]).to_dict("index"),
    }


def get_count_reference(spec: MeasurementSpec) -> CountReference | None:
    """Return the CPM of a typical training sample by gene, if training had counts."""
    return ((spec.expression or {}).get("counts") or {}).get("reference")


def get_training_moments(spec: MeasurementSpec) -> pd.DataFrame:
    """Return the `mean` and `sd` in training, in log2, of the model's genes and of its QC panel, by gene."""
    return pd.DataFrame.from_dict((spec.expression or {}).get("genes", {}), "index")


def apply_training_lengths(spec: MeasurementSpec, profiles: Profiles) -> Profiles:
    """Return `profiles` with the gene lengths of training for counts, or with none if training had none."""
    if not (counts := (spec.expression or {}).get("counts")):
        return profiles
    lengths = pd.Series(counts["lengths"], dtype=float)
    return Profiles(
        [replace(profile, lengths=lengths) if profile.scale == "counts" else profile for profile in profiles.parts]
    )


def measure_genes(
    spec: MeasurementSpec, profiles: Profiles, cohorts: pd.Series | None, reference_samples: pd.Index | None = None
) -> pd.DataFrame:
    """Return samples by `spec.features`. A pair is NaN in a matrix whose genes are not comparable.

    A model with cohort scaling standardises within `cohorts`, if given, by the moments of `reference_samples`.
    """
    usable_profiles = apply_training_lengths(spec, profiles).select_pair_comparable() if spec.has_pairs else profiles
    values = measure_unscaled_genes(spec, usable_profiles).reindex(profiles.samples)
    if spec.scaling == "cohort" and cohorts is not None:
        values = standardise_within_cohorts(values, cohorts.reindex(values.index).fillna(""), reference_samples)
    return pd.DataFrame(spec.combine_inputs(values.to_numpy()), values.index)


def measure_unscaled_genes(
    spec: MeasurementSpec, profiles: Profiles, genes: Iterable[str] | None = None
) -> pd.DataFrame:
    """Return samples by `genes`, by default `spec.inputs`, in log2."""
    return apply_training_lengths(spec, profiles).to_log2(genes or spec.input_names, get_count_reference(spec))


def get_raw_values(profiles: Profiles, genes: list[str]) -> pd.DataFrame:
    """Return samples by `genes` as they were read. No normalisation is applied, since it depends on other genes."""
    return pd.concat(profile.values.reindex(columns=genes) for profile in profiles.parts)


def build_measurements(coefficients: Coefficients, feature_values: pd.DataFrame, failures: pd.Series) -> Measurements:
    """Return the measurements of `feature_values`, samples by features, given their `failures` by sample id."""
    values = feature_values.to_numpy()
    coverage = 1 - coefficients.compute_missing_fraction(values)
    sample_failures = list(failures.reindex(feature_values.index).fillna(""))
    return Measurements(list(feature_values.index), values, coverage, sample_failures)


def find_expression_failures(spec: MeasurementSpec, profiles: Profiles) -> pd.Series:
    """Return, by sample id, how the sample differs from the training samples, or "" if it does not.

    A model with cohort scaling accepts any platform, so its samples can be compared only with their cohort.
    """
    if not spec.expression or spec.scaling == "cohort":
        return pd.Series("", profiles.samples, dtype=str)
    moments = get_training_moments(spec)
    values = measure_unscaled_genes(spec, profiles, list(moments.index))
    is_panel_gene = ~moments.index.isin(spec.input_names)
    if values.loc[:, is_panel_gene].notna().any().sum() >= MIN_PANEL_GENES:
        moments = moments[is_panel_gene]
    return find_failures(values, moments, "the training samples", has_same_scale=not spec.has_pairs)


def find_scale_problem(spec: MeasurementSpec, profiles: Profiles) -> str | None:
    """Return how the scale of `profiles` differs from that of training, so that the cutoff does not apply, or None."""
    if spec.has_pairs or spec.scaling == "cohort" or not spec.expression:
        return None
    moments = get_training_moments(spec)
    values = measure_unscaled_genes(spec, profiles, list(moments.index))
    if problem := describe_scale_mismatch(values, moments):
        return problem
    # In a few samples, a shift of the model's genes reflects their risk and not their scale.
    if len(values) >= MIN_COHORT_SIZE and (
        problem := describe_scale_mismatch(values, moments[moments.index.isin(spec.input_names)])
    ):
        return problem
    return _find_unit_mismatch(spec.expression.get("unit", ""), profiles, values, moments)


def _find_unit_mismatch(
    training_unit: str, profiles: Profiles, values: pd.DataFrame, moments: pd.DataFrame
) -> str | None:
    """Detect TPM against FPKM. They differ by one factor, which in a few samples is within the spread of training.

    A subset of genes cannot be recognised as TPM, so another unit is a mismatch only with a shift in its direction.
    """
    is_tpm = all(profile.unit == "tpm" for profile in profiles.parts)
    direction = int(is_tpm) - int(training_unit == "tpm")
    expressed_means = moments["mean"][moments["mean"] >= moments["mean"].median()]
    shift = (values.median() - expressed_means).dropna()
    if shift.empty or direction * shift.median() <= MIN_TPM_SHIFT:
        return None
    tpm_description = "its values are TPM" if direction > 0 else "training had TPM"
    return f"{tpm_description}, and the typical gene is {2 ** shift.median():.2g} times its level in training"
