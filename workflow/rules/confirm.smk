# The proportion of hits that replicate in other patients. The screen's rules run again, in the directory `splits`.


rule plan_splits:
    """Split all patients into discovery and validation as configured, and at random."""
    input:
        manifests=MANIFESTS,
    output:
        plan=WORK / "splits/plan.json",
    log:
        LOGS / "plan_splits.log",
    benchmark:
        BENCHMARKS / "plan_splits.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "plan_splits"),
    shell:
        "{params.job:q} plan_splits --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --plan {output.plan:q}"


rule match_hits:
    """Count the PMCs that are common to both halves of each split."""
    input:
        manifests=MANIFESTS,
        plan=WORK / "splits/plan.json",
        hits=expand(WORK / "splits/hits-{shard}.npz", shard=PLAN.shards),
    output:
        candidates=WORK / "splits/candidates.npz",
        counts=WORK / "splits/counts.json",
    log:
        LOGS / "match_hits.log",
    benchmark:
        BENCHMARKS / "match_hits.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("merge_hits"),
        runtime=RESOURCES.estimate_runtime("merge_hits"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "match_hits"),
    shell:
        "{params.job:q} match_hits --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --plan {input.plan:q} --hits {input.hits:q}"
        " --candidates {output.candidates:q} --counts {output.counts:q}"


rule count_confirmed:
    """Count the PMRs that replicate in the test half of each split."""
    input:
        counts=WORK / "splits/counts.json",
        features=expand(WORK / "splits/features-{shard}.npz", shard=PLAN.shards),
    output:
        confirmation=WORK / "splits/confirmation.json",
    log:
        LOGS / "count_confirmed.log",
    benchmark:
        BENCHMARKS / "count_confirmed.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "count_confirmed"),
    shell:
        "{params.job:q} count_confirmed --log {log:q} <<< {params.settings:q}"
        " --counts {input.counts:q} --features {input.features:q}"
        " --confirmation {output.confirmation:q}"
