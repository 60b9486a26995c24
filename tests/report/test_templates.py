"""Every branch of every template renders under StrictUndefined, with the text that applies to the run."""

import re
from functools import cache, partial

import jinja2
import pytest
from report.builders import (
    ADDED_VALUE,
    APPARENT,
    CROSS_VALIDATED,
    ESTIMATE,
    MODEL,
    NOT_ESTIMABLE,
    PRIMARY_RESULT,
    REFERENCES,
    build_conclusion,
    build_evaluation,
    build_expression_run,
    build_methylation_run,
    build_recipe,
    build_run_without_model,
    build_workflow_run,
    extract_text,
    render_html,
)

from methprog.config.loading import load_recipe
from methprog.report import page
from methprog.report.page import get_template_environment

BRANCH_TAG = re.compile(r"{% (?:if|elif|else|for)\b.*?%}")
BRANCH_MARKER = re.compile(r"<!--branch (.*?)-->")
FROZEN_CONFIG = {"model": "/home/user/model.json"}
SUBTYPES = {"genes": 50, "compare_with": "PAM50"}
IMMUNE_REFERENCES = dict.fromkeys(["mcp_counter", "estimate", "immunophenoscore", "cell_signature"], "table.tsv")

# By name: (a function that builds the results, phrases that the page has, phrases that it lacks).
SCENARIOS = {
    "evaluate": (
        build_evaluation,
        [
            "in new patients, and adds to the clinical model. C-index 0.70 (0.60 to 0.80).",
            "The column risk was evaluated",
        ],
        ["How the features were chosen", "What the score means"],
    ),
    "evaluate without covariates or cutoff": (
        partial(
            build_evaluation,
            dict.fromkeys(["therapy", "subgroups", "added_value"]),
            conclusion=build_conclusion(added_value=NOT_ESTIMABLE | {"status": "not_estimable", "covariates": []}),
            covariates=[],
            nomogram=None,
            nomogram_failure_reason="there are no covariates",
            cutoff_is_frozen=False,
            is_simulated=True,
        ),
        [
            "No cutoff was given",
            "Not estimable: there are no covariates.",
            "This needs a clinical column",
            "simulated data",
        ],
        ["Adjusted for"],
    ),
    "no added value": (
        partial(
            build_evaluation,
            conclusion=build_conclusion(
                added_value=ADDED_VALUE | {"status": "no_evidence", "omitted_covariates": ["grade"]},
                within_centre=ESTIMATE,
            ),
        ),
        ["no evidence that it adds", "added effect of up to 2.50", "not adjusted for grade", "Within centres: 0.70"],
        [],
    ),
    "between centres": (
        partial(build_evaluation, conclusion=build_conclusion("between_centres")),
        ["no evidence that it does within them"],
        [],
    ),
    "missing therapy starts": (
        partial(
            build_evaluation, {"therapy": [{"missing_starts": 1, "start_column": "began"}], "cox": [NOT_ESTIMABLE]}
        ),
        ["Some cohorts are excluded here: the start month is missing for 1 treated patient.", "named began"],
        [],
    ),
    "no model": (
        build_run_without_model,
        ["No evidence of a signature.", "No model was found. No CpG passed the screen.", "For locus plots"],
        ["Risk groups", "Nomogram", "The score is the sum"],
    ),
    "no model, with biology": (
        partial(build_run_without_model, config={"references": REFERENCES}, biology={"files": {}}),
        ["There is no model.", "There are no hits of a screen to test.", "There are no regions to test."],
        [],
    ),
    "no model of expression, with biology": (
        partial(build_run_without_model, has_coordinates=False, has_read_counts=False, biology={"files": {}}),
        ["There is no model, and so no score to compare with.", "For GO, KEGG or other pathways"],
        [],
    ),
    "bisulfite, biology off": (
        partial(build_workflow_run, config={"biology": {"run": False}, "adjust_for": ["age"]}),
        [
            "The score has 2 regions.",
            "1 of 2 folds found a signature",
            "Both strands",
            "These sections are off",
            "adjusted for age",
        ],
        ["Alignment"],
    ),
    "no folds or permutations": (
        partial(
            build_methylation_run,
            dict.fromkeys(["folds", "permutations", "panel_curve", "cox"]),
            {"resampling": {"folds": 0, "permutations": 0}},
            conclusion=build_conclusion("unvalidated", primary_result=None),
            populations=[list(APPARENT.values())],
            enrichment={"permutations": 0, "recipes": 1},
            is_score_prognostic=False,
        ),
        [
            "The score has not been validated.",
            "There are folds but no p or q",
            "are descriptive",
            "no evidence about the outcome",
        ],
        ["The whole chain was cross-validated", "How many hits would chance give?"],
    ),
    "reads, with biology": (
        partial(build_methylation_run, {"enrichment": [{"kind": "feature"}] * 30, "patient_flow": [{"samples": 0}]}),
        [
            "aligned with minibwa",
            "The minimum p is 1 / 101",
            "5 more rows",
            "Doubts about sample identity: 1.",
            "No patient of cohort validation",
        ],
        ["For transcription-factor motifs", "could not be checked"],
    ),
    "reads by Bismark": (
        partial(build_methylation_run, config={"reads": {"aligner": "bismark", "extractor": "bismark"}}),
        ["Calls were counted by Bismark"],
        ["mapping quality"],
    ),
    "array": (
        partial(build_methylation_run, has_read_counts=False, model=MODEL | {"type": "cpg", "features": 150}),
        [
            "could not be checked against the array's genome build",
            "genome: FILE.fa",
            "The 2 features of largest effect",
        ],
        ["Both strands", "(5 reads)"],
    ),
    "compared recipes": (
        partial(
            build_methylation_run,
            {
                "recipes": [{"chosen": True}, {}],
                "permutations": [{"features": "pmrs", "permutations": 9, "p_value": 0.1}],
            },
            recipe=load_recipe("robust"),
            conclusion=build_conclusion(primary_result=PRIMARY_RESULT | CROSS_VALIDATED),
            enrichment={"permutations": 9, "recipes": 2},
        ),
        [
            "outcome in cross-validation",
            "the best of 2",
            "the least that 9 shuffles can give",
            "have C over 0.6",
            "Ridge Cox",
        ],
        [],
    ),
    "frozen model": (
        partial(build_workflow_run, config=FROZEN_CONFIG, recognises_training_samples=True, warning="Another assay."),
        [
            "The frozen model has 2 regions.",
            "Another 40 patients trained this model",
            "predict model.json",
            "Another assay.",
        ],
        ["How the features were chosen", "/home/user"],
    ),
    "frozen model that scored its training patients": (
        partial(build_workflow_run, config=FROZEN_CONFIG, conclusion=build_conclusion("training_only")),
        ["too few others from their cohort (40)"],
        ["C-index 0.70 (0.60 to 0.80)."],
    ),
    "frozen model that scored nobody": (
        partial(
            build_run_without_model,
            {"exclusions": [{"step": "scoring", "reason": "low coverage"}]},
            FROZEN_CONFIG,
            conclusion=build_conclusion("unscored", primary_result=None),
            model=MODEL,
        ),
        ["could not score any patient", "In 1 sample: low coverage.", "assay, platform and genome build"],
        ["No evidence"],
    ),
    "published weights": (
        partial(
            build_expression_run,
            config={"model": "published.yaml", "references": IMMUNE_REFERENCES},
            model=MODEL | {"type": "pair", "cutoff": None},
            cutoff_is_frozen=False,
            subtypes=None,
        ),
        [
            "has no cutoff for these data",
            "no hashes of its training samples",
            "ESTIMATE ranked all genes",
            "CIBERSORT's method, in",
        ],
        ["A score above", "Genome build"],
    ),
    "expression with subtypes": (
        partial(
            build_expression_run,
            config={"scaling": "cohort"},
            subtypes=SUBTYPES | {"overlap_test": "Fisher", "overlap_p_value": 0.2},
        ),
        [
            "z-scored within each cohort",
            "Against PAM50",
            "Fisher: p = 0.200.",
            "4% of random signatures",
            "5,000 genes",
        ],
        ["Both strands"],
    ),
    "subtypes without known labels": (
        partial(build_expression_run, {"subtype_overlap": None}, prognostic_genes={"genes": 200, "permutations": 0}),
        ["clustered on 50 genes", "They have no p or q"],
        ["Against PAM50"],
    ),
    "subtypes not estimable, biology off": (
        partial(build_expression_run, subtypes={"reason": "too few genes"}, biology=None),
        ["Not estimable: too few genes.", "For checkpoint genes"],
        ["clustered on"],
    ),
    "expression steps": (
        partial(
            build_expression_run,
            config={"gene_list": "genes.txt"},
            conclusion=build_conclusion(primary_result=PRIMARY_RESULT | {"is_holdout": True}),
            recipe=build_recipe(
                split={"training": 0.7},
                genes={},
                differential={"by": "tumour", "test": "moderated_t", "max_fdr": 0.05, "min_log2_change": 1},
                filter={"min_mad": 0.5, "max_zero_share": 0.2},
                pairs={"min_share": 0.2},
                cox={"max_p": 0.01, "max_fdr": 0.1},
                stepwise={},
                cutoff={"method": "roc"},
            ),
        ),
        [
            "They were set aside from discovery",
            "30% of discovery patients",
            "limited to a list of genes",
            "as in limma",
            "MAD over 0.5, a share of zeros of at most 0.2.",
            "p under 0.01 and a false discovery rate under 0.1.",
            "ROC at 3 years",
        ],
        ["The recipe follows"],
    ),
    "steps that do nothing": (
        partial(build_expression_run, recipe=build_recipe(split={"training": 1}, genes={}, filter={})),
        ["Recipe custom was applied"],
        ["were set aside", "limited to a list", "Candidates needed"],
    ),
}


