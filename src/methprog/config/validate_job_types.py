"""The settings of the job that computes the result tables."""

from methprog.config.job_types import FileFingerprint, JobConfig
from methprog.config.steps import Recipe
from methprog.config.types import ProjectConfig


class ValidateJobConfig(JobConfig):
    project: ProjectConfig  # all of it, since the report prints it
    recipes: list[Recipe]
    file_fingerprints: list[FileFingerprint]
    samples_digest: str  # of the sorted sample ids
