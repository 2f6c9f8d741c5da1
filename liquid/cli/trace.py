"""`liquid check --trace`"""

from __future__ import annotations

import argparse
import sys

from liquid.base.clock import OutOfTime, until
from liquid.driver import inputs
from liquid.driver.program import Program
from liquid.driver.run import each_file, with_all_entries
from liquid.driver.units import Unit
from liquid.driver.workspace import Project
from liquid.options import Options
from liquid.render.explanation import plain
from liquid.tools.trace import trace


def print_traces(args: argparse.Namespace, options: Options) -> None:
    """One for each program. Errors are left to the check, and any other format keeps its stream."""

    @with_all_entries
    def work(program: Program) -> list[str]:
        text = plain(trace(program.whole()))
        return [text] + [""] * (len(program.units) - 1)

    def failed(unit: Unit) -> str:
        error = unit.error
        return (
            f"There is no trace of {unit.path}: {error.message}\n\n"
            if error and error.internal
            else ""
        )

    out = sys.stdout if args.format == "text" else sys.stderr
    try:
        with until(options.deadline):
            project = Project(inputs.programs(args.paths), options, resilient=True)
            for text in each_file(project, work, failed):
                print(text, end="", file=out)
    except OutOfTime:
        print("The trace ran out of time.\n", file=out)
