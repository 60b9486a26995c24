"""Small synthetic result sets, checked against the table schemas, for the report's unit tests."""

import html
import re

import numpy as np
import pandas as pd

from methprog.config.loading import load_recipe, parse_config
from methprog.config.steps import Recipe
from methprog.report import page
from methprog.report.read_qc import ALIGNMENT_MEASURES
from methprog.report.view import ResultView
from methprog.result_schemas import TABLE_SCHEMAS
from methprog.result_summary import Summary
from methprog.results import ResultSet

EXTERNAL = {"cohort": "validation", "kind": "external"}
CROSS_VALIDATED = {"cohort": "discovery", "kind": "cross_validated"}
APPARENT = {"cohort": "discovery", "kind": "apparent"}
POPULATIONS = (EXTERNAL, CROSS_VALIDATED, APPARENT)
ESTIMATE = {"estimate": 0.7, "lower": 0.6, "upper": 0.8, "p_value": 0.012, "note": "", "patients": 40, "events": 20}
NOT_ESTIMABLE = dict.fromkeys(["estimate", "lower", "upper", "p_value"], np.nan) | {"note": "not estimable: no events"}
PRIMARY_RESULT = EXTERNAL | ESTIMATE | {"is_holdout": False}
ADDED_VALUE = ESTIMATE | {"status": "adds", "covariates": ["age"], "omitted_covariates": [], "upper": 2.5}
MODEL = {"cutoff": 0.25, "type": "region", "features": 2, "build": "GRCh38", "scaling": "none"}
SAMPLES = ["S1", "S2", "S3", "S4"]
DEFAULT_CELLS = {"text": "", "integer": 1, "number": 0.5, "boolean": False}
SCORE_BY_VARIABLE = EXTERNAL | {
    "score": [1.0, 2.0, 3.0, 4.0],
    "variables": {"age": [50.0, 60.0, 70.0, 80.0], "stage": ["II", "II", "II", "rare"]},
    "is_cohort_centred": False,
}
REFERENCES = {
    "genes": "genes.gtf",
    "tracks": {"islands": "islands.bed"},
    "gene_sets": {"GO": "go.gmt"},
    "motifs": "motifs.txt",
    "cell_signature": "cells.tsv",
}


def build_table(table_name, rows):
    """Return a table of `rows`. A required column that a row lacks has its value in ESTIMATE, or a placeholder."""
    defaults = {
        column.name: (EXTERNAL | ESTIMATE).get(column.name, DEFAULT_CELLS[column.dtype])
        for column in TABLE_SCHEMAS[table_name].columns
        if not column.is_optional
    }
    return pd.DataFrame([defaults | row for row in rows])


def build_conclusion(status="evidence", **changes):
    defaults = {"reason": "", "rule": "", "primary_result": PRIMARY_RESULT, "within_centre": None}
    return defaults | {"status": status, "added_value": ADDED_VALUE if status == "evidence" else None} | changes


def build_recipe(**steps):
    return Recipe.model_validate({"name": "custom", "steps": steps})


def build_results(tables=None, config=None, **summary_fields):
    """Return a view of `tables` (lists of rows, by name) and of a summary that by default has no population."""
    summary_fields.setdefault("conclusion", build_conclusion("no_evidence", primary_result=None))
    project_config = parse_config({"clinical": "clinical.tsv", "outcome": {"unit": "months"}} | (config or {}))
    result_set = ResultSet(Summary(config=project_config, **summary_fields))
    for table_name, rows in (tables or {}).items():
        if rows:
            result_set.set_table(TABLE_SCHEMAS[table_name], build_table(table_name, rows))
    return ResultView(result_set)


def build_survival_rows(groups=("low", "high"), **labels):
    steps = [(0, 4, 0, 1.0), (1, 4, 1, 0.75), (2, 2, 0, 0.75)]
    return [
        labels | {"group": group, "years": years, "at_risk": at_risk, "events": events, "survival": survival}
        for group in groups
        for years, at_risk, events, survival in steps
    ]


