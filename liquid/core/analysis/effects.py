"""What evaluating an expression may read, write and raise."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from enum import Enum, auto
from functools import cache, cached_property

from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.escape import EscapeAnalysis
from liquid.core.datatypes import decl_of, param_types
from liquid.core.signatures import (
    arrows,
    is_array,
    is_text,
    length_fields,
    length_place,
    never_returns,
    parameters,
    spec_arrows,
)
from liquid.core.walk import children, everything
from liquid.specs.attributes import Attribute, has
from liquid.specs.library_files import is_built_in
from liquid.typed import types as ml
from liquid.typed.resizable import is_ghost
from liquid.typed.tree import Binder, External
from liquid.typed.type_identity import may_be_same, may_be_same_field
from liquid.typed.types import Arrow, Con, Field, Type, TypeDecl, representation

_FIRST_ORDER = (ml.INT, ml.CHAR, ml.BOOL, ml.FLOAT, ml.STRING)


class Control(Enum):
    ANYTHING = auto()
    RAISES = auto()  # for any reason, such as a check that fails
    REJECTS = auto()  # may stop the run on purpose, as code that validates something does


class Arrays(Enum):
    OF_ANY_TYPE = auto()
    OF_TUPLES = auto()


class Reads(Record):
    place: Place


class Calls(Record):
    """Whatever the function in a parameter does."""

    param: Binder


ANYTHING, RAISES, REJECTS = Control
_ANY_ARRAY = Arrays.OF_ANY_TYPE
# What a write changes: a field of any record, a ref or an array that has only that name, or the
# elements of any array of some type. As an effect, it stands for such a write.
Place = Field | Binder | TypeDecl | Arrays
Effect = Place | Reads | Calls | core.Raise | Control
_Latent = dict[Binder, set[Effect]]


def elements_of(array: Type) -> Place:
    """What a write to an array of the type changes. Arrays of different types never alias."""
    head = representation(array)
    if is_text(head):  # a string may be some bytes under another name
        return ml.BYTES
    element = representation(head.args[0]) if isinstance(head, Con) else None
    if isinstance(element, Con) and not element.decl.foreign:
        return element.decl
    return Arrays.OF_TUPLES if isinstance(element, ml.Product) else Arrays.OF_ANY_TYPE


def may_write(effects: Collection[Effect], place: Place) -> bool:
    if place in effects or ANYTHING in effects:
        return True
    return not isinstance(place, Binder) and any(_overlaps(each, place) for each in effects)


def may_touch(effects: Collection[Effect], place: Place) -> bool:
    """Whether they may write the place, or read it if it is a field or a ref."""
    return may_write([each.place if type(each) is Reads else each for each in effects], place)


def _overlaps(effect: Effect, place: Place) -> bool:
    if type(effect) is Field:
        return type(place) is Field and may_be_same_field(effect, place)
    if type(effect) is TypeDecl:
        return may_be_same(effect, place) if type(place) is TypeDecl else place is _ANY_ARRAY
    return type(effect) is Arrays and type(place) is not Field and _ANY_ARRAY in (effect, place)


def may_compare_functions(comparison: core.Compare) -> bool:
    return decl_of(comparison.operands) not in _FIRST_ORDER


def handles_exhaustion(program: core.Program) -> bool:
    """Whether it tests for `Out_of_memory` or `Stack_overflow`, and so may go on after either."""
    named = {ml.PREDEFINED_EXCEPTIONS[name] for name in ("Out_of_memory", "Stack_overflow")}
    tests = [node for node in everything(program) if isinstance(node, core.Test)]
    return any(head in named for test in tests for head in test.heads)


class Effects:
    """`shared` are refs that closures share, but that have no alias. All calls of the `direct`
    functions are in sight."""

    def __init__(
        self,
        program: core.Program,
        shared: Collection[Binder] = (),
        direct: Collection[Binder] = (),
    ) -> None:
        self._program, self._direct = program, direct
        self._named = program.local_refs.union(shared)
        # After a cast, a write at one type may show at any other.
        self.casts = any(
            has(each, Attribute.CASTS) or is_built_in(each.primitive) for each in program.externals
        )
        self._reads, self._lengths = cache(Reads), cache(length_fields)
        self._reraised: dict[core.Expr, core.Raise] = {}
        self._calls = {
            param: Calls(param) for each in program.functions.values() for param in each.params
        }

    def of(self, node: core.Expr) -> set[Effect]:
        return self._closed(self._walk(node, self._latent))

    def of_call(self, node: core.Apply) -> set[Effect]:
        """Those of the call itself, once its operands are evaluated, but for its own check."""
        return self._closed(self._invoke(node.function, node.args, len(node.args), self._latent))

    def of_callback(self, node: core.Expr) -> set[Effect]:
        """Those of calling the function that the expression yields."""
        return self._closed(self._callback(node, self._latent))

    def place_of(self, access: core.Access) -> Field | Binder:
        name = core.variable(children(access)[0])
        if name and name in self._named:
            return name
        return ml.CONTENTS if isinstance(access, core.Step) else access.field

    def write_to(self, array: core.Expr) -> Place:
        """What a write to the array, or the bytes, that the expression yields may change."""
        name = core.variable(array)
        if name and is_array(array.type) and self.escapes.has_one_name(name):
            return name
        return elements_of(array.type)

    @cached_property
    def escapes(self) -> EscapeAnalysis:
        return EscapeAnalysis(self._program)

    def _closed(self, effects: set[Effect]) -> set[Effect]:
        """Adds what the functions in parameters may do."""
        if any(type(each) is Calls for each in effects):
            effects = set(reachable(effects, self._given))
        cast = self.casts and any(map(_is_write, effects))
        return {*effects, ANYTHING} if cast else effects

    def _given(self, effect: Effect) -> Collection[Effect]:
        if type(effect) is not Calls:
            return ()
        calls = [self._callback(arg, self._latent) for arg in self._arguments.get(effect.param, ())]
        return set().union(*calls) if calls else [ANYTHING]

    @cached_property
    def _arguments(self) -> dict[Binder, list[core.Expr]]:
        """All that is passed for each parameter of the direct functions."""
        found: dict[Binder, list[core.Expr]] = {}
        for node in everything(self._program):
            match node:
                case core.Apply(core.Use(Binder() as name), args) if name in self._direct:
                    for param, arg in zip(self._program.functions[name].params, args, strict=True):
                        found.setdefault(param, []).append(arg)
        return found

    @cached_property
    def _latent(self) -> _Latent:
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
        return self._walk(function.body, latent).difference(self._program.local_refs)

    def _walk(self, root: core.Expr, latent: _Latent) -> set[Effect]:
        found: set[Effect] = set()
        handled = set()
        nodes = [root]
        for node in nodes:
            nodes += [node.handler] if isinstance(node, core.Try) else children(node)
            match node:
                case core.Use(_, _, _, check):
                    found.update([RAISES] if check else ())
                case core.Apply(function, args):
                    found |= self._invoke(function, args, len(args), latent)
                case core.Write() | core.Step():
                    found.add(self.place_of(node))
                case core.Read() if (place := self.place_of(node)) not in self._program.local_refs:
                    found.add(self._reads(place))
                case core.Project(record):  # it relies on the invariant, as a read does
                    found.update(map(self._reads, _mutable_fields(record.type)))
                case core.Compare() if may_compare_functions(node):
                    found.add(RAISES)
                case core.Try(body, caught):
                    handled.add(caught)
                    found.update(map(self._passed_on, self._walk(body, latent)))
                case core.Raise(core.Use(exception)) if exception in handled:
                    pass  # what no arm catches was raised by the body, and is counted there
                case core.Raise():
                    found.update((node, RAISES, REJECTS))
                case core.Assert() | core.Fail() if node.check:
                    found.update((RAISES, REJECTS))
                case core.Unchecked():
                    found.add(ANYTHING)
        return found

    def _declared(self, function: External, type: Type, args: Sequence[core.Expr]) -> set[Effect]:
        if has(function, Attribute.REENTRANT):
            return {ANYTHING}
        found: set[Effect] = set() if has(function, Attribute.TOTAL, Attribute.WRAPS) else {RAISES}
        found.update([REJECTS] if never_returns(function) else ())
        found.update(map(self._reads, self._lengths(function)))
        found.update([length_place(function)] if has(function, Attribute.RESIZES) else ())
        for index, param in enumerate(param_types(type) if has(function, Attribute.WRITES) else ()):
            if is_array(param) or is_text(param):
                found.add(self.write_to(args[index]) if index < len(args) else elements_of(param))
        return found

    def _passed_on(self, effect: Effect) -> Effect:
        """Copies a `raise` that gets past a `try`. A recursive call may have made it, so it must
        not be taken for the `raise` of the present call."""
        if not isinstance(effect, core.Raise):
            return effect
        again = core.Raise(effect.exception, effect.type)
        return self._reraised.setdefault(effect.exception, again)

    def _invoke(
        self, function: core.Expr, args: tuple[core.Expr, ...], count: int, latent: _Latent
    ) -> set[Effect]:
        """The effects of calling a function on `count` arguments, the first of which are `args`."""
        callbacks: list[int]
        match function:
            case core.Use(External() as target, _, type) if has(target, Attribute.PRINTS):
                arity, found = count, self._declared(target, type, args)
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
            case core.Apply(inner, earlier):  # its check is still to come
                given = (*earlier, *args)
                return {RAISES} | self._invoke(inner, given, len(earlier) + count, latent)
            case _:
                return {ANYTHING}
        if count != arity:
            return set() if count < arity else {ANYTHING}
        for index in callbacks:
            if index >= len(args):
                return {ANYTHING}
            found |= self._callback(args[index], latent)
        return found

    def _callback(self, node: core.Expr, latent: _Latent) -> set[Effect]:
        found = self._invoke(node, (), max(arrows(node.type), 1), latent)
        return found | {RAISES} if isinstance(node, core.Use) and node.check else found


def _is_write(effect: Effect) -> bool:
    """Whether it changes data that the program can reach by a cast."""
    return (
        not is_ghost(effect) if isinstance(effect, Field) else isinstance(effect, TypeDecl | Arrays)
    )


def _may_be_function(node: core.Expr) -> bool:
    return isinstance(representation(node.type), Arrow | ml.TypeVar)


def _mutable_fields(type: Type) -> list[Field]:
    decl = decl_of(type)
    return [each for each in decl.fields or () if each.mutable] if decl else []
