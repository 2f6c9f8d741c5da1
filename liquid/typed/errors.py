"""Why inference may stop short of a definition without the input being wrong."""

from __future__ import annotations

from liquid.base.diagnostics import Diagnostic
from liquid.base.source import Span


class UnsupportedError(Exception):
    """Valid OCaml outside the checked subset. It costs one module-level definition at most."""

    def __init__(self, message: str, span: Span) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(message, span)


class UnknownNameError(UnsupportedError):
    """It has no meaning that we know of."""


class UnknownModuleError(UnknownNameError):
    """Nothing that is checked defines it, nor does the library."""


class HiddenNameError(UnsupportedError):
    """Its meaning may have been replaced by an `open` or `include` of an unknown module.

    So may that of nearly every name around it, and the whole definition is given up.
    """


def unsupported(what: str, span: Span) -> UnsupportedError:
    return UnsupportedError(f"{what} are not supported", span)
