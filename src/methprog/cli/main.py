"""The entry point: dispatch, logging, and errors without a traceback."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from methprog.cli.parser import SUBCOMMANDS, build_parser
from methprog.errors import InputError
from methprog.process import reduce_garbage_collection

SIGINT_EXIT_STATUS = 130
SIGPIPE_EXIT_STATUS = 141

log = logging.getLogger("methprog")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default those of the process, and return its exit status."""
    if arguments is None:
        reduce_garbage_collection()
        arguments = sys.argv[1:]
    arguments = list(arguments)
    is_job = arguments[:1] == ["job"]
    _configure_logging(logging.WARNING if is_job else logging.INFO)
    try:
        if is_job:
            from methprog.cli.job import run_job

            return run_job(arguments[1:])
        options = parse_arguments(arguments)
        return import_module(SUBCOMMANDS[options.command].module_name).run_command(options) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return SIGPIPE_EXIT_STATUS
    except (InputError, OSError) as error:
        for line in str(error).splitlines():
            log.error("error: %s", line)
        return 1
    except KeyboardInterrupt:
        return SIGINT_EXIT_STATUS


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    """Parse `arguments`. Those after `run [DIR]` are Snakemake's, so argparse must not interpret them."""
    parser = build_parser()
    if arguments[:1] != ["run"] or arguments[1:2] in (["-h"], ["--help"]):
        return parser.parse_args(arguments)
    has_directory = len(arguments) > 1 and not arguments[1].startswith("-")
    first_option_index = 2 if has_directory else 1
    options = parser.parse_args(arguments[:first_option_index])
    options.options = arguments[first_option_index:]
    return options


def _configure_logging(console_level: int) -> None:
    console_handler = logging.StreamHandler()
    console_handler.setLevel(console_level)
    log.handlers = [console_handler]
    log.setLevel(logging.DEBUG)
