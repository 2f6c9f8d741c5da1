"""Modules and signatures."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from liquid.base.diagnostics import InputError
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.actions.basics import Parsed, builds, items_of
from liquid.syntax.actions.types import Attributes, TypeParams
from liquid.syntax.tree import ModuleExpr, ModuleType, Path, TypeDecl, TypeExpr, Unsupported

FunctorParam = tuple[str | None, ModuleType | None]
# The constrained path, what it must equal, and whether it is erased (`:=`).
WithConstraint = tuple[Path, TypeDecl | Path | ModuleType, bool] | Unsupported

Item = TypeVar("Item", tree.Item, tree.SignatureItem)

# Items


def present(items: Iterable[Parsed[Item]]) -> tuple[Item, ...]:
    """The items in a row, with what `[@@deriving]` defines."""
    listed: list[Item] = []
    for item in items:
        listed += items_of(item)
        if isinstance(item, tree.Types) and "[@@deriving" in (text := item.span.text):
            derivers = " ".join(re.findall(r"\[@@deriving\b([^]]*)", text))
            if names := tuple(re.findall(r"\w+", derivers)):
                listed.append(tree.Derived("derived definitions", item.span, (item,), names))
    return tuple(listed)


def module(
    span: Span, name: str | None, body: ModuleExpr, _attributes: Attributes = None
) -> tree.Module:
    return tree.Module(name, body, span)


def module_declaration(
    span: Span, name: str | None, type_: ModuleType, _attributes: Attributes
) -> tree.ModuleDecl:
    return tree.ModuleDecl(name, type_, span)


def recursive_modules(span: Span, members: Sequence[tree.Module]) -> tree.RecursiveModules:
    sealed = []
    for member in members:
        if not isinstance(member.body, tree.Sealed):
            raise InputError("a recursive module needs a module type", member.span)
        sealed.append((member.name or "_", member.body))
    return tree.RecursiveModules(tuple(sealed), span)


def recursive_signatures(
    span: Span, members: Sequence[tree.ModuleDecl]
) -> tree.RecursiveSignatures:
    return tree.RecursiveSignatures(tuple([(e.name or "_", e.type) for e in members]), span)


def module_type_declaration(
    span: Span, name: str, type_: ModuleType | None, _attributes: Attributes
) -> tree.ModuleTypeDecl:
    return tree.ModuleTypeDecl(name, type_, span)


def open_module(span: Span, opened: ModuleExpr, _attributes: Attributes = None) -> tree.Open:
    return tree.Open(opened, span)


def include(span: Span, included: ModuleExpr, _attributes: Attributes) -> tree.Include:
    return tree.Include(included, span)


def include_signature(
    span: Span, included: ModuleType, _attributes: Attributes
) -> tree.IncludeSignature:
    return tree.IncludeSignature(included, span)


def type_substitution(
    span: Span, params: TypeParams, name: str, manifest: TypeExpr, _attributes: Attributes
) -> TypeDecl:
    return TypeDecl(name, tuple(params), manifest, None, None, False, span)


def substitutions(span: Span, _nonrec: Span | None, decls: Sequence[TypeDecl]) -> tree.Substitution:
    return tree.Substitution(tree.Types(False, tuple(decls), span), span)


def module_substitution(
    span: Span, name: str | None, path: Path, _attributes: Attributes
) -> tree.Substitution:
    return tree.Substitution(tree.Module(name, tree.ModulePath(path, span), span), span)


def signature_substitution(
    span: Span, name: str, type_: ModuleType, _attributes: Attributes
) -> tree.Substitution:
    return tree.Substitution(tree.ModuleTypeDecl(name, type_, span), span)


# Module expressions

module_path = builds(tree.ModulePath)
sealed = builds(tree.Sealed)


def structure(span: Span, items: Sequence[Parsed[tree.Item]]) -> ModuleExpr:
    return tree.Structure(present(items), span)


def declared_functor_body(span: Span, param: FunctorParam, body: ModuleExpr) -> ModuleExpr:
    return tree.Functor(*param, body, span)


def functor(span: Span, params: Sequence[FunctorParam], body: ModuleExpr) -> ModuleExpr:
    for param in reversed(params):
        body = tree.Functor(*param, body, span)
    return body


def module_apply(span: Span, applied: ModuleExpr, arg: ModuleExpr | None = None) -> ModuleExpr:
    return tree.ModuleApply(applied, arg, span)


def sealed_binding(span: Span, type_: ModuleType, body: ModuleExpr) -> ModuleExpr:
    return tree.Sealed(body, type_, span)


# Module types

signature_path = builds(tree.SignaturePath)
type_of = builds(tree.TypeOf)


def signature(span: Span, items: Sequence[Parsed[tree.SignatureItem]]) -> ModuleType:
    return tree.Signature(present(items), span)


def declared_functor(span: Span, param: FunctorParam, result: ModuleType) -> ModuleType:
    return tree.FunctorType(*param, result, span)


def functor_type(span: Span, params: Sequence[FunctorParam], result: ModuleType) -> ModuleType:
    for param in reversed(params):
        result = tree.FunctorType(*param, result, span)
    return result


def arrow_functor_type(span: Span, param: ModuleType, result: ModuleType) -> ModuleType:
    return tree.FunctorType(None, param, result, span)


def constrained_signature(
    span: Span, base: ModuleType, constraints: Sequence[WithConstraint]
) -> ModuleType:
    for constraint in constraints:
        if isinstance(constraint, Unsupported):
            return Unsupported(constraint.what, span)
        path, target, erased = constraint
        if isinstance(target, TypeDecl):
            base = tree.WithType(base, path, target, erased, span)
        elif isinstance(target, tuple):
            base = tree.WithModule(base, path, target, erased, span)
        else:
            base = tree.WithSignature(base, path, target, erased, span)
    return base


def with_type(
    span: Span,
    params: TypeParams,
    path: Path,
    private: Span | None,
    manifest: TypeExpr,
    constraints: Unsupported | None,
) -> WithConstraint:
    decl = TypeDecl(path[-1], tuple(params), manifest, None, None, private is not None, span)
    return constraints or (path, decl, False)


def with_erased_type(
    span: Span, params: TypeParams, path: Path, manifest: TypeExpr
) -> WithConstraint:
    return path, TypeDecl(path[-1], tuple(params), manifest, None, None, False, span), True


def with_module(span: Span, path: Path, sign: Span, target: Path) -> WithConstraint:
    return path, target, sign.text == ":="


def with_module_type(span: Span, path: Path, sign: Span, target: ModuleType) -> WithConstraint:
    return path, target, sign.text == ":="
