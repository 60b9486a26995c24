"""Library kits, and the check that a FASTQ's strands match its kit."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from methprog.config.assay_types import CountingConfig
from methprog.errors import InputError, suggest_choice
from methprog.files import BUNDLED
from methprog.io.files import open_input
from methprog.io.yaml_files import read_yaml
from methprog.reads.chemistry import find_conversion_problem

# minibwa sorts four converted copies of the genome. Its suffix array has 32-bit entries while their length, plus
# 10,001, fits in one, and 64-bit entries past that.
MAX_32_BIT_INDEX_BASES = (2**31 - 1 - 10_001) // 4
INDEX_BYTES_PER_BASE_32_BIT = 22
INDEX_BYTES_PER_BASE_64_BIT = 38
PREVIEW_BYTES = 2**16
MIN_INFORMATIVE_READS = 50
ILLUMINA_ADAPTER = "AGATCGGAAGAGC"
CONVERSION_PREFIX_BASES = 60  # later cycles are more often adapter, which is not converted
KIT_ALIASES = {"emseq": "em-seq", "zymo": "zymo-pico"}
# For each library, the range of the fraction of first reads that lack G, and so copy a converted strand.
COMPLEMENTARY_FRACTIONS = {"directional": (0, 0.2), "pbat": (0.8, 1), "non_directional": (0, 1)}


@dataclass(frozen=True)
class Kit:
    """An entry of resources/kits.yaml, whose keys are these field names."""

    strands: str
    clip: list[int]
    deduplicate: bool
    filled_in: int = 0

    def find_unclipped_complementary_mates(self, mate_count: int) -> list[int]:
        """Return the 0-based mates that can have G or A as a call, and whose 3' end `clip` leaves in place."""
        mates = {"directional": [1], "pbat": [0], "non_directional": [0, 1]}[self.strands]
        return [mate for mate in mates if mate < mate_count and not self.clip[2 * mate + 1]]


@cache
def load_kit(name: str) -> Kit:
    """Return the kit called `name` in resources/kits.yaml, ignoring case."""
    kits = read_yaml(BUNDLED / "resources" / "kits.yaml")
    key = name.casefold().replace("_", "-")
    key = KIT_ALIASES.get(key, key)
    if key not in kits:
        raise InputError(f"There is no kit {name!r}. {suggest_choice(name, kits)}")
    return Kit(**kits[key])


def load_configured_kit(config: CountingConfig) -> Kit:
    """Return the kit of `config`, with `config.clip` in place of the kit's if it is set."""
    kit = load_kit(config.kit)
    return kit if config.clip is None else replace(kit, clip=config.clip)


def estimate_index_bytes(base_count: float) -> float:
    """Return the peak memory, in bytes, of building the built-in aligner's index of a genome of `base_count` bases."""
    is_32_bit = base_count <= MAX_32_BIT_INDEX_BASES
    return base_count * (INDEX_BYTES_PER_BASE_32_BIT if is_32_bit else INDEX_BYTES_PER_BASE_64_BIT)


def check_fastq(path: Path, kit: str | None = None) -> None:
    """Raise InputError unless the first reads of `path` are converted FASTQ. Give `kit` for read 1 only."""
    with open_input(path) as stream:
        lines = stream.read(PREVIEW_BYTES).splitlines()
    if len(lines) < 4 or not (lines[0].startswith(b"@") and lines[2].startswith(b"+")):
        raise InputError(f"{path}: this is empty, or not FASTQ. Check the path, and the sheet's column.")
    inserts = (read.decode("latin-1").partition(ILLUMINA_ADAPTER)[0] for read in lines[1::4])
    if problem := find_conversion_problem(insert[:CONVERSION_PREFIX_BASES] for insert in inserts):
        raise InputError(f"{path}: {problem}")
    if kit:
        _require_kit_strands(path, lines[1::4], kit)


def _require_kit_strands(path: Path, sequences: list[bytes], kit: str) -> None:
    base_counts = [(sequence.count(b"C"), sequence.count(b"G")) for sequence in sequences]
    original_count = sum(4 * c_count < g_count for c_count, g_count in base_counts)
    complementary_count = sum(4 * g_count < c_count for c_count, g_count in base_counts)
    informative_count = original_count + complementary_count
    if informative_count < max(MIN_INFORMATIVE_READS, len(sequences) / 4):
        return
    fraction = complementary_count / informative_count
    matching_libraries = [name for name, (low, high) in COMPLEMENTARY_FRACTIONS.items() if low <= fraction <= high]
    if load_kit(kit).strands not in matching_libraries:
        raise InputError(
            f"{path}: {fraction:.0%} of its reads copy a converted strand, which kit {kit} does not give. The "
            f"library looks {matching_libraries[0].replace('_', '-')}, or fastq_1 and fastq_2 are swapped. PBAT and "
            "non-directional libraries need kit pbat, zymo-pico, single-cell or non-directional, and Bismark: "
            "reads: {aligner: bismark}."
        )
