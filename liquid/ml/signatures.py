"""Reading module types, and sealing modules with them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from liquid.base.diagnostics import InputError
from liquid.base.record import replaced
from liquid.ml.externals import copied_value, declared_at, library_value, primitive_of
from liquid.ml.matching import (
    Constraints,
    Pairing,
    Reading,
    Unmatched,
    constrain,
    declare_unknown,
    differs_in_labels,
    ignore,
    match_exception,
    recast,
    restrict,
    settled,
    within,
)
from liquid.ml.skipping import skipped_names
from liquid.ml.type_of import Owns, declared_in, like, owns_nothing
from liquid.ml.undescribed import OPTIONAL
from liquid.specs.reader import SpecReader, read_erased, represented
from liquid.syntax import tree
from liquid.typed.crossings import record_crossings
from liquid.typed.declarations import (
    declare_exception,
    declare_types,
    exception_entries,
    group_entries,
    mark_foreign,
)
from liquid.typed.errors import UnsupportedError, unsupported
from liquid.typed.paths import Identity
from liquid.typed.scope import (
    ANYTHING,
    CONSTRUCTOR,
    EXCEPTION,
    FIELD,
    MODULE,
    SIGNATURE,
    TYPE,
    TYPES_OF,
    UNDESCRIBED,
    VALUE,
    Deferred,
    Entries,
    Functor,
    Module,
    Namespace,
    Narrowed,
    Restricted,
    Scope,
    Signature,
    TypeVariables,
    Value,
    as_structure,
    define,
    qualified,
    stamped,
    target_of,
    under_both_names,
    unknown_module,
)
from liquid.typed.sealing import Sealing
from liquid.typed.tree import Declared, External, erase
from liquid.typed.types import GENERIC, Con, Constructor, Field, Row, Type, TypeDecl, TypeVar
from liquid.typed.unification import blame, describe, variables_deeper_than

_With = tree.WithType | tree.WithModule | tree.WithSignature
_CONSTRAINED: dict[type, Namespace[Any]] = {
    tree.WithType: TYPE,
    tree.WithModule: MODULE,
    tree.WithSignature: SIGNATURE,
}


def seal(type: tree.ModuleType, scope: Scope, reading: Reading) -> Module | Functor:
    """Matches `reading.actual` against the type, and returns a module with only what it shows."""
    sealing = reading.sealing or Sealing()
    earlier, skipped = len(sealing.implementations), list[UnsupportedError]()

    def skip(error: UnsupportedError, lost: Module | Functor | None) -> None:
        skipped.append(error)
        reading.skip(error, lost)

    with sealing.opened():
        sealed = read_module_type(type, scope, replaced(reading, sealing=sealing, skip=skip))
    hidden = {each: sealing.known_as(each) for each in [*sealing.implementations][earlier:]}
    if hidden and not sealing.has_untyped_items:
        record_crossings(sealed, hidden, not skipped, _described)
    return Module(sealed.entries, reading.identity) if isinstance(sealed, Module) else sealed


def _described(functor: Functor) -> list[Module | Functor] | None:
    """Reads a functor's result and parameter from its type. None if that is not possible."""
    skipped: list[UnsupportedError] = []
    reading = Reading((), lambda error, _: skipped.append(error), Identity())
    if not functor.result:
        return None
    try:
        param = read_module_type(functor.param, functor.scope, reading) if functor.param else None
        scope = functor.scope.extended(
            under_both_names(MODULE, functor.name or "", param or Module({}))
        )
        result = read_module_type(functor.result, scope, reading.at(functor))
    except (InputError, UnsupportedError):
        return None
    return None if skipped else [result, *filter(None, [param])]


def read_module_type(type: tree.ModuleType, scope: Scope, reading: Reading) -> Module | Functor:
    return settled(_read(type, scope, reading, {}))


