"""What the passes have to say about a place in the input."""

from __future__ import annotations

from liquid.record import Record
from liquid.source import Span


class Diagnostic(Record):
    message: str
    span: Span


class InputError(Exception):
    """The input is wrong: a syntax, type or annotation error, or a stated limit passed."""

    def __init__(self, message: str, span: Span) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(message, span)
