"""The typing rules of modules, which flatten a file into one list of definitions."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

from liquid.base.diagnostics import InputError, TooLarge
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml.arguments import forget_paths, has_path, record_dependence
from liquid.ml.bindings import infer_let, is_value
from liquid.ml.clients import Clients
from liquid.ml.expressions import Expressions
from liquid.ml.externals import declared_at, library_value
from liquid.ml.matching import Reading
from liquid.ml.patterns import ANY
from liquid.ml.renewal import renewed
from liquid.ml.signatures import assumed, read_module_type, read_recursive, seal, signature_entries
from liquid.ml.sites import Site
from liquid.ml.skipping import escape, functors_in, in_doubt, skip_item, unchecked_code
from liquid.ml.tables import Table
from liquid.specs.annotations import Annotations
from liquid.specs.library_files import is_built_in
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.declarations import (
    declare_exception,
    declare_types,
    exception_entries,
    group_entries,
)
from liquid.typed.errors import UnknownNameError, UnsupportedError, unsupported
from liquid.typed.paths import Identity, share_types
from liquid.typed.primitives import TABLE
from liquid.typed.scope import (
    BY_VERSION,
    ENCLOSING,
    MODULE,
    TYPE,
    VALUE,
    Entries,
    Functor,
    Module,
    Restricted,
    Scope,
    Value,
    as_structure,
    define,
    stamped,
    target_of,
    under_both_names,
    unknown_module,
)
from liquid.typed.types import TypeDecl
from liquid.typed.unification import SIZE_LIMIT, TypeTooLarge

Applications = dict[tuple[Functor, Module | Functor], Module | Functor]


class Structures:
    def __init__(self, annotations: Annotations, for_types: Applications | None = None) -> None:
        self._annotations = annotations
        self._for_types = for_types  # if its code is not kept, and so applies no functor
        self._for_clients = False  # in the body of a functor that they may apply many times
        self.clients = Clients(self.apply_to_unknown)
        self.sealed: list[Module | Functor] = []  # each result of a signature constraint
        self._expressions = Expressions(annotations, self._local_item)

    def structure(
        self, syntax: tree.File | tree.Structure, scope: Scope, site: Site
    ) -> tuple[Module, Scope]:
        """Infers a structure. Returns its module, and the scope at its end."""
        module, items = Module({}, site.identity), syntax.items
        placement = self._annotations.placement
        visit = placement.enter(syntax)
        scope = scope.extended({})
        if site.path and items:
            enclosing = scope.find(ENCLOSING, "", items[0].span) or ()
            outer = enclosing[: len(site.path) - 1]
            scope.entries[ENCLOSING, ""] = (*outer, (site.path[-1], module))
        for item in items:
            placement.reach(visit, item.span, scope)
            entries = self._item_or_skip(item, scope.for_definition(), site)
            if isinstance(item, tree.Open):
                scope = scope.opened(Module(entries))
            elif isinstance(item, tree.Stamps):
                scope.entries.update(entries)
            else:
                if isinstance(item, tree.Include) and item.names is None:
                    doubtful = in_doubt(module, entries)
                    self.clients.give_away(doubtful, item.span, site)
                    entries = entries | dict.fromkeys(doubtful.entries, BY_VERSION)
                define(scope.entries, entries)
                define(module.entries, entries)
        if isinstance(syntax, tree.Structure):
            placement.leave(visit, scope)
        return module, scope

    def _item_or_skip(self, item: tree.Item, scope: Scope, site: Site) -> Entries:
        done, handed = len(site.lets), len(self.clients.exposed)
        skipped = self._expressions.skipped
        earlier = len(skipped)
        try:
            entries = self._item(item, scope, site)
        except TypeTooLarge:
            message = f"a type in this definition passes the limit of {SIZE_LIMIT:,} parts"
            raise TooLarge(message, item.span) from None
        except (UnsupportedError, InputError) as error:
            if isinstance(error, InputError):
                if not self._expressions.has_gone_astray(error, scope):
                    raise
                error = UnsupportedError(str(error), error.diagnostic.span)
            self.clients.skip(site, error, None)
            site.lets[done:], entries = skip_item(item, scope, site.path)
            if types := [each for each in entries.values() if isinstance(each, TypeDecl)]:
                share_types(types, site.identity.inner(item).inner("skipped"))
            del self.clients.exposed[handed:]
            self.clients.expose(functors_in(item, scope), site)
        if site.unsupported is not None:
            site.unsupported.extend(skipped[earlier:])
            del skipped[earlier:]
        return entries

    def _unknown_for(self, module: Module | Functor, error: UnsupportedError, site: Site) -> Module:
        """The result of an unknown signature or functor. The module that it is given escapes."""
        self.clients.skip(site, error, module)
        site.lets.append(unchecked_code(error.diagnostic.span))
        return unknown_module()

    def _local_item(self, item: tree.Item, scope: Scope, lets: list[typed.Let]) -> Scope:
        entries = self._item(item, scope, Site((), lets, None, Identity()))
        return scope.opened(Module(entries))

    def _item(self, item: tree.Item, scope: Scope, site: Site) -> Entries:
        match item:
            case tree.Let():
                check = self._expressions.check
                lets, entries = infer_let(item, scope, site.path, check, self._annotations)
                site.lets.extend(lets)
                return entries
            case tree.Eval(expr, span):
                value = self._expressions.infer(expr, scope.deeper())
                site.lets.append(typed.Let(False, (typed.Binding(ANY, value, span),)))
                return {}
            case tree.Types():
                decls = declare_types(item, scope, site.path)
                originals = share_types(decls, site.identity.inner(item))
                self._annotations.placement.declare(item, originals)
                return group_entries(item, decls)
            case tree.ExceptionDecl():
                exception = declare_exception(item, scope, site.path)
                exception.own |= not item.same_as
                return exception_entries(item, exception)
            case tree.Val(name):
                return {(VALUE, name): self._external(item, scope, site)}
            case tree.Module(name, body):
                module = self._module(body, scope, site.inside(name or "_"))
                if isinstance(module, Functor) and _is_path(body):
                    module = module.alias()
                return {(MODULE, name): module} if name else {}
            case tree.ModuleTypeDecl():
                return signature_entries(item, scope, None)
            case tree.Open(body, span, names) | tree.Include(body, span, names) if (
                names is not None
            ):
                # The library's signatures have the names of all versions of OCaml.
                entries = as_structure(self._module(body, scope, site), span).entries
                named = (VALUE, MODULE, TYPE)
                return {k: e for k, e in entries.items() if k[1] in names or k[0] not in named}
            case tree.Open(body, span) | tree.Include(body, span):
                return as_structure(self._module(body, scope, site), span).entries
            case tree.Stamps():
                return stamped(item, scope)
            case tree.Pack(name, body, type, span):
                actual = self._module(body, scope, site)
                shown = read_module_type(type, scope, self.reading(site, actual))
                self.clients.hand_over_argument(shown, site)
                table = Table(site.lets, span)
                table.store(shown, scope.level)
                return {(VALUE, name): table.binder}
            case tree.RecursiveModules():
                try:
                    return self._recursive(item, scope, site)
                except InputError as error:  # inside `A`, OCaml knows that `A.t` is `t`
                    if self._annotations.cover(error.diagnostic.span):
                        raise
                    message = f"these recursive modules cannot be typed: {error}"
                    raise UnsupportedError(message, error.diagnostic.span) from None
            case tree.Unsupported(what, span):
                raise unsupported(what, span)

    def _recursive(self, item: tree.RecursiveModules, scope: Scope, site: Site) -> Entries:
        """Each module is known only by its signature, as a parameter is."""
        table, inner = Table(site.lets, item.span), scope.extended({})
        types = tuple([(name, module.type) for name, module in item.modules])
        reading = self.reading(site.at("forward"), None)
        described = read_recursive(tree.RecursiveSignatures(types, item.span), scope, reading)
        forward = {
            n: Scope(described).lookup(MODULE, (tree.plain(n),), item.span) for n, _ in types
        }
        inner.entries |= {(MODULE, n): table.fetch(each, True, n) for n, each in forward.items()}
        active, modules = 0, {}
        for name, module in item.modules:
            first = len(site.lets)
            defined = self._module(module, inner, site.inside(tree.plain(name)))
            values = [binding.value for let in site.lets[first:] for binding in let.bindings]
            active += not all(is_value(e) or isinstance(e, typed.Unchecked) for e in values)
            self.clients.hand_over_argument(defined, site)
            modules[name] = defined
        for name, defined in modules.items():  # OCaml may have left any undefined until now
            table.store(defined, scope.level, name)
        if active > 1:  # OCaml may run them in another order
            raise unsupported("recursive modules of which several have effects", item.span)
        fetched = {name: table.fetch(each, False, name) for name, each in forward.items()}
        return {(MODULE, tree.plain(name)): module for name, module in fetched.items()}

    def _external(self, item: tree.Val, scope: Scope, site: Site) -> Value:
        if item.primitive is None:
            raise InputError("`val` is allowed only in a signature or an annotation", item.span)
        if known := library_value(item, scope):
            return declared_at(item.span, known)
        value = assumed(item, scope, site.path)
        if not is_built_in(value.primitive):
            return value
        generics = value.quantified
        return declared_at(item.span, Restricted(value, value.type, generics, generics, True))

    def _module(self, module: tree.ModuleExpr, scope: Scope, site: Site) -> Module | Functor:
        site = site.at(module)
        match module:
            case tree.ModulePath(path, span):
                return scope.lookup(MODULE, path, span)
            case tree.Structure(_, span):
                structure, inside = self.structure(module, scope, site)
                self._annotations.check_abbreviations(inside, span)
                return structure
            case tree.Sealed(body, type):
                actual = self._module(body, scope, site)
                try:
                    return self._seal(type, scope, self.reading(site, actual))
                except UnknownNameError as error:
                    return self._unknown_for(actual, error, site)
            case tree.Unpack(expr, type, span):
                packed = self._expressions.check(expr, TABLE, scope.for_definition())
                described = read_module_type(type, scope, self.reading(site, None))
                return Table(site.lets, span, packed).fetch(described, early=False)
            case tree.Functor(name, param, body, span):
                return Functor(name, param, scope.frozen(), span, site.identity, body)
            case tree.ModuleApply(applied, arg, span):
                try:
                    functor = self._module(applied, scope, site)
                    if isinstance(functor, Module) and functor.is_open_ended:
                        name = applied.span.snippet
                        raise UnknownNameError(f"the functor `{name}` is not known", applied.span)
                except UnknownNameError as error:
                    given = self._module(arg, scope, site.inside("_")) if arg else Module({})
                    return self._unknown_for(given, error, site)
                if not isinstance(functor, Functor):
                    raise InputError("this module is not a functor", applied.span)
                if (arg is None) != (functor.param is None) and not isinstance(arg, tree.Structure):
                    raise InputError("this is the wrong kind of argument for the functor", span)
                arg = arg or tree.Structure((), span)
                place = site.inside(functor.param_name)
                actual = self._module(arg, scope, place)
                if not has_path(arg):
                    forget_paths(arg, actual, place.path)
                # Types may mention `F (X)` many times.
                known = {} if self._for_types is None else self._for_types
                if (functor, actual) not in known:
                    result = self._apply(functor, actual, scope.level, site, arg.span)
                    if has_path(arg):
                        record_dependence(result, functor, actual, site.path)
                    known[functor, actual] = result
                return known[functor, actual]
            case tree.Unsupported(what, span):
                raise unsupported(what, span)

    def _seal(self, type: tree.ModuleType, scope: Scope, reading: Reading) -> Module | Functor:
        self.sealed.append(seal(type, scope, reading))
        return self.sealed[-1]

    def _apply(
        self, functor: Functor, arg: Module | Functor, level: int, site: Site, span: Span
    ) -> Module | Functor:
        """Applies a functor, by inferring its body again at the place of the application."""
        scope = Scope({}, functor.scope, level)
        site = replaced(site, identity=functor.key.inner(arg.key))
        param = arg
        if functor.param:
            reading = replaced(self.reading(site, arg), path=(functor.param_name,))
            try:
                param = read_module_type(functor.param, scope, reading.used_at(span))
            except InputError as error:
                raise InputError(f"this argument does not fit the functor: {error}", span) from None
            except UnknownNameError as error:
                param = self._unknown_for(arg, error, site)
        if functor.name:
            scope = scope.extended(under_both_names(MODULE, functor.name, param))
        if self._for_types is None:
            functor.mark_applied()
        if functor.body:
            return self._module(functor.body, scope, site)
        assert functor.result
        if functor.sealed:
            with functor.sealing.opened() if functor.sealing else nullcontext():
                actual = self._apply(functor.sealed, param, level, site, span)
                reading = replaced(self.reading(site, actual), sealing=functor.sealing)
                read = self._seal if functor.sealing else read_module_type
                return read(functor.result, scope, reading)
        trusted, local = functor.library is not None, site.unsupported is None
        self.clients.hand_over_argument(param, site)
        site.lets.extend(escape(param, span) or ([] if trusted else [unchecked_code(span)]))
        reading = replaced(self.reading(site, None), library=functor.library)
        result = read_module_type(functor.result, scope, reading.used_at(span))
        if trusted and isinstance(param, Module) and isinstance(result, Module):
            _note_argument(result, param)
        lets = site.lets if local or self._for_clients else None
        return result if trusted else renewed(result, lets, span)

    def reading(self, site: Site, actual: Module | Functor | None) -> Reading:
        return Reading(
            site.path, partial(self.clients.skip, site), site.identity, actual, lets=site.lets
        )

    def apply_to_unknown(
        self, functor: Functor, site: Site, note: Callable[[Module | Functor], None] | None = None
    ) -> Module | Functor:
        """Applies a functor as a client may, to any module of the parameter's type. `note` is
        told of that module, if its type could be read."""
        arg: Module | Functor = Module({})
        done, outer, self._for_clients = len(site.lets), self._for_clients, True
        handed = len(self.clients.exposed)
        try:
            if functor.param:
                skip = partial(self.clients.skip, site)
                reading = Reading((functor.param_name,), skip, Identity())
                with suppress(UnknownNameError):  # `_apply` reports it
                    arg = read_module_type(functor.param, functor.scope, reading)
                    if note:
                        note(arg)
                arg = renewed(arg, site.lets, functor.param.span)
            return self._apply(functor, arg, functor.scope.level, site, functor.span)
        except UnsupportedError as error:
            del site.lets[done:], self.clients.exposed[handed:]
            self.clients.skip(site, error, functor)
            return Module({})
        finally:
            self._for_clients = outer


def types_of(
    known: Applications, module: tree.ModuleExpr, scope: Scope, path: tree.Path
) -> Module | Functor:
    """Infers a module that only a type mentions. Its code never runs, so nothing is reported."""
    structures = Structures(Annotations(), for_types=known)
    return structures._module(module, scope.for_definition(), Site(path, [], [], Identity()))


def _note_argument(result: Module, param: Module) -> None:
    decl = result.entries.get((TYPE, "t"))
    if isinstance(decl, TypeDecl):
        decl.argument = {
            name: target_of(entry)
            for (namespace, name), entry in param.entries.items()
            if namespace is VALUE
        }


def _is_path(module: tree.ModuleExpr) -> bool:
    while isinstance(module, tree.Sealed):
        module = module.module
    return isinstance(module, tree.ModulePath)
