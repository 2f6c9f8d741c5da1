"""Format strings: their conversions, their types, and which of them fail when they are used.

This follows `fmt_ebb_of_string` in OCaml's camlinternalFormat.ml, with its legacy behaviour.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.typed.errors import unsupported
from liquid.typed.types import CONSTANT_TYPES, FORMAT6, Arrow, Con, Type, TypeVar

# The measures of a format. Each counts the conversions that Printf and Format, or Scanf, reject.
UNPRINTABLE, UNSCANNABLE = "unprintable", "unscannable"

# A `]` that comes first is a member of the set.
_CONVERSION = r"%(_?)([-+ #0]*)(\*|\d*)(\.(?:\*|[-+]?\d*))?([lnL][diuxXo]|\[(?:\^?+.[^\]]*\])?|.?)"
_INTEGERS = "diuxXo"
_TYPES = {
    letters: name
    for name, conversions in (
        ("int", [*_INTEGERS, *"lnLN"]),
        ("int32", [f"l{letter}" for letter in _INTEGERS]),
        ("int64", [f"L{letter}" for letter in _INTEGERS]),
        ("nativeint", [f"n{letter}" for letter in _INTEGERS]),
        ("string", "sS["),
        ("char", "cC"),
        ("float", "fFeEgGhH"),
        ("bool", "bB"),
    )
    for letters in conversions
}
_FLOATS = frozenset("fFeEgGhH")
_WORDS = frozenset("sSbB")
_NUMBERS = frozenset([letters for letters in _TYPES if letters[-1] in _INTEGERS]) | _FLOATS
_LITERAL = frozenset("%!@,")


class Conversion(Record):
    text: str
    start: int
    ignored: bool  # by the flag `_`
    flags: str
    width: str
    precision: str  # with its dot
    letters: str  # "d", "ld", or "[" for any set

    @property
    def stars(self) -> int:
        """How many integers it takes before its value."""
        if self.letters in _NUMBERS and not self.ignored:
            return (self.width + self.precision).count("*")
        return self._padding.count("*")

    @property
    def _padding(self) -> str:
        """For a string or a boolean, a precision stands in for a missing width."""
        if self.letters not in _WORDS:
            return self.width if self.letters in _NUMBERS else ""
        zero = "0" if "0" in self.flags and "-" not in self.flags else ""
        return self.width or zero or self.precision

    @property
    def is_valid(self) -> bool:
        if self.letters in ("a", "t"):
            return not self.ignored
        if self.letters in ("c", "["):
            return self.width != "*"
        if self.ignored and self.letters in _TYPES:
            return not self.stars and not (self.letters in _FLOATS and self.precision == ".*")
        return self.letters in _TYPES or self.letters in _LITERAL or self.letters == "r"

    @property
    def is_printable(self) -> bool:
        return self.letters in _LITERAL or not (self.ignored or self.letters in ("[", "r"))

    @property
    def is_scannable(self) -> bool:
        padding = self._padding
        left = padding and ("-" in self.flags or "-" in padding) and not self.ignored
        return not (self.letters in ("a", "t") or self.stars or left)


def conversions(text: str) -> Iterator[Conversion]:
    for found in re.finditer(_CONVERSION, text, re.DOTALL | re.ASCII):
        ignored, flags, width, precision, letters = found.groups("")
        letters = "[" if letters.startswith("[") else letters
        yield Conversion(found[0], found.start(), bool(ignored), flags, width, precision, letters)


def format_measures(text: str) -> dict[str, int]:
    found = list(conversions(text))
    return {
        UNPRINTABLE: sum([not each.is_printable for each in found]),
        UNSCANNABLE: sum([not each.is_scannable for each in found]),
    }


def format_type(text: str, level: int, span: Span) -> Type:
    channel, output, after_readers, result = (TypeVar(level) for _ in range(4))
    params: list[Type] = []
    readers: list[Type] = []
    for conversion in conversions(text):
        letters = conversion.letters
        if letters in ("{", "("):
            raise unsupported("nested format strings", span)
        if letters == "[" and conversion.text[-1] == "[":
            raise InputError("this format has a `%[` that is never closed", span)
        if not conversion.is_valid:
            raise InputError(f"this format has an invalid conversion, `{conversion.text}`", span)
        taken: list[Type] = [CONSTANT_TYPES["int"]] * conversion.stars
        if letters in _TYPES:
            taken.append(CONSTANT_TYPES[_TYPES[letters]])
        elif letters == "a":
            value = TypeVar(level)
            taken += Arrow("", channel, Arrow("", value, output)), value
        elif letters == "t":
            taken.append(Arrow("", channel, output))
        elif letters == "r":
            taken.append(TypeVar(level))
            readers.append(Arrow("", channel, taken[-1]))
        if not conversion.ignored:
            params += taken
    first, reading = _curried(params, result), _curried(readers, after_readers)
    return Con(FORMAT6, (first, channel, output, reading, after_readers, result))


def _curried(params: list[Type], result: Type) -> Type:
    for param in reversed(params):
        result = Arrow("", param, result)
    return result
