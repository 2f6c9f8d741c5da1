"""What names mean: namespaces, modules and scopes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, Generic, cast
from typing import TypeVar as TypeParameter

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.typed.errors import (
    HiddenNameError,
    UnknownModuleError,
    UnknownNameError,
)
from liquid.typed.paths import Identity
from liquid.typed.sealing import Sealing
from liquid.typed.tree import Binder, External, Measure
from liquid.typed.types import Constructor, Field, Type, TypeDecl, TypeVar

T = TypeParameter("T")


class Namespace(Generic[T]):
    def __init__(self, noun: str) -> None:
        self.noun = noun


Key = tuple[Namespace[Any], str]
Entries = dict[Key, Any]  # under a `Namespace[T]`: a `T`, a `Deferred`, or a `Skipped`


class Skipped(Record, frozen=False):
    """The meaning of a name whose definition is unsupported."""

    why: str  # follows the name in a message
    used: bool = True  # only an item of a signature starts as unused, and so may be an entry


SKIPPED = Skipped("comes from a definition that is not supported")
UNDESCRIBED = Skipped("is in OCaml's library, but is not supported")
BY_VERSION = Skipped("has a meaning here that depends on the version of OCaml")
ELSEWHERE = object()  # that of a library module's name, when a neighbouring file has taken it


class Deferred:
    """A declaration that is read when one of its names is first used, or never."""

    __slots__ = ("_entries", "_read", "by_version")

    def __init__(self, read: Callable[[], Entries], by_version: bool = False) -> None:
        self._read = read
        self.by_version = by_version  # only some versions of OCaml have it
        self._entries: Entries | None = None

    def get(self, key: Key) -> Any:
        if self._entries is None:
            self._entries = {}  # while it is read, its names mean what they did before it
            self._entries = self._read()
        entry = self._entries.get(key)
        return entry.get(key) if isinstance(entry, Deferred) else entry


class Fallible(Record, frozen=False):
    """The first `external` or `val` of the program that declares a primitive or a library value
    whose calls have a check."""

    span: Span
    used: bool = False


class Restricted(Record):
    """A value seen at another type than its own, through a signature or an `external`."""

    target: Binder | External
    type: Type
    quantified: tuple[TypeVar, ...]
    instance: tuple[Type, ...]  # for the target's quantified variables, over these
    primitive: bool  # declared with `external`, not `val`
    fallible: Fallible | None = None


class Narrowed(Record):
    """The `e` of `Error _ as e`, which has every type that its cases can have."""

    target: Binder
    cases: tuple[tuple[Constructor | str, tuple[Type, ...]], ...]  # or a tag; and its arguments


Value = Binder | External | Restricted | Narrowed


class Module(Record):
    entries: Entries
    identity: Hashable = None  # if it shares one with other objects

    @property
    def key(self) -> Hashable:
        """Equal for modules that a functor cannot tell apart."""
        return self.identity or self

    @property
    def is_open_ended(self) -> bool:
        """Whether it may have any member. One that is wholly unknown may even be a functor."""
        return _ANYTHING in self.entries


class Functor(Record, frozen=False):
    """A closure. One that comes from a signature has a `result`, and any other a `body`."""

    name: str | None
    param: tree.ModuleType | None
    scope: Scope
    span: Span
    key: Identity
    body: tree.ModuleExpr | None = None
    result: tree.ModuleType | None = None
    sealed: Functor | None = None  # its implementation, if that is known
    sealing: Sealing | None = None  # what the same signature hides from others
    library: tree.Path | None = None
    applied: bool = False
    aliased: Functor | None = None  # what it is another name for
    depends_on: tuple[TypeDecl, ...] = ()  # if it is an `F (X)`: the types of `X`

    @property
    def param_name(self) -> str:
        return tree.plain(self.name or "_")

    def alias(self) -> Functor:
        """Makes another name for it, which is left to clients unless that name is applied."""
        return replaced(
            self, applied=False, aliased=self, sealed=self.sealed and self.sealed.alias()
        )

    def mark_applied(self) -> None:
        self.applied = True
        if self.aliased:
            self.aliased.mark_applied()

    @property
    def code(self) -> Functor:
        """The functor behind all its signatures."""
        return self.sealed.code if self.sealed else self


class Signature(Record):
    """A closure: a module type is read afresh at each use, so that its abstract types are new."""

    type: tree.ModuleType
    scope: Scope


class Neighbours(Record):
    """How a file finds the other files."""

    # The module of an unknown name, or else a hint, which may be empty.
    find: Callable[[str, Span], Module | str] = lambda name, span: ""
    shadowed: Sequence[str] = ()  # the library's modules that are sought there too
    unchecked: Callable[[Span], None] = lambda span: None  # told of code that may use any of them
    measures: Callable[[], Sequence[Measure]] = lambda: ()  # of those that it has used so far
    compiled: bool = False  # it comes from the compiler, and calls another file `Name#unit`


VALUE: Namespace[Value] = Namespace("value")
TYPE: Namespace[TypeDecl] = Namespace("type")
CONSTRUCTOR: Namespace[Constructor] = Namespace("constructor")
EXCEPTION: Namespace[Constructor] = Namespace("exception")  # those constructors, less shadowed
FIELD: Namespace[Field] = Namespace("record field")
MODULE: Namespace[Module | Functor] = Namespace("module")
SIGNATURE: Namespace[Signature] = Namespace("module type")
LAST_RESORT: Namespace[Module] = Namespace("")  # the library's modules that Stdlib may lack

# These have one entry each, under the empty name.
ANYTHING: Namespace[Skipped] = Namespace("")  # any name may be defined here, hiding earlier ones
GENERATED: Namespace[Skipped] = Namespace("")  # a ppx may have defined names that are new
UNKNOWN_TYPES: Namespace[dict[tuple[str, int], TypeDecl]] = Namespace("")  # by name and arity
PRIMITIVES: Namespace[Callable[[str, Span], Iterator[External]]] = Namespace("")  # by their names
# Infers a module for the sake of its types, and keeps none of its code. The path names them.
TYPES_OF: Namespace[Callable[[tree.ModuleExpr, Scope, tree.Path], Module | Functor]] = Namespace("")
NEIGHBOURS: Namespace[Neighbours] = Namespace("")
ENCLOSING: Namespace[tuple[tuple[str, Module], ...]] = Namespace("")  # the unfinished modules
_KINDS: dict[str, Namespace[Any]] = {
    each.noun: each for each in (VALUE, TYPE, EXCEPTION, MODULE, SIGNATURE)
}
_ANYTHING, _GENERATED = (ANYTHING, ""), (GENERATED, "")
_NEED_CARE = frozenset([Deferred, Skipped, type(ELSEWHERE), type(None)])


def unknown_module() -> Module:
    """A module of which nothing is known. Any two may be the same, so they share an identity."""
    return Module({_ANYTHING: replaced(SKIPPED, used=False)}, _ANYTHING)


class TypeVariables(Record):
    """The named type variables of one definition or declaration."""

    level: int
    names: dict[str, Type]
    closed: bool = False  # a type declaration may use only its parameters


class Scope:
    """A chain of layers of entries, with the `let` depth and the type variables in force.

    It is `compiled` in code that comes from the compiler, which has resolved and typed it already.
    """

    __slots__ = ("compiled", "entries", "level", "parent", "variables")

    def __init__(
        self,
        entries: Entries,
        parent: Scope | None = None,
        level: int = 0,
        variables: TypeVariables | None = None,
    ) -> None:
        self.entries = entries
        self.parent = parent
        self.level = level
        self.variables = variables
        self.compiled: bool = parent.compiled if parent else False

    def extended(self, entries: Entries) -> Scope:
        return Scope(entries, self, self.level, self.variables)

    def opened(self, module: Module) -> Scope:
        """The scope after `open`, with a new top layer: the module's entries must not change."""
        return self.extended(module.entries).extended({})

    def deeper(self) -> Scope:
        return Scope(self.entries, self.parent, self.level + 1, self.variables)

    def for_definition(self) -> Scope:
        """The same names, with type variables that only this definition's `let` generalises."""
        return Scope(self.entries, self.parent, self.level, TypeVariables(self.level + 1, {}))

    def layers(self) -> Iterator[Entries]:
        """The entries of each layer, innermost first."""
        scope: Scope | None = self
        while scope:
            yield scope.entries
            scope = scope.parent

    def frozen(self) -> Scope:
        """A copy for a closure, which must not see later definitions."""
        *inner, outermost = self.layers()
        copy = Scope(outermost, None, self.level)
        copy.compiled = self.compiled
        for entries in reversed(inner):
            copy = copy.extended(entries.copy())
        return copy

    def find(self, namespace: Namespace[T], name: str, span: Span) -> T | None:
        key = namespace, name
        last_resort = (LAST_RESORT, name) if namespace is MODULE and "#" not in name else None
        scope: Scope | None = self
        while scope is not None:
            entries = scope.entries
            if _ANYTHING in entries and namespace.noun and not tree.has_stamp(name):
                scope._check_not_hidden(key, span)
            entry: T | None = entries.get(key)
            if entry is not None or (last_resort and last_resort in entries):
                if type(entry) not in _NEED_CARE:
                    return entry
                if (entry := scope._meaning(key, span)) is not None:
                    return None if entry is ELSEWHERE else entry
            scope = scope.parent
        return None

    def _meaning(self, key: Key, span: Span) -> Any:
        """What this layer says of the name, if it has no plain definition of it."""
        entry = self.entries.get(key)
        if self.parent and may_lack(self.entries, key) and self.parent._defines(key):
            entry = BY_VERSION
        if type(entry) is Deferred:
            entry = entry.get(key)
        if type(entry) is Skipped:
            raise UnknownNameError(f"`{key[1]}` {entry.why}", span)
        return entry

    def _defines(self, key: Key) -> bool:
        """Whether the name has a meaning under every version of OCaml."""
        return any(key in each and not may_lack(each, key) for each in self.layers())

    def _check_not_hidden(self, key: Key, span: Span) -> None:
        """Raises unless this layer defines the name after its `ANYTHING`, which may hide it."""
        if key in takewhile(_ANYTHING.__ne__, reversed(self.entries)):
            return
        hides = self.parent is not None and any(key in entries for entries in self.layers())
        message = f"`{key[1]}` {self.entries[_ANYTHING].why}"
        raise HiddenNameError(message, span) if hides else UnknownNameError(message, span)

    def lookup(self, namespace: Namespace[T], path: tree.Path, span: Span) -> T:
        """Resolves a path. An unknown module is unsupported, as it may be another library's."""
        if type(path[-1]) is tree.AppliedName:
            return cast("T", self.lookup(TYPES_OF, ("",), span)(path[-1].module, self, path))
        scope = self
        if len(path) > 1:
            members = as_structure(self.lookup(MODULE, path[:-1], span), span).entries
            member: T = members.get((namespace, path[-1]), SKIPPED)
            if type(member) not in _NEED_CARE and _ANYTHING not in members:
                return member
            scope = Scope(members)
        try:
            entry = scope.find(namespace, path[-1], span)
        except UnknownNameError as error:
            message = str(error).replace(path[-1], ".".join(map(tree.plain, path)), 1)
            raise UnknownNameError(message, span) from None
        if entry is not None:
            return entry
        name = ".".join(map(tree.plain, path))
        if namespace is MODULE:
            neighbours = scope.find(NEIGHBOURS, "", span)
            found = neighbours.find(path[-1], span) if neighbours else ""
            if found and any((LAST_RESORT, name) in each for each in [*scope.layers()][:-1]):
                raise UnknownNameError(f"`{name}` {BY_VERSION.why}", span)  # `Stdlib` is open
            found = found or scope.find(LAST_RESORT, path[-1], span) or ""
            if isinstance(found, Module):
                return cast("T", found)
            if neighbours:
                hint = found and f": {found}"
                if scope.compiled:  # dune puts its library's name before a module's
                    name = name.rpartition("__")[2] or name
                raise UnknownModuleError(f"the module `{name}` is not known{hint}", span)
        for entries in scope.layers():
            if _GENERATED in entries:
                raise UnknownNameError(f"`{name}` {entries[_GENERATED].why}", span)
        raise InputError(f"unbound {namespace.noun} `{name}`", span)

    def structure(self, path: tree.Path, span: Span) -> Module:
        return as_structure(self.lookup(MODULE, path, span), span)


