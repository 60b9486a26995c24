rule score_microenvironment:
    """Compute immune and stromal scores, and cell fractions."""
    input:
        manifests=MANIFESTS,
        references=BIOLOGY.marker_files,
    output:
        result_set=BIOLOGY.work / "cells.json",
    log:
        LOGS / "score_microenvironment.log",
    benchmark:
        BENCHMARKS / "score_microenvironment.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        settings=BIOLOGY.serialise_job_settings("score_microenvironment"),
    shell:
        "{params.job:q} score_microenvironment --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --result_set {output.result_set:q}"


rule run_gsea:
    """Run GSEA between the risk groups, in each cohort."""
    input:
        manifests=MANIFESTS,
        groups=BIOLOGY.work / "groups.json",
        references=BIOLOGY.list_files("gene_sets"),
    output:
        result_set=BIOLOGY.work / "gsea.json",
    log:
        LOGS / "run_gsea.log",
    benchmark:
        BENCHMARKS / "run_gsea.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 4
    resources:
        mem_mb=BIOLOGY.scale_with_gene_sets(RESOURCES.estimate_memory("explain"), 1.6),
        runtime=BIOLOGY.scale_with_gene_sets(RESOURCES.estimate_runtime("explain"), 0.01),
    params:
        job=PLAN.job_command,
        settings=BIOLOGY.serialise_job_settings("run_gsea"),
    shell:
        "{params.job:q} run_gsea --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --groups {input.groups:q} --result_set {output.result_set:q} --threads {threads:q}"


rule explain_expression:
    """Test the microenvironment against the score and gene lists in gene sets, and publish the tables."""
    input:
        manifests=MANIFESTS,
        groups=BIOLOGY.work / "groups.json",
        fit=WORK / "fits/full/fit.json",
        plan=[WORK / "screen/plan.json"] if PLAN.fits_model else [],
        validation=WORK / "findings.json",
        subtypes=[WORK / "subtypes.json"] if PLAN.finds_subtypes else [],
        partial_results=BIOLOGY.partial_results,
        clinical=PLAN.clinical_files,
        references=BIOLOGY.list_files("gene_sets"),
    output:
        result_set=BIOLOGY.work / "findings.json",
        table=RESULTS / "enrichment.tsv",
        published=touch(PLAN.flag_files["biology"]),
    log:
        LOGS / "explain_expression.log",
    benchmark:
        BENCHMARKS / "explain_expression.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        output_directory=lambda _: RESULTS / "biology",
        settings=BIOLOGY.serialise_job_settings("explain_expression"),
    shell:
        "{params.job:q} explain_expression --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --groups {input.groups:q} --fit {input.fit:q}"
        " --plan {input.plan:q} --validation {input.validation:q}"
        " --subtypes {input.subtypes:q} --partial_results {input.partial_results:q} --result_set {output.result_set:q}"
        " --table {output.table:q} --output_directory {params.output_directory:q}"
