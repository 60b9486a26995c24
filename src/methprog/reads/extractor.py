"""Counting calls on an index's CpGs from a sorted BAM, in parallel over regions, with QC metrics from the same pass."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pysam
from isal import igzip

from methprog.config.assay_types import CountingConfig, VariantFilterConfig
from methprog.errors import InputError
from methprog.intervals.contigs import normalise_contig_name
from methprog.io.files import translate_read_errors
from methprog.methylation.cpg_index import CpgIndex
from methprog.reads import records
from methprog.reads.alignments import open_alignments, require_identifiable_mates
from methprog.reads.records import Filters, Tallies

BATCH_BYTES = 2**20
MAX_REGION_BASES = 20_000_000
MIN_REGIONS = 16
MAX_COORDINATE = 2**63 - 2
CONVERSION_WINDOWS = 16
CONVERSION_BASES = 100_000
MAX_OTHER_BASE_FRACTION = 0.2
MIN_OTHER_BASE_COUNT = 30
IGNORE_KEYS = ("read1_start", "read1_end", "read2_start", "read2_end")
ERROR_MESSAGES = {
    records.MALFORMED: "a record in it is corrupt or truncated. Copy it again.",
    records.UNSORTED: "its header says that it is sorted by position, but it is not. Sort it again.",
}

log = logging.getLogger(__name__)


class Region(NamedTuple):
    """An interval of linear coordinates. Every record that overlaps it starts at or after the BGZF virtual `offset`."""

    start: int
    end: int
    offset: int


class ExtractionResult(NamedTuple):
    counts: np.ndarray  # (methylated, unmethylated) by sites
    variant_sites: np.ndarray  # their counts are set to zero
    qc: dict[str, Any]


def build_filters(config: CountingConfig) -> Filters:
    """Convert `config` to the kernel's read and base filters."""
    ignore: Any = tuple(getattr(config.ignore, key) for key in IGNORE_KEYS)
    return Filters(
        config.min_mapq,
        config.min_base_quality,
        config.deduplicate,
        config.proper_pairs_only,
        ignore,
    )


def extract_counts(
    bam: Path, index: CpgIndex, config: CountingConfig, fasta: Path | None = None, threads: int = 1
) -> ExtractionResult:
    """Count the calls on the sites of `index` in `bam`, which is the output of `alignments.prepare_bam`.

    With `fasta`, conversion is also measured outside CpGs.
    """
    require_identifiable_mates(bam, config.ignore)
    contigs, regions = plan_regions(bam)
    counts = np.zeros((2, len(index)), np.uint32)
    filters = build_filters(config)

    def count_region_sites(region: Region) -> tuple[Tallies, np.ndarray]:
        sites, coordinates = _find_region_cpgs(region, contigs, index)
        cytosine_counts, tallies = count_region(bam, region, coordinates, filters)
        is_variant_cytosine = find_variant_cytosines(cytosine_counts, config.variants)
        is_variant = is_variant_cytosine[0::2] | is_variant_cytosine[1::2]
        cpg_counts = cytosine_counts[0::2, :2] + cytosine_counts[1::2, :2]
        cpg_counts[is_variant] = 0
        counts[:, sites] = cpg_counts.T
        log.debug("Extracted region %d of %d", regions.index(region) + 1, len(regions))
        return tallies, sites[is_variant]

    with ThreadPoolExecutor(threads) as pool:
        tallies, variants = zip(*pool.map(count_region_sites, regions), strict=True)
    reads, inserts, bias = (np.sum(part, axis=0) for part in zip(*tallies, strict=True))
    other_base_count = reads[records.OTHER_BASES]
    call_count = counts.sum(dtype=np.int64)
    if (
        other_base_count > MAX_OTHER_BASE_FRACTION * (other_base_count + call_count)
        and other_base_count >= MIN_OTHER_BASE_COUNT
    ):
        raise InputError(f"{bam}: its reads do not show cytosines at the CpGs. It is probably another genome build.")
    qc: dict[str, Any] = dict(zip(("reads", "mapped", "duplicates", "used"), reads.tolist(), strict=False))
    qc |= {"variant_cpgs": sum(map(len, variants)), "inserts": np.trim_zeros(inserts, "b").tolist()}
    qc["bias"] = bias[:, : len(np.trim_zeros(bias.sum(axis=(0, 2)), "b"))].tolist()
    qc["non_cpg"] = _count_non_cpg_calls(bam, contigs, regions, fasta, filters) if fasta else [0, 0]
    return ExtractionResult(counts, np.concatenate(variants), qc)


def find_variant_cytosines(cytosine_counts: np.ndarray, config: VariantFilterConfig) -> np.ndarray:
    """Return a mask of the cytosines with a variant.

    A C>T variant reads as unmethylated on its strand, so only the opposite strand can identify it.
    """
    depth = cytosine_counts[:, records.OPPOSITE]
    mismatch_counts = cytosine_counts[:, records.OPPOSITE_DIFFERS]
    if not config.min_opposite_depth:
        return np.zeros(len(depth), bool)
    is_deep_enough = depth >= config.min_opposite_depth
    return is_deep_enough & (mismatch_counts / np.maximum(depth, 1) >= config.max_fraction)


