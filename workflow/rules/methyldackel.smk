rule prepare_methyldackel_input:
    """Rewrite the strand tags, ignored ends and soft clips that MethylDackel would miscount."""
    input:
        bam=SAMPLE_WORK / "prepared.bam",
    output:
        bam=temp(SAMPLE_WORK / "methyldackel.bam"),
        bai=temp(SAMPLE_WORK / "methyldackel.bam.bai"),
    log:
        LOGS / "prepare_methyldackel_input/{sample}.log",
    benchmark:
        BENCHMARKS / "prepare_methyldackel_input/{sample}.tsv"
    conda:
        "../../envs/shell.yaml"
    threads: RESOURCES.estimate_threads("prepare_methyldackel_input")
    resources:
        mem_mb=RESOURCES.estimate_memory("prepare_methyldackel_input"),
        runtime=RESOURCES.estimate_runtime("prepare_methyldackel_input"),
    params:
        job=PLAN.job_command,
        settings=serialise_job_settings(PLAN, "prepare_methyldackel_input"),
    shell:
        "{params.job:q} prepare_methyldackel_input --log {log:q} <<< {params.settings:q}"
        " --threads {threads} --bam {input.bam:q} --rewritten {output.bam:q}"


rule methyldackel_mbias:
    """Tabulate methylation along the read."""
    input:
        fasta=ancient(GENOME),
        bam=SAMPLE_WORK / "methyldackel.bam",
        bai=SAMPLE_WORK / "methyldackel.bam.bai",
    output:
        table=SAMPLE_WORK / "mbias.tsv",
    log:
        LOGS / "methyldackel_mbias/{sample}.log",
    benchmark:
        BENCHMARKS / "methyldackel_mbias/{sample}.tsv"
    conda:
        "../../envs/methyldackel.yaml"
    threads: RESOURCES.estimate_threads("methyldackel")
    resources:
        mem_mb=RESOURCES.estimate_memory("methyldackel"),
        runtime=RESOURCES.estimate_runtime("methyldackel"),
    params:
        options=READS.build_methyldackel_filters,
    shell:
        "MethylDackel mbias {params.options:q} --txt --noSVG -@ {threads} {input.fasta:q} {input.bam:q}"
        " > {output.table:q} 2> {log:q}"


rule methyldackel_extract:
    """Count calls with MethylDackel."""
    input:
        fasta=ancient(GENOME),
        bam=SAMPLE_WORK / "methyldackel.bam",
        bai=SAMPLE_WORK / "methyldackel.bam.bai",
    output:
        calls=temp(SAMPLE_WORK / "calls_CpG.bedGraph"),
    log:
        LOGS / "methyldackel_extract/{sample}.log",
    benchmark:
        BENCHMARKS / "methyldackel_extract/{sample}.tsv"
    conda:
        "../../envs/methyldackel.yaml"
    threads: RESOURCES.estimate_threads("methyldackel")
    resources:
        mem_mb=RESOURCES.estimate_memory("methyldackel"),
        runtime=RESOURCES.estimate_runtime("methyldackel"),
    params:
        options=READS.build_methyldackel_extract_options,
        prefix=subpath(output.calls, strip_suffix="_CpG.bedGraph"),
    shell:
        "MethylDackel extract {params.options:q} -@ {threads} --opref {params.prefix:q} {input.fasta:q} {input.bam:q}"
        " > {log:q} 2>&1"
