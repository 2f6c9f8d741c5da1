"""What the passes have to say about a place in the input."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from liquid.base.record import Record
from liquid.base.source import Source, Span

LONGEST_FAULT = 300  # characters of an exception's text, which may hold a whole tree


class Diagnostic(Record):
    message: str
    span: Span
    internal: bool = False  # a fault of liquid itself, and not of the input
    too_large: bool = False  # for any front end, so that no other is worth trying


class InputError(Exception):
    """The input is wrong: a syntax, type or annotation error, or a stated limit passed."""

    def __init__(self, message: str, span: Span) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(message, span)


class TooLarge(InputError):
    """A limit is passed in a step that both front ends share."""

    def __init__(self, message: str, span: Span) -> None:
        super().__init__(message, span)
        self.diagnostic = Diagnostic(message, span, too_large=True)


class InternalFault(InputError):
    """liquid itself failed on a file, which is then set aside like one that has an error."""

    def __init__(self, message: str, path: str) -> None:
        super().__init__(message, span := Span(Source(path, b""), 0, 0))
        self.diagnostic = Diagnostic(message, span, internal=True)


@contextmanager
def contained(path: str) -> Iterator[None]:
    """Makes any unexpected exception an `InternalFault`, unless its traceback is wanted."""
    try:
        yield
    except InputError:
        raise
    except Exception as fault:
        if os.environ.get("LIQUID_DEBUG"):
            raise
        text = repr(fault)[:LONGEST_FAULT]
        raise InternalFault(f"internal fault, please report it: {text}", path) from None
