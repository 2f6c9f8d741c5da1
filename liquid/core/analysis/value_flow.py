"""Where the integers in a function's result come from.

Parametricity says that `insert x t` holds only `x` and the keys of `t`, if the keys have a variable
type. This finds the same for a function that only moves integers about.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import cached_property, reduce
from typing import NamedTuple

from liquid.core import tree as core
from liquid.core.datatypes import decl_of
from liquid.core.signatures import library_function, never_returns
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder
from liquid.typed.types import Constructor, Type, at_instance, representation

# A step is to a component, or into any node of a variant that has that constructor.
Path = tuple[int | Constructor, ...]
Source = tuple[Binder, Path]

DEEPEST = 5  # in steps


class Copy(NamedTuple):
    """An integer, or a value of a variable type, that is one of these."""

    sources: frozenset[Source]


class Parts(NamedTuple):
    items: tuple[Flow, ...]


class Nodes(NamedTuple):
    """The payloads of all a variant's nodes. Where it recurs, they have NOTHING."""

    payloads: Mapping[Constructor, Flow]


class Extreme(Enum):
    NOTHING = auto()
    ANYWHERE = auto()


NOTHING, ANYWHERE = Extreme
Flow = Copy | Parts | Nodes | Extreme


class ValueFlow:
    def __init__(self, program: core.Program) -> None:
        self._program = program
        self._found: dict[Binder, Flow] = {}

    @cached_property
    def of_results(self) -> dict[Binder, Flow]:
        """The flow of each function's result, from its parameters and free variables."""
        wanted = {
            name: f for name, f in self._program.functions.items() if _holds_data(f.body.type)
        }
        self._found = dict.fromkeys(wanted, NOTHING)
        changed = True
        while changed:
            changed = False
            for name, function in wanted.items():
                flow = _join([self._found[name], _cut(self._flow(function.body, {}))])
                changed |= flow != self._found[name]
                self._found[name] = flow
        return self._found

    def _flow(self, node: core.Expr, known: dict[Binder, Flow]) -> Flow:
        def each(nodes: Iterable[core.Expr]) -> list[Flow]:
            return [self._flow(part, known) for part in nodes]

        match node:
            case core.Use(Binder() as name):
                return _named(name, known)
            case core.Block(statements, result):
                for let in [s for s in statements if isinstance(s, core.Let)]:
                    flow = _cut(self._flow(let.value, known))
                    if let.binder:  # the sides of an or-pattern each bind it
                        known[let.binder] = _join([known.get(let.binder, NOTHING), flow])
                return self._flow(result, known)
            case core.Cond(branches, otherwise):
                return _join(each([*[body for _, body in branches], otherwise]))
            case core.Dispatch(body, arms):
                found = each([body])
                for label, arm in arms:
                    for name in label.binders:
                        known.setdefault(name, ANYWHERE)
                    found += each([arm])
                return _join(found)
            case core.Jump() | core.Raise() | core.Fail():
                return NOTHING
            case core.Tuple(items, type) if isinstance(representation(type), ml.Product):
                return Parts(tuple(each(items)))
            case core.Project(whole, index):
                return _follow(self._flow(whole, known), (index,))
            case core.Payload(name, Constructor() as head):
                return _payload(_named(name, known), head)
            case core.Construct(Constructor() as head, args) if head.owner is not ml.EXN:
                return _node(head, each(args))
            case core.ListLiteral(items, tail):
                cells = [_node(ml.CONS, [item, NOTHING]) for item in each(items)]
                return _join([*cells, *each([tail] if tail else [])])
            case core.Compare("min" | "max", left, right):
                return _join(each([left, right]))
            case core.Apply():
                return self._call(node, known)
        return ANYWHERE

    def _call(self, call: core.Apply, known: dict[Binder, Flow]) -> Flow:
        if library := library_function(call):
            lists = [self._flow(arg, known) for arg in call.args if decl_of(arg.type) is ml.LIST]
            if not has(library, Attribute.PERMUTES, Attribute.KEEPS_ORDER, Attribute.SORTS):
                return NOTHING if never_returns(library) else ANYWHERE
            result, given = representation(call.type), _join(lists)
            return Parts((given,) * len(result.items)) if isinstance(result, ml.Product) else given
        name = self._program.callee(call)
        if name not in self._found:
            return ANYWHERE
        params = self._program.functions[name].params
        args = {p: self._flow(arg, known) for p, arg in zip(params, call.args, strict=True)}
        return _substituted(self._found[name], known | args)


