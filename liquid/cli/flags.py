"""The flags that several commands have."""

from __future__ import annotations

import argparse
import os
import sys


def add_program_flags(parser: argparse.ArgumentParser) -> None:
    add_entry_flags(parser, "those of the .mli, or else those that nothing uses")
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--ideal", action="store_true", help="take integers to be unbounded")
    model.add_argument(
        "--strict", action="store_true", help="trust nothing about overflow or order"
    )


def add_entry_flags(parser: argparse.ArgumentParser, default: str) -> None:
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
    parser.add_argument("--library", action="store_true", help="make every exported value an entry")


def add_qualifier_flags(parser: argparse.ArgumentParser) -> None:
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


def wants_colour(args: argparse.Namespace) -> bool:
    welcome = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return bool(
        args.color == "always" or (args.color == "auto" and sys.stdout.isatty() and welcome)
    )
