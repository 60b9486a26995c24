"""Command-line options of Bismark and MethylDackel, built from the config."""

from methprog.config.assay_types import CountingConfig
from methprog.reads.extractor import IGNORE_KEYS
from methprog.reads.flags import FAILED, NOT_PRIMARY
from methprog.reads.kits import load_kit

PROGRAMS = {"bismark": ("bismark", "bowtie2", "samtools"), "methyldackel": ("MethylDackel",)}
MAX_INSERT = 1000  # Bismark's default of 500 loses the longer fragments of EM-seq


def build_bismark_align_options(kit: str, *, paired: bool) -> list[str]:
    """Return the options of `bismark` for a library of `kit`."""
    strands = load_kit(kit).strands
    options = []
    if strands != "directional":
        options.append(f"--{strands}")
    if paired:
        options += ["--maxins", str(MAX_INSERT)]
    return options


def build_bismark_thread_options(kit: str, threads: int) -> list[str]:
    """Return the options that divide `threads` among Bismark's Bowtie 2 processes, one for each strand.

    With `-p` the threads use one copy of an index, which `--multicore` would duplicate.
    """
    threads_per_strand = threads // (4 if load_kit(kit).strands == "non_directional" else 2)
    return ["-p", str(threads_per_strand)] if threads_per_strand > 1 else []


def build_bismark_extract_options(config: CountingConfig, *, paired: bool) -> list[str]:
    """Return the options of `bismark_methylation_extractor` for `config`.

    Without --scaffolds, it opens a file for each contig at once, which fails past the limit on open files.
    """
    flags = ("--ignore", "--ignore_3prime", "--ignore_r2", "--ignore_3prime_r2")[: 4 if paired else 2]
    ignored = [f"{flag}={getattr(config.ignore, key)}" for flag, key in zip(flags, IGNORE_KEYS, strict=False)]
    return ["--paired-end" if paired else "--single-end", "--scaffolds", *ignored]


def build_methyldackel_filters(config: CountingConfig) -> list[str]:
    """Return MethylDackel's read and base filters for `config`."""
    # Its base quality must be at least 1, since it drops an overlapping mate's base by setting that to 0.
    options = ["-q", str(config.min_mapq), "-p", str(max(config.min_base_quality, 1))]
    if not config.deduplicate:
        options += ["--keepDupes", "--ignoreFlags", str(NOT_PRIMARY | FAILED)]
    if not config.proper_pairs_only:
        options += ["--keepSingleton", "--keepDiscordant"]
    return options


def build_methyldackel_extract_options(config: CountingConfig) -> list[str]:
    """Return the options of `MethylDackel extract`. `config.ignore` is applied to the BAM by methyldackel.py."""
    options = build_methyldackel_filters(config)
    if depth := config.variants.min_opposite_depth:  # it does nothing unless both are given
        options += ["--minOppositeDepth", str(depth), "--maxVariantFrac", str(config.variants.max_fraction)]
    return options
