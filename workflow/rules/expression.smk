rule import_expression:
    """Read a role's samples from the matrices, by gene."""
    input:
        matrices=PLAN.list_matrix_files,
    output:
        profiles=WORK / "{role}/profiles.npz",
        manifest=WORK / "{role}/manifest.json",
    log:
        LOGS / "import_expression/{role}.log",
    benchmark:
        BENCHMARKS / "import_expression/{role}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("import_matrices"),
        runtime=RESOURCES.estimate_runtime("import_matrices"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "import_expression"),
    shell:
        "{params.job:q} import_expression --log {log:q} <<< {params.settings:q}"
        " --profiles {output.profiles:q} --manifest {output.manifest:q}"


rule find_subtypes:
    """Cluster the training samples by consensus NMF, and assign the others to a cluster."""
    input:
        manifests=MANIFESTS,
        plan=WORK / "screen/plan.json",
        fit=WORK / "fits/full/fit.json",
    output:
        subtypes=WORK / "subtypes.json",
    log:
        LOGS / "find_subtypes.log",
    benchmark:
        BENCHMARKS / "find_subtypes.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("all_samples"),
        runtime=RESOURCES.estimate_runtime("all_samples"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "find_subtypes"),
    shell:
        "{params.job:q} find_subtypes --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --plan {input.plan:q} --fit {input.fit:q} --subtypes {output.subtypes:q}"
