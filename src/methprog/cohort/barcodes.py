"""TCGA barcodes, such as TCGA-2V-A95S-01A-11R-A37K-07: patient, sample type and vial, portion and analyte, plate."""

import re
from collections.abc import Collection, Iterable

# R's check.names turns each dash into a dot.
BARCODE = re.compile(
    r"(?P<patient>TCGA[-.][A-Z0-9]{2}[-.][A-Z0-9]{4})(?:[-.](?P<type>\d\d)[A-Z]?(?:[-.][A-Z0-9]+)*)?", re.IGNORECASE
)
VIAL_END = len("TCGA-2V-A95S-01A")
# The GDC's table of sample type codes.
PRIMARY_TYPES = ("01", "03", "09")
NORMAL_TISSUE = "normal tissue"
OTHER_TYPES = (
    dict.fromkeys(("02", "04", "40"), "recurrent tumour")
    | dict.fromkeys(("06", "07"), "metastatic tumour")
    | dict.fromkeys(map(str, range(10, 15)), NORMAL_TISSUE)
)


def get_patient_barcode(sample: str) -> str | None:
    """Return the patient's barcode, with dashes, or None if `sample` is not a barcode."""
    match = BARCODE.fullmatch(sample)
    return _normalise_barcode(match["patient"]) if match else None


def is_normal_barcode(sample: str) -> bool:
    """Return whether `sample` is the barcode of normal tissue."""
    return get_non_primary_tissue(sample) == NORMAL_TISSUE


def get_non_primary_tissue(sample: str) -> str | None:
    """Return the tissue of `sample` if it is a barcode of anything but a primary tumour, or else None."""
    match = BARCODE.fullmatch(sample)
    if not match or match["type"] in (None, *PRIMARY_TYPES):
        return None
    return OTHER_TYPES.get(match["type"], "not a primary tumour")


def match_samples_to_rows(measured_samples: Iterable[str], row_ids: Collection[str]) -> dict[str, list[str]]:
    """Return the barcodes in `measured_samples` that match each of `row_ids`.

    A barcode that is not itself a row id matches the longest row id that is its prefix. A patient's id matches primary
    tumours only.
    """
    row_ids_by_barcode: dict[str, list[str]] = {}
    for row_id in filter(get_patient_barcode, row_ids):
        row_ids_by_barcode.setdefault(_normalise_barcode(row_id), []).append(row_id)
    matches: dict[str, list[str]] = {}
    for sample in sorted(filter(get_patient_barcode, set(measured_samples) - set(row_ids))):
        barcode = _normalise_barcode(sample)
        prefix = next(
            (barcode[:length] for length in range(len(barcode), 0, -1) if barcode[:length] in row_ids_by_barcode), ""
        )
        if prefix and get_non_primary_tissue(prefix) == get_non_primary_tissue(sample):
            for row_id in row_ids_by_barcode[prefix]:
                matches.setdefault(row_id, []).append(sample)
    return matches


def match_tumour_ids(samples: Iterable[str], other_ids: Collection[str]) -> dict[str, list[str]]:
    """Return, for each of `samples`, its ids among `other_ids`, which come from another assay.

    An identical id takes precedence, then the same vial, then the same patient and tissue. DNA and RNA of one tumour
    differ in the rest of the barcode.
    """
    ids_by_tissue: dict[tuple[str | None, str | None], list[str]] = {}
    for barcode in filter(get_patient_barcode, other_ids):
        ids_by_tissue.setdefault((get_patient_barcode(barcode), get_non_primary_tissue(barcode)), []).append(barcode)
    matches = {}
    for sample in samples:
        if sample in other_ids:
            matches[sample] = [sample]
        elif same_tissue := ids_by_tissue.get((get_patient_barcode(sample), get_non_primary_tissue(sample))):
            vial = _normalise_barcode(sample)[:VIAL_END]
            same_vial = [barcode for barcode in same_tissue if _normalise_barcode(barcode).startswith(vial)]
            matches[sample] = same_vial or same_tissue
    return matches


def _normalise_barcode(barcode: str) -> str:
    return barcode.upper().replace(".", "-")
