"""`liquid overhead`"""

from __future__ import annotations

import argparse
import sys

from liquid.cli.flags import add_program_flags, add_qualifier_flags
from liquid.options import Options
from liquid.overhead import measure
from liquid.render.overhead import render
from liquid.render.text import Text
from liquid.report import EXIT_STATUS


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an .ml file, or a folder of them")
    add_program_flags(parser)
    add_qualifier_flags(parser)
    parser.add_argument(
        "--format", choices=("table", "json", "csv"), default="table", help="default: table"
    )


def run(args: argparse.Namespace, options: Options) -> int:
    rows = measure(args.paths, options)
    print(Text(False).errors([e for row in rows for e in row.errors]), end="", file=sys.stderr)
    print(render(rows, args.format), end="")
    return max(EXIT_STATUS[row.verdict] for row in rows)
