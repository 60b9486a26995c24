"""`methprog check`: validate a project and summarise its cohorts."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from methprog.assays import get_assay
from methprog.cohort.outcomes import get_outcome
from methprog.config.loading import CONFIG_FILE
from methprog.config.steps import ScreenStep
from methprog.project.inputs import Project, open_project
from methprog.validate.permutation import compute_null_hit_rate

log = logging.getLogger(__name__)


def run_command(options: Namespace) -> None:
    check_project(options.directory, options.configfile)
    print("No problems found.")


def check_project(project_directory: Path, config_file: Path = CONFIG_FILE) -> Project:
    """Open the project in `project_directory`, log its summary, and return it. Raises InputError if it is invalid."""
    project = open_project(project_directory, config_file)
    for line in describe_project(project):
        log.info("%s", line)
    return project


def describe_project(project: Project) -> Iterator[str]:
    """Yield lines on the cohorts, exclusions, expected false positives and warnings of `project`."""
    for cohort, samples in project.clinical.samples.groupby("cohort"):
        role = "trains" if samples["discovery"].any() else "validates"
        yield (
            f"Cohort {cohort} {role}: {len(samples)} samples, {samples['event'].sum()} events, "
            f"followed for up to {samples['years'].max():.1f} years."
        )
    for reason, sample_count in project.clinical.exclusions["reason"].value_counts().items():
        yield f"Excluded {sample_count}: {reason}."
    if false_positive_note := _describe_false_positives(project):
        yield false_positive_note
    yield from project.warnings


def _describe_false_positives(project: Project) -> str | None:
    screen_steps = [recipe.get_step(ScreenStep) for recipe in project.recipes if recipe.has_step(ScreenStep)]
    if not screen_steps or not get_assay(project.settings.assay).capabilities.has_coordinates:
        return None
    patients = project.clinical.samples.query("discovery").drop_duplicates("patient")
    outcome = get_outcome(patients)
    if not outcome.find_comparable_pairs().any():
        return None
    min_c = screen_steps[0].min_c
    hit_rate = compute_null_hit_rate(outcome, min_c)
    hit_count_text = f"about {float(f'{hit_rate * 1e6:.2g}'):,.0f}" if hit_rate >= 1e-6 else "under 1"
    caveat = "more where levels are missing"
    if patients["centre"].nunique() > 1:
        caveat += ", or centres differ"
    return f"Under the null hypothesis, expect {hit_count_text} PMCs (C > {min_c:g}) per million CpGs; {caveat}."
