"""Types, their declarations, and signatures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto

from liquid.base.source import Span
from liquid.ocaml.reader.names import FORMAT, Names, class_value, shown
from liquid.ocaml.reader.places import Places
from liquid.ocaml.trees import Node, only
from liquid.syntax import tree
from liquid.typed.walk import nodes

_VARIANCES = {(1, 1): "", (0, 1): "-"}
_KINDS = {"val": "value", "extension": "exception"}


class Origin(Enum):
    """Where a type comes from, which decides what its variables mean."""

    DECLARED = auto()  # each is a parameter, or is quantified
    WRITTEN = auto()  # one with a name holds throughout the definition, and any other is `_`
    INFERRED = auto()  # all are `_`, since inference will find them again


def predefined(name: str, args: Iterable[tree.TypeExpr], span: Span) -> tree.TypeName:
    return tree.TypeName((tree.PREDEFINED, name), tuple(args), span)


def table_type(span: Span) -> tree.TypeExpr:
    return tree.TypeOpaque("< .. >", (), None, span)


def monomorphic(type: Node) -> Node:
    """Drops the quantifier of a polymorphic method."""
    body: Node = type[2] if type[0] == "forall" else type
    return body


def stamps_of(bound: Sequence[Node]) -> Iterator[tuple[str, str]]:
    """What an `open` or an `include` binds, each with its kind."""
    for kind, ident in bound:
        if kind == "class":
            yield "value", class_value(ident)
        elif kind != "nothing" and not _is_row(tree.plain(ident)):
            yield _KINDS.get(kind) or kind, ident


class Types:
    """Those of an `installed` library may repeat Stdlib's. If the values of a signature are
    `unchecked`, each function is an unknown primitive."""

    def __init__(
        self, places: Places, names: Names, installed: bool = False, unchecked: bool = False
    ) -> None:
        self._places, self._names = places, names
        self._installed, self._unchecked = installed, unchecked

    def written(self, node: Node, span: Span) -> tree.TypeExpr:
        return self._type(node, Origin.WRITTEN, span)

    def inferred(self, node: Node, span: Span) -> tree.TypeExpr:
        return self._type(node, Origin.INFERRED, span)

    def _declared(self, node: Node, span: Span) -> tree.TypeExpr:
        return self._type(node, Origin.DECLARED, span)

    def _type(self, node: Node, origin: Origin, span: Span) -> tree.TypeExpr:
        def each(nodes: Sequence[Node]) -> tuple[tree.TypeExpr, ...]:
            return tuple([self._type(part, origin, span) for part in nodes])

        match node:
            case ["name", path, args]:
                return self._named(path, each(args), origin, span)
            case ["var", _, name]:
                is_named = origin is Origin.DECLARED or (origin is Origin.WRITTEN and name)
                return tree.TypeVariable(_variable(node) if is_named else None, span)
            case ["arrow", label, param, result]:
                if label.startswith("?") and param[0] == "name":
                    (param,) = param[2]
                given, returned = each([param, result])
                return tree.TypeArrow(label, given, returned, span)
            case ["tuple", items]:
                return tree.TypeTuple(each(items), span)
            case ["row", tags, closed]:
                cases = tuple([(tag, only([*each(arg)])) for tag, _, arg in tags])
                required = tuple([tag for tag, present, _ in tags if present])
                return tree.TypeRow(cases, (), bool(closed), required if closed else None, span)
            case ["forall", variables, body] if variables and origin is not Origin.INFERRED:
                names = tuple(map(_variable, variables))
                return tree.TypeForall(names, self._type(body, origin, span), False, span)
            case ["forall", _, body]:
                return self._type(body, origin, span)
            case ["object" | "class", parts, public]:
                named = {
                    name: self._type(monomorphic(t), origin, span) for name, t in only(public) or ()
                }
                methods = {
                    n: t for n, t in named.items() if origin is Origin.DECLARED or _is_exact(t)
                }
                inside = (*methods.values(), *each([*map(monomorphic, parts)]))
                return tree.TypeOpaque(
                    "< .. >", inside, None, span, tuple(methods) if public else None
                )
            case ["package", path, parts]:
                signature = self._names.path(path, span)
                known = signature if self._names.is_known(path) else None
                return tree.TypeOpaque(f"(module {shown(signature)})", each(parts), known, span)
        return _unnamed((), origin, span)  # where a type recurs

    def _named(
        self, path: Node | str, args: tuple[tree.TypeExpr, ...], origin: Origin, span: Span
    ) -> tree.TypeExpr:
        name = tree.plain(path) if isinstance(path, str) else path[2]
        if path == FORMAT:
            return predefined("format6", args, span)
        if _is_row(name):
            return tree.TypeOpaque(name, args, None, span)
        if not name or name[0].isupper():  # an inline record
            return _unnamed(args, origin, span)
        if self._names.is_known(path):
            return tree.TypeName(self._names.path(path, span), args, span)
        if isinstance(path, str) and not args and origin is not Origin.DECLARED:
            return tree.TypeVariable("$" + path.lstrip("$"), span)  # an existential type
        return _unnamed(args, origin, span)

    # Declarations

    def group(self, nodes: Sequence[Node], span: Span) -> list[tree.Types | tree.Stamps]:
        nodes = [each for each in nodes if not _is_row(tree.plain(each[1]))]
        idents = [each[1] for each in nodes]
        self._names.declare_plain(idents)
        types = tree.Types(True, tuple(map(self._declaration, nodes)), span)
        return [types, *self._names.declare([("type", e) for e in idents], span)] if nodes else []

    def _declaration(self, node: Node) -> tree.TypeDecl:
        location, ident, params, manifest, (kind, *members), private = node
        span = self._places.span(location)
        if manifest and manifest[0][:2] == ["name", FORMAT]:  # it is abstract to us
            kind = "abstract"
            self._names.formats.add(ident)
        return tree.TypeDecl(
            tree.plain(ident),
            tuple(
                [(_VARIANCES.get((co, contra), "+"), _variable(t)) for _, t, co, contra in params]
            ),
            self._declared(manifest[0], span) if manifest else None,
            tuple([self._constructor(*each) for each in members[0]]) if kind == "variant" else None,
            self._fields(members[0]) if kind == "record" else None,
            bool(private),
            span,
            kind == "open",
        )

    def _constructor(
        self, location: Node, name: str, arguments: Node, result: list[Node]
    ) -> tree.ConstructorDecl:
        span, (kind, members) = self._places.span(location), arguments
        return tree.ConstructorDecl(
            name,
            tuple([self._declared(each, span) for each in members]) if kind == "tuple" else (),
            self._fields(members) if kind == "record" else None,
            self._declared(result[0], span) if result else None,
            span,
        )

    def _fields(self, nodes: Sequence[Node]) -> tuple[tree.FieldDecl, ...]:
        spans = [self._places.span(each[0]) for each in nodes]
        return tuple(
            tree.FieldDecl(name, bool(mutable), self._declared(type, span), span)
            for (_, name, mutable, type), span in zip(nodes, spans, strict=True)
        )

    def extension(self, node: Node) -> list[tree.ExceptionDecl | tree.Stamps]:
        _, location, ident, arguments, result, rebound = node
        is_exception = result == ["name", "exn#predef", []]
        case = self._constructor(location, tree.plain(ident), arguments, [result][is_exception:])
        same_as = self._names.path(rebound[0], case.span) if rebound else None
        stamps = self._names.declare([("exception", ident)], case.span)
        return [tree.ExceptionDecl(case, same_as, case.span), *stamps]

    def value(self, node: Node) -> tree.Val:
        _, location, ident, declared, primitive = node
        span, name = self._places.span(location), tree.plain(ident)
        type = self._declared(declared, span)
        if not primitive:
            is_unknown = self._unchecked and isinstance(type, tree.TypeArrow)
            unknown = f"%{name} of the compiler" if is_unknown else None
            module = self._installed and self._places.library_module(location)
            return tree.Val(name, type, unknown, (), span, None, (module, name) if module else None)
        ((byte, native, allocates),) = primitive
        return tree.Val(name, type, byte, () if allocates else ("noalloc",), span, native or None)

    def objects(self, classes: Sequence[Node], span: Span) -> list[tree.Types | tree.Stamps]:
        """Declares the types of the objects of a group of classes, or of class types."""
        declarations = []
        for location, ident, given, type in classes:
            while type[0] == "arrow":
                type = type[3]
            # A constraint may have made a parameter into any type, or two into one.
            are_free = all(each[0] == "var" and given.count(each) == 1 for each in given)
            variables = given if are_free else [["var", ~at, []] for at in range(len(given))]
            params = [[0, each, 1, 1] for each in variables]
            manifest = ["object", [*variables, *type[1]], type[2]]
            declarations.append([location, ident, params, [manifest], ["abstract"], 0])
        return self.group(declarations, span)

    def of_class(self, node: Node, span: Span) -> tree.TypeExpr:
        """The type of its `new c`, given that of its parameters and objects."""
        heir = predefined("option", [table_type(span)], span)
        return tree.TypeArrow("", heir, self._declared(node, span), span)

    # Module types

    def module_type(self, node: Node, span: Span) -> tree.ModuleType:
        match node:
            case ["name", path]:
                return tree.SignaturePath(self._names.path(path, span), span)
            case ["alias", path]:
                return tree.TypeOf(tree.ModulePath(self._names.path(path, span), span), span)
            case ["functor", ident, param, result]:
                given = self.module_type(param[0], span) if param else None
                name = self._names.declare_bound(ident[0]) if ident else None
                return tree.FunctorType(name, given, self.module_type(result, span), span)
        return tree.Signature(tuple(self.signature(node[1])), span)

    def signature(self, nodes: Sequence[Node]) -> Iterator[tree.SignatureItem]:
        for first, *others in _recursive_groups(nodes):
            if first[0] == "val":
                yield self.value(first)
            elif first[0] == "type":
                declarations = [each[1] for each in (first, *others)]
                yield from self.group(declarations, self._places.span(first[1][0]))
            elif first[0] == "extension":
                yield from self.extension(first)
            elif first[0] == "module" and first[4]:
                yield from self._recursive_modules([first, *others])
            elif first[0] == "module":
                yield self._module(first)
                yield from self._names.declare([("module", first[2])], self._places.span(first[1]))
            elif first[0] == "module type":
                yield from self.module_type_declaration(first)
            elif first[0] == "class":
                span = self._places.span(first[1])
                type = self.of_class(first[3], span)
                yield tree.Val(class_value(tree.plain(first[2])), type, None, (), span)

    def module_type_declaration(self, node: Node) -> list[tree.ModuleTypeDecl | tree.Stamps]:
        _, location, ident, definition = node
        span = self._places.span(location)
        type = self.module_type(definition[0], span) if definition else None
        stamps = self._names.declare([("module type", ident)], span)
        return [tree.ModuleTypeDecl(tree.plain(ident), type, span), *stamps]

    def _module(self, node: Node) -> tree.Module | tree.ModuleDecl:
        _, location, ident, type, _ = node
        span, name = self._places.span(location), tree.plain(ident)
        if type[0] == "alias":
            return tree.Module(name, tree.ModulePath(self._names.path(type[1], span), span), span)
        return tree.ModuleDecl(name, self.module_type(type, span), span)

    def _recursive_modules(self, nodes: Sequence[Node]) -> Iterator[tree.SignatureItem]:
        span = self._places.span(nodes[0][1])
        idents = [self._names.declare_bound(each[2]) for each in nodes]
        types = [self.module_type(each[3], self._places.span(each[1])) for each in nodes]
        yield tree.RecursiveSignatures(tuple(zip(idents, types, strict=True)), span)
        yield from self._names.declare([("module", each) for each in idents], span)


def _recursive_groups(nodes: Sequence[Node]) -> list[list[Node]]:
    """Each type or module is marked 1 if it starts a recursive group, and 2 if it goes on."""
    groups: list[list[Node]] = []
    latest: dict[str, list[Node]] = {}
    for node in nodes:
        if node[-1] == 2 and node[0] in latest:
            latest[node[0]].append(node)
        else:
            groups.append([node])
            latest[node[0]] = groups[-1]
    return groups


def _variable(node: Node) -> str:
    return f"{only(node[2]) or '_'}#{node[1]}"


def _is_exact(type: tree.TypeExpr) -> bool:
    """Whether it leaves nothing for inference to find."""
    return not any(isinstance(each, tree.TypeVariable | tree.TypeRow) for each in nodes(type))


def _is_row(name: str) -> bool:
    """Whether it is the `#c` that comes with a class, or the `t#row` of a private row type."""
    return "#" in name


def _unnamed(parts: tuple[tree.TypeExpr, ...], origin: Origin, span: Span) -> tree.TypeExpr:
    """A type that we cannot write. Outside a declaration, inference finds one."""
    if origin is Origin.DECLARED:
        return tree.TypeOpaque("_", parts, None, span)
    return tree.TypeVariable(None, span)
