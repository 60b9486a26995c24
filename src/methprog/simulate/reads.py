"""Bisulfite reads from a sequence whose methylation is known."""

from dataclasses import dataclass

import numpy as np

from methprog.reads.fastq import ILLUMINA_ADAPTER

COMPLEMENT = np.frombuffer(bytes.maketrans(b"ACGT", b"TGCA"), np.uint8)
A, C, G, T = b"ACGT"
QUALITIES = np.frombuffer(b"FFFFFFFFFFFF::,", np.uint8)


@dataclass(frozen=True)
class Library:
    read_length: int = 100
    insert_mean: int = 220
    insert_sd: int = 70
    conversion: float = 0.995
    error_rate: float = 0.002
    duplicate_rate: float = 0.05


def draw_pairs(
    bases: np.ndarray, levels: np.ndarray, pair_count: int, name: str, library: Library, rng: np.random.Generator
) -> tuple[bytes, bytes]:
    """Return the two FASTQs of `pair_count` read pairs from `bases`, as a directional library.

    `levels` has a value for each base, which is 0 outside CpGs. A read's name is `name`, its index, and its fragment's
    start, end and strand.
    """
    max_length = library.insert_mean + 3 * library.insert_sd
    fragment_count = max(round(pair_count * (1 - library.duplicate_rate)), 1)
    length = np.clip(rng.normal(library.insert_mean, library.insert_sd, fragment_count), 40, max_length).astype(int)
    start = rng.integers(len(bases) - length)
    is_reverse = rng.random(fragment_count) < 0.5
    offsets = np.minimum(np.arange(max_length), length[:, None] - 1)
    positions = np.where(is_reverse[:, None], (start + length - 1)[:, None] - offsets, start[:, None] + offsets)
    fragments = np.where(is_reverse[:, None], COMPLEMENT[bases[positions]], bases[positions])
    unconverted_probability = levels[positions] + (1 - levels[positions]) * np.float32(1 - library.conversion)
    fragments[(fragments == C) & (rng.random(positions.shape, np.float32) >= unconverted_probability)] = T

    fragment_indices = np.append(
        np.arange(fragment_count), rng.integers(fragment_count, size=max(pair_count - fragment_count, 0))
    )
    reverse_offsets = np.maximum(length[:, None] - 1 - np.arange(library.read_length), 0)
    names = [
        f"@{name}.{index}_{start[row]}_{start[row] + length[row]}_{'+-'[int(is_reverse[row])]}\n".encode()
        for index, row in enumerate(fragment_indices)
    ]
    first_mates = fragments[:, : library.read_length]
    second_mates = COMPLEMENT[np.take_along_axis(fragments, reverse_offsets, axis=1)]
    fastq_1 = _simulate_sequencing(first_mates[fragment_indices], length[fragment_indices], names, library, rng)
    fastq_2 = _simulate_sequencing(second_mates[fragment_indices], length[fragment_indices], names, library, rng)
    return fastq_1, fastq_2


def _simulate_sequencing(
    reads: np.ndarray, length: np.ndarray, names: list[bytes], library: Library, rng: np.random.Generator
) -> bytes:
    past_end = np.arange(library.read_length) - length[:, None]
    adapter = np.frombuffer(ILLUMINA_ADAPTER.ljust(library.read_length, "A").encode(), np.uint8)
    reads = np.where(past_end >= 0, adapter[np.maximum(past_end, 0)], reads)
    is_error = rng.random(reads.shape, np.float32) < library.error_rate
    reads[is_error] = rng.choice([A, C, G, T], is_error.sum())
    qualities = QUALITIES[rng.integers(len(QUALITIES), size=reads.shape, dtype=np.uint8)]
    return b"".join(
        b"%b%b\n+\n%b\n" % (name, read.tobytes(), read_qualities.tobytes())
        for name, read, read_qualities in zip(names, reads, qualities, strict=True)
    )
