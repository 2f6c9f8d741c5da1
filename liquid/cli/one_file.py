"""What the commands share that work on a single file."""

from __future__ import annotations

import sys
from collections.abc import Callable

from liquid.base.diagnostics import InputError
from liquid.driver.program import Program, Slice
from liquid.driver.results import rejected
from liquid.driver.run import each_file, with_all_entries
from liquid.driver.units import Unit
from liquid.driver.workspace import Project
from liquid.options import Options
from liquid.render.text import Text
from liquid.report import BAD_INPUT


def on_one_file(path: str, options: Options, emit: Callable[[Slice], int]) -> int:
    """Standard output is a file for some other tool, so errors go elsewhere."""

    @with_all_entries
    def work(program: Program) -> list[int]:
        for skipped in program.units[0].typed.unsupported:  # the output would leave that out
            raise InputError(skipped.message, skipped.span)
        return [emit(program.whole())]

    def complain(unit: Unit) -> int:
        print(Text(False).errors(rejected(unit).errors), end="", file=sys.stderr)
        return BAD_INPUT

    return next(each_file(Project([path], options), work, complain))
