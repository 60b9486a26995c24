rule place_references:
    """Read genes and tracks, and check each reference against the data's genome."""
    input:
        manifests=MANIFESTS,
        references=BIOLOGY.list_files("genes", "tracks", "cell_signature"),
    output:
        annotation=BIOLOGY.work / "annotation.parquet",
    log:
        LOGS / "place_references.log",
    benchmark:
        BENCHMARKS / "place_references.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        settings=BIOLOGY.serialise_job_settings("place_references"),
    shell:
        "{params.job:q} place_references --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --annotation {output.annotation:q}"


rule compare_shard:
    """Compare the risk groups at each CpG of a shard, as observed and permuted."""
    input:
        manifests=MANIFESTS,
        groups=BIOLOGY.work / "groups.json",
    output:
        summary=BIOLOGY.work / "summary-{shard}.npz",
    log:
        LOGS / "compare_shard/{shard}.log",
    benchmark:
        BENCHMARKS / "compare_shard/{shard}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("compare_shard"),
        runtime=RESOURCES.estimate_runtime("compare_shard"),
    params:
        job=PLAN.job_command,
        settings=BIOLOGY.serialise_job_settings("compare_shard"),
    shell:
        "{params.job:q} compare_shard --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --groups {input.groups:q} --summary {output.summary:q}"


rule list_regions:
    """Test the candidate DMRs of all shards against the permutations."""
    input:
        manifests=MANIFESTS,
        groups=BIOLOGY.work / "groups.json",
        fit=WORK / "fits/full/fit.json",
        summaries=expand(BIOLOGY.work / "summary-{shard}.npz", shard=PLAN.shards),
        pmcs=RESULTS / "pmcs.tsv.gz",
        pmrs=RESULTS / "pmrs.tsv",
        training=[WORK / "training/manifest.json"] if BIOLOGY.feature_files else [],
        features=BIOLOGY.feature_files,
    output:
        regions=BIOLOGY.work / "regions.json",
        cpgs=BIOLOGY.work / "cpgs.npz",
    log:
        LOGS / "list_regions.log",
    benchmark:
        BENCHMARKS / "list_regions.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        settings=BIOLOGY.serialise_job_settings("list_regions"),
    shell:
        "{params.job:q} list_regions --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --groups {input.groups:q} --fit {input.fit:q}"
        " --summaries {input.summaries:q} --pmcs {input.pmcs:q} --pmrs {input.pmrs:q}"
        " --regions {output.regions:q} --cpgs {output.cpgs:q}"
        " --training {input.training:q} --features {input.features:q}"


rule write_tracks:
    """Write BED and bigWig files for a genome browser."""
    input:
        manifests=MANIFESTS,
        fit=WORK / "fits/full/fit.json",
        summaries=expand(BIOLOGY.work / "summary-{shard}.npz", shard=PLAN.shards),
        pmcs=RESULTS / "pmcs.tsv.gz",
        pmrs=RESULTS / "pmrs.tsv",
        regions=BIOLOGY.work / "regions.json",
    output:
        published=touch(PLAN.flag_files["browser"]),
    log:
        LOGS / "write_tracks.log",
    benchmark:
        BENCHMARKS / "write_tracks.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        output_directory=lambda _: RESULTS / "browser",
    shell:
        "{params.job:q} write_tracks --log {log:q}"
        " --manifests {input.manifests:q} --fit {input.fit:q} --summaries {input.summaries:q}"
        " --pmcs {input.pmcs:q} --pmrs {input.pmrs:q} --regions {input.regions:q} --output_directory {params.output_directory:q}"


rule find_motifs:
    """Scan regions and their background for motifs."""
    input:
        manifests=MANIFESTS,
        regions=BIOLOGY.work / "regions.json",
        cpgs=BIOLOGY.work / "cpgs.npz",
        references=BIOLOGY.list_files("motifs", "genome"),
    output:
        result_set=BIOLOGY.work / "motifs.json",
    log:
        LOGS / "find_motifs.log",
    benchmark:
        BENCHMARKS / "find_motifs.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        settings=BIOLOGY.serialise_job_settings("find_motifs"),
    shell:
        "{params.job:q} find_motifs --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --regions {input.regions:q} --cpgs {input.cpgs:q}"
        " --result_set {output.result_set:q}"


rule deconvolve:
    """Estimate each sample's cell types."""
    input:
        manifests=MANIFESTS,
        groups=BIOLOGY.work / "groups.json",
        references=BIOLOGY.list_files("cell_signature"),
    output:
        result_set=BIOLOGY.work / "cells.json",
    log:
        LOGS / "deconvolve.log",
    benchmark:
        BENCHMARKS / "deconvolve.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        settings=BIOLOGY.serialise_job_settings("deconvolve"),
    shell:
        "{params.job:q} deconvolve --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --groups {input.groups:q} --result_set {output.result_set:q}"


rule explain_methylation:
    """Annotate regions, test their enrichment, and publish the tables."""
    input:
        manifests=MANIFESTS,
        groups=BIOLOGY.work / "groups.json",
        fit=WORK / "fits/full/fit.json",
        validation=WORK / "findings.json",
        annotation=BIOLOGY.work / "annotation.parquet",
        regions=BIOLOGY.work / "regions.json",
        cpgs=BIOLOGY.work / "cpgs.npz",
        partial_results=BIOLOGY.partial_results,
        references=BIOLOGY.list_files("gene_sets"),
    output:
        result_set=BIOLOGY.work / "findings.json",
        table=RESULTS / "enrichment.tsv",
        published=touch(PLAN.flag_files["biology"]),
    log:
        LOGS / "explain_methylation.log",
    benchmark:
        BENCHMARKS / "explain_methylation.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("explain"),
        runtime=RESOURCES.estimate_runtime("explain"),
    params:
        job=PLAN.job_command,
        output_directory=lambda _: RESULTS / "biology",
        settings=BIOLOGY.serialise_job_settings("explain_methylation"),
    shell:
        "{params.job:q} explain_methylation --log {log:q} <<< {params.settings:q}"
        " --manifests {input.manifests:q} --groups {input.groups:q} --fit {input.fit:q} --validation {input.validation:q}"
        " --annotation {input.annotation:q} --regions {input.regions:q} --cpgs {input.cpgs:q} --partial_results {input.partial_results:q}"
        " --result_set {output.result_set:q} --table {output.table:q} --output_directory {params.output_directory:q}"
