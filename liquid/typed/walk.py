"""A walk over any tree of records."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.typed.tree import Binder, External
from liquid.typed.types import (
    Arrow,
    Con,
    Constructor,
    Field,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    parts,
    resolve,
)

_LEAVES = {Span, Binder, External, Constructor, Field, TypeDecl, TypeVar, Con, Arrow, Product, Row}


def nodes(root: object) -> Iterator[Record]:
    """The nodes of a syntax tree, a formula or a typed tree, each before those inside it."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, tuple):
            pending += node[::-1]
        elif isinstance(node, Record):
            if type(node) not in _LEAVES:
                yield node
                for field in reversed(node.__match_args__):
                    pending.append(getattr(node, field))
        elif isinstance(node, dict):
            pending += reversed(node.values())


def representations(type: Type) -> Iterator[Type]:
    """The representations of a type and of all its parts. An abbreviation may recur through a
    polymorphic variant, so one that is met again gives only its arguments."""
    pending, unfolded = [type], set[TypeDecl]()
    for part in pending:
        head = resolve(part)
        if not (isinstance(head, Con) and (body := head.decl.manifest or head.decl.hidden)):
            yield head
            pending += parts(head)
        elif head.decl in unfolded:
            pending += head.args
        else:
            unfolded.add(head.decl)
            pending.append(at_instance(body, head))


def rebuilt(root: Any, change: Callable[[Record], Any]) -> Any:
    """A copy of the tree in which each node is changed, after those inside it."""
    if isinstance(root, tuple):
        return tuple([rebuilt(each, change) for each in root])
    if not isinstance(root, Record) or type(root) in _LEAVES:
        return root
    fields = [rebuilt(getattr(root, field), change) for field in root.__match_args__]
    return change(type(root)(*fields))
