"""Library signatures that speak of the length of a resizable container.

A refinement cannot mention mutable data, so the lengths are passed explicitly. Those at the call
become further parameters, and those at the return further components of the result.
"""

from __future__ import annotations

from typing import Any

from liquid.base.record import Record, replaced
from liquid.syntax import formulas
from liquid.typed import tree as typed
from liquid.typed.resizable import length_field
from liquid.typed.tree import Spec, SpecArrow, SpecNamed, SpecPlain, SpecRefined, SpecTuple, erase
from liquid.typed.types import INT, Con

RESULT = -1  # as the position of a parameter


class Threaded(Record):
    """A signature with explicit lengths, and the positions of the containers that they are of."""

    spec: Spec
    read: tuple[int, ...]
    written: tuple[int, ...]


def named_containers(spec: Spec) -> dict[str, int]:
    """The resizable parameters and result that a signature names, with their positions."""
    found, position = {}, 0
    while isinstance(spec, SpecArrow):
        if isinstance(spec.param, SpecNamed) and length_field(erase(spec.param)):
            found[spec.param.name] = position
        spec, position = spec.result, position + 1
    if isinstance(spec, SpecRefined) and length_field(erase(spec)):
        found[spec.name] = RESULT
    return found


def threaded(spec: Spec, resizes: bool) -> Threaded:
    named, arrows = named_containers(spec), []
    while isinstance(spec, SpecArrow):
        arrows.append(spec)
        spec = spec.result
    before = {name: f"len {name}" for name in named if named[name] != RESULT}
    after = {name: f"len {name} afterwards" for name in named if resizes or name not in before}
    renaming = _Renaming(before, before | after, set())
    result = renaming.applied(spec)
    after = {name: each for name, each in after.items() if each in renaming.used}
    result = SpecTuple((result, *map(_integer, after.values())))
    for name in reversed(before.values()):
        result = SpecArrow("", _integer(name), result)
    for arrow in reversed(arrows):
        result = SpecArrow(
            arrow.label, _Renaming(before, before, set()).applied(arrow.param), result
        )
    return Threaded(result, tuple([named[n] for n in before]), tuple([named[n] for n in after]))


def _integer(name: str) -> Spec:
    return SpecNamed(name, SpecPlain(Con(INT)))


class _Renaming(Record):
    """Puts variables for `len d`: those of `old` inside `old (...)`, and else those of `now`."""

    old: dict[str, str]
    now: dict[str, str]
    used: set[str]

    def applied(self, node: Any) -> Any:
        match node:
            case formulas.Call("old", (inner,)):
                return _Renaming(self.old, self.old, self.used).applied(inner)
            case formulas.Call("len", (formulas.Name(name),), span) if name in self.now:
                self.used.add(self.now[name])
                return formulas.Name(self.now[name], span)
            case tuple():
                return tuple(map(self.applied, node))
        if isinstance(node, formulas.Formula | typed.Spec):
            return replaced(node, **{key: self.applied(each) for key, each in vars(node).items()})
        return node
