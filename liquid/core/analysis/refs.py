"""Finding the refs that have no alias, since they are only read and written by name."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import TypeGuard

from liquid.core import tree as core
from liquid.core.datatypes import decl_of
from liquid.core.tree import variable
from liquid.core.walk import children, everything, free_variables, nodes_of, variables
from liquid.typed.tree import Binder
from liquid.typed.types import REF

MAX_GROUP = 6
_SEQUENCED = (core.Block, core.Cond, core.Dispatch, core.While, core.Try)


def local_refs(definitions: Sequence[core.Definition], refs: set[Binder]) -> frozenset[Binder]:
    """Those of `refs` that behave as variables: they are only read and written, by no closure, and
    no operand writes one while another operand may run. None of `refs` is at module level."""
    kept = set(refs)

    def visit(node: core.Expr, own: set[Binder]) -> set[Binder]:
        """The refs from outside that the node writes. `own` has those of the current function."""
        written: set[Binder] = set()
        operands = children(node)
        match node:
            case core.Use(Binder() as aliased):
                kept.discard(aliased)
            case core.Lambda(_, _, body):
                visit(body, set())
            case core.Block(statements, result):
                bindings = core.bindings(*statements)
                for binder, value in bindings:
                    written |= visit(value, own)
                    own.update([binder] if binder in refs else ())
                return (written | visit(result, own)) - {binder for binder, _ in bindings}
            case core.For(_, _, _, _, body):
                written = visit(body, own)
                operands.pop()
            case core.Read() | core.Write() | core.Step() if (ref := variable(operands[0])) in own:
                written = set() if isinstance(node, core.Read) else {ref}
                del operands[0]
        inside = set[Binder]().union(*[visit(operand, own) for operand in operands])
        if inside and not isinstance(node, _SEQUENCED) and len(active(operands)) > 1:
            kept.difference_update(inside)
        return written | inside

    for definition in definitions if refs else ():
        for _, value in core.bindings(*definition.statements):
            visit(value, set())
    return frozenset(kept)


def shared_refs(
    program: core.Program, exposed: Collection[Binder], files: Sequence[Sequence[core.Definition]]
) -> list[list[Binder]]:
    """The other refs with no alias, which closures share, in groups that are made together.

    `let data = ref [||] and size = ref 0` is a record in all but name. Clients may alias the
    `exposed` refs. No group spans two of the `files`, since a third may be linked between them.
    """
    every = everything(program)
    accessed = {children(node)[0] for node in every if isinstance(node, core.Access)}
    aliased = variables([node for node in every if node not in accessed])
    unfit = {*aliased, *exposed, *program.local_refs}
    sequences = [node.statements for node in every if isinstance(node, core.Block)]
    for file in files:
        for _, run in groupby(file, lambda d: (d.enclosing_functors, d.span and d.span.source)):
            sequences.append(tuple([each for definition in run for each in definition.statements]))
    return [group for each in sequences for group in _groups(each, unfit) if group]


def _groups(
    statements: Sequence[core.Statement], unfit: Collection[object]
) -> Iterator[list[Binder]]:
    """Groups the refs. A closure over one ends its group, as it may run before the next exists."""
    group: list[Binder] = []
    for statement in statements:
        if group and (len(group) == MAX_GROUP or _captures(statement, group)):
            yield group
            group = []
        match statement:
            case core.Let(Binder() as ref, value) if makes_ref(value):
                group += [] if ref in unfit or ref.declared else [ref]
    yield group


def _captures(statement: core.Statement, refs: Collection[Binder]) -> bool:
    closures = [node for node in nodes_of(statement) if isinstance(node, core.Lambda)]
    return any(each in refs for each in free_variables(closures))


def active(operands: Sequence[core.Expr]) -> list[int]:
    """The positions of the operands whose evaluation may do or depend on something."""
    passive = (core.Use, core.Constant, core.Lambda)
    return [index for index, operand in enumerate(operands) if not isinstance(operand, passive)]


def makes_ref(value: core.Expr) -> TypeGuard[core.Tuple]:
    return isinstance(value, core.Tuple) and decl_of(value.type) is REF
