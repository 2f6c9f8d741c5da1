"""`liquid lsp`"""

from __future__ import annotations

import argparse
import signal

from liquid.cli.flags import add_program_flags, add_qualifier_flags
from liquid.lsp.server import Server
from liquid.options import Options


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="talk on the standard streams, as it does anyway"
    )
    add_program_flags(parser)
    add_qualifier_flags(parser)


def run(args: argparse.Namespace, options: Options) -> int:
    if hasattr(signal, "SIGPIPE"):  # the server outlives a worker that has died
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    return Server(options).run()
