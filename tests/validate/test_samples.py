import pandas as pd

from methprog.validate.samples import is_duplicate_of_discovery, iter_patient_flow_rows


def test_training_exclusion_stays_in_patient_flow():
    samples = pd.DataFrame(
        {"sample": list("abc"), "patient": list("abc"), "cohort": "x", "discovery": True, "event": True}
    )
    exclusions = pd.DataFrame({"sample": list("ad"), "cohort": "x", "step": ["training", "clinical"]})
    (row,) = iter_patient_flow_rows(samples, exclusions)
    assert [row[key] for key in ("listed", "samples", "events", "excluded_training")] == [4, 3, 3, 1]


def test_only_validation_patient_of_cross_cohort_duplicate_is_marked():
    samples = pd.DataFrame(
        {"sample": list("abcdefg"), "patient": list("abccefg"), "discovery": [True] * 2 + [False] * 5}
    )
    near_duplicates = [("a", "b", 0.9), ("c", "a", 0.9), ("e", "f", 0.9), ("g", "unlisted", 0.9)]
    assert samples["sample"][is_duplicate_of_discovery(samples, near_duplicates)].tolist() == ["c", "d"]