def build_evaluation(tables=None, config=None, **summary_fields):
    """Return the results of `methprog evaluate`, with every clinical analysis. The arguments override the defaults."""
    metrics = [("c_index", np.nan), ("hazard_ratio", np.nan), ("log_rank", np.nan), ("auc", 1), ("auc", 2), ("auc", 3)]
    default_tables = {
        "patient_flow": [{"listed": 40, "samples": 40, "excluded_training": 0}],
        "baseline": [{"variable": "age", "level": "median", "value": "61"}],
        "metrics": [
            population | {"score": "signature", "metric": metric, "horizon_years": years}
            for population in POPULATIONS
            for metric, years in metrics
        ],
        "survival_curves": [row for population in POPULATIONS for row in build_survival_rows(**population)],
        "risk_order": [
            population | {"sample": sample, "score": index, "high": index > 1, "event": index % 2 == 0}
            for population in POPULATIONS
            for index, sample in enumerate(SAMPLES)
        ],
        "roc_curves": [{"horizon_years": 1}],
        "calibration_curves": [{"horizon_years": 1}],
        "decision_curves": [{"horizon_years": 1}],
        "endpoints": [{"endpoint": "relapse", "metric": "auc", "horizon_years": 1}],
        "endpoint_curves": build_survival_rows(endpoint="relapse"),
        "cox": [{"model": "univariate", "variable": "score (per SD)"}],
        "added_value": [{"metric": "c_index_gain"}],
        "subgroups": [{"variable": "stage", "level": "II"}],
        "subgroup_curves": build_survival_rows(variable="stage", level="II"),
        "associations": [{"variable": "age"}],
        "batch_associations": [{"cohort": "all patients", "variable": "centre"}],
        "risk_group_associations": [{"variable": "TP53"}],
        "comparisons": [{"comparator": "clinical model", "metric": "c_index"}],
        "comparator_notes": [{"score": "TNM"}],
        "strata": [{"score": "signature"}],
        "strata_curves": build_survival_rows(["Q1", "Q2", "Q3"], score="signature"),
        "therapy": [{"missing_starts": 0}],
        "therapy_curves": build_survival_rows(["no therapy", "therapy"], score="signature", stratum="others"),
    }
    nomogram = CROSS_VALIDATED | {
        "patients": 40,
        "c_index": 0.75,
        "corrected_c_index": 0.72,
        "resamples": 200,
        "max_points": 140,
        "axes": [
            {"variable": "score", "categorical": False, "values": [-2, 2], "points": [0, 100]},
            {"variable": "stage", "categorical": True, "values": ["I", "II"], "points": [0, 40]},
        ],
        "survival": [{"years": 3, "survival": [0.9, 0.5, 0.05], "points": [20, 90, 500]}],
        "calibration": [ESTIMATE | {"horizon_years": 3, "predicted": 0.4, "corrected": 0.65}],
    }
    default_fields = {
        "conclusion": build_conclusion(),
        "populations": [list(population.values()) for population in POPULATIONS],
        "covariates": ["age"],
        "versions": {"methprog": "1.0", "numpy": "2.0"},
        "evaluated_column": "risk",
        "nomogram": nomogram,
        **dict.fromkeys(["clinical_values", "batch_values", "mutation_values"], SCORE_BY_VARIABLE),
    }
    return build_results(default_tables | (tables or {}), config, **(default_fields | summary_fields))


def build_workflow_run(tables=None, config=None, **summary_fields):
    """Return the results of a bisulfite run that found a model, without the biology sections."""
    default_tables = {
        "qc": [{"sample": sample} for sample in SAMPLES],
        "funnel": [{"step": "screen", "criterion": "C over 0.6", "features": 1234}],
        "permutations": [{"features": "pmrs", "observed": 17, "permutations": 100}],
        "confirmation": [{"split": split, "features": "pmrs"} for split in range(2)],
        "forest_tuning": [{"mtry": 2, "node_size": 3, "chosen": True}],
        "folds": [{"fit": "fold1", "features": 2}, {"fit": "fold2", "features": 0}],
        "panel_curve": [{"features": 5}, {"features": 10}],
        "blend": [{}],
        "features": [
            {"name": name, "weight": weight, "chrom": "chr1", "start": 10, "c_index (discovery, apparent)": 0.7}
            for name, weight in (("first", -1.0), ("second", 2.0))
        ],
        "feature_levels": [
            {"sample": sample, "first": index / 4, "second": 0.5} for index, sample in enumerate(SAMPLES)
        ],
        "components": [{"sample": sample, "PC1": 1.0, "PC2": 2.0} for sample in SAMPLES],
        "component_associations": [{"component": "PC1"}],
        "usage": [{"rule": "screen_shard"}],
    }
    lasso = {"penalty": [1, 0.1], "path": [[0, 0], [1, 0]], "deviance": [9, 8], "deviance_error": [1, 1], "chosen": 1}
    default_fields = {
        "evaluated_column": None,
        "recipe": load_recipe("pms"),
        "has_coordinates": True,
        "has_read_counts": True,
        "model": MODEL,
        "fit": {"reason": None, "lasso": lasso, "importance": [1, 0.5]},
        "screen": {
            "chromosomes": {"chrom": ["chr1", "chr2"], "end": [100, 50]},
            "points": {"chrom": ["chr1", "chr2"], "start": [10, 20], "c_index": [0.7, 0.3]},
            "histogram": {"c_index": [0.4, 0.6], "cpgs": [10, 20]},
        },
        "null_counts": {"pmrs": [0, 1, 3]},
        "components": {"feature_count": 5000, "variance_fractions": [0.3, 0.1]},
    }
    return build_evaluation(default_tables | (tables or {}), config, **(default_fields | summary_fields))


def build_run_without_model(tables=None, config=None, **summary_fields):
    """Return the results of a bisulfite run in which no feature passed, so that no patient has a score."""
    default_fields = {
        "conclusion": build_conclusion("no_evidence", primary_result=None, reason="No model was found."),
        "recipe": load_recipe("pms"),
        "has_coordinates": True,
        "has_read_counts": True,
        "fit": {"reason": "No CpG passed the screen.", "lasso": None, "importance": None},
    }
    return build_results({"patient_flow": [{}]} | (tables or {}), config, **(default_fields | summary_fields))