def mark_branches(template_name, source):
    """Insert an HTML comment, with the template's name and position, at the start of each conditional block or loop."""

    def append_marker(tag):
        line_number = source.count("\n", 0, tag.start()) + 1
        return f"{tag[0]}<!--branch {template_name}:{line_number} offset {tag.start()}-->"

    return BRANCH_TAG.sub(append_marker, source)


class MarkingLoader(jinja2.PackageLoader):
    def get_source(self, environment, template):
        source, path, is_current = super().get_source(environment, template)
        return mark_branches(template, source), path, is_current


@cache
def get_marking_environment():
    return get_template_environment().overlay(loader=MarkingLoader("methprog.report"))


@cache
def render_scenario(name):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(page, "get_template_environment", get_marking_environment)
        return render_html(SCENARIOS[name][0]())


@pytest.mark.parametrize("name", SCENARIOS)
def test_page_has_text_of_scenario(name):
    _, expected_phrases, excluded_phrases = SCENARIOS[name]
    text = extract_text(BRANCH_MARKER.sub("", render_scenario(name)))
    assert [phrase for phrase in expected_phrases if phrase not in text] == []
    assert [phrase for phrase in excluded_phrases if phrase in text] == []


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_link_has_target(name):
    page_html = render_scenario(name)
    assert set(re.findall(r'href="#(\w+)"', page_html)) <= set(re.findall(r' id="(\w+)"', page_html))


def test_scenarios_render_every_template_branch():
    loader = MarkingLoader("methprog.report")
    sources = [loader.get_source(jinja2.Environment(), name)[0] for name in loader.list_templates()]
    rendered_branches = {branch for name in SCENARIOS for branch in BRANCH_MARKER.findall(render_scenario(name))}
    all_branches = set(BRANCH_MARKER.findall("".join(sources)))
    assert len(all_branches) > 100
    assert sorted(all_branches - rendered_branches) == []
