"""What a `let rec` needs beyond monomorphic functions: polymorphic recursion and cyclic values."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from liquid.base.record import Record, replaced
from liquid.ml.tables import Table
from liquid.ml.variables import mention
from liquid.typed import tree as typed
from liquid.typed.tree import Binder
from liquid.typed.types import TypeVar, resolve
from liquid.typed.walk import nodes, rebuilt


def with_whole_instances(
    value: typed.Expr, schemes: Mapping[Binder, Sequence[TypeVar]]
) -> typed.Expr:
    """Within its definition, a function is polymorphic only in the variables of its annotation.
    Its uses get an instance for all that were generalised, or none if each stands for itself."""

    def completed(node: Record) -> Record:
        if not isinstance(node, typed.Variable) or node.target not in schemes:
            return node
        assert isinstance(node.target, Binder)
        variables = map(resolve, schemes[node.target])  # a `val` may have renamed them
        given = dict(zip(variables, map(resolve, node.instance), strict=False))
        instance = tuple([given.get(each, each) for each in node.target.quantified])
        return replaced(node, instance=() if instance == node.target.quantified else instance)

    completed_value: typed.Expr = rebuilt(value, completed) if schemes else value
    return completed_value


def ordered(bindings: Sequence[typed.Binding], binders: Collection[Binder]) -> list[typed.Let]:
    """Leaves only functions in the recursive group. If the other values depend on the group, they
    come after it, and all that is defined earlier finds them in a table."""
    functions = tuple([b for b in bindings if isinstance(b.value, typed.Fun)])
    others = tuple([b for b in bindings if not isinstance(b.value, typed.Fun)])
    used = {n.target for n in nodes(others) if isinstance(n, typed.Variable)}
    if used.isdisjoint(binders):
        return [e for e in (typed.Let(False, others), typed.Let(True, functions)) if e.bindings]
    lets: list[typed.Let] = []
    table = Table(lets, others[0].span)
    late = [each.pattern.binder for each in others if isinstance(each.pattern, typed.PBind)]

    def looked_up(node: Record) -> Record:
        if isinstance(node, typed.Variable) and node.target in late:
            return table.member(node.target.name, node.type, node.span)
        return node

    lets += [typed.Let(True, rebuilt(functions, looked_up))] if functions else []
    lets.append(typed.Let(False, rebuilt(others, looked_up)))
    for binder in late:
        table.define(binder.name, mention(binder, binder.span.emptied()))
    return lets
