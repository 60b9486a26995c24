"""Matching of TCGA barcodes to the rows of patients."""

import gzip

import pytest
from clinical_support import (
    PATIENT_A,
    PATIENT_B,
    PATIENT_C,
    PATIENTS,
    get_column,
    read_table,
)
from hypothesis import given, strategies
from support import build_config

from methprog.cohort.barcodes import get_patient_barcode, is_normal_barcode
from methprog.cohort.variables import ClinicalVariables
from methprog.errors import InputError


def test_barcode_gives_patient_and_tissue():
    assert get_patient_barcode("TCGA.2V.A95S.11A.11R") == get_patient_barcode(PATIENT_A) == PATIENT_A
    assert [get_patient_barcode(other) for other in ("S1", "TCGA-2V-A95S1", "TCGA-2V")] == [None] * 3
    assert [
        is_normal_barcode(sample)
        for sample in (f"{PATIENT_A}-11A", f"{PATIENT_A}-10", f"{PATIENT_A}-01A-11R", PATIENT_A, "S-11")
    ] == [1, 1, 0, 0, 0]


@given(strategies.sampled_from([15, 16, 19, 20, 25, 28]), strategies.sampled_from([12, 15]), strategies.booleans())
def test_only_primary_tumours_match_patient_row(tmp_path, length, listed_length, has_dots):
    def build_barcode(patient, sample):
        return f"{patient}-{sample}-11R-A37K-07"[:length].replace("-", "." if has_dots else "-")

    text = (
        PATIENTS
        if listed_length == 12
        else PATIENTS.replace(PATIENT_A, f"{PATIENT_A}-01").replace(PATIENT_B, f"{PATIENT_B}-01")
    )
    first = build_barcode(PATIENT_A, "01A")
    second = build_barcode(PATIENT_B, "01A")
    non_primary_tissues = {
        build_barcode(PATIENT_A, "11A"): "normal tissue",
        build_barcode(PATIENT_A, "02A"): "recurrent tumour",
        build_barcode(PATIENT_C, "06A"): "metastatic tumour",
    }
    clinical = read_table(tmp_path, text, {first, second, *non_primary_tissues})
    assert get_column(clinical.samples, "years") == {first: 1, second: 2}
    assert ClinicalVariables(clinical.sheets, build_config())["age"][[first, second]].tolist() == [50, 60]
    assert get_column(clinical.exclusions, "reason") == non_primary_tissues | {PATIENT_C: "not measured"}
    assert set(clinical.exclusions["cohort"]) == {"discovery"}


def test_two_vials_are_one_patient(tmp_path):
    for measured_samples in ([f"{PATIENT_A}-01A", f"{PATIENT_A}-01B"], [f"{PATIENT_A}-01B"]):
        clinical = read_table(tmp_path, PATIENTS, measured_samples)
        assert get_column(clinical.samples, "patient") == dict.fromkeys(measured_samples, PATIENT_A)
        assert ClinicalVariables(clinical.sheets, build_config())["age"][measured_samples].eq(50).all()


def test_listed_barcodes_of_one_patient_have_same_patient_id(tmp_path):
    text = f"sample,cohort,time,event\n{PATIENT_A}-01,discovery,12,1\n{PATIENT_A}-02,discovery,12,1\n"
    assert read_table(tmp_path, text, None).samples["patient"].tolist() == [PATIENT_A, PATIENT_A]
    with pytest.raises(InputError, match="both discovery and validation"):
        read_table(tmp_path, text.replace("02,discovery", "02,east"), None)


def test_patient_in_both_roles_under_different_barcodes_raises_input_error(tmp_path):
    text = f"sample,cohort,time,event\n{PATIENT_A},discovery,12,1\n{PATIENT_A}-01B,east,12,1\n"
    with pytest.raises(InputError, match="both discovery and validation"):
        read_table(tmp_path, text, {f"{PATIENT_A}-01A-11R", f"{PATIENT_A}-01B-11R"})


def test_real_barcodes_agree_with_sample_types(tmp_path, real_data):
    lines = gzip.decompress((real_data / "expression/hcc/tcga_lihc_counts/clinical.tsv.gz").read_bytes()).decode()
    rows = [line.split("\t") for line in lines.splitlines()[1:]]
    text = "sample,time,event\n" + "".join(f"{patient},12,1\n" for patient in {row[3] for row in rows})
    clinical = read_table(tmp_path, text, {row[0] for row in rows})
    assert get_column(clinical.samples, "patient") == {row[0]: row[3] for row in rows if row[-1] == "primary"}
    assert [is_normal_barcode(row[0]) for row in rows] == [row[-1] == "normal" for row in rows]
