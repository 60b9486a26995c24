rule adopt_model:
    """Use the configured model instead of fitting one."""
    output:
        fit=WORK / "fits/full/fit.json",
    log:
        LOGS / "adopt_model.log",
    benchmark:
        BENCHMARKS / "adopt_model.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "adopt_model"),
    shell:
        "{params.job:q} adopt_model --log {log:q} <<< {params.settings:q} --fit {output.fit:q}"
