"""`liquid overhead`"""

from __future__ import annotations

import argparse
import sys

from liquid.cli.flags import add_paths, add_program_flags, add_qualifier_flags
from liquid.cli.progress import with_progress
from liquid.options import Options
from liquid.render.overhead import render
from liquid.render.text import Text
from liquid.report import INTERNAL_FAULT
from liquid.tools.overhead import measure_each


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    add_program_flags(parser)
    add_qualifier_flags(parser)
    parser.add_argument(
        "--format", choices=("table", "json", "csv", "html"), default="table", help="default: table"
    )


def run(args: argparse.Namespace, options: Options) -> int:
    rows = list(with_progress(measure_each, args.paths, options))
    print(Text(False).errors([e for row in rows for e in row.errors]), end="", file=sys.stderr)
    if args.format == "html":
        from liquid.render.html import charts

        print(charts.render(rows), end="")
    else:
        print(render(rows, args.format), end="")
    if any(error.internal for row in rows for error in row.errors):
        return INTERNAL_FAULT
    return max(row.verdict.exit_status for row in rows)
