"""`liquid check`"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from liquid.base.files import file_error, reread
from liquid.base.record import replaced
from liquid.cli.flags import (
    SWITCH,
    add_effort_flags,
    add_force,
    add_paths,
    add_program_flags,
    add_qualifier_flags,
    wants_colour,
)
from liquid.cli.progress import with_progress
from liquid.driver import inputs
from liquid.options import Options
from liquid.report import FileReport, Report

if TYPE_CHECKING:
    from liquid.cli.outputs import Output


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
        "--certificate", metavar="FILE", help="write the proof as an SMT-LIB script"
    )
    add_force(parser)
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
    from liquid.api import check_files
    from liquid.triage import triage

    certificate, new_baseline = _outputs(args, options)
    if args.trace:
        from liquid.cli.trace import print_traces

        print_traces(args, options)
    cache = options.cache and not args.stats  # which is to report work
    options = replaced(options, cache=cache, hovers=args.format == "html")
    checked: Iterable[FileReport] = with_progress(check_files, args.paths, options)
    baseline = None
    if args.baseline or args.write_baseline:
        from liquid.triage.baseline import Baseline

        if new_baseline:
            baseline = Baseline.to_replace(new_baseline.path)
            checked = list(checked)
            if _is_due(new_baseline, triaged := [triage(file) for file in checked]):
                new_baseline.write(baseline.update(triaged))
                count = f"{baseline.size} finding{'s' * (baseline.size != 1)}"
                print(f"liquid: wrote {count} to {baseline.path}", file=sys.stderr)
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
    if certificate and _is_due(certificate, files):
        certificate.write("".join([file.certificate for file in files]).encode())
    return report.exit_status


def _outputs(args: argparse.Namespace, options: Options) -> tuple[Output | None, Output | None]:
    """The certificate and the new baseline, if they are asked for."""
    if args.certificate is None and args.write_baseline is None:
        return None, None
    from liquid.cli.outputs import Output
    from liquid.triage.baseline import Baseline

    read = inputs.programs(args.paths, options)
    certificate = baseline = None
    if args.write_baseline is not None:
        baseline = Output(args.write_baseline, Baseline.read, read, args, options)
    if args.certificate is not None:
        read += filter(None, [args.write_baseline or args.baseline])
        certificate = Output(args.certificate, _recognise_certificate, read, args, options)
    return certificate, baseline


def _is_due(output: Output, files: Sequence[FileReport]) -> bool:
    """A run that failed leaves the earlier output as it is, and says so."""
    if broken := next((file for file in files if not file.complete), None):
        note = f"{output.path} was not written, since {broken.path} could not be checked"
        print(f"liquid: {note}", file=sys.stderr)
    return not broken


def _render(report: Report, args: argparse.Namespace) -> str:
    """What is left to print at the end."""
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


def _recognise_certificate(path: str) -> None:
    from liquid.solve.evidence.certificate import HEADER

    with open(path, "rb") as file:
        if file.readline(200).rstrip() != HEADER.encode().splitlines()[0]:
            raise file_error(path, "this is not a certificate")
