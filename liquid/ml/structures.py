"""The typing rules of modules, which flatten a file into one list of definitions."""

from __future__ import annotations

from contextlib import suppress

from liquid.diagnostics import Diagnostic, InputError
from liquid.ml import typed
from liquid.ml.annotations import Annotations
from liquid.ml.bindings import infer_let
from liquid.ml.clients import hand_over_argument
from liquid.ml.declarations import (
    declare_exception,
    declare_types,
    exception_entries,
    group_entries,
)
from liquid.ml.errors import UnknownNameError, UnsupportedError, unsupported
from liquid.ml.expressions import Expressions
from liquid.ml.patterns import ANY
from liquid.ml.primitives import library_value
from liquid.ml.renewal import renewed
from liquid.ml.scope import (
    ENCLOSING,
    MODULE,
    TYPE,
    VALUE,
    Entries,
    Functor,
    Module,
    Scope,
    Value,
    as_structure,
    define,
    unknown_module,
)
from liquid.ml.signatures import (
    Reading,
    assumed,
    read_module_type,
    revealed,
    seal,
    signature_entries,
)
from liquid.ml.skipping import escape, functors_in, in_doubt, skip_item, unchecked_code
from liquid.ml.types import Row, TypeDecl
from liquid.ml.unification import SIZE_LIMIT, TypeTooLarge
from liquid.record import Record
from liquid.source import Span
from liquid.syntax import tree

Applications = dict[tuple[Functor, Module | Functor], Module | Functor]


class Site(Record):
    """Where definitions go."""

    path: tree.Path
    lets: list[typed.Let]
    unsupported: list[Diagnostic] | None  # None inside an expression, which fails as a whole

    def inside(self, name: str) -> Site:
        return Site((*self.path, name), self.lets, self.unsupported)

    def skip(self, error: UnsupportedError, lost: Module | Functor | None) -> None:
        if self.unsupported is None:
            raise error
        self.unsupported.append(error.diagnostic)
        self.lets.extend(escape(lost, error.diagnostic.span) if lost else ())


