"""What the outside world may do with a program's entries.

It may pass anything, but for a value of an abstract type: that is one that it was given. So such
a type has one template, to which all that leaves conforms, and which all that enters has. Where a
value can leave in a place that templates do not track, its type has no invariant.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.abstraction import Sealed, client_signature
from liquid.logic.horn import Context
from liquid.refine import types
from liquid.refine.data.faithful import check_invariants, unfaithful_variables
from liquid.refine.generator import Generator
from liquid.refine.instances import Instantiation
from liquid.refine.rules import variables
from liquid.refine.state import Setting, State
from liquid.refine.templates import Site
from liquid.refine.types import Cell, Data, Function, Refined, Specified, Tuple, Value
from liquid.typed import types as ml
from liquid.typed.crossings import Mentions, functor_arguments, mentioned
from liquid.typed.tree import Binder
from liquid.typed.types import Arrow, Con, Product, Row, Type, TypeDecl, TypeVar
from liquid.typed.unification import met_before


class Entry(Record):
    binder: Binder
    type: Type  # as its callers see it, which a signature may have made less general


def check_instances(g: Generator, entries: Sequence[Entry]) -> None:
    """Finds the types at which the annotations do not mean what they say."""
    program = g.program
    if not program.vals and not program.invariants:
        return
    narrowed = [p for e in entries for p in zip(e.binder.quantified, _instance(e), strict=True)]
    g.unfaithful = unfaithful = unfaithful_variables([*program.instances, *narrowed])
    check_invariants(program, [each.type for each in entries], unfaithful, g.axioms)


class MostGeneralClient:
    """`sealed` are the abstract types whose values a caller can only have been given."""

    def __init__(self, g: Generator, entries: Sequence[Entry], sealed: Sealed, site: Site) -> None:
        self._g, self._templates, self._sealed = g, g.templates, set(sealed)
        self._untracked_parameters = cache(g.templates.untracked_parameters)
        self.site = site  # where the templates of the abstract types are to live
        mentions = Mentions()
        for entry in entries if sealed else ():
            in_functors = functor_arguments(mentions.of(entry.type))
            lost = mentions.of(*self._untracked(entry.type), *in_functors, *self._mutable(entry))
            self._sealed -= {decl for decl in lost if entry.type in sealed.get(decl, ())}
        self._shared: dict[TypeDecl, Refined] = {}

    def expose(self, entry: Entry, state: State) -> None:
        """A function with a `val` has been checked for just the arguments that it admits."""
        if entry.binder.declared:
            self._collect(entry, state)
        else:
            state, value = self._use(entry, state)
            self._g.subtyping.check(state.context, value, self._type(entry.type))

    def _collect(self, entry: Entry, state: State) -> None:
        """What a function with a `val` returns is among an abstract type's values."""
        if self._sealed.isdisjoint(mentioned(client_signature(entry.type)[-1])):
            return
        state, value = self._use(entry, state)
        context, type, subtyping = state.context, entry.type, self._g.subtyping
        blame = self._g.specs.get(entry.binder)  # for what its `val` says of the arguments
        while len(signature := client_signature(type)) > 1:
            function = value.declared if isinstance(value, Specified) else value
            if isinstance(function, Function) and len(function.names) < len(signature):
                context, params, _ = subtyping.unpack(context, function.domain)
                assert isinstance(params, Tuple)
                value = value.inferred if isinstance(value, Specified) else value
                args = params.items
            else:
                context, arg, _ = subtyping.unpack(context, self._type(signature[0]))
                args = (arg,)
            context, value = subtyping.apply(context, value, args, blame)
            type = ml.result_after(type, len(args))
        subtyping.check(context, value, self._type(type), blame)

    def _use(self, entry: Entry, state: State) -> tuple[State, Value]:
        trusted = self._g.encoding.ordered_entries
        ordered = frozenset(ml.free_variables(entry.type) if trusted else ())
        state = state.but(setting=Setting(state.setting.region, ordered))
        use = core.Use(entry.binder, _instance(entry), entry.type)
        general = variables.general(self._g, use, state)
        # No argument flows into a `val`'s type variables, so a template there would be `false`.
        return variables.use(self._g, use, general, state, unrefined=bool(entry.binder.declared))

    def _type(self, type: Type) -> Refined:
        """The type as a client has it: unrefined, but for the templates of abstract types."""
        found: dict[TypeVar, Con] = {}

        def general(part: Type) -> Type:
            match head := ml.expand(part):
                case Con(decl) if decl in self._sealed:
                    found[variable := TypeVar(ml.GENERIC)] = head
                    return variable
                case Con(decl, args):
                    return Con(decl, tuple(map(general, args)))
                case Arrow(label, param, result):
                    return Arrow(label, general(param), general(result))
                case Product(items):
                    return Product(tuple(map(general, items)))
            return part

        plain = self._templates.unrefined(general(type) if self._sealed else type)
        instances = {variable: self._abstract(con) for variable, con in found.items()}
        return self._instantiated(plain, instances)

    def _abstract(self, con: Con) -> Refined:
        decl = con.decl
        if decl not in self._shared:
            self._shared[decl] = self._templates.fresh(Con(decl, decl.params), self.site)
            if self._g.demand:
                self._g.demand.abstracts(decl, self._shared[decl])
            if decl.private:
                self._look_inside(decl, self.site.context)
        instances = dict(zip(decl.params, map(self._type, con.args), strict=True))
        return self._instantiated(self._shared[decl], instances)

    def _instantiated(self, type: Refined, instances: dict[TypeVar, Refined]) -> Refined:
        rewrite = Instantiation(list(instances), instances.__getitem__, self._g.variables)
        return rewrite.refined(type)

    def _look_inside(self, decl: TypeDecl, context: Context) -> None:
        """A client can use all the parts of a private value, but cannot assign its fields."""
        subtyping = self._g.subtyping
        context, value, _ = subtyping.unpack(context, self._shared[decl])
        plain = self._templates.unrefined(Con(decl, decl.params))
        if not (decl.fields and isinstance(value, Tuple) and isinstance(plain.shape, Tuple)):
            subtyping.check(context, value, plain)
            return
        for part, wanted in zip(value.items, plain.shape.items, strict=True):
            if isinstance(part, Cell) and isinstance(wanted, Cell):
                subtyping.subtype(context, part.content, wanted.content)
            else:
                subtyping.check(context, part, Refined(plain.binders, (), wanted))

    def _untracked(self, type: Type) -> Iterator[Type]:
        """The parts of a type that a client can get at, and that `_type` does not follow."""
        match head := ml.expand(type):
            case Con(decl, args):
                yield from ml.definition(decl)
                dropped = self._untracked_parameters(decl) if args else ()
                for param, arg in zip(decl.params, args, strict=True):
                    yield from [arg] if param in dropped else self._untracked(arg)
            case Arrow() | Product():
                for part in ml.parts(head):
                    yield from self._untracked(part)
            case _:
                yield head

    def _mutable(self, entry: Entry) -> Iterator[Type]:
        """The parameters of a function with a `val` that hold cells or functions. A `val` says all
        that may be passed, so its function can only read abstract values that cannot change."""
        for param in client_signature(entry.type)[:-1] if entry.binder.declared else ():
            if any(map(_is_mutable, types.leaves_within(self._templates.unrefined(param)))):
                yield param


def _is_mutable(leaf: Value) -> bool:
    if isinstance(leaf, Data):
        return any(leaf.variance(key) != ml.COVARIANT for key in leaf.slots)
    return isinstance(leaf, Cell | Function)


def _instance(entry: Entry) -> tuple[Type, ...]:
    """What the entry's type variables stand for in the type that its callers see."""
    found: dict[TypeVar, Type] = {}
    pairs = [(entry.binder.type, entry.type)]
    unfolded: list[tuple[Type, Type]] = []
    for general, specific in pairs:
        if met_before(ml.resolve(general), ml.resolve(specific), unfolded):
            continue
        match ml.representation(general), ml.representation(specific):
            case TypeVar() as variable, _:
                found.setdefault(variable, specific)
            case Row(tags, rest=rest), Row(others):
                pairs += [(a, b) for tag, a in tags.items() if a and (b := others.get(tag))]
                pairs += [(rest, specific)] if rest else []
            case head, other:
                pairs += zip(ml.parts(head), ml.parts(other), strict=False)
    return tuple([found.get(generic, generic) for generic in entry.binder.quantified])
