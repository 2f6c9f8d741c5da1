"""Declared invariants of records and variants."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.specs.predicates import check_closed, type_of_part
from liquid.syntax import formulas, tree
from liquid.typed import tree as typed
from liquid.typed.types import Con, Type, TypeDecl
from liquid.typed.walk import nodes


def read_invariant(decl: TypeDecl, written: Sequence[tree.Invariant]) -> typed.Invariant:
    """The conjunction of all that are declared for the type."""
    for each in written:
        variables: dict[str, Type] = {each.name: Con(decl, decl.params)}
        check_closed(each.predicate, variables, f"this invariant can mention only `{each.name}`")
        for node in nodes(each.predicate):
            if isinstance(node, formulas.Projection | formulas.Call):
                type_of_part(node, variables, mutable=True)
    first, *others = written
    predicate = first.predicate
    for each in others:
        more = formulas.renamed(each.predicate, each.name, first.name)
        predicate = formulas.Binary(("&&",), predicate, more, first.predicate.span)
    return typed.Invariant(decl, first.name, predicate, first.span)
