"""The flow of samples through the exclusions, and checks of their identity."""

from collections.abc import Iterator, Sequence

import pandas as pd

from methprog.cohort.variables import ClinicalVariables
from methprog.results import Row

SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}

SamplePair = tuple[str, str, float]  # two sample ids and their correlation


def iter_patient_flow_rows(samples: pd.DataFrame, exclusions: pd.DataFrame) -> Iterator[Row]:
    """Yield counts by cohort, discovery first. Samples whose `exclusions` step is training are still analysed."""
    analysed = samples[~samples["sample"].isin(exclusions["sample"][exclusions["step"] != "training"])]
    cohorts = samples.sort_values("discovery", ascending=False, kind="stable")["cohort"]
    for cohort in dict.fromkeys([*cohorts, *exclusions["cohort"]]):
        cohort_samples = analysed[analysed["cohort"] == cohort]
        steps = exclusions["step"][exclusions["cohort"] == cohort]
        patients = cohort_samples.drop_duplicates("patient")
        yield {
            "cohort": cohort or "no cohort",
            "listed": len(cohort_samples) + int((steps != "training").sum()),
            **{f"excluded_{step}": int((steps == step).sum()) for step in ("clinical", "qc", "scoring")},
            "samples": len(cohort_samples),
            "patients": len(patients),
            "events": int(patients["event"].sum()),
            "excluded_training": int(cohort_samples["sample"].isin(exclusions["sample"]).sum()),
        }


def iter_identity_rows(
    samples: pd.DataFrame, qc: pd.DataFrame, variables: ClinicalVariables, near_duplicates: Sequence[SamplePair]
) -> Iterator[Row]:
    """Yield each mismatch of sex, and each of `near_duplicates` that spans two patients."""
    yield from _iter_sex_mismatches(qc, variables)
    samples_by_id = samples.set_index("sample")
    for first, second, correlation in near_duplicates:
        pair = samples_by_id.reindex([first, second]).dropna()
        if pair["patient"].nunique() == 2:
            leakage = ", one in discovery and one in validation" if pair["discovery"].nunique() == 2 else ""
            yield {
                "samples": f"{first} and {second}",
                "finding": f"as alike as one tumour twice{leakage} (r = {correlation:.2f} beyond what others share)",
            }


def is_duplicate_of_discovery(samples: pd.DataFrame, near_duplicates: Sequence[SamplePair]) -> pd.Series:
    """Return the mask of validation `samples` whose patient has a near-duplicate of a discovery sample."""
    discovery_ids = set(samples["sample"][samples["discovery"]])
    duplicate_ids = {
        sample for first, second, _ in near_duplicates if {first, second} & discovery_ids for sample in (first, second)
    }
    is_duplicate = samples["sample"].isin(duplicate_ids) & ~samples["discovery"]
    return samples["patient"].isin(samples["patient"][is_duplicate])


def _iter_sex_mismatches(qc: pd.DataFrame, variables: ClinicalVariables) -> Iterator[Row]:
    column = next((name for name in ("sex", "gender") if name in variables), None)
    if column is None:
        return
    recorded_sexes = variables.get_categories(column).str.casefold().map(SEXES)
    for sample, inferred_sex in qc.set_index("sample").get("inferred_sex", {}).items():
        if inferred_sex and recorded_sexes.get(sample) in set(SEXES.values()) - {inferred_sex}:
            yield {
                "samples": sample,
                "finding": f"listed as {recorded_sexes[sample]}, but the depth of X and Y says {inferred_sex}",
            }
