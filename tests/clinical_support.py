"""Helpers that write and read small clinical tables."""

from openpyxl import Workbook
from support import build_config, write_file

from methprog.cohort.clinical import list_clinical_sources, read_clinical
from methprog.cohort.variables import ClinicalVariables

PATIENT_A, PATIENT_B, PATIENT_C = "TCGA-2V-A95S", "TCGA-DD-A3A6", "TCGA-CC-5261"
PATIENTS = f"sample,time,event,age\n{PATIENT_A},12,1,50\n{PATIENT_B},24,0,60\n{PATIENT_C},36,1,70\n"
CLEAN_TABLE = "sample\tcohort\ttime\tevent\na\tdiscovery\t12.5\t1\nb\tdiscovery\t24\t0\nc\teast\t6\t1\n"
DATE_OUTCOME = {"start": "surgery", "time": "last"}


def get_column(table, name):
    return table.set_index("sample")[name].to_dict()


def format_statuses(*codes, column="event"):
    return f"sample,time,{column}\n" + "".join(f"s{n},10,{code}\n" for n, code in enumerate(codes))


def read_table(tmp_path, text, measured_samples=None, **changes):
    write_file(tmp_path / "clinical.tsv", text)
    config = build_config(**changes)
    return read_clinical(list_clinical_sources(config), config.discovery, config.follow_up, tmp_path, measured_samples)


def format_outcomes(*groups):
    """Each group is (row count, time, event) and optionally a cohort."""
    rows = [(*fields, "discovery")[:3] for count, *fields in groups for _ in range(count)]
    return "sample,time,event,cohort\n" + "".join(f"s{n},{','.join(map(str, row))}\n" for n, row in enumerate(rows))


def read_clinical_file(path, **changes):
    config = build_config(clinical=str(path), follow_up={"min_median_months": 0}, **changes)
    clinical = read_clinical(list_clinical_sources(config), ["discovery"], config.follow_up, path.parent, None)
    return clinical.samples.set_index("sample"), ClinicalVariables(clinical.sheets, config)


def get_sample_days(samples):
    return (samples["years"] * 365.25).round().to_dict()


def write_workbook(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
