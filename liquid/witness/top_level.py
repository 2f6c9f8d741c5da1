"""The module-level definitions, and the frame that holds their values.

A function among them is made once, and compiled when it is first called. So a run pays only for
the other definitions, and for the functions that it reaches.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

from liquid.core import tree as core
from liquid.typed.primitives import MEMBER
from liquid.typed.tree import Application, Binder
from liquid.witness.compiler import Compiler
from liquid.witness.machine import Machine, TailCall
from liquid.witness.values import Code, Frame, Function, Layout, Native

_UNLINKED = Layout("", None, {})


def computes(definition: core.Definition) -> bool:
    """Whether it does more than name functions, constants and other values."""
    values = [value for _, value in core.bindings(*definition.statements)]
    return not all(isinstance(each, core.Lambda | core.Constant | core.Use) for each in values)


class TopLevel:
    def __init__(
        self,
        program: core.Program,
        definitions: Sequence[core.Definition],
        compiler: Compiler,
        m: Machine,
    ) -> None:
        self._compiler, self._m = compiler, m
        self.literals = compiler.literals
        self.layout = Layout("", None, compiler.top.slots)
        self.unfinished: core.Definition | None = (
            None  # where the last run ended, if outside functors
        )
        self.homes: dict[Binder, core.Definition] = {}
        self._active: dict[Application | None, list[core.Definition]] = defaultdict(list)
        self._statements = cache(compiler.definition)
        self._closure = cache(compiler.function)
        self._functions: dict[Binder, core.Lambda] = {}
        self._linked: list[tuple[Function, Native]] = []  # with the code that each had before
        self._is_dirty = False  # whether definitions have run since `resume`
        # What a closure holds matters at once if it is searched for unpacked or pending values.
        cyclic: set[Binder] = set()
        for each in definitions:
            bound = core.bindings(*each.statements)
            self.homes |= dict.fromkeys([*[name for name, _ in bound if name], *each.binders], each)
            cyclic.update(each.binders if MEMBER in each.externals else ())
            functions = {b: code for b, code in bound if b and isinstance(code, core.Lambda)}
            at_once = program.invariants or (
                cyclic and not all(map(cyclic.isdisjoint, each.uses.values()))
            )
            if len(functions) == len(bound) and not at_once:
                self._functions |= functions
            else:
                self._active[each.application].append(each)
        for binder in self.homes:
            compiler.top.bind(binder)
        self.frame: Frame = [
            self._waiting(program, binder) if binder in self._functions else None
            for binder in self.homes
        ]

    def entry(self, binder: Binder, applied: Sequence[Application]) -> Code | None:
        """Fetches the value from the frame, if it is there once those functors are applied."""
        home = self.homes.get(binder)
        is_there = home and (not home.application or home.application in applied)
        return self._compiler.entry(binder) if is_there else None

    def effects(self, application: Application | None) -> list[core.Definition]:
        """The definitions that call functions as they run, there or outside functors."""
        return list(filter(computes, self._active[application]))

    def compile(self) -> None:
        """Compiles all that is outside functors, so that its literals are known."""
        for binder, home in self.homes.items():
            if binder in self._functions and not home.application:
                self._closure(home, binder, self._functions[binder])
        for each in self._active[None]:
            self._statements(each)

    def run(self, application: Application | None) -> None:
        """Runs the top level, or the body of a functor."""
        self._unlink()
        self._is_dirty = True
        frame, definitions = self.frame, self._active[application]
        self._m.spend(len(definitions) // 4)
        for each in definitions:
            self.unfinished = None if application else each
            statements = self._statements(each)
            if len(frame) < len(self.layout.slots):
                frame += [None] * (len(self.layout.slots) - len(frame))
            for statement in statements:
                statement(frame)
        self.unfinished = None

    def resume(self, saved: Frame) -> None:
        """Goes back to the values that an earlier run of the top level gave."""
        if self._is_dirty:
            self._unlink()
            self.frame[: len(saved)] = saved
        self._is_dirty, self.unfinished = False, None

    def _waiting(self, program: core.Program, binder: Binder) -> Function:
        node = self._functions[binder]
        early = len(node.params) if node in program.staged else 0
        arity = len(program.staged.get(node, node).params)
        return Function(arity, partial(self._link, binder), [], _UNLINKED, early)

    def _link(self, binder: Binder, args: Frame) -> TailCall:
        """The first call since definitions last ran: the function captures what it uses."""
        make, capture = self._closure(self.homes[binder], binder, self._functions[binder])
        closure, function = make(), self.frame[self.layout.slots[binder]]
        capture(closure, self.frame)
        self._linked.append((function, function.code))
        function.code, function.rest, function.origin = closure.code, closure.rest, closure.origin
        self._m.steps += 1  # a run's length does not depend on the runs before it
        return TailCall(function, args, None)

    def _unlink(self) -> None:
        for function, code in self._linked:
            function.code, function.rest, function.origin = code, [], _UNLINKED
        self._linked.clear()
