import numpy as np
import pytest
from simulated_studies import build_simulated_study

from methprog.result_summary import Summary
from methprog.results import ResultSet
from methprog.validate.conclusion import assess_evidence
from methprog.validate.subtypes import add_subtypes


@pytest.mark.config_key("steps.subtypes.compare_with")
@pytest.mark.parametrize(("column", "expected_counts"), [("histology", [30, 0, 0, 30]), ("absent", [])])
def test_compare_with_selects_column_of_overlap_table(draw_patients, column, expected_counts):
    study = build_simulated_study(draw_patients(60).assign(histology=["ductal", "lobular"] * 30))
    labels = dict(zip(study.patients.index, ["C1", "C2"] * 30, strict=True))
    result_set = ResultSet(Summary(config=study.config, conclusion=assess_evidence(study)))
    add_subtypes(result_set, study, {"labels": labels, "compare_with": column})
    assert list(result_set["subtype_overlap"]["patients"]) == expected_counts
    assert (result_set.summary.subtypes.get("overlap_p_value", np.nan) < 1e-6) == bool(expected_counts)
