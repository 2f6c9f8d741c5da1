"""Finding the refs that behave as plain variables: each read sees the last write before it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeGuard

from liquid.core import tree as core
from liquid.core.walk import children
from liquid.typed.tree import Binder
from liquid.typed.types import REF, Con, representation

_SEQUENCED = (core.Block, core.Cond, core.Dispatch, core.While, core.Try)


def local_refs(definitions: Sequence[core.Definition], refs: set[Binder]) -> frozenset[Binder]:
    """Those of `refs` that are only read and written, in a known order, and by no closure."""
    kept = set(refs)

    def statements(items: Sequence[core.Statement], own: set[Binder]) -> set[Binder]:
        written: set[Binder] = set()
        for statement in items:
            if isinstance(statement, core.LetRec):
                for _, function in statement.functions:
                    visit(function, own)
            else:
                written |= visit(statement.value, own)
                if statement.binder in refs:
                    own.add(statement.binder)
        return written

    def visit(node: core.Expr, own: set[Binder]) -> set[Binder]:
        """The refs from outside that the node writes. `own` has those of the current function."""
        written: set[Binder] = set()
        operands = children(node)
        match node:
            case core.Use(Binder() as ref):
                kept.discard(ref)
            case core.Lambda(_, _, body) | core.Delay(core.Lambda(_, _, body)):
                visit(body, set())
            case core.Block(items, result):
                written = statements(items, own) | visit(result, own)
                return written - {each.binder for each in items if isinstance(each, core.Let)}
            case core.For(_, _, _, _, body):
                written = visit(body, own)
                operands.pop()
            case (
                core.Read(core.Use(Binder() as ref))
                | core.Write(core.Use(Binder() as ref))
                | core.Step(core.Use(Binder() as ref))
            ) if ref in own:
                written = set() if isinstance(node, core.Read) else {ref}
                del operands[0]
        inside = set[Binder]().union(*[visit(operand, own) for operand in operands])
        if inside and not isinstance(node, _SEQUENCED) and len(active(operands)) > 1:
            kept.difference_update(inside)
        return written | inside

    if refs:
        for definition in definitions:
            statements(definition.statements, set())
    return frozenset(kept)


def active(operands: Sequence[core.Expr]) -> list[int]:
    """The positions of the operands whose evaluation may do or depend on something."""
    passive = (core.Use, core.Constant, core.Lambda)
    return [index for index, operand in enumerate(operands) if not isinstance(operand, passive)]


def makes_ref(value: core.Expr) -> TypeGuard[core.Tuple]:
    type = representation(value.type)
    return isinstance(value, core.Tuple) and isinstance(type, Con) and type.decl is REF
