if BIOLOGY.is_enabled:

    rule group_patients:
        """Assign each patient's risk group."""
        input:
            manifests=MANIFESTS,
            levels=expand(WORK / "{role}/levels.npz", role=PLAN.cohorts_by_role),
            fit=WORK / "fits/full/fit.json",
        output:
            groups=BIOLOGY.work / "groups.json",
        log:
            LOGS / "group_patients.log",
        benchmark:
            BENCHMARKS / "group_patients.tsv"
        localrule: True
        conda:
            "../../envs/shell.yaml"
        params:
            job=PLAN.job_command,
            settings=BIOLOGY.serialise_job_settings("group_patients"),
        shell:
            "{params.job:q} group_patients --log {log:q} <<< {params.settings:q}"
            " --manifests {input.manifests:q} --levels {input.levels:q} --fit {input.fit:q}"
            " --groups {output.groups:q}"

else:

    rule skip_biology:
        """Write the tables empty."""
        output:
            result_set=BIOLOGY.work / "findings.json",
            table=RESULTS / "enrichment.tsv",
            published=touch(PLAN.flag_files["biology"]),
        log:
            LOGS / "skip_biology.log",
        benchmark:
            BENCHMARKS / "skip_biology.tsv"
        localrule: True
        conda:
            "../../envs/shell.yaml"
        params:
            job=PLAN.job_command,
            output_directory=lambda _: RESULTS / "biology",
        shell:
            "{params.job:q} skip_biology --log {log:q}"
            " --result_set {output.result_set:q} --table {output.table:q} --output_directory {params.output_directory:q}"


if BIOLOGY.explains_methylation:

    include: "explain_methylation.smk"

else:

    rule skip_tracks:
        """Remove the tracks of an earlier run."""
        output:
            published=touch(PLAN.flag_files["browser"]),
        log:
            LOGS / "skip_tracks.log",
        benchmark:
            BENCHMARKS / "skip_tracks.tsv"
        localrule: True
        conda:
            "../../envs/shell.yaml"
        params:
            job=PLAN.job_command,
            output_directory=lambda _: RESULTS / "browser",
        shell:
            "{params.job:q} skip_tracks --log {log:q} --output_directory {params.output_directory:q}"


if BIOLOGY.explains_expression:

    include: "explain_expression.smk"
