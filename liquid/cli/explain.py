"""`liquid explain`"""

from __future__ import annotations

import argparse
import re

from liquid.cli.flags import add_program_flags, add_qualifier_flags, wants_colour
from liquid.explain.answer import Question, answer
from liquid.options import Options
from liquid.render.explanation import Explanation, plain
from liquid.report import FAILING

_PLACE = re.compile(r"(.+?):([1-9][0-9]{0,8})(?::([0-9]{1,9}))?:?", re.DOTALL)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 if the checks there hold, 1 if not, 2 for bad input."
    parser.add_argument(
        "place",
        action=_Place,
        metavar="FILE:LINE[:COLUMN]",
        help="a check, or the first line of a helper; columns count from 0, as in the reports",
    )
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="the files and folders that it is checked with"
    )
    add_program_flags(parser)
    add_qualifier_flags(parser)
    parser.set_defaults(color="auto")


def run(args: argparse.Namespace, options: Options) -> int:
    found = answer(Question(args.path, args.line, args.column, args.paths), options)
    text = Explanation(wants_colour(args))
    parts = [text.check(check, lines) for check, lines in found.checks]
    print("\n".join([*parts, *[plain(each) for each in found.closing if each]]), end="")
    return int(any(check.status in FAILING for check, _ in found.checks))


class _Place(argparse.Action):
    """Sets `path`, by which liquid.toml is found, and `line` and `column`."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        text: object,
        _: str | None = None,
    ) -> None:
        if not (found := _PLACE.fullmatch(str(text))):
            parser.error(f"{text!r} is not a place, such as main.ml:12")
        args.path, args.line = found[1], int(found[2])
        args.column = None if found[3] is None else int(found[3])
