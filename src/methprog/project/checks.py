"""The checks of a project that apply to every assay. None needs a job to have run."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec

from methprog.assays import get_assay
from methprog.assays.common_checks import AssayInputs
from methprog.cohort.clinical import ClinicalData, list_clinical_paths
from methprog.cohort.endpoints import read_endpoints
from methprog.cohort.mutations import read_mutations
from methprog.cohort.variables import ClinicalVariables
from methprog.config.steps import Recipe
from methprog.config.types import EnginesConfig, ProjectConfig
from methprog.errors import InputError, NotEstimableError, collect_problems, format_items, raise_problems
from methprog.expression.genes import read_gene_list
from methprog.files import is_example
from methprog.io.files import iter_placeholder_problems
from methprog.io.sheets import normalise_column_name, suggest_column
from methprog.project.references import check_references
from methprog.signature.published import open_model
from methprog.signature.recipe import iter_step_order_problems
from methprog.validate.comparators import compute_formula_values, iter_comparator_definitions
from methprog.validate.therapy import require_start_months


def check_recipes(recipes: Sequence[Recipe], config: ProjectConfig) -> None:
    """Raise InputError if the steps of `recipes` are in an invalid order, or do not suit `config`."""
    raise_problems(problem for recipe in recipes for problem in iter_step_order_problems(recipe, config))
    if len(recipes) > 1 and not config.resampling.folds:
        raise InputError("config: recipe: choosing between recipes needs cross-validation. Set resampling.folds.")


def require_usable_samples(clinical: ClinicalData, *, has_frozen_model: bool) -> None:
    """Raise InputError if no sample remains for training or, with a frozen model, for validation."""
    samples = clinical.samples if has_frozen_model else clinical.samples.query("discovery")
    if samples.empty:
        purpose = "validate in" if has_frozen_model else "train on"
        raise InputError(f"No sample is left to {purpose}: {format_items(clinical.exclusions['reason'].unique())}.")


def check_variables(variables: ClinicalVariables, config: ProjectConfig) -> list[str]:
    """Raise InputError for an invalid value or formula that `config` uses.

    Return a warning for each analysis that lacks a variable. The report states these too.
    """
    problems: list[str] = []
    warnings = []
    for name, read_variable in list(_iter_variable_readers(variables, config)):
        try:
            with collect_problems(problems):
                read_variable()
        except NotEstimableError as error:
            warning = f"{name} will not be estimable: {error}."
            if name in variables.covariates and name not in variables:
                warning += f" {suggest_column(normalise_column_name(name), variables)} Map it under `columns`."
            warnings.append(warning)
    raise_problems(problems)
    return warnings


def iter_input_problems(inputs: AssayInputs) -> Iterator[str]:
    """Yield each problem in the assay's files, and each path that Snakemake would expand."""
    yield from get_assay(inputs.config.assay).check_inputs(inputs)
    yield from iter_placeholder_problems(_list_input_paths(inputs))


def iter_engine_problems(engines: EnginesConfig) -> Iterator[str]:
    """Yield a problem for each optional engine that is selected but not installed."""
    for engine in sorted({engines.intervals, engines.lasso} - {"builtin"}):
        if not find_spec(engine):
            yield f"config: engines: {engine} is not installed. In methprog's checkout, run: pip install '.[{engine}]'"
    if engines.intervals == "pybedtools" and not shutil.which("bedtools") and not shutil.which("conda"):
        yield "config: engines: pybedtools needs bedtools. Put it on the PATH, or run with conda and --sdm conda."


def list_analysis_input_problems(inputs: AssayInputs, clinical: ClinicalData) -> list[str]:
    """Return the problems in the endpoints, the mutation table and the files of the comparators."""
    config = inputs.config
    problems: list[str] = []
    with collect_problems(problems):
        read_endpoints(clinical, config.follow_up, inputs.project_directory, inputs.sources)
    if config.mutations is not None:
        with collect_problems(problems):
            read_mutations(config.mutations, inputs.project_directory, clinical.samples["sample"])
    for _, comparator in iter_comparator_definitions(config.comparators):
        with collect_problems(problems):
            if comparator.weights is not None:
                open_model(comparator.weights, inputs.project_directory)
            if comparator.genes is not None:
                read_gene_list(comparator.genes, inputs.project_directory)
    return problems


def check_measurements(inputs: AssayInputs, clinical: ClinicalData) -> Sequence[str]:
    """Raise InputError if the samples do not suit the recipes, the frozen model or the references. Return notes."""
    config = inputs.config
    assay = get_assay(config.assay)
    model = None if config.model is None else open_model(config.model, inputs.project_directory)
    if model and get_assay(model.assay).capabilities.has_coordinates != assay.capabilities.has_coordinates:
        raise InputError(f"config: model: it is for assay {model.assay}, and cannot score {config.assay} data.")
    if assay.capabilities.has_coordinates and any(map(is_example, _list_input_paths(inputs))):
        return []  # the workflow has yet to simulate these files
    cohort_check = assay.check_cohort(inputs, clinical, model)
    if cohort_check.genome_build is not None and config.genome_build is None:
        check_references(config.replace(genome_build=cohort_check.genome_build), inputs.project_directory)
    return cohort_check.notes


def _iter_variable_readers(
    variables: ClinicalVariables, config: ProjectConfig
) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield the name of each analysis, with a function that reads a variable that it uses."""
    for name in variables.covariates:
        yield name, partial(variables.__getitem__, name)
    for name, comparator in iter_comparator_definitions(config.comparators):
        if comparator.refit:
            for term in comparator.refit:
                if term in variables:
                    yield name, partial(variables.__getitem__, term)
                else:
                    yield name, partial(compute_formula_values, variables, term)
        elif comparator.formula:
            yield name, partial(compute_formula_values, variables, comparator.formula)
    if config.therapy.column in variables:
        yield "therapy", partial(require_start_months, variables, config.therapy)
    if "purity" in variables:
        yield "purity", partial(variables.__getitem__, "purity")


def _list_input_paths(inputs: AssayInputs) -> list[str]:
    config = inputs.config
    paths = [path for path in (config.reference, config.mask, config.manifest, config.model) if path is not None]
    paths += list_clinical_paths(config, inputs.project_directory)
    return paths + [path for source in inputs.sources.values() for path in source.files]
