"""The jobs that interpret an expression score."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.assays.expression import open_profiles, read_optional_gene_list
from methprog.cohort.mutations import BURDEN_COLUMN, iter_clinical_mutations, read_mutations
from methprog.cohort.variables import ClinicalVariables
from methprog.config.biology_job_types import ExplainExpressionJobConfig, GeneSetsJobConfig, MicroenvironmentJobConfig
from methprog.config.steps import GenesStep, Recipe
from methprog.config.types import ProjectConfig
from methprog.errors import NotEstimableError, format_items
from methprog.explain import markers, pathways
from methprog.explain.cell_signatures import read_expression_signature
from methprog.explain.deconvolution import estimate_expression_fractions
from methprog.explain.permutation_test import drop_p_values
from methprog.expression.genes import normalise_gene_name
from methprog.expression.profiles import Profile, Profiles
from methprog.expression.scales import standardise_within_cohorts
from methprog.features.expression import list_entry_criteria
from methprog.io.files import read_json
from methprog.io.gmt import read_gene_sets
from methprog.jobs.biology_results import CELL_FRACTIONS, BiologyResults
from methprog.jobs.risk_groups import RiskGroups, read_fitted_model, select_for_recipe
from methprog.jobs.work_files import read_manifests
from methprog.project.patients import read_patients
from methprog.result_schemas.biology import ENRICHMENT, GSEA, MARKER_COVERAGE
from methprog.signature.resampling import FitPlan

MCP_COUNTER = "MCP-counter"
TMB_COLUMN = "tmb"
PROGNOSTIC_GENES = "most prognostic genes"

# genes by samples, on a log2 scale -> scores
MarkerMethod = Callable[[pd.DataFrame], markers.MarkerScores]


def score_microenvironment(config: MicroenvironmentJobConfig, manifests: list[Path], result_set: Path) -> None:
    """Compute marker scores and cell fractions, for each cohort's matrix separately and independently of the model."""
    profiles, cohorts = open_profiles(read_manifests(manifests))
    methods = _load_marker_methods(config)
    count_reference = profiles.compute_count_reference()
    results = BiologyResults()
    for batch, profile in _iter_batches(profiles, cohorts[cohorts != ""]):
        values = profile.to_log2(profile.values.columns, count_reference).T.dropna(how="all")
        if profile.scale == "counts" and profile.pair_problem:
            note = "its counts have no gene lengths, so scores compare only within this cohort"
            results.add_note("immune", batch, note)
        for method, compute_scores in methods.items():
            with results.catch_not_estimable("immune", f"{method} in {batch}"):
                if method != MCP_COUNTER:  # the only method that does not compare genes with each other
                    _require_uncentred_scale(profile)
                scores = compute_scores(values)
                results.add_measures(method, scores.values)
                results.append_table(MARKER_COVERAGE, scores.coverage.assign(cohort=batch, method=method))
                if len(missing_measures := scores.values.columns[scores.values.isna().all()]):
                    raise NotEstimableError(f"too few genes are measured for {format_items(missing_measures, 12)}")
        if config.cell_signature is not None:
            subject = f"{CELL_FRACTIONS} in {batch}"
            with results.catch_not_estimable("immune", subject):
                _require_uncentred_scale(profile)
                signature = read_expression_signature(Path(config.cell_signature))
                fractions = estimate_expression_fractions(
                    signature, 2**values, config.cells.min_markers, config.cells.permutations, config.seed
                )
                results.add_fractions(subject, fractions, list(signature))
    results.write_file(result_set)


def _load_marker_methods(config: MicroenvironmentJobConfig) -> dict[str, MarkerMethod]:
    min_markers = config.cells.min_markers
    methods: dict[str, MarkerMethod] = {}
    if config.mcp_counter is not None:
        mcp_markers = markers.read_mcp_markers(Path(config.mcp_counter))
        methods[MCP_COUNTER] = partial(markers.compute_mcp_counter, markers=mcp_markers, min_markers=min_markers)
    if config.estimate is not None:
        common_genes = markers.read_estimate_genes(Path(config.estimate_genes)) if config.estimate_genes else None
        sets = markers.read_estimate_sets(Path(config.estimate))
        methods["ESTIMATE"] = partial(
            markers.compute_estimate_scores, sets=sets, common_genes=common_genes, min_markers=min_markers
        )
    if config.immunophenoscore is not None:
        ips_genes = markers.read_ips_genes(Path(config.immunophenoscore))
        methods["IPS"] = partial(markers.compute_immunophenoscore, genes=ips_genes, min_markers=min_markers)
    return methods


