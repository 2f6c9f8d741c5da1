"""OCaml that parses but is not checked."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.actions.basics import cover
from liquid.syntax.tree import Arm, Pattern, SignatureItem, Unsupported


def _named(what: str) -> Callable[..., Unsupported]:
    return lambda span, *_children: Unsupported(what, span)


coercion = _named("coercions")
existential_pattern = _named("named existential types")
extensible_types = _named("extensible types")
extension = p_extension = _named("extension nodes")
first_class_modules = _named("first-class modules")
objects = _named("objects")
directive = _named("toplevel directives that may give names other meanings")
type_constraints = _named("type constraints")
type_pattern = _named("`#type` patterns")
conjunctive_type = _named("conjunctive types")


def refutation(span: Span, pattern: Pattern) -> Arm:
    return Arm(pattern, None, Unsupported("refutation arms", span))


def effect_arm(span: Span, _keyword: Span, _pattern: Pattern, *parts: tree.Expr) -> Arm:
    return Arm(Unsupported("effect handlers", span), None, parts[-1])


# Unsupported items. Each carries stand-ins that define the same names.

Params = Sequence[tuple[str, str | None]]


def extended_item(span: Span, _mark: Span, item: tree.Item | SignatureItem | None) -> Unsupported:
    return tree.Extended("extension nodes", span, (item,) if item else ())


def append_extension(
    span: Span, items: deque[SignatureItem], mark: Span, item: SignatureItem | None
) -> deque[SignatureItem]:
    items.append(extended_item(cover(mark, span), mark, item))
    return items


def class_name(span: Span, params: Params, name: str) -> tree.TypeDecl:
    return tree.TypeDecl(
        name, tuple(params), tree.TypeVariable(None, span), None, None, False, span
    )


def classes(span: Span, types: Sequence[tree.TypeDecl]) -> Unsupported:
    return Unsupported("classes", span, (tree.Types(True, tuple(types), span),))


def _modules(span: Span, names: Sequence[str | None]) -> tuple[tree.Module, ...]:
    return tuple(tree.Module(name, tree.Structure((), span), span) for name in names)


def recursive_modules(span: Span, names: Sequence[str | None]) -> Unsupported:
    return Unsupported("recursive modules", span, _modules(span, names))


def first_of_pair(_: Span, pair: tuple[tree.ConstructorDecl, tree.Path]) -> tree.ConstructorDecl:
    return pair[0]


def type_extension(
    span: Span,
    _nonrec: Span | None,
    _params: Params,
    _path: tree.Path,
    constructors: Sequence[tree.ConstructorDecl],
    _attributes: None,
) -> Unsupported:
    like = tuple(tree.ExceptionDecl(each, None, span) for each in constructors)
    return Unsupported("extensible types", span, like)
