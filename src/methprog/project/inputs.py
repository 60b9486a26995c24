"""A project's config, recipes and sheets, loaded and validated together before any job runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from methprog.assays import get_assay
from methprog.assays.common_checks import AssayInputs, group_samples_by_file
from methprog.cohort.clinical import ClinicalData
from methprog.cohort.samples import SampleSource
from methprog.cohort.variables import ClinicalVariables
from methprog.config.assay_types import ReadsConfig
from methprog.config.loading import CONFIG_FILE, load_recipes
from methprog.config.steps import DifferentialStep, Recipe
from methprog.config.types import ProjectConfig
from methprog.errors import InputError, collect_problems, raise_problems
from methprog.files import is_example
from methprog.io.yaml_files import read_yaml
from methprog.project import checks
from methprog.project.config import parse_project_config
from methprog.project.covariates import TrainingCovariates, build_adjustment_terms, build_contrast
from methprog.project.patients import find_training_normals, read_patients
from methprog.project.references import check_references
from methprog.reads.kits import load_kit

MAX_SAMPLES = 5000


@dataclass(frozen=True)
class Project:
    """A valid project in the directory `root`. `sources` has the files of each sample, by id."""

    root: Path
    settings: ProjectConfig
    recipes: list[Recipe]
    sources: dict[str, SampleSource]
    clinical: ClinicalData
    warnings: list[str]

    @cached_property
    def normals(self) -> dict[str, str]:
        """The patient of each normal tissue sample that training imports, by sample id."""
        supported_steps = get_assay(self.settings.assay).capabilities.supported_steps
        if self.settings.model is not None or DifferentialStep.name not in supported_steps:
            return {}
        return find_training_normals(self.clinical, self.settings.discovery, self.sources)

    def collect_training_covariates(self, recipe: Recipe) -> TrainingCovariates:
        """Return the clinical data, other than outcomes, that the fits of `recipe` use."""
        config = self.settings
        variables = ClinicalVariables(self.clinical.sheets, config)
        sample_ids = sorted(self.clinical.samples.query("discovery")["sample"])
        covariates: TrainingCovariates = {}
        if step := recipe.find_step(DifferentialStep):
            covariates = build_contrast(step.by, config, self.root, variables, sample_ids, self.normals)
        if config.adjust_for:
            covariates["adjust_for"] = config.adjust_for
            covariates["terms"] = build_adjustment_terms(config.adjust_for, variables, sample_ids)
        return covariates

    def group_samples_by_file(self, sample_ids: Iterable[str]) -> dict[str, list[str]]:
        """Return `sample_ids` by the path of their matrix."""
        return group_samples_by_file(self.sources, sample_ids)


def open_project(root: Path, config_file: Path = CONFIG_FILE) -> Project:
    """Load and validate the project in the directory `root`, whose config is at the relative path `config_file`."""
    config_path = root / config_file
    if not config_path.is_file():
        raise InputError(f"There is no {config_path}. Start a project with: methprog init {root}")
    return load_project(read_yaml(config_path), root, source=config_path)


def load_project(
    config_content: Any, project_directory: Path, *, source: object = "config", check_files: bool = True
) -> Project:
    """Return the project for `config_content`, as read from the YAML file `source`.

    Raises one InputError with every problem. Without `check_files`, only the recipes and sheets are validated.
    """
    config = parse_project_config(config_content, source)
    problems: list[str] = []
    warnings: list[str] = []
    recipes: list[Recipe] = []
    sources: dict[str, SampleSource] | None = None
    with collect_problems(problems):
        recipes = load_recipes(config, project_directory)
        checks.check_recipes(recipes, config)
    with collect_problems(problems):
        sources = get_assay(config.assay).find_samples(config, project_directory)
        if len(sources) > MAX_SAMPLES:
            raise InputError(f"There are {len(sources):,} samples, over the limit of {MAX_SAMPLES:,}.")
    with collect_problems(problems):
        clinical = read_patients(config, recipes, project_directory, sources)
        checks.require_usable_samples(clinical, has_frozen_model=config.model is not None)
        if check_files:
            warnings += clinical.warnings + checks.check_variables(ClinicalVariables(clinical.sheets, config), config)
    inputs = AssayInputs(config, recipes, project_directory, sources or {})
    if check_files:
        problems += checks.iter_input_problems(inputs)
        with collect_problems(problems):
            warnings += check_references(config, project_directory)
        problems += checks.iter_engine_problems(config.engines)
    raise_problems(problems)
    project = Project(project_directory, config, recipes, sources or {}, clinical, warnings)
    if check_files:
        project.warnings.extend(_check_analyses(project, inputs))
    return project


def get_file_fingerprint(path: str) -> tuple[int, int]:
    """Return (size in bytes, mtime in ns) of `path`. Snakemake's mtime check misses replacement by an older file."""
    if is_example(path):
        return 0, 0
    status = Path(path).stat()
    return status.st_size, status.st_mtime_ns


def resolve_reads_config(reads_config: ReadsConfig, kit: str) -> ReadsConfig:
    """Return `reads_config` for a sample that was prepared with `kit`, which may disable deduplication."""
    return reads_config.replace(kit=kit, deduplicate=reads_config.deduplicate and load_kit(kit).deduplicate)


def _check_analyses(project: Project, inputs: AssayInputs) -> list[str]:
    """Run the checks that need valid samples and a valid clinical table, and return their warnings."""
    problems = checks.list_analysis_input_problems(inputs, project.clinical)
    warnings: list[str] = []
    if project.settings.model is None:
        for recipe in project.recipes:
            with collect_problems(problems):
                project.collect_training_covariates(recipe)
    with collect_problems(problems):
        warnings += checks.check_measurements(inputs, project.clinical)
    raise_problems(problems)
    return warnings
