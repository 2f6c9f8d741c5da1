"""Module types: what a module is assumed to hold, and what it shows once it is sealed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from liquid.diagnostics import InputError
from liquid.ml.declarations import (
    declare_exception,
    declare_types,
    exception_entries,
    group_entries,
    mark_foreign,
    named_in,
    repeat_constructor,
    repeat_definition,
    same_types,
)
from liquid.ml.errors import UnsupportedError, unsupported
from liquid.ml.primitives import library_value, primitive_of
from liquid.ml.scope import (
    ANYTHING,
    EXCEPTION,
    MODULE,
    SIGNATURE,
    TYPE,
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
    T,
    TypeVariables,
    Value,
    as_structure,
    define,
    qualified,
)
from liquid.ml.skipping import skipped_names
from liquid.ml.specs import SpecReader, erase
from liquid.ml.typed import Declared, External
from liquid.ml.types import (
    EXN,
    GENERIC,
    Con,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    applied,
    at_instance,
)
from liquid.ml.unification import (
    Mismatch,
    blame,
    describe,
    still_general,
    unify,
    variables_deeper_than,
)
from liquid.ml.variables import instantiate
from liquid.record import Record
from liquid.source import Span
from liquid.syntax import tree

Constraint = tuple[tree.WithType | tree.WithModule, Scope]
Constraints = dict[tree.Path, Constraint]  # each is removed when it is applied

# Told of a declaration that is unsupported, and of what implements it, which is then out of sight.
Skip = Callable[[UnsupportedError, Module | Functor | None], None]


class Reading(Record):
    """Why a module type is read."""

    path: tree.Path  # the name that its types get
    skip: Skip
    actual: Module | Functor | None = None  # what must match it; if none, it is taken on trust
    abstracted: list[TypeDecl] | None = None  # collects the types to hide; if none, they show
    library: tree.Path | None = None  # the name of its values, if their refinements are trusted

    @property
    def foreign(self) -> bool:
        """Whether nothing is known of what it describes but what it says."""
        return not self.actual and self.library is None

    def inside(self, name: str, actual: Module | Functor | None) -> Reading:
        library = None if self.library is None else (*self.library, name)
        return Reading((*self.path, name), self.skip, actual, self.abstracted, library)


def seal(
    actual: Module | Functor, type: tree.ModuleType, scope: Scope, path: tree.Path, skip: Skip
) -> Module | Functor:
    """While values are matched, an abstract type is an abbreviation. Then it is hidden."""
    abstracted: list[TypeDecl] = []
    sealed = read_module_type(type, scope, Reading(path, skip, actual, abstracted), {})
    _toggle(abstracted)
    return sealed


@contextmanager
def revealed(abstracted: Sequence[TypeDecl]) -> Iterator[None]:
    """A sealed functor's result is matched late, with the view that its neighbours had."""
    _toggle(abstracted)
    try:
        yield
    finally:
        _toggle(abstracted)


def _toggle(abstracted: Sequence[TypeDecl]) -> None:
    for decl in abstracted:
        decl.manifest, decl.hidden = decl.hidden, decl.manifest


def read_module_type(
    type: tree.ModuleType, scope: Scope, reading: Reading, constraints: Constraints
) -> Module | Functor:
    match type:
        case tree.Signature(items, span):
            if reading.actual:
                as_structure(reading.actual, span)
            return _read_items(items, scope, reading, constraints)
        case tree.SignaturePath(path, span):
            signature = scope.lookup(SIGNATURE, path, span)
            closure = Scope({}, signature.scope, scope.level)
            return read_module_type(signature.type, closure, reading, constraints)
        case tree.WithType(base, path) | tree.WithModule(base, path):
            constraints[path] = type, scope
            module = read_module_type(base, scope, reading, constraints)
            unused = constraints.pop(path, None)
            if unused and not (isinstance(module, Module) and module.is_open_ended):
                raise InputError(f"this signature has no `{'.'.join(path)}`", type.span)
            return module
        case tree.FunctorType(name, param, result, span):
            if isinstance(reading.actual, Module):
                if reading.actual.is_open_ended:
                    raise unsupported("unknown functors", span)
                raise InputError("this module must be a functor", span)
            functor = Functor(name, param, scope.frozen(), span, None, result, reading.actual)
            functor.abstracted, functor.library = reading.abstracted, reading.library
            return functor
        case tree.TypeOf(tree.ModulePath(path, span)):
            return _like(scope.structure(path, span), reading, span)
        case tree.TypeOf(span=span):
            raise unsupported("module types taken from an unnamed module", span)
        case tree.Unsupported(what, span):
            raise unsupported(what, span)


