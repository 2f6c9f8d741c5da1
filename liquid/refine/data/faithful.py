"""Where a principal does not do for the value itself.

A string's principal is its length, and a float's is zero. So what an annotation says of values of
a variable type means something else wherever the variable may stand for one of those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.walk import everything
from liquid.logic.terms import Term
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.rules.comparison import is_ordered
from liquid.refine.types import (
    Data,
    Function,
    Recursive,
    Refined,
    Scalar,
    Tuple,
    exactly,
    facts_within,
    leaves,
    types_within,
)
from liquid.typed.types import Con, Type, TypeVar, all_within, free_variables, representation

FAITHFUL = "its elements are integers, characters or of a variable type"


def unfaithful_variables(instances: Iterable[tuple[TypeVar, Type]]) -> frozenset[TypeVar]:
    """Those that stand for such a type somewhere, if only by way of other variables."""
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
    whole = list(types_within(exactly(function)))
    domains = [leaf.domain for t in whole for leaf in leaves(t.shape) if isinstance(leaf, Function)]
    return {each for domain in domains for each in _spoken_of(domain, facts_within(domain), axioms)}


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
    types = [*exported, *[node.type for node in everything(program)]] if asked else []
    for type in all_within(types, reveal=True):
        if not isinstance(type, Con) or type.decl not in asked:
            continue
        for param, arg in zip(type.decl.params, type.args, strict=True):
            if param in asked[type.decl] and not is_faithful(arg, unfaithful):
                message = f"this applies only if {FAITHFUL}, but `{type.decl.name}` has other uses"
                raise InputError(message, program.invariants[type.decl].span)


def _spoken_of(type: Refined, facts: Iterable[Term], axioms: MeasureAxioms) -> set[TypeVar]:
    """The type variables of the values in it that the facts mention, if only through a measure."""
    parts = [leaf for each in types_within(type) for leaf in leaves(each.shape)]
    said = axioms.behind({variable for fact in facts for variable in fact.variables}, parts)
    below = [each.outline for p in parts if isinstance(p, Recursive) for each in p.below.values()]
    placed = [p.positions.outline for p in parts if isinstance(p, Data) and p.positions]
    return {
        leaf.generic
        for leaf in (*parts, *leaves(Tuple((*below, *placed))))
        if isinstance(leaf, Scalar) and leaf.generic and leaf.term in said
    }
