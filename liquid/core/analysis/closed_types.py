"""Which records and variants are made and changed only by the program's own code.

Such a type is *closed*. By type safety, whatever all that code establishes holds of each of its
values, wherever the value has been: in any container, in an exception, or with a client.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from liquid.base.graphs import reachable
from liquid.base.source import Source
from liquid.core import tree as core
from liquid.core.datatypes import decl_of
from liquid.core.walk import nodes_of
from liquid.specs.attributes import Attribute, has
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.crossings import mentioned
from liquid.typed.type_identity import may_be_same
from liquid.typed.types import Con, Constructor, Type, TypeDecl

Writers = dict[TypeDecl, list[core.Definition]]  # all that build a type's values or write a field


def closed_types(
    program: core.Program,
    files: Sequence[typed.Program],
    sources: Collection[Source],
    entries: Sequence[Type],
) -> Writers:
    """`sources` are the program's own, and `entries` the types of the values that clients use."""
    if any(file.unsupported for file in files):
        return {}
    writers: dict[TypeDecl, dict[core.Definition, None]] = defaultdict(dict)
    outside = [*entries, *[each.type for each in program.externals]]
    outside += [type for file in files for type in file.passed_on]
    for definition in program.definitions:
        for node in nodes_of(*definition.statements):
            outside += _shown(node)
            if decl := _written(node):
                writers[decl][definition] = None
    shown = [each for each in mentioned(*outside) if _is_concrete(each) and not each.private]
    known = [each for file in files for each in file.known_outside]
    open = {decl_of(Con(each, each.params)) or each for each in (*shown, *known, *program.forged)}
    rivals = list(filter(_is_concrete, open.union(writers)))
    return {
        decl: list(own)
        for decl, own in writers.items()
        if decl.span and decl.span.source in sources and not decl.foreign and decl not in open
        if not any(each is not decl and may_be_same(each, decl) for each in rivals)
    }


def carried(entries: Sequence[Type], sealed: Collection[TypeDecl]) -> set[TypeDecl]:
    """The types whose values a client can carry from one slice to another, inside an abstract or
    private type. The entries of a `sealed` one are all in one slice."""

    def inside(decl: TypeDecl) -> set[TypeDecl]:
        return mentioned(Con(decl, decl.params), *filter(None, [decl.hidden]))

    hiding = [each for each in mentioned(*entries) if each.hidden and each not in sealed]
    return set(reachable(hiding, inside))


def _is_concrete(decl: TypeDecl) -> bool:
    return bool(decl.fields or decl.constructors)


def _written(node: core.Expr) -> TypeDecl | None:
    match node:
        case core.Tuple(_, type):
            return decl_of(type)
        case core.Construct(Constructor(owner=owner)) | core.Write(_, ml.Field(owner=owner)):
            return decl_of(Con(owner, owner.params))
    return None


def _shown(node: core.Expr) -> Iterator[Type]:
    """The types at which it may exchange values with code that is not the program's."""
    match node:
        case core.Unchecked(uses, type):
            yield from [type, *[each.type for each in uses]]
        case core.Use(typed.External() as target, _, type) if target.declared:
            yield from [type] if has(target, Attribute.FORGES) else ()
        case core.Construct(Constructor() as head) | core.Payload(_, Constructor() as head):
            yield from ml.named_by(head) if decl_of(Con(head.owner)) is ml.EXN else ()
