import numpy as np
import pybigtools

from methprog.explain.browser import write_bigwig
from methprog.methylation.cpg_index import CpgIndex


def test_bigwig_round_trips_finite_values(tmp_path):
    index = CpgIndex.from_positions({"chr1": np.arange(0, 20_000, 50), "chr2": np.arange(0, 20_000, 50)})
    values = np.full(len(index), np.nan)
    values[[1, 3, 400]] = 0.25, 1, -0.5
    write_bigwig(tmp_path / "a.bw", index, values)
    track = pybigtools.open(str(tmp_path / "a.bw"))
    assert [*track.records("chr1"), *track.records("chr2")] == [(50, 51, 0.25), (150, 151, 1), (0, 1, -0.5)]
