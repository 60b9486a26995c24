"""The files of a new project directory: the example config, or a simulated cohort."""

import re
from collections.abc import Mapping
from pathlib import Path

from methprog.assays import get_assay
from methprog.config.loading import CONFIG_FILE, load_recipe
from methprog.config.types import ProjectConfig
from methprog.errors import InputError, format_items
from methprog.files import BUNDLED, EXAMPLE_DIRECTORY
from methprog.io.files import format_table, write_table, write_text
from methprog.simulate.design import GENE_EXAMPLE, Design

STUB_SNAKEFILE = '''"""The workflow is that of the installed methprog; this project's settings are in config/."""

from methprog.files import BUNDLED


include: BUNDLED / "workflow" / "Snakefile"


rule default:
    input:
        rules.all.input,
    default_target: True
'''
CONFIG_PATH = str(CONFIG_FILE)
SAMPLE_SHEET_PATH = "config/samples.tsv"
CLINICAL_TABLE_PATH = "config/clinical.tsv"
# Each path in a new project, with its source under BUNDLED.
TEMPLATE_SOURCES = {
    CONFIG_PATH: CONFIG_PATH,
    SAMPLE_SHEET_PATH: SAMPLE_SHEET_PATH,
    CLINICAL_TABLE_PATH: CLINICAL_TABLE_PATH,
    "slurm/config.yaml": "slurm/config.yaml",
    "profiles/default/config.yaml": "workflow/profiles/default/config.yaml",  # lets `snakemake` run without --cores
}
DATA_DIRECTORY = "data"
EXPRESSION_FORMAT = "expression"


def initialise_project(
    project_directory: Path, recipe_name: str = "pms", custom_files: Mapping[str, str] | None = None
) -> None:
    """Write a project for `recipe_name`. `custom_files`, texts by relative path, override those of the template.

    A recipe that the default assay does not support gets a simulated expression cohort as its example.
    """
    step_names = set(load_recipe(recipe_name, project_directory).step_names)
    default_assay = get_assay(ProjectConfig.model_fields["assay"].default)
    if custom_files or step_names.issubset(default_assay.capabilities.supported_steps):
        files = _read_template() | dict(custom_files or {})
        _write_new_files(project_directory, _set_recipe(files, recipe_name))
    else:
        _simulate_expression_project(project_directory, GENE_EXAMPLE, recipe_name)


def simulate_project(project_directory: Path, design: Design, data_format: str = "calls") -> None:
    """Write a project with a cohort simulated from `design`. `data_format` is calls, fastq, store or expression."""
    if data_format == EXPRESSION_FORMAT:
        _simulate_expression_project(project_directory, design, "robust")
    else:
        _simulate_bisulfite_project(project_directory, design, data_format)


def _simulate_bisulfite_project(project_directory: Path, design: Design, data_format: str) -> None:
    """The sample sheet is written last, so that it marks the simulation as complete."""
    from methprog.simulate.cohort import Cohort
    from methprog.simulate.writing import build_sample_sheet, write_data, write_fastqs, write_into_store

    cohort = Cohort(design)
    data_directory = project_directory / DATA_DIRECTORY
    sample_sheet_path = project_directory / SAMPLE_SHEET_PATH
    files = _read_template()
    files[CONFIG_PATH] = files[CONFIG_PATH].replace(EXAMPLE_DIRECTORY, DATA_DIRECTORY)
    files[CLINICAL_TABLE_PATH] = format_table(cohort.clinical)
    files[f"{DATA_DIRECTORY}/design.txt"] = f"{design} as {data_format}\n"
    del files[SAMPLE_SHEET_PATH]
    if data_directory.exists() or sample_sheet_path.exists():
        _require_simulation_marker(project_directory, "design.txt")
    _write_new_files(project_directory, files)
    if sample_sheet_path.exists():
        return
    sample_sheet = build_sample_sheet(cohort, DATA_DIRECTORY)
    if data_format == "fastq":
        sample_sheet = write_fastqs(cohort, project_directory, DATA_DIRECTORY)
    elif data_format == "store":
        store_directory = project_directory / ProjectConfig.model_fields["store"].default
        array_paths = write_into_store(cohort, data_directory, store_directory)
        sample_sheet["calls"] = [str(path.relative_to(project_directory)) for path in array_paths]
    else:
        write_data(cohort, data_directory)
    write_text(sample_sheet_path, format_table(sample_sheet))


def _simulate_expression_project(project_directory: Path, design: Design, recipe_name: str) -> None:
    from methprog.simulate.cohort import Cohort
    from methprog.simulate.expression import draw_expression

    if design.genes < 2 * design.regions:
        raise InputError("--genes must be at least twice --regions, the number of genes with a true effect.")
    tables = draw_expression(Cohort(design))
    matrix_path = project_directory / DATA_DIRECTORY / "counts.tsv.gz"
    files = _read_template() | {
        CONFIG_PATH: (BUNDLED / "config" / "expression.yaml").read_text(encoding="utf-8"),
        CLINICAL_TABLE_PATH: format_table(tables["clinical"]),
        f"{DATA_DIRECTORY}/genes.tsv": format_table(tables["genes"]),
    }
    del files[SAMPLE_SHEET_PATH]
    if matrix_path.exists():
        _require_simulation_marker(project_directory, "genes.tsv")
    _write_new_files(project_directory, _set_recipe(files, recipe_name))
    if not matrix_path.exists():
        write_table(matrix_path, tables["counts"])


def _require_simulation_marker(project_directory: Path, marker_name: str) -> None:
    if not (project_directory / DATA_DIRECTORY / marker_name).exists():
        raise InputError(f"{project_directory} contains data that were not simulated. Choose an empty directory.")


def _read_template() -> dict[str, str]:
    files = {path: (BUNDLED / source).read_text(encoding="utf-8") for path, source in TEMPLATE_SOURCES.items()}
    return files | {"Snakefile": STUB_SNAKEFILE}


def _set_recipe(files: dict[str, str], recipe_name: str) -> dict[str, str]:
    config_text = re.sub(r"(?m)^recipe: \S+", lambda _: f"recipe: {recipe_name!r}", files[CONFIG_PATH])
    return files | {CONFIG_PATH: config_text}


def _write_new_files(project_directory: Path, files: Mapping[str, str]) -> None:
    """Write `files`, texts by relative path, without overwriting. An existing file must have the same content."""
    existing_paths = {path for path in files if (project_directory / path).exists()}
    conflicting_paths = sorted(
        path for path in existing_paths if (project_directory / path).read_bytes() != files[path].encode()
    )
    if conflicting_paths:
        raise InputError(
            f"{project_directory} already has a different {format_items(conflicting_paths)}. Choose an empty directory."
        )
    for path in files.keys() - existing_paths:
        write_text(project_directory / path, files[path])
