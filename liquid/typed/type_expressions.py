"""From type expressions to ML types."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from liquid.base.diagnostics import InputError
from liquid.base.graphs import reachable
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.typed.errors import UnknownNameError, UnsupportedError, unsupported
from liquid.typed.scope import SIGNATURE, TYPE, UNKNOWN_TYPES, Scope, Signature, TypeVariables
from liquid.typed.types import (
    GENERIC,
    INVARIANT,
    OPTION,
    Arrow,
    Con,
    Doubt,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    applied,
    expand,
    is_opaque,
    opaque,
)
from liquid.typed.unification import blame, expect
from liquid.typed.walk import nodes


class RefinementError(InputError):
    """A type that was to be plain has a refinement."""


def read_type(type: tree.TypeExpr, scope: Scope, variables: TypeVariables) -> Type:
    match type:
        case tree.TypeName():
            decl, args = find_type(type, scope), type.args
            if not args and not decl.params:
                return applied(decl, ())
            if len(args) == 1 and isinstance(args[0], tree.TypeVariable) and not args[0].name:
                args *= len(decl.params)  # `_ t` will do for any number of parameters
            check_arity(type, len(args), len(decl.params))
            return applied(decl, tuple([read_type(arg, scope, variables) for arg in args]))
        case tree.TypeArrow():
            given = read_type(type.param, scope, variables)
            if type.label.startswith("?"):
                given = Con(OPTION, (given,))
            return Arrow(type.label, given, read_type(type.result, scope, variables))
        case tree.TypeVariable():
            return _variable(type.name, scope, variables, type.span)
        case tree.TypeTuple(items):
            return Product(tuple([read_type(item, scope, variables) for item in items]))
        case tree.TypeRow():
            return _row(type, scope, variables)
        case tree.TypeAlias(aliased, name, span):
            inside = [each.name for each in nodes(aliased) if isinstance(each, tree.TypeVariable)]
            if variables.closed and (name in variables.names or name in inside):
                raise unsupported("aliases that constrain or recur in a type declaration", span)
            body = read_type(aliased, scope, variables)
            if named := variables.names.get(name):
                if is_opaque(named) or (isinstance(named, TypeVar) and named.rigid):
                    raise unsupported("aliases for the variables of `'a.`", span)
                expect(body, named, span, "alias")
            variables.names[name] = body
            return body
        case tree.TypeOpen(path, inner, span):
            return read_type(inner, scope.opened(scope.structure(path, span)), variables)
        case tree.TypeOpaque():
            return _opaque(type, scope, variables)
        case tree.TypeForall(span=span):
            raise unsupported("polymorphic parameters", span)
        case tree.TypeNamed() | tree.TypeRefined() | tree.TypeNodes() | tree.TypeUnfolded():
            raise RefinementError("a refinement is not allowed in this part of a type", type.span)
        case tree.Unsupported(what, span):
            raise unsupported(what, span)


def find_type(type: tree.TypeName, scope: Scope) -> TypeDecl:
    """Resolves a type name. An unknown one is abstract, so its values can be passed around."""
    try:
        return scope.lookup(TYPE, type.path, type.span)
    except (UnknownNameError, InputError) as error:
        if isinstance(error, InputError) and not tree.has_stamp(type.path[0]):
            raise
        known = scope.lookup(UNKNOWN_TYPES, ("",), type.span)
        key = ".".join(map(tree.plain, type.path)), len(type.args)
        return known.setdefault(key, unknown_type(*key))


def _opaque(type: tree.TypeOpaque, scope: Scope, variables: TypeVariables) -> Type:
    contents = [_unquantified(part, scope, variables) for part in type.parts]
    contents += _named_in(type.signature, scope, type.span) if type.signature else ()
    result = opaque(type.name, *contents, methods=type.methods)
    if not scope.compiled:
        result.decl.doubt = Doubt(f"the type `{type.name}`, which is not looked into")
    return result


def _unquantified(type: tree.TypeExpr, scope: Scope, variables: TypeVariables) -> Type:
    """A method's type. If it is polymorphic, its own variables are opaque."""
    if not isinstance(type, tree.TypeForall):
        return read_type(type, scope, variables)
    inner = replaced(variables, names=variables.names | dict.fromkeys(type.names, opaque("_")))
    body = read_type(type.body, scope, inner)
    variables.names.update({n: each for n, each in inner.names.items() if n not in type.names})
    return body


