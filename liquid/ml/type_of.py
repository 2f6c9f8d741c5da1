"""The type of a module, as `module type of M` and `with module N = M` give it.

It says which types and values a module has, and that some of the types are those of `M`. It never
says that a value is that of `M`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.ml.matching import (
    Constraints,
    Pairing,
    Reading,
    Unmatched,
    constrain,
    declare_unknown,
    match_exception,
    restrict,
    settled,
    within,
)
from liquid.syntax import tree
from liquid.typed.declarations import (
    inline_record,
    mark_foreign,
    repeat_definition,
    same_types,
    type_entries,
)
from liquid.typed.errors import UnsupportedError, unsupported
from liquid.typed.scope import (
    ANYTHING,
    CONSTRUCTOR,
    EXCEPTION,
    FIELD,
    GENERATED,
    MODULE,
    SIGNATURE,
    SKIPPED,
    TYPE,
    VALUE,
    Deferred,
    Entries,
    Functor,
    Key,
    Module,
    Restricted,
    Signature,
    Skipped,
    as_structure,
    qualified,
)
from liquid.typed.tree import Binder, External
from liquid.typed.types import (
    GENERIC,
    Arrow,
    Con,
    Constructor,
    Doubt,
    Field,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    all_within,
    parts,
    resolve,
    substitute,
)
from liquid.typed.unification import blame, describe

# Whether the type at that path in the model is its own, and so may be another in a module like it.
Owns = Callable[[tree.Path, TypeDecl], bool]

_MEMBERS = (TYPE, VALUE, CONSTRUCTOR, EXCEPTION, FIELD, MODULE, SIGNATURE, ANYTHING, GENERATED)
_ALIASED = Doubt("whether `module type of` is given an alias", hides=False)


def owns_nothing(_path: tree.Path, _decl: TypeDecl) -> bool:
    return False


def declared_in(module: str) -> Owns:
    """Recognises a module's own types: those named after it, or after no module, as a file's are.
    The library's modules are aliases to OCaml, so they own none, but its functors' results do."""

    def owns(path: tree.Path, decl: TypeDecl) -> bool:
        if not decl.span or (decl.span.source.path.endswith(".mlq") and not decl.hidden):
            return False
        name = ".".join(path)
        return decl.name == name or f".{decl.name}".endswith(f".{module}.{name}")

    return owns


def like(
    model: Module | Functor,
    owns: Owns,
    reading: Reading,
    constraints: Constraints,
    level: int,
    span: Span,
) -> Module | Functor:
    """What reading the model's signature would give, if that were written out."""
    if isinstance(model, Functor):
        if isinstance(reading.actual, Functor):
            return _in_place_of(model, reading.actual, reading, span)
        raise unsupported("module types taken from a functor", span)
    if reading.actual:
        as_structure(reading.actual, span)
    return _Copy(level, span).of(model, owns, reading, constraints)


def _in_place_of(
    model: Functor, actual: Module | Functor, reading: Reading, span: Span
) -> Module | Functor:
    """Keeps the actual functor's type. Unsupported if the model's may name a sealed type."""
    same = isinstance(actual, Functor) and actual.code.scope is model.code.scope
    if reading.sealing and not same and (model.span.source is span.source or model.depends_on):
        raise unsupported("module types taken from a functor", span)
    return actual


class _Place(Record):
    """The model, or a module in it."""

    members: Entries
    from_library: set[Key]
    reading: Reading
    constraints: Constraints
    inner: dict[str, _Place]
    types: dict[str, TypeDecl]  # the copies
    shown: Entries  # what is settled before the values are looked at