def as_structure(module: Module | Functor, span: Span) -> Module:
    if isinstance(module, Functor):
        raise InputError("this is a functor, but a structure is expected", span)
    return module


def with_enclosing_modules(scope: Scope, span: Span) -> Scope:
    """Adds the unfinished modules, so that a `val` for `M.f` may say `M.t` inside `M`."""
    entries: Entries = {}
    for name, module in reversed(scope.find(ENCLOSING, "", span) or ()):
        entries = {(MODULE, name): Module(module.entries | entries)}
    return scope.extended(entries)


def stamped(item: tree.Stamps, scope: Scope) -> Entries:
    """Entries under the stamped names, for what their plain names mean now."""
    entries: Entries = {}
    for kind, name in item.names:
        key = _KINDS[kind], tree.plain(name)
        layer = scope.entries
        if key not in layer:
            layer = next((each for each in scope.layers() if key in each or _ANYTHING in each), {})
        entry, own = layer.get(key, SKIPPED), (key[0], name)
        entries[own] = (
            Deferred(partial(_renamed, entry, key, own)) if type(entry) is Deferred else entry
        )
    return entries


def _renamed(entry: Deferred, key: Key, other: Key) -> Entries:
    return {other: entry.get(key)}


def under_both_names(namespace: Namespace[T], name: str, meaning: T) -> Entries:
    """The compiler's trees know it by its stamp, and annotations by its plain name."""
    return dict.fromkeys([(namespace, tree.plain(name)), (namespace, name)], meaning)


def may_lack(entries: Entries, key: Key) -> bool:
    """Whether the name is the library's there, and perhaps only in some versions of OCaml."""
    entry = entries.get(key)
    if entry is None:
        return key[0] is MODULE and (LAST_RESORT, key[1]) in entries
    return entry is UNDESCRIBED or (type(entry) is Deferred and entry.by_version)


def define(target: Entries, entries: Entries) -> None:
    """Adds entries to `target`, which stays in order of definition even when a name is shadowed."""
    for key, entry in entries.items():
        target.pop(key, None)
        target[key] = entry


def qualified(path: tree.Path, name: str) -> str:
    return ".".join((*path, name))


def target_of(value: Value) -> Binder | External:
    return value.target if isinstance(value, Restricted | Narrowed) else value


def has_value(module: Module, name: str) -> bool:
    """Whether the module has a value of that name, which may be qualified."""
    outer, _, rest = name.partition(".")
    if isinstance(inner := module.entries.get((MODULE, outer)), Module):
        return has_value(inner, rest)
    return (VALUE, name) in module.entries
