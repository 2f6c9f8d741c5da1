"""The command line. Each command is a module with `add_flags` and `run`."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from liquid import __version__
from liquid.base.clock import OutOfTime
from liquid.base.collector import rare_collections
from liquid.base.diagnostics import InputError
from liquid.base.stack import with_roomy_stack
from liquid.cli.settings import configure
from liquid.options import Options
from liquid.report import BAD_INPUT, INTERNAL_FAULT, Message

COMMANDS = {
    "check": "check files and folders",
    "explain": "say why a check holds, or where the fact that it needs was lost",
    "horn": "print a program's constraints as SMT-LIB Horn clauses",
    "qualifiers": "print the fewest qualifiers with which --no-discover proves a program",
    "optimize": "rewrite the accesses that are proved to their unsafe_ forms",
    "overhead": "measure the annotation that was written, and that was saved",
    "lsp": "serve findings and types to an editor, by the Language Server Protocol",
}


@with_roomy_stack
@rare_collections()
def main() -> NoReturn:
    # Ctrl-C and a closed pipe end the process at once, as they do for any other command.
    for name in "SIGINT", "SIGPIPE":
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except OutOfTime:
        print("liquid: the time limit ran out", file=sys.stderr)
        status = BAD_INPUT
    except OSError as error:
        print(f"liquid: {error}", file=sys.stderr)
        status = BAD_INPUT
    except Exception as fault:
        print(f"liquid: internal fault, please report it: {fault!r}", file=sys.stderr)
        if os.environ.get("LIQUID_DEBUG"):
            sys.excepthook(type(fault), fault, fault.__traceback__)
        status = INTERNAL_FAULT
    os._exit(status)  # tearing the interpreter down would take as long as a small check


def run(argv: Sequence[str]) -> int:
    args = _parser(argv[0] if argv else "").parse_args(argv)
    try:
        configure(args, argv[1:])
        if getattr(args, "build", False):
            from liquid.cli.build import build

            build(getattr(args, "paths", None) or [args.path])
        options = Options(
            **{name: getattr(args, name) for name in Options.__match_args__ if name in args}
        )
        status: int = args.command(args, options.begun())
    except InputError as error:  # in a file that belongs to no program, such as liquid.toml
        from liquid.render.text import Text

        print(Text(False).errors([Message.of(error.diagnostic)]), end="", file=sys.stderr)
        return BAD_INPUT
    return status


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Only the chosen command is imported, so that none slows another's start."""
    parser = argparse.ArgumentParser(
        prog="liquid",
        description="Prove that an OCaml program never indexes out of bounds, fails an assertion, "
        "divides by zero or misses a match.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"liquid {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        summary = COMMANDS[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        own = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        if name == chosen:
            command = importlib.import_module(f"liquid.cli.{name}")
            command.add_flags(own)
            own.set_defaults(command=command.run, parser=own)
    return parser
