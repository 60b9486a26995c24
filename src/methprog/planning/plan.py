"""The jobs of a project and their input files, as the Snakefile needs them."""

import math
import os
import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from methprog.assays import get_assay
from methprog.cohort.clinical import list_clinical_paths
from methprog.config.steps import Recipe, ScreenStep, SubtypesStep, TilesStep
from methprog.config.types import ProjectConfig
from methprog.files import is_example
from methprog.io.files import compute_digest
from methprog.methylation.formats import PILEUP_REVISION, parse_declared_format
from methprog.planning.read_plan import ReadPlan
from methprog.planning.staleness import OUTPUT_DIRECTORIES, get_flag_file, invalidate_stale_work
from methprog.project.config import parse_project_config
from methprog.project.inputs import Project, get_file_fingerprint, load_project
from methprog.results import MAIN_TABLES
from methprog.signature.resampling import count_centre_fits, list_model_fit_names

MB_PER_SHARD = 100
FASTA_COMPRESSION_RATIO = 3.3
MATRIX_COMPRESSION_RATIO = 3
MAX_BATCH_BYTES = 2**27  # small files are imported by one job, which pays the start-up time once
MAX_BATCH_SAMPLES = 100
DIGEST_LENGTH = 12  # in file names
TRAINING = "training"
OTHERS = "others"
CHECKED_VARIABLE = "METHPROG_CHECKED"  # set by `methprog run`, so that the Snakefile does not check the inputs again

ImportBatch = list[list[str]]  # a row [sample, *paths] for each sample


def compute_checked_token(config: ProjectConfig, project_directory: Path) -> str:
    """Return the value of CHECKED_VARIABLE which states that the inputs of `config` have been checked."""
    return compute_digest([repr(config), str(project_directory.resolve())])


