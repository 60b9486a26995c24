"""What the Snakefile needs to know of the biology sections: which jobs run, their inputs, and their settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from methprog.config.biology_job_types import (
    AnnotationJobConfig,
    CompareShardJobConfig,
    DeconvolveJobConfig,
    ExplainExpressionJobConfig,
    ExplainMethylationJobConfig,
    GeneSetsJobConfig,
    GroupPatientsJobConfig,
    ListRegionsJobConfig,
    MicroenvironmentJobConfig,
    MotifsJobConfig,
    ScreenCriteria,
)
from methprog.config.biology_types import ReferenceFile
from methprog.config.job_types import FileFingerprint, JobConfig
from methprog.config.steps import Recipe, TilesStep
from methprog.io.gmt import read_gene_sets
from methprog.planning.fit_settings import build_validate_config
from methprog.planning.job_settings import serialise_job_config
from methprog.planning.plan import Plan
from methprog.planning.screen_settings import get_outcome_columns
from methprog.project.inputs import get_file_fingerprint
from methprog.project.references import MARKER_KEYS, Reference, is_biology_enabled, list_references
from methprog.signature.recipe import get_genome_step
from methprog.signature.resampling import get_min_follow_up_months

ANNOTATION_KEYS = ("genes", "tracks", "cell_signature")


class BiologyPlan:
    """The biology jobs of `plan`. A reference key is a key under the config's `references`."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.config = plan.config
        self.work = plan.work / "biology"
        self.is_enabled = is_biology_enabled(self.config)
        self.explains_methylation = self.is_enabled and plan.capabilities.has_coordinates
        self.explains_expression = self.is_enabled and not plan.capabilities.has_coordinates
        self.configured_references = list_references(self.config, Path())
        self.references = list(self.configured_references)
        if self.config.reference is not None:  # the reads' reference is also the genome that is scanned for motifs
            self.references.append(Reference("genome", "genome", self.config.reference))

    def list_references(self, *keys: str) -> list[Reference]:
        """Return the references under any of `keys`."""
        return [reference for reference in self.references if reference.key in keys]

    def list_files(self, *keys: str) -> list[str]:
        """Return the paths of the references under any of `keys`. A JASPAR release has none."""
        return [reference.path for reference in self.list_references(*keys) if reference.is_file]

    def list_fingerprints(self, *keys: str) -> list[FileFingerprint]:
        """Return the fingerprints of the files under any of `keys`."""
        return [get_file_fingerprint(path) for path in self.list_files(*keys)]

    def has_references(self, *keys: str) -> bool:
        """Return whether every one of `keys` has a reference."""
        return all(self.list_references(key) for key in keys)

    def find_path(self, key: str) -> str | None:
        """Return the path of the single reference under `key`, or None."""
        return next((reference.path for reference in self.list_references(key)), None)

    @property
    def partial_results(self) -> list[Path]:
        """The outputs of the jobs that run only if their references are given."""
        if self.explains_methylation:
            is_required = {
                "motifs": self.has_references("motifs", "genome"),
                "cells": self.has_references("cell_signature"),
            }
        else:
            is_required = {
                "cells": bool(self.marker_files),
                "gsea": self.has_references("gene_sets") and self.config.biology.gene_sets.permutations > 0,
            }
        return [self.work / f"{name}.json" for name in is_required if is_required[name]]

    @property
    def marker_files(self) -> list[str]:
        return self.list_files(*MARKER_KEYS)

    @property
    def fitted_recipes(self) -> list[Recipe]:
        return list(self.plan.recipes.values()) if self.plan.fits_model else []

    @property
    def feature_files(self) -> list[Path]:
        """The shards of each recipe in turn. They hold its tiles, and the strongest hits of its permutations."""
        directories = [
            self.plan.work / f"recipes/{recipe_index}" if self.plan.compares_recipes else self.plan.work
            for recipe_index in range(len(self.fitted_recipes))
        ]
        return [directory / f"screen/features-{shard}.npz" for directory in directories for shard in self.plan.shards]

    def scale_with_gene_sets(self, base_resource: Callable[..., int], per_set: float) -> Callable[..., int]:
        """Add `per_set` to `base_resource` per set of the largest collection: gseapy keeps a running sum for each."""

        def estimate_resource(wildcards: Any, attempt: int) -> int:
            set_count = max(len(read_gene_sets(Path(path))) for path in self.list_files("gene_sets"))
            return base_resource(wildcards, attempt) + round(per_set * set_count * attempt)

        return estimate_resource

    def build_job_config(self, job_name: str, wildcards: Any = None) -> JobConfig:
        """Return the settings of the job `job_name` for its `wildcards`."""
        return CONFIG_BUILDERS[job_name](self, wildcards)

    def serialise_job_settings(self, job_name: str) -> Callable[[Any], str]:
        """Return a function for `params`, since Snakemake would read the braces of literal JSON as wildcards."""
        return lambda wildcards: serialise_job_config(self.build_job_config(job_name, wildcards))


def _build_group_patients_config(biology: BiologyPlan, _wildcards: Any) -> GroupPatientsJobConfig:
    recipes = biology.plan.recipes
    screens = {}
    if biology.explains_methylation:
        for name, recipe in recipes.items():
            step = get_genome_step(recipe)
            screens[name] = ScreenCriteria(contigs=step.contigs, min_depth=step.min_depth, min_present=step.min_present)
    return GroupPatientsJobConfig(
        samples=get_outcome_columns(biology.plan, training_only=False),
        seed=biology.config.seed,
        screens=screens,
        min_follow_up_months={name: get_min_follow_up_months(recipe) for name, recipe in recipes.items()},
    )


