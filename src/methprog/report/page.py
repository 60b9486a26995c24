"""The report: one self-contained HTML page, with each figure also as PDF and PNG."""

import base64
import logging
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure

from methprog.files import BUNDLED
from methprog.io.files import write_text
from methprog.io.yaml_files import read_yaml
from methprog.report import biology_tables, formatting, metric_tables, sample_tables, tables
from methprog.report.figures import clinical, enrichment, genes, immune, loci, nomogram, performance, quality, selection
from methprog.report.figures.style import FULL_WIDTH_INCHES, RC_PARAMS
from methprog.report.view import ResultView
from methprog.results import ALL_PATIENTS, ResultSet

PNG_DPI = 200
PDF_DPI = 300  # of rasterised layers
# The keys are the file names under figures/, and the names that the templates use.
FIGURES: dict[str, Callable[[ResultView], Figure | None]] = {
    "summary": performance.draw_summary,
    "roc": performance.draw_roc_curves,
    "kaplan_meier": performance.draw_kaplan_meier,
    "risk_plot": performance.draw_risk_plot,
    "heatmap": performance.draw_feature_heatmap,
    "calibration": performance.draw_calibration,
    "decision_curves": performance.draw_decision_curves,
    "alignment": quality.draw_alignment_qc,
    "read_curves": quality.draw_read_curves,
    "funnel": selection.draw_funnel,
    "screen": selection.draw_screen,
    "forest_tuning": selection.draw_forest_tuning,
    "lasso_path": selection.draw_lasso_path,
    "permutations": selection.draw_permutations,
    "confirmation": selection.draw_confirmation,
    "panel_curve": selection.draw_panel_curve,
    "differential": genes.draw_differential_expression,
    "subtype_consensus": genes.draw_subtype_consensus,
    "subtype_survival": genes.draw_subtype_survival,
    "random_signatures": genes.draw_random_signatures,
    "endpoint_survival": genes.draw_endpoint_survival,
    "score_by_mutation": clinical.draw_score_by_mutation,
    "cox": clinical.draw_cox_models,
    "subgroups": clinical.draw_subgroups,
    "subgroup_survival": clinical.draw_subgroup_survival,
    "score_by_variable": clinical.draw_score_by_variable,
    "auc_over_time": clinical.draw_auc_over_time,
    "strata_survival": clinical.draw_strata_survival,
    "therapy_survival": clinical.draw_therapy_survival,
    "nomogram": nomogram.draw_nomogram,
    "nomogram_calibration": nomogram.draw_nomogram_calibration,
    "components": clinical.draw_components,
    "score_by_batch": clinical.draw_score_by_batch,
    "loci": loci.draw_loci,
    "feature_enrichment": enrichment.draw_feature_enrichment,
    "gene_set_enrichment": enrichment.draw_gene_set_enrichment,
    "motif_enrichment": enrichment.draw_motif_enrichment,
    "gsea": enrichment.draw_gsea,
    "dmrs": enrichment.draw_dmrs,
    "dmr_feature_enrichment": enrichment.draw_dmr_feature_enrichment,
    "dmr_gene_set_enrichment": enrichment.draw_dmr_gene_set_enrichment,
    "immune_by_group": immune.draw_immune_by_group,
    "immune_associations": immune.draw_immune_associations,
}
# The names that every template can use, apart from those of one run.
TEMPLATE_GLOBALS = {
    "ALL_PATIENTS": ALL_PATIENTS,
    "FEATURE_TYPE_LABELS": formatting.FEATURE_TYPE_LABELS,
    "KIND_LABELS": formatting.KIND_LABELS,
    "format_count": formatting.format_count,
    "format_estimate": formatting.format_estimate,
    "format_number": formatting.format_number,
    "format_p_statement": formatting.format_p_statement,
    "format_percentage": formatting.format_percentage,
    "format_population": formatting.format_population,
    "format_years": formatting.format_years,
    "get_file_name": formatting.get_file_name,
    "tables": tables,
    "biology_tables": biology_tables,
    "metric_tables": metric_tables,
    "sample_tables": sample_tables,
}

log = logging.getLogger(__name__)


class EmbeddedImage(NamedTuple):
    png_base64: str
    width_percent: int  # of the page's width


def write_report(result_set: ResultSet, output_directory: Path, worker_count: int = 1) -> None:
    """Write report.html and figures/ to `output_directory`, drawing the figures in `worker_count` processes."""
    results = ResultView(result_set)
    figure_directory = output_directory / "figures"
    figure_directory.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(worker_count) if worker_count > 1 else ThreadPoolExecutor(1) as executor:
        images = executor.map(partial(save_figure, results=results, output_directory=figure_directory), FIGURES)
        images_by_name = dict(zip(FIGURES, images, strict=True))
    write_text(output_directory / "report.html", render_page(results, images_by_name))


def save_figure(name: str, results: ResultView, output_directory: Path) -> EmbeddedImage | None:
    """Draw the figure `name` of FIGURES, and save it as PNG and PDF. Return None if it does not apply."""
    with matplotlib.rc_context(RC_PARAMS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's tables still show such labels
        figure = FIGURES[name](results)
        if figure is None:
            return None
        png_path = output_directory / f"{name}.png"
        figure.savefig(png_path, dpi=PNG_DPI, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine("none")  # reuse the PNG's layout, which is half the cost of saving
        figure.savefig(png_path.with_suffix(".pdf"), dpi=PDF_DPI, metadata={"CreationDate": None})
    log.info("Drew %s", name)
    width_percent = round(100 * figure.get_figwidth() / FULL_WIDTH_INCHES)
    return EmbeddedImage(base64.b64encode(png_path.read_bytes()).decode(), width_percent)


def render_page(results: ResultView, images: Mapping[str, EmbeddedImage | None]) -> str:
    """Return the HTML of the report. `images` has every key of FIGURES, with None for a figure that does not apply."""
    recipe = results.summary.recipe
    template = get_template_environment().get_template("report.html")
    return template.render(
        results=results,
        summary=results.summary,
        config=results.summary.config,
        steps={step.name: step for step in recipe.steps} if recipe else {},
        figures=images,
    )


@cache
def get_template_environment() -> jinja2.Environment:
    """Return the Jinja environment, which escapes all values and raises UndefinedError for an unknown name."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("methprog.report"),
        autoescape=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= TEMPLATE_GLOBALS | {"tripod_items": read_yaml(BUNDLED / "resources" / "tripod.yaml")}
    return environment
