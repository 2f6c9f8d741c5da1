"""What the commands share that work on a single file."""

from __future__ import annotations

import sys
from collections.abc import Callable

from liquid.checking import each_file, with_all_entries
from liquid.diagnostics import InputError
from liquid.options import Options
from liquid.pipeline import Pipeline
from liquid.project import Project
from liquid.render.text import Text
from liquid.report import EXIT_STATUS
from liquid.results import rejected
from liquid.units import Unit


def on_one_file(path: str, options: Options, emit: Callable[[Pipeline], int]) -> int:
    """Standard output is a file for some other tool, so errors go elsewhere."""

    @with_all_entries
    def work(pipeline: Pipeline) -> list[int]:
        for skipped in pipeline.units[0].typed.unsupported:  # the output would leave that out
            raise InputError(skipped.message, skipped.span)
        return [emit(pipeline)]

    def complain(unit: Unit) -> int:
        print(Text(False).errors(rejected(unit).errors), end="", file=sys.stderr)
        return EXIT_STATUS["error"]

    return next(each_file(Project([path], options), work, complain))
