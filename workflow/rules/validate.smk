rule score_samples:
    """Measure the model's features."""
    input:
        manifest=WORK / "{role}/manifest.json",
        fit=WORK / "fits/full/fit.json",
    output:
        levels=WORK / "{role}/levels.npz",
    log:
        LOGS / "score_samples/{role}.log",
    benchmark:
        BENCHMARKS / "score_samples/{role}.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "score_samples"),
    shell:
        "{params.job:q} score_samples --log {log:q} <<< {params.settings:q}"
        " --manifest {input.manifest:q} --fit {input.fit:q} --levels {output.levels:q}"


rule publish_model:
    """Write model.json, or remove a stale one."""
    input:
        fit=WORK / "fits/full/fit.json",
    output:
        record=WORK / "published.json",
    log:
        LOGS / "publish_model.log",
    benchmark:
        BENCHMARKS / "publish_model.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        source=[] if PLAN.fits_model else [PLAN.config.model],
    shell:
        "{params.job:q} publish_model --log {log:q} --fit {input.fit:q}"
        " --source {params.source:q} --record {output.record:q}"


rule find_components:
    """Compute principal components of all samples, to show batch effects."""
    input:
        manifests=MANIFESTS,
    output:
        components=WORK / "components.json",
    log:
        LOGS / "find_components.log",
    benchmark:
        BENCHMARKS / "find_components.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("all_samples"),
        runtime=RESOURCES.estimate_runtime("all_samples"),
    params:
        job=PLAN.job_command,
        name=PLAN.components_job_name,
        settings=serialise_job_settings(PLAN, PLAN.components_job_name),
    shell:
        "{params.job:q} {params.name} --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --components {output.components:q}"


rule validate:
    """Compute every statistic."""
    input:
        manifests=MANIFESTS,
        levels=expand(WORK / "{role}/levels.npz", role=PLAN.cohorts_by_role),
        fits=expand(WORK / "fits/{fit}/fit.json", fit=PLAN.fit_names),
        screen=WORK / "screen/summary.json",
        confirmation=[WORK / "splits/confirmation.json"] if PLAN.confirms_hits else [],
        components=WORK / "components.json",
        subtypes=[WORK / "subtypes.json"] if PLAN.finds_subtypes else [],
        clinical=PLAN.clinical_files,
    output:
        result_set=WORK / "findings.json",
        tables=PLAN.main_tables,
        published=touch(PLAN.flag_files["tables"]),
    log:
        LOGS / "validate.log",
    benchmark:
        BENCHMARKS / "validate.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("all_samples"),
        runtime=RESOURCES.estimate_runtime("all_samples"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "validate"),
    shell:
        "{params.job:q} validate --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --levels {input.levels:q} --fits {input.fits:q}"
        " --screen {input.screen:q} --confirmation {input.confirmation:q}"
        " --components {input.components:q} --subtypes {input.subtypes:q} --result_set {output.result_set:q}"


rule write_report:
    """Draw the figures and write the page."""
    input:
        validation=WORK / "findings.json",
        biology=WORK / "biology/findings.json",
        manifests=MANIFESTS,
        multiqc_page=PLAN.multiqc_pages,
        results=PLAN.report_prerequisites,
    output:
        page=report(RESULTS / "report.html", category="Report"),
        published=touch(PLAN.flag_files["figures"]),
    log:
        LOGS / "write_report.log",
    benchmark:
        BENCHMARKS / "write_report.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 2
    resources:
        mem_mb=RESOURCES.estimate_memory("all_samples"),
        runtime=RESOURCES.estimate_runtime("all_samples"),
    params:
        job=PLAN.job_command,
    shell:
        "{params.job:q} write_report --log {log:q} --validation {input.validation:q}"
        " --biology {input.biology:q} --manifests {input.manifests:q} --multiqc_page {input.multiqc_page:q}"
        " --page {output.page:q} --threads {threads:q}"
