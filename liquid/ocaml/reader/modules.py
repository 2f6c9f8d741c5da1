"""Structures and modules: the entry point of this package."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from liquid.base.source import Source, Span
from liquid.ocaml.reader.building import variable
from liquid.ocaml.reader.expressions import Expressions
from liquid.ocaml.reader.names import Aliases, Names
from liquid.ocaml.reader.objects import Objects
from liquid.ocaml.reader.patterns import idents_of
from liquid.ocaml.reader.places import FindSource, Places
from liquid.ocaml.reader.types import Types, stamps_of
from liquid.ocaml.trees import Cmi, Cmt, Node
from liquid.syntax import tree

_INLINE_TEST = re.compile(r"(let|module)\s*%\s*((expect_)?test|bench)(_unit|_fun|_module)?\b")


def read_implementation(
    cmt: Cmt, source: Source, aliases: Aliases, find: FindSource
) -> tuple[tree.Item, ...]:
    """`source` is the file that the user wrote. `find` gives any other that a location names."""
    assert cmt.items is not None
    return _Modules(Places(cmt.files, source, find), Names(aliases)).structure(cmt.items)


def read_interface(
    cmi: Cmi, source: Source, aliases: Aliases, installed: bool = False, unchecked: bool = False
) -> tuple[tree.SignatureItem, ...]:
    """If it is `unchecked`, a call of any of its functions gets a check that is never proved."""
    places = Places(cmi.files, source, lambda _: None)
    return tuple(Types(places, Names(aliases), installed, unchecked).signature(cmi.items))


class _Modules:
    def __init__(self, places: Places, names: Names) -> None:
        self._places, self._names = places, names
        self._types = Types(places, self._names)
        self._reader = Expressions(places, self._names, self._types, self._local_item, self._other)
        self._objects = Objects(places, self._names, self._types, self._reader)
        self._depth = 0  # of the expressions around

    def structure(self, nodes: Sequence[Node]) -> tuple[tree.Item, ...]:
        items: list[tree.Item] = []
        for node in nodes:
            span = self._places.span(node[1])
            if not _INLINE_TEST.match(span.source.text, span.start):
                items += self._item(node, span)
        return tuple(items)

    def _local_item(self, node: Node) -> list[tree.Item]:
        self._depth += 1
        items = [*self._item(node, self._places.span(node[1]))]
        self._depth -= 1
        return items

    def _item(self, node: Node, span: Span) -> Iterator[tree.Item]:
        declare = self._names.declare
        match node[0], *node[2:]:
            case "let", recursive, bindings, types:
                yield self._reader.let(recursive, bindings, span, types)
                yield from declare([("value", i) for b in bindings for i in idents_of(b[1])], span)
            case "eval", expr:
                yield tree.Eval(self._reader.expr(expr), span)
            case "val", ident, *_:
                yield self._types.value(node)
                yield from declare([("value", ident)], span)
            case "types", group:
                yield from self._types.group(group, span)
                self._places.declares(span)
            case "extension", *_:
                yield from self._types.extension(node)
                self._places.declares(span)
            case "module", idents, body:
                yield tree.Module(
                    tree.plain(idents[0]) if idents else None, self._module(body), span
                )
                yield from declare([("module", each) for each in idents], span)
            case "recursive modules", group:
                yield from self._recursive(group, span)
            case "module type", *_:
                yield from self._types.module_type_declaration(node)
            case "open", ["name", *_], _ if self._depth:
                pass  # paths are resolved, so only annotations and witnesses need an `open`
            case "open", ["name", *_] as module, _:
                yield tree.Open(self._module(module), span)
            case "open" | "include" as kind, module, bound:
                stamps = [*stamps_of(bound)]
                names = frozenset([tree.plain(ident) for _, ident in stamps])
                item = tree.Open if kind == "open" else tree.Include
                yield item(self._module(module), span, names)
                yield from declare(stamps, span)
            case "classes", group:
                yield from self._objects.classes(group, span)
            case "class types", group:
                yield from self._types.objects(group, span)
            case _:
                raise AssertionError(node[0])

    def _recursive(self, group: Sequence[Node], span: Span) -> Iterator[tree.Item]:
        idents = [ident[0] if ident else self._names.fresh("_") for ident, _ in group]
        modules = []
        for ident, (_, node) in zip([*map(self._names.declare_bound, idents)], group, strict=True):
            _equate_types(node, ident)
            sealed = self._module(node)
            assert isinstance(sealed, tree.Sealed)
            modules.append((ident, sealed))
        yield tree.RecursiveModules(tuple(modules), span)
        yield from self._names.declare([("module", each) for each in idents], span)

    def _module(self, node: Node) -> tree.ModuleExpr:
        span, types = self._places.span(node[1]), self._types
        match node[0], *node[2:]:
            case "name", path:
                return tree.ModulePath(self._names.path(path, span), span)
            case "structure", items:
                return tree.Structure(self.structure(items), span)
            case "functor", ident, param, body:
                given = types.module_type(param[0], span) if param else None
                name = self._names.declare_bound(ident[0]) if ident else None
                return tree.Functor(name, given, self._module(body), span)
            case "apply", functor, arg:
                applied = self._module(functor)
                return tree.ModuleApply(applied, self._module(arg[0]) if arg else None, span)
            case "sealed", body, place, type:
                signature = types.module_type(type, self._places.span(place))
                return tree.Sealed(self._module(body), signature, span)
        _, _, packed, type = node
        return tree.Unpack(self._reader.expr(packed), types.module_type(type, span), span)

    def _other(self, node: Node, span: Span) -> tree.Expr:
        if node[0] != "pack":
            return self._objects.expr(node, span)
        _, _, body, signature, type = node
        self._depth += 1
        name, module = self._names.fresh("%packed"), self._module(body)
        self._depth -= 1
        pack = tree.Pack(name, module, self._types.module_type(signature, span), span)
        packed = tree.Typed(variable(name, span), self._types.inferred(type, span), span)
        return tree.Block((pack,), packed, span)


def _equate_types(sealed: Node, ident: str) -> None:
    """Within a recursive module `M`, its own `type t = A | B` is also the `M.t` of its signature.
    The compiler's tree does not say so, and gets that equation here."""
    _, _, body, _, signature = sealed
    if body[0] != "structure" or signature[0] != "signature":
        return
    shown = [item[1] for item in signature[1] if item[0] == "type"]
    names = {tree.plain(each[1]) for each in shown if each[4][0] != "abstract"}
    for own in [each for item in body[2] if item[0] == "types" for each in item[2]]:
        if (name := tree.plain(own[1])) in names and not own[3]:
            own[3] = [["name", ["dot", ident, name], [param[1] for param in own[2]]]]