def _read(
    type: tree.ModuleType, scope: Scope, reading: Reading, constraints: Constraints
) -> Module | Functor:
    """Reads a module type. Items may stay `Unmatched`, as a larger signature may hide them."""
    match type:
        case tree.Signature(items, span):
            if reading.actual:
                as_structure(reading.actual, span)
            return _read_items(items, scope, reading, constraints)
        case tree.SignaturePath(path, span):
            signature = scope.lookup(SIGNATURE, path, span)
            closure = Scope({}, signature.scope, scope.level)
            return _read(signature.type, closure, reading.used_at(span), constraints)
        case tree.WithType() | tree.WithModule() | tree.WithSignature():
            return _read_constrained(type, scope, reading, constraints)
        case tree.FunctorType(name, param, result, span):
            actual = reading.actual
            if isinstance(actual, Module):
                if actual.is_open_ended:
                    raise unsupported("unknown functors", span)
                raise InputError("this module must be a functor", span)
            key = actual.key if actual and not reading.sealing else reading.identity
            functor = Functor(name, param, scope.frozen(), span, key, None, result, actual)
            functor.sealing, functor.library = reading.sealing, reading.library
            return functor
        case tree.TypeOf(module, span):
            model, owns = _model(module, scope)
            return like(model, owns, reading, constraints, scope.level, span)
        case tree.Unsupported(what, span):
            raise unsupported(what, span)


def _model(module: tree.ModuleExpr, scope: Scope) -> tuple[Module | Functor, Owns]:
    if isinstance(module, tree.ModulePath):
        return _named_module(module, scope), declared_in(module.path[-1])
    model = scope.lookup(TYPES_OF, ("",), module.span)(module, scope, ("_",))
    return model, declared_in("_")


def _read_constrained(
    type: _With, scope: Scope, reading: Reading, outer: Constraints
) -> Module | Functor:
    """Reads `S with ...`. An outer constraint on the same name wins, unless this one erases it."""
    namespace, path = _CONSTRAINED[type.__class__], type.path
    own: Constraints = {(namespace, path): (type, scope)}
    if type.erased:
        outer = {
            key: each
            for key, each in outer.items()
            if key[1][: len(path)] != path or key[0] is not namespace and len(key[1]) == len(path)
        }
    module = _read(type.base, scope, reading, {**own, **outer})
    return _after(type, namespace, path, as_structure(module, type.span))


def _after(constraint: _With, namespace: Namespace[Any], path: tree.Path, module: Module) -> Module:
    """Checks that the constraint has found its declaration, and erases that if it is to."""
    key = (namespace, path[0]) if len(path) == 1 else (MODULE, path[0])
    entry = module.entries.get(key)
    if entry is None and not module.is_open_ended:
        raise InputError(f"this signature has no `{'.'.join(constraint.path)}`", constraint.span)
    if len(path) > 1 and isinstance(entry, Module):
        entries = module.entries | {key: _after(constraint, namespace, path[1:], entry)}
    elif len(path) == 1 and constraint.erased:
        entries = {
            other: each
            for other, each in module.entries.items()
            if other != key and not (isinstance(each, Constructor | Field) and each.owner is entry)
        }
    else:
        return module
    return Module(entries, module.key)


def _read_items(
    items: Sequence[tree.SignatureItem], scope: Scope, reading: Reading, constraints: Constraints
) -> Module:
    shown: Entries = {}
    scope = scope.extended({})
    for item in items:
        if isinstance(item, tree.Stamps):
            scope.entries.update(stamped(item, scope))
            continue
        if isinstance(item, (tree.Open, tree.Substitution)):
            scope = scope.opened(Module(_local_names(item, scope, reading)))
            continue
        if isinstance(item, tree.RecursiveSignatures):
            entries = read_recursive(item, scope, reading)
        elif reading.lazily and isinstance(item, tree.Val | tree.ModuleDecl | tree.Module):
            namespace = VALUE if isinstance(item, tree.Val) else MODULE
            read = partial(_read_or_skip, item, scope, reading, constraints)
            entries = {(namespace, item.name or "_"): Deferred(read)}
        else:
            entries = _read_or_skip(item, scope, reading, constraints)
        define(shown, entries)
        define(scope.entries, entries)
        for key, entry in entries.items():
            if isinstance(entry, Unmatched):
                scope.entries[key] = entry.meanwhile
    return reading.module(shown)


