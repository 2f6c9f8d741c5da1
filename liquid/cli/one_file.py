"""What the commands share that work on a single file."""

from __future__ import annotations

import sys
from collections.abc import Callable

from liquid.base.diagnostics import InputError
from liquid.driver.front_ends import load
from liquid.driver.program import Program, Slice
from liquid.driver.results import rejected
from liquid.driver.run import each_file
from liquid.driver.schedule import settle_entries
from liquid.driver.units import Unit
from liquid.options import Options
from liquid.render.text import Text
from liquid.report import BAD_INPUT


def on_one_file(path: str, options: Options, emit: Callable[[Slice], int]) -> int:
    """Runs `emit` on the whole file. Errors go to stderr, since stdout is for another tool."""

    def work(program: Program) -> list[int]:
        settle_entries(program, program.units)
        for skipped in [e for u in program.units for e in u.typed.unsupported]:  # or it is lost
            raise InputError(skipped.message, skipped.span)
        return [emit(program.whole())] * len(program.units)

    def complain(unit: Unit) -> int:
        print(Text(False).errors(rejected(unit).errors), end="", file=sys.stderr)
        return BAD_INPUT

    return next(each_file(load([path], options), work, complain))
