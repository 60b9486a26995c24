"""The parameters of a simulation. It has no slow imports, since `--help` reads the defaults."""

from dataclasses import dataclass, field
from typing import Any

from methprog.errors import raise_problems


def _define_option(default: float, minimum: float = 0) -> Any:
    return field(default=default, metadata={"minimum": minimum})


@dataclass(frozen=True)
class Design:
    """The repr is written to design.txt and compared with it, so field names, order and defaults must not change."""

    discovery: int = _define_option(164, minimum=1)  # patients
    validation: int = _define_option(170)  # patients, split over two cohorts
    cpgs: int = _define_option(50_000, minimum=1000)
    chromosomes: int = _define_option(5, minimum=2)  # the last is X
    regions: int = _define_option(40)  # regions or genes with a true effect, which follow a latent factor
    factors: int = _define_option(2, minimum=1)
    signal: float = _define_option(1.3)  # log hazard ratio for one SD of the factors' sum
    depth: float = _define_option(24.0, minimum=1)  # mean over both strands
    centres: int = _define_option(1, minimum=1)  # within the discovery cohort
    centre_effect: float = _define_option(0.15)  # SD of a centre's effect on logit methylation
    centre_hazard: float = _define_option(0.0)  # SD of a centre's log hazard ratio
    missing: float = _define_option(0.03)  # fraction of each sample's CpGs that is lost, in intervals
    genes: int = _define_option(2000, minimum=100)
    seed: int = _define_option(1)

    def __post_init__(self) -> None:
        raise_problems(
            f"--{name.replace('_', '-')} must be at least {option.metadata['minimum']}."
            for name, option in self.__dataclass_fields__.items()
            if not getattr(self, name) >= option.metadata["minimum"]
        )
        if self.cpgs < 100 * max(self.regions, self.chromosomes):
            raise_problems(["--cpgs must be at least 100 for each of --regions, and for each chromosome."])


GENE_EXAMPLE = Design(discovery=200, validation=100, genes=400, regions=20)
EXAMPLE = Design(discovery=120, validation=80, cpgs=10_000, regions=20)
FROM_READS = Design(discovery=60, validation=24, cpgs=1600, chromosomes=3, regions=12, factors=1, signal=1.6, depth=16)
