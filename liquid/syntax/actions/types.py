"""Type expressions and declarations."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.syntax import literals, tree
from liquid.syntax.actions import unsupported
from liquid.syntax.actions.basics import builds, builds_from_list, prepend
from liquid.syntax.tree import ConstructorDecl, FieldDecl, Path, TypeDecl, TypeExpr, Unsupported

TagField = tuple[str, TypeExpr | None]
RowField = TagField | TypeExpr
TypeParams = Sequence[tuple[str, str | None]]
Arguments = tuple[tuple[TypeExpr, ...], tuple[FieldDecl, ...] | None]
Attributes = Sequence[Span] | None  # None in programs, which do not keep them


class Definition(Record):
    """What follows the name in a type declaration."""

    manifest: TypeExpr | None = None
    constructors: tuple[ConstructorDecl, ...] | None = None
    fields: tuple[FieldDecl, ...] | None = None
    private: Span | None = None
    extensible: bool = False


def applied_path(span: Span, functor: Path, arg: Path) -> Path:
    name = tree.AppliedName(f"{'.'.join(functor)}({'.'.join(arg)})")
    name.module = tree.ModuleApply(tree.ModulePath(functor, span), tree.ModulePath(arg, span), span)
    return (name,)


# Type expressions

type_alias = builds(tree.TypeAlias)
type_open = builds(tree.TypeOpen)
type_tuple = builds_from_list(tree.TypeTuple)


def type_variable(span: Span, name: str | None = None) -> TypeExpr:
    return tree.TypeVariable(name, span)


def type_of_many(span: Span, args: Sequence[TypeExpr], path: Path) -> TypeExpr:
    return tree.TypeName(path, tuple(args), span)


def type_of_one(span: Span, arg: TypeExpr, path: Path) -> TypeExpr:
    return type_of_many(span, (arg,), path)


def type_constant(span: Span, path: Path) -> TypeExpr:
    return type_of_many(span, (), path)


def arrow(span: Span, param: TypeExpr, result: TypeExpr) -> TypeExpr:
    return tree.TypeArrow("", param, result, span)


def labelled_arrow(span: Span, name: Span, param: TypeExpr, result: TypeExpr) -> TypeExpr:
    return tree.TypeArrow("~" + name.text, param, result, span)


def optional_arrow(span: Span, name: Span, param: TypeExpr, result: TypeExpr) -> TypeExpr:
    return tree.TypeArrow("?" + name.text.strip("?:"), param, result, span)


def type_forall(span: Span, names: Sequence[str], body: TypeExpr) -> TypeExpr:
    return tree.TypeForall(tuple(names), body, False, span)


def abstract_forall(span: Span, names: Sequence[str], body: TypeExpr) -> TypeExpr:
    return tree.TypeForall(tuple(names), body, True, span)


# The types of objects and of packed modules


def method_type(_: Span, _name: Span, type_: TypeExpr, _attributes: None) -> TypeExpr:
    return type_


def more_methods(
    span: Span, first: TypeExpr, _attributes: None, rest: deque[TypeExpr]
) -> deque[TypeExpr]:
    return prepend(span, first, rest)


def object_type(span: Span, methods: Sequence[TypeExpr]) -> TypeExpr:
    return tree.TypeOpaque("< .. >", tuple(methods), None, span)


def class_type_of_many(span: Span, args: Sequence[TypeExpr], path: Path) -> TypeExpr:
    return object_type(span, [type_of_many(span, args, path)])


def class_type_of_one(span: Span, arg: TypeExpr, path: Path) -> TypeExpr:
    return class_type_of_many(span, (arg,), path)


def class_type_constant(span: Span, path: Path) -> TypeExpr:
    return class_type_of_many(span, (), path)


def package_type(span: Span, type_: tree.ModuleType) -> TypeExpr:
    given: list[TypeExpr] = []
    while isinstance(type_, tree.WithType) and type_.decl.manifest:
        given.insert(0, type_.decl.manifest)
        type_ = type_.base
    if isinstance(type_, Unsupported):
        return type_
    if not isinstance(type_, tree.SignaturePath):
        raise InputError("a packed module's type must be a name, or one `with type`", span)
    return tree.TypeOpaque(f"(module {'.'.join(type_.path)})", tuple(given), type_.path, span)


# Polymorphic variants


def constant_tag_field(_: Span, tag: str, _attributes: None) -> TagField:
    return tag, None


def tag_field(
    span: Span, tag: str, ampersand: Span | None, args: Sequence[TypeExpr], _attributes: None
) -> TagField:
    return tag, unsupported.conjunctive_type(span) if ampersand or len(args) > 1 else args[0]


def _row(
    span: Span, fields: Sequence[RowField], closed: bool, required: tuple[str, ...] | None
) -> TypeExpr:
    tags = tuple(field for field in fields if isinstance(field, tuple))
    inherited = tuple(field for field in fields if not isinstance(field, tuple))
    return tree.TypeRow(tags, inherited, closed, required, span)


def exact_row(span: Span, fields: Sequence[RowField]) -> TypeExpr:
    return _row(span, fields, True, None)


def exact_row_from(span: Span, head: RowField, rest: Sequence[RowField] = ()) -> TypeExpr:
    return exact_row(span, (head, *rest))


def open_row(span: Span, fields: Sequence[RowField] = ()) -> TypeExpr:
    return _row(span, fields, False, None)


def bounded_row(span: Span, fields: Sequence[RowField], required: Sequence[str] | None) -> TypeExpr:
    return _row(span, fields, True, tuple(required or ()))


# Type declarations


def types(span: Span, group: Sequence[tuple[bool, TypeDecl]]) -> tree.Types:
    return tree.Types(group[0][0], tuple(decl for _, decl in group), span)


def type_declaration(
    span: Span,
    nonrec: Span | None,
    params: TypeParams,
    name: str,
    definition: Definition,
    constraints: Unsupported | None,
    _attributes: Attributes,
) -> tuple[bool, TypeDecl]:
    """Whether the declaration leaves its group recursive, and the declaration."""
    manifest, private = constraints or definition.manifest, definition.private is not None
    members = definition.constructors, definition.fields
    decl = TypeDecl(name, tuple(params), manifest, *members, private, span, definition.extensible)
    return nonrec is None, decl


def type_param(_: Span, sign: str, name: str | None = None) -> tuple[str, str | None]:
    return sign, name


def variance(_: Span, *marks: Span) -> str:
    """The injectivity mark `!` is dropped."""
    written = "".join(mark.text for mark in marks)
    if written not in ("", "+", "-", "!", "+!", "-!", "!+", "!-"):
        raise InputError(f"syntax error: expected a type parameter, found `{written}`", marks[0])
    return written.strip("!")


def abstract_definition(_: Span) -> Definition:
    return Definition()


def abbreviation(_: Span, private: Span | None, manifest: TypeExpr) -> Definition:
    return Definition(manifest, private=private)


def extensible_definition(_: Span, manifest: TypeExpr | None, private: Span | None) -> Definition:
    return Definition(manifest, private=private, extensible=True)


def variant_definition(
    _: Span, manifest: TypeExpr | None, private: Span | None, cases: Sequence[ConstructorDecl]
) -> Definition:
    return Definition(manifest, constructors=tuple(cases), private=private)


def record_definition(
    _: Span, manifest: TypeExpr | None, private: Span | None, fields: Sequence[FieldDecl]
) -> Definition:
    return Definition(manifest, fields=tuple(fields), private=private)


def constructor(
    span: Span, name: str, args: Arguments | None, _attributes: None
) -> ConstructorDecl:
    return ConstructorDecl(name, *(args or ((), None)), None, span)


def gadt_constructor(
    span: Span, name: str, args: Arguments | None, result: TypeExpr, _attributes: None
) -> ConstructorDecl:
    return ConstructorDecl(name, *(args or ((), None)), result, span)


def quantified_constructor(
    span: Span,
    name: str,
    _binders: object,
    args: Arguments | None,
    result: TypeExpr,
    _attributes: None,
) -> ConstructorDecl:
    return gadt_constructor(span, name, args, result, None)


def positional_args(_: Span, args: Sequence[TypeExpr]) -> Arguments:
    return tuple(args), None


def inline_record(_: Span, fields: Sequence[FieldDecl]) -> Arguments:
    return (), tuple(fields)


def field_declaration(
    span: Span, mutable: Span | None, name: Span, type_: TypeExpr, _attributes: None
) -> FieldDecl:
    return FieldDecl(name.text, mutable is not None, type_, span)


# Exceptions and values


def exception(span: Span, decl: ConstructorDecl, _attributes: Attributes = None) -> tree.Item:
    return tree.ExceptionDecl(decl, None, span)


def rebound_constructor(
    span: Span, name: str, original: Path, _attributes: None
) -> tuple[ConstructorDecl, Path]:
    return ConstructorDecl(name, (), None, None, span), original


def rebound_exception(
    span: Span, rebinding: tuple[ConstructorDecl, Path], _attributes: None
) -> tree.Item:
    return tree.ExceptionDecl(*rebinding, span)


def type_extension(
    span: Span,
    _nonrec: Span | None,
    params: TypeParams,
    path: Path,
    cases: Sequence[ConstructorDecl | tuple[ConstructorDecl, Path]],
    _attributes: None,
) -> tuple[tree.ExceptionDecl, ...]:
    """`type 'a t += A of 'a` is read as `exception A : 'a -> 'a t`."""
    extended = type_of_many(span, [type_variable(span, name) for _, name in params], path)
    pairs = [each if isinstance(each, tuple) else (each, None) for each in cases]
    return tuple(
        tree.ExceptionDecl(replaced(case, result=case.result or extended), same_as, case.span)
        for case, same_as in pairs
    )


def _contents(attributes: Attributes) -> tuple[str, ...]:
    return tuple(attribute.text[len("[@@") : -1].strip() for attribute in attributes or ())


def val(span: Span, name: str, type_: TypeExpr, attributes: Attributes) -> tree.Val:
    return tree.Val(name, type_, None, _contents(attributes), span)


def external(
    span: Span, name: str, type_: TypeExpr, primitives: Sequence[Span], attributes: Attributes
) -> tree.Val:
    first, *rest = map(literals.string, primitives)
    native = next((each for each in rest if each not in ("noalloc", "float")), None)
    return tree.Val(name, type_, first, _contents(attributes), span, native)