def _build_annotation_config(biology: BiologyPlan, _wildcards: Any) -> AnnotationJobConfig:
    is_whole_genome = biology.plan.capabilities.has_read_counts
    keys = ANNOTATION_KEYS if is_whole_genome else (*ANNOTATION_KEYS, "genome")
    files: dict[str, dict[str, ReferenceFile]] = {key: {} for key in (*ANNOTATION_KEYS, "genome")}
    for reference in biology.list_references(*keys):
        file = ReferenceFile(path=reference.path, build=reference.build, split=reference.split)
        files[reference.key][reference.name] = file
    return AnnotationJobConfig(
        file_fingerprints=biology.list_fingerprints(*keys),
        genes=files["genes"].get("genes"),
        tracks=files["tracks"],
        genome=files["genome"].get("genome"),
        cell_signature=files["cell_signature"].get("cell_signature"),
        promoter=biology.config.biology.promoter,
        is_whole_genome=is_whole_genome,
        genome_build=biology.config.genome_build,
        manifest=biology.config.manifest,
    )


def _build_compare_shard_config(biology: BiologyPlan, wildcards: Any) -> CompareShardJobConfig:
    dmrs = biology.config.biology.dmrs.replace(max_q=1)  # list_regions applies max_q, so editing it reruns no shard
    if biology.config.features == "cpgs":
        dmrs = dmrs.replace(min_cpgs=1, max_distance=0)
    return CompareShardJobConfig(
        dmrs=dmrs, seed=biology.config.seed, shard_index=int(wildcards.shard), shard_count=len(biology.plan.shards)
    )


def _build_list_regions_config(biology: BiologyPlan, _wildcards: Any) -> ListRegionsJobConfig:
    return ListRegionsJobConfig(
        dmrs=biology.config.biology.dmrs,
        seed=biology.config.seed,
        has_single_cpg_features=biology.config.features == "cpgs",
        recipe_names=[recipe.name for recipe in biology.fitted_recipes],
        tiled_recipe_names=[recipe.name for recipe in biology.fitted_recipes if recipe.has_step(TilesStep)],
    )


def _build_motifs_config(biology: BiologyPlan, _wildcards: Any) -> MotifsJobConfig:
    source = biology.list_references("motifs")[0]
    return MotifsJobConfig(
        file_fingerprints=biology.list_fingerprints("motifs", "genome"),
        source=source.path,
        is_jaspar_release=not source.is_file,
        genome=biology.list_files("genome")[0],
        motifs=biology.config.biology.motifs,
        seed=biology.config.seed,
    )


def _build_deconvolve_config(biology: BiologyPlan, _wildcards: Any) -> DeconvolveJobConfig:
    return DeconvolveJobConfig(
        file_fingerprints=biology.list_fingerprints("cell_signature"),
        cell_signature=biology.list_files("cell_signature")[0],
        manifest=biology.config.manifest,
        min_markers=biology.config.biology.cells.min_markers,
        seed=biology.config.seed,
    )


def _build_microenvironment_config(biology: BiologyPlan, _wildcards: Any) -> MicroenvironmentJobConfig:
    return MicroenvironmentJobConfig(
        file_fingerprints=biology.list_fingerprints(*MARKER_KEYS),
        mcp_counter=biology.find_path("mcp_counter"),
        estimate=biology.find_path("estimate"),
        estimate_genes=biology.find_path("estimate_genes"),
        immunophenoscore=biology.find_path("immunophenoscore"),
        cell_signature=biology.find_path("cell_signature"),
        cells=biology.config.biology.cells,
        seed=biology.config.seed,
    )


def _build_gene_sets_config(biology: BiologyPlan, _wildcards: Any) -> GeneSetsJobConfig:
    return GeneSetsJobConfig(
        file_fingerprints=biology.list_fingerprints("gene_sets"),
        collections={reference.name: reference.path for reference in biology.list_references("gene_sets")},
        gene_sets=biology.config.biology.gene_sets,
        seed=biology.config.seed,
    )


def _build_explain_methylation_config(biology: BiologyPlan, wildcards: Any) -> ExplainMethylationJobConfig:
    return ExplainMethylationJobConfig(
        **vars(_build_gene_sets_config(biology, wildcards)),
        reference_labels=_get_reference_labels(biology),
        locus_count=biology.config.biology.loci,
    )


def _build_explain_expression_config(biology: BiologyPlan, wildcards: Any) -> ExplainExpressionJobConfig:
    validate_config = build_validate_config(biology.plan, wildcards)
    gene_sets_config = _build_gene_sets_config(biology, wildcards)
    fingerprints = [*validate_config.file_fingerprints, *gene_sets_config.file_fingerprints]
    return ExplainExpressionJobConfig(
        **vars(gene_sets_config.replace(file_fingerprints=fingerprints)),
        reference_labels=_get_reference_labels(biology),
        project=validate_config.project,
        recipes=validate_config.recipes,
        samples_digest=validate_config.samples_digest,
    )


def _get_reference_labels(biology: BiologyPlan) -> dict[str, str]:
    return {reference.name: reference.entry or Path(reference.path).name for reference in biology.configured_references}


CONFIG_BUILDERS: dict[str, Callable[[BiologyPlan, Any], JobConfig]] = {
    "group_patients": _build_group_patients_config,
    "place_references": _build_annotation_config,
    "compare_shard": _build_compare_shard_config,
    "list_regions": _build_list_regions_config,
    "find_motifs": _build_motifs_config,
    "deconvolve": _build_deconvolve_config,
    "explain_methylation": _build_explain_methylation_config,
    "score_microenvironment": _build_microenvironment_config,
    "run_gsea": _build_gene_sets_config,
    "explain_expression": _build_explain_expression_config,
}
