"""`liquid horn`"""

from __future__ import annotations

import argparse

from liquid.cli.flags import add_program_flags
from liquid.cli.one_file import on_one_file
from liquid.logic.chc import horn_clauses
from liquid.options import Options
from liquid.pipeline import Pipeline
from liquid.refine.model import Model


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="an .ml file")
    add_program_flags(parser)


def run(args: argparse.Namespace, options: Options) -> int:
    def emit(pipeline: Pipeline) -> int:
        print(horn_clauses(pipeline.problem(Model(ideal=True)).constraints.system), end="")
        return 0

    return on_one_file(args.path, options, emit)
