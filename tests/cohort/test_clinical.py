"""Reading and combining clinical tables. All tables are simulated unless they are real_data."""

import pandas as pd
import pytest
from clinical_support import (
    CLEAN_TABLE,
    DATE_OUTCOME,
    format_statuses,
    get_sample_days,
    read_clinical_file,
    read_table,
)
from hypothesis import given, strategies
from pytest import approx
from support import build_config, write_file

from methprog.cohort.clinical import list_clinical_sources
from methprog.errors import InputError

GDC_EXPORT_CONFIG = {
    "columns": {"sample": "cases.submitter_id", "stage": "diagnoses.ajcc_pathologic_stage"},
    "outcome": {
        "time": "demographic.days_to_death",
        "censored_time": "diagnoses.days_to_last_follow_up",
        "event": "demographic.vital_status",
        "unit": "days",
    },
}
CDR_CONFIG = {
    "columns": {"sample": "bcr_patient_barcode"},
    "outcome": {"time": "OS.time", "event": "OS", "unit": "days"},
    "rows": {"type": "LIHC"},
}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_TABLE.replace("\t", ","),
        CLEAN_TABLE.replace("\t", ";").replace(".", ","),
        "\ufeff" + CLEAN_TABLE.replace("\n", "\r\n"),
        "Our cohort, as of May\n\n" + CLEAN_TABLE.replace("\nb", "\n\t\t\t\n\nb"),
        CLEAN_TABLE.replace("sample\tcohort\ttime", " Sample \tCOHORT\tTime").replace(
            "a\tdiscovery", '"a"\t Discovery '
        ),
        CLEAN_TABLE.replace("\n", "\t\t\n"),
    ],
)
def test_file_format_variants_give_same_samples(tmp_path, text):
    assert read_table(tmp_path, text).samples.equals(read_table(tmp_path, CLEAN_TABLE).samples)


@given(strategies.permutations(["007", "7", "1e5", "NA1", "NA", "A_1", "A_1_2", "a_1", "=x", "名前"]))
def test_ids_are_opaque_and_row_order_is_ignored(tmp_path, ids):
    text = "sample\ttime\tevent\n" + "".join(f"{name}\t{12 * len(name)}\t1\n" for name in ids)
    samples = read_table(tmp_path, text).samples
    assert list(zip(samples["sample"], samples["years"], strict=True)) == [(name, len(name)) for name in sorted(ids)]


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (CLEAN_TABLE, {"outcome": {}}, "state the unit"),
        (CLEAN_TABLE.replace("\t24", "\t2400"), {}, "line 3: time 2400 months is 200 years"),
        (CLEAN_TABLE, {"outcome": {"unit": "days"}}, "most of 'time' is under 1 month"),
        (CLEAN_TABLE.replace("time", "os_days"), {"outcome": {"unit": "months", "time": "os_days"}}, "named 'os_days'"),
        (CLEAN_TABLE.replace("12.5", "twelve"), {}, "line 2: time 'twelve' is not a number"),
        (CLEAN_TABLE.replace("12.5", "1,250"), {}, "line 2.*thousands"),
        (CLEAN_TABLE.replace("6\t1", "6\tlost"), {}, "line 4: event 'lost'"),
        (CLEAN_TABLE.replace("\nb", "\na"), {}, "'a' is listed twice, with different years, event.*line 2.*line 3"),
        (CLEAN_TABLE.replace("time", "tmie"), {}, "no column 'time'. Did you mean 'tmie'"),
        (CLEAN_TABLE.replace("\teast", "\t"), {}, "line 4: cohort: this is empty"),
        (CLEAN_TABLE + "d\teast\t1\t1\textra\n", {}, "line 5.*more cells"),
        (CLEAN_TABLE, {"discovery": ["west"]}, "no cohort 'west'"),
        (CLEAN_TABLE.replace("east", "all patients"), {}, "line 4.*'all patients'.*Rename"),
        (b"\x81\x00" + CLEAN_TABLE.encode(), {}, "not UTF-8"),
        ("sample,patient,cohort,time,event\na,p,discovery,9,1\nb,p,east,9,1\n", {}, "both discovery and validation"),
        ("sample,patient,time,event\na,p,9,1\nb,p,8,1\n", {}, "patient 'p' differ in years"),
    ],
)
def test_invalid_table_raises_with_location_and_value(tmp_path, text, changes, message):
    with pytest.raises(InputError, match=message):
        read_table(tmp_path, text, **changes)