class Structures:
    def __init__(self, annotations: Annotations, shared: Applications) -> None:
        self._annotations = annotations
        self._applications = shared  # of functors without code: `F (X)` is one module
        self._for_clients = False  # in the body of a functor that they may apply many times
        self._handed_over: list[Functor] = []  # to unsupported code, for which once is enough
        self.sealed: list[Module | Functor] = []  # each result of a signature constraint
        self._expressions = Expressions(annotations, self._local_item)

    def structure(
        self, syntax: tree.File | tree.Structure, scope: Scope, site: Site
    ) -> tuple[Module, Scope]:
        """The module, and the scope at its end."""
        module, items = Module({}), syntax.items
        placement = self._annotations.placement
        visit = placement.enter(syntax)
        scope = scope.extended({})
        if site.path and items:
            enclosing = scope.find(ENCLOSING, "", items[0].span) or ()
            scope.entries[ENCLOSING, ""] = (
                *enclosing[: len(site.path) - 1],
                (site.path[-1], module),
            )
        for item in items:
            placement.reach(visit, item.span, scope)
            entries = self._item_or_skip(item, scope.for_definition(), site)
            if isinstance(item, tree.Open):
                scope = scope.opened(Module(entries))
            else:
                if isinstance(item, tree.Include):
                    self._give_away(in_doubt(module, entries), item.span, site)
                define(scope.entries, entries)
                define(module.entries, entries)
        if isinstance(syntax, tree.Structure):
            placement.leave(visit, scope)
        return module, scope

    def _item_or_skip(self, item: tree.Item, scope: Scope, site: Site) -> Entries:
        done, handed = len(site.lets), len(self._handed_over)
        skipped = self._expressions.skipped
        earlier = len(skipped)
        try:
            entries = self._item(item, scope, site)
        except TypeTooLarge:
            message = f"a type in this definition passes the limit of {SIZE_LIMIT:,} parts"
            raise InputError(message, item.span) from None
        except UnsupportedError as error:
            site.skip(error, None)
            del skipped[earlier:]
            site.lets[done:], entries = skip_item(item, scope, site.path)
            del self._handed_over[handed:]
            for functor in functors_in(item.span, scope):
                if functor not in self._handed_over:
                    self._handed_over.append(functor)
                    hand_over_argument(functor, self, site)
        if site.unsupported is not None:
            site.unsupported.extend(skipped[earlier:])
            del skipped[earlier:]
        return entries

    def _give_away(self, module: Module | Functor, span: Span, site: Site) -> None:
        """To code that is not checked."""
        hand_over_argument(module, self, site)
        site.lets.extend(escape(module, span))

    def _unknown_for(self, module: Module | Functor, error: UnsupportedError, site: Site) -> Module:
        """An unknown signature or functor gets a module, whose own code is still checked."""
        site.skip(error, None)
        self._give_away(module, error.diagnostic.span, site)
        site.lets.append(unchecked_code(error.diagnostic.span))
        return unknown_module()

    def _local_item(self, item: tree.Item, scope: Scope, lets: list[typed.Let]) -> Scope:
        entries = self._item(item, scope, Site((), lets, None))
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
                self._annotations.placement.declare(item, decls)
                return group_entries(item, decls)
            case tree.ExceptionDecl():
                exception = declare_exception(item, scope, site.path)
                exception.own |= not item.same_as
                return exception_entries(item, exception)
            case tree.Val(name):
                return {(VALUE, name): self._external(item, scope, site)}
            case tree.Module(name, body):
                module = self._module(body, scope, site.inside(name or "_"))
                return {(MODULE, name): module} if name else {}
            case tree.ModuleTypeDecl():
                return signature_entries(item, scope)
            case tree.Open(body, span) | tree.Include(body, span):
                return as_structure(self._module(body, scope, site), span).entries
            case tree.Unsupported(what, span):
                raise unsupported(what, span)

    def _external(self, item: tree.Val, scope: Scope, site: Site) -> Value:
        if item.primitive is None:
            raise InputError("`val` is allowed only in a signature or an annotation", item.span)
        return library_value(item, scope) or assumed(item, scope, site.path)

    def _module(self, module: tree.ModuleExpr, scope: Scope, site: Site) -> Module | Functor:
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
                    return self._seal(actual, type, scope, site)
                except UnknownNameError as error:
                    return self._unknown_for(actual, error, site)
            case tree.Functor(name, param, body, span):
                return Functor(name, param, scope.frozen(), span, body)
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
                actual = self._module(arg, scope, site.inside(functor.name or "_"))
                if isinstance(arg, tree.Structure):
                    _forget_type_names(arg, as_structure(actual, span))
                return self._apply(functor, actual, scope.level, site, arg.span)
            case tree.Unsupported(what, span):
                raise unsupported(what, span)

    def _seal(
        self, actual: Module | Functor, type: tree.ModuleType, scope: Scope, site: Site
    ) -> Module | Functor:
        self.sealed.append(seal(actual, type, scope, site.path, site.skip))
        return self.sealed[-1]

    def _apply(
        self, functor: Functor, arg: Module | Functor, level: int, site: Site, span: Span
    ) -> Module | Functor:
        """A functor's body is inferred again for each application, as if it stood there."""
        scope = Scope({}, functor.scope, level)
        param = arg
        if functor.param:
            reading = Reading((functor.name or "_",), site.skip, arg)
            try:
                param = read_module_type(functor.param, scope, reading, {})
            except InputError as error:
                raise InputError(f"this argument does not fit the functor: {error}", span) from None
            except UnknownNameError as error:
                param = self._unknown_for(arg, error, site)
        if functor.name:
            scope = scope.extended({(MODULE, functor.name): param})
        functor.applied = True
        if functor.body:
            return self._module(functor.body, scope, site)
        assert functor.result
        if functor.sealed:
            with revealed(functor.abstracted or ()):
                actual = self._apply(functor.sealed, param, level, site, span)
                if functor.abstracted is None:
                    reading = Reading(site.path, site.skip, actual)
                    return read_module_type(functor.result, scope, reading, {})
                return self._seal(actual, functor.result, scope, site)
        trusted, local = functor.library is not None, site.unsupported is None
        hand_over_argument(param, self, site)
        site.lets.extend(escape(param, span) or ([] if trusted else [unchecked_code(span)]))
        if not (result := self._applications.get((functor, arg))):
            reading = Reading(site.path, site.skip, library=functor.library)
            result = read_module_type(functor.result, scope, reading, {})
            if not local:
                self._applications[functor, arg] = result
        lets = site.lets if local or self._for_clients else None
        return result if trusted else renewed(result, lets, span)

    def apply_to_unknown(self, functor: Functor, site: Site) -> Module | Functor:
        """What a client gets, who may pass any module of the parameter's type."""
        arg: Module | Functor = Module({})
        done, outer, self._for_clients = len(site.lets), self._for_clients, True
        handed = len(self._handed_over)
        try:
            if functor.param:
                reading = Reading((functor.name or "_",), site.skip)
                with suppress(UnknownNameError):  # `_apply` reports it
                    arg = read_module_type(functor.param, functor.scope, reading, {})
                arg = renewed(arg, site.lets, functor.param.span)
            return self._apply(functor, arg, 0, site, functor.span)
        except UnsupportedError as error:
            del site.lets[done:], self._handed_over[handed:]
            site.skip(error, functor)
            return Module({})
        finally:
            self._for_clients = outer


def _forget_type_names(syntax: tree.Structure, module: Module) -> None:
    """No path leads into the argument of `F (struct type t = int end)`, so `t` is just `int`."""
    for item in syntax.items:
        for name in [decl.name for decl in item.decls] if isinstance(item, tree.Types) else []:
            decl = module.entries[TYPE, name]
            if isinstance(decl, TypeDecl):
                decl.nameless = not isinstance(decl.manifest, Row)  # a row may be recursive
