"""Whether it shows in which order a call's operands are evaluated.

OCaml leaves that open, and `ocamlopt` does choose differently for an access and its twin.
"""

from __future__ import annotations

from collections.abc import Container
from itertools import permutations

from liquid.core import tree as core
from liquid.core.analysis.effects import Effects, Place, may_write
from liquid.core.signatures import library_function
from liquid.core.walk import children
from liquid.logic.horn import Check
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder

_READS = (".get", ".unsafe_get")
_SIZES = (".length", ".dim", ".dim1", ".dim2", ".dim3")
_ARITHMETIC = frozenset(
    """not mod land lor lxor lnot lsl lsr asr +. -. *. /. ~-. ** float float_of_int int_of_float
    truncate abs_float sqrt exp log sin cos Char.code Char.chr Char.unsafe_chr""".split()
)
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
        """The kinds of write that its value depends on, or None if it may do more than read."""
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
                    if (known := library_function(node)) and known.name.endswith(_READS):
                        reads.add(self._effects.write_to(args[0]))
                case core.Compare(_, _, _, operands):
                    head = ml.representation(operands)
                    if not isinstance(head, ml.Con) or head.decl not in _SCALARS:
                        return None
                case core.Apply() | core.Payload(_, core.Length()):
                    return None
                case _ if isinstance(node, _ACTIONS):
                    return None
        return reads

    def _is_quiet(self, call: core.Apply) -> bool:
        function = library_function(call)
        if function is None or not isinstance(call.function, core.Use):
            return False
        if call.function.check and call.function.check not in self._proved:
            return False
        name = function.name
        if name.endswith(_READS + _SIZES):
            return name.startswith(("Array", "String", "Bytes", "Bigarray.Array"))
        return has(function, Attribute.WRAPS) or name in _ARITHMETIC