def read_recursive(item: tree.RecursiveSignatures, scope: Scope, reading: Reading) -> Entries:
    """Reads module types that mention each other's types. A draft finds what those are called, and
    each of its types then becomes an abbreviation of the real one."""
    members = {n: tree.ModuleDecl(tree.plain(n), type, type.span) for n, type in item.modules}
    inner = scope.extended({(MODULE, name): unknown_module() for name in members})

    def read_all(how: Reading) -> Entries:
        found = [_read_or_skip(member, inner, how, {}) for member in members.values()]
        return {key: entry for each in found for key, entry in each.items()}

    drafts = read_all(Reading(reading.path, ignore, Identity()))
    inner.entries |= {(MODULE, name): drafts[MODULE, tree.plain(name)] for name in members}
    if isinstance(reading.actual, Module):
        _abbreviate(drafts, reading.actual.entries)
    modules = read_all(replaced(reading, lazily=False))
    _abbreviate(drafts, modules)
    return modules


def _abbreviate(drafts: Entries, real: Entries) -> None:
    for key, draft in drafts.items():
        if (other := real.get(key)) is draft:
            pass
        elif isinstance(draft, Module) and isinstance(other, Module):
            _abbreviate(draft.entries, other.entries)
        elif isinstance(draft, TypeDecl) and isinstance(other, TypeDecl):
            draft.manifest, draft.nameless = Con(other, draft.params), True
            draft.constructors = draft.fields = draft.hidden = None


def _read_or_skip(
    item: tree.SignatureItem, scope: Scope, reading: Reading, constraints: Constraints
) -> Entries:
    try:
        return read_item(item, scope, reading, constraints)
    except UnsupportedError as error:
        return _skip_item(item, error, reading)
    except InputError as error:
        if scope.compiled:
            return _skip_item(item, UnsupportedError(str(error), error.diagnostic.span), reading)
        if not reading.actual or isinstance(item, tree.IncludeSignature):
            raise
        return _unmatched(item, error, scope, reading, constraints)


def _local_names(item: tree.Open | tree.Substitution, scope: Scope, reading: Reading) -> Entries:
    """The names from an `open` or a `:=` item, which only the rest of the signature sees."""
    meant = item.item if isinstance(item, tree.Substitution) else item
    try:
        if isinstance(meant, tree.Open):
            return as_structure(_named_module(meant.module, scope), item.span).entries
        entries = read_item(meant, scope, Reading(reading.path, ignore, Identity()), {})
    except UnsupportedError as error:
        reading.give_up(error, None)
        return skipped_names(meant, [], reading.path)
    for entry in entries.values():
        if isinstance(entry, TypeDecl):
            entry.nameless = not isinstance(entry.manifest, Row)  # a row may be recursive
    return entries


def _unmatched(
    item: tree.SignatureItem,
    error: InputError,
    scope: Scope,
    reading: Reading,
    constraints: Constraints,
) -> Entries:
    """Marks an item that the module lacks. Raises the error if the item itself is wrong."""
    try:
        entries = read_item(item, scope, Reading(reading.path, ignore, Identity()), constraints)
    except UnsupportedError:
        raise error from None
    declared = [key for key in entries if key[0] not in (CONSTRUCTOR, FIELD)]
    return {key: Unmatched(error, entries[key]) for key in declared}


