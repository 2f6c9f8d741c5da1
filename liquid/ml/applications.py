"""The typing rules of application. They leave no labels behind: arguments become positional."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.base.source import Span
from liquid.ml.patterns import ANY, bind
from liquid.ml.variables import mention
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.members import hidden_by
from liquid.typed.scope import Scope
from liquid.typed.tree import Binder
from liquid.typed.types import NONE, OPTION, SOME, Arrow, Con, Type, TypeVar, expand
from liquid.typed.unification import blame, describe, expect, unify, untypable

Check = Callable[[tree.Expr, Type, Scope], typed.Expr]
Argument = tuple[tree.Label, tree.Expr]
Slot = tuple[Arrow, typed.Expr | None]  # a parameter, and its argument unless that comes later


def apply(
    function: typed.Expr, args: Sequence[Argument], scope: Scope, check: Check, span: Span
) -> typed.Expr:
    arrows = _positional(function.type, args)
    if arrows is not None:
        given = [
            check_argument(arg, arrow.param, scope, check)
            for arrow, (_, arg) in zip(arrows, args, strict=True)
        ]
        return typed.Apply(function, tuple(given), arrows[-1].result, span)
    slots: list[Slot] = []
    for arrow, argument in _assign(function, list(args), scope.level, span):
        slots.append((arrow, argument and _pass(argument, arrow, scope, check)))
    return _saturate(function, slots, slots[-1][0].result, span)


def _positional(type: Type, args: Sequence[Argument]) -> list[Arrow] | None:
    """The parameters for the arguments, in the usual case: a known function, and no labels."""
    arrows = []
    for label, _ in args:
        if not isinstance(type, Arrow):
            type = expand(type)
        if label or not isinstance(type, Arrow) or type.label:
            return None
        arrows.append(type)
        type = type.result
    return arrows


def _labels(type: Type) -> tuple[list[str], bool]:
    """The labels of a function's parameters, and whether it might have more."""
    labels = []
    while isinstance(type := expand(type), Arrow):
        labels.append(type.label)
        type = type.result
    return labels, _is_unknown(type) or (isinstance(type, Con) and bool(type.decl.doubt))


def _is_unknown(head: Type) -> bool:
    return isinstance(head, TypeVar) and not head.rigid


def _assign(
    function: typed.Expr, args: list[Argument], level: int, span: Span
) -> list[tuple[Arrow, Argument | None]]:
    """Each parameter, up to the last that is given, with its argument."""
    labels, extensible = _labels(function.type)
    mandatory = sum(not label.startswith("?") for label in labels)
    unlabelled = not any(label for label, _ in args)
    in_order = not extensible and len(args) == mandatory and unlabelled
    if unlabelled and len(args) >= mandatory and any(each.startswith("~") for each in labels):
        _check_arity_known(function.type, span)
    assigned: list[tuple[Arrow, Argument | None]] = []
    type = function.type
    while args:
        arrow = expand(type)
        if _is_unknown(arrow):
            label = args[0][0]
            param = Con(OPTION, (TypeVar(level),)) if label.startswith("?") else TypeVar(level)
            arrow = Arrow(label, param, TypeVar(level))
            unify(arrow, type)
        if not isinstance(arrow, Arrow):
            raise _surplus(function, args[0], labels)
        names = [label[1:] for label, _ in args]
        optional = arrow.label.startswith("?")
        argument: Argument | None = None
        if arrow.label[1:] in names:
            argument = args.pop(names.index(arrow.label[1:]))
        elif optional and "" in names:
            argument = arrow.label, tree.Construct(("None",), None, span)
        elif in_order:
            argument = args.pop(0)
        assigned.append((arrow, argument))
        type = arrow.result
    return assigned


def _check_arity_known(type: Type, span: Span) -> None:
    """Gives up if the arity is in doubt, since only a full application may omit labels."""
    while isinstance(arrow := expand(type), Arrow):
        type = arrow.result
    if doubt := hidden_by(type):
        raise untypable(doubt, span)


def _surplus(function: typed.Expr, argument: Argument, labels: list[str]) -> Exception:
    type, (label, arg) = function.type, argument
    (shown,) = describe(type)
    if not labels:
        return blame(f"this has type {shown}, so it cannot be applied", function.span, type)
    if label:
        return blame(f"a function of type {shown} cannot take the label `{label}`", arg.span, type)
    message = f"this function has type {shown}, and is given too many arguments"
    return blame(message, function.span, type)


