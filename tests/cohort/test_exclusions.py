"""Exclusions that depend on the outcome. All tables are simulated unless they are real_data."""

import numpy as np
import pandas as pd
import pytest
from clinical_support import (
    format_outcomes,
    read_table,
)
from scipy.stats import fisher_exact

from methprog.cohort.exclusions import _compute_fisher_p, find_differential_exclusions
from methprog.errors import InputError


@pytest.mark.config_key("follow_up.allow_differential_exclusions")
@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([(27, 10, 1), (1, 30, 0), (12, "NA", 0)], "12 of 13 censored patients.*follow_up.tsv"),
        ([(40, 10, 1), (50, 30, 0), (10, -99, 0)], "10 of 60 censored"),
        ([(40, 10, 1), (30, 30, 0), (30, 0, 0)], "30 of 60 censored"),
        ([(20, 10, 1), (8, "", 1), (60, 30, 0)], "8 of 28 patients with an event"),
        ([(200, 10, 1), (200, 30, 0), (12, 10, 1, "east"), (4, "", 0, "east")], "cohort 'east', 4 of 4 censored"),
        ([group for name in "abcd" for group in [(20, 9, 1, name), (6, 9, 0, name), (4, "", 0, name)]], "all cohorts"),
        ([(30, 10, 1), (20, 30, "")], "20 patients have no status"),
        ([(30, 10, 1), (20, "", "")], "20 patients have no status"),
    ],
)
def test_differential_exclusions_raise_unless_allowed(tmp_path, groups, message):
    text = format_outcomes(*groups)
    discovery = [(*groups[0], "discovery")[3]]
    with pytest.raises(InputError, match=message):
        read_table(tmp_path, text, discovery=discovery)
    clinical = read_table(tmp_path, text, discovery=discovery, follow_up={"allow_differential_exclusions": True})
    assert len(clinical.samples) == sum(n for n, time, event, *_ in groups if time in (9, 10, 30) and event != "")


def test_balanced_few_or_unmeasured_exclusions_are_accepted(tmp_path):
    complete = [(30, 10, 1), (30, 30, 0)]
    for missing in ([(10, "", 0), (10, "", 1)], [(4, "", 0)], [(40, "", "")]):
        assert len(read_table(tmp_path, format_outcomes(*complete, *missing)).samples) == 60
    measured_samples = {f"s{n}" for n in range(60)}
    assert len(read_table(tmp_path, format_outcomes(*complete, (30, "", 0)), measured_samples).samples) == 60


def test_no_tcga_cohort_has_differential_exclusions(real_data):
    table = pd.read_excel(real_data / "clinical/TCGA-CDR_Liu2018.xlsx").rename(columns={"type": "cohort"})
    table = table.assign(patient=table["bcr_patient_barcode"], source="")
    for endpoint in ("OS", "DSS", "PFI", "DFI"):
        assert not list(
            find_differential_exclusions(table.assign(years=table[f"{endpoint}.time"], event=table[endpoint]))
        )


@pytest.mark.parametrize("counts", [[[12, 1], [0, 27]], [[5, 40], [3, 60]], [[300, 2000], [250, 2400]]])
def test_fisher_p_equals_scipy(counts):
    group, other = (pd.Series(np.repeat([True, False], row)) for row in counts)
    assert _compute_fisher_p(group, other) == pytest.approx(fisher_exact(counts, alternative="greater").pvalue)