def read_item(
    item: tree.SignatureItem, scope: Scope, reading: Reading, constraints: Constraints
) -> Entries:
    match item:
        case tree.Val():
            return {(VALUE, item.name): _read_value(item, scope, reading)}
        case tree.Types():
            return _read_types(item, scope, reading, constraints)
        case tree.ExceptionDecl(constructor, _, span):
            view = declare_exception(item, scope, reading.library or reading.path)
            if reading.foreign:
                mark_foreign(view)
            if reading.actual:
                actual = reading.implementation(EXCEPTION, constructor.name, span)
                match_exception(view, actual, span)
            return exception_entries(item, view)
        case tree.ModuleDecl(name) | tree.Module(name) if name:
            return {(MODULE, name): _read_module(name, item, scope, reading, constraints)}
        case tree.ModuleTypeDecl(name):
            match constraints.get((SIGNATURE, (name,))):
                case tree.WithSignature(_, _, type), outer:
                    return {(SIGNATURE, name): Signature(type, outer.frozen())}
            return signature_entries(item, scope, reading.actual)
        case tree.IncludeSignature(type, span):
            return as_structure(_read(type, scope, reading.at(item), constraints), span).entries
        case tree.Unsupported(what, span):
            raise unsupported(what, span)
    return {}


def _read_value(val: tree.Val, scope: Scope, reading: Reading) -> object:
    if OPTIONAL in val.attributes:
        return _optional_value(val, scope, reading)
    if reading.library is not None:
        return Deferred(partial(_trusted, val, scope, reading))
    if reading.actual:
        return _match_value(val, scope, reading)
    known = library_value(val, scope) or copied_value(val, scope, reading.path)
    return known or assumed(val, scope, reading.path)


def _optional_value(val: tree.Val, scope: Scope, reading: Reading) -> object:
    """A value of one of the library's signatures that an implementation need not have."""
    given = reading.actual.entries if isinstance(reading.actual, Module) else {}
    entry = given.get((VALUE, val.name), UNDESCRIBED)
    if not reading.actual or isinstance(entry, Deferred):
        plain = replaced(val, attributes=tuple([a for a in val.attributes if a != OPTIONAL]))
        entries = read_item(plain, scope, reading, {})
        return Deferred(lambda: entries, by_version=True)
    if reading.sealing and entry is not UNDESCRIBED:
        reading.sealing.has_untyped_items = True
    return entry


def signature_entries(
    item: tree.ModuleTypeDecl, scope: Scope, actual: Module | Functor | None
) -> Entries:
    """An abstract module type is that of the `actual` module, or else shows nothing."""
    key = SIGNATURE, item.name
    if item.type is None and isinstance(actual, Module) and key in actual.entries:
        return {key: actual.entries[key]}
    return {key: Signature(item.type or tree.Signature((), item.span), scope.frozen())}


def _skip_item(item: tree.SignatureItem, error: UnsupportedError, reading: Reading) -> Entries:
    """Skips an unsupported item. A type stays the module's own, and any other member escapes."""
    actual = reading.actual.entries if isinstance(reading.actual, Module) else {}
    entries = skipped_names(item, [actual], reading.path)
    anything = (ANYTHING, "") in entries
    lost = {key: entry for key, entry in actual.items() if anything or key in entries}
    reading.give_up(error, Module(lost) if lost else None)
    for key, entry in entries.items():
        if isinstance(entry, TypeDecl):
            entry.foreign = True
            entries[key] = actual.get(key, entry)
    return entries


def _named_module(module: tree.ModuleExpr, scope: Scope) -> Module | Functor:
    assert isinstance(module, tree.ModulePath)  # the grammar has nothing else in a signature
    return scope.lookup(MODULE, module.path, module.span)


def _read_module(
    name: str,
    item: tree.ModuleDecl | tree.Module,
    scope: Scope,
    reading: Reading,
    constraints: Constraints,
) -> Module | Functor:
    if isinstance(item, tree.Module):
        return _named_module(item.body, scope)
    inner = within(constraints, name)

    def inside() -> Reading:
        span = item.type.span
        return reading.inside(name, reading.actual and reading.implementation(MODULE, name, span))

    match constraints.get((MODULE, (name,))):
        case tree.WithModule(_, _, path, erased, span), outer:
            model = outer.lookup(MODULE, path, span)
            read_module_type(item.type, scope, Reading(path, ignore, Identity(), model))  # it fits
            if erased:
                return model
            return settled(like(model, owns_nothing, inside(), inner, scope.level, span))
    return settled(_read(item.type, scope, inside(), inner))


