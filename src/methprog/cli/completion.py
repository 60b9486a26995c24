"""`methprog completion`: a tab completion script, generated from the parser."""

import argparse
from collections.abc import Iterable
from pathlib import Path

SHELLS = ("bash", "zsh", "tcsh")


def run_command(options: argparse.Namespace) -> None:
    print(build_completion_script(options.parser, options.subparsers, options.shell))


def build_completion_script(
    parser: argparse.ArgumentParser, subparsers: Iterable[argparse.ArgumentParser], shell: str
) -> str:
    """Return the script for `shell`. Path arguments of `subparsers` complete to files or directories."""
    import shtab

    for subparser in subparsers:
        for action in subparser._actions:
            if action.type is Path:
                path_completion = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
                action.complete = path_completion  # type: ignore[attr-defined]
    return shtab.complete(parser, shell)
