"""Questions about a whole program, which decide how it is best encoded."""

from __future__ import annotations

from liquid.core import tree as core
from liquid.core.analysis.refs import shared_refs
from liquid.core.datatypes import Families
from liquid.core.walk import everything, variables
from liquid.syntax.formulas import Name
from liquid.typed import types as ml
from liquid.typed.tree import Binder, SpecCon, SpecNodes
from liquid.typed.walk import nodes

INDEX = "index"  # in the type of an array's elements, the position of one
_SIZED = (ml.INT, ml.CHAR, ml.ARRAY, ml.LIST, ml.STRING, ml.BYTES)


def has_structure(program: core.Program) -> bool:
    """Whether it makes recursive data, arrays of sized things, or several cells together."""
    families = Families()
    made = (core.Construct, core.ListLiteral, core.Tuple, core.ArrayLiteral)
    for node in everything(program):
        type = ml.representation(node.value.type if isinstance(node, core.Payload) else node.type)
        if not isinstance(node, (*made, core.Payload, core.Apply)) or not isinstance(type, ml.Con):
            continue
        element = ml.representation(type.args[0]) if type.decl is ml.ARRAY else None
        if (
            families.of(type.decl).recursive
            or sum(field.mutable for field in type.decl.fields or ()) > 1
            or isinstance(element, ml.Product)
            or (isinstance(element, ml.Con) and (element.decl in _SIZED or element.decl.fields))
        ):
            return True
    return any(len(group) > 1 for group in shared_refs(program, (), [program.definitions]))


def called_only(program: core.Program) -> set[Binder]:
    """The functions with no `val` that the program never mentions but to call them exactly."""
    every = everything(program)
    called = {n.function for n in every if isinstance(n, core.Apply) and program.callee(n)}
    otherwise = variables([node for node in every if node not in called])
    return {name for name in program.functions if not name.declared}.difference(otherwise)


def declares_structure(program: core.Program) -> bool:
    """Whether a `val` relates a node to those below it, or an element to its index."""
    said = list(nodes(tuple([val.spec for val in program.vals])))
    fields = tuple([each.cases for each in said if isinstance(each, SpecNodes)])
    return any(isinstance(each, SpecCon | SpecNodes) for each in nodes(fields)) or any(
        isinstance(each, Name) and each.name == INDEX for each in said
    )