def test_exclusions_have_reasons(tmp_path):
    times = {"zero": 0, "negative": -3, "short": 0.5, "none": "NA", "one": 1, "unmeasured": 20, "x": 30, "y": 40}
    text = "sample,time,event\nnostatus,9,\n" + "".join(f"{name},{time},1\n" for name, time in times.items())
    clinical = read_table(tmp_path, text, {*times, "nostatus", "unlisted"} - {"unmeasured"})
    assert clinical.samples["sample"].tolist() == ["one", "short", "x", "y"]
    assert clinical.exclusions.set_index("sample")["reason"].to_dict() == {
        "negative": "follow-up is zero or negative",
        "zero": "follow-up is zero or negative",
        "none": "no follow-up time",
        "nostatus": "no status",
        "unmeasured": "not measured",
        "unlisted": "not in the clinical table",
    }


@pytest.mark.config_key("clinical", "columns", "outcome.time", "outcome.event", "outcome.unit")
def test_cohort_table_overrides_columns_and_outcome(tmp_path):
    write_file(tmp_path / "east.csv", "ID,OS,Status\nz,730.5,Dead\n")
    east = {
        "path": "east.csv",
        "columns": {"sample": "ID"},
        "outcome": {"time": "OS", "event": "Status", "unit": "days"},
    }
    samples = read_table(tmp_path, format_statuses(1), clinical={"discovery": "clinical.tsv", "east": east}).samples
    assert samples["years"].tolist() == approx([10 / 12, 2])
    assert samples["discovery"].tolist() == [True, False]


def test_missing_column_suggests_longer_names(tmp_path):
    with pytest.raises(InputError, match=r"'sample'. Did you mean 'cases.submitter_id'\?.*\n.*mean 'follow_up_time'\?"):
        read_table(tmp_path, "cases.submitter_id,follow_up_time,lifetime,event\na,12,1,1\n")


def test_top_level_column_mapping_error_has_hint(tmp_path):
    with pytest.raises(InputError, match="apply to every table"):
        read_table(tmp_path, CLEAN_TABLE, clinical={"discovery": "clinical.tsv"}, columns={"sex": "gender"})


def test_table_with_time_override_does_not_inherit_start():
    tables = {"a": "a.tsv", "b": {"path": "b.tsv", "outcome": {"time": "os", "unit": "days"}}}
    sources = list_clinical_sources(build_config(clinical=tables, outcome=DATE_OUTCOME))
    assert [source.outcome.start is not None for source in sources] == [True, False]


def test_gdc_export_gives_primary_diagnoses(real_data):
    path = real_data / "clinical/gdc_lihc_clinical.tsv.gz"
    samples, variables = read_clinical_file(path, **GDC_EXPORT_CONFIG)
    table = pd.read_csv(path, sep="\t", na_values="'--", low_memory=False)
    table = table[table["diagnoses.classification_of_tumor"] == "primary"].groupby("cases.submitter_id").first()
    time = table[["demographic.days_to_death", "diagnoses.days_to_last_follow_up"]].max(axis=1)
    assert get_sample_days(samples) == time[time > 0].to_dict()
    assert samples["event"].equals((table["demographic.vital_status"] == "Dead")[samples.index])
    assert variables["stage"].dropna().to_dict() == table["diagnoses.ajcc_pathologic_stage"].dropna().to_dict()

    curated = read_clinical_file(real_data / "clinical/TCGA-CDR_Liu2018.xlsx", **CDR_CONFIG)[0]
    assert curated["event"].equals(samples["event"][curated.index])
    assert (len(curated), len(get_sample_days(curated).items() & get_sample_days(samples).items())) == (
        371,
        369,
    )  # two differ at source


@pytest.mark.parametrize(
    "times", [("death_days_to", "last_contact_days_to"), ("days_to_death", "days_to_last_followup")]
)
def test_biotab_accepts_names_of_either_header_row(real_data, times):
    path = real_data / "clinical/nationwidechildrens.org_clinical_patient_lihc.txt"
    outcome = {"time": times[0], "censored_time": times[1], "event": "vital_status", "unit": "days"}
    samples, variables = read_clinical_file(path, columns={"sample": "bcr_patient_barcode"}, outcome=outcome)
    table = pd.read_csv(path, sep="\t", skiprows=[1, 2], index_col="bcr_patient_barcode")
    time = table[["death_days_to", "last_contact_days_to"]].apply(pd.to_numeric, errors="coerce").max(axis=1)
    assert len(variables.index) == 377
    assert get_sample_days(samples) == time[time > 0].to_dict()


def test_cbioportal_status_is_parsed(real_data):
    outcome = {"time": "os_months", "event": "OS_STATUS", "unit": "months"}
    path = real_data / "clinical/ihch_msk_2021_clinical.tsv.gz"
    samples, variables = read_clinical_file(path, columns={"sample": "PATIENT_ID"}, outcome=outcome)
    assert (len(variables.index), samples["event"].sum()) == (412, 287)
