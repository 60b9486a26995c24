"""The layouts in layout.py, tables.py, metric_tables.py and biology_tables.py."""

import numpy as np
import pandas as pd
import pytest
from report.builders import NOT_ESTIMABLE, build_evaluation, build_expression_run, build_results, build_workflow_run

from methprog.report import biology_tables, metric_tables, tables
from methprog.report.layout import TextTable, format_table


def get_records(text_table):
    return [dict(zip(text_table.headings, row, strict=True)) for row in text_table.rows]


def test_format_table_applies_each_cell_spec_and_counts_omitted_rows():
    layout = {"Name": "x", "Value": ("x", "{:.1f}".format), "Row": lambda row: f"{row['x'] + row['y']}"}
    text_table = format_table(pd.DataFrame({"x": [1, 2, 3], "y": 10}), layout, max_rows=1)
    assert text_table == TextTable(["Name", "Value", "Row"], [["1", "1.0", "11"]], omitted_row_count=2)


@pytest.mark.parametrize("table_name", tables.LAYOUTS)
def test_layout_reads_only_required_columns_of_schema(table_name):
    overrides = {"permutations": {"features": "pmcs"}, "added_value": {"metric": "c_index_gain"}}
    results = build_results({table_name: [overrides.get(table_name, {})]})
    (record,) = get_records(tables.format_result_table(results, table_name))
    assert list(record) == list(tables.LAYOUTS[table_name])
    assert all(isinstance(cell, str) for cell in record.values())


def test_recipes_are_compared_with_chosen_recipe():
    rows = [
        {"recipe": "robust", "chosen": True},
        {"recipe": "pms", "difference_estimate": -0.1, "difference_lower": -0.2, "difference_upper": 0},
        {"recipe": "empty", "difference_estimate": np.nan},
    ]
    records = get_records(tables.format_result_table(build_results({"recipes": rows}), "recipes"))
    assert [(record["Recipe"], record["Against the chosen"]) for record in records] == [
        ("robust (chosen)", ""),
        ("pms", "−0.10 (−0.20 to 0.00)"),
        ("empty", "not estimable"),
    ]


@pytest.mark.parametrize("excluded_count", [0, 2])
def test_patient_flow_has_training_column_only_with_exclusions(excluded_count):
    text_table = tables.format_patient_flow(build_results({"patient_flow": [{"excluded_training": excluded_count}]}))
    assert ("Analysed, but not trained on" in text_table.headings) == (excluded_count > 0)


def test_baseline_gives_variable_and_p_value_once():
    cells = [("I", "A", "3"), ("I", "B", "4"), ("II", "A", "5")]
    rows = [{"variable": "stage", "level": level, "cohort": cohort, "value": value} for level, cohort, value in cells]
    assert tables.format_baseline(build_results({"baseline": rows})) == TextTable(
        ["Variable", "", "A", "B", "p"], [["stage", "I", "3", "4", "0.012"], ["", "II", "5", "", ""]]
    )


def test_baseline_without_tests_has_no_p_value_column():
    results = build_results({"baseline": [{"variable": "Patients", "value": "40"}]})
    assert tables.format_baseline(results) == TextTable(["Variable", "", "validation"], [["Patients", "", "40"]])


def test_feature_headings_follow_assay_capabilities():
    common_headings = ["Weight", "Chosen in folds", "C, discovery, apparent"]
    assert tables.format_features(build_expression_run()).headings == ["Feature", *common_headings]
    results = build_workflow_run({"features": [{"n_cpgs": 4, "c_index (discovery, apparent)": 0.7}]})
    assert tables.format_features(results).headings == ["Feature (1-based)", "CpGs", *common_headings]


def test_subtype_overlap_is_cross_tabulated():
    assert tables.format_subtype_overlap(build_expression_run()) == TextTable(
        ["", "C1", "C2"], [["basal", "40", "–"], ["luminal", "–", "40"]]
    )


def test_discrimination_has_column_per_population_and_omits_absent_metrics():
    text_table = metric_tables.format_discrimination(build_evaluation(config={"horizons": {"auc": [1, 3]}}))
    assert text_table.headings == ["", "validation, external", "discovery, cross-validated", "discovery, apparent"]
    assert [row[0] for row in text_table.rows] == ["C-index", "AUC at 1 year", "AUC at 3 years"]


@pytest.mark.parametrize(
    ("format_metrics", "row", "expected"),
    [
        (metric_tables.format_risk_groups, {"metric": "log_rank"}, "p = 0.012"),
        (metric_tables.format_risk_groups, {"metric": "log_rank", "p_value": np.nan}, "no valid p"),
        (metric_tables.format_risk_groups, {"metric": "log_rank"} | NOT_ESTIMABLE, "not estimable: no events"),
        (metric_tables.format_risk_groups, NOT_ESTIMABLE | {"metric": "patients_low", "estimate": 21}, "21"),
        (metric_tables.format_calibration, {"metric": "brier", "horizon_years": 1}, "0.700 (0.600 to 0.800)"),
    ],
)
def test_metric_cell_format_depends_on_metric(format_metrics, row, expected):
    rows = [{"score": "signature", "horizon_years": np.nan} | row]
    results = build_results({"metrics": rows}, populations=[["validation", "external"], ["other", "external"]])
    assert [text_row[1:] for text_row in format_metrics(results).rows] == [[expected, ""]]


def test_enrichment_is_grouped_truncated_and_omits_empty_test_columns():
    row = {"kind": "gene set", "collection": "GO", "genes": "A; B"}
    untested_row = row | {"regions": "DMRs", "p_value": np.nan, "q_value": np.nan, "permutation_fold": np.nan}
    rows = [*[row | {"regions": "PMRs"}] * 30, untested_row, {"kind": "feature"}]
    groups = dict(biology_tables.iter_group_tables(build_results({"enrichment": rows}), "enrichment", "gene set"))
    assert list(groups) == ["PMRs: GO", "DMRs: GO"]
    assert (len(groups["PMRs: GO"].rows), groups["PMRs: GO"].omitted_row_count) == (25, 5)
    assert "q" in groups["PMRs: GO"].headings
    assert groups["DMRs: GO"].headings == ["Set", "Genes", "Observed", "Expected", "Fold", "Hit"]


@pytest.mark.parametrize(
    ("annotations", "expected_headings"),
    [({}, []), ({"tracks": "islands"}, ["Tracks"]), ({"genes": "TP53", "location": "exon"}, ["Genes", "Location"])],
)
def test_dmrs_are_one_based_with_available_annotations(annotations, expected_headings):
    results = build_results({"dmrs": [{"chrom": "chr1", "start": 9, "end": 20, "in_model": True} | annotations]})
    (record,) = get_records(biology_tables.format_dmrs(results))
    assert (record["Region (1-based)"], record["In the model"]) == ("chr1:10-20", "yes")
    assert list(record)[7:] == expected_headings
