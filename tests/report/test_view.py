from report.builders import build_evaluation, build_results

from methprog.report.view import PopulationKey

VALIDATION = PopulationKey("validation", "external")


def test_absent_table_has_no_rows_and_no_populations():
    results = build_results()
    assert "cox" not in results
    assert results.get_rows("cox", VALIDATION, model="univariate").empty
    assert results.list_populations("cox") == []
    assert results.primary_population is None


def test_rows_are_filtered_by_population_and_column():
    rows = build_evaluation().get_rows("risk_order", PopulationKey("discovery", "apparent"), high=True)
    assert rows[["sample", "kind"]].to_numpy().tolist() == [["S3", "apparent"], ["S4", "apparent"]]


def test_metric_is_found_by_horizon_and_score():
    results = build_evaluation()
    assert results.get_metric(VALIDATION, "c_index")["estimate"] == 0.7
    assert results.get_metric(VALIDATION, "auc", 2)["horizon_years"] == 2
    assert results.get_metric(VALIDATION, "auc") is None
    assert results.get_metric(VALIDATION, "c_index", score="TNM") is None


def test_main_populations_are_first_of_each_kind():
    results = build_results(populations=[["pool", "external"], ["A", "external"], ["discovery", "apparent"]])
    assert results.main_populations == [("pool", "external"), ("discovery", "apparent")]
