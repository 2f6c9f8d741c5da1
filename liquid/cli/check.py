"""`liquid check`"""

from __future__ import annotations

import argparse
import os

from liquid.cli.flags import add_program_flags, add_qualifier_flags, wants_colour
from liquid.options import Options
from liquid.record import replaced
from liquid.report import Report


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 if safe, 1 if unsafe or unknown, 2 for bad input, 3 for a fault in liquid."
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an .ml file, or a folder of them")
    add_program_flags(parser)
    add_qualifier_flags(parser)
    parser.add_argument("--types", action="store_true", help="print each top-level value's type")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument(
        "--certificate",
        type=_replaceable,
        metavar="FILE",
        help="write the proof as an SMT-LIB script",
    )
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=Options.timeout,
        metavar="SECONDS",
        help="give up on a program after this long (default: %(default)g)",
    )
    parser.add_argument("--trace", action="store_true", help="show each step of the inference")
    parser.add_argument(
        "-j",
        "--jobs",
        type=_count,
        default=0,
        metavar="N",
        help="processes (default: one for each core)",
    )
    parser.add_argument(
        "--no-cache",
        action="store_false",
        dest="cache",
        help="neither read nor keep earlier results",
    )
    parser.add_argument("--stats", action="store_true", help="report time per phase and work done")
    parser.add_argument(
        "--color",
        choices=("auto", "always", "never"),
        default="auto",
        help="default: on a terminal, unless NO_COLOR is set",
    )


def run(args: argparse.Namespace, options: Options) -> int:
    from liquid.analysis import check_files

    if args.trace:
        from liquid.cli.trace import print_traces

        print_traces(args, options)
    options = replaced(options, cache=options.cache and not args.stats)  # it is to report work
    files = []
    for file in check_files(args.paths, options):
        files.append(file)
        if args.format == "text":
            from liquid.render.text import Text

            print(Text(wants_colour(args)).file(file, args.stats), end="", flush=True)
    report = Report(tuple(files))
    if args.format == "json":
        from liquid.render.json import render

        print(render(report, args.stats), end="")
    if args.certificate:
        with open(args.certificate, "w", encoding="utf-8") as out:
            out.writelines([file.certificate for file in files])
    return report.exit_status


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of processes")
    return int(text)


def _replaceable(path: str) -> str:
    """`--certificate a.ml b.ml` is a slip, and must not cost the user a.ml."""
    from liquid.solve.certificate import HEADER

    if os.path.isfile(path):
        with open(path, "rb") as file:
            if not HEADER.encode().startswith(file.readline(200)):
                raise argparse.ArgumentTypeError(
                    f"{path} is no certificate, and would be overwritten"
                )
    return path
