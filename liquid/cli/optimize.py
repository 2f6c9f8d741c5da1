"""`liquid optimize`"""

from __future__ import annotations

import argparse
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator

from liquid.base.clock import OutOfTime, until
from liquid.base.files import file_error
from liquid.base.record import replaced
from liquid.cli.flags import add_effort_flags, add_entry_flags, add_force, add_qualifier_flags
from liquid.cli.outputs import Output
from liquid.driver.front_ends import load
from liquid.driver.units import Unit, deep_recursion
from liquid.ocaml.folders import TRANSLATED
from liquid.options import Options
from liquid.report import BAD_INPUT
from liquid.tools.optimize import stamp
from liquid.tools.optimize.loading import claims, first_unit
from liquid.tools.optimize.proof import UNPROVED
from liquid.tools.optimize.removal import Removal, remove_checks


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 if OUT was written, 2 for bad input or if the time ran out, 3 for a fault "
        "in liquid."
    )
    parser.add_argument("path", metavar="FILE", help="an .ml file")
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="where to write the result"
    )
    add_force(parser)
    add_entry_flags(parser, "every exported value")
    # The project may be a whole program, but that does not make one of its files so.
    parser.set_defaults(flags_only=("program",))
    add_qualifier_flags(parser)
    add_effort_flags(parser)


def run(args: argparse.Namespace, options: Options) -> int:
    try:
        if os.path.exists(args.path) and not os.path.isfile(args.path):
            raise file_error(args.path, "this is not a plain file")
        if args.path.endswith(TRANSLATED):
            raise file_error(args.path, "only an .ml file can be rewritten")
        out = Output(args.output, stamp.recognise, [args.path], args, options, is_program=True)
        folders = [*map(os.path.dirname, (args.path, args.output)), *options.include]
        options = replaced(options, deadline=options.deadline_from_now())  # for all the proofs
        with until(options.deadline), deep_recursion(args.path):
            unit = first_unit(load([args.path], options, library_first=True))
            removal = remove_checks(unit, options, folders)
        with open(args.path, "rb") as file:
            mark = BOM_UTF8 if file.read(len(BOM_UTF8)) == BOM_UTF8 else b""
    except OutOfTime:
        limit = f"the time limit of {options.time_limit:g} s ran out"
        print(f"liquid: {limit}, so nothing was written; --timeout sets it", file=sys.stderr)
        return BAD_INPUT
    out.write(mark + stamp.stamped(removal.text).encode("latin-1"))
    summary = _summary(removal, unit, args.output, options)
    print(*summary, sep="\n", file=sys.stderr if out.is_stdout else sys.stdout)
    return 0


def _summary(removal: Removal, unit: Unit, output: str, options: Options) -> Iterator[str]:
    for span, why in removal.kept:
        line, column = span.source.position(span.start)
        yield f"{unit.path}:{line}:{column}: kept: {why}"
    removed, kept = len(removal.removed), len(removal.kept)
    yield f"{output}: {removed} check{'s' * (removed != 1)} removed, {kept} kept"
    if removal.others:
        yield f"  other checks, which have no `unsafe_` form: {removal.others}"
    if any(why == UNPROVED for _, why in removal.kept):
        if removal.assertions:
            yield "  not relied on: assertions, since -noassert removes them"
        if claims(unit):
            yield "  not relied on: annotations that a caller can break, or that are not proved"
    if removed and options.entries and not options.library:
        yield f"  safe only if other files use nothing but: {', '.join(options.entries)}"
    elif removed and options.program and not options.library:
        yield "  safe only if no other file uses it"
    if removed and unit.given.interface:
        yield f"  safe only if it is compiled with the interface in {unit.given.interface.path}"
