"""Why inference may stop short of a definition without the input being wrong."""

from __future__ import annotations

from liquid.base.diagnostics import Diagnostic
from liquid.base.source import Span


class UnsupportedError(Exception):
    """Valid OCaml outside the checked subset. It costs one module-level definition at most."""

    def __init__(self, message: str, span: Span, is_harmless: bool = False) -> None:
        super().__init__(message)
        self.is_harmless = is_harmless  # the value has both types, though we gave it only one
        self.diagnostic = Diagnostic(message, span)


class UnknownNameError(UnsupportedError):
    """A name whose definition is unsupported, or is not known."""


class UnknownModuleError(UnknownNameError):
    """A module that neither a checked file nor the library defines."""


class HiddenNameError(UnsupportedError):
    """A name that an `open` or `include` of an unknown module may have shadowed.

    The same holds of nearly every name around it, so the whole definition is skipped.
    """


def unsupported(what: str, span: Span) -> UnsupportedError:
    return UnsupportedError(f"{what} are not supported", span)
