"""Each figure's content, and the cases in which it does not apply."""

from functools import cache

import numpy as np
import pytest
from matplotlib.text import Text
from report.builders import (
    NOT_ESTIMABLE,
    SCORE_BY_VARIABLE,
    build_evaluation,
    build_expression_run,
    build_methylation_run,
    build_results,
)

from methprog.report.page import FIGURES

# Labels that each figure must have, by the name of its file.
METHYLATION_LABELS = {
    "summary": ["validation,\nexternal", "0.70 (0.60 to 0.80)", "HR 0.70 (0.60 to 0.80); log-rank p = 0.012"],
    "roc": ["validation, external", "1 y: 0.70 (0.60 to 0.80)"],
    "kaplan_meier": ["discovery, cross-validated", "low", "high"],
    "risk_plot": ["discovery, apparent", "censored"],
    "heatmap": ["first", "second", "Methylation"],
    "calibration": ["validation, external", "1 year"],
    "decision_curves": ["1 year", "treat all"],
    "alignment": ["Mapping rate", "Methylation of pUC19"],
    "read_curves": ["M-bias, read 1", "Insert size"],
    "funnel": ["screen: C over 0.6", "1,234"],
    "screen": ["1", "2", "in the model"],
    "forest_tuning": ["node size 3", "chosen"],
    "lasso_path": ["LASSO path", "Choice of penalty"],
    "permutations": ["PMRs", "observed"],
    "confirmation": ["PMRs", "real"],
    "panel_curve": ["5", "10"],
    "endpoint_survival": ["relapse\nvalidation, external"],
    "score_by_mutation": ["age", "II"],
    "cox": ["Univariate Cox: validation, external", "score (per SD)"],
    "subgroups": ["stage: II  (20/40)"],
    "subgroup_survival": ["stage: II"],
    "score_by_variable": ["age", "II"],
    "auc_over_time": ["signature"],
    "strata_survival": ["Q1", "Q3"],
    "therapy_survival": ["signature: others", "validation, external; years from the 3-month landmark"],
    "nomogram": ["Total points", "stage", "II", "Survival at 3 years", "0.9"],
    "nomogram_calibration": ["3 years"],
    "components": ["PC1 (30%)", "PC2 (10%)", "validation"],
    "score_by_batch": ["age", "II"],
    "loci": ["first\nweight 0.500", "TP53 →", "islands"],
    "feature_enrichment": ["PMRs (17)", "island", "4 / 0.50,  q = 0.010"],
    "gene_set_enrichment": ["PMRs: GO", "DNA repair"],
    "motif_enrichment": ["PMRs: motifs", "CTCF  CCGC"],
    "dmrs": ["hypermethylated (0)", "hypomethylated (1)"],
    "dmr_feature_enrichment": ["DMRs (17)", "4 / 0.50"],
    "dmr_gene_set_enrichment": ["DMRs: GO", "DNA repair"],
    "immune_by_group": ["TMB\nburden", "q = 0.020"],
    "immune_associations": ["burden: TMB", "score, validation", "0.70"],
}
EXPRESSION_LABELS = {
    "heatmap": ["z-score"],
    "differential": ["tumour against normal", "higher: 1", "lower: 0", "MKI67"],
    "subtype_consensus": ["Consensus of 2 subtypes"],
    "subtype_survival": ["main outcome\nvalidation, external", "C1", "C2"],
    "random_signatures": ["validation, external", "random genes"],
    "gsea": ["GO: validation", "DNA repair"],
}

get_empty_results = cache(build_results)
get_methylation_run = cache(build_methylation_run)
get_expression_run = cache(build_expression_run)


def collect_labels(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def test_figure_file_names_are_pinned():
    assert set(FIGURES) == {*METHYLATION_LABELS, *EXPRESSION_LABELS}


@pytest.mark.parametrize("name", FIGURES)
def test_figure_does_not_apply_to_empty_results(name):
    assert FIGURES[name](get_empty_results()) is None


@pytest.mark.parametrize("name", METHYLATION_LABELS)
def test_methylation_figure_has_expected_labels(name):
    assert set(METHYLATION_LABELS[name]) <= collect_labels(FIGURES[name](get_methylation_run()))


@pytest.mark.parametrize("name", EXPRESSION_LABELS)
def test_expression_figure_has_expected_labels(name):
    assert set(EXPRESSION_LABELS[name]) <= collect_labels(FIGURES[name](get_expression_run()))


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("cox", {"tables": {"cox": [NOT_ESTIMABLE]}}),
        ("calibration", {"tables": {"calibration_curves": [{"cohort": "all patients"}]}}),
        ("risk_plot", {"populations": [["discovery", "cross_validated"]]}),
        ("components", {"tables": {"components": [{"PC1": 1.0}]}}),
        ("feature_enrichment", {"tables": {"enrichment": [{"kind": "feature", "fold": np.nan}]}}),
        ("gene_set_enrichment", {"tables": {"enrichment": [{"kind": "gene set", "observed": 0}]}}),
        ("score_by_variable", {"clinical_values": SCORE_BY_VARIABLE | {"variables": {}}}),
        ("lasso_path", {"fit": {"reason": None, "lasso": None, "importance": None}}),
        ("subtype_consensus", {"subtypes": {"reason": "too few genes"}}),
    ],
)
def test_figure_does_not_apply_without_plottable_values(name, overrides):
    assert FIGURES[name](build_methylation_run(**overrides)) is None


def test_screen_offsets_chromosomes_and_marks_recipe_threshold():
    first_points, second_points, _, *thresholds = FIGURES["screen"](get_methylation_run()).axes[0].lines
    assert [line.get_xydata().tolist() for line in (first_points, second_points)] == [[[10, 0.7]], [[120, 0.3]]]
    assert [line.get_ydata()[0] for line in thresholds] == pytest.approx([0.6, 0.4])


def test_alignment_figure_marks_configured_threshold():
    figure = FIGURES["alignment"](build_methylation_run(config={"qc": {"min_mapping": 0.45}}))
    assert figure.axes[0].lines[-1].get_ydata()[0] == 0.45


def test_heatmap_rows_are_in_descending_order_of_coefficient():
    value_axes = FIGURES["heatmap"](get_methylation_run()).axes[2]
    assert [label.get_text() for label in value_axes.get_yticklabels()] == ["second", "first"]
    assert value_axes.images[0].get_array().tolist() == [[0.5] * 4, [0, 0.25, 0.5, 0.75]]


def test_rare_category_is_not_labelled():
    assert "rare" not in collect_labels(FIGURES["score_by_variable"](build_evaluation()))


def test_nomogram_omits_survival_beyond_total_points():
    assert "0.05" not in collect_labels(FIGURES["nomogram"](build_evaluation()))


def test_untested_enrichment_has_open_bars():
    tested_bar, untested_bar = (
        FIGURES[name](get_methylation_run()).axes[0].patches[0]
        for name in ("feature_enrichment", "dmr_feature_enrichment")
    )
    assert (tested_bar.get_fill(), untested_bar.get_fill()) == (True, False)


def test_cohorts_with_equal_shortened_names_keep_their_panels():
    rows = [{"collection": "GO", "cohort": "x" * 60 + suffix, "set": suffix, "nes": 1.5} for suffix in "ab"]
    assert len(FIGURES["gsea"](build_results({"gsea": rows})).axes) == 2
