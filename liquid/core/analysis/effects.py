"""What evaluating an expression may write and raise."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.escape import EscapeAnalysis
from liquid.core.signatures import arrows, is_array, is_text, parameters, spec_arrows
from liquid.core.walk import children
from liquid.specs.attributes import Attribute, has
from liquid.specs.library_files import is_built_in
from liquid.typed.tree import Binder, External
from liquid.typed.type_identity import may_be_same, may_be_same_field
from liquid.typed.types import (
    BYTES,
    CONTENTS,
    Arrow,
    Con,
    Field,
    Product,
    Type,
    TypeDecl,
    TypeVar,
    representation,
)

ANYTHING = "anything"
REJECTS = "rejects"  # may stop the run on purpose, as code that validates something does
ELEMENTS = "elements"  # writes to an array, whose elements may be of any type
_OTHER_ELEMENTS = "tuples"


class Calls(Record):
    """Whatever the function in a parameter does."""

    param: Binder


class OwnArray(Record):
    """A write to an array that has no alias."""

    name: Binder


# A write to a field, to a local ref or to an array of some type; a `raise`; or one of the above.
Effect = Field | Binder | TypeDecl | OwnArray | core.Raise | Calls | str


def _elements_of(array: Type) -> Effect:
    """Arrays of different types are different arrays, so their writes are told apart."""
    head = representation(array)
    if is_text(head):  # a string may be some bytes under another name
        return BYTES
    element = representation(head.args[0]) if isinstance(head, Con) else None
    if isinstance(element, Con) and not element.decl.foreign:
        return element.decl
    return _OTHER_ELEMENTS if isinstance(element, Product) else ELEMENTS


def may_write(effects: Collection[Effect], write: Effect) -> bool:
    """Whether the effects may include a write of that kind."""
    if write in effects or ANYTHING in effects:
        return True
    if write == ELEMENTS:
        return any(map(_is_array_write, effects))
    if isinstance(write, Field):
        return any(type(each) is Field and may_be_same_field(each, write) for each in effects)
    if ELEMENTS in effects:
        return _is_array_write(write)
    return isinstance(write, TypeDecl) and any(
        type(each) is TypeDecl and may_be_same(each, write) for each in effects
    )


def _is_array_write(effect: Effect) -> bool:
    return isinstance(effect, TypeDecl) or effect == _OTHER_ELEMENTS


_Latent = dict[Binder, set[Effect]]


class Effects:
    def __init__(self, program: core.Program) -> None:
        self._program = program
        # After a cast, a write at one type may show at any other.
        self.casts = any(
            has(v, Attribute.CASTS) or is_built_in(v.primitive) for v in program.externals
        )
        self._own_arrays: dict[Binder, OwnArray] = {}
        self._reraised: dict[core.Expr, core.Raise] = {}
        self._calls = {
            param: Calls(param) for each in program.functions.values() for param in each.params
        }

    def of(self, node: core.Expr) -> set[Effect]:
        return self._closed(self._walk(node, self.latent))

    def of_call(self, node: core.Apply) -> set[Effect]:
        """Those of the call itself, once its operands are evaluated."""
        return self._closed(self._invoke(node.function, node.args, len(node.args), self.latent))

    def write_to(self, array: core.Expr) -> Effect:
        """The kind of write that may change the array, or the bytes, that the expression yields."""
        name = array.target if isinstance(array, core.Use) else None
        if isinstance(name, Binder) and is_array(array.type) and self.escapes.has_one_name(name):
            return self._own_arrays.setdefault(name, OwnArray(name))
        return _elements_of(array.type)

    @cached_property
    def escapes(self) -> EscapeAnalysis:
        return EscapeAnalysis(self._program)

    def _closed(self, effects: set[Effect]) -> set[Effect]:
        writes = self.casts and any(
            isinstance(e, Field) or may_write([e], ELEMENTS) for e in effects
        )
        unknown = writes or any(isinstance(each, Calls) for each in effects)
        return {*effects, ANYTHING} if unknown else effects

    @cached_property
    def latent(self) -> _Latent:
        """What calling each named function does: the least solution, since they may recurse."""
        latent: _Latent = {binder: set() for binder in self._program.functions}
        changed = True
        while changed:
            changed = False
            for binder, function in self._program.functions.items():
                found = self._body(function, latent)
                changed |= found != latent[binder]
                latent[binder] = found
        return latent

    def _body(self, function: core.Lambda, latent: _Latent) -> set[Effect]:
        return {each for each in self._walk(function.body, latent) if not isinstance(each, Binder)}

    def _walk(self, root: core.Expr, latent: _Latent) -> set[Effect]:
        found: set[Effect] = set()
        handled = set()
        nodes = [root]
        for node in nodes:
            nodes += [node.handler] if isinstance(node, core.Try) else children(node)
            match node:
                case core.Apply(function, args):
                    found |= self._invoke(function, args, len(args), latent)
                case core.Write(core.Use(Binder() as ref)) | core.Step(
                    core.Use(Binder() as ref)
                ) if ref in self._program.local_refs:
                    found.add(ref)
                case core.Write(_, field):
                    found.add(field)
                case core.Step():
                    found.add(CONTENTS)
                case core.Try(body, caught):
                    handled.add(caught)
                    found.update(map(self._passed_on, self._walk(body, latent)))
                case core.Raise(core.Use(exception)) if exception in handled:
                    pass  # what no arm catches was raised by the body, and is counted there
                case core.Raise():
                    found.update((node, REJECTS))
                case core.Assert() | core.Fail():
                    found.add(REJECTS)
                case core.Unchecked():
                    found.add(ANYTHING)
        return found

    def _declared(self, function: External, type: Type, args: Sequence[core.Expr]) -> set[Effect]:
        if has(function, Attribute.REENTRANT):
            return {ANYTHING}
        found: set[Effect] = {REJECTS} if function.name in ("failwith", "invalid_arg") else set()
        given = iter(args)
        while has(function, Attribute.WRITES) and isinstance(arrow := representation(type), Arrow):
            arg = next(given, None)
            if is_array(arrow.param) or is_text(arrow.param):
                found.add(self.write_to(arg) if arg else _elements_of(arrow.param))
            type = arrow.result
        return found

    def _passed_on(self, effect: Effect) -> Effect:
        """A `raise` that has got past its `try` is another: a recursive call may have made it."""
        if not isinstance(effect, core.Raise):
            return effect
        return self._reraised.setdefault(
            effect.exception, core.Raise(effect.exception, effect.type)
        )

    def _invoke(
        self, function: core.Expr, args: tuple[core.Expr, ...], count: int, latent: _Latent
    ) -> set[Effect]:
        """Calling a function on `count` arguments, of which the first few are known."""
        callbacks: list[int]
        match function:
            case core.Use(External() as target) if has(target, Attribute.PRINTS):
                arity, found = count, set[Effect]()
                callbacks = [i for i in range(count) if i >= len(args) or _may_be_function(args[i])]
            case core.Use(External() as target, _, type) if target.declared:
                params = parameters(target)
                arity, found = len(params), self._declared(target, type, args)
                callbacks = [index for index, param in enumerate(params) if spec_arrows(param)]
            case core.Use(Binder() as target) if target in self._calls:
                return {self._calls[target]}
            case core.Use(Binder() as target) if target in latent:
                own = [self._calls[param] for param in self._program.functions[target].params]
                arity, found = len(own), latent[target].difference(own)
                callbacks = [index for index, calls in enumerate(own) if calls in latent[target]]
            case core.Lambda(binders):
                arity, found, callbacks = len(binders), self._body(function, latent), []
            case core.Apply(inner, earlier):
                return self._invoke(inner, (*earlier, *args), len(earlier) + count, latent)
            case _:
                return {ANYTHING}
        if count != arity:
            return set() if count < arity else {ANYTHING}
        for index in callbacks:
            if index >= len(args):
                return {ANYTHING}
            found |= self._invoke(args[index], (), max(arrows(args[index].type), 1), latent)
        return found


def _may_be_function(node: core.Expr) -> bool:
    return isinstance(representation(node.type), Arrow | TypeVar)
