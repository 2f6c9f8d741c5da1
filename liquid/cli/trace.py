"""`liquid check --trace`"""

from __future__ import annotations

import argparse
import sys

from liquid.base.clock import OutOfTime, until
from liquid.driver import inputs
from liquid.driver.front_ends import load
from liquid.driver.program import Program
from liquid.driver.run import each_file
from liquid.driver.schedule import settle_entries
from liquid.driver.units import Unit
from liquid.options import Options
from liquid.render.explanation import plain
from liquid.tools.trace import Trace


def print_traces(args: argparse.Namespace, options: Options) -> None:
    """Prints each trace, on stderr unless the format is text. Errors are left to the check."""

    def work(program: Program) -> list[str]:
        settle_entries(program, program.units)
        return [plain(Trace(program.whole()).lines())] + [""] * (len(program.units) - 1)

    def failed(unit: Unit) -> str:
        if unit.error and unit.error.internal:
            return f"There is no trace of {unit.path}: {unit.error.message}\n\n"
        return ""

    out = sys.stdout if args.format == "text" else sys.stderr
    try:
        with until(options.deadline):
            project = load(inputs.programs(args.paths, options), options, resilient=True)
            for text in each_file(project, work, failed):
                print(text, end="", file=out)
    except OutOfTime:
        print("The trace ran out of time.\n", file=out)
