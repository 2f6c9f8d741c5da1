"""What evaluating an expression may write and raise."""

from __future__ import annotations

from functools import cached_property

from liquid.core import tree as core
from liquid.core.normalize import library_arity
from liquid.ml import typed
from liquid.ml.typed import Binder, External
from liquid.ml.types import CONTENTS, Arrow, Constructor, Field, Type, representation
from liquid.record import Record

ELEMENTS = "elements"  # writes to an array
RAISES = "raises"  # raises an exception that was made elsewhere
ANYTHING = "anything"


class Calls(Record):
    """Whatever the function in a parameter does."""

    param: Binder


# A write to a field or to a local ref, the raising of an exception, or one of the above.
Effect = Field | Binder | Constructor | Calls | str


class Effects:
    def __init__(self, program: core.Program) -> None:
        self._program = program
        self._calls = {
            param: Calls(param) for each in program.functions.values() for param in each.params
        }

    def of(self, node: core.Expr) -> set[Effect]:
        return _closed(self._walk(node, self._latent))

    def of_call(self, node: core.Apply) -> set[Effect]:
        """Those of the call itself, once its operands are evaluated."""
        return _closed(self._call(node, self._latent))

    @cached_property
    def _latent(self) -> dict[Binder, set[Effect]]:
        """What calling each named function does: the least solution, since they may recurse."""
        latent: dict[Binder, set[Effect]] = {binder: set() for binder in self._program.functions}
        changed = True
        while changed:
            changed = False
            for binder, function in self._program.functions.items():
                found = self._body(function, latent)
                changed |= found != latent[binder]
                latent[binder] = found
        return latent

    def _body(self, function: core.Lambda, latent: dict[Binder, set[Effect]]) -> set[Effect]:
        return {each for each in self._walk(function.body, latent) if not isinstance(each, Binder)}

    def _walk(self, root: core.Expr, latent: dict[Binder, set[Effect]]) -> set[Effect]:
        found: set[Effect] = set()
        handled = set()
        nodes = [root]
        for node in nodes:
            nodes += core.children(node)
            match node:
                case core.Apply():
                    found |= self._call(node, latent)
                case core.Write(core.Use(Binder() as ref)) | core.Step(
                    core.Use(Binder() as ref)
                ) if ref in self._program.local_refs:
                    found.add(ref)
                case core.Write(_, field):
                    found.add(field)
                case core.Step():
                    found.add(CONTENTS)
                case core.Try(_, caught):
                    handled.add(caught)
                case core.Raise(core.Construct(Constructor() as constructor)):
                    found.add(constructor)
                case core.Raise(core.Use(exception)) if exception in handled:
                    pass  # what no arm catches was raised by the body, and is counted there
                case core.Raise():
                    found.add(RAISES)
                case core.Force() | core.Unknown():
                    found.add(ANYTHING)
        return found

    def _call(self, node: core.Apply, latent: dict[Binder, set[Effect]]) -> set[Effect]:
        return self._invoke(node.function, node.args, len(node.args), latent)

    def _invoke(
        self,
        function: core.Expr,
        args: tuple[core.Expr, ...],
        count: int,
        latent: dict[Binder, set[Effect]],
    ) -> set[Effect]:
        """Calling a function on `count` arguments, of which the first few are known."""
        callbacks: list[int]
        match function:
            case core.Use(External(declared=declared) as target) if declared:
                arity = library_arity(target)
                found: set[Effect] = {ELEMENTS} if "writes" in declared.attributes else set()
                found |= {ANYTHING} if "reentrant" in declared.attributes else set()
                callbacks = _function_params(declared.spec)
            case core.Use(Binder() as target) if target in self._calls:
                return {self._calls[target]}
            case core.Use(Binder() as target) if target in latent:
                params = self._program.functions[target].params
                own = [self._calls[param] for param in params]
                arity, found = len(params), latent[target].difference(own)
                callbacks = [index for index, calls in enumerate(own) if calls in latent[target]]
            case core.Lambda(params):
                arity, found, callbacks = len(params), self._body(function, latent), []
            case core.Apply(inner, earlier):
                return self._invoke(inner, (*earlier, *args), len(earlier) + count, latent)
            case _:
                return {ANYTHING}
        if count != arity:
            return set() if count < arity else {ANYTHING}
        for index in callbacks:
            found |= self._callback(args[index], latent) if index < len(args) else {ANYTHING}
        return found

    def _callback(self, function: core.Expr, latent: dict[Binder, set[Effect]]) -> set[Effect]:
        return self._invoke(function, (), _arrows(function.type), latent)


def _closed(effects: set[Effect]) -> set[Effect]:
    return {ANYTHING if isinstance(each, Calls) else each for each in effects}


def _arrows(type: Type) -> int:
    count = 0
    while isinstance(arrow := representation(type), Arrow):
        type, count = arrow.result, count + 1
    return count


def _function_params(spec: typed.Spec) -> list[int]:
    positions, index = [], 0
    while isinstance(spec, typed.SpecArrow):
        param = spec.param.spec if isinstance(spec.param, typed.SpecNamed) else spec.param
        plain_arrow = isinstance(param, typed.SpecPlain) and _arrows(param.type)
        if plain_arrow or isinstance(param, typed.SpecArrow):
            positions.append(index)
        spec, index = spec.result, index + 1
    return positions
