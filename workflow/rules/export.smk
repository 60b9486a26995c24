rule matrices:
    """Export a matrix of per-CpG levels for each chromosome. It is not part of the default target."""
    input:
        lambda _: expand(
            RESULTS / "matrices/{chromosome}.tsv.gz",
            chromosome=read_json(Path(checkpoints.list_chromosomes.get().output.chromosomes)),
        ),


rule store:
    """Import every sample into the store, without any analysis."""
    input:
        MANIFESTS,


checkpoint list_chromosomes:
    """List the chromosomes of the CpG index, which are unknown before the import."""
    input:
        manifests=MANIFESTS,
    output:
        chromosomes=WORK / "chromosomes.json",
    log:
        LOGS / "list_chromosomes.log",
    benchmark:
        BENCHMARKS / "list_chromosomes.tsv"
    localrule: True
    conda:
        "../../envs/shell.yaml"
    params:
        job=PLAN.job_command,
    shell:
        "{params.job:q} list_chromosomes --log {log:q} --manifests {input.manifests:q}"
        " --chromosomes {output.chromosomes:q}"


rule export_chromosome:
    """Write one chromosome's matrix."""
    input:
        manifests=MANIFESTS,
    output:
        matrix=RESULTS / "matrices/{chromosome}.tsv.gz",
    log:
        LOGS / "export_chromosome/{chromosome}.log",
    benchmark:
        BENCHMARKS / "export_chromosome/{chromosome}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("export_chromosome"),
        runtime=RESOURCES.estimate_runtime("export_chromosome"),
    params:
        job=PLAN.job_command,
    shell:
        "{params.job:q} export_chromosome --log {log:q}"
        " --chromosome {wildcards.chromosome:q} --manifests {input.manifests:q}"
        " --matrix {output.matrix:q}"
