import numpy as np
import pytest
from support import read_tsv

from methprog.cli.main import main


def test_horizon_past_follow_up_is_not_clipped(analyse_patients, draw_patients):
    table = draw_patients()
    table = table.assign(event=table["event"].where(table["time"] < 2.5, 0), time=table["time"].clip(upper=2.5))
    rows = analyse_patients(table)["metrics"].set_index(["metric", "horizon_years"]).sort_index()
    assert rows.loc[("auc", 2), "estimate"] > 0.6
    for key in (("auc", 3), ("survival_low", 5), ("uno_c_index", 3), ("mean_survival_lost", 3)):
        assert rows.loc[key, "note"] == "not estimable: the longest follow-up is 2.50 years"
        assert np.isnan(rows.loc[key, "estimate"])


@pytest.mark.config_key("horizons.auc", "horizons.survival", "horizons.comparison")
def test_horizons_set_times_of_statistics(analyse_patients, draw_patients):
    horizons = {"auc": [0.5, 1.5], "survival": [2.5], "comparison": [4]}
    result_set = analyse_patients(draw_patients(), horizons=horizons, comparators={"age": "age"})
    years_by_metric = result_set["metrics"].groupby("metric")["horizon_years"].agg(set)
    assert years_by_metric["brier"] == set(result_set["roc_curves"]["horizon_years"]) == {0.5, 1.5}
    assert years_by_metric["uno_c_index"] == years_by_metric["mean_survival_lost"] == {1.5}
    assert years_by_metric["survival_high"] == {2.5}
    assert years_by_metric["auc"] == {0.5, 1.5, 4}
    assert set(result_set["comparisons"]["horizon_years"].dropna()) == {4}


@pytest.mark.parametrize("event_count", [0, 1, 6])
def test_few_events_give_report_with_reasons(tmp_path, draw_patients, event_count):
    table = draw_patients(12).assign(
        event=(np.arange(12) < event_count).astype(int), adjuvant=np.arange(12) % 2, cohort=list("aaaaaaaaaaab")
    )
    table.to_csv(tmp_path / "table.csv", index=False)
    options = ["--score", "score", "--time", "time", "--event", "event", "--unit", "years", "--out"]
    assert main(["evaluate", str(tmp_path / "table.csv"), *options, str(tmp_path / "out")]) == 0
    assert "not estimable" in (tmp_path / "out/report.html").read_text()
    metrics = read_tsv(tmp_path / "out/metrics.tsv")
    assert (metrics["estimate"].isna() == metrics["note"].notna()).all()
