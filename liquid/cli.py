"""The command line."""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NoReturn

from liquid import __version__
from liquid.options import Options
from liquid.report import EXIT_STATUS, Report

if TYPE_CHECKING:
    from liquid.pipeline import Pipeline
    from liquid.units import Unit

INTERNAL_FAULT = 3


def main() -> NoReturn:
    # Ctrl-C and a closed pipe end the process at once, as they do for any other command.
    for name in "SIGINT", "SIGPIPE":
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    gc.set_threshold(200_000, 50)  # nearly all that a check allocates lives until it ends
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:  # TimeoutError too
        print(f"liquid: {error}", file=sys.stderr)
        status = EXIT_STATUS["error"]
    except Exception as fault:
        print(f"liquid: internal fault, please report it: {fault!r}", file=sys.stderr)
        if os.environ.get("LIQUID_DEBUG"):
            sys.excepthook(type(fault), fault, fault.__traceback__)
        status = INTERNAL_FAULT
    os._exit(status)  # tearing the interpreter down would take as long as a small check


def run(argv: Sequence[str]) -> int:
    args = _parser().parse_args(argv)
    options = Options(
        **{name: getattr(args, name) for name in Options.__match_args__ if name in args}
    )
    status: int = args.command(args, options)
    return status


def _check(args: argparse.Namespace, options: Options) -> int:
    from liquid.analysis import check_files

    files = []
    for file in check_files(args.paths, options):
        files.append(file)
        if args.format == "text":
            from liquid.render.text import Text

            print(Text(_wants_colour(args)).file(file, args.stats), end="", flush=True)
    report = Report(tuple(files))
    if args.format == "json":
        from liquid.render.json import render

        print(render(report, args.stats), end="")
    if args.certificate:
        with open(args.certificate, "w", encoding="utf-8") as out:
            out.writelines([file.certificate for file in files])
    return report.exit_status


def _horn(args: argparse.Namespace, options: Options) -> int:
    from liquid.logic.chc import horn_clauses
    from liquid.refine.model import Model

    def emit(pipeline: Pipeline) -> int:
        print(horn_clauses(pipeline.problem(Model(ideal=True)).constraints.system), end="")
        return 0

    return _on_one_file(args.path, options, emit)


def _qualifiers(args: argparse.Namespace, options: Options) -> int:
    from liquid.render.qualifiers import render
    from liquid.suggestions import suggest

    def emit(pipeline: Pipeline) -> int:
        suggestions = suggest(pipeline)
        print(render(suggestions), end="")
        return EXIT_STATUS["unknown" if suggestions.unproved else "safe"]

    return _on_one_file(args.path, options, emit)


def _on_one_file(path: str, options: Options, emit: Callable[[Pipeline], int]) -> int:
    """Standard output is a file for some other tool, so errors go elsewhere."""
    from liquid.analysis import each_file
    from liquid.diagnostics import InputError
    from liquid.project import Project
    from liquid.render.text import Text
    from liquid.results import rejected

    def work(pipeline: Pipeline) -> list[int]:
        for skipped in pipeline.units[0].typed.unsupported:  # the output would leave that out
            raise InputError(skipped.message, skipped.span)
        return [emit(pipeline)]

    def complain(unit: Unit) -> int:
        print(Text(False).errors(rejected(unit).errors), end="", file=sys.stderr)
        return EXIT_STATUS["error"]

    return next(each_file(Project([path], options), work, complain))


def _overhead(args: argparse.Namespace, options: Options) -> int:
    from liquid.overhead import measure
    from liquid.render.overhead import render
    from liquid.render.text import Text

    rows = measure(args.paths, options)
    print(Text(False).errors([e for row in rows for e in row.errors]), end="", file=sys.stderr)
    print(render(rows, args.format), end="")
    return max(EXIT_STATUS[row.verdict] for row in rows)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)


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


def _wants_colour(args: argparse.Namespace) -> bool:
    welcome = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return bool(
        args.color == "always" or (args.color == "auto" and sys.stdout.isatty() and welcome)
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="liquid",
        description="Prove that an OCaml program never indexes out of bounds, fails an assertion, "
        "divides by zero or misses a match.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"liquid {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, epilog: str = "") -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(
            name, help=summary, description=description, epilog=epilog, allow_abbrev=False
        )

    check = command(
        "check",
        "check files and folders",
        "Exit status: 0 if safe, 1 if unsafe or unknown, 2 for bad input, 3 for a fault in liquid.",
    )
    check.set_defaults(command=_check)
    check.add_argument("paths", nargs="+", metavar="PATH", help="an .ml file, or a folder of them")
    _add_program_flags(check)
    _add_qualifier_flags(check)
    check.add_argument("--types", action="store_true", help="print each top-level value's type")
    check.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    check.add_argument(
        "--certificate",
        type=_replaceable,
        metavar="FILE",
        help="write the proof as an SMT-LIB script",
    )
    check.add_argument(
        "--timeout",
        type=_seconds,
        default=Options.timeout,
        metavar="SECONDS",
        help="give up on a program after this long (default: %(default)g)",
    )
    check.add_argument("--stats", action="store_true", help="report time per phase and work done")
    check.add_argument(
        "--color",
        choices=("auto", "always", "never"),
        default="auto",
        help="default: on a terminal, unless NO_COLOR is set",
    )

    horn = command("horn", "print a program's constraints as SMT-LIB Horn clauses")
    horn.set_defaults(command=_horn)
    horn.add_argument("path", metavar="FILE", help="an .ml file")
    _add_program_flags(horn)

    qualifiers = command(
        "qualifiers",
        "print the fewest qualifiers with which --no-discover proves a program",
        "Exit status: 0 if they prove every check, 1 if not, 2 for bad input.",
    )
    qualifiers.set_defaults(command=_qualifiers)
    qualifiers.add_argument("path", metavar="FILE", help="an .ml file")
    _add_program_flags(qualifiers)
    _add_qualifier_flags(qualifiers)

    overhead = command("overhead", "measure the annotation that was written, and that was saved")
    overhead.set_defaults(command=_overhead)
    overhead.add_argument(
        "paths", nargs="+", metavar="PATH", help="an .ml file, or a folder of them"
    )
    _add_program_flags(overhead)
    _add_qualifier_flags(overhead)
    overhead.add_argument(
        "--format", choices=("table", "json", "csv"), default="table", help="default: table"
    )
    return parser


def _add_program_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-I",
        action="append",
        default=[],
        dest="include",
        metavar="DIR",
        help="a folder with other libraries' .mli files, whose values are trusted; repeatable",
    )
    parser.add_argument(
        "--entry",
        action="append",
        default=[],
        dest="entries",
        metavar="NAME",
        help="a value, `f` or `Module.f`, that may be called with any arguments; repeatable "
        "(default: those of the .mli, or else those that nothing uses)",
    )
    parser.add_argument("--library", action="store_true", help="make every exported value an entry")
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--ideal", action="store_true", help="take integers to be unbounded")
    model.add_argument(
        "--strict", action="store_true", help="trust nothing about overflow or order"
    )


def _add_qualifier_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-q",
        "--qualifiers",
        action="append",
        default=[],
        metavar="FILE",
        help="add a qualifier file, or a built-in set such as `paper`; repeatable",
    )
    for flag, field, summary in (
        ("--no-default-qualifiers", "default_qualifiers", "leave out the built-in default set"),
        ("--no-side-qualifiers", "side_qualifiers", "ignore .quals and .hquals beside the source"),
        ("--no-discover", "discover", "the paper's algorithm alone: no elimination or mining"),
    ):
        parser.add_argument(flag, action="store_false", dest=field, help=summary)