def _named(name: Binder, known: Mapping[Binder, Flow]) -> Flow:
    return known[name] if name in known else _itself(name, name.type, ())


def _itself(name: Binder, type: Type, path: Path) -> Flow:
    head = representation(type)
    if isinstance(head, ml.TypeVar) or decl_of(head) in (ml.INT, ml.CHAR):
        return Copy(frozenset([(name, path)]))
    if len(path) >= DEEPEST:
        return ANYWHERE
    if isinstance(head, ml.Product):
        return Parts(tuple([_itself(name, t, (*path, i)) for i, t in enumerate(head.items)]))
    if not isinstance(head, ml.Con) or not head.decl.constructors or head.decl is ml.EXN:
        return ANYWHERE

    def field(case: Constructor, index: int) -> Flow:
        if _recurs(case, index):
            return NOTHING
        return _itself(name, at_instance(case.args[index], head), (*path, case, index))

    cases = [case for case in head.decl.constructors if case.args]
    return Nodes({c: Parts(tuple([field(c, i) for i in range(len(c.args))])) for c in cases})


def recurring_fields(head: Constructor) -> list[int]:
    return [index for index in range(len(head.args)) if _recurs(head, index)]


def _recurs(head: Constructor, index: int) -> bool:
    type = representation(head.args[index])
    own = isinstance(type, ml.Con) and type.decl is head.owner
    return own and tuple(map(ml.resolve, ml.parts(type))) == head.owner.params


def _node(head: Constructor, args: list[Flow]) -> Flow:
    fields = [NOTHING if _recurs(head, index) else arg for index, arg in enumerate(args)]
    below = [args[index] for index in recurring_fields(head)]
    return _join([Nodes({head: Parts(tuple(fields))} if args else {}), *below])


def _payload(whole: Flow, head: Constructor) -> Flow:
    fields = [_follow(whole, (head, index)) for index in range(len(head.args))]
    return Parts(tuple([whole if _recurs(head, i) else field for i, field in enumerate(fields)]))


def _follow(flow: Flow, path: Path) -> Flow:
    for step in path:
        if isinstance(flow, Parts) and isinstance(step, int):
            flow = flow.items[step]
        elif isinstance(flow, Nodes) and isinstance(step, Constructor):
            flow = flow.payloads.get(step, NOTHING)
        elif flow is not NOTHING:
            return ANYWHERE
    return flow


def _substituted(flow: Flow, known: Mapping[Binder, Flow]) -> Flow:
    match flow:
        case Copy(sources):
            return _join([_follow(_named(name, known), path) for name, path in sources])
        case Parts(items):
            return Parts(tuple([_substituted(item, known) for item in items]))
        case Nodes(payloads):
            return Nodes({head: _substituted(each, known) for head, each in payloads.items()})
    return flow


def _cut(flow: Flow, depth: int = DEEPEST) -> Flow:
    """Forgets what lies deeper, so that the fixpoint ends for a type that nests without end."""
    match flow:
        case Parts(items) if depth:
            return Parts(tuple([_cut(item, depth - 1) for item in items]))
        case Nodes(payloads) if depth:
            return Nodes({head: _cut(each, depth - 1) for head, each in payloads.items()})
    return ANYWHERE if isinstance(flow, Parts | Nodes) else flow


def _join(flows: Iterable[Flow]) -> Flow:
    start: Flow = NOTHING
    return reduce(_either, flows, start)


def _either(first: Flow, second: Flow) -> Flow:
    match first, second:
        case Copy(these), Copy(those):
            return Copy(these | those)
        case Parts(these_), Parts(those_):
            return Parts(tuple(map(_either, these_, those_)))
        case Nodes(some), Nodes(more):
            heads = {**some, **more}
            return Nodes({h: _either(some.get(h, NOTHING), more.get(h, NOTHING)) for h in heads})
    return second if first is NOTHING else first if second is NOTHING else ANYWHERE


def _holds_data(type: Type) -> bool:
    head = representation(type)
    if isinstance(head, ml.Con):
        return head.decl is ml.INT or any(case.args for case in head.decl.constructors or ())
    return isinstance(head, ml.Product | ml.TypeVar)
