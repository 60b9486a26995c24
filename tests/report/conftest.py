import pytest
from report.builders import extract_text, render_html

from methprog.project.evaluate import analyse_table
from methprog.report.view import ResultView


@pytest.fixture
def analyse_patients(tmp_path):
    """Return a function that analyses the column `score` of a clinical table, as `methprog evaluate` does."""

    def analyse_clinical_table(table, **config):
        table.to_csv(tmp_path / "table.csv", index=False)
        return analyse_table(tmp_path / "table.csv", "score", {"outcome": {"unit": "months"}} | config)

    return analyse_clinical_table


@pytest.fixture
def render_text():
    """Return a function that gives the text of a result set's page. No figure is drawn, to keep the tests fast."""
    return lambda result_set: extract_text(render_html(ResultView(result_set)))
