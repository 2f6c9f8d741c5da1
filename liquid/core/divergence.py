"""Which expressions never return, as is plain from their text: they exit, raise or loop."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from liquid.core.datatypes import param_types
from liquid.core.signatures import arrows, never_returns
from liquid.typed import tree as typed
from liquid.typed.tree import Binder, External
from liquid.typed.types import FALSE, TRUE, Product, free_variables, representation, result_after
from liquid.typed.walk import nodes

# For each argument of a call: n if it is a function that never returns once it has n arguments
# (1 for `failwith`), or else 0.
_Arguments = tuple[int, ...]
_Call = tuple[Binder, _Arguments, bool | None]


class Divergence:
    def __init__(self, items: Sequence[typed.Let]) -> None:
        self._items = items
        self._parameters: dict[Binder, int] = {}  # as in `_Arguments`
        self._returning: set[_Call] = set()
        self._stopping: set[_Call] = set()  # each is taken not to return until it is seen to

    def never_returns(self, node: typed.Expr) -> bool:
        while True:
            known, self._stopping = len(self._returning), set()
            if not self._stops(node):
                return False
            if len(self._returning) == known:
                return True

    @cached_property
    def _values(self) -> dict[Binder, typed.Expr]:
        bindings = [each for each in nodes(tuple(self._items)) if isinstance(each, typed.Binding)]
        return {b.pattern.binder: b.value for b in bindings if isinstance(b.pattern, typed.PBind)}

    def _stops(self, node: typed.Expr, args: _Arguments = (), whole: bool | None = None) -> bool:
        """Whether evaluating the node and applying it to the arguments never returns. `whole`
        says that the outermost call, if any, yields no function, so a format has all it takes."""

        def all_stop(branches: Sequence[typed.Expr]) -> bool:
            return all(self._stops(each, args, whole) for each in branches)

        match node:
            case typed.Variable(External() as target):
                return _library_stops(target, args, bool(whole))
            case typed.Variable(Binder() as name) if args:
                given = 0 < self._parameters.get(name, 0) <= len(args)
                return given or (name in self._values and self._call((name, args, whole)))
            case typed.Apply(typed.Variable(External("@@")), (function, arg), type, span) | (
                typed.Apply(typed.Variable(External("|>")), (arg, function), type, span)
            ):
                return self._stops(typed.Apply(function, (arg,), type, span), args, whole)
            case typed.Apply(typed.Variable(External("&&" | "&" | "||" | "or")), (first, *_)):
                return self._stops(first)
            case typed.Apply(function, operands, type):
                passed = (*map(self._arity, operands), *args)
                whole = not arrows(type) if whole is None else whole
                return any(map(self._stops, operands)) or self._stops(function, passed, whole)
            case typed.Fun(params, body) if len(params) <= len(args):
                outer = self._parameters
                patterns = zip([each.pattern for each in params], args, strict=False)
                own = {p.binder: arg for p, arg in patterns if isinstance(p, typed.PBind)}
                self._parameters = outer | own
                stops = self._stops(body, args[len(params) :], whole)
                self._parameters = outer
                return stops
            case typed.Block(items, result):
                values = [binding.value for item in items for binding in item.bindings]
                return any(map(self._stops, values)) or all_stop([result])
            case typed.If(condition, then, otherwise):
                return self._stops(condition) or all_stop([then, otherwise])
            case typed.Match(scrutinee, arms, handlers) if not arms:
                return all_stop([scrutinee, *[each.body for each in handlers]])
            case typed.Match(scrutinee, arms, handlers):
                taken = handlers if self._stops(scrutinee) else (*arms, *handlers)
                return all_stop([each.body for each in taken])
            case typed.Assert(typed.Construct(constructor)):
                return constructor is FALSE
            case typed.While(typed.Construct(constructor)):
                return constructor is TRUE
            case typed.Tuple(items) | typed.Construct(_, items):
                return any(map(self._stops, items))
        return False

    def _call(self, call: _Call) -> bool:
        if call not in self._returning and call not in self._stopping:
            name, args, whole = call
            self._stopping.add(call)
            if not self._stops(self._values[name], args, whole):
                self._returning.add(call)
        return call not in self._returning

    def _arity(self, function: typed.Expr) -> int:
        """After how many arguments it never returns, or 0."""
        most = arrows(function.type)
        stops = (n for n in range(1, most + 1) if self._stops(function, (0,) * n, n == most))
        return next(stops, 0)


def _library_stops(function: External, args: _Arguments, whole: bool) -> bool:
    arity = arrows(function.type)
    if not 0 < arity <= len(args):
        return False
    if function.declared is None:  # only its type is known, as in `fail : string -> 'a`
        return function.primitive is None and _has_no_result(function)
    module, _, name = function.name.rpartition(".")
    if module in ("Printf", "Format") and name.startswith(("k", "ik")):
        return whole and args[0] == 1  # it ends by calling its continuation
    return never_returns(function) or function.name in ("raise", "raise_notrace")


def _has_no_result(function: External) -> bool:
    """Whether its result type is a variable that no parameter mentions, so it cannot return."""
    params = param_types(function.type)
    result = representation(result_after(function.type, len(params)))
    return result in function.quantified and result not in free_variables(Product(tuple(params)))