class Plan:
    """Paths are relative to the project directory, which must be the working directory."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.config: ProjectConfig = project.settings
        self.capabilities = get_assay(self.config.assay).capabilities
        self.results = Path(self.config.results)
        self.work = self.results / "work"
        self.logs = self.results / "logs"
        self.benchmarks = self.results / "benchmarks"
        self.job_command = [sys.executable, "-m", "methprog", "job"]
        self.fits_model = self.config.model is None
        self.recipes = {recipe.name: recipe for recipe in project.recipes}
        self.compares_recipes = self.fits_model and len(self.recipes) > 1
        self.reads = ReadPlan(project, self.work)
        self.training_samples = project.clinical.samples.query("discovery")

    @classmethod
    def from_config(cls, content: Any, *, is_main_process: bool) -> Self:
        """Plan the project of Snakemake's config `content`. The main process checks inputs and removes stale work."""
        is_checked = os.environ.get(CHECKED_VARIABLE) == compute_checked_token(parse_project_config(content), Path())
        plan = cls(load_project(content, Path(), check_files=is_main_process and not is_checked))
        if is_main_process:
            invalidate_stale_work(plan.results, plan.work)
            plan.reads.remove_outdated_import_records()
        return plan

    # Samples and their import

    @cached_property
    def cohorts_by_role(self) -> dict[str, dict[str, str]]:
        """Each sample's cohort, by role. Training samples are imported separately, so that no other affects a fit."""
        samples = self.project.clinical.samples
        cohort_by_sample = dict(zip(samples["sample"], samples["cohort"], strict=True))
        training_ids = set(self.training_samples["sample"])
        cohorts_by_role: dict[str, dict[str, str]] = {}
        for sample in self.project.sources:
            role = TRAINING if sample in training_ids else OTHERS
            cohorts_by_role.setdefault(role, {})[sample] = cohort_by_sample.get(sample, "")
        return cohorts_by_role

    @cached_property
    def import_batches(self) -> dict[str, dict[str, ImportBatch]]:
        """The batch of each import job, by role and by a digest of its files and their fingerprints."""
        return {
            role: {self._compute_batch_name(role, batch): batch for batch in self._split_into_batches(samples)}
            for role, samples in self.cohorts_by_role.items()
        }

    def _compute_batch_name(self, role: str, batch: ImportBatch) -> str:
        rows = [[*row, *map(get_file_fingerprint, row[1:])] for row in batch]
        key_parts: list[Any] = [rows, role, PILEUP_REVISION]
        if formats := self.get_declared_formats(batch):
            key_parts.append(formats)
        return compute_digest(key_parts)[:DIGEST_LENGTH]

    def get_declared_formats(self, batch: ImportBatch) -> dict[str, str]:
        """Return the `calls_format` of each sample in `batch` whose format is declared and not detected."""
        formats = {sample: self.project.sources[sample].calls_format for sample, *_ in batch}
        return {sample: calls_format for sample, calls_format in formats.items() if parse_declared_format(calls_format)}

    @cached_property
    def _reused_arrays(self) -> dict[str, str]:
        """The sample array of each FASTQ or BAM sample that is in the store. It is imported and not aligned again."""
        return {name: path for name, sample in self.reads.by_name.items() if (path := sample.find_stored_array())}

    def _split_into_batches(self, samples: Collection[str]) -> Iterator[ImportBatch]:
        yield from ([[sample, self._reused_arrays[sample]]] for sample in samples if sample in self._reused_arrays)
        rows = [[sample, *self.project.sources[sample].files] for sample in samples if sample not in self.reads.by_name]
        if not self.capabilities.has_read_counts:  # the probes of all of a role's matrices form one index
            yield rows
            return
        batch: ImportBatch = []
        batch_bytes = 0
        for row in rows:
            batch.append(row)
            batch_bytes += sum(get_file_fingerprint(path)[0] for path in row[1:])
            if batch_bytes >= MAX_BATCH_BYTES or len(batch) == MAX_BATCH_SAMPLES or row is rows[-1]:
                yield batch
                batch = []
                batch_bytes = 0

    def get_import_batch(self, wildcards: Any) -> ImportBatch:
        return self.import_batches[wildcards.role][wildcards.batch]

    def list_batch_files(self, wildcards: Any) -> list[str]:
        return sorted({path for row in self.get_import_batch(wildcards) for path in row[1:]})

    def estimate_import_mb(self, wildcards: Any) -> float:
        """Return the size in MB of the calls or matrices that a job reads, or 0 if it reads only the store."""
        if not self.capabilities.uses_store:
            return (
                sum(_estimate_text_bytes(path, MATRIX_COMPRESSION_RATIO) for path in self.config.matrices or ()) / 1e6
            )
        if wildcards.get("batch"):
            return sum(get_file_fingerprint(path)[0] for path in self.list_batch_files(wildcards)) / 1e6
        return 0

    def list_role_samples(self, role: str) -> list[str]:
        """Return the samples of `role`, followed, in training, by the normal tissue samples."""
        return [*self.cohorts_by_role[role], *(self.project.normals if role == TRAINING else ())]

    def list_matrix_files(self, wildcards: Any) -> list[str]:
        return sorted(self.project.group_samples_by_file(self.list_role_samples(wildcards.role)))

    def list_import_records(self, wildcards: Any) -> list[Path]:
        """Return the outputs of the import and alignment jobs of a role's samples."""
        role = wildcards.role
        aligned_ids = (self.cohorts_by_role[role].keys() & self.reads.by_name.keys()) - self._reused_arrays.keys()
        batch_records = [
            self.work / "imports" / role / f"{batch_name}.json" for batch_name in self.import_batches[role]
        ]
        return batch_records + [self.reads.by_name[sample].import_record for sample in sorted(aligned_ids)]

    def list_manifests(self, wildcards: Any = None) -> list[Path]:
        """Return each role's manifest. The screen on which models are fitted gets only that of the training samples."""
        roles = [TRAINING] if getattr(wildcards, "screen", None) == "screen" else sorted(self.cohorts_by_role)
        return [self.work / role / "manifest.json" for role in roles]

    @property
    def example_files(self) -> list[str]:
        sample_files = [path for source in self.project.sources.values() for path in source.files]
        return [path for path in (self.config.reference, *sample_files) if path and is_example(path)]

    @property
    def clinical_files(self) -> list[str]:
        return list_clinical_paths(self.config, self.project.root)

    # The reference genome

    @cached_property
    def genome_mb(self) -> float:
        """The reference's length in megabases, estimated from its file size; 0 if there is no reference."""
        if not self.config.reference:
            return 0
        return _estimate_text_bytes(self.config.reference, FASTA_COMPRESSION_RATIO) / 1e6

    @cached_property
    def shards(self) -> range:
        return range(self.config.shards or max(math.ceil(self.genome_mb / MB_PER_SHARD), 1))

    @property
    def genome_directory(self) -> Path:
        """Named by the reference's fingerprint, so that an index of an earlier reference is never used."""
        return self.work / "genomes" / _compute_files_digest(self.config.reference)

    @property
    def index_record(self) -> Path:
        files_digest = _compute_files_digest(self.config.reference, self.config.mask)
        return self.work / "indexes" / f"{compute_digest([files_digest, self.config.store])[:DIGEST_LENGTH]}.json"

    # Recipes and fits

    def get_recipe(self, wildcards: Any = None) -> Recipe:
        """Return the recipe whose index in the config is the wildcard `recipe`, or else the first."""
        return self.project.recipes[int(getattr(wildcards, "recipe", 0))]

    @cached_property
    def training_covariates(self) -> dict[str, Any]:
        """`Project.collect_training_covariates`, by recipe name. It is computed once for all fits."""
        return {name: self.project.collect_training_covariates(recipe) for name, recipe in self.recipes.items()}

    @cached_property
    def centre_fit_count(self) -> int:
        return count_centre_fits(self.training_samples["centre"], self.config.resampling.folds)

    @cached_property
    def fit_names(self) -> list[str]:
        return list_model_fit_names(self.config.resampling.folds if self.fits_model else 0, self.centre_fit_count)

    @property
    def screens_genome(self) -> bool:
        return self.fits_model and self.capabilities.has_coordinates

    @property
    def confirms_hits(self) -> bool:
        resampling = self.config.resampling
        return (
            self.screens_genome
            and not self.compares_recipes
            and self.get_recipe().has_step(ScreenStep)
            and not self.project.clinical.samples["discovery"].all()
            and resampling.folds > 0
            and resampling.splits > 0
        )

    @property
    def finds_subtypes(self) -> bool:
        return self.fits_model and any(recipe.has_step(SubtypesStep) for recipe in self.recipes.values())

    def get_screen_job_name(self, rule_name: str, wildcards: Any) -> str:
        """Return the job of a screen rule, which depends on whether the recipe uses tiles."""
        return f"{rule_name}_tiles" if self.get_recipe(wildcards).has_step(TilesStep) else rule_name

    @property
    def components_job_name(self) -> str:
        return "find_components" if self.capabilities.has_coordinates else "find_components_expression"

    # Results

    @property
    def main_tables(self) -> list[Path]:
        return [self.results / f"{name}.tsv" for name in MAIN_TABLES]

    @property
    def flag_files(self) -> dict[str, Path]:
        return {name: get_flag_file(self.work, name) for name in OUTPUT_DIRECTORIES}

    @property
    def multiqc_pages(self) -> list[Path]:
        return [self.results / "multiqc/multiqc_report.html"] if self.reads else []

    @property
    def report_prerequisites(self) -> list[Path]:
        """Every result that is not written with the report. The report comes last, so it implies complete results."""
        return [
            self.work / "published.json",
            *(self.results / name for name in ("pmcs.tsv.gz", "pmrs.tsv", "enrichment.tsv")),
            *self.main_tables,
            *(path for name, path in self.flag_files.items() if name != "figures"),
            *self.multiqc_pages,
        ]

    @property
    def target_aliases(self) -> dict[Path, Path]:
        """For each result file or directory that is not a declared output, the output of the job that writes it."""
        aliases = {self.results / name: path for name, path in self.flag_files.items()}
        aliases |= {self.results / name: self.work / "published.json" for name in ("model.json", "panel.bed")}
        aliases |= {page.parent: page for page in self.multiqc_pages}
        return aliases


def _estimate_text_bytes(path: str, compression_ratio: float) -> float:
    file_bytes = get_file_fingerprint(path)[0]
    return file_bytes * compression_ratio if path.endswith("gz") else file_bytes


def _compute_files_digest(*paths: str | None) -> str:
    return compute_digest([(path, get_file_fingerprint(path)) for path in paths if path is not None])[:DIGEST_LENGTH]
