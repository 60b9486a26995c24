"""Simulated references and data with known true effects, for the tests and measurements of the biology sections."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.config.biology_types import DmrsConfig
from methprog.explain.annotation import build_spans
from methprog.explain.dmrs import Contrast
from methprog.explain.shard_summary import SampleRows, ShardSummary, summarise_shard
from methprog.intervals.overlap import Spans, from_linear_coordinates, has_overlap
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.methylome import Methylome
from methprog.methylation.regions import CPG_LENGTH, locate_spans
from methprog.methylation.screen import get_shard_sites
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import Design
from methprog.simulate.genome import LINE_BASES, draw_autocorrelated_noise, format_fasta_record

MOTIF = "TGACTCAGCA"
RANDOM_TRACK_LENGTHS = (3000, 200)
SIGNATURE_MARKERS = 419
SIGNATURE_CELL_TYPES = 11


def build_cpg_spans(cpgs: np.ndarray, first: np.ndarray, sizes: np.ndarray | int) -> Spans:
    """Return the spans of `sizes` CpGs from each index `first` into `cpgs`, except those that cross contigs."""
    spans = Spans(cpgs[first], cpgs[first + sizes - 1] + CPG_LENGTH)
    return spans[spans.end - spans.start < 10**5]


def draw_random_intervals(
    index: CpgIndex, count: int, length: np.ndarray | int, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw `count` intervals of `length` bases, each starting at a CpG of `index`."""
    intervals = locate_spans(index, np.sort(rng.integers(len(index), size=count)))
    return intervals.assign(end=intervals["start"] + length)


def format_gtf(genes: pd.DataFrame, rng: np.random.Generator) -> str:
    """Return a coding transcript of three exons for each row of `genes` (chrom, start, end, name)."""
    lines = []
    for chrom, start, end, name in genes[["chrom", "start", "end", "name"]].itertuples(index=False):
        tenth = (end - start) // 10
        strand = rng.choice(["+", "-"])
        attributes = f'gene_id "{name}"; transcript_id "{name}.1"; gene_name "{name}"; gene_type "protein_coding";'
        exons = [(start, start + 2 * tenth), (start + 4 * tenth, start + 5 * tenth), (end - 2 * tenth, end)]
        coding = [(start + tenth, start + 2 * tenth), exons[1], (end - 2 * tenth, end - tenth)]
        for feature, spans in (("transcript", [(start, end)]), ("exon", exons), ("CDS", coding)):
            for first, last in spans:
                lines.append(f"{chrom}\tsimulated\t{feature}\t{first + 1}\t{last}\t.\t{strand}\t.\t{attributes}\n")
    return "".join(lines)


