"""What a program shares with its threads, domains, signal handlers and finalisers."""

from __future__ import annotations

from collections.abc import Iterator

from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, Effect, Effects, Reads
from liquid.core.datatypes import holds_code
from liquid.core.signatures import arrows, library_function, parameters
from liquid.core.walk import everything
from liquid.specs.attributes import Attribute, has
from liquid.typed.tree import External, erase
from liquid.typed.types import Field

_STARTS = (Attribute.SPAWNS, Attribute.INTERRUPTS)


def sharing(program: core.Program) -> core.Sharing | None:
    """None if the program runs only one piece of code at a time."""
    if not any(has(each, *_STARTS) for each in program.externals):
        return None
    effects, every = Effects(program), everything(program)
    calls = {n.function: n for n in every if isinstance(n, core.Apply) and library_function(n)}
    found: set[Effect] = set()
    used: list[External] = []
    for node in every:
        function = node.target if isinstance(node, core.Use) else None
        if not isinstance(function, External) or not has(function, *_STARTS, Attribute.REGISTERS):
            continue
        takes = [i for i, param in enumerate(parameters(function)) if holds_code(erase(param))]
        call = calls.get(node)
        given = [code for index in takes for code in _code_in(call.args[index])] if call else []
        if call and takes and not given:  # as with `Signal_ignore`
            continue
        used.append(function)
        for code in given:
            found |= effects.of_callback(code) if arrows(code.type) else {ANYTHING}
        found.update([ANYTHING] if takes and not call else ())
    if not any(has(each, *_STARTS) for each in used):
        return None
    interrupts = any(has(each, Attribute.INTERRUPTS) for each in used)
    return core.Sharing(None if ANYTHING in found else _fields(found), interrupts)


def _code_in(node: core.Expr) -> Iterator[core.Expr]:
    if isinstance(node, core.Construct):
        yield from (code for arg in node.args for code in _code_in(arg))
    elif holds_code(node.type):
        yield node


def _fields(effects: set[Effect]) -> tuple[Field, ...]:
    """An invariant relates all the fields of a record, so to touch one is to depend on them all."""
    places = [each.place if isinstance(each, Reads) else each for each in effects]
    touched = [each for each in places if isinstance(each, Field)]
    fields = {field for each in touched for field in each.owner.fields or [each] if field.mutable}
    return tuple(sorted(fields, key=lambda field: (field.owner.name, field.name)))
