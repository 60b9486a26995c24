import pytest
from pytest import approx


@pytest.mark.config_key("endpoints")
def test_endpoint_is_analysed_with_its_outcome(analyse_patients, draw_patients):
    table = draw_patients()
    relapse = draw_patients(log_hazard_ratio=-1)
    table = table.assign(rfs_time=relapse["time"], rfs_event=relapse["event"])
    result_set = analyse_patients(table, endpoints={"relapse": {"time": "rfs_time", "event": "rfs_event"}})
    row = result_set["endpoints"].query("metric == 'c_index'").iloc[0]
    expected = analyse_patients(relapse).summary.conclusion["primary_result"]
    assert (row["endpoint"], row["events"]) == ("relapse", relapse["event"].sum())
    assert row["estimate"] == approx(expected["estimate"])
    assert row["estimate"] < 0.5 < result_set.summary.conclusion["primary_result"]["estimate"]
