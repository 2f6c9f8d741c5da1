"""Checking a `val` at run time. A function is wrapped, and checked at each call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.signatures import spec_arrows
from liquid.logic.horn import Check
from liquid.typed import tree as typed
from liquid.typed import types
from liquid.typed.tree import Spec, erase
from liquid.typed.types import Con, Product, Type, TypeDecl, TypeVar, at_instance, representation
from liquid.typed.walk import representations
from liquid.witness.claims import NOT_ADMITTED, Claims
from liquid.witness.formulas import INDEX, Names
from liquid.witness.machine import Machine
from liquid.witness.values import Abandon, Data, Function, Value

_OPAQUE = "the interpreter cannot look inside this value"


class Contract:
    """Monitors a value against its `val`. `giver` fails if the value is bad, and `taker` if it is
    given a bad argument. None stands for the search itself."""

    def __init__(
        self, m: Machine, program: core.Program, giver: Check | None, taker: Check | None
    ) -> None:
        self._m = m
        self._program = program
        self._giver = giver
        self._taker = taker

    @cached_property
    def _within(self) -> Callable[[TypeDecl], list[TypeDecl]]:
        return cache(lambda decl: reachable([decl], lambda d: _mentioned(types.definition(d))))

    def monitor(self, spec: Spec, value: Value, names: Names) -> Value:
        if isinstance(spec, typed.SpecPlain):
            return value
        if isinstance(spec, typed.SpecArrow):
            return self._wrap(spec, value, names)
        return self._check(spec, value, names, Claims(self._m, self._program, self._giver), None)

    def _check(
        self, spec: Spec, value: Value, names: Names, claims: Claims, node: Data | None
    ) -> Value:
        """Tests the value, wraps it if it is a function, and adds what it binds to `names`."""
        match spec:
            case typed.SpecNamed(name, inner):
                names[name] = value
                return self._check(inner, value, names, claims, node)
            case typed.SpecRefined(name, base, predicate):
                value = self._check(base, value, names, claims, node)
                claims.require(predicate, names | {name: value}, node)
            case typed.SpecTuple(items):
                pairs = zip(items, value, strict=True)
                return tuple([self._check(item, x, names, claims, node) for item, x in pairs])
            case typed.SpecArrow():
                return self._wrap(spec, value, dict(names))
            case typed.SpecCon():
                for inner, part, scope in self._contents(spec, value, names):
                    if spec_arrows(inner):
                        raise Abandon("a function inside data has a refinement type")
                    self._check(inner, part, scope, claims, node)
            case typed.SpecNodes(base, cases):
                self._check(base, value, names, claims, node)
                type = representation(erase(base))
                assert isinstance(type, Con)
                fields = {constructor.index: specs for constructor, specs in cases.items()}
                for each in self._nodes(type.decl, value):
                    pairs = zip(fields.get(each.shape.tag, ()), each.args, strict=False)
                    refined = [(s, x) for s, x in pairs if not isinstance(s, typed.SpecPlain)]
                    scope = dict(names)
                    for inner, part in refined:
                        _name(inner, part, scope)
                    for inner, part in refined:
                        self._check(inner, part, scope, claims, node or each)
        return value

    def _wrap(self, spec: Spec, function: Function, names: Names) -> Function:
        params: list[Spec] = []
        while len(params) < function.arity and isinstance(spec, typed.SpecArrow):
            params.append(spec.param)
            spec = spec.result
        caller = Contract(self._m, self._program, self._taker, self._giver)

        def call(m: Machine, *args: Value) -> Value:
            pairs = list(zip(params, args, strict=True))
            later = {p.name: x for p, x in pairs if isinstance(p, typed.SpecNamed)}
            inner, claims = later | names, Claims(m, self._program, self._taker)
            checked = [caller._check(param, arg, inner, claims, None) for param, arg in pairs]
            if m.unmet:
                raise Abandon(NOT_ADMITTED)
            at = self._taker.span if self._taker else None
            return self.monitor(spec, m.call(function, checked, at), inner)

        return Function(len(params), call, early=function.early)

    def _contents(
        self, spec: typed.SpecCon, value: Value, names: Names
    ) -> Iterator[tuple[Spec, Value, Names]]:
        """The parts of the value that the type's refined arguments describe."""
        decl = spec.decl
        if decl is types.ARRAY:
            self._m.spend(1 + len(value))
            yield from ((spec.args[0], x, names | {INDEX: i}) for i, x in enumerate(value))
            return
        specs = dict(zip(decl.params, spec.args, strict=True))
        pending: list[tuple[Type, Value]] = [(Con(decl, decl.params), value)]
        for type, part in pending:
            self._m.spend(1)
            head = representation(type)
            if isinstance(head, TypeVar) and head in specs:
                if not isinstance(specs[head], typed.SpecPlain):
                    yield specs[head], part, dict(names)
            elif isinstance(head, Product):
                pending += zip(head.items, part, strict=True)
            elif isinstance(head, Con) and head.args:
                pending += _parts(head, part)
            elif not isinstance(head, Con) and self._giver is None:
                raise Abandon(_OPAQUE)

    def _nodes(self, decl: TypeDecl, value: Value) -> Iterator[Value]:
        """A variant's value, and those below it wherever its type recurs."""
        pending: list[tuple[Type, Value]] = [(Con(decl, decl.params), value)]
        for type, part in pending:
            self._m.spend(1)
            head = representation(type)
            if isinstance(head, Con) and head.decl is decl:
                yield part
            if isinstance(head, Product):
                pending += zip(head.items, part, strict=True)
            elif isinstance(head, Con) and (head.decl.constructors or head.decl.fields):
                pending += [each for each in _parts(head, part) if self._recurs(each[0], decl)]
            elif isinstance(head, Con) and head.decl is types.ARRAY:
                pending += _parts(head, part)
            elif self._giver is None and self._recurs(head, decl):
                raise Abandon(_OPAQUE)

    def _recurs(self, type: Type, decl: TypeDecl) -> bool:
        return any(decl in self._within(each) for each in _mentioned([type]))


def _name(spec: Spec, value: Value, names: Names) -> None:
    """Binds a field's names before any test, since an earlier field may mention them."""
    match spec:
        case typed.SpecNamed(name, inner):
            names[name] = value
            _name(inner, value, names)
        case typed.SpecRefined(_, inner):
            _name(inner, value, names)
        case typed.SpecTuple(items):
            for item, part in zip(items, value, strict=True):
                _name(item, part, names)


def _parts(type: Con, value: Value) -> list[tuple[Type, Value]]:
    decl = type.decl
    if decl is types.ARRAY:
        return [(type.args[0], item) for item in value]
    if decl.fields:
        declared = [field.type for field in decl.fields]
    elif decl.constructors:
        declared, value = list(decl.constructors[value.shape.tag].args), value.args
    else:
        raise Abandon(_OPAQUE)
    return [(at_instance(each, type), part) for each, part in zip(declared, value, strict=True)]


def _mentioned(inside: Sequence[Type]) -> list[TypeDecl]:
    return [t.decl for type in inside for t in representations(type) if isinstance(t, Con)]
