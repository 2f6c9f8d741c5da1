"""Escape analysis: which arrays and functions are only borrowed, so nothing can reach them later.

An array that was made in a block, is only borrowed there and is then its result has no alias left.
Whatever is written to it from then on cannot be seen by the block's own reads.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property

from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.signatures import arrows, borrows, is_array, library_function, never_returns
from liquid.core.walk import children, results
from liquid.specs.attributes import Attribute, has
from liquid.typed.tree import Binder


class _Anonymous(Enum):
    ANYONE = auto()
    NO_ONE = auto()


ANYONE, NO_ONE = _Anonymous
_Holder = Binder | core.Lambda | _Anonymous


class EscapeAnalysis:
    """A value leaks if anyone may hold it, or if a variable or closure that holds it leaks."""

    def __init__(self, program: core.Program) -> None:
        self._program = program
        self._holds: dict[_Holder, list[_Holder]] = defaultdict(list)
        self._results: dict[core.Use, core.Expr] = {}  # arrays as results, with what made them
        self._made: dict[Binder, core.Expr] = {}
        self._passed: set[Binder] = set()  # to a function of the program, which gives it a name
        self._closures: list[core.Lambda] = []  # those around this point
        self._depth: dict[Binder, int] = {}
        self._fresh_results: dict[Binder, bool] = {}
        for definition in program.definitions:
            self._statements(definition.statements)
            self._holds[ANYONE] += definition.binders
        roots: list[_Holder] = [ANYONE]
        self._leaked = set(reachable(roots, self._holds.__getitem__))

    def is_borrowed(self, function: core.Lambda) -> bool:
        """Whether it can be called only while the call or block that it is made for lasts."""
        return function not in self._leaked

    def lends(self, call: core.Apply, index: int) -> bool:
        return self._holder(call, index) not in self._leaked

    def has_one_name(self, array: Binder) -> bool:
        """Whether it is a fresh array that is lent only to the library, and so has no alias."""
        if array not in self._made or array in self._leaked or array in self._passed:
            return False
        return self.is_fresh(self._made[array])

    def outlives_block(self, variable: Binder) -> bool:
        """Whether it is at module level, or a closure that leaks mentions it."""
        return variable in self._captured

    @cached_property
    def _captured(self) -> set[_Holder]:
        closures = [each for each in self._leaked if isinstance(each, core.Lambda)]
        found = {variable for each in closures for variable in self._holds[each]}
        return found.union(*[each.binders for each in self._program.definitions])

    def releases(self, use: core.Use) -> bool:
        """Whether the use is a block's result: an array that the block made and only lent."""
        made = self._results.get(use)
        return made is not None and use.target not in self._leaked and self.is_fresh(made)

    def is_fresh(self, node: core.Expr) -> bool:
        """Whether the expression yields an array to which there is no other way."""
        return all(map(self._is_fresh_result, results(node)))

    def _is_fresh_result(self, node: core.Expr) -> bool:
        match node:
            case core.ArrayLiteral() | core.Raise() | core.Fail() | core.Jump():
                return True
            case core.Use():
                return self.releases(node)
            case core.Apply() if name := self._program.callee(node):
                if name not in self._fresh_results:
                    self._fresh_results[name] = False  # while its recursive calls are looked at
                    self._fresh_results[name] = self.is_fresh(self._program.functions[name].body)
                return self._fresh_results[name]
            case core.Apply() if function := library_function(node):
                return has(function, Attribute.FRESH) or never_returns(function)
        return False

    def _statements(self, statements: Sequence[core.Statement]) -> None:
        bindings = core.bindings(*statements)
        self._depth.update({binder: len(self._closures) for binder, _ in bindings if binder})
        for binder, value in bindings:
            self._visit(value, binder if binder and isinstance(value, core.Lambda) else ANYONE)

    def _visit(self, node: core.Expr, holder: _Holder) -> None:
        """Records who holds what in the node, given that `holder` gets its value."""
        match node:
            case core.Use(Binder() as binder):
                self._holds[NO_ONE if node in self._results else holder].append(binder)
                self._passed.update([binder] if isinstance(holder, Binder) else ())
                for closure in self._closures[self._depth.get(binder, 0) :]:
                    self._holds[closure].append(binder)
            case core.Lambda(params, _, body):
                self._holds[holder].append(node)
                self._closures.append(node)
                self._depth.update(dict.fromkeys(params, len(self._closures)))
                self._visit(body, ANYONE)
                self._closures.pop()
            case core.Apply(function, args, type):
                self._visit(function, ANYONE if arrows(type) else NO_ONE)
                for index, arg in enumerate(args):
                    self._visit(arg, self._holder(node, index))
            case core.Block(statements, result):
                self._find_results(node)
                self._statements(statements)
                self._visit(result, ANYONE)
            case core.Test(binder) | core.Payload(binder):
                self._visit(core.use(binder), NO_ONE)
            case _:
                for child in children(node):
                    self._visit(child, ANYONE)

    def _holder(self, call: core.Apply, index: int) -> _Holder:
        if function := library_function(call):
            return NO_ONE if borrows(function, index, call) else ANYONE
        if name := self._program.callee(call):
            param = self._program.functions[name].params[index]
            may_stay_partial = arrows(call.args[index].type) > arrows(param.type)
            return ANYONE if may_stay_partial else param
        return ANYONE

    def _find_results(self, block: core.Block) -> None:
        lets = core.bindings(*block.statements)
        made = {binder: value for binder, value in lets if binder and is_array(binder.type)}
        self._made.update(made)
        for result in results(block.result) if made else ():
            uses = list(_packed(result))
            names = [core.variable(use) for use in uses]
            counts = Counter(names)
            for use, name in zip(uses, names, strict=True):
                if name in made and counts[name] == 1:
                    self._results[use] = made[name]


def _packed(node: core.Expr) -> Iterator[core.Use]:
    if isinstance(node, core.Use):
        yield node
    elif isinstance(node, core.Tuple | core.Construct):
        for part in children(node):
            yield from _packed(part)
