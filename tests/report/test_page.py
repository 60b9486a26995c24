"""The files that the report writes, and the escaping of users' text."""

import base64
import html
import re

import jinja2
import pytest
from report.builders import (
    SCORE_BY_VARIABLE,
    build_evaluation,
    build_methylation_run,
    build_run_without_model,
    render_html,
)

from methprog.report import page

MARKUP = '<i>age</i> & "stage" {{ 7 * 191 }}'


@pytest.mark.parametrize("worker_count", [1, 2])
def test_report_embeds_and_saves_only_applicable_figures(tmp_path, worker_count):
    page.write_report(build_run_without_model({"funnel": [{}]}).result_set, tmp_path, worker_count)
    assert sorted(path.name for path in (tmp_path / "figures").iterdir()) == ["funnel.pdf", "funnel.png"]
    (embedded_png,) = re.findall('base64,([^"]*)', (tmp_path / "report.html").read_text())
    assert base64.b64decode(embedded_png) == (tmp_path / "figures" / "funnel.png").read_bytes()


@pytest.mark.config_key("title")
def test_title_is_page_title_and_heading():
    page_html = render_html(build_evaluation(config={"title": "Liver cohort"}))
    assert "<title>Liver cohort</title>" in page_html
    assert "<h1>Liver cohort " in page_html


def test_user_text_is_escaped_and_not_evaluated():
    tables = {
        "baseline": [{"cohort": MARKUP, "variable": MARKUP}],
        "cox": [{"cohort": MARKUP, "variable": MARKUP}],
        "enrichment": [{"kind": "gene set", "collection": MARKUP, "set": MARKUP}],
        "biology_notes": [{"section": "immune", "subject": MARKUP}],
    }
    config = {"title": MARKUP, "discovery": [MARKUP], "adjust_for": [MARKUP]}
    page_html = render_html(build_methylation_run(tables, config, warning=MARKUP, biology={"files": {MARKUP: MARKUP}}))
    assert "<i>" not in page_html and "1337" not in page_html
    assert html.unescape(page_html).count(MARKUP) == 14


def test_figure_label_is_not_parsed_as_math(tmp_path):
    results = build_evaluation(batch_values=SCORE_BY_VARIABLE | {"variables": {r"$\cost_$ 年": [1.0, 2.0, 3.0, 4.0]}})
    assert page.save_figure("score_by_batch", results, tmp_path).width_percent == 50


def test_undefined_template_name_raises_error():
    with pytest.raises(jinja2.UndefinedError, match="build"):
        render_html(build_methylation_run(model={"type": "region", "features": 1, "cutoff": 0, "scaling": "none"}))


def test_every_figure_is_used_by_template():
    loader = jinja2.PackageLoader("methprog.report")
    source = "".join(loader.get_source(jinja2.Environment(), name)[0] for name in loader.list_templates())
    assert set(re.findall(r'render_figure\("(\w+)"', source)) | {"summary"} == set(page.FIGURES)
