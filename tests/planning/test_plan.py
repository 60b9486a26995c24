from pathlib import Path

import pytest


@pytest.mark.config_key("shards")
def test_shards_sets_number_of_screen_jobs(build_plan):
    assert build_plan().shards == range(1)
    assert build_plan(shards=3).shards == range(3)


@pytest.mark.config_key("results")
def test_results_sets_directory_of_every_output(build_plan):
    plan = build_plan(results="elsewhere")
    paths = [*plan.report_prerequisites, *plan.list_manifests(), plan.logs, plan.reads.by_name["s0"].directory]
    assert {path.parts[0] for path in paths} == {"elsewhere"}


@pytest.mark.config_key("store")
def test_store_sets_source_records_and_triggers_new_index(build_plan):
    plan = build_plan(store="elsewhere")
    assert plan.reads.by_name["s0"].source_record.parent == Path("elsewhere/sources")
    assert plan.index_record != build_plan().index_record