def _pass(argument: Argument, arrow: Arrow, scope: Scope, check: Check) -> typed.Expr:
    label, arg = argument
    if arrow.label.startswith("?") and not label.startswith("?"):
        option = expand(arrow.param)
        assert isinstance(option, Con)
        inner = check_argument(arg, option.args[0], scope, check)
        return typed.Construct(SOME, (inner,), option, arg.span)
    return check_argument(arg, arrow.param, scope, check)


def _saturate(function: typed.Expr, slots: list[Slot], result: Type, span: Span) -> typed.Expr:
    """Applies the arguments up to the first gap at once, and waits for the rest in a `fun`.

    If those before the gap are all optional, OCaml leaves them to be evaluated at each later call.
    """
    gap = next((index for index, (_, arg) in enumerate(slots) if arg is None), len(slots))
    if gap == len(slots) or not all(arrow.label.startswith("?") for arrow, _ in slots[:gap]):
        args = tuple(arg for _, arg in slots[:gap] if arg)
        function = typed.Apply(function, args, slots[gap - 1][0].result, span)
        slots, gap = slots[gap:], 0
    if not slots:
        return function
    now: list[typed.Binding] = []
    function = _evaluated(function, now)
    slots[gap:] = [(arrow, arg and _evaluated(arg, now)) for arrow, arg in slots[gap:]]
    missing = slots[gap][0]
    param = Binder("", missing.param, span)
    slots[gap] = missing, mention(param, span)
    body = _saturate(function, slots, result, span)
    waiting = lambda_of(param, body, Arrow(missing.label, missing.param, body.type), span)
    return _after(now, waiting)


def _after(bindings: list[typed.Binding], function: typed.Fun) -> typed.Expr:
    """Puts the bindings before the function, as one `let`, so their order is unspecified."""
    if not bindings:
        return function
    return typed.Block((typed.Let(False, tuple(bindings)),), function, function.type, function.span)


def _evaluated(expr: typed.Expr, bindings: list[typed.Binding]) -> typed.Expr:
    if isinstance(expr, typed.Variable | typed.Constant):
        return expr
    binder = Binder("", expr.type, expr.span)
    bindings.append(bind(binder, expr))
    return mention(binder, expr.span)


def lambda_of(param: Binder, body: typed.Expr, type: Type, span: Span) -> typed.Fun:
    only = typed.Param(typed.PBind(param, ANY), None, param.type, span)
    return typed.Fun((only,), body, type, span)


def check_argument(arg: tree.Expr, expected: Type, scope: Scope, check: Check) -> typed.Expr:
    """Checks an argument. Where an unlabelled function is expected, drops optional parameters,
    unless the compiler has done so."""
    wanted = expand(expected)
    if scope.compiled or not isinstance(wanted, Arrow) or wanted.label or not is_inferred(arg):
        return check(arg, expected, scope)
    function = check(arg, TypeVar(scope.level), scope)
    omitted: list[typed.Expr] = []
    type = expand(function.type)
    while isinstance(type, Arrow) and type.label.startswith("?"):
        omitted.append(typed.Construct(NONE, (), type.param, arg.span))
        type = expand(type.result)
    if not omitted or (isinstance(type, Arrow) and type.label):
        expect(function.type, expected, arg.span)
        return function
    expect(type, expected, arg.span)
    now: list[typed.Binding] = []
    param = Binder("", wanted.param, arg.span)
    args = (*omitted, mention(param, arg.span))
    call = typed.Apply(_evaluated(function, now), args, wanted.result, arg.span)
    return _after(now, lambda_of(param, call, expected, arg.span))


def is_inferred(expr: tree.Expr) -> bool:
    """Whether OCaml finds the type of an expression before it looks at what is expected."""
    match expr:
        case tree.Variable() | tree.Apply() | tree.GetField() | tree.Typed() | tree.Coerce():
            return True
        case tree.Block(items, result):
            return all(isinstance(i, tree.Eval | tree.Open) for i in items) and is_inferred(result)
        case tree.If(_, then, otherwise) if otherwise:
            return is_inferred(then) and is_inferred(otherwise)
    return False