def _like(model: Module, reading: Reading, span: Span) -> Module:
    """`module type of M`, for a module that has the very types and values of `M`."""
    actual = reading.actual
    if isinstance(actual, Module) and model.entries.keys() <= actual.entries.keys():
        entries = {key: actual.entries[key] for key in model.entries}
        if all(entries[key] is entry for key, entry in model.entries.items() if key[0] is TYPE):
            return Module(entries)
    raise unsupported("uses of `module type of` for anything but an extension of a module", span)


def _read_items(
    items: Sequence[tree.SignatureItem], scope: Scope, reading: Reading, constraints: Constraints
) -> Module:
    shown: Entries = {}
    erased = {
        (TYPE if isinstance(constraint, tree.WithType) else MODULE, path[0])
        for path, (constraint, _) in constraints.items()
        if constraint.erased and len(path) == 1
    }
    scope = scope.extended({})
    for item in items:
        try:
            if isinstance(item, tree.Open):
                entries = as_structure(_named_module(item.module, scope), item.span).entries
            else:
                entries = read_item(item, scope, reading, constraints)
        except UnsupportedError as error:
            entries = _skip_item(item, error, reading, constraints)
        if isinstance(item, tree.Open):
            scope = scope.opened(Module(entries))
            continue
        define(scope.entries, entries)
        define(shown, {key: entry for key, entry in entries.items() if key not in erased})
        erased -= entries.keys()  # a later declaration of the name is another one
    return Module(shown)


def read_item(
    item: tree.SignatureItem, scope: Scope, reading: Reading, constraints: Constraints
) -> Entries:
    match item:
        case tree.Val(name) if "omitted" in item.attributes:  # only some versions of OCaml have it
            given = reading.actual.entries if isinstance(reading.actual, Module) else {}
            return {(VALUE, name): given.get((VALUE, name), UNDESCRIBED)}
        case tree.Val(name) if reading.library is not None:
            return {(VALUE, name): Deferred(lambda: _trusted(item, scope, reading))}
        case tree.Val(name) if reading.actual is None:
            return {(VALUE, name): library_value(item, scope) or assumed(item, scope, reading.path)}
        case tree.Val(name):
            return {(VALUE, name): _match_value(item, scope, reading)}
        case tree.Types():
            return _read_types(item, scope, reading, constraints)
        case tree.ExceptionDecl(constructor):
            view = declare_exception(item, scope, reading.library or reading.path)
            if reading.foreign:
                mark_foreign(view)
            if reading.actual:
                original = _implementation(EXCEPTION, constructor.name, reading, item.span)
                if not repeat_constructor(view, original, Con(EXN)):
                    raise _differs(
                        "exception", constructor.name, item.span, *view.args, *original.args
                    )
            return exception_entries(item, view)
        case tree.ModuleDecl(name, type) if name:
            return {(MODULE, name): _read_module(name, type, scope, reading, constraints)}
        case tree.Module(name, body) if name:
            return {(MODULE, name): _named_module(body, scope)}
        case tree.ModuleTypeDecl():
            return signature_entries(item, scope)
        case tree.IncludeSignature(type, span):
            return as_structure(read_module_type(type, scope, reading, constraints), span).entries
        case tree.Unsupported(what, span):
            raise unsupported(what, span)
    return {}