def _read_types(
    item: tree.Types, scope: Scope, reading: Reading, constraints: Constraints
) -> Entries:
    decls = declare_types(item, scope, reading.path)
    required = dict(zip(item.decls, decls, strict=True))
    for syntax, decl in list(required.items()):
        if constraint := constraints.get((TYPE, (syntax.name,))):
            constrain(decl, constraint)
            if constraint[0].erased:
                del required[syntax]
    if reading.actual:
        actuals = {s: reading.implementation(TYPE, s.name, s.span) for s in required}
        for pairing in [Pairing(d, actuals[s], reading, s.span) for s, d in required.items()]:
            pairing.compare(scope.compiled)
        return group_entries(item, decls)
    declare_unknown(decls, reading.at(item))
    if reading.library and reading.library != reading.path:
        for syntax, decl in required.items():  # `M.t` is a `Map.Make.t` of its own
            if not (decl.manifest or decl.constructors or decl.fields):
                name = qualified(reading.library, syntax.name)
                own = TypeDecl(name, decl.params, decl.variance, span=decl.span)
                decl.hidden = Con(own, decl.params)
    return group_entries(item, decls)


def _match_value(val: tree.Val, scope: Scope, reading: Reading) -> Restricted:
    actual, level = reading.implementation(VALUE, val.name, val.span), scope.level
    assert not isinstance(actual, Narrowed)
    variables = TypeVariables(level + 1, {})
    type = read_erased(val.type, scope, variables)
    named = [variable for variable in variables.names.values() if isinstance(variable, TypeVar)]
    if value := restrict(actual, type, named, level, val.primitive is not None, val.span):
        return declared_at(reading.located(val.span), value)
    if scope.compiled:
        own = read_erased(val.type, scope, variables := TypeVariables(level + 1, {}))
        if again := recast(actual, own, variables.names.values(), reading, level, val.span):
            return Restricted(
                again, TypeVar(GENERIC, own), again.quantified, again.quantified, False
            )
    declared = assumed(val, scope, ()).type
    has, says = describe(actual.type) + describe(declared)
    message = f"`{val.name}` has type {has}, but its signature says {says}"
    if _is_borrowed(actual, val, reading) and differs_in_labels(actual, declared, val.span):
        raise UnsupportedError(f"{message}, which needs `-nolabels`", val.span)
    raise blame(message, val.span, actual.type, declared)


def _is_borrowed(value: Value, val: tree.Val, reading: Reading) -> bool:
    """Whether another module defines it. Where this one does, a wrong label is a mistake."""
    target = target_of(value)
    if isinstance(target, External) or target.name != qualified(reading.path, val.name):
        return True
    stems = {os.path.splitext(each.span.source.path)[0] for each in (target, val)}
    return len(stems) > 1


def _trusted(val: tree.Val, scope: Scope, reading: Reading) -> Entries:
    assert reading.library is not None
    spec = SpecReader(scope, TypeVariables(GENERIC, {})).read(val.type)
    type, declared = erase(spec), Declared(represented(spec), {}, val.attributes, val.span)
    name = qualified(reading.library, val.name)
    return {(VALUE, val.name): External(name, type, _generic_variables(type), declared)}


def assumed(val: tree.Val, scope: Scope, path: tree.Path) -> External:
    """A value of which only the ML type is known."""
    type = read_erased(val.type, scope, TypeVariables(GENERIC, {}))
    name = qualified(path, val.name)
    return External(name, type, _generic_variables(type), None, primitive_of(val))


def _generic_variables(type: Type) -> tuple[TypeVar, ...]:
    """The quantified variables. Any other is the `(type a)` of a function around the module."""
    return tuple(variables_deeper_than(GENERIC - 1, type))
