"""Enrichment in features and gene sets: true effects are detected, and noise and confounders are not."""

import numpy as np
import pandas as pd
import planted
import pytest
from pytest import approx

from methprog.config.biology_types import GeneSetsConfig
from methprog.errors import NotEstimableError
from methprog.explain import pathways
from methprog.explain.annotation import ANNOTATION_DTYPES, Annotation
from methprog.explain.background import Background
from methprog.explain.enrichment import Query
from methprog.intervals.overlap import Spans, from_linear_coordinates, has_overlap
from methprog.methylation.regions import locate_spans


def build_query(regions, background, index, table, rng):
    table = table.reindex(columns=list(ANNOTATION_DTYPES), fill_value="").assign(is_coding=False)
    annotation = Annotation(table.astype(ANNOTATION_DTYPES), index)
    return Query(regions, background.draw_matched_spans(regions, 30, rng), background, annotation)


def build_tracks(**tracks):
    return pd.concat([track.assign(collection="tracks", set=name) for name, track in tracks.items()], ignore_index=True)


def test_draws_match_cpg_count_and_length(background, rng):
    regions = planted.build_cpg_spans(background.cpgs, rng.integers(59_000, size=200), rng.integers(2, 20, 200))
    draws = background.draw_matched_spans(regions, 20, rng)
    assert (background.count_cpgs(draws) == background.count_cpgs(regions)[:, None]).all()
    assert (from_linear_coordinates(draws.start)[0] == from_linear_coordinates(draws.end)[0]).all()
    ratios = (draws.end - draws.start) / (regions.end - regions.start)[:, None]
    assert (np.abs(np.log(ratios)) <= 0.15).mean() > 0.8


def test_true_track_is_enriched_and_random_tracks_are_not(index, background, rng):
    first = rng.integers(59_000, size=300)
    noise = {f"noise{track}": planted.draw_random_intervals(index, 800, 1000, rng) for track in range(300)}
    tracks = build_tracks(planted=locate_spans(index, first[:100]), **noise)
    regions = planted.build_cpg_spans(background.cpgs, first, 6)
    table = build_query(regions, background, index, tracks, rng).compute_feature_enrichment()
    assert table["set"].iloc[0] == "planted" and table["fold"].iloc[0] > 10 and table["p_value"].iloc[0] < 1e-20
    assert 0.02 < (table["p_value"][1:] < 0.05).mean() < 0.08


@pytest.mark.parametrize("size", [1, 6])
def test_cpg_density_does_not_confound_enrichment(index, background, rng, size):
    cpgs = background.cpgs
    dense_sites = np.flatnonzero(cpgs[20:] - cpgs[:-20] < np.quantile(cpgs[20:] - cpgs[:-20], 0.05))
    islands = build_tracks(islands=locate_spans(index, dense_sites, 21))
    density = background.count_cpgs(Spans(cpgs - 300, cpgs + 301))[:-6] if size == 1 else cpgs[:-6] - cpgs[5:-1]
    regions = planted.build_cpg_spans(cpgs, rng.choice(np.flatnonzero(density > np.quantile(density, 0.9)), 400), size)
    query = build_query(regions, background, index, islands, rng)
    unmatched_rate = has_overlap(planted.build_cpg_spans(cpgs, np.arange(59_000), size), query.annotation.spans).mean()
    (row,) = query.compute_feature_enrichment().itertuples()
    assert row.observed > 2.5 * 400 * unmatched_rate
    assert row.fold == approx(1, abs=0.12) and row.p_value > 0.01


def test_flanking_gaps_do_not_confound_enrichment(index, background, rng):
    first = np.flatnonzero(np.diff(background.cpgs[:-6]) > 300) + 1
    tracks = build_tracks(after_cpgs=planted.draw_random_intervals(index, 6000, 250, rng))
    regions = planted.build_cpg_spans(background.cpgs, first, 3)
    (row,) = build_query(regions, background, index, tracks, rng).compute_feature_enrichment().itertuples()
    assert row.size > 2000 and row.fold == approx(1, abs=0.15)


def test_background_has_only_screened_cpgs(index, background, rng):
    screened = Background(background.cpgs[:15_000])
    regions = planted.build_cpg_spans(screened.cpgs, rng.integers(14_000, size=100), 6)
    tracks = build_tracks(chr1=pd.DataFrame({"chrom": ["chr1"], "start": 0, "end": 10**8}))
    (row,) = build_query(regions, screened, index, tracks, rng).compute_feature_enrichment().itertuples()
    assert (row.fold, row.p_value) == (1, 1)


def test_gene_length_does_not_confound_gene_sets(index, background, rng):
    config = GeneSetsConfig()
    genes = planted.draw_random_intervals(index, 1500, rng.lognormal(7, 1.2, 1500).astype(int) + 50, rng)
    genes = genes.assign(collection="genes", set="gene body", label=[f"G{row}" for row in range(1500)])
    true_genes = genes.sample(30, random_state=1)
    first = np.append(rng.integers(59_000, size=400), index.find_row_sites(true_genes).clip(max=59_000))
    query = build_query(planted.build_cpg_spans(background.cpgs, first, 4), background, index, genes, rng)
    longest_genes = genes["label"][(genes["end"] - genes["start"]).nlargest(150).index]
    sets = {f"noise{seed}": list(genes["label"].sample(60, random_state=seed)) for seed in range(400)}
    sets |= {"long": list(longest_genes), "planted": list(true_genes["label"])}
    table = query.compute_gene_set_enrichment(sets, config).set_index("set")
    hit_genes = genes["label"][has_overlap(query.annotation.spans, query.regions)]
    unadjusted = pathways.compute_over_representation(hit_genes, genes["label"], sets, config).set_index("set")
    assert unadjusted["p_value"]["long"] < 1e-10 and table["p_value"]["long"] > 0.05
    assert table.index[0] == "planted" and table["q_value"]["planted"] < 1e-4
    assert 0.02 < (table["p_value"].filter(like="noise") < 0.05).mean() < 0.08
    with pytest.raises(NotEstimableError, match="7157"):
        query.compute_gene_set_enrichment({"entrez": ["7157"]}, config)
