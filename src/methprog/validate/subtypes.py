"""Survival by subtype, and the agreement of the subtypes with an existing classification."""

from typing import Any

import pandas as pd

from methprog.result_schemas import selection
from methprog.results import POOLED_VALIDATION, ResultSet
from methprog.validate import groups
from methprog.validate.contingency import try_independence_test
from methprog.validate.estimates import try_estimate
from methprog.validate.population import Population
from methprog.validate.study import Study

MAIN_ENDPOINT = "main outcome"

SubtypeRecord = dict[str, Any]  # the content of the JSON work file of the `subtypes` step


def add_subtypes(result_set: ResultSet, study: Study, record: SubtypeRecord) -> None:
    """Add the subtypes in `record`, their survival, and their overlap with the column that it names to compare with."""
    summary = {key: value for key, value in record.items() if key != "labels"}
    result_set.summary.subtypes = summary
    if "labels" not in record:
        return
    patients = study.patients.assign(subtype=pd.Series(record["labels"])).dropna(subset="subtype")
    result_set.set_table(selection.SUBTYPES, patients[["cohort", "subtype"]].reset_index())
    subtype_names = sorted(patients["subtype"].unique())
    for population in _build_populations(study, patients):
        endpoints = {name: population.replace_outcome(table) for name, table in study.endpoints.items()}
        for endpoint, endpoint_population in ({MAIN_ENDPOINT: population} | endpoints).items():
            if len(endpoint_population.patients):
                _add_survival(result_set, endpoint, endpoint_population, subtype_names)
    if record["compare_with"] in study.variables:
        existing_labels = study.variables.get_categories(record["compare_with"]).reindex(patients.index).rename("known")
        counts = pd.crosstab(existing_labels, patients["subtype"])
        result_set.set_table(selection.SUBTYPE_OVERLAP, counts.stack().rename("patients").reset_index())
        test_name, p_value = try_independence_test(existing_labels, patients["subtype"], patients["cohort"])
        summary |= {"overlap_test": test_name, "overlap_p_value": p_value}


def _build_populations(study: Study, patients: pd.DataFrame) -> list[Population]:
    """The genes were selected for their association with survival in training, so its p-values are not valid."""
    apparent = Population(study.discovery_name, "apparent", patients[patients["discovery"]])
    validation = patients[~study.is_training[patients.index]]
    if validation.empty:
        return [apparent]
    name = validation["cohort"].iloc[0] if validation["cohort"].nunique() == 1 else POOLED_VALIDATION
    return [Population(name, "external", validation), apparent]


def _add_survival(result_set: ResultSet, endpoint: str, population: Population, subtype_names: list[str]) -> None:
    subtypes = population.patients["subtype"]
    masks = {name: subtypes == name for name in subtype_names}
    result_set.add_rows(selection.SUBTYPE_CURVES, groups.iter_survival_curves(population, masks, endpoint=endpoint))
    log_rank = try_estimate(groups.compare_survival, population, subtypes)
    row = population.labels | {"endpoint": endpoint} | population.sample_size | log_rank
    result_set.add_rows(selection.SUBTYPE_SURVIVAL, [row])
