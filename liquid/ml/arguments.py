"""What applying a functor means for the types of its argument and of its result."""

from __future__ import annotations

from liquid.base.graphs import reachable
from liquid.syntax import tree
from liquid.typed.scope import TYPE, Functor, Module, as_structure, qualified
from liquid.typed.types import Row, TypeDecl


def forget_paths(syntax: tree.ModuleExpr, argument: Module | Functor, place: tree.Path) -> None:
    """Marks the types of a pathless argument: in `F (struct type t = int end)`, `t` is `int`."""
    for decl in _declared_at(place, argument):
        decl.pathless = not decl.manifest
    for item in syntax.items if isinstance(syntax, tree.Structure) else ():
        for name in [each.name for each in item.decls] if isinstance(item, tree.Types) else []:
            entry = as_structure(argument, syntax.span).entries[TYPE, name]
            if isinstance(entry, TypeDecl):
                entry.nameless = not isinstance(entry.manifest, Row)  # a row may be recursive


def record_dependence(
    result: Module | Functor, functor: Functor, argument: Module | Functor, place: tree.Path
) -> None:
    """Records that `F (X).t` may contain any type of `X`, since a client can apply `F` to `X` for
    the functions that take it apart."""
    members = _members(argument)
    # A functor in `X` may yield any type that it has in scope.
    layers = [layer for e in members if isinstance(e, Functor) for layer in e.scope.layers()]
    members += [each for layer in layers for each in _members(Module(layer))]
    given = [*functor.depends_on, *[each for each in members if isinstance(each, TypeDecl)]]
    results: list[TypeDecl | Functor] = [e for e in _members(result) if isinstance(e, Functor)]
    results += _declared_at(place, result)
    for each in results:
        each.depends_on = tuple(dict.fromkeys([*each.depends_on, *given]))


def has_path(module: tree.ModuleExpr | None) -> bool:
    """Whether it is like the `F (X)` of `F (X).t`."""
    match module:
        case tree.ModuleApply(functor, arg):
            return has_path(functor) and has_path(arg)
    return isinstance(module, tree.ModulePath)


def _declared_at(place: tree.Path, module: Module | Functor) -> list[TypeDecl]:
    """The types that the module itself declares, which are those named after its place."""
    prefix = qualified(place, "")
    decls = [each for each in _members(module) if isinstance(each, TypeDecl)]
    return [each for each in decls if each.span and each.name.startswith(prefix)]


def _members(module: Module | Functor) -> list[object]:
    """The module and all its members, at any depth."""
    modules = reachable([module], lambda m: [e for e in _entries(m) if isinstance(e, Module)])
    return [module, *[entry for each in modules for entry in _entries(each)]]


def _entries(module: Module | Functor) -> list[object]:
    return list(module.entries.values()) if isinstance(module, Module) else []