def signature_entries(item: tree.ModuleTypeDecl, scope: Scope) -> Entries:
    if item.type is None:
        raise unsupported("abstract module types", item.span)
    return {(SIGNATURE, item.name): Signature(item.type, scope.frozen())}


def _skip_item(
    item: tree.SignatureItem, error: UnsupportedError, reading: Reading, constraints: Constraints
) -> Entries:
    """A type is left as the module has it. What else the item may describe is out of sight."""
    actual = reading.actual.entries if isinstance(reading.actual, Module) else {}
    entries = skipped_names(item, [actual], reading.path)
    anything = (ANYTHING, "") in entries and not isinstance(item, tree.Open)
    for path in list(constraints):
        if (TYPE, path[0]) in entries or (MODULE, path[0]) in entries:
            del constraints[path]
    lost = {key: entry for key, entry in actual.items() if anything or key in entries}
    reading.skip(error, Module(lost) if lost else None)
    for key, entry in entries.items():
        if isinstance(entry, TypeDecl):
            entry.foreign = True
            entries[key] = actual.get(key, entry)
    return entries


def _named_module(module: tree.ModuleExpr, scope: Scope) -> Module | Functor:
    if not isinstance(module, tree.ModulePath):
        raise unsupported("functor applications in signatures", module.span)
    return scope.lookup(MODULE, module.path, module.span)


def _implementation(namespace: Namespace[T], name: str, reading: Reading, span: Span) -> T:
    assert isinstance(reading.actual, Module)
    try:
        return Scope(reading.actual.entries).lookup(namespace, (name,), span)
    except InputError:
        message = f"the {namespace.noun} `{name}` is required, but the module does not define it"
        raise InputError(message, span) from None


def _differs(noun: str, name: str, span: Span, *types: Type) -> Exception:
    return blame(f"the module's {noun} `{name}` does not match this declaration", span, *types)


def _read_module(
    name: str, type: tree.ModuleType, scope: Scope, reading: Reading, constraints: Constraints
) -> Module | Functor:
    inner = {path[1:]: constraints.pop(path) for path in list(constraints) if path[0] == name}
    match inner.pop((), None):
        case tree.WithModule(_, _, path, erased, span), outer:
            if erased or not reading.actual:
                return outer.lookup(MODULE, path, span)
            reading = Reading(reading.path, reading.skip, reading.actual)  # its types show
    actual = _implementation(MODULE, name, reading, type.span) if reading.actual else None
    module = read_module_type(type, scope, reading.inside(name, actual), inner)
    constraints |= {(name, *path): unused for path, unused in inner.items()}
    return module


def _read_types(
    item: tree.Types, scope: Scope, reading: Reading, constraints: Constraints
) -> Entries:
    decls = declare_types(item, scope, reading.path)
    required = dict(zip(item.decls, decls, strict=True))
    for syntax, decl in list(required.items()):
        if reading.foreign:
            mark_foreign(decl)
        match constraints.pop((syntax.name,), None):
            case tree.WithType() as constraint, outer:
                _constrain(decl, constraint, outer)
                if constraint.erased:
                    del required[syntax]
    if reading.actual:
        _match_types(required, reading)
    elif reading.library and reading.library != reading.path:
        for syntax, decl in required.items():  # `M.t` is a `Map.Make.t` of its own
            if not (decl.manifest or decl.constructors or decl.fields):
                name = qualified(reading.library, syntax.name)
                own = TypeDecl(name, decl.params, decl.variance, span=decl.span)
                decl.hidden = Con(own, decl.params)
    return group_entries(item, decls)


def _constrain(decl: TypeDecl, constraint: tree.WithType, scope: Scope) -> None:
    (equal,) = declare_types(tree.Types(False, (constraint.decl,), constraint.span), scope, ())
    if len(equal.params) != len(decl.params):
        raise InputError(f"`{equal.name}` has another number of parameters", constraint.span)
    body = equal.manifest or equal.hidden
    assert body
    decl.manifest, decl.variance = at_instance(body, Con(equal, decl.params)), equal.variance
    decl.nameless = constraint.erased
    if (decl.constructors or decl.fields) and not repeat_definition(decl, decl.manifest):
        raise _differs("type", equal.name, constraint.span, *named_in(decl))


