"""The patients of a validation study, and the populations in which they are analysed."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from methprog.cohort.variables import ClinicalVariables
from methprog.config.types import ProjectConfig
from methprog.expression.profiles import Profiles
from methprog.results import ALL_PATIENTS, POOLED_DISCOVERY, POOLED_VALIDATION
from methprog.signature.resampling import HOLDOUT_SUFFIX
from methprog.validate.population import Population, PopulationKind
from methprog.validate.scores import SIGNATURE, Score


def get_survival_column(years: float) -> str:
    """Return the name of the column of predicted survival at `years`."""
    return f"survival_{years:g}y"


def is_holdout(population: Population) -> bool:
    """Return whether `population` is a hold-out set of discovery, and not a cohort from another source."""
    return population.name.endswith(HOLDOUT_SUFFIX)


@dataclass(frozen=True)
class Study:
    """`patients` has a row for each, indexed by their first sample, with the frozen score (NaN if there is none)."""

    patients: pd.DataFrame
    variables: ClinicalVariables
    config: ProjectConfig
    score_centre: float = 0.0  # subtracted from the scores, so that frozen and out-of-fold ones have one scale
    score_sd: float = 1.0
    quartiles: tuple[float, ...] = (0.0, 0.0, 0.0)
    out_of_fold: pd.DataFrame | None = None
    out_of_centre: pd.DataFrame | None = None
    recipe_count: int = 1
    cutoff_is_frozen: bool = True
    is_log_hazard: bool = True
    endpoints: dict[str, pd.DataFrame] = field(default_factory=dict)  # years and event by sample
    mutations: pd.DataFrame | None = None
    profiles: Profiles | None = None

    @property
    def discovery(self) -> pd.DataFrame:
        return self.patients[self.patients["discovery"]]

    @property
    def is_training(self) -> pd.Series:
        return self.patients["discovery"] | self.patients.get("is_training_sample", False)

    @property
    def has_scores(self) -> bool:
        return bool(self.patients["score"].notna().any())

    @property
    def discovery_name(self) -> str:
        cohorts = self.discovery["cohort"].unique()
        return cohorts[0] if len(cohorts) == 1 else POOLED_DISCOVERY

    @cached_property
    def signature(self) -> Score:
        frozen = self.patients["score"]
        if self.out_of_fold is None:
            return Score.from_quartiles(SIGNATURE, frozen, frozen[:0], self.quartiles)
        return replace(
            Score.from_quartiles(SIGNATURE, frozen, self.out_of_fold["score"], self.quartiles),
            unfitted_samples=tuple(self.out_of_fold.index[self.out_of_fold["high"].isna()]),
            out_of_fold_stratum=self.out_of_fold["quartile"],
        )

    @cached_property
    def apparent(self) -> list[Population]:
        """Discovery, and any other patients whom a frozen model was trained on: pooled first, then by cohort."""
        training = self.patients[self.is_training]
        cohorts = training["cohort"].unique()
        if len(cohorts) == 1:
            return _select_scored_patients(cohorts[0], "apparent", training)
        pooled = _select_scored_patients(POOLED_DISCOVERY, "apparent", training)
        return pooled + _split_by_cohort(training[~training["discovery"]], "apparent")

    @cached_property
    def cross_validated(self) -> list[Population]:
        """Discovery with its out-of-fold scores, if there are any."""
        return self._build_held_out_populations(self.out_of_fold)

    @cached_property
    def leave_centre_out(self) -> list[Population]:
        """Discovery with the scores from the fits that held out each centre, if there are any."""
        return self._build_held_out_populations(self.out_of_centre)

    @cached_property
    def external(self) -> list[Population]:
        """Pooled first, if there are several cohorts; then each alone.

        Hold-out sets of discovery come last, and are never pooled with a true validation cohort.
        """
        cohorts = sorted(_split_by_cohort(self.patients[~self.is_training], "external"), key=is_holdout)
        pooled_tables = [cohort.patients for cohort in cohorts if is_holdout(cohort) == is_holdout(cohorts[0])]
        if len(pooled_tables) < 2:
            return cohorts
        return _select_scored_patients(POOLED_VALIDATION, "external", pd.concat(pooled_tables).sort_index()) + cohorts

    @cached_property
    def all_patients(self) -> list[Population]:
        """Validation pooled with out-of-fold discovery, as in the paper, if there are both."""
        if not self.external or not self.cross_validated:
            return []
        patients = pd.concat([self.external[0].patients, self.cross_validated[0].patients])
        return [Population(ALL_PATIENTS, "cross_validated", patients, self.recipe_count)]

    @property
    def populations(self) -> list[Population]:
        """The populations that get every metric."""
        return self.external + self.cross_validated + self.apparent

    @property
    def out_of_sample(self) -> list[Population]:
        """The populations of the clinical analyses: validation, discovery out of fold, and then both."""
        return self.external[:1] + self.cross_validated + self.all_patients

    def get_variable(self, name: str, patients: pd.DataFrame) -> pd.Series:
        """Return the clinical column or formula `name` for `patients`: text if it is categorical, and else floats."""
        variables = self.variables
        if name not in variables and not name.isidentifier():
            return variables.evaluate_expression(name).reindex(patients.index).rename(name)
        values = variables.get_categories(name) if variables.is_categorical(name) else variables[name]
        return values.reindex(patients.index)

    def _build_held_out_populations(self, scores: pd.DataFrame | None) -> list[Population]:
        if scores is None:
            return []
        populations = _select_scored_patients(self.discovery_name, "cross_validated", self.discovery.assign(**scores))
        return [replace(population, recipe_count=self.recipe_count) for population in populations]


def _select_scored_patients(name: str, kind: PopulationKind, patients: pd.DataFrame) -> list[Population]:
    """Return one population of the `patients` who have a score, or none if no patient has."""
    scored = patients[patients["score"].notna()]
    return [Population(name, kind, scored.astype({"high": "boolean"}))] if len(scored) else []


def _split_by_cohort(patients: pd.DataFrame, kind: PopulationKind) -> list[Population]:
    return [
        population
        for name, members in patients.groupby("cohort")
        for population in _select_scored_patients(str(name), kind, members)
    ]
