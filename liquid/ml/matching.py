"""Matching one declaration of a module type against its implementation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.ml.bindings import quantify
from liquid.ml.casts import held_rigid, may_be_equal
from liquid.ml.patterns import bind
from liquid.ml.variables import instantiate
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.declarations import (
    declare_types,
    mark_foreign,
    named_in,
    repeat_constructor,
    repeat_definition,
    same_types,
)
from liquid.typed.errors import UnsupportedError
from liquid.typed.paths import Identity, are_represented_alike, share_types
from liquid.typed.primitives import cast
from liquid.typed.scope import (
    Entries,
    Functor,
    Module,
    Namespace,
    Narrowed,
    Restricted,
    Scope,
    T,
    Value,
)
from liquid.typed.sealing import Sealing
from liquid.typed.tree import Binder
from liquid.typed.types import (
    EXN,
    GENERIC,
    Arrow,
    Con,
    Constructor,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    applied,
    at_instance,
    expand,
    resolve,
)
from liquid.typed.unification import Mismatch, blame, still_general, unify, variables_deeper_than

# The `with` constraints on a module type, by their paths in it, each with its own scope.
Constraint = tuple[tree.WithType | tree.WithModule | tree.WithSignature, Scope]
Constraints = Mapping[tuple[Namespace[Any], tree.Path], Constraint]

# Told of a declaration that is unsupported, and of what implements it, which is then out of sight.
Skip = Callable[[UnsupportedError, Module | Functor | None], None]


class Reading(Record):
    """The context in which a module type is read."""

    path: tree.Path  # the name that its types get
    skip: Skip
    identity: Identity
    actual: Module | Functor | None = None  # what must match it; if none, it is taken on trust
    sealing: Sealing | None = None  # collects the types to hide; if none, they show
    library: tree.Path | None = None  # the name of its values, if their refinements are trusted
    use: Span | None = None  # where the module type is named, if it is not written in place
    lets: list[typed.Let] | None = None  # where a value that needs a cast is defined again
    lazily: bool = False  # each value and submodule is read when it is first used

    @property
    def foreign(self) -> bool:
        """Whether only the module type is known, with no implementation or trusted refinements."""
        return not self.actual and self.library is None

    def inside(self, name: str, actual: Module | Functor | None) -> Reading:
        library = None if self.library is None else (*self.library, name)
        path, identity = (*self.path, name), self.identity.inner(name)
        return replaced(self, path=path, identity=identity, actual=actual, library=library)

    def at(self, step: Hashable) -> Reading:
        return replaced(self, identity=self.identity.inner(step))

    def used_at(self, span: Span) -> Reading:
        return replaced(self, use=self.located(span))

    def located(self, span: Span) -> Span:
        """Where to report an item: one of another file is reported where its signature is used."""
        return self.use if self.use and self.use.source is not span.source else span

    def give_up(self, error: UnsupportedError, lost: Module | Functor | None) -> None:
        self.skip(type(error)(str(error), self.located(error.diagnostic.span)), lost)

    def module(self, entries: Entries) -> Module:
        """Makes the module, which keeps its implementation's identity for functors."""
        return Module(entries, self.actual.key if self.actual else self.identity)

    def implementation(self, namespace: Namespace[T], name: str, span: Span) -> T:
        assert isinstance(self.actual, Module)
        try:
            return Scope(self.actual.entries).lookup(namespace, (name,), span)
        except InputError:
            wanted = f"the {namespace.noun} `{name}` is required"
            raise InputError(f"{wanted}, but the module does not define it", span) from None


class Unmatched(Record):
    """The entry of a declaration that the module lacks: no error, if a later one hides it."""

    error: InputError
    meanwhile: object = None  # what the name means to the declarations between


def settled(module: Module | Functor) -> Module | Functor:
    """Raises the error of any item that is still unmatched once the whole signature is read."""
    for entry in module.entries.values() if isinstance(module, Module) else ():
        if isinstance(entry, Unmatched):
            raise entry.error
    return module


def ignore(_error: UnsupportedError, _lost: Module | Functor | None) -> None:
    """The `Skip` of a signature with no code: an unsupported item fails only where it is used."""


def within(constraints: Constraints, module: str) -> Constraints:
    return {
        (namespace, path[1:]): each
        for (namespace, path), each in constraints.items()
        if path[0] == module and len(path) > 1
    }


def constrain(decl: TypeDecl, constraint: Constraint) -> None:
    syntax, scope = constraint
    assert isinstance(syntax, tree.WithType)
    (equal,) = declare_types(tree.Types(False, (syntax.decl,), syntax.span), scope, ())
    if len(equal.params) != len(decl.params):
        raise InputError(f"`{equal.name}` has another number of parameters", syntax.span)
    body = equal.manifest or equal.hidden
    assert body
    decl.manifest, decl.variance = at_instance(body, Con(equal, decl.params)), equal.variance
    decl.hidden, decl.nameless = None, syntax.erased
    if decl.constructors or decl.fields:
        if not repeat_definition(decl, decl.manifest):
            raise _differs("type", equal.name, syntax.span, *named_in(decl))
    elif equal.private:
        decl.hidden = decl.coerces_to = decl.manifest
        decl.manifest, decl.private = None, True


def declare_unknown(decls: Sequence[TypeDecl], reading: Reading) -> None:
    """Declares types that have no known implementation."""
    for decl in decls if reading.foreign else ():
        mark_foreign(decl)
    share_types(decls, reading.identity)


