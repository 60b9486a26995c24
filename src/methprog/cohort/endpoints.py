"""Secondary endpoints of the same patients, such as relapse."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from methprog.cohort.clinical import ClinicalData, ClinicalSource, read_clinical
from methprog.cohort.outcomes import OUTCOME_COLUMNS
from methprog.config.clinical_types import EndpointConfig, FollowUpConfig
from methprog.errors import InputError, suggest_choice
from methprog.io.sheets import normalise_column_name


def read_endpoints(
    clinical: ClinicalData, follow_up: FollowUpConfig, project_directory: Path, samples: Collection[str]
) -> dict[str, pd.DataFrame]:
    """Return years and event, indexed by `samples`, for each endpoint of `clinical.sources`.

    A cohort whose table lacks an endpoint's time column is excluded from that endpoint.
    """
    time_columns = {name: endpoint.time for source in clinical.sources for name, endpoint in source.endpoints.items()}
    endpoints = {}
    for name, time_column in time_columns.items():
        sources = [
            _replace_outcome(source, source.endpoints[name])
            for source, sheet in zip(clinical.sources, clinical.sheets, strict=True)
            if name in source.endpoints
            and normalise_column_name(source.endpoints[name].time) in sheet.cells
            and sheet.cells["sample"].isin(samples).any()
        ]
        if not sources:
            suggestion = suggest_choice(time_column, clinical.sheets[0].cells)
            raise InputError(f"config: endpoints.{name}: no table has its time column {time_column!r}. {suggestion}")
        tables = [
            read_clinical([source], [], follow_up, project_directory, samples, check_labels=False).samples
            for source in sources
        ]
        endpoints[name] = pd.concat(tables).set_index("sample")[["years", "event"]]
    return endpoints


def _replace_outcome(source: ClinicalSource, endpoint: EndpointConfig) -> ClinicalSource:
    """Return `source` with `endpoint` as its outcome, which inherits unit, start and date_order."""
    outcome = endpoint.replace(
        unit=endpoint.unit or source.outcome.unit,
        start=endpoint.start or source.outcome.start,
        date_order=endpoint.date_order or source.outcome.date_order,
    )
    columns = {name: file_column for name, file_column in source.columns.items() if name not in OUTCOME_COLUMNS}
    return replace(source, outcome=outcome, columns=columns)
