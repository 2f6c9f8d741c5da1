"""Whether the order in which a call's operands are evaluated can change what a program does.

OCaml leaves that open, and `ocamlopt` does choose differently for an access and its `unsafe_` form.
"""

from __future__ import annotations

from collections.abc import Container
from itertools import permutations

from liquid.core import tree as core
from liquid.core.analysis.effects import Effects, Place, may_write
from liquid.core.datatypes import decl_of
from liquid.core.signatures import library_function
from liquid.core.walk import children
from liquid.logic.horn import Check
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder

_READING = (Attribute.GETS, Attribute.READS)
_SCALARS = (ml.INT, ml.CHAR, ml.BOOL, ml.FLOAT)
_ACTIONS = (core.Write, core.Step, core.Raise, core.Assert, core.Fail, core.Unchecked)


class Order:
    def __init__(self, program: core.Program, proved: Container[Check]) -> None:
        self._program = program
        self._proved = proved
        self._effects = Effects(program)

    def matters(self, call: core.Apply) -> bool:
        operands = [(arg, self._reads(arg)) for arg in call.args]
        for (first, own), (_, reads) in permutations(operands, 2):
            if own is None and (reads is None or self._may_change(first, reads)):
                return True
        return False

    def _may_change(self, operand: core.Expr, reads: set[Place]) -> bool:
        effects = self._effects.of(operand) if reads else set()
        return any(may_write(effects, each) for each in reads)

    def _reads(self, operand: core.Expr) -> set[Place] | None:
        """The places that the operand reads, or None if it may do more than read."""
        reads: set[Place] = set()
        nodes, entered = [operand], set[Binder]()
        for node in nodes:
            nodes += children(node)
            match node:
                case core.Read(core.Use(Binder() as ref)) if ref in self._program.local_refs:
                    pass  # a ref that another operand writes is not a local one
                case core.Read(_, field):
                    reads.add(field)
                case core.Apply(core.Use(Binder() as name), args):
                    function = self._program.functions.get(name)
                    if function is None or len(args) > len(function.params):
                        return None
                    nodes += [] if name in entered else [function.body]
                    entered.add(name)
                case core.Apply(_, args) if self._is_quiet(node):
                    if has(library_function(node), *_READING):
                        reads.add(self._effects.write_to(args[0]))
                case core.Compare(_, _, _, operands) if decl_of(operands) not in _SCALARS:
                    return None
                case core.Apply() | core.Payload(_, core.Length()):
                    return None
                case _ if isinstance(node, _ACTIONS):
                    return None
        return reads

    def _is_quiet(self, call: core.Apply) -> bool:
        """Whether it is a call of the library that cannot fail, and at most reads an element."""
        check = call.function.check if isinstance(call.function, core.Use) else None
        if check and check not in self._proved:
            return False
        return has(library_function(call), Attribute.PURE, Attribute.WRAPS, *_READING)
