"""Secondary endpoints."""

import pytest
from clinical_support import (
    CLEAN_TABLE,
    read_table,
)
from support import build_config, write_file

from methprog.cohort.endpoints import read_endpoints
from methprog.errors import InputError


@pytest.mark.config_key("endpoints")
def test_endpoint_inherits_unit_and_is_overridden_per_table(tmp_path):
    write_file(tmp_path / "east.csv", "sample,time,event,dfs,recurred\nb,24,0,730.5,0\n")
    write_file(tmp_path / "west.csv", "sample,time,event\nc,24,0\n")
    east = {"path": "east.csv", "endpoints": {"relapse": {"time": "dfs", "event": "recurred", "unit": "days"}}}
    clinical = read_table(
        tmp_path,
        "sample,time,event,rfs,relapsed\na,12,0,6,1\n",
        clinical={"discovery": "clinical.tsv", "east": east, "west": "west.csv"},
        endpoints={"relapse": {"time": "rfs", "event": "relapsed"}},
    )
    endpoint = read_endpoints(clinical, build_config().follow_up, tmp_path, {"a", "b", "c"})["relapse"]
    assert endpoint.to_dict("index") == {"a": {"years": 0.5, "event": True}, "b": {"years": 2, "event": False}}


def test_endpoint_without_time_column_raises_input_error(tmp_path):
    clinical = read_table(tmp_path, CLEAN_TABLE, endpoints={"relapse": {"time": "rfs", "event": "event"}})
    with pytest.raises(InputError, match=r"endpoints\.relapse: no table has its time column 'rfs'"):
        read_endpoints(clinical, build_config().follow_up, tmp_path, {"a"})
