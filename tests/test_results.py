"""Result sets, their schemas, and the reference page that is generated from them."""

import numpy as np
import pandas as pd
import pytest
import table_reference
from support import build_config

from methprog.config.loading import load_recipe
from methprog.result_schemas import TABLE_SCHEMAS
from methprog.result_schemas.base import SchemaError
from methprog.result_schemas.clinical import COX
from methprog.result_schemas.samples import COMPONENTS
from methprog.result_schemas.selection import FOREST_TUNING, FUNNEL
from methprog.result_summary import BiologySummary, Summary
from methprog.results import MAIN_TABLES, BiologyResultSet, ResultSet, TableSet

FUNNEL_ROW = {"step": "screen", "criterion": "C > 0.6", "features": 12}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (FUNNEL_ROW | {"featurs": 1}, "unknown column 'featurs'"),
        ({"step": "screen", "features": 12}, r"missing columns \['criterion'\]"),
        (FUNNEL_ROW | {"features": "12"}, "'features'.*not integer"),
        (FUNNEL_ROW | {"features": 1.5}, "'features'.*not integer"),
        (FUNNEL_ROW | {"features": True}, "'features'.*not integer"),
        (FUNNEL_ROW | {"step": 1}, "'step'.*not text"),
    ],
)
def test_add_rows_rejects_invalid_row_among_valid_rows(row, message):
    table_set = TableSet()
    with pytest.raises(SchemaError, match=f"table funnel: .*{message}"):
        table_set.add_rows(FUNNEL, [FUNNEL_ROW, row])
    assert not table_set.tables


@pytest.mark.parametrize("missing_value", [None, np.nan, pd.NA])
def test_every_dtype_accepts_missing_values(missing_value):
    table_set = TableSet()
    row = {"error": 0.3, "mtry": 2, "node_size": 3, "chosen": True}
    table_set.add_rows(FOREST_TUNING, [row, dict.fromkeys(row, missing_value)])
    table_set.add_rows(FUNNEL, [dict.fromkeys(FUNNEL_ROW, missing_value)])
    assert table_set[FOREST_TUNING].count().tolist() == [1, 1, 1, 1]
    assert table_set[FUNNEL].isna().all(axis=None)


def test_optional_column_is_absent_until_some_row_has_it():
    table_set = TableSet()
    row = dict.fromkeys(COX.required_names)
    table_set.add_rows(COX, [row])
    assert list(table_set["cox"]) == COX.required_names
    table_set.add_rows(COX, [{"patients": 3} | row])
    assert list(table_set["cox"]) == [*COX.required_names, "patients"]


def test_column_family_checks_names_and_dtype():
    table = pd.DataFrame({"sample": ["a"], "cohort": "x", "centre": "y", "PC1": 0.5, "PC12": 1.0})
    TableSet().set_table(COMPONENTS, table)
    with pytest.raises(SchemaError, match="unknown column 'PC1x'"):
        TableSet().set_table(COMPONENTS, table.assign(PC1x=0.5))
    with pytest.raises(SchemaError, match=r"'PC2'.*not number"):
        TableSet().set_table(COMPONENTS, table.assign(PC2="high"))


@pytest.mark.parametrize("name", TABLE_SCHEMAS)
def test_absent_table_has_columns_but_is_not_stored(name):
    table_set = TableSet()
    table_set.add_rows(TABLE_SCHEMAS[name], [])
    assert table_set[name].empty
    assert list(table_set[name]) == TABLE_SCHEMAS[name].column_names
    assert not table_set.tables


def test_unknown_table_name_raises_key_error():
    with pytest.raises(KeyError, match="metric"):
        TableSet()["metric"]


def test_schema_paths_are_unique_and_main_tables_are_at_top_level():
    paths = [schema.relative_path for schema in TABLE_SCHEMAS.values() if schema.relative_path]
    assert len(set(paths)) == len(paths)
    assert [TABLE_SCHEMAS[name].relative_path for name in MAIN_TABLES] == [f"{name}.tsv" for name in MAIN_TABLES]


def test_result_set_round_trips_and_merges_biology(tmp_path):
    summary = Summary(
        config=build_config(horizons={"auc": [1, 2.5]}),
        conclusion={"status": "evidence"},
        recipe=load_recipe("pms"),
        null_counts={"pmcs": [0, 3]},
        cutoff_is_frozen=False,
    )
    expected = ResultSet(summary)
    expected.add_rows(FUNNEL, [FUNNEL_ROW])
    expected.write_file(tmp_path / "main.json")
    biology = BiologyResultSet(BiologySummary(is_score_prognostic=False))
    biology.set_table(COX, COX.create_empty_table())
    biology.write_file(tmp_path / "biology.json")

    actual = ResultSet.from_file(tmp_path / "main.json")
    assert actual.summary == summary
    pd.testing.assert_frame_equal(actual["funnel"], expected["funnel"])
    actual.merge_biology(BiologyResultSet.from_file(tmp_path / "biology.json"))
    assert (actual.summary.is_score_prognostic, actual.summary.dmrs) == (False, None)
    assert list(actual.tables) == ["funnel", "cox"]
    assert list(actual["cox"]) == COX.column_names


def test_table_reference_is_current():
    page = table_reference.PAGE_PATH.read_text(encoding="utf-8")
    assert page == table_reference.render_page(), "run scripts/table_reference.py"
