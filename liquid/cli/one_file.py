"""What the commands share that work on a single file."""

from __future__ import annotations

import sys
from collections.abc import Callable

from liquid.base.diagnostics import InputError
from liquid.driver.program import Program, Slice
from liquid.driver.results import rejected
from liquid.driver.run import each_file
from liquid.driver.schedule import settle_entries
from liquid.driver.units import Unit
from liquid.driver.workspace import Project
from liquid.options import Options
from liquid.render.text import Text
from liquid.report import BAD_INPUT


def on_one_file(path: str, options: Options, emit: Callable[[Slice], int]) -> int:
    """Runs `emit` on the whole file. Errors go to stderr, since stdout is for another tool."""

    def work(program: Program) -> list[int]:
        settle_entries(program, program.units)
        for skipped in program.units[0].typed.unsupported:  # the output would leave that out
            raise InputError(skipped.message, skipped.span)
        return [emit(program.whole())]

    def complain(unit: Unit) -> int:
        print(Text(False).errors(rejected(unit).errors), end="", file=sys.stderr)
        return BAD_INPUT

    return next(each_file(Project([path], options), work, complain))