class _Copy:
    def __init__(self, level: int, span: Span) -> None:
        self._level, self._span = level, span
        self._copies: dict[TypeDecl, TypeDecl] = {}
        self._around: list[Module] = []  # `Stdlib` has itself in it

    def of(self, model: Module, owns: Owns, reading: Reading, constraints: Constraints) -> Module:
        """Copies the model. Types come first, all together, since they may mention each other."""
        top = self._place(model, (), owns, reading, constraints)
        copied = [(place, name) for place in _places(top) for name in place.types]
        for place, name in copied:
            decl, model_type = place.types[name], place.members[TYPE, name]
            abstract = model_type.nameless if place.reading.actual else _is_forgotten(model_type)
            if abstract and not decl.manifest:  # a parameter's, which may be abstract
                model_type = replaced(model_type, manifest=None)
            self._define(decl, model_type)
        for place, name in copied:
            decl = place.types[name]
            if constraint := place.constraints.get((TYPE, (name,))):
                constrain(decl, constraint)
            elif decl.manifest and (decl.constructors or decl.fields):
                repeat_definition(decl, decl.manifest)
        pairings = {}
        for place, name in copied:
            decl, reading = place.types[name], place.reading
            if not reading.actual:
                declare_unknown([decl], reading.at(name))
            elif not decl.nameless:  # or else a constraint has erased it
                with self._failing(place, (TYPE, name)):
                    actual = reading.implementation(TYPE, name, self._span)
                    pairings[place, name] = Pairing(decl, actual, reading, self._span)
        for (place, name), pairing in pairings.items():
            with self._failing(place, (TYPE, name)):
                pairing.compare(compiled=False)
        return self._module(top)

    def _place(
        self, model: Module, path: tree.Path, owns: Owns, reading: Reading, constraints: Constraints
    ) -> _Place:
        place = _Place({}, set(), reading, constraints, {}, {}, {})
        given = reading.actual.entries if isinstance(reading.actual, Module) else {}
        self._around.append(model)
        for key, entry in list(model.entries.items()):
            namespace, name = key
            if namespace not in _MEMBERS:
                continue
            if isinstance(entry, Deferred):
                place.from_library.add(key)
                if given.get(key) is entry and not constraints:
                    place.members[key] = place.shown[key] = entry
                    continue
                entry = entry.get(key)
            if entry is None or entry in self._around:
                continue
            place.members[key] = entry
            with self._failing(place, key):
                if isinstance(entry, TypeDecl):
                    self._plan_type(place, name, entry, owns((*path, name), entry))
                elif isinstance(entry, Module):
                    self._plan_module(place, (*path, name), entry, owns)
        self._around.pop()
        return place

    def _plan_type(self, place: _Place, name: str, decl: TypeDecl, own: bool) -> None:
        """Copies a type if it is known or allowed to differ from the model's."""
        constrained, reading = (TYPE, (name,)) in place.constraints, place.reading
        if reading.actual and not constrained:
            actual = reading.implementation(TYPE, name, self._span)
            mine, theirs = Con(decl, decl.params), Con(actual, decl.params)
            if len(actual.params) == len(decl.params) and same_types([mine], [theirs], decl):
                if own and reading.sealing and not decl.manifest:
                    decl.conflated = True  # it is a new type, unless the model is an alias
                return
        elif not (own or constrained or _is_forgotten(decl)):
            return
        if decl not in self._copies:
            copy = TypeDecl(qualified(reading.path, name), decl.params, decl.variance)
            copy.private, copy.span = decl.private, decl.span
            copy.doubt = decl.doubt or (None if reading.actual or constrained else _ALIASED)
            if reading.actual and not (own or constrained):
                copy.manifest = Con(decl, decl.params)
            self._copies[decl] = place.types[name] = copy

    def _plan_module(self, place: _Place, path: tree.Path, model: Module, owns: Owns) -> None:
        name, reading = path[-1], place.reading
        match place.constraints.get((MODULE, (name,))):
            case tree.WithModule(_, _, other, erased, span), scope:
                old, model, owns = model, scope.structure(other, span), owns_nothing
                self._replace_types(old, model)
                if erased:
                    place.shown[MODULE, name] = model
                    return
        actual = None
        if reading.actual:
            actual = as_structure(reading.implementation(MODULE, name, self._span), self._span)
        inner = within(place.constraints, name)
        place.inner[name] = self._place(model, path, owns, reading.inside(name, actual), inner)

    def _replace_types(self, old: Module, new: Module) -> None:
        for key, entry in old.entries.items():
            other = new.entries.get(key)
            other = other.get(key) if isinstance(other, Deferred) else other
            if isinstance(entry, TypeDecl) and isinstance(other, TypeDecl) and entry is not other:
                self._copies[entry] = other
            elif isinstance(entry, Module) and isinstance(other, Module):
                self._replace_types(entry, other)

    def _define(self, copy: TypeDecl, model: TypeDecl) -> None:
        if model.manifest and not copy.manifest:
            copy.manifest = self._renamed(model.manifest)
        if model.coerces_to:
            copy.coerces_to = self._renamed(model.coerces_to)
        if model.extensible:
            copy.extensible, copy.hidden = True, model.hidden
        if model.fields:
            copy.fields = tuple([self._field(each, copy) for each in model.fields])
        if model.constructors is not None:
            copy.constructors = tuple(
                self._case(each, each.name, copy) for each in model.constructors
            )

    def _field(self, model: Field, owner: TypeDecl) -> Field:
        type, scheme = self._renamed(model.type), model.scheme and self._renamed(model.scheme)
        return Field(model.name, model.index, type, model.mutable, owner, scheme=scheme)

    def _case(self, model: Constructor, name: str, owner: TypeDecl) -> Constructor:
        if record := inline_record(model):
            copy = replaced(record, name=f"{owner.name}.{name}", hidden=None)
            self._copies[record] = copy
            self._define(copy, record)
        args = tuple(map(self._renamed, model.args))
        scheme = model.scheme and Arrow("", *map(self._renamed, parts(model.scheme)))
        return Constructor(name, model.index, args, owner, scheme=scheme, refines=model.refines)

    def _renamed(self, type: Type) -> Type:
        """Replaces types by their copies. Returns the same object if it mentions none."""
        head = resolve(type)
        old = parts(head) if self._copies else ()
        new = tuple(map(self._renamed, old))
        if isinstance(head, Con) and head.decl in self._copies:
            return Con(self._copies[head.decl], new)
        if old == new:
            return type
        match head:
            case Con(decl):
                return Con(decl, new)
            case Arrow(label):
                return Arrow(label, *new)
            case Row(tags):
                return replaced(head, tags={t: p and self._renamed(p) for t, p in tags.items()})
        return Product(new)

    def _module(self, place: _Place) -> Module:
        entries: Entries = {}
        for key, entry in place.members.items():
            if key not in place.shown:
                with self._failing(place, key):
                    place.shown[key] = self._member(place, key, entry)
            if place.shown[key] is not None:
                entries[key] = place.shown[key]
        for name, decl in place.types.items():
            own = type_entries(name, decl) if entries.get((TYPE, name)) is decl else {}
            for key, member in own.items():
                old = place.members.get(key)
                if isinstance(old, Field | Constructor) and self._copies.get(old.owner) is decl:
                    entries[key] = member
        for name in [name for namespace, name in entries if namespace is EXCEPTION]:
            if place.members.get((CONSTRUCTOR, name)) is place.members[EXCEPTION, name]:
                entries[CONSTRUCTOR, name] = entries[EXCEPTION, name]
        return place.reading.module(entries)

    def _member(self, place: _Place, key: Key, model: object) -> object:
        (namespace, name), reading = key, place.reading
        match place.constraints.get((namespace, (name,))):
            case tree.WithSignature(_, _, type), scope:
                return Signature(type, scope.frozen())
        given = reading.actual.entries if isinstance(reading.actual, Module) else None
        if given is not None and key in place.from_library and key not in given:
            return None  # the module is written for another version of OCaml
        if isinstance(model, TypeDecl):
            return self._copies.get(model, model)
        if isinstance(model, Module):
            return settled(self._module(place.inner[name]))
        if isinstance(model, Binder | External | Restricted):
            return self._value(model, name, reading)
        if isinstance(model, Constructor) and namespace is EXCEPTION:
            return self._exception(model, name, reading)
        if isinstance(model, Functor):
            return self._functor(model, name, reading)
        if isinstance(model, Signature):
            return given.get(key, model) if given else model
        if isinstance(model, Skipped) and given:  # the model may have more than it shows
            unseen = {key, *(given.keys() - place.members if namespace is ANYTHING else ())}
            known = [k for k in given if not isinstance(given[k], Skipped)]
            if lost := {k: given[k] for k in known if k in unseen}:
                what = "module types taken from a module that is not known"
                reading.give_up(unsupported(what, self._span), Module(lost))
        return model

    def _value(self, model: Binder | External | Restricted, name: str, reading: Reading) -> object:
        type, level = self._renamed(model.type), self._level
        actual = reading.implementation(VALUE, name, self._span) if reading.actual else None
        if actual is model and type is model.type:
            return model
        fresh = {each: TypeVar(level + 1 if actual else GENERIC) for each in model.quantified}
        expected = substitute(type, dict(fresh))
        if actual is None:
            return External(qualified(reading.path, name), expected, tuple(fresh.values()), None)
        primitive = (
            model.primitive if isinstance(model, Restricted) else isinstance(model, External)
        )
        if value := restrict(actual, expected, fresh.values(), level, primitive, self._span):
            return value
        assert isinstance(actual, Binder | External | Restricted)
        has, says = describe(actual.type) + describe(type)
        message = f"`{name}` has type {has}, but its signature says {says}"
        raise blame(message, self._span, actual.type, type)

    def _functor(self, model: Functor, name: str, reading: Reading) -> object:
        """Copies a functor. One with a body has no type until it is applied, and is skipped."""
        if isinstance(reading.actual, Module):
            given = reading.actual.entries.get((MODULE, name))
            if given is SKIPPED:
                return given
            actual = reading.implementation(MODULE, name, self._span)
            return _in_place_of(model, actual, reading, self._span)
        if model.body or self._copies:
            return SKIPPED
        key = reading.identity.inner(name)
        return Functor(model.name, model.param, model.scope, model.span, key, None, model.result)

    def _exception(self, model: Constructor, name: str, reading: Reading) -> Constructor:
        view = self._case(model, qualified(reading.path, name), model.owner)
        if reading.actual:
            match_exception(view, reading.implementation(EXCEPTION, name, self._span), self._span)
        else:
            mark_foreign(view)
        return view

    @contextmanager
    def _failing(self, place: _Place, key: Key) -> Iterator[None]:
        """Confines an error to the one member."""
        try:
            yield
        except InputError as error:
            place.shown[key] = Unmatched(error, place.members[key])
        except UnsupportedError as error:
            actual = place.reading.actual
            lost = actual.entries.get(key) if isinstance(actual, Module) else None
            place.reading.give_up(error, Module({key: lost}) if lost else None)
            place.shown[key] = SKIPPED


def _is_forgotten(decl: TypeDecl) -> bool:
    """Whether OCaml drops its equation, which names a type of an argument that has no path."""
    named = all_within(filter(None, [decl.manifest]), reveal=False)
    return any(isinstance(each, Con) and each.decl.pathless for each in named)


def _places(place: _Place) -> Iterator[_Place]:
    yield place
    for each in place.inner.values():
        yield from _places(each)
