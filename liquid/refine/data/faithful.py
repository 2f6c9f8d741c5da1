"""Which types are faithful: their values are told apart by their `int_embedding`.

A string's is its length, and a float's is zero. So what an annotation says of values of a variable
type means something else wherever the variable may stand for one of those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.walk import everything
from liquid.logic.terms import Term
from liquid.refine import types
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.rules.comparison import is_ordered
from liquid.refine.types import Function, Refined, Scalar, exactly, leaves, leaves_within
from liquid.typed.types import Con, Type, TypeVar, all_within, free_variables, representation

FAITHFUL = "its elements are integers, characters or of a variable type"


def unfaithful_variables(instances: Iterable[tuple[TypeVar, Type]]) -> frozenset[TypeVar]:
    """The variables that stand for an unfaithful type somewhere, perhaps through others."""
    direct, users = [], defaultdict[TypeVar, list[TypeVar]](list)
    for variable, type in instances:
        if isinstance(head := representation(type), TypeVar):
            users[head].append(variable)
        elif not is_ordered(head, ()):
            direct.append(variable)
    return frozenset(reachable(direct, users.__getitem__))


def is_faithful(type: Type, unfaithful: Collection[TypeVar]) -> bool:
    return is_ordered(type, [each for each in free_variables(type) if each not in unfaithful])


def constrained(function: Function, axioms: MeasureAxioms) -> set[TypeVar]:
    """The type variables of whose values a declared function asks something."""
    domains = [f.domain for f in leaves_within(exactly(function)) if isinstance(f, Function)]
    return {each for d in domains for each in _spoken_of(d, types.facts_within(d), axioms)}


def check_invariants(
    program: core.Program,
    exported: Sequence[Type],
    unfaithful: Collection[TypeVar],
    axioms: MeasureAxioms,
) -> None:
    """An invariant is assumed of every value of its type, so it must fit each instance."""
    asked = {}
    for decl in program.invariants:
        value = axioms.subject(decl)
        if variables := _spoken_of(exactly(value), axioms.invariant(decl, value), axioms):
            asked[decl] = variables
    used = [*exported, *[node.type for node in everything(program)]] if asked else []
    for type in all_within(used, reveal=True):
        if not isinstance(type, Con) or type.decl not in asked:
            continue
        for param, arg in zip(type.decl.params, type.args, strict=True):
            if param in asked[type.decl] and not is_faithful(arg, unfaithful):
                message = f"this applies only if {FAITHFUL}, but `{type.decl.name}` has other uses"
                raise InputError(message, program.invariants[type.decl].span)


def _spoken_of(type: Refined, facts: Iterable[Term], axioms: MeasureAxioms) -> set[TypeVar]:
    """The type variables of the values in it that the facts mention, if only through a measure."""
    parts = leaves_within(type)
    said = axioms.behind({variable for fact in facts for variable in fact.variables}, parts)
    outlines = [relation.outline for part in parts for relation in types.relations_of(part)]
    parts += [leaf for outline in outlines for leaf in leaves(outline)]
    return {p.generic for p in parts if isinstance(p, Scalar) and p.generic and p.term in said}
