"""Classification and exclusion of normal tissue and later tumours."""

import pytest
from clinical_support import (
    PATIENT_A,
    PATIENT_B,
    PATIENT_C,
    get_column,
    read_table,
)

TYPED_SAMPLES = (
    "sample,patient,time,event,tissue\n"
    "a,p,12,1,Tumour\na_normal,p,12,1,Adjacent normal\na_relapse,p,12,1,Relapse\nb_metastasis,q,24,0,Metastasis\n"
)


@pytest.mark.parametrize("vial", ["", "A"])
def test_listed_normal_barcode_is_excluded(tmp_path, vial):
    text = f"sample,time,event\n{PATIENT_A}-01,12,1\n{PATIENT_A}-11,12,0\n{PATIENT_B}-06,24,1\n"
    clinical = read_table(tmp_path, text, {f"{PATIENT_A}-01{vial}", f"{PATIENT_A}-11{vial}", f"{PATIENT_B}-06"})
    assert get_column(clinical.samples, "patient") == {f"{PATIENT_A}-01{vial}": PATIENT_A, f"{PATIENT_B}-06": PATIENT_B}
    assert get_column(clinical.exclusions, "reason") == {f"{PATIENT_A}-11{vial}": "normal tissue"}
    assert not clinical.warnings


def test_normal_only_cohort_is_analysed_with_warning(tmp_path):
    text = (
        f"sample,cohort,time,event\n{PATIENT_A}-11,discovery,12,1\n{PATIENT_B}-11,east,24,1\n{PATIENT_C}-01,east,24,1\n"
    )
    clinical = read_table(
        tmp_path, text, {f"{PATIENT_A}-11", f"{PATIENT_B}-11"}
    )  # the rule depends on listed, not measured, samples
    assert clinical.samples["sample"].tolist() == [f"{PATIENT_A}-11"]
    assert f"{PATIENT_A}-11) are normal tissue" in clinical.warnings[0]


def test_normal_sample_type_is_excluded(tmp_path):
    text = "sample,time,event,sample_type\na,12,1,Tumour\nb,12,1,Adjacent Normal\nc,12,1,Normal-like\n"
    clinical = read_table(tmp_path, text, None)
    assert clinical.samples["sample"].tolist() == ["a", "c"]
    assert get_column(clinical.exclusions, "reason") == {"b": "normal tissue"}


@pytest.mark.config_key("expression.tissue_column")
def test_tissue_column_excludes_normal_tissue_for_every_assay(tmp_path):
    assert len(read_table(tmp_path, TYPED_SAMPLES).samples) == 4
    clinical = read_table(tmp_path, TYPED_SAMPLES, expression={"tissue_column": "Tissue"})
    assert clinical.samples["sample"].tolist() == ["a", "a_relapse", "b_metastasis"]
    assert get_column(clinical.exclusions, "reason") == {"a_normal": "normal tissue"}


@pytest.mark.config_key("expression.tissue_column")
def test_later_tumour_is_excluded_only_beside_primary_tumour(tmp_path):
    clinical = read_table(tmp_path, TYPED_SAMPLES, expression={"tissue_column": "tissue"}).exclude_non_primary_tissues()
    assert clinical.samples["sample"].tolist() == ["a", "b_metastasis"]
    assert get_column(clinical.exclusions, "reason") == {"a_normal": "normal tissue", "a_relapse": "recurrent tumour"}


def test_outcome_of_normal_tissue_may_differ_from_tumour(tmp_path):
    text = TYPED_SAMPLES.replace("a_normal,p,12,1", "a_normal,p,30,0")
    assert get_column(read_table(tmp_path, text, expression={"tissue_column": "tissue"}).samples, "years")["a"] == 1


@pytest.mark.parametrize(
    ("sample", "sample_type", "tissue"),
    [
        ("b", "Normal", "Tumour"),
        ("b", "Tumour", "Normal"),
        ("b", "", "Normal adjacent to metastasis"),
        (f"{PATIENT_A}-11", "Tumour", "Relapse"),
    ],
)
def test_any_normal_tissue_marker_takes_precedence(tmp_path, sample, sample_type, tissue):
    text = f"sample,patient,time,event,sample_type,tissue\na,p,12,1,,\n{sample},q,24,0,{sample_type},{tissue}\n"
    clinical = read_table(tmp_path, text, expression={"tissue_column": "tissue"})
    assert clinical.samples["sample"].tolist() == ["a"]
    assert clinical.describe_tissues().loc[sample].tolist() == ["discovery", "q", "normal tissue"]


def test_excluding_non_primary_tissues_drops_normal_only_cohort(tmp_path):
    clinical = read_table(tmp_path, "sample,cohort,time,event,sample_type\na,discovery,12,1,\nb,east,24,0,Normal\n")
    assert clinical.samples["sample"].tolist() == ["a", "b"]
    assert clinical.exclude_non_primary_tissues().samples["sample"].tolist() == ["a"]
