"""`liquid check`"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from liquid.cli.flags import (
    SWITCH,
    add_effort_flags,
    add_paths,
    add_program_flags,
    add_qualifier_flags,
    wants_colour,
)
from liquid.cli.progress import with_progress
from liquid.options import Options
from liquid.record import replaced
from liquid.report import FileReport, Report

if TYPE_CHECKING:
    from liquid.triage.baseline import Baseline


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 if safe or if every finding is suppressed or in the baseline, 1 if unsafe "
        "or unknown, 2 for bad input, 3 for a fault in liquid."
    )
    add_paths(parser)
    add_program_flags(parser)
    add_qualifier_flags(parser)
    parser.add_argument(
        "--types", action=SWITCH, default=False, help="print each top-level value's type"
    )
    parser.add_argument(
        "--format",
        choices=("text", "json", "sarif", "github", "html"),
        default="text",
        help="default: text",
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="let the findings listed there pass")
    baseline.add_argument(
        "--no-baseline",
        action="store_const",
        const="",
        dest="baseline",
        help="ignore the baseline that liquid.toml names",
    )
    baseline.add_argument(
        "--write-baseline", metavar="FILE", help="list today's findings there, and let them pass"
    )
    parser.add_argument(
        "--certificate",
        type=_replaceable,
        metavar="FILE",
        help="write the proof as an SMT-LIB script",
    )
    add_effort_flags(parser)
    parser.add_argument("--trace", action="store_true", help="show each step of the inference")
    parser.add_argument(
        "--cache",
        action=SWITCH,
        default=True,
        help="read and keep earlier results, as by default, or not",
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
    from liquid.triage import triage

    if args.trace:
        from liquid.cli.trace import print_traces

        print_traces(args, options)
    cache = options.cache and not args.stats  # which is to report work
    options = replaced(options, cache=cache, hovers=args.format == "html")
    checked: Iterable[FileReport] = with_progress(check_files, args.paths, options)
    baseline = None
    if args.baseline or args.write_baseline:
        from liquid.triage.baseline import Baseline

        if args.write_baseline:
            baseline = Baseline.to_replace(args.write_baseline)
            checked = list(checked)
            _write(baseline, [triage(file) for file in checked])
        else:
            baseline = Baseline.read(args.baseline)
    files = []
    for file in checked:
        files.append(triage(file, baseline))
        if args.format == "text":
            from liquid.render.text import Text

            print(Text(wants_colour(args)).file(files[-1], args.stats), end="", flush=True)
    report = Report(tuple(files), baseline.orphans() if baseline else ())
    print(_render(report, args), end="")
    if args.certificate:
        with open(args.certificate, "w", encoding="utf-8") as out:
            out.writelines([file.certificate for file in files])
    return report.exit_status


def _write(baseline: Baseline, files: Sequence[FileReport]) -> None:
    if broken := next((file for file in files if not file.complete), None):
        note = f"{baseline.path} was not written, since {broken.path} could not be checked"
    else:
        count = baseline.write(files)
        note = f"wrote {count} finding{'s' * (count != 1)} to {baseline.path}"
    print(f"liquid: {note}", file=sys.stderr)


def _render(report: Report, args: argparse.Namespace) -> str:
    """What is left to print at the end."""
    from liquid.inputs import reread

    match args.format:
        case "json":
            from liquid.render import json

            return json.render(report, args.stats)
        case "sarif":
            from liquid.render import sarif
            from liquid.triage.sites import fingerprints

            return sarif.render(report, reread, fingerprints)
        case "github":
            from liquid.render import github

            return github.render(report)
        case "html":
            from liquid.render.html import check

            return check.render(report, reread)
    from liquid.render.text import Text

    return Text(wants_colour(args)).warnings(report.warnings)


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