class Pairing:
    """A declared type and its implementation. All those of a group are paired before any is
    compared, since each becomes an abbreviation of its implementation."""

    def __init__(self, decl: TypeDecl, actual: TypeDecl, reading: Reading, span: Span) -> None:
        self._decl, self._actual, self._reading, self._span = decl, actual, reading, span
        self._claim = None if decl.extensible else decl.manifest or decl.hidden
        if len(actual.params) != len(decl.params):
            raise self._differs()
        if not decl.manifest:
            decl.manifest, decl.hidden = applied(actual, decl.params), None
            if reading.sealing:
                reading.sealing.add(decl, decl.manifest)

    def compare(self, compiled: bool) -> None:
        """If the signature is `compiled`, only the members of a record or a variant must agree."""
        decl, claim, actual = self._decl, self._claim, Con(self._actual, self._decl.params)
        equal: Type = actual
        fits = not claim or same_types([claim], [equal], decl)
        while claim and not fits and decl.private and (inner := _behind_private(equal)):
            equal, fits = inner, same_types([claim], [inner], decl)  # both are `private int`
        fits |= compiled
        if decl.constructors is not None or decl.fields:
            fits = fits and repeat_definition(decl, actual)
        elif not claim and not compiled:
            variances = zip(actual.decl.variance, decl.variance, strict=True)
            fits = not any(real & ~declared for real, declared in variances)
        if not fits:
            raise self._differs(*named_in(decl), *named_in(actual.decl), claim or equal, equal)
        sealing = self._reading.sealing
        decl.nameless = not sealing and not isinstance(decl.manifest, Row)
        if sealing and decl in sealing.implementations:
            self._share(sealing, self._reading.identity.inner((decl.span, self._name)))

    def _share(self, sealing: Sealing, identity: Identity) -> None:
        """Equates the type with that of an earlier application to the same module, if any."""
        decl = self._decl
        for (earlier,) in identity.declared:
            if hidden := earlier.hidden or earlier.manifest:
                theirs = at_instance(hidden, Con(earlier, decl.params))
                if are_represented_alike([(theirs, sealing.implementations[decl])]):
                    return sealing.equate(decl, earlier)
        return identity.declared.append([decl])

    @property
    def _name(self) -> str:
        return self._decl.name.rpartition(".")[2]

    def _differs(self, *types: Type) -> Exception:
        return _differs("type", self._name, self._span, *types)


def _behind_private(type: Type) -> Type | None:
    head = expand(type)
    if isinstance(head, Con) and head.decl.coerces_to:
        return at_instance(head.decl.coerces_to, head)
    return None


def match_exception(view: Constructor, actual: Constructor, span: Span) -> None:
    if not repeat_constructor(view, actual, Con(EXN)):
        raise _differs("exception", view.name.rpartition(".")[2], span, *view.args, *actual.args)


def _differs(noun: str, name: str, span: Span, *types: Type) -> Exception:
    return blame(f"the module's {noun} `{name}` does not match this declaration", span, *types)


def differs_in_labels(value: Value, declared: Type, span: Span) -> bool:
    """Whether it would have the type under `-nolabels`, by which `ListLabels` is `List`."""

    def unlabelled(type: Type) -> Type:
        arrow = expand(type)
        if not isinstance(arrow, Arrow) or isinstance(resolve(type), Con):
            return type
        label = arrow.label if arrow.label.startswith("?") else ""
        return Arrow(label, unlabelled(arrow.param), unlabelled(arrow.result))

    assert not isinstance(value, Narrowed)
    actual = instantiate(value, 1, span).type
    try:
        unify(unlabelled(actual), unlabelled(declared))
    except Mismatch:
        return False
    try:
        unify(actual, declared)
    except Mismatch:
        return True
    return False


def recast(
    value: Value, type: Type, named: Iterable[Type], reading: Reading, level: int, span: Span
) -> Binder | None:
    """Defines the value again, at a type that OCaml has matched with its own, and we cannot."""
    assert not isinstance(value, Narrowed)
    use = instantiate(value, level + 1, span)
    with held_rigid([each for each in named if isinstance(each, TypeVar)]):
        fits = may_be_equal(use.type, type)
    if reading.lets is None or not fits:
        return None
    binder = Binder(
        use.target.name, type, use.target.span if isinstance(use.target, Binder) else span
    )
    quantify([binder], level)
    reading.lets.append(typed.Let(False, (bind(binder, cast(use, type)),)))
    return binder


def restrict(
    value: Value, type: Type, rigid: Collection[TypeVar], level: int, primitive: bool, span: Span
) -> Restricted | None:
    """The value at the type, if that is an instance of its own, whatever the `rigid` variables
    stand for. The type's variables are one deeper than `level`."""
    assert not isinstance(value, Narrowed)
    use = instantiate(value, level + 1, span)
    try:
        unify(use.type, type)
    except Mismatch:
        return None
    if not still_general(rigid, level):
        return None
    quantified = tuple(variables_deeper_than(level, type))
    for variable in quantified:
        variable.level = GENERIC
    fallible = value.fallible if isinstance(value, Restricted) else None
    type = TypeVar(GENERIC, type)  # a new object, since a crossing is identified by its type
    return Restricted(use.target, type, quantified, use.instance, primitive, fallible)
