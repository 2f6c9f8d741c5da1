"""Origins, κs and clauses in words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from liquid.base.source import Source, Span, readable
from liquid.logic.horn import Clause, Context, KApp, KVar, Role
from liquid.logic.origins import Origin, Rule
from liquid.logic.terms import Var, in_order
from liquid.refine.generate import Constraints
from liquid.refine.types import Cell, Data, Function, Refined, Tuple, Value, leaves
from liquid.typed.tree import Binder
from liquid.typed.types import CONTENTS, Field

LONGEST_QUOTE = 44
FARTHEST_KEYWORD = 200  # bytes before the name
_KEYWORD = re.compile(r"\b(?:let|and)(?:\s+rec)?[\s(]*\Z")
_MEMBER = re.compile(r"(method|initializer)\b")
_SIDES = {Rule.HOLDS: "true", Rule.FAILS: "false"}
_FACTS = {
    Rule.HOLDS: "the guard {code} on {line}",
    Rule.FAILS: "the guard {code} on {line} is false",
    Rule.CASE: "the match on {line}",
    Rule.BOUNDS: "the bounds of the loop on {line}",
    Rule.LOOP: "the loop on {line}",
    Rule.PASSED: "the check {code} on {line} has passed",
    Rule.LIBRARY: "the result of {code} on {line}",
    Rule.CALL: "the result of {code} on {line}",
    Rule.INLINED: "the call {code} on {line}",
    Rule.BRANCHES: "the branches on {line}",
    Rule.CONDITION: "the condition on {line}",
    Rule.READ: "the value of {code} on {line}",
    Rule.WRITE: "the write {code} on {line}",
    Rule.VAL: "the `val` of `{name}` on {line}",
}
_CLAUSES = {
    **dict.fromkeys((Rule.CALL, Rule.LIBRARY, Rule.INLINED), "the call {code} on {line}"),
    Rule.LOOP: "the start of the loop on {line}",
    Rule.ITERATION: "an iteration of the loop on {line}",
    Rule.WRITE: _FACTS[Rule.WRITE],
    Rule.VAL: "a call that the `val` of `{name}` on {line} admits",
    Rule.ENTRY: "a call of the entry `{name}` from outside",
}
_WRITERS = {
    Rule.CALL: "{code} on {line} may write {places}",
    Rule.LIBRARY: "{code} on {line} may write {places}",
    Rule.WRITE: "{code} on {line} may write {places} through an alias",
    Rule.LOOP: "the loop on {line} may write {places}",
    Rule.OPERAND: "another operand on {line} may write {places}, and their order is unspecified",
    Rule.HANDLER: "the code on {line} may write {places} before it raises",
    Rule.INTERLEAVE: "another thread or a handler may write {places} at any time",
    Rule.FUN: "{places} may be written before {function} on {line} is called",
}
_NAMED_WRITERS = _WRITERS | {
    Rule.CALL: "`{name}`, called on {line}, may write {places}",
    Rule.FUN: "{places} may be written before `{name}` is called",
}


def line_of(span: Span) -> int:
    return span.source.position(span.start)[0]


def keyword_before(name: Span) -> int | None:
    """The offset of the `let` or `and` that defines the name, before which a `val` can go."""
    found = _KEYWORD.search(name.source.text, max(name.start - FARTHEST_KEYWORD, 0), name.start)
    return found.start() if found else None


def quote(span: Span) -> str:
    text = " ".join(readable(span.text).split())
    if not text:  # a front end has added it
        return "`...`"
    if len(text) <= 40:
        return f"`{span.snippet}`"
    if len(text) > LONGEST_QUOTE:
        return f"`{text[:LONGEST_QUOTE].rsplit(' ', 1)[0]} ...`"
    return f"`{text}`"


def _anonymous(function: Span | None) -> str:
    """What to call a function with no name."""
    member = function and _MEMBER.match(function.source.text, function.start)
    return f"the {member[0]}" if member else "the `fun`"


def listed(items: Iterable[str]) -> str:
    *first, last = dict.fromkeys(items)
    return f"{', '.join(first)} and {last}" if first else last


class Wording:
    """Words for places in the source. A line that is not in `home` is given with its file."""

    def __init__(self, home: Source) -> None:
        self._home = home

    def line(self, span: Span | None) -> str:
        return self.lines([span]) if span else "the top level"

    def lines(self, spans: Iterable[Span]) -> str:
        places = sorted({(s.source is not self._home, s.source.path, line_of(s)) for s in spans})
        said = [f"{line} of {path}" if away else str(line) for away, path, line in places]
        return f"line{'s' * (len(said) > 1)} {listed(said)}"

    def writers(self, variables: Iterable[Var]) -> Iterator[str]:
        """Says what may have changed the mutable places whose values the variables stand for."""
        stale: dict[Origin, list[str]] = {}
        for each in in_order(variables):
            if each.since and each.place:
                place = re.sub(r"^!(?=([A-Z]\w*\.)*[\w']+$)", "", each.place)
                stale.setdefault(each.since, []).append(f"`{place}`")
        for origin, places in stale.items():
            patterns = _NAMED_WRITERS if origin.name else _WRITERS
            pattern = patterns.get(origin.rule, "code that is not checked may write {places}")
            yield self._fill(pattern, origin, places=listed(places))

    def _fill(self, pattern: str, origin: Origin, **more: str) -> str:
        code = quote(origin.span) if origin.span else ""
        line, function = self.line(origin.span), _anonymous(origin.span)
        return pattern.format(code=code, line=line, name=origin.name, function=function, **more)


class Places(Wording):
    """Words for the κs, facts and clauses of the constraints."""

    def __init__(self, constraints: Constraints, home: Source) -> None:
        super().__init__(home)
        self._meanings: dict[int, str] = {}  # by number, which a κ keeps in a cone
        self._preconditions: dict[int, Binder] = {}
        for binder, versions in constraints.functions.items():
            for version in versions:
                if isinstance(function := version.value, Function):
                    self._preconditions.update(dict.fromkeys(_numbers(function.domain), binder))
                    self._name_function(function, f"`{binder.name}`")

    def required_by(self, kvar: KVar) -> Binder | None:
        """The function whose precondition it is."""
        return self._preconditions.get(kvar.number)

    def meaning(self, kvar: KVar) -> str:
        if kvar.number in self._meanings:
            return self._meanings[kvar.number]
        origin = kvar.origin
        if kvar.of_type:
            return f"the invariant of the type `{kvar.region.name}`"
        if kvar.role is Role.OVERFLOW:
            return self._fill(_FACTS[Rule.LIBRARY], kvar.scope.origin)
        if origin is None or origin.span is None:
            return "the invariant of an abstract type"
        line = self.line(origin.span)
        match origin.rule:
            case Rule.LOOP if not kvar.of_elements and kvar.role != Role.CELL:
                return f"the invariant of the loop on {line}"
            case Rule.FUN if not origin.name and kvar.role not in (Role.CELL, Role.INSTANCE):
                what = "result" if kvar.given else "arguments"
                return f"the {what} of {_anonymous(origin.span)} on {line}"
            case Rule.FUN if origin.name:
                return f"a relation within the data of `{origin.name}` on {line}"
            case Rule.BRANCHES | Rule.CONDITION if not kvar.of_elements:
                return f"what holds after {self._fill(_FACTS[origin.rule], origin)}"
            case Rule.CALL | Rule.LIBRARY:
                what = "contents of" if kvar.role == Role.CELL else "values that pass through"
                return f"the {what} {quote(origin.span)} on {line}"
        what = f"contents of `{origin.name}`" if origin.name else "data made"
        return f"the {what} on {line}"

    def source(self, step: Context) -> str:
        """Says where a step's fact comes from."""
        origin = step.origin
        if isinstance(step.fact, KApp):
            return self.meaning(step.fact.kvar)
        if step.binds:
            return "by its type"
        if origin.rule in _FACTS:
            return self._fill(_FACTS[origin.rule], origin)
        named = f" of `{origin.name}`" * bool(origin.name)
        return f"the definition{named} on {self.line(origin.span)}"

    def clause(self, clause: Clause) -> str:
        origin = clause.origin or clause.context.origin
        if origin.rule in _CLAUSES:
            return self._fill(_CLAUSES[origin.rule], origin)
        guard = self._last_guard(clause)
        if origin.rule == Rule.RETURN:
            name = f"`{origin.name}`" if origin.name else self._fill("{function} on {line}", origin)
            return f"what {name} returns{f' {guard}' * bool(guard)}"
        if origin.rule in (Rule.BRANCHES, Rule.CONDITION) and guard:
            return f"the branch {guard}"
        what = f"definition of `{origin.name}`" if origin.name else "code"
        return f"the {what} on {self.line(origin.span)}"

    def calls(self, origin: Origin | None) -> list[str]:
        """The calls for which this copy of a function was checked, innermost first."""
        calls = []
        for each in origin.outwards() if origin else ():
            if each.rule == Rule.FUN and each.name and each.outer and each.outer.rule == Rule.CALL:
                break  # a template, which is made at its first use and shared by the rest
            calls += [self._fill("{code} on {line}", each)] * (each.rule == Rule.INLINED)
        return calls

    def site(self, clause: Clause) -> Span | None:
        """The one place that best stands for the clause."""
        origin = clause.origin or clause.context.origin
        guard = None if origin.rule in _CLAUSES else _guard(clause)
        return (guard or origin).span

    def _last_guard(self, clause: Clause) -> str:
        origin = _guard(clause)
        if origin is None:
            return ""
        if origin.rule == Rule.CASE:
            return self._fill("in a case of the match on {line}", origin)
        return self._fill(f"where {{code}} on {{line}} is {_SIDES[origin.rule]}", origin)

    def _name_function(self, function: Function, name: str, own: bool = True) -> None:
        given = f"the precondition of {name}" if own else f"the arguments of {name}"
        self._meanings.update(dict.fromkeys(_numbers(function.domain), given))
        params = function.domain.shape
        assert isinstance(params, Tuple)
        for param, value in zip(function.names, params.items, strict=True):
            called = f"`{param}`" if param and isinstance(param, str) else "an argument"
            self._name_within(value, f"{called} in {name}" if own else f"{called} of {name}")
        self._name(function.result, f"the result of {name}", name, own)

    def _name(self, type: Refined, meaning: str, curried: str = "", own: bool = False) -> None:
        self._meanings.update(dict.fromkeys(_numbers(type), meaning))
        if curried and isinstance(type.shape, Function):
            self._name_function(type.shape, curried, own)
        else:
            self._name_within(type.shape, meaning)

    def _name_within(self, value: Value, name: str) -> None:
        for leaf in leaves(value):
            if isinstance(leaf, Function):
                self._name_function(leaf, name, own=False)
            elif isinstance(leaf, Cell):
                is_field = leaf.place is not CONTENTS and isinstance(leaf.place, Field)
                part = f"field `{leaf.place.name}`" if is_field else "contents"
                self._name(leaf.content, f"the {part} of {name}")
            elif isinstance(leaf, Data):
                for slot in leaf.slots.values():
                    self._name(slot, f"the elements of {name}")


def kvars_of(type: Refined) -> Iterator[KVar]:
    return (fact.kvar for fact in type.facts if isinstance(fact, KApp))


def _numbers(type: Refined) -> list[int]:
    return [kvar.number for kvar in kvars_of(type)]


def _guard(clause: Clause) -> Origin | None:
    steps = reversed(clause.context.beyond(clause.head.kvar.scope))
    return next((s.origin for s in steps if s.origin.rule in (*_SIDES, Rule.CASE)), None)
