"""The jobs that interpret a methylation score."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.config.biology_job_types import (
    AnnotationJobConfig,
    DeconvolveJobConfig,
    ExplainMethylationJobConfig,
    GeneSetsJobConfig,
    MotifsJobConfig,
)
from methprog.errors import raise_problems
from methprog.explain import builds, motif_enrichment
from methprog.explain.annotation import ANNOTATION_DTYPES, GENES, TRACKS, Annotation, build_spans, read_track_annotation
from methprog.explain.background import Background, get_linear_positions
from methprog.explain.cell_signatures import read_methylation_signature
from methprog.explain.deconvolution import estimate_methylation_fractions
from methprog.explain.enrichment import EnrichmentTest, Query
from methprog.explain.genes import read_genes
from methprog.explain.loci import build_locus_tables
from methprog.explain.model_regions import tabulate_model_regions
from methprog.explain.motifs import load_jaspar_motifs, read_motifs
from methprog.explain.null_regions import OutcomeRegions
from methprog.explain.permutation_test import apply_permutation_test, drop_p_values
from methprog.intervals.overlap import Spans
from methprog.io.files import replace_atomically
from methprog.io.gmt import read_gene_sets
from methprog.jobs.biology_results import CELL_FRACTIONS, BiologyResults
from methprog.jobs.dmrs import QUERIES, load_cpg_index, open_methylome
from methprog.jobs.risk_groups import RiskGroups, read_fitted_model
from methprog.jobs.work_files import read_array, read_manifests
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.levels import compute_site_levels
from methprog.methylation.qc import get_passing_samples
from methprog.result_schemas import TABLE_SCHEMAS
from methprog.result_schemas import biology as schemas
from methprog.seeding import create_rng

OUTCOME_POOL = "all outcomes"


def build_annotation(config: AnnotationJobConfig, manifests: list[Path], annotation: Path) -> None:
    """Check every reference that has positions against the data's genome, and write genes and tracks as one table."""
    index = load_cpg_index(manifests)
    references = filter(None, [config.genes, *config.tracks.values(), config.genome, config.cell_signature])
    stated_builds = [(file.path, file.build or builds.find_stated_build(Path(file.path))) for file in references]
    raise_problems(builds.iter_build_problems(stated_builds, config.genome_build or index.build))
    if config.cell_signature and config.is_whole_genome:
        markers = _read_signature(config.cell_signature.path, config.manifest).index.to_frame(index=False)
        builds.require_markers_on_cpgs(Path(config.cell_signature.path), markers, index)
    tables = [pd.DataFrame(columns=list(ANNOTATION_DTYPES)).astype(ANNOTATION_DTYPES)]
    for path, table in _iter_annotation_tables(config):
        builds.require_on_genome(path, table, index, is_whole_genome=config.is_whole_genome)
        tables.append(table)
    with replace_atomically(annotation) as temporary_path:
        pd.concat(tables, ignore_index=True).astype(ANNOTATION_DTYPES).to_parquet(temporary_path)


def _iter_annotation_tables(config: AnnotationJobConfig) -> Iterator[tuple[Path, pd.DataFrame]]:
    if config.genes:
        path = Path(config.genes.path)
        yield path, read_genes(path, config.promoter).assign(collection=GENES)
    for name, track in config.tracks.items():
        path = Path(track.path)
        yield path, read_track_annotation(path, name, split=track.split).assign(collection=TRACKS)


def _read_signature(path: str, manifest: str | None) -> pd.DataFrame:
    return read_methylation_signature(Path(path), None if manifest is None else Path(manifest))


def deconvolve_samples(config: DeconvolveJobConfig, manifests: list[Path], groups: Path, result_set: Path) -> None:
    """Estimate the cell fractions of every sample that passes QC, and their associations with the score."""
    signature = _read_signature(config.cell_signature, config.manifest)
    risk_groups = RiskGroups.from_file(groups)
    methylome = open_methylome(manifests, sorted(get_passing_samples(read_manifests(manifests))))
    counts = methylome.counts_at(methylome.index.find_row_sites(signature.index.to_frame(index=False)))
    levels = compute_site_levels(counts, risk_groups.get_screen().min_depth)
    marker_levels = pd.DataFrame(levels.T, signature.index, methylome.samples)
    fractions = estimate_methylation_fractions(signature, marker_levels, config.min_markers, config.seed)
    results = BiologyResults()
    results.add_fractions(CELL_FRACTIONS, fractions, list(signature))
    results.add_associations(risk_groups.traits, risk_groups.patients)
    results.write_file(result_set)


def find_motifs(config: MotifsJobConfig, manifests: list[Path], regions: Path, cpgs: Path, result_set: Path) -> None:
    """Test the enrichment of motifs in each set of `regions`."""
    index = load_cpg_index(manifests)
    motifs = load_jaspar_motifs(config.source) if config.is_jaspar_release else read_motifs(Path(config.source))
    site_p = config.motifs.site_p
    region_results = BiologyResults.from_file(regions)
    outcome_regions, recipe_count = _read_outcome_regions(region_results, cpgs)
    if outcome_regions:
        outcome_regions = outcome_regions.limit_regions(
            motif_enrichment.TESTED_REGION_BUDGET, config.motifs.max_regions
        )
    pools = {}
    for name, spans, background in _iter_queries(region_results, cpgs, index):
        rng = create_rng(config.seed, name)
        pools[name] = motif_enrichment.draw_candidate_pool(spans[: config.motifs.max_regions], background, rng)
        if outcome_regions and not _is_dmr_query(name):
            pools[OUTCOME_POOL] = motif_enrichment.draw_candidate_pool(outcome_regions.spans, background, rng)
    sequences = motif_enrichment.match_sequences(pools, Path(config.genome), index)
    outcome_sequences = sequences.pop(OUTCOME_POOL, None)
    results = BiologyResults()
    for name, matched in sequences.items():
        with results.catch_not_estimable("motifs", name):
            table = motif_enrichment.compute_motif_enrichment(matched, motifs, site_p)
            if outcome_regions and outcome_sequences and outcome_sequences.sequences and not _is_dmr_query(name):
                counts = motif_enrichment.count_motif_sites(outcome_regions, outcome_sequences, motifs, site_p)
                table = apply_permutation_test(table, counts, two_sided=False, recipe_count=recipe_count)
                results.add_note("motifs", name, _describe_test(outcome_regions))
            else:
                table = drop_p_values(table)
            results.append_table(schemas.MOTIFS, table.assign(regions=name)[schemas.MOTIFS.column_names])
            if excluded_count := len(pools[name].blocks) - len(matched.blocks):
                note = f"{excluded_count:,} had no background of similar GC content, and were excluded"
                results.add_note("motifs", name, note)
    results.write_file(result_set)


