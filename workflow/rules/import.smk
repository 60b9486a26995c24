if PLAN.example_files:

    rule simulate_example:
        """Simulate the data that the example config names."""
        output:
            files=PLAN.example_files,
        log:
            LOGS / "simulate_example.log",
        benchmark:
            BENCHMARKS / "simulate_example.tsv"
        localrule: True
        conda:
            "../../envs/shell.yaml"
        params:
            job=PLAN.job_command,
            settings=serialise_job_settings(PLAN, "simulate_example"),
        shell:
            "{params.job:q} simulate_example --log {log:q} <<< {params.settings:q}"


if PLAN.capabilities.has_read_counts:

    rule index_reference:
        """Find the reference's CpGs."""
        input:
            fasta=lambda _: PLAN.config.reference,
        output:
            record=PLAN.index_record,
        log:
            LOGS / "index_reference.log",
        benchmark:
            BENCHMARKS / "index_reference.tsv"
        conda:
            "../../envs/shell.yaml"
        threads: 1
        resources:
            mem_mb=RESOURCES.estimate_memory("index_reference"),
            runtime=RESOURCES.estimate_runtime("index_reference"),
        params:
            job=PLAN.job_command,
            settings=serialise_job_settings(PLAN, "index_reference"),
        shell:
            "{params.job:q} index_reference --log {log:q} <<< {params.settings:q} --record {output.record:q}"

    rule import_calls:
        """Add a batch of samples to the store."""
        input:
            index=PLAN.index_record,
            calls=PLAN.list_batch_files,
        output:
            record=WORK / "imports/{role}/{batch}.json",
        log:
            LOGS / "import_calls/{role}-{batch}.log",
        benchmark:
            BENCHMARKS / "import_calls/{role}-{batch}.tsv"
        conda:
            "../../envs/shell.yaml"
        threads: 1
        resources:
            mem_mb=RESOURCES.estimate_memory("import_calls"),
            runtime=RESOURCES.estimate_runtime("import_calls"),
        params:
            job=PLAN.job_command,
            settings=serialise_job_settings(PLAN, "import_calls"),
        shell:
            "{params.job:q} import_calls --log {log:q} <<< {params.settings:q}"
            " --index {input.index:q} --record {output.record:q}"

else:

    rule import_matrices:
        """Add the samples of beta matrices to the store."""
        input:
            matrices=PLAN.list_batch_files,
        output:
            record=WORK / "imports/{role}/{batch}.json",
        log:
            LOGS / "import_matrices/{role}-{batch}.log",
        benchmark:
            BENCHMARKS / "import_matrices/{role}-{batch}.tsv"
        conda:
            "../../envs/shell.yaml"
        threads: 1
        resources:
            mem_mb=RESOURCES.estimate_memory("import_matrices"),
            runtime=RESOURCES.estimate_runtime("import_matrices"),
        params:
            job=PLAN.job_command,
            settings=serialise_job_settings(PLAN, "import_matrices"),
        shell:
            "{params.job:q} import_matrices --log {log:q} <<< {params.settings:q} --record {output.record:q}"


rule check_quality:
    """Summarise depth and coverage, and apply the QC thresholds."""
    input:
        records=PLAN.list_import_records,
    output:
        manifest=WORK / "{role}/manifest.json",
    log:
        LOGS / "check_quality/{role}.log",
    benchmark:
        BENCHMARKS / "check_quality/{role}.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "check_quality"),
    shell:
        "{params.job:q} check_quality --log {log:q} <<< {params.settings:q}"
        " --records {input.records:q} --manifest {output.manifest:q}"
