"""`liquid horn`"""

from __future__ import annotations

import argparse

from liquid.cli.flags import add_program_flags
from liquid.cli.one_file import on_one_file
from liquid.driver.escalation import first_encoding
from liquid.driver.program import Slice
from liquid.logic.chc import horn_clauses
from liquid.options import Options


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="an .ml file")
    add_program_flags(parser)
    parser.add_argument(
        "--format",
        choices=("smt", "dot"),
        default="smt",
        help="dot draws the κs and the checks, for Graphviz (default: smt)",
    )


def run(args: argparse.Namespace, options: Options) -> int:
    def emit(slice: Slice) -> int:
        if args.format == "dot":
            from liquid.tools.graph import dot

            print("\n".join(dot(slice)))
        else:
            print(horn_clauses(slice.problem(first_encoding(slice)).constraints.system), end="")
        return 0

    return on_one_file(args.path, options, emit)