def _require_uncentred_scale(profile: Profile) -> None:
    if profile.scale == "centred":
        raise NotEstimableError(profile.pair_problem)


def _iter_batches(profiles: Profiles, cohorts: pd.Series) -> Iterator[tuple[str, Profile]]:
    """Yield the name and profile of each cohort, split by matrix if it has several, since their scales may differ."""
    for cohort, samples in cohorts.groupby(cohorts):
        parts = profiles.select_samples(samples.index).parts
        for matrix_number, part in enumerate(parts, 1):  # not the file name, which may contain a sample id
            yield f"{cohort} (matrix {matrix_number})" if len(parts) > 1 else str(cohort), part


def run_gsea(config: GeneSetsJobConfig, manifests: list[Path], groups: Path, result_set: Path, threads: int) -> None:
    """Run GSEA between the risk groups, for each collection in each cohort."""
    profiles = open_profiles(read_manifests(manifests))[0]
    patients = RiskGroups.from_file(groups).patients
    results = BiologyResults()
    for collection, path in config.collections.items():
        sets = read_gene_sets(Path(path))
        for batch, profile in _iter_batches(profiles, patients["cohort"]):
            with results.catch_not_estimable("gsea", f"{collection} in {batch}"):
                values = profile.to_log2(profile.values.columns, profiles.compute_count_reference()).T
                is_high = patients["high"][values.columns]
                table = pathways.run_gsea_test(values, is_high, sets, config.gene_sets, config.seed, threads)
                results.append_table(GSEA, table.assign(cohort=batch, collection=collection)[GSEA.column_names])
    results.write_file(result_set)


def explain_expression(
    config: ExplainExpressionJobConfig,
    manifests: list[Path],
    groups: Path,
    fit: Path,
    plan: list[Path],
    validation: Path,
    subtypes: list[Path],
    partial_results: list[Path],
    result_set: Path,
    table: Path,
    output_directory: Path,
) -> None:
    """Test the microenvironment against the score and gene lists in gene sets, and publish all biology tables."""
    manifest_contents = read_manifests(manifests)
    profiles = open_profiles(manifest_contents)[0]
    risk_groups = RiskGroups.from_file(groups)
    results = BiologyResults()
    for path in partial_results:
        results.merge_file(path)
    if len(risk_groups.patients):
        _add_gene_measures(results, config.project.biology.genes, profiles, risk_groups.patients.index)
        measured_samples = {sample for content in manifest_contents for sample in content["qc"]["sample"]}
        mutations, burden = _read_mutation_traits(config, measured_samples, risk_groups.patients.index)
        results.add_measures("burden", burden)
        traits = risk_groups.traits.assign(subtype=_read_subtype_labels(subtypes)).join([mutations, burden])
        batches = _iter_batches(profiles, risk_groups.patients["cohort"])
        batch_by_sample = {sample: batch for batch, profile in batches for sample in profile.values.index}
        results.add_associations(traits, risk_groups.patients.assign(cohort=pd.Series(batch_by_sample)))
    recipe = select_for_recipe({recipe.name: recipe for recipe in config.recipes}, read_json(fit).get("recipe"))
    candidates = _list_candidate_genes(
        config.project, recipe, profiles, risk_groups.training_samples, manifest_contents[0]["symbols"]
    )
    prognostic_genes = []
    if plan and len(candidates) and config.collections:
        prognostic_genes = _list_prognostic_genes(FitPlan.from_file(plan[0]), profiles, candidates, config.project)
        results.summary.prognostic_genes = {
            "genes": len(prognostic_genes[0]),
            "permutations": len(prognostic_genes) - 1,
        }
    _add_gene_set_enrichment(results, config, fit, candidates, prognostic_genes)
    results.require_prognostic_score(validation)
    results.write_results(config.reference_labels, result_set, table, output_directory)


def _add_gene_measures(results: BiologyResults, genes: list[str], profiles: Profiles, samples: pd.Index) -> None:
    symbols = list(dict.fromkeys(map(normalise_gene_name, genes)))
    results.add_measures("gene", profiles.to_log2(symbols, profiles.compute_count_reference()).loc[samples])
    if missing_symbols := [symbol for symbol in symbols if symbol not in profiles.genes]:
        results.add_note("immune", "Chosen genes", f"no matrix has {format_items(missing_symbols, 20)}")