def _match_types(group: dict[tree.TypeDecl, TypeDecl], reading: Reading) -> None:
    """Each declaration becomes an abbreviation of its implementation, and is compared with it."""
    actuals = {syntax: _implementation(TYPE, syntax.name, reading, syntax.span) for syntax in group}
    claims = {syntax: decl.manifest or decl.hidden for syntax, decl in group.items()}
    for syntax, decl in group.items():
        if len(actuals[syntax].params) != len(decl.params):
            raise _differs("type", syntax.name, syntax.span)
        if not decl.manifest:
            decl.manifest, decl.hidden = applied(actuals[syntax], decl.params), None
            if reading.abstracted is not None:
                reading.abstracted.append(decl)
    for syntax, decl in group.items():
        actual, claim = Con(actuals[syntax], decl.params), claims[syntax]
        equal: Type = actual
        if decl.private and actual.decl.private and actual.decl.hidden:  # both are `private int`
            equal = at_instance(actual.decl.hidden, actual)
        fits = not claim or same_types([claim], [equal], decl)
        if decl.constructors is not None or decl.fields:
            fits = fits and repeat_definition(decl, actual)
        elif not claim:
            variances = zip(actual.decl.variance, decl.variance, strict=True)
            fits = not any(real & ~declared for real, declared in variances)
        if not fits:
            involved = [*named_in(decl), *named_in(actual.decl), claim or equal, equal]
            raise _differs("type", syntax.name, syntax.span, *involved)
        decl.nameless = reading.abstracted is None and not isinstance(decl.manifest, Row)


def _match_value(val: tree.Val, scope: Scope, reading: Reading) -> Restricted:
    actual = _implementation(VALUE, val.name, reading, val.span)
    assert not isinstance(actual, Narrowed)
    if value := restrict(actual, val, scope):
        return value
    declared = assumed(val, scope, ()).type
    has, says = describe(actual.type) + describe(declared)
    message = f"`{val.name}` has type {has}, but its signature says {says}"
    raise blame(message, val.span, actual.type, declared)


def _trusted(val: tree.Val, scope: Scope, reading: Reading) -> Entries:
    assert reading.library is not None
    spec = SpecReader(scope, TypeVariables(GENERIC, {})).read(val.type)
    type, declared = erase(spec), Declared(spec, {}, val.attributes, val.span)
    name = qualified(reading.library, val.name)
    return {(VALUE, val.name): External(name, type, _generic_variables(type), declared)}


def assumed(val: tree.Val, scope: Scope, path: tree.Path) -> External:
    """A value of which only the ML type is known."""
    type = erase(SpecReader(scope, TypeVariables(GENERIC, {})).read(val.type))
    name = qualified(path, val.name)
    return External(name, type, _generic_variables(type), None, primitive_of(val))


def _generic_variables(type: Type) -> tuple[TypeVar, ...]:
    """Any other is the `(type a)` of a function around the module."""
    return tuple(variables_deeper_than(GENERIC - 1, type))


def restrict(value: Value, val: tree.Val, scope: Scope) -> Restricted | None:
    """The value at the type that `val` gives it, if that is an instance of its own."""
    assert not isinstance(value, Narrowed)
    level = scope.level
    variables = TypeVariables(level + 1, {})
    type = erase(SpecReader(scope, variables).read(val.type))
    named = [variable for variable in variables.names.values() if isinstance(variable, TypeVar)]
    use = instantiate(value, level + 1, val.span)
    try:
        unify(use.type, type)
    except Mismatch:
        return None
    if not still_general(named, level):
        return None
    quantified = tuple(variables_deeper_than(level, type))
    for variable in quantified:
        variable.level = GENERIC
    return Restricted(use.target, type, quantified, use.instance, val.primitive is not None)
