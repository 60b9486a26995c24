import numpy as np
from hypothesis import given
from support import seeds

from methprog.intervals.overlap import Spans, find_overlapping_pairs, has_overlap


def draw_spans(rng):
    starts = rng.integers(60, size=rng.integers(20))
    return Spans(starts, starts + rng.integers(1, 10, len(starts)))


@given(seeds)
def test_overlaps_match_pairwise_comparison(seed):
    rng = np.random.default_rng(seed)
    spans = draw_spans(rng)
    others = draw_spans(rng)
    expected = (spans.start[:, None] < others.end) & (others.start < spans.end[:, None])
    assert has_overlap(spans, others).tolist() == expected.any(axis=1).tolist()
    assert sorted(np.transpose(find_overlapping_pairs(spans, others)).tolist()) == np.argwhere(expected).tolist()