def _read_subtype_labels(paths: list[Path]) -> pd.Series:
    labels = {}
    for path in paths:
        labels.update((read_json(path) or {}).get("labels", {}))
    return pd.Series(labels, dtype=str)


def _read_mutation_traits(
    config: ExplainExpressionJobConfig, measured_samples: set[str], patients: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each gene's mutation status as 1 or 0, and the burden from the mutation table and a clinical column."""
    project = config.project
    variables = ClinicalVariables(read_patients(project, config.recipes, Path(), measured_samples).sheets, project)
    table = pd.DataFrame(dict(iter_clinical_mutations(variables))).reindex(patients)
    if project.mutations is not None:
        table = table.combine_first(read_mutations(project.mutations, Path(), patients))
    burden = table.filter([BURDEN_COLUMN])
    with suppress(NotEstimableError):
        if not variables.is_categorical(TMB_COLUMN):
            burden[TMB_COLUMN.upper()] = variables[TMB_COLUMN]
    return table.drop(columns=BURDEN_COLUMN, errors="ignore").add_suffix(" mutated").astype(float), burden


def _list_candidate_genes(
    project: ProjectConfig, recipe: Recipe, profiles: Profiles, training_samples: list[str], symbols: dict[str, str]
) -> pd.Index:
    """Return the genes that the model was selected from. Among immune genes, an immune pathway is not enriched."""
    if not training_samples:
        return profiles.genes
    training_profiles = profiles.select_samples(training_samples)
    values = training_profiles.to_log2(training_profiles.genes, training_profiles.compute_count_reference())
    restrict_to = read_optional_gene_list(project.restrict_to, Path(), symbols)
    criteria = list_entry_criteria(values, project.expression.min_present, restrict_to)
    candidates = values.columns[np.all([mask for _, mask in criteria], axis=0)]
    gene_list = read_optional_gene_list(project.gene_list, Path(), symbols)
    if recipe.has_step(GenesStep) and gene_list:
        return candidates[candidates.isin(gene_list)]
    return candidates


def _list_prognostic_genes(
    fit_plan: FitPlan, profiles: Profiles, genes: pd.Index, project: ProjectConfig
) -> list[pd.Index]:
    """Return the `genes` most associated with the observed outcome, and then with each of its permutations."""
    samples = fit_plan.samples.set_index("sample")
    training_samples = samples.index[fit_plan.fits[0].training]
    count_reference = profiles.select_samples(training_samples).compute_count_reference()
    values = profiles.to_log2(genes, count_reference).loc[samples.index]
    if project.scaling == "cohort":
        values = standardise_within_cohorts(values, samples["cohort"], training_samples)
    training_sets = fit_plan.build_training_sets()
    return pathways.list_prognostic_genes(values, [training_sets[0], *training_sets[fit_plan.model_count :]])


def _add_gene_set_enrichment(
    results: BiologyResults,
    config: GeneSetsJobConfig,
    fit: Path,
    candidates: pd.Index,
    prognostic_genes: list[pd.Index],
) -> None:
    def append_rows(rows: pd.DataFrame, list_name: str, collection: str) -> None:
        results.append_table(ENRICHMENT, rows.assign(regions=list_name, collection=collection)[ENRICHMENT.column_names])

    descriptive_lists = list(_iter_descriptive_gene_lists(fit, list(candidates)))
    for collection, path in config.collections.items():
        sets = read_gene_sets(Path(path))
        if prognostic_genes:
            with results.catch_not_estimable("gene_sets", f"{PROGNOSTIC_GENES} in {collection}"):
                rows = pathways.assess_over_representation(prognostic_genes, candidates, sets, config.gene_sets)
                append_rows(rows, PROGNOSTIC_GENES, collection)
        for name, genes, universe in descriptive_lists:
            with results.catch_not_estimable("gene_sets", f"{name} in {collection}"):
                rows = pathways.compute_over_representation(genes, universe, sets, config.gene_sets)
                append_rows(drop_p_values(rows), name, collection)


def _iter_descriptive_gene_lists(fit: Path, candidates: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield the name, genes and universe of each list that no permutation repeats, and which so gets no p-values."""
    if model := read_fitted_model(fit):
        yield "model genes", [feature.name for feature in model.inputs], candidates
    if differential := read_json(fit).get("differential"):
        tests = pd.DataFrame(differential["genes"])
        for direction, sign in (("higher", 1), ("lower", -1)):
            genes = tests["gene"][tests["passes"] & (sign * tests["log2_fold_change"] > 0)]
            yield f"{direction} genes ({differential['contrast']})", list(genes), list(tests["gene"])
