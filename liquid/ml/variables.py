"""The typing rule of variables: each use of a value is a fresh instance of its type."""

from __future__ import annotations

from liquid.base.source import Span
from liquid.ml.defaults import barrier
from liquid.ml.patterns import ANY
from liquid.typed import tree as typed
from liquid.typed.scope import Narrowed, Restricted, Value, target_of
from liquid.typed.tree import Binder, External
from liquid.typed.types import Constructor, Row, Type, TypeVar, at_instance, substitute
from liquid.typed.unification import fresh_instance, unify


def use(value: Value, level: int, span: Span) -> typed.Expr:
    if isinstance(value, Narrowed):
        return _rebuilt(value, level, span)
    variable = instantiate(value, level, span)
    if isinstance(value, Restricted) and value.fallible:
        value.fallible.used = True
    if isinstance(value, Restricted) and not value.primitive and is_short_circuit(variable):
        return barrier(variable)  # a `val` is an ordinary function, which gets both its arguments
    return variable


def is_short_circuit(expr: typed.Expr) -> bool:
    """Whether it is a primitive that is lazy when one written application has both arguments."""
    target = expr.target if isinstance(expr, typed.Variable) else None
    return isinstance(target, External) and target.name in ("&&", "&", "||", "or")


def instantiate(value: Binder | External | Restricted, level: int, span: Span) -> typed.Variable:
    if not value.quantified:
        if not isinstance(value, Restricted):
            return typed.Variable(value, (), value.type, span)
        if not value.instance:
            return typed.Variable(value.target, (), value.type, span)
    mapping: dict[TypeVar, Type] = {v: TypeVar(level, doubt=v.doubt) for v in value.quantified}
    type = substitute(value.type, mapping) if mapping else value.type
    if isinstance(value, Restricted):
        instance = tuple([substitute(part, mapping) for part in value.instance])
        return typed.Variable(value.target, instance, type, span)
    return typed.Variable(value, tuple(mapping.values()), type, span)


def mention(value: Value, span: Span) -> typed.Variable:
    """A use at the value's own, most general type."""
    target = target_of(value)
    return typed.Variable(target, target.quantified, target.type, span)


def _rebuilt(alias: Narrowed, level: int, span: Span) -> typed.Expr:
    """In `Error _ as e -> e`, the result may have another type than the value that was matched.

    So that each variable keeps one type, it is `match e with Error x -> Error x | _ -> unknown`.
    """
    type = TypeVar(level)
    arms = []
    for case, types in alias.cases:
        binders = [Binder("", arg, span) for arg in types]
        patterns = tuple([typed.PBind(binder, ANY) for binder in binders])
        args = tuple([mention(binder, span) for binder in binders])
        if isinstance(case, Constructor):
            owner = fresh_instance(case.owner, level)
            unify(owner, type)
            for declared, arg in zip(case.args, types, strict=True):
                unify(at_instance(declared, owner), arg)
            case = case.original or case
            copy = typed.Construct(case, args, type, span)
            arms.append(typed.Arm(typed.PConstruct(case, patterns), None, copy))
        else:
            row = Row({case: types[0] if types else None}, False, frozenset([case]), TypeVar(level))
            unify(row, type)
            tag = typed.Tag(case, args[0] if args else None, type, span)
            arms.append(typed.Arm(typed.PTag(case, patterns[0] if args else None), None, tag))
    if len(arms) == 1 and not alias.cases[0][1]:
        return arms[0].body
    arms.append(typed.Arm(ANY, None, typed.Unchecked((), type, span)))
    return typed.Match(mention(alias, span), tuple(arms), (), type, span)
