"""A synthetic genome whose CpG spacing, depth and levels follow real WGBS counts."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

from methprog.files import BUNDLED
from methprog.io.yaml_files import read_bundled_yaml
from methprog.methylation.cpg_index import CpgIndex

LINE_BASES = 100


@cache
def load_wgbs_profile() -> dict[str, Any]:
    return read_bundled_yaml(BUNDLED / "resources" / "wgbs_profile.yaml")


@dataclass(frozen=True)
class Genome:
    """For each CpG: its depth relative to the mean, and its level in normal tissue."""

    index: CpgIndex
    relative_depth: np.ndarray
    level: np.ndarray


def draw_genome(cpg_count: int, chromosome_count: int, rng: np.random.Generator) -> Genome:
    """Return a genome of `cpg_count` CpGs on `chromosome_count` chromosomes, of which the last is chrX."""
    profile = load_wgbs_profile()
    spacing, depth, level = (
        _draw_latent_values(profile[name]["neighbour_correlation"], cpg_count, rng)
        for name in ("spacing", "relative_depth", "level")
    )
    correlation = profile["level_spacing_correlation"]
    level = correlation * spacing + np.sqrt(1 - correlation**2) * level
    gaps = np.maximum(np.rint(_map_to_quantiles("spacing", spacing)), 2).astype(np.int64)
    names = [f"chr{index + 1}" for index in range(chromosome_count - 1)] + ["chrX"]
    positions = {
        name: contig_gaps.cumsum()
        for name, contig_gaps in zip(names, np.array_split(gaps, chromosome_count), strict=True)
    }
    return Genome(
        CpgIndex.from_positions(positions),
        _map_to_quantiles("relative_depth", depth),
        _map_to_quantiles("level", level),
    )


def draw_autocorrelated_noise(size: int, persistence: float, rng: np.random.Generator) -> np.ndarray:
    """Return `size` standard normal values of an AR(1) process whose lag-one correlation is `persistence`."""
    gain = np.array([np.sqrt(1 - persistence**2)], np.float32)
    feedback = np.array([1, -persistence], np.float32)
    return lfilter(gain, feedback, rng.standard_normal(size, np.float32))


def _draw_latent_values(correlations: list[float], size: int, rng: np.random.Generator) -> np.ndarray:
    """Return autocorrelated plus independent noise, with the two `correlations` at lags of one and ten CpGs."""
    near, far = correlations
    persistence = (far / near) ** (1 / 9)
    smooth_fraction = near / persistence
    independent = rng.standard_normal(size, np.float32)
    return (
        smooth_fraction**0.5 * draw_autocorrelated_noise(size, persistence, rng)
        + (1 - smooth_fraction) ** 0.5 * independent
    )


def _map_to_quantiles(name: str, latent: np.ndarray) -> np.ndarray:
    profile = load_wgbs_profile()
    return np.interp(ndtr(latent), profile["probabilities"], profile[name]["quantiles"]).astype(np.float32)


def draw_bases(cpgs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return random ASCII bases, a multiple of LINE_BASES long, with CpGs only at the 0-based positions `cpgs`."""
    length = (int(cpgs[-1]) // LINE_BASES + 2) * LINE_BASES
    bases = np.frombuffer(b"AAATTTCCGG", np.uint8)[rng.integers(10, size=length, dtype=np.uint8)]
    bases[1:][(bases[:-1] == ord("C")) & (bases[1:] == ord("G"))] = ord("A")
    bases[cpgs] = ord("C")
    bases[cpgs + 1] = ord("G")
    return bases


def format_fasta_record(name: str, bases: np.ndarray) -> bytes:
    """Return the FASTA record `name` for `bases`, whose length is a multiple of LINE_BASES."""
    lines = bases.reshape(-1, LINE_BASES)
    return f">{name}\n".encode() + np.column_stack((lines, np.full(len(lines), ord("\n"), np.uint8))).tobytes()
