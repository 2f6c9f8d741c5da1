"""Which values are entries when the user does not say: those that are exported and not used.

To name a function, store it or apply it in part is no use of it, unless the result is used in turn.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property

from liquid.base.graphs import components, reachable
from liquid.core import tree as core
from liquid.core.datatypes import holds_code
from liquid.core.signatures import library_arity, library_function
from liquid.core.walk import children
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.tree import Binder, External


class _Result:
    """What a call of a function returns."""


_Node = Binder | core.Lambda | _Result


class Usage:
    """The use graph of the `definitions` of some `files`. What others use does not count."""

    def __init__(
        self,
        program: core.Program,
        definitions: Sequence[core.Definition],
        files: Sequence[typed.Program],
    ) -> None:
        self._functions = program.functions
        self._exported = {b for f in files for n, b in f.exported.items() if not f.used.get(n)}
        self._values = {binder: None for each in definitions for binder in each.binders}
        self._holds: dict[_Node, list[_Node]] = defaultdict(list)  # what may be a part of each
        self._needs: dict[_Node, list[_Node]] = defaultdict(list)  # for a call of each function
        self._results: dict[core.Lambda, _Result] = defaultdict(_Result)
        self._holds_code = cache(holds_code)
        self._effects: list[_Node] = []  # what the top level needs in order to run
        for definition in definitions:
            self._bind(definition.statements, self._effects)
        self._uses = {value: self._values_among(self._next(value)) for value in self._values}

    @cached_property
    def unused(self) -> set[Binder]:
        """The exported values that only their own recursive group uses. Uses by a hidden value
        count only if that is used in turn."""
        return self._first(self._exported, self._values_among(self._effects))

    def in_doubt(self, entries: Collection[Binder]) -> set[core.Lambda]:
        """The functions that may keep a value from being an entry, though no run calls them.

        One that only fails is left out: that no run calls it is the very thing to be proved.
        """
        stages = [stage for value in self._exported - {*entries} for stage in self._stages(value)]
        return {each for stage in stages for each in stage if not _only_fails(each.body)}

    def uncalled(self, entries: Collection[Binder], idle: Collection[core.Lambda]) -> set[Binder]:
        """Further values that count as unused, since no run from the entries calls `idle`."""
        exported = self._exported - {*entries}

        def is_uncalled(value: Binder) -> bool:
            stages = self._stages(value)
            is_data = stages and not isinstance(ml.representation(value.type), ml.Arrow)
            nameless = self._closures(self._holds[value], exported) if is_data else ()
            groups = [*stages, *[[each] for each in nameless]]
            return any(all(each in idle for each in group) for group in groups)

        return self._first(set(filter(is_uncalled, exported)), ())

    def _stages(self, value: Binder) -> list[list[core.Lambda]]:
        """The functions that the value is seen to be or hold, then those that they return, ..."""
        stages: list[list[core.Lambda]] = []
        roots: list[_Node] = [value] if self._holds_code(value.type) else []
        seen: set[core.Lambda] = set()
        while found := [each for each in self._closures(roots, ()) if each not in seen]:
            stages.append(found)
            seen.update(found)
            roots = [self._results[each] for each in found if self._holds_code(each.body.type)]
        return stages

    def _first(self, candidates: Collection[Binder], used: Iterable[Binder]) -> set[Binder]:
        """The candidates that neither the `used` values nor an earlier candidate lead to."""
        found, used = set[Binder](), set(used)
        for members in reversed(components(self._uses, self._uses.__getitem__)):  # users come first
            first = [each for each in members if each in candidates and used.isdisjoint(members)]
            if first or not used.isdisjoint(members):
                used.update([value for user in members for value in self._uses[user]])
            found.update(first)
        return found

    def _closures(self, roots: list[_Node], opaque: Collection[Binder]) -> list[core.Lambda]:
        parts = reachable(roots, lambda part: () if part in opaque else self._holds[part])
        return [each for each in parts if isinstance(each, core.Lambda)]

    def _next(self, node: _Node) -> list[_Node]:
        return self._needs[node] if isinstance(node, core.Lambda) else self._holds[node]

    def _values_among(self, roots: list[_Node]) -> list[Binder]:
        found = reachable(roots, lambda node: () if node in self._values else self._next(node))
        return [each for each in found if isinstance(each, Binder) and each in self._values]

    def _bind(self, statements: Sequence[core.Statement], needs: list[_Node]) -> None:
        for binder, value in core.bindings(*statements):
            parts = self._parts(value, needs)
            if binder:
                self._holds[binder] += parts

    def _parts(self, node: core.Expr, needs: list[_Node]) -> list[_Node]:
        """What the node's value may hold. `needs` gets what it takes to evaluate the node."""

        def each(nodes: Iterable[core.Expr]) -> list[_Node]:
            return [part for inner in nodes for part in self._parts(inner, needs)]

        match node:
            case core.Use(Binder() as name) | core.Payload(name):
                if name in self._values and not self._holds_code(name.type):
                    needs.append(name)
                return [name]
            case core.Lambda(_, _, body):
                result = self._results[node]
                self._holds[result] = self._parts(body, self._needs[node])
                self._needs[node].append(result)
                return [node]
            case core.Block(statements, last):
                self._bind(statements, needs)
                return each([last])
            case core.Cond(branches, otherwise):
                needs += each([condition for condition, _ in branches])
                return each([*[branch for _, branch in branches], otherwise])
            case core.Tuple() | core.Construct() | core.ListLiteral() | core.ArrayLiteral():
                return each(children(node))
            case core.Project() | core.Delay() | core.Dispatch() | core.Try():
                return each(children(node))
            case core.Apply(function, args):
                return self._call(node, each([function, *args]), needs)
        needs += each(children(node))
        return []

    def _call(self, call: core.Apply, operands: list[_Node], needs: list[_Node]) -> list[_Node]:
        callee = call.function.target if isinstance(call.function, core.Use) else None
        code = self._functions.get(callee) if isinstance(callee, Binder) else None
        in_library = library_arity(callee) if isinstance(callee, External) else 0
        arity = len(code.params) if code else in_library
        if len(call.args) < arity:
            return operands
        if not ((library := library_function(call)) and library.name == "ignore"):
            needs += operands
        return [self._results[code]] if code and len(call.args) == arity else []


def _only_fails(body: core.Expr) -> bool:
    return _only_fails(body.result) if isinstance(body, core.Block) else isinstance(body, core.Fail)


def with_their_signatures(file: typed.Program, values: Collection[Binder]) -> dict[str, Binder]:
    """A client who has one value of a signature has the others, which may make its arguments."""
    signatures = defaultdict(list)
    for names in file.signatures:
        for name in names:
            signatures[name].append(names)
    roots: list[str | frozenset[str]] = [n for n, each in file.exported.items() if each in values]
    roots += [name for name, used in file.used.items() if not used]
    found = set(reachable(roots, lambda each: signatures[each] if isinstance(each, str) else each))
    return {name: binder for name, binder in file.exported.items() if name in found}
