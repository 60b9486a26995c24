"""Reading the clinical tables into one table of analysable samples and one of exclusions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import pandas as pd

from methprog.cohort import label_checks
from methprog.cohort.barcodes import NORMAL_TISSUE, get_non_primary_tissue, get_patient_barcode, match_samples_to_rows
from methprog.cohort.exclusions import find_differential_exclusions
from methprog.cohort.gdc import add_follow_up, find_follow_up_table
from methprog.cohort.outcomes import get_outcome_columns, read_events, read_years, require_censored_times
from methprog.cohort.row_checks import check_rows
from methprog.cohort.rows import merge_repeats, select_primary_diagnoses, select_rows
from methprog.cohort.tissues import (
    DEFAULT_TISSUE_COLUMN,
    classify_tissues,
    find_excluded_tissues,
    find_non_primary_samples,
)
from methprog.config.assay_types import ExpressionConfig
from methprog.config.clinical_types import ClinicalTableConfig, EndpointConfig, FollowUpConfig, OutcomeConfig, RowValue
from methprog.errors import InputError, format_items, raise_problems
from methprog.io.sheets import Sheet, is_missing, normalise_column_name, read_sheet, unify_spelling

EXCLUSION_COLUMNS = ["sample", "cohort", "step", "reason"]
ROW_FILTER_REASON = "left out by `rows` in the config"
COLUMN_NAME_HINT = "Name the file's columns under `columns` or `outcome` in the config."
TOP_LEVEL_KEYS_HINT = "Top-level `columns` and `rows` apply to every table: move those for one table under its cohort."


class ClinicalSettings(Protocol):
    """The top-level keys that describe the clinical tables, in a project's config or a job's."""

    @property
    def clinical(self) -> str | Mapping[str, str | ClinicalTableConfig]: ...
    @property
    def columns(self) -> dict[str, str]: ...
    @property
    def rows(self) -> dict[str, RowValue] | None: ...
    @property
    def worksheet(self) -> str | None: ...
    @property
    def outcome(self) -> OutcomeConfig: ...
    @property
    def endpoints(self) -> dict[str, EndpointConfig]: ...
    @property
    def expression(self) -> ExpressionConfig: ...
    @property
    def model(self) -> str | None: ...
    @property
    def discovery(self) -> list[str]: ...


@dataclass(frozen=True)
class ClinicalSource:
    """One clinical file, with the top-level settings and its per-table overrides merged."""

    path: str  # relative to the project directory
    outcome: OutcomeConfig
    cohort: str | None = None  # None if the file's `cohort` column decides
    columns: dict[str, str] = field(default_factory=dict)
    rows: dict[str, RowValue] = field(default_factory=dict)
    worksheet: str | None = None
    endpoints: dict[str, EndpointConfig] = field(default_factory=dict)
    tissue_column: str = DEFAULT_TISSUE_COLUMN
    number_rows: bool = False  # whether line numbers serve as ids if there is no `sample` column


@dataclass(frozen=True)
class ClinicalData:
    """`samples` has sample, patient, cohort, centre, discovery, years and event, sorted by sample.

    `sheets` has one sheet for each of `sources`.
    """

    samples: pd.DataFrame
    exclusions: pd.DataFrame
    sheets: list[Sheet]
    sources: Sequence[ClinicalSource]

    @property
    def warnings(self) -> list[str]:
        normal_samples = self.samples["sample"][self._classify_tissues(self.samples["sample"]) == NORMAL_TISSUE]
        if normal_samples.empty:
            return []
        return [
            f"{len(normal_samples)} samples ({format_items(normal_samples, 2)}) are normal tissue by their barcodes or "
            "tissue column. They are analysed, since their cohort has no tumours."
        ]

    def describe_tissues(self) -> pd.DataFrame:
        """Return cohort, patient and tissue ("" for a primary tumour), indexed by analysed and excluded samples."""
        table = pd.concat([self.samples, self.exclusions]).set_index("sample")[["cohort", "patient"]]
        samples = table.index.to_series()
        cells = pd.concat(sheet.cells.reindex(columns=["sample", "patient"]) for sheet in self.sheets)
        listed_patients = cells.astype(str).drop_duplicates("sample").set_index("sample")["patient"]
        patients = table["patient"].fillna(listed_patients).fillna(samples.map(get_patient_barcode))
        return table.assign(patient=patients, tissue=self._classify_tissues(samples))

    def exclude_non_primary_tissues(self) -> Self:
        """Return a copy without any normal tissue, and without the later tumours of patients who have a primary."""
        tissues = self._classify_tissues(self.samples["sample"])
        is_excluded = find_non_primary_samples(tissues, self.samples["patient"])
        exclusions = pd.concat([self.exclusions, self.samples.assign(step="clinical", reason=tissues)[is_excluded]])
        is_normal_tissue = (self._classify_tissues(exclusions["sample"]) == NORMAL_TISSUE).to_numpy()
        exclusions["reason"] = exclusions["reason"].mask(is_normal_tissue, NORMAL_TISSUE)
        samples = self.samples[~is_excluded].reset_index(drop=True)
        return replace(self, samples=samples, exclusions=exclusions[EXCLUSION_COLUMNS])

    def _classify_tissues(self, samples: pd.Series) -> pd.Series:
        return classify_tissues(samples, self.sheets, self.sources[0].tissue_column)


def list_clinical_sources(config: ClinicalSettings) -> list[ClinicalSource]:
    """Return a source for each clinical file of `config`."""
    if isinstance(config.clinical, str):
        return [_build_source(config, config.clinical, None)]
    return [_build_source(config, table, cohort) for cohort, table in config.clinical.items()]


def list_clinical_paths(config: ClinicalSettings, project_directory: Path) -> list[str]:
    """Return every clinical file that is read, with any GDC follow-up table, relative to `project_directory`."""
    paths = []
    for source in list_clinical_sources(config):
        paths.append(source.path)
        if follow_up_path := find_follow_up_table(project_directory / source.path, source.outcome):
            paths.append(str(Path(source.path).with_name(follow_up_path.name)))
    return paths


def get_training_cohorts(config: ClinicalSettings) -> list[str]:
    """Return the discovery cohorts of `config`, or none if it validates a frozen model."""
    return config.discovery if config.model is None else []


def read_clinical(
    sources: Sequence[ClinicalSource],
    discovery: list[str],
    follow_up: FollowUpConfig,
    project_directory: Path,
    measured_samples: Collection[str] | None,
    *,
    check_labels: bool = True,
) -> ClinicalData:
    """Read and combine `sources`. `measured_samples` are the ids that have data; None means all listed samples.

    With `check_labels`, an analysed sample's cohort, centre or patient must not be a word for a missing value.
    """
    default_cohort = discovery[0] if discovery else "validation"
    parts = [_read_source(source, default_cohort, follow_up, project_directory) for source in sources]
    table = pd.concat([rows for rows, _ in parts], ignore_index=True)
    listed_samples = set(table["sample"])
    if measured_samples is None:
        measured_samples = listed_samples
    barcodes_by_row = match_samples_to_rows(measured_samples, listed_samples)
    table = _assign_patients(table, [*discovery, *(source.cohort for source in sources)])
    table = _expand_rows(table, barcodes_by_row, measured_samples).reset_index(drop=True)
    table = _assign_cohorts(table, discovery).sort_values("sample", ignore_index=True)
    sheets = [replace(sheet, cells=_expand_rows(sheet.cells, barcodes_by_row, measured_samples)) for _, sheet in parts]

    tissues = classify_tissues(table["sample"], sheets, sources[0].tissue_column)
    excluded_tissues = find_excluded_tissues(table, tissues, listed_samples)
    raise_problems(
        [
            *label_checks.iter_duplicate_sample_problems(table),
            *label_checks.iter_patient_problems(table[excluded_tissues != NORMAL_TISSUE]),
            *label_checks.iter_cohort_problems(table, discovery, measured_samples),
        ]
    )
    reasons = _get_exclusion_reasons(table, excluded_tissues, measured_samples)
    is_analysed = reasons == ""
    if check_labels:
        raise_problems(filter(None, table["label_problem"][is_analysed]))
    if not follow_up.allow_differential_exclusions:
        is_measured_tumour = table["sample"].isin(measured_samples) & (excluded_tissues == "")
        raise_problems(find_differential_exclusions(table[is_measured_tumour]))

    unlisted_samples = _describe_unlisted_samples(table, sheets, measured_samples)
    exclusions = pd.concat([table.assign(reason=reasons)[~is_analysed], unlisted_samples]).assign(step="clinical")
    samples = table[is_analysed].astype({"event": bool}).drop(columns=["source", "label_problem"])
    return ClinicalData(samples.reset_index(drop=True), exclusions[EXCLUSION_COLUMNS], sheets, sources)


def _build_source(config: ClinicalSettings, table: str | ClinicalTableConfig, cohort: str | None) -> ClinicalSource:
    """Merge `table` over `config`. A table that sets outcome.time inherits neither start nor censored_time."""
    if isinstance(table, str):
        table = ClinicalTableConfig(path=table)
    outcome = config.outcome
    if table.outcome.time is not None:
        outcome = outcome.replace(start=None, censored_time=None)
    rows = config.rows if table.rows is None else table.rows
    return ClinicalSource(
        path=table.path,
        outcome=outcome.replace(**table.outcome.to_dict()),
        cohort=cohort,
        columns=config.columns | table.columns,
        rows=rows or {},
        worksheet=config.worksheet if table.worksheet is None else table.worksheet,
        endpoints=config.endpoints | table.endpoints,
        tissue_column=config.expression.tissue_column,
    )


def _read_source(
    source: ClinicalSource, default_cohort: str, follow_up: FollowUpConfig, project_directory: Path
) -> tuple[pd.DataFrame, Sheet]:
    sheet = _read_source_sheet(source, project_directory)
    cells = sheet.cells
    rows = pd.DataFrame(
        {
            "sample": cells["sample"],
            "patient": cells.get("patient"),
            "cohort": source.cohort or cells.get("cohort", default_cohort),
            "centre": cells.get("centre", cells.get("center")),
        }
    )
    problems = []
    for column, read_column in (
        ("years", lambda: read_years(sheet, source.outcome, follow_up)),
        ("event", lambda: read_events(sheet, source.outcome)),
    ):
        try:
            rows[column] = read_column()
        except InputError as error:
            problems += error.problems
    raise_problems(problems)
    require_censored_times(sheet, source.outcome, rows["years"], rows["event"])
    rows = rows.drop_duplicates()
    return rows.assign(source=rows.index.map(sheet.format_location)), merge_repeats(sheet)


def _read_source_sheet(source: ClinicalSource, project_directory: Path) -> Sheet:
    path = project_directory / source.path
    if source.outcome.unit is None and source.outcome.start is None:
        raise InputError(f"config: state the unit of time in {path}, as outcome: {{unit: months}}.")
    required_columns = [] if source.number_rows else ["sample"]
    required_columns += map(normalise_column_name, source.rows)
    hint = COLUMN_NAME_HINT
    if source.cohort and (source.columns or source.rows):
        hint += f" {TOP_LEVEL_KEYS_HINT}"
    renames = get_outcome_columns(source.outcome) | source.columns
    sheet = read_sheet(path, required_columns, renames, hint, worksheet=source.worksheet)
    if "sample" not in sheet.cells:
        sheet.cells["sample"] = [f"line {line_number}" for line_number in sheet.cells.index]
    sheet = select_primary_diagnoses(select_rows(sheet, source.rows))
    check_rows(sheet, "clinical")
    return add_follow_up(sheet, source.outcome)


def _assign_patients(table: pd.DataFrame, configured_cohorts: Collection[str | None]) -> pd.DataFrame:
    """Return `table` with a patient in every row, and with the column `label_problem`."""
    table = table.copy()
    for column in ("patient", "centre"):  # a column that is missing throughout a cohort counts as absent there
        labels = table[column].astype(str)
        table[column] = labels.mask(is_missing(labels).groupby(table["cohort"]).transform("all"))
    table["label_problem"] = label_checks.describe_missing_labels(table, configured_cohorts)
    patients = table["patient"].mask(is_missing(table["patient"]))
    return table.assign(patient=patients.fillna(table["sample"].map(_infer_patient)).astype(str))


def _assign_cohorts(table: pd.DataFrame, discovery: list[str]) -> pd.DataFrame:
    """Return `table` with one spelling for each cohort and centre, and with the boolean column `discovery`."""
    cohorts = unify_spelling(table["cohort"], discovery)
    is_discovery = cohorts.isin(discovery)
    centres = table["centre"].fillna(cohorts).groupby(is_discovery).transform(unify_spelling)
    return table.assign(cohort=cohorts, discovery=is_discovery, centre=centres)


def _infer_patient(sample: str) -> str:
    """Return the patient in a TCGA barcode. Any other sample id is also the patient id."""
    return get_patient_barcode(sample) or sample


def _expand_rows(
    rows: pd.DataFrame, barcodes_by_row: Mapping[str, list[str]], measured_samples: Collection[str]
) -> pd.DataFrame:
    """Repeat each row under every measured barcode that it matches, so that there is one row for each sample."""

    def list_samples(row_id: str) -> list[str]:
        barcodes = barcodes_by_row.get(row_id, [])
        return [row_id, *barcodes] if row_id in measured_samples or not barcodes else barcodes

    samples = [list_samples(row_id) for row_id in rows["sample"]]
    return rows.assign(sample=samples).explode("sample").astype({"sample": str})


def _describe_unlisted_samples(
    table: pd.DataFrame, sheets: list[Sheet], measured_samples: Collection[str]
) -> pd.DataFrame:
    cohort_by_patient = dict(zip(table["sample"].map(get_patient_barcode), table["cohort"], strict=True))
    filtered_patients = {_infer_patient(sample) for sheet in sheets for sample in sheet.excluded_samples}
    rows = []
    for sample in sorted(set(measured_samples) - set(table["sample"])):
        if tissue := get_non_primary_tissue(sample):
            rows.append((sample, cohort_by_patient.get(get_patient_barcode(sample), ""), tissue))
        elif _infer_patient(sample) in filtered_patients:
            rows.append((sample, "", ROW_FILTER_REASON))
        else:
            rows.append((sample, "", "not in the clinical table"))
    return pd.DataFrame(rows, columns=["sample", "cohort", "reason"], dtype=str)


def _get_exclusion_reasons(
    table: pd.DataFrame, excluded_tissues: pd.Series, measured_samples: Collection[str]
) -> np.ndarray:
    masks_by_reason = {
        "not measured": ~table["sample"].isin(measured_samples),
        **{tissue: excluded_tissues == tissue for tissue in excluded_tissues.unique() if tissue},
        "no follow-up time": table["years"].isna(),
        "no status": table["event"].isna(),
        "follow-up is zero or negative": table["years"] <= 0,
    }
    return np.select(list(masks_by_reason.values()), list(masks_by_reason), "")
