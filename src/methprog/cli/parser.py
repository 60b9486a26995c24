"""The subcommands and their options. Names, defaults and metavars are an interface."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from methprog import __version__
from methprog.cli.completion import SHELLS
from methprog.simulate.design import Design

DIRECTORY_HELP = "the project directory"


class Subcommand(NamedTuple):
    """`module_name` defines `run_command(options)`, and is imported only if the subcommand is run."""

    module_name: str
    help_text: str
    add_arguments: Callable[[argparse.ArgumentParser], None]


def build_parser() -> argparse.ArgumentParser:
    """Return the parser. In its result, `command` is a key of SUBCOMMANDS."""
    parser = argparse.ArgumentParser(
        "methprog", description="From methylation or gene expression to a validated prognostic score."
    )
    parser.add_argument("--version", action="version", version=f"methprog {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, subcommand in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=subcommand.help_text, description=subcommand.help_text)
        subparser.set_defaults(command=name)
        subcommand.add_arguments(subparser)
    parser.set_defaults(parser=parser, subparsers=list(subparsers.choices.values()))  # for `completion`
    return parser


def _parse_positive_number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None
    if not 0 < value < float("inf"):
        raise argparse.ArgumentTypeError(f"{text} is not above zero")
    return value


def _add_required_directory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", type=Path, help=DIRECTORY_HELP)


def _add_optional_directory(parser: argparse.ArgumentParser, default: str = ".") -> None:
    help_text = f"{DIRECTORY_HELP} (default: {default})"
    parser.add_argument("directory", metavar="DIR", type=Path, nargs="?", default=Path(default), help=help_text)


def _add_demo_arguments(parser: argparse.ArgumentParser) -> None:
    _add_optional_directory(parser, "demo")
    parser.add_argument("--fastq", action="store_true", help="start from reads, in a smaller cohort")


def _add_init_arguments(parser: argparse.ArgumentParser) -> None:
    _add_required_directory(parser)
    parser.add_argument("--recipe", metavar="NAME", default="pms", help="the recipe (default: pms)")
    parser.add_argument(
        "--methylseq", metavar="PATH", type=Path, help="nf-core/methylseq's results, or its sample sheet"
    )
    parser.add_argument("--reference", metavar="FASTA", type=Path, help="with --methylseq: the genome")
    parser.add_argument("--kit", help="with --methylseq's sample sheet: the library kit, such as wgbs or rrbs")


def _add_check_arguments(parser: argparse.ArgumentParser) -> None:
    _add_optional_directory(parser)
    parser.add_argument(
        "--configfile", type=Path, default=Path("config/config.yaml"), help="another config, within DIR"
    )


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    _add_optional_directory(parser)
    parser.add_argument("options", nargs="*", help="options for Snakemake, such as -n or --cores 4")


def _add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a model.json, a table of coefficients, hcc-45-pairs or hcc-13-genes"
    )
    parser.add_argument(
        "files", metavar="FILE", type=Path, nargs="+", help="files of calls, BAMs, or matrices of betas or genes"
    )
    parser.add_argument("--sample", metavar="ID", help="treat all the files as the lanes of this one sample")
    parser.add_argument("--manifest", type=Path, help="probe, chrom and pos, for a matrix with only probe ids")
    parser.add_argument("--calls-format", metavar="COLUMNS", default="", help="as the config's calls_format")
    parser.add_argument("--kit", help="a BAM's library kit, if it differs from that of training")
    parser.add_argument(
        "--reference", type=Path, help="the FASTA: a CRAM needs it, and with it a BAM's conversion is checked"
    )
    parser.add_argument(
        "--scale",
        choices=["auto", "counts", "log-counts", "linear", "log", "centred"],
        default="auto",
        help="the scale of an expression matrix",
    )
    parser.add_argument(
        "--annotation", type=Path, action="append", default=[], help="a GTF or table, for gene ids and lengths"
    )
    parser.add_argument("--any-scale", action="store_true", help="accept genes on another scale, and give only scores")
    parser.add_argument(
        "--years", type=_parse_positive_number, nargs="+", default=[1, 3, 5], help="survival horizons (default: 1 3 5)"
    )


def _add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", type=Path, help="a table with one row per patient")
    parser.add_argument("--score", metavar="COL", required=True, help="the score column; higher means more risk")
    parser.add_argument("--time", metavar="COL", required=True, help="the follow-up time column")
    parser.add_argument("--event", metavar="COL", required=True, help="the event status column")
    parser.add_argument("--unit", required=True, choices=["days", "weeks", "months", "years"], help="the unit of time")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, required=True, help="the directory for metrics.tsv and the report"
    )
    parser.add_argument("--cutoff", type=float, help="scores above this are high risk (default: the median)")
    parser.add_argument("--covariates", metavar="COL", nargs="+", help="default: any of age, sex, stage and grade")
    parser.add_argument("--discovery", metavar="COHORT", nargs="+", help="cohorts that the score was trained on")
    parser.add_argument("--config", type=Path, help="YAML with a project's clinical keys, such as comparators")


def _add_export_arguments(parser: argparse.ArgumentParser) -> None:
    _add_optional_directory(parser)
    parser.add_argument("--regions", nargs="+", help="contigs, 1-based chr1:100-200, or BED files (default: all)")
    parser.add_argument("--samples", nargs="+", metavar="ID", help="default: all")
    parser.add_argument("--value", choices=["level", "methylated", "depth"], default="level", help="default: level")
    parser.add_argument(
        "--min-depth", type=_parse_positive_number, default=1, help="a level with fewer reads is NA (default: 1)"
    )
    parser.add_argument("--out", type=Path, help="a file, gzipped if it ends in .gz (default: standard output)")


def _add_download_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="*", help="default: those that the project's config names")
    parser.add_argument("--project", metavar="DIR", type=Path, default=Path(), help=f"{DIRECTORY_HELP} (default: .)")
    parser.add_argument("--cache", metavar="DIR", type=Path, help="overrides the config's downloads.cache")
    parser.add_argument("--list", action="store_true", help="show the catalogue, and download nothing")


def _add_simulate_arguments(parser: argparse.ArgumentParser) -> None:
    _add_required_directory(parser)
    parser.add_argument(
        "--as",
        dest="data_format",
        choices=["calls", "fastq", "store", "expression"],
        default="calls",
        help="the format of the data",
    )
    defaults = Design()
    for option, value_type, default, help_text in (
        ("--discovery", int, defaults.discovery, "patients in the discovery cohort"),
        ("--validation", int, defaults.validation, "patients in validation, split over two cohorts"),
        ("--cpgs", int, defaults.cpgs, "CpGs in the genome"),
        ("--chromosomes", int, defaults.chromosomes, "chromosomes, of which the last is X"),
        ("--regions", int, defaults.regions, "regions or genes with a true effect, which follow a latent factor"),
        ("--factors", int, defaults.factors, "latent factors"),
        ("--signal", float, defaults.signal, "log hazard ratio for one SD of the factors' sum; 0 gives pure noise"),
        ("--depth", float, defaults.depth, "mean depth over both strands"),
        ("--centres", int, defaults.centres, "centres within the discovery cohort"),
        ("--centre-effect", float, defaults.centre_effect, "SD of a centre's effect on logit methylation"),
        ("--centre-hazard", float, defaults.centre_hazard, "SD of a centre's log hazard ratio"),
        ("--missing", float, defaults.missing, "proportion of each sample's CpGs that is missing, in intervals"),
        ("--genes", int, defaults.genes, "genes, with --as expression"),
        ("--seed", int, defaults.seed, "the seed of every random number generator"),
    ):
        parser.add_argument(
            option, type=value_type, default=default, metavar="N", help=f"{help_text} (default: {default})"
        )


def _add_completion_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=SHELLS)


SUBCOMMANDS = {
    "demo": Subcommand(
        "methprog.commands.demo",
        "Simulate a cohort, run the workflow on it, and print the path of the report.",
        _add_demo_arguments,
    ),
    "init": Subcommand(
        "methprog.commands.init", "Create a project directory, with a config to edit.", _add_init_arguments
    ),
    "check": Subcommand(
        "methprog.commands.check", "List every problem in a project's config, sheets and files.", _add_check_arguments
    ),
    "run": Subcommand("methprog.commands.run", "Check a project and run its workflow.", _add_run_arguments),
    "predict": Subcommand(
        "methprog.commands.predict",
        "Score new samples with a model, as TSV on standard output.",
        _add_predict_arguments,
    ),
    "evaluate": Subcommand("methprog.commands.evaluate", "Validate any score in a table.", _add_evaluate_arguments),
    "export": Subcommand(
        "methprog.commands.export",
        "Write a matrix of CpGs by samples, importing the samples first if necessary.",
        _add_export_arguments,
    ),
    "download": Subcommand(
        "methprog.commands.download",
        "Download open references, such as marker genes, into the cache.",
        _add_download_arguments,
    ),
    "simulate": Subcommand(
        "methprog.commands.simulate",
        "Write a project with a simulated cohort, whose true features and true risk are known.",
        _add_simulate_arguments,
    ),
    "completion": Subcommand(
        "methprog.cli.completion", "Print a script that gives your shell tab completion.", _add_completion_arguments
    ),
}
