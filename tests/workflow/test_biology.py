"""The biology sections, through the workflow."""

import numpy as np
import pandas as pd
import planted
import pybigtools
import pytest
from support import read_tsv, write_file

from methprog.commands.scaffold import initialise_project
from methprog.io.files import read_json, write_table
from methprog.methylation.cpg_index import CpgIndex

MARKUP = "<b>a & $b$</b>"


def read_biology_section(runner):
    page = (runner / "results/report.html").read_text()
    return page.partition('<section id="biology">')[2].partition("</section>")[0]


def add_references(project):
    index = CpgIndex.from_directory(next((project / "store").glob("*/cpgs")))
    references = planted.write_references(
        project / "references", index, read_tsv(project / "data/planted_regions.tsv"), 60
    )
    references["tracks"][MARKUP] = references["tracks"]["planted"]
    project.update_config(references=references)
    return references


def test_report_without_references_lists_keys_to_supply(finished_project):
    page = read_biology_section(finished_project)
    assert all(f"references: {{{key}:" in page for key in ("genes", "tracks", "gene_sets", "motifs", "cell_signature"))
    table = read_tsv(finished_project / "results/enrichment.tsv")
    assert table.empty and {"set", "fold", "p_value"} <= set(table)


def test_check_lists_every_invalid_reference(project):
    write_file(project / "islands_hg19.bed", "chr1\t10\t20\n")
    write_file(project / "broken.bed", "chr1\tten\t20\n")
    tracks = {"a": "islands_hg19.bed", "b": "broken.bed", "c": "absent.bed"}
    project.update_config(references={"tracks": tracks}, genome_build="GRCh38")
    stderr = project.run_command("check", status=1).stderr
    assert "genome build hg19" in stderr and "broken.bed, line 1" in stderr and "no file 'absent.bed'" in stderr


@pytest.mark.slow
def test_true_effects_are_reported_and_removed_with_references(project):
    references = add_references(project)
    project.update_config(resampling={"folds": 2, "permutations": 39, "splits": 0})
    project.run()
    results = project / "results"
    true_regions = read_tsv(project / "data/planted_regions.tsv")
    table = read_tsv(results / "enrichment.tsv").set_index(["kind", "set"])
    assert table["fold"]["feature", "planted"] > 3 and table["p_value"]["feature", "planted"] <= 0.05
    assert read_tsv(results / "biology/dmr_enrichment.tsv")[["p_value", "q_value"]].isna().all(axis=None)
    assert table["q_value"]["gene set"].idxmin() == "planted" and table["p_value"]["gene set", "planted"] <= 0.05
    dmrs = read_tsv(results / "biology/dmrs.tsv")
    assert len(dmrs) > 8 and dmrs["tracks"].str.contains("planted").mean() > 0.85 and dmrs["in_model"].any()
    pairs = dmrs.merge(true_regions, on="chrom").query("start_x < end_y and start_y < end_x")
    assert (np.sign(pairs["difference"]) == pairs["direction"]).all()
    track = pybigtools.open(str(results / "browser/high_risk.bw"))
    assert np.nanmean(track.values(*dmrs.loc[0, ["chrom", "start", "end"]], fillna=None)) == pytest.approx(
        dmrs["level_high"][0], abs=0.05
    )
    assert len((results / "browser/pmrs.bed").read_text().splitlines()) == 1 + len(read_tsv(results / "pmrs.tsv"))

    # The groups are the report's, and the background is the screened CpGs.
    groups = pd.DataFrame(read_json(results / "work/biology/groups.json")["patients"]).merge(
        read_tsv(results / "scores.tsv"), on="sample"
    )
    assert len(groups) > 120 and (groups["high"] == (groups["group"] == "high")).all()
    assert (
        len(np.load(results / "work/biology/cpgs.npz")["screened"]) == read_tsv(results / "funnel.tsv")["features"][2]
    )

    page = read_biology_section(project)
    assert MARKUP not in page and "&lt;b&gt;a &amp; $b$" in page and "references: {" not in page
    assert all(f"figures/{name}.pdf" in page for name in ("loci", "feature_enrichment", "motif_enrichment", "dmrs"))
    assert "no better than chance" in page  # the simulator mixes no cell types

    project.update_config(covariates=["stage"], references=references | {"gene_sets": {}})
    assert {"compare_shard", "find_motifs", "deconvolve"}.isdisjoint(project.count_pending_jobs())
    write_file(project / "long.bed", "chr1\t90000000\t90000100\n")
    project.update_config(references={"tracks": {"long": "long.bed"}})
    assert "another genome build" in project.run_command("run", ".", "--cores", "1", status=1).stderr
    project.update_config(references={})
    project.run("results/enrichment.tsv", "results/browser")
    assert read_tsv(results / "enrichment.tsv").empty
    assert not [*results.glob("biology/*.tsv"), *results.glob("browser/*.b*")]


@pytest.mark.slow
def test_expression_measures_are_tested_against_score_subtype_and_mutation(empty_project):
    initialise_project(empty_project.root, "subtype-genes")
    clinical = read_tsv(empty_project / "config/clinical.tsv")
    genes = read_tsv(empty_project / "data/genes.tsv")
    signal, noise = (list(genes["gene"][mask]) for mask in (genes["planted"], ~genes["planted"]))
    write_table(
        empty_project / "config/clinical.tsv",
        clinical.assign(TP53_mut=(clinical["true_risk"] > 0).astype(int), tmb=clinical["true_risk"]),
    )
    rows = [(signal[0], "planted cells"), (noise[0], "other cells"), ("ABSENT", "unmeasured cells")]
    write_table(empty_project / "markers.txt", pd.DataFrame(rows, columns=["HUGO symbols", "Cell population"]))
    write_file(
        empty_project / "sets.gmt", "\t".join(["planted", "", *signal]) + "\n" + "\t".join(["other", "", *noise[:40]])
    )
    empty_project.update_config(
        steps={"subtypes": {"runs": 3, "ranks": [2]}, "lasso": {"repeats": 2}},
        resampling={"folds": 0, "permutations": 39, "random_signatures": 0},
        references={"mcp_counter": "markers.txt", "gene_sets": {"custom": "sets.gmt"}},
        biology={"genes": [signal[1].lower(), "ABSENT"], "gene_sets": {"permutations": 100}},
    )
    empty_project.run()
    table = read_tsv(empty_project / "results/biology/immune_associations.tsv").query("cohort == 'all patients'")
    q_values = table.set_index(["measure", "variable"])["q_value"]
    assert set(table["variable"]) >= {"score", "high risk", "subtype", "TP53 mutated", "TMB"}
    assert (
        max(q_values["planted cells", "score"], q_values[signal[1].upper(), "score"], q_values["TMB", "score"]) < 0.001
    )
    assert q_values["planted cells", "TP53 mutated"] < 0.01 < q_values["other cells", "TP53 mutated"]
    planted_rows = read_tsv(empty_project / "results/enrichment.tsv").query("set == 'planted'").set_index("regions")
    assert planted_rows["fold"]["model genes"] > 1.5 and np.isnan(planted_rows["p_value"]["model genes"])
    assert planted_rows["p_value"]["most prognostic genes"] <= 0.05
    assert read_tsv(empty_project / "results/biology/gsea.tsv")["cohort"].nunique() == 4
    page = read_biology_section(empty_project)
    assert "too few genes are measured for unmeasured cells" in page and "no matrix has ABSENT" in page
    assert "references: {immunophenoscore" in page and "figures/immune_by_group.pdf" in page
