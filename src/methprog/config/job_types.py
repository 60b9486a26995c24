"""The settings that a rule passes to its job.

Snakemake reruns a job when its settings change, so each class has only the fields that its job uses. The classes of
other jobs are in the other `*_job_types` modules, so that a job imports only the sections that it needs.
"""

from typing import Any

from pydantic import ConfigDict

from methprog import __version__
from methprog.config.base import ConfigSection

FileFingerprint = tuple[int, int]  # size in bytes, mtime in ns
OutcomeColumns = dict[str, list[Any]]  # `ClinicalData.samples`, by column


class JobConfig(ConfigSection):
    """The base class of job settings. An optional field needs the default None, since None is not serialised."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    version: str = __version__  # an upgrade reruns the job


class ExampleJobConfig(JobConfig):
    output_directory: str


class OutcomesJobConfig(JobConfig):
    """Holds the outcomes and not the path of their table, so that an edit of another column reruns no screen."""

    samples: OutcomeColumns
    seed: int


class PlanFitsJobConfig(OutcomesJobConfig):
    fold_count: int
    centre_fit_count: int
    permutation_count: int
    min_follow_up_months: float


class PlanSplitsJobConfig(OutcomesJobConfig):
    random_split_count: int
    min_follow_up_months: float