def explain_methylation(
    config: ExplainMethylationJobConfig,
    manifests: list[Path],
    groups: Path,
    fit: Path,
    validation: Path,
    annotation: Path,
    regions: Path,
    cpgs: Path,
    partial_results: list[Path],
    result_set: Path,
    table: Path,
    output_directory: Path,
) -> None:
    """Annotate the model's regions and the DMRs, test enrichment, and publish the tables of all biology jobs."""
    risk_groups = RiskGroups.from_file(groups)
    methylome = open_methylome(manifests, list(risk_groups.patients.index))
    genome_annotation = Annotation(pd.read_parquet(annotation), methylome.index)
    results = BiologyResults()
    for path in (regions, *partial_results):
        results.merge_file(path)
    model_regions = tabulate_model_regions(read_fitted_model(fit))
    if len(model_regions):
        results.set_table(schemas.MODEL_REGIONS, genome_annotation.annotate_regions(model_regions))
        is_high = risk_groups.patients["high"].to_numpy()
        locus_tables = build_locus_tables(
            model_regions.head(config.locus_count),
            methylome,
            is_high,
            risk_groups.get_screen().min_depth,
            genome_annotation,
        )
        for name, locus_table in locus_tables.items():
            results.set_table(TABLE_SCHEMAS[name], locus_table)
    if len(results[schemas.DMRS]):
        results.set_table(schemas.DMRS, genome_annotation.annotate_regions(results[schemas.DMRS]))
    if len(genome_annotation.table):
        _assess_queries(results, config, genome_annotation, BiologyResults.from_file(regions), cpgs)
    results.require_prognostic_score(validation)
    results.write_results(config.reference_labels, result_set, table, output_directory)


def _assess_queries(
    results: BiologyResults,
    config: GeneSetsJobConfig,
    annotation: Annotation,
    region_results: BiologyResults,
    cpgs: Path,
) -> None:
    outcome_regions, recipe_count = _read_outcome_regions(region_results, cpgs)
    for name, spans, background in _iter_queries(region_results, cpgs, annotation.index):
        rng = create_rng(config.seed, name)
        test = EnrichmentTest(Query.from_regions(spans, background, annotation, rng))
        if outcome_regions and not _is_dmr_query(name):
            test = EnrichmentTest.from_permutations(test.query, outcome_regions, recipe_count, rng)
            results.add_note("enrichment", name, _describe_test(test.outcome_regions or outcome_regions))
        _append_enrichment(results, name, test.assess_features().assign(genes=""))
        if not len(annotation.gene_rows):
            continue
        for collection, path in config.collections.items():
            with results.catch_not_estimable("gene_sets", f"{name} in {collection}"):
                rows = test.assess_gene_sets(read_gene_sets(Path(path)), config.gene_sets)
                _append_enrichment(results, name, rows.assign(collection=collection))


def _append_enrichment(results: BiologyResults, query_name: str, rows: pd.DataFrame) -> None:
    schema = schemas.DMR_ENRICHMENT if _is_dmr_query(query_name) else schemas.ENRICHMENT
    results.append_table(schema, rows.assign(regions=query_name)[schema.column_names])


def _is_dmr_query(query_name: str) -> bool:
    """DMRs follow the fitted score, which permutations do not refit, so their enrichment has no null distribution."""
    return query_name.endswith("DMRs")


def _read_outcome_regions(region_results: BiologyResults, cpgs: Path) -> tuple[OutcomeRegions | None, int]:
    """Return the strongest hits of every outcome (None without permutations), and the number of compared recipes."""
    summary = region_results.summary.enrichment
    if summary is None or not summary["permutations"]:
        return None, 1
    with np.load(cpgs) as arrays:
        spans = Spans(arrays["start"], arrays["end"])
        return OutcomeRegions(spans, arrays["permutation"], summary["permutations"]), summary["recipes"]


def _describe_test(regions: OutcomeRegions) -> str:
    hit_counts = regions.sum_by_outcome()
    return (
        f"p and q compare the strongest {hit_counts[0]:,} with the hits of {regions.permutation_count:,} outcome "
        f"permutations, of which {np.count_nonzero(hit_counts[1:]):,} had any"
    )


def _iter_queries(
    region_results: BiologyResults, cpgs: Path, index: CpgIndex
) -> Iterator[tuple[str, Spans, Background]]:
    for background_name, queries in region_results[QUERIES].groupby("background", sort=False):
        genome_cpgs = get_linear_positions(index)
        background = Background(genome_cpgs[read_array(cpgs, str(background_name))], genome_cpgs)
        for name, intervals in queries.groupby("regions", sort=False):
            yield str(name), build_spans(intervals, index), background