def plan_regions(bam: Path) -> tuple[list[str], list[Region]]:
    """Return the contig names of `bam`, and regions that partition it.

    The BAM index gives the first record after a position. A region starts where that record ends.
    """
    with open_alignments(bam) as alignments:
        starts = [(0, alignments.tell())]
        step = max(min(MAX_REGION_BASES, sum(alignments.lengths) // MIN_REGIONS), 1)
        for contig_index, length in enumerate(alignments.lengths):
            if 4 * length <= step:  # a short contig stays in the previous region
                continue
            for position in range(0, length, step):
                if (
                    first_read := next(alignments.fetch(tid=contig_index, start=position, stop=length), None)
                ) is not None:
                    start = (contig_index << 32) + max(first_read.reference_end or 0, first_read.reference_start + 1)
                    if start > starts[-1][0]:
                        starts.append((start, alignments.tell()))
        regions = [Region(start, end, offset) for (start, offset), (end, _) in pairwise([*starts, (MAX_COORDINATE, 0)])]
        return list(alignments.references), regions


def count_region(
    bam: Path, region: Region, coordinates: np.ndarray, filters: Filters, *, sample_only: bool = False
) -> tuple[np.ndarray, Tallies]:
    """Return the counts (2 * CpGs, 4) and tallies of `region`, for the CpGs at the linear `coordinates`.

    With `sample_only`, only the first batch of records is read.
    """
    counts = np.zeros((2 * len(coordinates), 4), np.uint32)
    tallies = Tallies.from_zeros()
    calls = np.empty((2 * records.MAX_READ_BASES, 3), np.int32)
    status = records.MORE
    carried_bytes = b""
    pending_byte_count = 0
    with translate_read_errors(bam), bam.open("rb") as compressed_stream:
        compressed_stream.seek(region.offset >> 16)
        stream = igzip.open(compressed_stream)
        stream.read(region.offset & 0xFFFF)
        while status == records.MORE:
            # A deep pileup has many pending mates; reading at least as many new bytes keeps the time linear.
            new_bytes = stream.read(max(BATCH_BYTES, len(carried_bytes)))
            data = np.frombuffer(carried_bytes + new_bytes, np.uint8)
            status, remainder = records.scan_records(
                data, pending_byte_count, not new_bytes, region[:2], coordinates, filters, counts, tallies, calls
            )
            pending_byte_count = int.from_bytes(remainder[:8].tobytes(), "little")
            carried_bytes = remainder[8:].tobytes()
            if status == records.MORE and (sample_only or not new_bytes):
                status = records.MALFORMED if carried_bytes and not new_bytes else records.PAST_END
    if status in ERROR_MESSAGES:
        raise InputError(f"{bam.resolve()}: {ERROR_MESSAGES[status]}")
    return counts, tallies


def _find_region_cpgs(region: Region, contigs: list[str], index: CpgIndex) -> tuple[np.ndarray, np.ndarray]:
    sites = [np.zeros(0, np.int64)]
    coordinates = [np.zeros(0, np.int64)]
    for contig_index in range(region.start >> 32, min((region.end >> 32) + 1, len(contigs))):
        origin = contig_index << 32
        contig_sites = index.between(contigs[contig_index], region.start - origin, region.end - origin)
        sites.append(np.arange(contig_sites.start, contig_sites.stop))
        coordinates.append(origin + index.positions[contig_sites.start : contig_sites.stop].astype(np.int64))
    return np.concatenate(sites), np.concatenate(coordinates)


def _count_non_cpg_calls(
    bam: Path, contigs: list[str], regions: list[Region], fasta: Path, filters: Filters
) -> list[int]:
    """Return the (unconverted, converted) top-strand calls outside CpGs, at the start of evenly spaced regions."""
    total = np.zeros(2, np.int64)
    with pysam.FastaFile(str(fasta)) as genome:
        names = {normalise_contig_name(name): name for name in genome.references}
        for region in regions[:: -(-len(regions) // CONVERSION_WINDOWS)]:
            contig_index, start = divmod(region.start, 2**32)
            if name := names.get(normalise_contig_name(contigs[contig_index])):
                window = region._replace(end=min(region.end, region.start + CONVERSION_BASES))
                bases = genome.fetch(name, start, start + window.end - window.start).upper()
                coordinates = region.start + np.array(
                    [match.start() for match in re.finditer("C[ACT]", bases)], np.int64
                )
                counts, _ = count_region(bam, window, coordinates, filters, sample_only=True)
                total += counts[0::2, :2].sum(axis=0, dtype=int)
    return total.tolist()
