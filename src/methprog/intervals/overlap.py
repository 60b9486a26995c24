"""Overlap of intervals on one linear coordinate, in which each contig has a disjoint range."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

CONTIG_BITS = 32


@dataclass(frozen=True)
class Spans:
    """Linear start and end coordinates, as arrays of one shape. No span is empty."""

    start: np.ndarray
    end: np.ndarray

    def __getitem__(self, rows: Any) -> "Spans":
        return Spans(self.start[rows], self.end[rows])

    def append_columns(self, columns: "Spans") -> "Spans":
        return Spans(np.column_stack([self.start, columns.start]), np.column_stack([self.end, columns.end]))


def to_linear_coordinates(contig: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Combine `contig` indices and 0-based positions into int64 coordinates."""
    return (np.asarray(contig, np.int64) << CONTIG_BITS) + position


def from_linear_coordinates(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the contig index and the position of each of `points`."""
    return np.divmod(points, 2**CONTIG_BITS)


def has_overlap(spans: Spans, others: Spans) -> np.ndarray:
    """Return whether each of `spans` overlaps any of `others`."""
    order = np.argsort(others.start)
    running_max_end = np.maximum.accumulate(np.append(-1, others.end[order]))
    return running_max_end[np.searchsorted(others.start[order], spans.end)] > spans.start


def find_overlapping_pairs(spans: Spans, others: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Return the row in `spans` and the row in `others` of every overlapping pair.

    Of two intervals that overlap, one starts inside the other.
    """
    containing_spans, contained_others = _find_contained_starts(spans, others.start, "left")
    containing_others, contained_spans = _find_contained_starts(others, spans.start, "right")
    return np.append(containing_spans, contained_spans), np.append(contained_others, containing_others)


def _find_contained_starts(
    spans: Spans, starts: np.ndarray, side: Literal["left", "right"]
) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(starts)
    first = np.searchsorted(starts[order], spans.start, side)
    counts = np.searchsorted(starts[order], spans.end) - first
    offsets = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(np.arange(len(counts)), counts), order[np.repeat(first, counts) + offsets]
