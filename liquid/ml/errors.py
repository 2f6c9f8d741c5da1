"""Why inference may stop short of a definition without the input being wrong."""

from __future__ import annotations

from liquid.diagnostics import Diagnostic
from liquid.source import Span


class UnsupportedError(Exception):
    """Valid OCaml outside the checked subset. It costs one module-level definition."""

    def __init__(self, message: str, span: Span) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(message, span)


def unsupported(what: str, span: Span) -> UnsupportedError:
    return UnsupportedError(f"{what} are not supported", span)
