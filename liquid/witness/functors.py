"""What a run needs to know of functors, which the core language no longer has."""

from __future__ import annotations

import re

from liquid.base.source import Span
from liquid.typed.tree import Binder, External
from liquid.typed.types import Arrow, Con, Type, resolve
from liquid.witness import natives
from liquid.witness.machine import Machine
from liquid.witness.values import UNSPECIFIED, Function, Value

_APPLICATION = r"[=(\s](?:Stdlib\.)?(?:Map|Set|Hashtbl)\.Make(?:Seeded)?\s*\(?\s*\Z"


def is_library_argument(argument: Span) -> bool:
    """Whether the span is the argument in `Map.Make (...)` or the like."""
    return re.search(_APPLICATION, argument.source.text[: argument.start][-200:]) is not None


def hand_over(m: Machine, binder: Binder, value: Value) -> None:
    """Records a value of a library functor's argument. A different second one makes it unusable."""
    m.handed_over[binder] = value if m.handed_over.get(binder, value) is value else UNSPECIFIED


def member(m: Machine, type: Type, name: str) -> Value | None:
    """A value of the functor's argument, given the type of a function that returns its `t`.

    None if the application is in another slice. Such a run is repeated on the whole program.
    """
    while isinstance(type := resolve(type), Arrow):
        type = type.result
    argument = type.decl.argument if isinstance(type, Con) else None
    entry = argument.get(name) if argument else None
    if isinstance(entry, Binder):
        return m.handed_over.get(entry)
    if not isinstance(entry, External):
        return UNSPECIFIED
    code = natives.find(entry, entry.type)
    return Function(natives.arity(code), code) if code else m.passed(entry, UNSPECIFIED)
