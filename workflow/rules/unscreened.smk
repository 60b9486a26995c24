rule skip_screen:
    """Write the screen's tables empty."""
    output:
        pmcs=RECIPE_RESULTS / "pmcs.tsv.gz",
        pmrs=RECIPE_RESULTS / "pmrs.tsv",
        summary=RECIPE_WORK / "screen/summary.json",
    log:
        LOGS / RECIPE_SUBDIRECTORY / "skip_screen.log",
    benchmark:
        BENCHMARKS / RECIPE_SUBDIRECTORY / "skip_screen.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
    shell:
        "{params.job:q} skip_screen --log {log:q} --pmcs {output.pmcs:q}"
        " --pmrs {output.pmrs:q} --summary {output.summary:q}"
