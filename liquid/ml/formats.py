"""The types of format strings."""

from __future__ import annotations

import re

from liquid.diagnostics import InputError
from liquid.ml.errors import unsupported
from liquid.ml.patterns import CONSTANT_TYPES
from liquid.ml.types import FORMAT6, Arrow, Con, Type, TypeVar
from liquid.source import Span

_MODIFIERS = r"_?[-+ #0]*(\*|\d*)(\.(\*|\d*))?"  # flags, width and precision
_INTEGERS = "diuxXo"
_CONVERSIONS = {
    conversion: CONSTANT_TYPES[name]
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
    for conversion in conversions
}


def format_type(text: str, level: int, span: Span) -> Type:
    channel, output, after_readers, result = (TypeVar(level) for _ in range(4))
    params: list[Type] = []
    readers: list[Type] = []
    at = 0
    while at := text.find("%", at) + 1:
        modifiers = re.compile(_MODIFIERS).match(text, at)
        assert modifiers  # every part is optional
        flags, at = modifiers[0], modifiers.end()
        conversion = text[at : at + 2] if text[at : at + 2] in _CONVERSIONS else text[at : at + 1]
        at += len(conversion)
        taken: list[Type] = [CONSTANT_TYPES["int"]] * flags.count("*")
        if conversion in _CONVERSIONS and not (taken and conversion in ("c", "C", "[")):
            taken.append(_CONVERSIONS[conversion])
        elif conversion == "a":
            value = TypeVar(level)
            taken += Arrow("", channel, Arrow("", value, output)), value
        elif conversion == "t":
            taken.append(Arrow("", channel, output))
        elif conversion == "r":
            taken.append(TypeVar(level))
            readers.append(Arrow("", channel, taken[-1]))
        elif conversion in ("{", "("):
            raise unsupported("nested format strings", span)
        elif conversion not in ("%", "!", "@", ","):
            raise InputError(f"this format has an invalid conversion, `%{flags}{conversion}`", span)
        if conversion == "[":  # a `]` that comes first is a member of the set
            at = text.find("]", at + 1 + text.startswith("^", at)) + 1
            if not at:
                raise InputError("this format has a `%[` that is never closed", span)
        if "_" not in flags:
            params += taken
    first, reading = _curried(params, result), _curried(readers, after_readers)
    return Con(FORMAT6, (first, channel, output, reading, after_readers, result))


def _curried(params: list[Type], result: Type) -> Type:
    for param in reversed(params):
        result = Arrow("", param, result)
    return result