def _named_in(signature: tree.Path, scope: Scope, span: Span) -> list[Type]:
    """The types from outside a module type that it mentions, even through other module types."""
    found: dict[TypeDecl, None] = {}

    def inside(closure: Signature) -> Iterator[Signature]:
        for node in nodes(closure.type):
            if not scope.compiled and _may_hide_types(node):
                raise unsupported("packed modules whose types are borrowed from modules", span)
            with suppress(InputError, UnsupportedError):  # it is the module type's own
                if isinstance(node, tree.TypeName):
                    found[closure.scope.lookup(TYPE, node.path, span)] = None
                elif isinstance(node, tree.SignaturePath):
                    yield closure.scope.lookup(SIGNATURE, node.path, span)
                elif isinstance(node, tree.TypeOpaque) and node.signature:
                    yield closure.scope.lookup(SIGNATURE, node.signature, span)

    reachable(inside(Signature(tree.SignaturePath(signature, span), scope)), inside)
    return [Con(decl, tuple([opaque("_") for _ in decl.params])) for decl in found]


def _may_hide_types(part: object) -> bool:
    """Whether this part of a module type may bring in types that it does not name in full."""
    if isinstance(part, tree.Unsupported):
        return part.like != ()
    return isinstance(part, tree.ModulePath | tree.TypeOpen | tree.TypeOf | tree.WithModule)


def unknown_type(name: str, arity: int) -> TypeDecl:
    params = tuple([TypeVar(GENERIC) for _ in range(arity)])
    doubt = Doubt(f"the definition of the type `{name}`")
    return TypeDecl(name, params, (INVARIANT,) * arity, foreign=True, doubt=doubt)


def check_arity(type: tree.TypeName, given: int, wanted: int) -> None:
    if given != wanted:
        name = ".".join(type.path)
        message = f"the type `{name}` takes {wanted} argument(s), but is given {given}"
        raise InputError(message, type.span)


def _variable(name: str | None, scope: Scope, variables: TypeVariables, span: Span) -> Type:
    if name in variables.names:
        return variables.names[name]
    if variables.closed and scope.compiled:  # a constraint has brought it
        return opaque("_")
    if variables.closed:
        shown = f"'{name}" if name else "_"
        raise InputError(f"unbound type variable `{shown}`", span)
    if name is None:
        return TypeVar(max(scope.level, variables.level))
    # The compiler names an existential type `$a`.
    is_existential = name.startswith("$")
    plain = None if is_existential else tree.plain(name).lstrip("_") or None
    variable = variables.names[name] = TypeVar(variables.level, None, plain, None, is_existential)
    return variable


def _row(row: tree.TypeRow, scope: Scope, variables: TypeVariables) -> Type:
    tags: dict[str, Type | None] = {}
    for inherited in row.inherited:
        other = expand(read_type(inherited, scope, variables))
        if not isinstance(other, Row) or other.rest:
            raise blame("this is not an exact polymorphic variant type", inherited.span, other)
        tags |= other.tags
    for tag, payload in row.tags:
        tags[tag] = read_type(payload, scope, variables) if payload else None
    required = frozenset(tags if row.required is None else row.required)
    if not required <= tags.keys():
        raise InputError("this type requires a tag that it does not allow", row.span)
    if row.closed and len(required) == len(tags):
        return Row(tags, True, required)
    if variables.closed and scope.compiled:
        return opaque("_", *filter(None, tags.values()))
    if variables.closed:
        raise unsupported("open polymorphic variants in type declarations", row.span)
    return Row(tags, row.closed, required, TypeVar(max(scope.level, variables.level)))