def write_references(
    directory: Path, index: CpgIndex, true_regions: pd.DataFrame, gene_count: int, set_count: int = 30
) -> dict:
    """Write references, and return the config's `references`. The track and gene set "planted" cover `true_regions`."""
    rng = np.random.default_rng(1)
    directory.mkdir(parents=True, exist_ok=True)
    median_length = min(len(index) / gene_count * 30, 20_000)
    lengths = (median_length * rng.lognormal(0, 0.8, gene_count)).astype(int) + 100
    random_genes = draw_random_intervals(index, gene_count, lengths, rng)
    true_genes = true_regions.sample(min(len(true_regions), 200), random_state=1)
    true_genes = true_genes.assign(start=(true_genes["start"] - 300).clip(lower=0), end=true_genes["end"] + 900)
    genes = pd.concat([true_genes, random_genes])
    genes = genes.assign(name=[f"GENE{row}" for row in range(len(genes))])
    (directory / "genes.gtf").write_text(format_gtf(genes, rng))

    sets = {
        f"random {set_index}": genes["name"].sample(rng.integers(8, 60), random_state=rng)
        for set_index in range(set_count)
    }
    sets["planted"] = genes["name"][: len(true_genes)]
    gmt_lines = ["\t".join([name, "simulated", *members]) + "\n" for name, members in sets.items()]
    (directory / "sets.gmt").write_text("".join(gmt_lines))

    tracks = {"planted": true_regions}
    for length in RANDOM_TRACK_LENGTHS:
        tracks[f"random {length}"] = draw_random_intervals(index, len(index) * 15 // length, length, rng)
    for name, track in tracks.items():
        track[["chrom", "start", "end"]].to_csv(directory / f"{name}.bed", sep="\t", header=False, index=False)

    markers = locate_spans(index, np.sort(rng.choice(len(index), SIGNATURE_MARKERS, replace=False)))
    levels = pd.DataFrame(rng.beta(0.5, 0.5, (SIGNATURE_MARKERS, SIGNATURE_CELL_TYPES)).round(3)).add_prefix("cell ")
    signature = pd.concat([markers["chrom"], (markers["start"] + 1).rename("pos"), levels], axis=1)
    signature.to_csv(directory / "signature.tsv", sep="\t", index=False)
    return {
        "genes": str(directory / "genes.gtf"),
        "tracks": {name: str(directory / f"{name}.bed") for name in tracks},
        "gene_sets": {"pathways": str(directory / "sets.gmt")},
        "cell_signature": str(directory / "signature.tsv"),
        "motifs": "JASPAR2024",
    }


class InMemoryMethylome:
    """A stub of Methylome over `counts`, of shape (samples, 2, sites)."""

    def __init__(self, index: CpgIndex, counts: np.ndarray) -> None:
        self.index = index
        self.counts = counts

    def iter_blocks(self, sites: range, _block_size: int) -> Iterator[tuple[int, np.ndarray]]:
        yield sites.start, self.counts[:, :, sites.start : sites.stop]


def simulate_two_groups(design: Design) -> tuple[InMemoryMethylome, np.ndarray, pd.DataFrame]:
    """Return a methylome, a mask of the samples with a positive first latent factor, and that factor's regions."""
    cohort = Cohort(design)
    counts = np.array([cohort.draw_counts(row) for row in range(len(cohort.clinical))], np.uint16)
    methylome = InMemoryMethylome(cohort.genome.index, counts)
    return methylome, cohort.factors[:, 0] > 0, cohort.true_regions.query("factor == 0")


def call_dmrs(
    methylome: InMemoryMethylome | Methylome,
    is_high: np.ndarray,
    strata: np.ndarray | None = None,
    shard_count: int = 1,
    **changes: float,
) -> pd.DataFrame:
    """Return every candidate DMR between the groups `is_high`, with `changes` to the defaults of `biology.dmrs`."""
    config = DmrsConfig(**changes)
    strata = np.zeros(len(is_high)) if strata is None else strata
    contrast = Contrast.from_groups(is_high, strata, config.permutations, np.random.default_rng(1))
    sample_rows = SampleRows(np.arange(len(is_high)), np.flatnonzero(is_high), np.flatnonzero(~is_high))
    shards = [get_shard_sites(methylome.index, [], shard, shard_count) for shard in range(shard_count)]
    summaries = [
        summarise_shard(methylome, ranges, sample_rows, contrast, config, min_depth=5, min_present=0.8)
        for ranges in shards
    ]
    candidates = ShardSummary.from_shards(summaries).rank_candidates(config.permutations)
    intervals = locate_spans(methylome.index, candidates["site"].to_numpy(), candidates["n_sites"].to_numpy())
    return pd.concat([intervals, candidates], axis=1)


def measure_recovery(calls: pd.DataFrame, true_regions: pd.DataFrame, index: CpgIndex) -> tuple[float, float]:
    """Return the sensitivity and the false discovery proportion of `calls`, by overlap with `true_regions`."""
    called_spans = build_spans(calls, index)
    true_spans = build_spans(true_regions, index)
    false_count = (~has_overlap(called_spans, true_spans)).sum()
    return has_overlap(true_spans, called_spans).mean(), false_count / max(len(calls), 1)


def write_genome(path: Path, index: CpgIndex, gc_rich: Spans, with_motif: Spans, rng: np.random.Generator) -> None:
    """Write a FASTA with smoothly varying GC content, which is raised in `gc_rich`, and with MOTIF in `with_motif`."""
    records = []
    for contig_index, contig in enumerate(index.contigs):
        cpgs = index.get_positions(contig)
        length = (int(cpgs[-1]) // LINE_BASES + 2) * LINE_BASES
        gc_fraction = 0.42 + 0.08 * draw_autocorrelated_noise(length, 0.999, rng)
        for start, end in _iter_contig_spans(gc_rich, contig_index):
            gc_fraction[start:end] += 0.06
        bases = np.frombuffer(b"ATCG", np.uint8)[2 * (rng.random(length) < gc_fraction) + rng.integers(2, size=length)]
        bases[1:][(bases[:-1] == ord("C")) & (bases[1:] == ord("G"))] = ord("C")
        for start, end in _iter_contig_spans(with_motif, contig_index):
            middle = (start + end) // 2
            bases[middle : middle + len(MOTIF)] = list(MOTIF.encode())
        bases[cpgs] = ord("C")
        bases[cpgs + 1] = ord("G")
        records.append(format_fasta_record(contig, bases))
    path.write_bytes(b"".join(records))


def _iter_contig_spans(spans: Spans, contig_index: int) -> Iterator[tuple[int, int]]:
    spans = spans[from_linear_coordinates(spans.start)[0] == contig_index]
    return zip(from_linear_coordinates(spans.start)[1], from_linear_coordinates(spans.end)[1], strict=True)


def simulate_methylation_mixtures(
    signature: pd.DataFrame, sample_count: int, tumour_fraction: float, depth: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return levels (markers by samples) at `depth`, and the true fractions. `signature` lacks the tumour's cells."""
    shape = len(signature), sample_count
    fractions = rng.dirichlet(np.ones(signature.shape[1]), sample_count)
    tumour_levels = np.where(rng.random(shape) < 0.2, rng.random(shape), 0.5)
    levels = (1 - tumour_fraction) * signature.to_numpy() @ fractions.T + tumour_fraction * tumour_levels
    return pd.DataFrame(rng.binomial(depth, levels) / depth, signature.index), fractions
