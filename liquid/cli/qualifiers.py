"""`liquid qualifiers`"""

from __future__ import annotations

import argparse

from liquid.cli.flags import add_program_flags, add_qualifier_flags
from liquid.cli.one_file import on_one_file
from liquid.driver.program import Slice
from liquid.options import Options
from liquid.render.qualifiers import render
from liquid.report import Verdict
from liquid.tools.qualifiers import suggest


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 if they prove every check, 1 if not, 2 for bad input."
    parser.add_argument("path", metavar="FILE", help="an .ml file")
    add_program_flags(parser)
    add_qualifier_flags(parser)


def run(args: argparse.Namespace, options: Options) -> int:
    def emit(slice: Slice) -> int:
        suggestions = suggest(slice)
        print(render(suggestions), end="")
        return (Verdict.UNKNOWN if suggestions.unproved else Verdict.SAFE).exit_status

    return on_one_file(args.path, options, emit)
