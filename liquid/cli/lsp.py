"""`liquid lsp`"""

from __future__ import annotations

import argparse
import signal

from liquid.lsp.server import Server
from liquid.options import Options


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Each file is checked with the settings of the liquid.toml above it."
    parser.add_argument(
        "--stdio", action="store_true", help="talk on the standard streams, as it does anyway"
    )


def run(args: argparse.Namespace, options: Options) -> int:
    if hasattr(signal, "SIGPIPE"):  # the server outlives a worker that has died
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    return Server().run()
