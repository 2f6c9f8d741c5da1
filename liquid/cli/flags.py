"""The flags that several commands have."""

from __future__ import annotations

import argparse
import os
import sys

from liquid.options import LAST_RESORT, FrontEnd

SWITCH = argparse.BooleanOptionalAction  # so that a flag can undo what liquid.toml says


def add_config_flags(parser: argparse.ArgumentParser) -> None:
    config = parser.add_mutually_exclusive_group()
    config.add_argument(
        "--config", metavar="FILE", help="default: the nearest liquid.toml above what is checked"
    )
    config.add_argument("--no-config", action="store_true", help="read no liquid.toml")


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="an .ml file, or a folder of them (default: the paths of liquid.toml, or else .)",
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATH",
        help="leave this out of the folders; it may have wildcards; repeatable",
    )


def add_program_flags(parser: argparse.ArgumentParser) -> None:
    add_entry_flags(parser, "those of the .mli, or else those that their own file does not use")
    integers = parser.add_mutually_exclusive_group()
    integers.add_argument(
        "--ideal", action=SWITCH, default=False, help="take integers to be unbounded"
    )
    integers.add_argument(
        "--strict", action=SWITCH, default=False, help="trust nothing about overflow or order"
    )
    parser.add_argument(
        "--effort",
        type=_count,
        default=1,
        metavar="N",
        help="spend N times the usual work on checks that are hard to prove",
    )


def add_entry_flags(parser: argparse.ArgumentParser, default: str) -> None:
    add_config_flags(parser)
    parser.add_argument(
        "--front-end",
        choices=[each.value for each in FrontEnd],
        default=FrontEnd.AUTO,
        help="whose types to use (default: OCaml's in a built dune project, and for a program "
        "that the built-in front end cannot read whole)",
    )
    parser.add_argument("--build", action="store_true", help="first run `dune build @check`")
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
        f"(default: {default})",
    )
    parser.add_argument(
        "--library", action=SWITCH, default=False, help="make every exported value an entry"
    )
    parser.add_argument(
        "--program",
        action=SWITCH,
        default=False,
        help="the files are one whole program, whose entries are the values that none of them uses",
    )


def add_qualifier_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-q",
        "--qualifiers",
        action="append",
        default=[],
        metavar="FILE",
        help="add a qualifier file, or a built-in set such as `paper`; repeatable",
    )
    for flag, summary in (
        ("--default-qualifiers", "use the built-in default set, as by default, or leave it out"),
        ("--side-qualifiers", "read .quals and .hquals beside the source, as by default, or not"),
        ("--discover", "--no-discover is the paper's algorithm alone: no elimination or mining"),
    ):
        parser.add_argument(flag, action=SWITCH, default=True, help=summary)


def add_effort_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=f"end the whole run after this long (default: {LAST_RESORT:g} for each program)",
    )
    parser.add_argument(
        "-j",
        "--jobs",
        type=_count,
        default=0,
        metavar="N",
        help="processes (default: one for each core)",
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="write over a file that is not an earlier output; an input is still refused",
    )


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def wants_colour(args: argparse.Namespace) -> bool:
    welcome = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return bool(
        args.color == "always" or (args.color == "auto" and sys.stdout.isatty() and welcome)
    )
