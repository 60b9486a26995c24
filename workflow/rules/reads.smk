# A sample's directory is named by a digest of its files, settings and reference. Shared inputs can therefore be
# ancient, so that rebuilding one of them repeats no alignment.


rule prepare_genome:
    """Copy and index the reference, for the tools that need it uncompressed."""
    input:
        source=lambda _: PLAN.config.reference,
    output:
        fasta=GENOME,
        index=f"{GENOME}.fai",
    log:
        LOGS / "prepare_genome.log",
    benchmark:
        BENCHMARKS / "prepare_genome.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("prepare_genome"),
        runtime=RESOURCES.estimate_runtime("prepare_genome"),
    params:
        job=PLAN.job_command,
    shell:
        "{params.job:q} prepare_genome --log {log:q} --source {input.source:q} --fasta {output.fasta:q}"


rule index_builtin:
    """Index the reference for minibwa."""
    input:
        fasta=GENOME,
    output:
        index=directory(PLAN.genome_directory / "minibwa"),
    log:
        LOGS / "index_builtin.log",
    benchmark:
        BENCHMARKS / "index_builtin.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: RESOURCES.estimate_threads("index_builtin")
    resources:
        mem_mb=RESOURCES.estimate_memory("index_builtin"),
        runtime=RESOURCES.estimate_runtime("index_builtin"),
    params:
        job=PLAN.job_command,
    shell:
        "{params.job:q} index_builtin --log {log:q} --threads {threads}"
        " --fasta {input.fasta:q} --index {output.index:q}"


rule trim_reads:
    """Trim adapters, low-quality tails and the kit's biased ends from a lane."""
    input:
        reads=READS.list_lane_files,
    output:
        trimmed=temp(directory(SAMPLE_WORK / "lane{lane}-trimmed")),
        report=SAMPLE_WORK / "lane{lane}-trimming.json",
    log:
        LOGS / "trim_reads/{sample}-{lane}.log",
    benchmark:
        BENCHMARKS / "trim_reads/{sample}-{lane}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: RESOURCES.estimate_threads("trim_reads")
    resources:
        mem_mb=RESOURCES.estimate_memory("trim_reads"),
        runtime=RESOURCES.estimate_runtime("trim_reads"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "trim_reads"),
    shell:
        "{params.job:q} trim_reads --log {log:q} <<< {params.settings:q}"
        " --threads {threads} --reads {input.reads:q} --trimmed {output.trimmed:q}"
        " --report {output.report:q}"


rule split_reads:
    """Take one part of a large lane."""
    input:
        trimmed=READS.get_trimmed_directory,
    output:
        part=temp(directory(SAMPLE_WORK / "lane{lane}-part{part}")),
    log:
        LOGS / "split_reads/{sample}-{lane}-{part}.log",
    benchmark:
        BENCHMARKS / "split_reads/{sample}-{lane}-{part}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("trim_reads"),
        runtime=RESOURCES.estimate_runtime("trim_reads"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "split_reads"),
    shell:
        "{params.job:q} split_reads --log {log:q} <<< {params.settings:q}"
        " --trimmed {input.trimmed:q} --part {output.part:q}"


rule align_builtin:
    """Align with minibwa, and sort."""
    input:
        reads=READS.get_aligner_input,
        genome=ancient(PLAN.genome_directory / "minibwa"),
    output:
        bam=temp(SAMPLE_WORK / "lane{lane}-part{part}.builtin.bam"),
    log:
        LOGS / "align_builtin/{sample}-{lane}-{part}.log",
    benchmark:
        BENCHMARKS / "align_builtin/{sample}-{lane}-{part}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: RESOURCES.estimate_threads("align_builtin")
    resources:
        mem_mb=RESOURCES.estimate_memory("align_builtin"),
        runtime=RESOURCES.estimate_runtime("align_builtin"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "align_builtin"),
    shell:
        "{params.job:q} align_builtin --log {log:q} <<< {params.settings:q}"
        " --threads {threads} --reads {input.reads:q} --index {input.genome:q} --bam {output.bam:q}"


rule prepare_alignments:
    """Merge a sample's lanes, sort them, and mark duplicates."""
    input:
        lanes=READS.list_alignments,
        fasta=ancient(GENOME),
    output:
        bam=temp(SAMPLE_WORK / "prepared.bam"),
        bai=temp(SAMPLE_WORK / "prepared.bam.bai"),
    log:
        LOGS / "prepare_alignments/{sample}.log",
    benchmark:
        BENCHMARKS / "prepare_alignments/{sample}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: RESOURCES.estimate_threads("sort")
    resources:
        mem_mb=RESOURCES.estimate_memory("sort"),
        runtime=RESOURCES.estimate_runtime("sort"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "prepare_alignments"),
    shell:
        "{params.job:q} prepare_alignments --log {log:q} <<< {params.settings:q}"
        " --threads {threads} --lanes {input.lanes:q} --fasta {input.fasta:q} --bam {output.bam:q}"


rule store_reads:
    """Extract calls and alignment QC into the store."""
    input:
        index_record=ancient(PLAN.index_record),
        fasta=ancient(GENOME),
        bam=SAMPLE_WORK / "prepared.bam",
        bai=SAMPLE_WORK / "prepared.bam.bai",
        calls=READS.list_extractor_calls,
        bias=READS.list_mbias_tables,
        trimming_reports=READS.list_trimming_reports,
        deduplication_reports=READS.list_deduplication_reports,
    output:
        import_record=SAMPLE_WORK / "receipt.json",
    log:
        LOGS / "store_reads/{sample}.log",
    benchmark:
        BENCHMARKS / "store_reads/{sample}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: RESOURCES.estimate_threads("store_reads")
    resources:
        mem_mb=RESOURCES.estimate_memory("store_reads"),
        runtime=RESOURCES.estimate_runtime("store_reads"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "store_reads"),
    shell:
        "{params.job:q} store_reads --log {log:q} <<< {params.settings:q}"
        " --threads {threads} --index_record {input.index_record:q} --fasta {input.fasta:q}"
        " --bam {input.bam:q} --calls {input.calls:q} --trimming_reports {input.trimming_reports:q}"
        " --deduplication_reports {input.deduplication_reports:q} --import_record {output.import_record:q}"


rule multiqc:
    """Gather alignment QC into a MultiQC report."""
    input:
        manifests=MANIFESTS,
    output:
        page=report(RESULTS / "multiqc/multiqc_report.html", category="Quality"),
    log:
        LOGS / "multiqc.log",
    benchmark:
        BENCHMARKS / "multiqc.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("all_samples"),
        runtime=RESOURCES.estimate_runtime("all_samples"),
    params:
        job=PLAN.job_command,
    shell:
        "{params.job:q} multiqc --log {log:q} --manifests {input.manifests:q} --page {output.page:q}"
