"""A project's config and sheets, from a results directory or a sample sheet of nf-core/methylseq."""

import json
import logging
import re
from pathlib import Path

import pandas as pd

from methprog.cohort.row_checks import check_rows
from methprog.errors import InputError, format_items, raise_problems
from methprog.io.sheets import read_sheet
from methprog.io.yaml_files import read_yaml
from methprog.reads.kits import load_kit

# The suffixes that the pipeline adds to a sample's id, for each file type, in order of preference.
CALLS_FILE_PATTERNS = (
    # With --skip_trimming, a pair is named after its first FASTQ: S_1.merged for merged lanes, else the input's.
    re.compile(
        r"(.+?)(?:_R?1_val_1|_val_1|_trimmed|(?:_R?1(?:_001|\.merged)?)(?=_bismark_[a-z0-9]+_pe\.)|\.merged(?:_trimmed)?)?"
        r"_bismark_(?:bt2|hisat2).*\.cov\.gz"
    ),
    re.compile(r"(.+?)(?:\.markdup|\.deduplicated)?(?:\.sorted)?_CpG\.bedGraph"),
    re.compile(r"(.+?)(?:\.markdup|\.deduplicated)?(?:\.sorted)?_CpG\.methylKit"),
)
CONFIG_TEMPLATE = """\
# Made from nf-core/methylseq. Paths are relative to the project directory. docs/config.md lists every key.
recipe: pms

reference: {reference}
samples: config/samples.tsv
{reads}
# Fill in this table, or name your own. These cohorts train; any others validate.
clinical: config/clinical.tsv
discovery: [discovery]
outcome:
  time: time
  event: event
  # unit: months # required: days, weeks, months or years
"""
READS_TEMPLATE = """
# The kit decides trimming and deduplication. For a human genome, see docs/reads.md before choosing the aligner.
reads:
  kit: {kit}
  aligner: {aligner}
"""

log = logging.getLogger(__name__)


def build_project_files(source_path: Path, fasta_path: Path | None, kit: str | None) -> dict[str, str]:
    """Return the text of each config file, by its path in the project.

    `source_path` is the pipeline's results directory, or its sample sheet, which needs `kit`. Without `fasta_path`,
    the reference is the one that the pipeline recorded.
    """
    is_results_directory = source_path.is_dir()
    samples = _find_calls_files(source_path) if is_results_directory else _read_fastq_sheet(source_path)
    if not is_results_directory and not kit:
        raise InputError(f"{source_path} does not state the library kit. Add --kit, such as wgbs, em-seq or rrbs.")
    aligner = "bismark" if kit and load_kit(kit).strands != "directional" else "builtin"
    fasta_path = fasta_path or _find_recorded_fasta(source_path)
    if not fasta_path or not fasta_path.is_file():
        problem = f"There is no file {fasta_path}" if fasta_path else f"{source_path} names no FASTA on this machine"
        raise InputError(f"{problem}. Give the reference genome of the reads with --reference.")
    sample_ids = samples["sample"].unique()
    log.info("Found %d samples: %s.", len(sample_ids), format_items(sample_ids))
    clinical = pd.DataFrame({"sample": sample_ids, "cohort": "discovery", "time": "", "event": ""})
    reads_text = "" if is_results_directory else READS_TEMPLATE.format(kit=json.dumps(kit), aligner=aligner)
    quoted_fasta_path = json.dumps(str(fasta_path.absolute()), ensure_ascii=False)
    return {
        "config/config.yaml": CONFIG_TEMPLATE.format(reference=quoted_fasta_path, reads=reads_text),
        "config/samples.tsv": _format_sheet(samples),
        "config/clinical.tsv": _format_sheet(clinical),
    }


def _find_calls_files(results_directory: Path) -> pd.DataFrame:
    # The pipeline publishes calls at a depth of at most four. Nextflow's `work` directory holds copies of them.
    paths = sorted(path for depth in range(1, 5) for path in results_directory.glob("/".join(["*"] * depth)))
    paths = [path for path in paths if path.relative_to(results_directory).parts[0] != "work"]
    for pattern in CALLS_FILE_PATTERNS:
        if rows := [(match[1], str(path.absolute())) for path in paths if (match := pattern.fullmatch(path.name))]:
            samples = pd.DataFrame(rows, columns=["sample", "calls"])
            raise_problems(
                f"Sample {sample_id!r} has several files ({format_items(duplicates['calls'])}). "
                "Give the directory of one run."
                for sample_id, duplicates in samples[samples["sample"].duplicated(keep=False)].groupby("sample")
            )
            return samples
    raise InputError(
        f"{results_directory} contains no *.bismark.cov.gz or *_CpG.bedGraph, named as nf-core/methylseq names them. "
        "Give its --outdir, or its sample sheet."
    )


def _read_fastq_sheet(sheet_path: Path) -> pd.DataFrame:
    sheet = read_sheet(sheet_path, ["sample", "fastq_1"])
    check_rows(sheet, "samples")
    samples = sheet.cells.reindex(columns=["sample", "fastq_1", "fastq_2"], fill_value="").astype(str)
    problems = []
    if "genome" in sheet.cells and len(genomes := set(sheet.cells["genome"]) - {""}) > 1:
        problems.append(f"{sheet_path}: it has several genomes ({format_items(sorted(genomes))}). A project takes one.")
    for column in ("fastq_1", "fastq_2"):
        for line_number, file_name in samples[column][samples[column] != ""].items():
            # Nextflow resolves a relative path from its launch directory, which is usually one of these.
            candidates = (sheet_path.parent / file_name, Path(file_name))
            if fastq_path := next(filter(Path.is_file, candidates), None):
                samples.loc[line_number, column] = str(fastq_path.absolute())
            else:
                problems.append(
                    f"{sheet.format_location(line_number)}: there is no file {file_name!r} here. "
                    "Download it, or correct the path."
                )
    raise_problems(problems)
    return samples


def _find_recorded_fasta(results_directory: Path) -> Path | None:
    """Return the FASTA in the parameters of the pipeline's last run, if it exists."""
    parameter_files = sorted(results_directory.glob("pipeline_info/params_*.json"))
    parameters = read_yaml(parameter_files[-1]) if parameter_files else None
    fasta = parameters.get("fasta") if isinstance(parameters, dict) else None
    return Path(fasta) if isinstance(fasta, str) and Path(fasta).is_absolute() and Path(fasta).is_file() else None


def _format_sheet(table: pd.DataFrame) -> str:
    """Ids are not escaped for spreadsheets, since they are read back and matched."""
    return table.to_csv(sep="\t", index=False, lineterminator="\n")
