"""The tissue of each sample, and the rules by which normal tissue and later tumours are excluded."""

from collections.abc import Collection, Sequence

import pandas as pd

from methprog.cohort.barcodes import NORMAL_TISSUE, get_non_primary_tissue, is_normal_barcode
from methprog.io.sheets import Sheet, normalise_column_name

PRIMARY_TUMOUR = ""
DEFAULT_TISSUE_COLUMN = "sample_type"
NORMAL_PATTERN = r"(?<!ab)normal(?!.?like)|non.?tumou?r|adjacent|healthy|control"
LATER_TUMOUR_PATTERNS = {"recurrent tumour": "recurren|relapse", "metastatic tumour": "metasta"}


def classify_tissues(samples: pd.Series, sheets: Sequence[Sheet], tissue_column: str) -> pd.Series:
    """Return the tissue of each id in `samples`, under the same index; a primary tumour is the empty string.

    A sample is normal tissue if its barcode, the column `sample_type` or `tissue_column` says so, whatever the others
    say. Otherwise `tissue_column` overrides the barcode.
    """
    tissues = _get_barcode_tissues(samples)
    for tissue, pattern in LATER_TUMOUR_PATTERNS.items():
        tissues = tissues.mask(_match_column(samples, sheets, tissue_column, pattern), tissue)
    is_normal_tissue = samples.map(is_normal_barcode).astype(bool)
    for column in (DEFAULT_TISSUE_COLUMN, tissue_column):
        is_normal_tissue |= _match_column(samples, sheets, column, NORMAL_PATTERN)
    return tissues.mask(is_normal_tissue, NORMAL_TISSUE)


def find_excluded_tissues(table: pd.DataFrame, tissues: pd.Series, listed_samples: Collection[str]) -> pd.Series:
    """Return the tissue of each row of `table` (sample, cohort) that every assay excludes, and "" for other rows.

    A barcode of a later tumour is analysed only if it is in `listed_samples`. Tables such as Xena's give normal tissue
    its patient's outcome, so normal tissue must also be in a cohort that has no tumours.
    """
    is_normal_tissue = tissues == NORMAL_TISSUE
    is_in_normal_cohort = is_normal_tissue.groupby(table["cohort"]).transform("all")
    is_analysed = table["sample"].isin(listed_samples) & (~is_normal_tissue | is_in_normal_cohort)
    return _get_barcode_tissues(table["sample"]).mask(is_normal_tissue, NORMAL_TISSUE).mask(is_analysed, "")


def find_non_primary_samples(tissues: pd.Series, patients: pd.Series) -> pd.Series:
    """Return a mask of all normal tissue, and of the later tumours whose patient also has a primary tumour."""
    is_primary = tissues == PRIMARY_TUMOUR
    has_primary = is_primary.groupby(patients).transform("any")
    return (tissues == NORMAL_TISSUE) | (~is_primary & has_primary)


def _get_barcode_tissues(samples: pd.Series) -> pd.Series:
    return samples.map(lambda sample: get_non_primary_tissue(sample) or PRIMARY_TUMOUR)


def _match_column(samples: pd.Series, sheets: Sequence[Sheet], column: str, pattern: str) -> pd.Series:
    """Return a mask of the `samples` whose cell in `column` contains `pattern`."""
    column = normalise_column_name(column)
    matching_samples: set[str] = set()
    for sheet in sheets:
        if column in sheet.cells:
            matching_samples.update(sheet.cells["sample"][sheet.cells[column].str.contains(pattern, case=False)])
    return samples.isin(matching_samples)
