rule plan_fits:
    """Choose the samples of every fit. A change of their outcomes, not of the table's mtime, triggers a rerun."""
    input:
        manifest=WORK / "training/manifest.json",
    output:
        plan=RECIPE_WORK / "screen/plan.json",
    log:
        LOGS / RECIPE_SUBDIRECTORY / "plan_fits.log",
    benchmark:
        BENCHMARKS / RECIPE_SUBDIRECTORY / "plan_fits.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "plan_fits"),
    shell:
        "{params.job:q} plan_fits --log {log:q} <<< {params.settings:q}"
        " --manifest {input.manifest:q} --plan {output.plan:q}"


rule select_features:
    """Apply the recipe's remaining steps to one fit."""
    input:
        manifest=WORK / "training/manifest.json",
        plan=RECIPE_WORK / "screen/plan.json",
        features=expand(
            RECIPE_WORK / "screen/features-{shard}.npz",
            shard=PLAN.shards if PLAN.screens_genome else [],
            allow_missing=True,
        ),
    output:
        fit=RECIPE_WORK / "fits/{fit}/fit.json",
    log:
        LOGS / RECIPE_SUBDIRECTORY / "select_features/{fit}.log",
    benchmark:
        BENCHMARKS / RECIPE_SUBDIRECTORY / "select_features/{fit}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("select_features"),
        runtime=RESOURCES.estimate_runtime("select_features"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "select_features"),
    shell:
        "{params.job:q} select_features --log {log:q} <<< {params.settings:q}"
        " --manifest {input.manifest:q} --plan {input.plan:q} --features {input.features:q}"
        " --fit {output.fit:q}"


if PLAN.compares_recipes:

    rule choose_recipe:
        """Take the fits of the recipe with the highest cross-validated C."""
        input:
            plan=WORK / "recipes/0/screen/plan.json",
            fitted=[
                WORK / f"recipes/{recipe_index}/fits/{fit}/fit.json"
                for recipe_index in range(len(PLAN.recipes))
                for fit in PLAN.fit_names
            ],
            screened=[
                WORK / f"recipes/{recipe_index}/{name}"
                for recipe_index in range(len(PLAN.recipes))
                for name in ("pmcs.tsv.gz", "pmrs.tsv", "screen/summary.json", "screen/plan.json")
            ],
        output:
            fits=expand(WORK / "fits/{fit}/fit.json", fit=PLAN.fit_names),
            screens=[
                RESULTS / "pmcs.tsv.gz",
                RESULTS / "pmrs.tsv",
                WORK / "screen/summary.json",
                WORK / "screen/plan.json",
            ],
        log:
            LOGS / "choose_recipe.log",
        benchmark:
            BENCHMARKS / "choose_recipe.tsv"
        localrule: True
        conda:
            "../../envs/shell.yaml"
        params:
            job=PLAN.job_command,
            settings=serialise_job_settings(PLAN, "choose_recipe"),
        shell:
            "{params.job:q} choose_recipe --log {log:q} <<< {params.settings:q} --plan {input.plan:q}"
            " --fitted {input.fitted:q} --screened {input.screened:q}"
            " --fits {output.fits:q} --screens {output.screens:q}"
