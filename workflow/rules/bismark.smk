# Bismark names its own outputs, so each rule works in a temporary directory and moves its outputs from there.


rule bismark_prepare_genome:
    """Convert and index the reference."""
    input:
        fasta=GENOME,
    output:
        index=directory(PLAN.genome_directory / "bismark"),
    log:
        LOGS / "bismark_prepare_genome.log",
    benchmark:
        BENCHMARKS / "bismark_prepare_genome.tsv"
    conda:
        "../../envs/bismark.yaml"
    threads: RESOURCES.estimate_threads("bismark_prepare_genome")
    resources:
        mem_mb=RESOURCES.estimate_memory("bismark_prepare_genome"),
        runtime=RESOURCES.estimate_runtime("bismark_prepare_genome"),
    shell:
        "(mkdir -p {output.index:q} && cp {input.fasta:q} {output.index:q}"
        " && bismark_genome_preparation {output.index:q}) > {log:q} 2>&1"


rule bismark_align:
    """Align with Bismark and Bowtie 2."""
    input:
        reads=READS.get_aligner_input,
        genome=ancient(PLAN.genome_directory / "bismark"),
    output:
        bam=temp(SAMPLE_WORK / "lane{lane}-part{part}.bismark.bam"),
        report=SAMPLE_WORK / "lane{lane}-part{part}_bismark_report.txt",
        temporary=temp(directory(SAMPLE_WORK / "lane{lane}-part{part}-bismark")),
    log:
        LOGS / "bismark_align/{sample}-{lane}-{part}.log",
    benchmark:
        BENCHMARKS / "bismark_align/{sample}-{lane}-{part}.tsv"
    conda:
        "../../envs/bismark.yaml"
    threads: RESOURCES.estimate_threads("bismark_align")
    resources:
        mem_mb=RESOURCES.estimate_memory("bismark_align"),
        runtime=RESOURCES.estimate_runtime("bismark_align"),
    params:
        options=READS.build_bismark_align_options,
        reads=READS.build_bismark_read_arguments,
        # A part that was aligned under another split_gb holds other reads.
        part_count=READS.get_part_count,
    shell:
        "(bismark {params.options:q} --genome {input.genome:q} --basename part"
        " --output_dir {output.temporary:q} --temp_dir {output.temporary:q} {params.reads:q}"
        " && mv {output.temporary:q}/*.bam {output.bam:q}"
        " && mv {output.temporary:q}/*_report.txt {output.report:q}) > {log:q} 2>&1"


rule bismark_deduplicate:
    """Remove duplicates across a sample's lanes. Mates must be adjacent, as Bismark writes them."""
    input:
        parts=READS.list_aligned_parts,
    output:
        bam=temp(SAMPLE_WORK / "deduplicated.bam"),
        report=SAMPLE_WORK / "deduplication_report.txt",
        temporary=temp(directory(SAMPLE_WORK / "deduplicating")),
    log:
        LOGS / "bismark_deduplicate/{sample}.log",
    benchmark:
        BENCHMARKS / "bismark_deduplicate/{sample}.tsv"
    conda:
        "../../envs/bismark.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("bismark_deduplicate"),
        runtime=RESOURCES.estimate_runtime("bismark_deduplicate"),
    params:
        options=READS.build_bismark_deduplicate_options,
    shell:
        "(mkdir -p {output.temporary:q}"
        " && deduplicate_bismark {params.options:q} --bam --output_dir {output.temporary:q} {input.parts:q}"
        " && mv {output.temporary:q}/*.bam {output.bam:q}"
        " && mv {output.temporary:q}/*_report.txt {output.report:q}) > {log:q} 2>&1"


rule order_by_name:
    """Make mates adjacent again, and drop marked duplicates."""
    input:
        bam=SAMPLE_WORK / "prepared.bam",
    output:
        ordered=temp(SAMPLE_WORK / "by_name.bam"),
    log:
        LOGS / "order_by_name/{sample}.log",
    benchmark:
        BENCHMARKS / "order_by_name/{sample}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: RESOURCES.estimate_threads("sort")
    resources:
        mem_mb=RESOURCES.estimate_memory("sort"),
        runtime=RESOURCES.estimate_runtime("sort"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "order_by_name"),
    shell:
        "{params.job:q} order_by_name --log {log:q} <<< {params.settings:q}"
        " --threads {threads} --bam {input.bam:q} --ordered {output.ordered:q}"


rule bismark_extract:
    """Count calls with Bismark's extractor."""
    input:
        bam=SAMPLE_WORK / "by_name.bam",
    output:
        calls=temp(SAMPLE_WORK / "calls.bismark.cov.gz"),
        report=SAMPLE_WORK / "splitting_report.txt",
        temporary=temp(directory(SAMPLE_WORK / "extracting")),
    log:
        LOGS / "bismark_extract/{sample}.log",
    benchmark:
        BENCHMARKS / "bismark_extract/{sample}.tsv"
    conda:
        "../../envs/bismark.yaml"
    threads: 1
    resources:
        mem_mb=RESOURCES.estimate_memory("bismark_extract"),
        runtime=RESOURCES.estimate_runtime("bismark_extract"),
    params:
        options=READS.build_bismark_extract_options,
    shell:
        "(bismark_methylation_extractor {params.options:q} --comprehensive --merge_non_CpG --gzip"
        " --bedGraph --output_dir {output.temporary:q} {input.bam:q}"
        " && mv {output.temporary:q}/*.bismark.cov.gz {output.calls:q}"
        " && mv {output.temporary:q}/*_splitting_report.txt {output.report:q}) > {log:q} 2>&1"
