"""The settings of the biology sections, and of the reference files that they read."""

from typing import Annotated

from pydantic import Field

from methprog.config.base import (
    ConfigSection,
    Fraction,
    Names,
    NonNegativeInteger,
    NumberRange,
    PositiveFraction,
    PositiveInteger,
    SelectByType,
)


class ReferenceFile(ConfigSection):
    """A path, or a name from the catalogue. With `split`, each label of a BED file is a track."""

    path: str
    build: str | None = None
    split: bool = False


ReferenceSource = Annotated[str | ReferenceFile, SelectByType()]


class ReferencesConfig(ConfigSection):
    genes: ReferenceSource | None = Field(
        default=None,
        description="A GTF, or a table of chrom, start (1-based), end, strand and gene_name. Methylation only.",
    )
    tracks: dict[str, ReferenceSource] = Field(
        default={},
        description="BED files by name. With `{path: ..., split: true}` each label is a track. Methylation only.",
    )
    gene_sets: dict[str, ReferenceSource] = Field(default={}, description="GMT files of gene symbols, by name.")
    motifs: ReferenceSource | None = Field(
        default=None, description="A release such as JASPAR2024, or a file in JASPAR's format. Methylation only."
    )
    genome: ReferenceSource | None = Field(
        default=None, description="The FASTA that is scanned for motifs. Arrays only."
    )
    cell_signature: ReferenceSource | None = Field(
        default=None, description="A matrix of CpGs, or of genes, by cell types."
    )
    mcp_counter: ReferenceSource | None = Field(default=None, description="MCP-counter's markers. Expression only.")
    estimate: ReferenceSource | None = Field(default=None, description="ESTIMATE's two signatures. Expression only.")
    estimate_genes: ReferenceSource | None = Field(
        default=None, description="The genes that ESTIMATE ranks. Without them it ranks all. Expression only."
    )
    immunophenoscore: ReferenceSource | None = Field(
        default=None, description="The immunophenoscore's genes and weights. Expression only."
    )


class DownloadsConfig(ConfigSection):
    cache: str = Field(default="~/.cache/methprog", description="The directory that `methprog download` writes to.")
    catalogue: str | None = Field(
        default=None, description="A file of further references, in the format of resources/references.yaml."
    )


class PromoterConfig(ConfigSection):
    upstream: int = Field(
        default=2000, ge=1, le=100_000, description="The bases of a promoter before the transcription start site."
    )
    downstream: int = Field(default=500, ge=0, le=100_000, description="The bases from that site on.")


class GeneSetsConfig(ConfigSection):
    min_genes: PositiveInteger = Field(default=5, description="A set with fewer genes in the data is not tested.")
    max_genes: PositiveInteger = Field(default=500, description="A set with more genes in the data is not tested.")
    permutations: int = Field(
        default=1000, ge=0, le=100_000, description="Permutations of the risk groups in GSEA; 0 turns it off."
    )


class MotifsConfig(ConfigSection):
    site_p: Annotated[float, NumberRange(ge=1e-7, le=0.01)] = Field(
        default=0.0001, description="The maximum p-value of a match in random sequence."
    )
    max_regions: int = Field(default=5000, ge=10, description="Only this many of the strongest regions are scanned.")


class DmrsConfig(ConfigSection):
    permutations: int = Field(
        default=100, ge=0, le=1000, description="Genome-wide permutations of the risk groups; 0 turns DMRs off."
    )
    max_q: PositiveFraction = Field(default=0.05, description="The false discovery rate.")
    min_difference: Fraction = Field(default=0.1, description="The minimum difference in level between the groups.")
    cpg_p: Annotated[float, NumberRange(gt=0, le=0.2)] = Field(
        default=0.05, description="A CpG can be part of a DMR if its own p-value is under this."
    )
    min_cpgs: PositiveInteger = Field(
        default=3, description="The minimum number of such CpGs. With `features: cpgs`, each is tested alone."
    )
    max_distance: NonNegativeInteger = Field(
        default=500, description="The maximum distance between two of them, in bases."
    )


class CellsConfig(ConfigSection):
    min_markers: Fraction = Field(
        default=0.5, description="The proportion of a signature's markers that a sample must have."
    )
    permutations: int = Field(
        default=200, ge=20, le=10_000, description="The random mixtures behind the p-value of CIBERSORT's method."
    )


class BiologyConfig(ConfigSection):
    run: bool | None = Field(
        default=None,
        description="Whether the biology sections run. Without this key, they do if any reference is given.",
    )
    loci: int = Field(
        default=15,
        ge=0,
        le=60,
        description="How many of the model's regions get a locus plot, from the largest coefficient down.",
    )
    genes: Names = Field(
        default=["CD274", "PDCD1", "PDCD1LG2", "CTLA4", "LAG3", "HAVCR2", "TIGIT"],
        description="Genes whose expression is compared with the score. The default genes are immune checkpoints.",
    )
    promoter: PromoterConfig = Field(default_factory=PromoterConfig)
    gene_sets: GeneSetsConfig = Field(default_factory=GeneSetsConfig)
    motifs: MotifsConfig = Field(default_factory=MotifsConfig)
    dmrs: DmrsConfig = Field(default_factory=DmrsConfig)
    cells: CellsConfig = Field(default_factory=CellsConfig)
