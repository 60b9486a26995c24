import shutil

import numpy as np
import pytest
from hypothesis import given
from support import seeds

from methprog.config.steps import MergeStep
from methprog.intervals.merge import merge_builtin, merge_pybedtools
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.regions import join_hits

MERGE = MergeStep(max_distance=300, min_pmcs=3, min_span=200, min_c=0.6, min_depth=5)


@pytest.mark.parametrize(
    ("positions", "more_risk", "expected"),
    [
        ([0, 299, 598], [1, 1, 1], [(0, 3, 3)]),
        ([0, 299, 599], [1, 1, 1], []),
        ([0, 100, 198], [0, 0, 0], []),
        ([0, 100, 199], [0, 0, 0], [(0, 3, 3)]),
        ([0, 100, 200, 300], [1, 0, 1, 1], [(0, 4, 3)]),
        ([0, 100, 200, 300], [1, 0, 0, 1], []),
    ],
)
def test_regions_meet_distance_count_span_and_direction_thresholds(positions, more_risk, expected):
    index = CpgIndex.from_positions({"chr1": np.array(positions)})
    regions = join_hits(index, np.arange(len(index)), np.array(more_risk, bool), MERGE, merge_builtin)
    assert list(regions[["site", "n_sites", "n_pmcs"]].itertuples(index=False)) == expected


@given(seeds)
def test_pybedtools_gives_identical_regions(seed):
    pytest.importorskip("pybedtools")
    if not shutil.which("bedtools"):
        pytest.skip("bedtools is not on the PATH")
    rng = np.random.default_rng(seed)
    index = CpgIndex.from_positions(
        {f"chr{chromosome}": rng.choice([2, 50, 149, 150, 299, 300], 30).cumsum() for chromosome in range(1, 13)}
    )
    sites = np.flatnonzero(rng.random(len(index)) < rng.random())
    arguments = (index, sites, rng.random(len(sites)) < 0.7, MERGE.replace(same_direction=bool(seed % 2)))
    assert (
        join_hits(*arguments, merge_pybedtools).to_numpy().tolist()
        == join_hits(*arguments, merge_builtin).to_numpy().tolist()
    )


@pytest.mark.config_key(
    "steps.merge.max_distance", "steps.merge.min_pmcs", "steps.merge.min_span", "steps.merge.same_direction"
)
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [[0, 3, 3, 1]]),
        ({"max_distance": 150}, []),
        ({"min_pmcs": 4}, []),
        ({"min_span": 302}, []),
        ({"same_direction": False}, [[0, 4, 4, 0]]),
    ],
)
def test_merge_setting_changes_regions(changes, expected):
    index = CpgIndex.from_positions({"chr1": np.array([0, 150, 300, 450])})
    more_risk = np.array([True, True, True, False])
    regions = join_hits(index, np.arange(4), more_risk, MERGE.replace(**changes), merge_builtin)
    assert regions[["site", "n_sites", "n_pmcs", "direction"]].to_numpy().tolist() == expected
