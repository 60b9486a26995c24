"""The settings of reading and checking measurements: reads, expression matrices and quality control."""

from typing import Annotated, Literal

from pydantic import Field

from methprog.config.base import (
    ConfigSection,
    Fraction,
    Names,
    NonNegativeInteger,
    NonNegativeNumber,
    PositiveFraction,
    PositiveNumber,
    SelectByType,
)

BaseCount = Annotated[int, Field(ge=0, le=1000)]
ExpressionScale = Literal["auto", "counts", "log-counts", "linear", "log", "centred"]


class IgnoredBasesConfig(ConfigSection):
    read1_start: BaseCount = Field(default=0, description="At the 5' end of read 1.")
    read1_end: BaseCount = Field(default=0, description="At its 3' end.")
    read2_start: BaseCount = Field(default=0, description="At the 5' end of read 2.")
    read2_end: BaseCount = Field(default=0, description="At its 3' end.")


class VariantFilterConfig(ConfigSection):
    min_opposite_depth: NonNegativeInteger = Field(
        default=5,
        description="The reads of the opposite strand needed to test a cytosine; 0 turns the variant filter off.",
    )
    max_fraction: PositiveFraction = Field(
        default=0.25,
        description="A CpG is dropped from a sample if this proportion of those reads, or more, shows a variant.",
    )


class CountingConfig(ConfigSection):
    """The settings of `reads` that affect counts. They are part of a store key, and of model.json."""

    kit: str = Field(
        default="wgbs",
        description="The library kit, from resources/kits.yaml. A `kit` column in the sample sheet overrides it.",
    )
    aligner: Literal["builtin", "bismark"] = Field(
        default="builtin", description="The aligner for FASTQ. The built-in one takes directional libraries only."
    )
    extractor: Literal["builtin", "methyldackel", "bismark"] = Field(
        default="builtin", description="The program that counts calls in the alignments."
    )
    clip: Annotated[list[BaseCount], Field(min_length=4, max_length=4)] | None = Field(
        default=None,
        description="Bases to cut before alignment, instead of the kit's, as [start 1, end 1, start 2, end 2].",
    )
    deduplicate: bool = Field(
        default=True, description="Mark duplicates, unless that is done, and exclude them. It never applies to RRBS."
    )
    min_mapq: int = Field(
        default=10,
        ge=0,
        le=255,
        description="The minimum mapping quality of a read. Bismark's extractor has no such filter.",
    )
    min_base_quality: int = Field(
        default=5, ge=0, le=93, description="The minimum quality of a base. Bismark's extractor has no such filter."
    )
    proper_pairs_only: bool = Field(
        default=True, description="Exclude a paired read whose mate is unmapped or discordant."
    )
    ignore: IgnoredBasesConfig = Field(
        default_factory=IgnoredBasesConfig,
        description="Bases of each aligned read, as it was sequenced, that give no call. The M-bias plot shows how "
        "many.",
    )
    variants: VariantFilterConfig = Field(default_factory=VariantFilterConfig)


class ReadsConfig(CountingConfig):
    split_gb: PositiveNumber = Field(
        default=4, description="A lane is aligned in parts of about this many GB of FASTQ. Results do not change."
    )

    @property
    def counting(self) -> CountingConfig:
        return CountingConfig(**{name: getattr(self, name) for name in CountingConfig.model_fields})


class ExpressionConfig(ConfigSection):
    scale: Annotated[ExpressionScale | dict[str, ExpressionScale], SelectByType()] = Field(
        default="auto",
        description="What the matrices hold: auto, counts, log-counts (log2(count + 1), as Xena's), linear (FPKM, TPM, "
        "intensities), log, or centred (z-scores, log ratios). Or a mapping from a matrix's path to one of those.",
    )
    annotation: Annotated[str | list[str], SelectByType()] = Field(
        default=[],
        description="GTFs, or tables of `gene` with `id` or `length`. They map ids and probes to symbols, and give "
        "lengths.",
    )
    min_present: PositiveFraction = Field(
        default=0.8, description="The proportion of training samples in which a gene needs a value."
    )
    tissue_column: str = Field(
        default="sample_type",
        description="A clinical column that marks normal, recurrent and metastatic samples. TCGA barcodes need none.",
    )


class QcConfig(ConfigSection):
    exclude: bool = Field(default=True, description="Exclude samples that fail. If false they are reported, but kept.")
    min_depth: NonNegativeNumber = Field(default=3, description="The minimum mean depth over a sample's covered CpGs.")
    min_coverage: Fraction = Field(
        default=0.5,
        description="The minimum number of covered CpGs or measured genes, as a proportion of the median in the "
        "sample's cohort.",
    )
    min_conversion: Fraction = Field(
        default=0.97,
        description="The minimum bisulfite conversion, in the unmethylated control or, with none, outside CpGs.",
    )
    min_control_methylation: Fraction = Field(
        default=0.9, description="The minimum CpG methylation of the methylated control."
    )
    min_mapping: Fraction = Field(default=0.3, description="The minimum proportion of trimmed reads that align.")
    max_duplicates: Fraction = Field(
        default=0.8, description="The maximum proportion of aligned reads that are duplicates."
    )
    max_undetected: Fraction = Field(
        default=0.2, description="The maximum proportion of an array's probes that may fail detection."
    )
    unmethylated_control: Names = Field(
        default=["lambda", "phage_lambda", "NC_001416.1", "J02459.1"],
        description="Names that the unmethylated spike-in's contig may have.",
    )
    methylated_control: Names = Field(
        default=["pUC19", "plasmid_puc19c", "L09137.2", "M77789.2"],
        description="Names that the methylated spike-in's contig may have.",
    )
