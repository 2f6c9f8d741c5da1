"""Type expressions and declarations."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.diagnostics import InputError
from liquid.base.source import Span
from liquid.syntax import literals, tree
from liquid.syntax.actions import unsupported
from liquid.syntax.actions.basics import builds, builds_from_list
from liquid.syntax.tree import ConstructorDecl, FieldDecl, Path, TypeDecl, TypeExpr, Unsupported

TagField = tuple[str, TypeExpr | None]
RowField = TagField | TypeExpr
TypeParams = Sequence[tuple[str, str | None]]
# A declaration's manifest, constructors and fields, and whether it is private.
Definition = tuple[
    TypeExpr | None, tuple[ConstructorDecl, ...] | None, tuple[FieldDecl, ...] | None, bool
]
Arguments = tuple[tuple[TypeExpr, ...], tuple[FieldDecl, ...] | None]
Attributes = Sequence[Span] | None  # None in programs, which do not keep them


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
    definition: Definition | Unsupported,
    constraints: Unsupported | None,
    _attributes: Attributes,
) -> tuple[bool, TypeDecl]:
    """Whether the declaration leaves its group recursive, and the declaration."""
    if isinstance(definition, Unsupported):
        definition = Unsupported(definition.what, span), None, None, False
    manifest, constructors, fields, private = definition
    return nonrec is None, TypeDecl(
        name, tuple(params), constraints or manifest, constructors, fields, private, span
    )


def type_param(_: Span, sign: str, name: str | None = None) -> tuple[str, str | None]:
    return sign, name


def variance(_: Span, *marks: Span) -> str:
    """The injectivity mark `!` is dropped."""
    written = "".join(mark.text for mark in marks)
    if written not in ("", "+", "-", "!", "+!", "-!", "!+", "!-"):
        raise InputError(f"syntax error: expected a type parameter, found `{written}`", marks[0])
    return written.strip("!")


def abstract_definition(_: Span) -> Definition:
    return None, None, None, False


def abbreviation(_: Span, private: Span | None, manifest: TypeExpr) -> Definition:
    return manifest, None, None, private is not None


def variant_definition(
    _: Span, manifest: TypeExpr | None, private: Span | None, cases: Sequence[ConstructorDecl]
) -> Definition:
    return manifest, tuple(cases), None, private is not None


def record_definition(
    _: Span, manifest: TypeExpr | None, private: Span | None, fields: Sequence[FieldDecl]
) -> Definition:
    return manifest, None, tuple(fields), private is not None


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
