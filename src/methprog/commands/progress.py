"""Snakemake's output, reduced to one line per finished job. Its full log stays in .snakemake/log."""

import re
import time
from collections.abc import Iterable, Iterator

FINISHED_JOB_PATTERN = re.compile(r"Finished jobid: \S+ \(Rule: (\w+)\)")
PROGRESS_PATTERN = re.compile(r"(\d+) of (\d+) steps")
SUPPRESSED_LINE_PATTERN = re.compile(
    r"\s*$|\[\w{3} \w{3} .*\]$|Select jobs|Execute \d+ jobs|Using (shell|profile|workflow)|Assuming unrestricted"
    r"|Conda environments: ignored|Provided (cores|remote|resources)|Rules claiming|Removing temporary|Touching output"
    r"|Complete log"
)
# With any other option, such as -n, the user may need Snakemake's unmodified output.
EXECUTION_OPTION_PREFIXES = (
    "--cores",
    "-c",
    "--jobs",
    "-j",
    "--profile",
    "--sdm",
    "--config",
    "--slurm-",
    "--seconds-between",
)


def can_condense_output(snakemake_options: Iterable[str]) -> bool:
    """Return whether `snakemake_options` only control how the jobs are executed."""
    return all(option.startswith(EXECUTION_OPTION_PREFIXES) for option in snakemake_options if option.startswith("-"))


def condense_messages(lines: Iterable[str]) -> Iterator[str]:
    """Yield a progress line for each job that finishes in Snakemake's output `lines`, and any unrecognised line."""
    start_time = time.monotonic()
    rule_name = ""
    for line in lines:
        if job_match := FINISHED_JOB_PATTERN.match(line):
            rule_name = job_match[1].replace("_", " ")
        elif progress_match := PROGRESS_PATTERN.match(line):
            minutes, seconds = divmod(round(time.monotonic() - start_time), 60)
            yield f"{minutes:3}:{seconds:02}  job {progress_match[1]} of {progress_match[2]} done: {rule_name}"
        elif not SUPPRESSED_LINE_PATTERN.match(line):
            yield line.rstrip("\n")
