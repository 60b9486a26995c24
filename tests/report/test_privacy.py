"""report.html has no sample or patient id, and no row for one sample."""

import numpy as np
import pandas as pd
from calibration_conclusions import Scenario, simulate_patients
from hypothesis import given, strategies
from matplotlib.text import Text

from methprog.report import page, sample_tables
from methprog.report.read_qc import ALIGNMENT_MEASURES
from methprog.report.view import ResultView

ID_PREFIX = "ZQX"
PATIENT_COUNT = 60


def simulate_identified_patients():
    table = simulate_patients(Scenario(PATIENT_COUNT), seed=1)
    table["sample"] = [f"{ID_PREFIX}-sample-{index}" for index in range(PATIENT_COUNT)]
    table["patient"] = table["record"] = [f"{ID_PREFIX}-patient-{index}" for index in range(PATIENT_COUNT)]
    table.loc[:4, "score"] = np.nan
    table.loc[5:9, "time"] = np.nan
    return table


def test_page_and_figures_of_evaluate_have_no_ids(analyse_patients, render_text):
    result_set = analyse_patients(simulate_identified_patients(), covariates=["age", "record"])
    results = ResultView(result_set)
    figures = [figure for draw_figure in page.FIGURES.values() if (figure := draw_figure(results))]
    labels = [label.get_text() for figure in figures for label in figure.findobj(Text)]
    assert "record" in labels and ID_PREFIX not in " ".join(labels)
    text = render_text(result_set)
    assert ID_PREFIX not in text
    assert "no follow-up time 5" in text and "no score 5" in text
    assert result_set["exclusions"]["sample"].str.startswith(ID_PREFIX).sum() == 10


def test_qc_alignment_and_identity_are_aggregates(analyse_patients, render_text):
    table = simulate_identified_patients()
    result_set = analyse_patients(table, covariates=[])
    depths = np.arange(PATIENT_COUNT) + 0.5
    result_set.tables["qc"] = table[["sample"]].assign(
        cohort="validation",
        **dict.fromkeys([*ALIGNMENT_MEASURES, "reads_used"], 0.5) | {"mean_depth": depths},
        failure=[f"mean depth {depth} is under 12" if depth < 12 else "" for depth in depths],
        missing_chromosomes=["chr7"] + [""] * (PATIENT_COUNT - 1),
    )
    result_set.tables["read_curves"] = table[["sample"]].assign(curve="inserts", x=1, y=1)
    result_set.tables["identity"] = pd.DataFrame(
        {"samples": table["sample"][:2], "finding": ["one tumour twice (r = 0.91)", "one tumour twice (r = 0.97)"]}
    )
    text = render_text(result_set)
    assert ID_PREFIX not in text
    assert "mean depth 0.5 to 11.5 is under 12 12" in text
    assert "chromosomes have almost no calls 1" in text
    assert "Mean depth 30.0 (15.2 to 44.8)" in text and "Mapping rate 50.0% (50.0% to 50.0%)" in text
    assert "one tumour twice (r = 0.91 to 0.97) 2" in text


@given(strategies.lists(strategies.integers(0, 10**7), min_size=1), strategies.sampled_from(["{:,}", "{:.3g}", "{}"]))
def test_reasons_that_differ_in_numbers_are_merged(values, number_format):
    reasons = [f"{number_format.format(value)} CpGs of chr7, under 50%; no status" for value in values]
    counts = sample_tables.count_reasons(pd.DataFrame({"failure": reasons}), "failure")
    value_range = " to ".join(dict.fromkeys(map(number_format.format, (min(values), max(values)))))
    assert dict(zip(counts["reason"], counts["sample_count"], strict=True)) == {
        f"{value_range} CpGs of chr7, under 50%": len(values),
        "no status": len(values),
    }