def build_methylation_run(tables=None, config=None, **summary_fields):
    """Return the results of a bisulfite run from reads, with every biology section."""
    enrichment = {"regions": "PMRs", "collection": "GO", "size": 17, "observed": 4, "fold": 8.0, "q_value": 0.01}
    enrichment_rows = [
        enrichment | {"kind": "feature", "set": "island"},
        enrichment | {"kind": "gene set", "set": "DNA repair"},
    ]
    interval = {"locus": "first", "start": 0, "end": 50, "strand": "+", "is_coding": True}
    default_tables = {
        "qc": [{"sample": sample, "reads_used": 10} | dict.fromkeys(ALIGNMENT_MEASURES, 1) for sample in SAMPLES],
        "read_curves": [
            {"sample": "S1", "curve": curve, "x": x} for curve in ("bias_read1", "inserts") for x in (1, 2)
        ],
        "identity": [{"samples": "S1", "finding": "sex mismatch"}],
        "enrichment": enrichment_rows,
        "dmr_enrichment": [row | {"regions": "DMRs", "q_value": np.nan} for row in enrichment_rows],
        "motifs": [{"regions": "PMRs", "factor": "CTCF", "consensus": "nCCGCn"}],
        "dmrs": [{"chrom": "chr1", "start": 9, "end": 20, "difference": -0.3, "in_model": True}],
        "model_regions": [{"name": "first"}],
        "loci": [{"name": "first", "start": 10, "end": 20, "window_start": 0, "window_end": 50}],
        "locus_levels": [{"locus": "first", "position": 12}],
        "locus_features": [
            interval | {"collection": "genes", "set": "exon", "label": "TP53"},
            interval | {"collection": "tracks", "set": "islands"},
        ],
        "immune_values": [
            {"sample": sample, "method": "burden", "measure": "TMB", "high": index > 1}
            for index, sample in enumerate(SAMPLES)
        ],
        "immune_associations": [
            {"method": "burden", "measure": "TMB", "variable": variable, "q_value": 0.02}
            for variable in ("high risk", "score")
        ],
        "marker_coverage": [{"method": "MCP-counter"}],
        "biology_notes": [{"section": "motifs", "subject": "PMRs", "note": "too few regions"}],
    }
    default_fields = {
        "biology": {"files": {"genes": "genes.gtf", "motifs": "motifs.txt"}},
        "is_score_prognostic": True,
        "enrichment": {"permutations": 100, "recipes": 1},
        "dmrs": {"cpgs": 4000, "candidates": 30, "high": 20, "low": 21},
    }
    config = {"references": REFERENCES} | (config or {})
    return build_workflow_run(default_tables | (tables or {}), config, **(default_fields | summary_fields))


def build_expression_run(tables=None, config=None, **summary_fields):
    """Return the results of an expression run with differential expression, subtypes and the biology sections."""
    default_tables = {
        "differential": [{"log2_fold_change": 2, "passes": True}, {"log2_fold_change": 0}],
        "subtypes": [{"subtype": "C1"}, {"subtype": "C2"}],
        "subtype_curves": build_survival_rows(["C1", "C2"], endpoint="main outcome"),
        "subtype_survival": [{"endpoint": "main outcome"}],
        "subtype_overlap": [{"known": "basal", "subtype": "C1"}, {"known": "luminal", "subtype": "C2"}],
        "random_signatures": [{"c_index": 0.5}, {"c_index": 0.6}],
        "gsea": [{"collection": "GO", "set": "DNA repair", "nes": 1.8}],
    }
    default_fields = {
        "recipe": load_recipe("subtype-genes"),
        "has_coordinates": False,
        "has_read_counts": False,
        "screen": None,
        "model": MODEL | {"type": "gene", "scaling": "cohort"},
        "differential": {
            "contrast": "tumour against normal",
            "test": "moderated t-test",
            "heatmap": {"in_group": [True, False], "values": [[1], [2]], "genes": ["MKI67"]},
        },
        "subtypes": {
            "genes": 50,
            "rank": 2,
            "cophenetic": {"2": 0.9, "3": 0.8},
            "agreement": [[1, 0], [0, 1]],
            "compare_with": "PAM50",
        },
        "random_signatures": {"median": 0.55, "fraction_as_good": 0.04},
        "biology": {"files": {}},
        "is_score_prognostic": True,
        "prognostic_genes": {"genes": 200, "permutations": 100},
    }
    config = {"assay": "expression", "references": {"gene_sets": {"GO": "go.gmt"}}} | (config or {})
    return build_workflow_run(default_tables | (tables or {}), config, **(default_fields | summary_fields))


def render_html(results):
    """Return the page, with a placeholder for every figure."""
    return page.render_page(results, dict.fromkeys(page.FIGURES, page.EmbeddedImage("", 100)))


def extract_text(page_html):
    return html.unescape(" ".join(re.sub("<[^>]*>", " ", page_html).split()))
