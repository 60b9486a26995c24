"""Cohort, centre and patient labels that could be missing values."""

import pytest
from clinical_support import (
    format_outcomes,
    read_table,
)

from methprog.errors import InputError


@pytest.mark.parametrize("label", ["NA", "n/a", "Unknown"])
@pytest.mark.parametrize("column", ["cohort", "centre", "patient"])
def test_missing_word_as_label_raises_for_analysed_samples(tmp_path, column, label):
    text = f"sample,time,event,{column}\na,12,1,discovery\nb,24,0,{label}\nc,36,1,{label}\n"
    with pytest.raises(InputError, match=f"line 3.*line 4: {column} '{label}' may be a name or a missing value"):
        read_table(tmp_path, text)
    assert read_table(tmp_path, text, {"a"}).samples["sample"].tolist() == ["a"]


def test_label_missing_throughout_cohort_counts_as_absent_column(tmp_path):
    text = "sample,time,event,cohort,centre,patient\na,12,1,discovery,Bern,p\nb,24,0,east,NA,NA\nc,36,1,east,NA,NA\n"
    samples = read_table(tmp_path, text).samples
    assert samples[["centre", "patient"]].to_numpy().tolist() == [["Bern", "p"], ["east", "b"], ["east", "c"]]


def test_cohort_named_na_is_accepted_when_config_lists_it(tmp_path):
    clinical = read_table(tmp_path, format_outcomes((2, 12, 1, "NA")), discovery=["NA"])
    assert clinical.samples["cohort"].tolist() == ["NA", "NA"]
