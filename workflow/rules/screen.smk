rule screen_shard:
    """Compute Harrell's C of each CpG in a shard, for all fits at once."""
    input:
        manifests=PLAN.list_manifests,
        plan=RECIPE_WORK / "{screen}/plan.json",
    output:
        hits=RECIPE_WORK / "{screen}/hits-{shard}.npz",
    log:
        LOGS / RECIPE_SUBDIRECTORY / "screen_shard/{screen}-{shard}.log",
    benchmark:
        BENCHMARKS / RECIPE_SUBDIRECTORY / "screen_shard/{screen}-{shard}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("screen_shard"),
        runtime=RESOURCES.estimate_runtime("screen_shard"),
    params:
        job=PLAN.job_command,
        name=partial(PLAN.get_screen_job_name, "screen_shard"),
        settings=serialise_job_settings(PLAN, "screen_shard"),
    shell:
        "{params.job:q} {params.name} --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --plan {input.plan:q} --hits {output.hits:q}"


rule merge_hits:
    """Join each fit's PMCs into candidate regions, across shard boundaries."""
    input:
        manifest=WORK / "training/manifest.json",
        plan=RECIPE_WORK / "screen/plan.json",
        hits=expand(RECIPE_WORK / "screen/hits-{shard}.npz", shard=PLAN.shards, allow_missing=True),
    output:
        candidates=RECIPE_WORK / "screen/candidates.npz",
        counts=RECIPE_WORK / "screen/counts.json",
        pmcs=RECIPE_RESULTS / "pmcs.tsv.gz",
    log:
        LOGS / RECIPE_SUBDIRECTORY / "merge_hits.log",
    benchmark:
        BENCHMARKS / RECIPE_SUBDIRECTORY / "merge_hits.tsv"
    conda:
        "../../envs/bedtools.yaml" if PLAN.config.engines.intervals == "pybedtools" else "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("merge_hits"),
        runtime=RESOURCES.estimate_runtime("merge_hits"),
    params:
        job=PLAN.job_command,
        name=partial(PLAN.get_screen_job_name, "merge_hits"),
        settings=serialise_job_settings(PLAN, "merge_hits"),
    shell:
        "{params.job:q} {params.name} --log {log:q} <<< {params.settings:q}"
        " --manifest {input.manifest:q} --plan {input.plan:q} --hits {input.hits:q}"
        " --candidates {output.candidates:q} --counts {output.counts:q} --pmcs {output.pmcs:q}"


rule measure_shard:
    """Compute the level and C of each candidate that starts in a shard."""
    input:
        manifests=PLAN.list_manifests,
        plan=RECIPE_WORK / "{screen}/plan.json",
        candidates=RECIPE_WORK / "{screen}/candidates.npz",
    output:
        features=RECIPE_WORK / "{screen}/features-{shard}.npz",
    log:
        LOGS / RECIPE_SUBDIRECTORY / "measure_shard/{screen}-{shard}.log",
    benchmark:
        BENCHMARKS / RECIPE_SUBDIRECTORY / "measure_shard/{screen}-{shard}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("measure_shard"),
        runtime=RESOURCES.estimate_runtime("measure_shard"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "measure_shard"),
    shell:
        "{params.job:q} measure_shard --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --plan {input.plan:q} --candidates {input.candidates:q}"
        " --features {output.features:q}"


rule tabulate_screen:
    """List the PMRs, and count the permutations' hits."""
    input:
        manifest=WORK / "training/manifest.json",
        plan=RECIPE_WORK / "screen/plan.json",
        counts=RECIPE_WORK / "screen/counts.json",
        features=expand(RECIPE_WORK / "screen/features-{shard}.npz", shard=PLAN.shards, allow_missing=True),
    output:
        pmrs=RECIPE_RESULTS / "pmrs.tsv",
        summary=RECIPE_WORK / "screen/summary.json",
    log:
        LOGS / RECIPE_SUBDIRECTORY / "tabulate_screen.log",
    benchmark:
        BENCHMARKS / RECIPE_SUBDIRECTORY / "tabulate_screen.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        name=partial(PLAN.get_screen_job_name, "tabulate_screen"),
        settings=serialise_job_settings(PLAN, "tabulate_screen"),
    shell:
        "{params.job:q} {params.name} --log {log:q} <<< {params.settings:q}"
        " --manifest {input.manifest:q} --plan {input.plan:q} --counts {input.counts:q}"
        " --features {input.features:q} --pmrs {output.pmrs:q} --summary {output.summary:q}"
